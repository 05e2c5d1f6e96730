"""Finds the parts of an invariant that compare a record with its past, for new and removed records."""

from collections.abc import Iterator

from charter_dsl import syntax as s
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.checker.reads import guarded_statements, reachable

_PAST_AND_PRESENT = {frozenset([True]), frozenset([False])}


def find_history(model: Model, invariant: s.Invariant) -> None:
    if not invariant.each:
        return
    record = model.symbols[invariant.each.name]

    def looks_back(root: s.Node) -> bool:
        calls = (node for node in reachable(model, [root]) if model.is_before(node))
        return any(model.symbols.get(n) is record for n in reachable(model, calls) if isinstance(n, s.Name))

    def tests(condition: s.Expression) -> Iterator[s.Expression]:
        match condition:
            case s.And(operands=parts):
                pass
            case s.Call(
                function=s.Name(text="all"), arguments=[s.Comprehension(element=element) as items]
            ) if condition in model.builtins and not any(map(looks_back, items.clauses)):
                parts = [element]
            case s.Conditional(condition=test, then=then, otherwise=otherwise) if not looks_back(test):
                parts = [then, otherwise]
            case s.Or(operands=parts) if model.types[parts[0]] == model.types[condition]:
                pass
            case _:
                yield condition
                return
        for part in parts:
            yield from tests(part)

    for node in invariant.walk():
        if isinstance(node, s.Require):
            model.historic.update(filter(looks_back, tests(node.condition)))


def find_removal_tests(model: Model, invariant: s.Invariant) -> None:
    """A removed record is not what it was, and has to meet only the conditions that ask whether it is.

    One that holds a field of every record fixed does not count: it would forbid all removal.
    """
    if not invariant.each:
        return
    record = model.symbols[invariant.each.name]
    decided: dict[s.Expression, bool] = {}
    spared = []
    for condition, guards in _conditions(invariant.body):
        nodes = list(reachable(model, [condition, *guards]))
        is_guarded = bool(guards) or any(isinstance(n, s.Or | s.And | s.Conditional) for n in nodes)
        tests: dict[s.Expression, bool] = {
            node: node.operator == "!="
            for node in nodes
            if isinstance(node, s.Binary)
            and node.operator in ("==", "!=")
            and {_tenses(model, side, record) for side in (node.left, node.right)} == _PAST_AND_PRESENT
            and (is_guarded or model.types[node.left] == record.type)
        }
        decided |= tests
        spared += [] if tests else [condition]
    if decided:
        model.on_removal |= decided | dict.fromkeys(spared, True)


def _conditions(body: list[s.Statement]) -> Iterator[tuple[s.Expression, list[s.Expression]]]:
    """Each thing that is required, with the conditions of the `if` lines around it."""
    for statement, guards in guarded_statements(body, []):
        if isinstance(statement, s.Require):
            condition = statement.condition
            parts = condition.operands if isinstance(condition, s.And) else [condition]
            yield from ((each, [test for test, _ in guards]) for each in parts)


def _tenses(model: Model, root: s.Expression, record: Symbol) -> frozenset[bool]:
    """For each place where it reads the record, whether that is inside `before`."""
    waiting: list[tuple[s.Node, bool]] = [(root, False)]
    visited, tenses = set[tuple[s.Node, bool]](), set[bool]()
    while waiting:
        node, is_past = step = waiting.pop()
        if step in visited:
            continue
        visited.add(step)
        symbol = model.symbols.get(node) if isinstance(node, s.Expression) else None
        if symbol is record:
            tenses.add(is_past)
        elif symbol and symbol.value:
            waiting.append((symbol.value, is_past))
        waiting += [(each, is_past or model.is_before(node)) for each in node.children()]
    return frozenset(tenses)
