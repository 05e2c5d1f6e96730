"""What a piece of a spec depends on, following its `let` names and definitions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.library import CONVERSATION


@dataclass(frozen=True)
class Reads:
    data: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    inputs: frozenset[str] = frozenset()
    clock: bool = False
    conversation: bool = False
    services: bool = False
    """Whether it uses a definition that a live service answers."""
    fields: frozenset[str] = frozenset()
    """The names of the fields that it reads or sets, in records of any type."""

    @property
    def records(self) -> bool:
        return bool(self.data) or self.services


def reachable(model: Model, roots: Iterable[s.Node]) -> Iterator[s.Node]:
    """The nodes, and those of every value that they name."""
    waiting = list(roots)
    visited: set[s.Node] = set()
    while waiting:
        node = waiting.pop()
        if node not in visited:
            visited.add(node)
            yield node
            waiting += node.children()
            symbol = model.symbols.get(node) if isinstance(node, s.Expression) else None
            if symbol and symbol.value:
                waiting.append(symbol.value)


def reads_of(model: Model, *roots: s.Node) -> Reads:
    nodes = [node for node in reachable(model, roots) if isinstance(node, s.Expression)]
    symbols = [model.symbols[node] for node in nodes if node in model.symbols]

    def named(kind: str) -> frozenset[str]:
        return frozenset(symbol.name for symbol in symbols if symbol.kind == kind)

    asks = any(isinstance(node, s.Called) or _calls_any(model, node, CONVERSATION) for node in nodes)
    services = bool(named("define")) and bool(named("define") & model.asked())
    fields = frozenset(node.name.text for node in nodes if isinstance(node, s.Member))
    clock = bool(named("clock"))
    return Reads(named("data"), named("variable"), named("input"), clock, asks, services, fields)


def _calls_any(model: Model, node: s.Node, names: set[str]) -> bool:
    return isinstance(node, s.Call) and node in model.builtins and node.function.text in names


Guards = list[tuple[s.Expression, bool]]
"""The conditions of the `if` lines before a statement, each with the outcome that leads to it."""


def guarded_statements(body: list[s.Statement], guards: Guards) -> Iterator[tuple[s.Statement, Guards]]:
    """The statements of a body and of all its blocks."""
    for statement in body:
        if isinstance(statement, s.For):
            yield from guarded_statements(statement.body, guards)
        elif isinstance(statement, s.If):
            passed = list(guards)
            for branch in statement.branches:
                yield from guarded_statements(branch.body, [*passed, (branch.condition, True)])
                passed.append((branch.condition, False))
            yield from guarded_statements(statement.otherwise, passed)
        else:
            yield statement, guards


def shares_data(model: Model, expression: s.Expression) -> bool:
    """Whether the value may be, or hold, a part of the data rather than a copy. Errs towards yes."""
    if not t.is_container(model.types.get(expression, t.UNKNOWN)):
        return False
    symbol: Symbol | None = model.symbols.get(expression)
    if symbol and (symbol.shares_data or (symbol.kind == "define" and reads_of(model, expression).data)):
        return True
    match expression:
        case s.Record() | s.Amended():
            return False
        case s.Member(target=inner) | s.Lookup(target=inner) | s.Comprehension(element=inner):
            return shares_data(model, inner)
    return any(
        shares_data(model, child) for child in expression.children() if isinstance(child, s.Expression)
    )
