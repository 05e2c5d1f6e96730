"""Finds the searches that an index can answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.checker.narrowing import facts_if, path_of
from charter_dsl.checker.reads import reachable
from charter_dsl.clock import Zone
from charter_dsl.context import Table
from charter_dsl.indexes import EXACT, ITEMS, LOWER, Index
from charter_dsl.sameness import is_plain
from charter_dsl.values import Value

_Filter = tuple[s.Expression, bool]
"""A condition, with the outcome without which a record makes no difference to a loop."""


class Equality(NamedTuple):
    """`each.field == value`, in a loop over a collection."""

    field: Index
    value: s.Expression
    matches_none: bool
    """Whether both sides can be none."""


@dataclass(frozen=True)
class Search:
    collection: str
    equalities: Sequence[Equality]

    @property
    def index(self) -> Index:
        return Index.on(each.field for each in self.equalities)

    @property
    def value(self) -> s.Expression:
        return self.equalities[0].value

    def run(self, table: Table, *values: Value) -> dict[str, Value]:
        wanted = []
        for (field, _, matches_none), value in zip(self.equalities, values, strict=True):
            if value is None and not matches_none:
                return {}
            wanted.append(value if field.lowered else field.filed(value))
        return table.find(self.index, tuple(wanted) if wanted[1:] else wanted[0])


def indexed_search(model: Model, loop: s.Loop, condition: s.Expression) -> Search | None:
    """For `for x in values(collection) if x.field == value`, and for `for id, x in collection if ...`."""
    while isinstance(condition, s.And):
        condition = condition.operands[0]
    collection, equality = _collection_of(model, loop), _equality(model, loop, (condition, True), None)
    # A search for none is passed on, so that a service can refuse it.
    return Search(collection, [equality._replace(matches_none=True)]) if collection and equality else None


def searches_of_invariants(model: Model, zone: Zone) -> dict[s.Loop, Search]:
    """Invariants run on every write, so their loops use every equality that they can, wherever it stands."""
    nodes = list(reachable(model, model.all(s.Invariant)))
    quantified = {
        argument: name == "any"
        for node in nodes
        for name in ("any", "all")
        if isinstance(node, s.Expression) and (argument := argument_of(model, node, name))
    }
    searches, remote = {}, model.remote()
    for node in nodes:
        for loop, filters, is_filtered in _loops(node, quantified):
            collection = _collection_of(model, loop)
            if not collection or collection in remote:
                continue
            if equalities := list(_equalities(model, loop, filters, is_filtered, zone)):
                searches[loop] = Search(collection, equalities)
    return searches


def sole_condition(body: list[s.Statement]) -> s.Expression | None:
    """The condition of a loop that only tests, whose search nothing in the loop can disturb."""
    match body:
        case [s.If(branches=[branch], otherwise=[])] if not any(
            isinstance(n, s.Mutation) for n in branch.walk()
        ):
            return branch.condition
    return None


def references_to(collection: str, type: t.Type, path: tuple[str, ...] = ()) -> Iterator[Index]:
    """An index on each place in a record that holds a `key of` the collection."""
    match t.required(type):
        case t.Key(name) if name == collection:
            yield Index(path)
        case t.Record(fields):
            for name, field in fields.items():
                yield from references_to(collection, field.type, (*path, name))
        case t.ListOf(item) | t.MapOf(item):
            yield from references_to(collection, item, (*path, ITEMS))


def argument_of(model: Model, expression: s.Expression, function: str) -> s.Expression | None:
    """The first argument, if the expression calls this built-in function."""
    if (
        isinstance(expression, s.Call)
        and expression in model.builtins
        and expression.function.text == function
    ):
        return expression.arguments[0]
    return None


def _collection_of(model: Model, loop: s.Loop) -> str | None:
    return model.collection(argument_of(model, loop.source, "values") or loop.source)


def _loops(
    node: s.Node, quantified: dict[s.Expression, bool]
) -> Iterator[tuple[s.Loop, list[_Filter], bool]]:
    """Each loop with its filters in the order in which they are tried, and whether the first is an `if`."""
    if isinstance(node, s.For) and (condition := sole_condition(node.body)):
        yield node.loop, [(condition, True)], True
    if isinstance(node, s.Comprehension):
        for position, loop in enumerate(node.clauses):
            if isinstance(loop, s.Loop):
                rest = node.clauses[position + 1 :]
                tests = takewhile(lambda each: isinstance(each, s.Expression), rest)
                filters = [(each, True) for each in tests if isinstance(each, s.Expression)]
                is_deciding = node in quantified and len(filters) == len(rest) and not node.order
                element = [(node.element, quantified[node])] if is_deciding else []
                yield loop, [*filters, *element], bool(filters)


def _equalities(
    model: Model, loop: s.Loop, filters: list[_Filter], is_filtered: bool, zone: Zone
) -> Iterator[Equality]:
    """An index skips records and works values out early, which must neither hide a fault nor cause one."""
    facts = frozenset[str]()
    for position, (test, outcome) in enumerate(_conjuncts(filters)):
        is_safe = _cannot_fault(model, test)
        equality = _equality(model, loop, (test, outcome), zone)
        if equality and (is_safe or (is_filtered and not position)):
            parts = [each for each in equality.value.walk() if isinstance(each, s.Expression)]
            needs_earlier_test = any(path_of(model, e) in facts for e in parts if e in model.narrowed)
            # A constant, such as a status, would narrow the search little and cost another index.
            if any(each in model.symbols for each in parts) and not needs_earlier_test:
                yield equality
        if not is_safe:
            return
        facts |= facts_if(model, test, outcome)


def _conjuncts(filters: Iterable[_Filter]) -> Iterator[_Filter]:
    for condition, outcome in filters:
        if isinstance(condition, s.Not):
            yield from _conjuncts([(condition.operand, not outcome)])
        elif isinstance(condition, s.And | s.Or) and isinstance(condition, s.And) == outcome:
            yield from _conjuncts((each, outcome) for each in condition.operands)
        else:
            yield condition, outcome


def _equality(model: Model, loop: s.Loop, filter: _Filter, zone: Zone | None) -> Equality | None:
    """Moments are searched for only if a zone is given."""
    test, outcome = filter
    if not isinstance(test, s.Binary) or test.operator != ("==" if outcome else "!="):
        return None
    bound = [model.symbols[name] for name in loop.names]
    for field, value in (test.left, test.right), (test.right, test.left):
        index = _index_on(model, bound[-1], field, tolerant=zone is not None)
        if not index or any(model.symbols.get(n) in bound for n in value.walk() if isinstance(n, s.Name)):
            continue
        types, matches_none = (model.types[field], model.types[value]), {field, value} <= model.untested
        if is_plain(*types):
            return Equality(index, value, matches_none)
        if zone and set(map(t.required, types)) == {t.DATETIME}:
            return Equality(index._replace(form=str(zone.info)), value, matches_none)
    return None


def _index_on(model: Model, record: Symbol, field: s.Expression, tolerant: bool) -> Index | None:
    """Only if `tolerant` may the field lie within an optional that a test has shown to be set."""
    lowered = argument_of(model, field, "lower")
    field = lowered or field
    path: tuple[str, ...] = ()
    while isinstance(field, s.Member) and (tolerant or field not in model.narrowed or not (path or lowered)):
        path, field = (field.name.text, *path), field.target
    whole_record = model.symbols.get(field) is record and field not in model.narrowed
    return Index(path, LOWER if lowered else EXACT) if path and whole_record else None


def _cannot_fault(model: Model, test: s.Expression) -> bool:
    """Errs towards no."""
    waiting, followed, asked = [test], set[Symbol](), model.asked()
    while waiting:
        for node in waiting.pop().walk():
            symbol = model.symbols.get(node) if isinstance(node, s.Expression) else None
            if symbol and symbol.kind == "define" and symbol.value:
                if symbol.name in asked:
                    return False
                waiting += [] if symbol in followed else [symbol.value]
                followed.add(symbol)
            elif (symbol and symbol.kind == "data") or not _is_total(model, node):
                return False
    return True


def _is_total(model: Model, node: s.Node) -> bool:
    if isinstance(node, s.Binary):
        return node.operator not in "+-*/"
    if isinstance(node, s.Call):
        return argument_of(model, node, "lower") is not None
    return isinstance(node, s.Name | s.Member | s.Text | s.Constant | s.Items | s.Not | s.And | s.Or)
