"""What the checker has learnt about a spec: every name's meaning and every expression's type."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from types import UnionType
from typing import Literal, NamedTuple, TypeVar

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.diagnostics import Problems, Span
from charter_dsl.library import Builtin
from charter_dsl.masks import Mask
from charter_dsl.spellings import Spelling

SymbolKind = Literal["data", "variable", "define", "input", "parameter", "let", "loop", "each", "clock"]

_D = TypeVar("_D", bound=s.Declaration)
_Named = TypeVar("_Named", bound=s.Named)


@dataclass(eq=False)
class Symbol:
    name: str
    kind: SymbolKind
    type: t.Type
    span: Span | None = None
    value: s.Expression | None = None
    """What a `let` or a `define` names, or what a loop or an `each` runs over."""
    parameters: tuple["Symbol", ...] = ()
    shares_data: bool = False
    """Whether changing a part of it may change the data."""


@dataclass
class Signature:
    inputs: dict[str, Symbol]
    result: t.Type = t.NOTHING
    writes: bool = False


class Omission(NamedTuple):
    value: s.Expression
    outcome: bool
    """What the test gives when the value is none."""


@dataclass
class Model:
    problems: Problems
    declarations: list[s.Declaration]
    named_types: dict[str, t.Type] = field(default_factory=dict)
    globals: dict[str, Symbol] = field(default_factory=dict)
    variables: dict[str, Symbol] = field(default_factory=dict)
    tools: dict[str, Signature] = field(default_factory=dict)
    masks: dict[str, Mask] = field(default_factory=dict)
    covered: dict[s.Rule, list[str]] = field(default_factory=dict)
    types: dict[s.Expression, t.Type] = field(default_factory=dict)
    symbols: dict[s.Expression, Symbol] = field(default_factory=dict)
    """For each name, declared or used; also for `session.x` and for calls of a `define`."""
    builtins: dict[s.Call, Builtin] = field(default_factory=dict)
    narrowed: set[s.Expression] = field(default_factory=set)
    """Optionals that are used as values because a test has shown them to be set."""
    replies: dict[s.Send, t.Type] = field(default_factory=dict)
    needs: dict[s.Input, frozenset[str]] = field(default_factory=dict)
    """The other inputs and details that an input's lines use."""
    several: set[s.Options] = field(default_factory=set)
    """The options of which a list input takes several."""
    wanted: dict[s.Expression, t.Type] = field(default_factory=dict)
    """The type of the place that a value goes to."""
    untested: set[s.Expression] = field(default_factory=set)
    """Optionals that may be none where they stand."""
    rounded: dict[s.Expression, t.Type] = field(default_factory=dict)
    """Values whose money is rounded to the currency, with the type that says where in them it is."""
    amounts: dict[s.Input, t.Type] = field(default_factory=dict)
    """Each input's type, with `money` for a `number` that its tool stores or sends as money."""
    omissions: dict[s.Expression, Omission] = field(default_factory=dict)
    safeguarded: dict[s.Needs, dict[s.Expression, Omission]] = field(default_factory=dict)
    """For each `needs` line, the tests that an omitted input would lead away from it."""
    keeping: set[s.Set | s.Entry] = field(default_factory=set)
    """What leaves a value as it is when an input is left out."""
    spellings: dict[s.Expression, Spelling] = field(default_factory=dict)
    """The keys that hold an id with a pattern."""
    on_removal: dict[s.Expression, bool] = field(default_factory=dict)
    """The tests of an invariant that have a fixed outcome for a removed record."""
    historic: set[s.Expression] = field(default_factory=set)
    """The tests of an invariant that a new record need not pass."""

    def nodes(self, skipping: type | UnionType | tuple[()] = ()) -> Iterator[s.Node]:
        return (node for each in self.declarations if not isinstance(each, skipping) for node in each.walk())

    def local_behind(self, mutation: s.Mutation) -> Symbol | None:
        """The name that a statement changes, if that leaves the data and the session as they are."""
        symbol = self.symbols.get(s.root_of(mutation.target))
        if not symbol or symbol.kind not in ("let", "loop"):
            return None
        renames = isinstance(mutation, s.Set) and isinstance(mutation.target, s.Name)
        return symbol if renames or not symbol.shares_data else None

    def is_before(self, node: s.Node) -> bool:
        return isinstance(node, s.Call) and node.function.text == "before" and node not in self.symbols

    def all(self, kind: type[_D]) -> list[_D]:
        return [each for each in self.declarations if isinstance(each, kind)]

    def about(self, subject: s.Named, kind: type[_Named]) -> _Named | None:
        """The line of this kind that names a tool or a rule."""
        return next((each for each in self.all(kind) if each.name.text == subject.name.text), None)

    def asked(self) -> set[str]:
        """The definitions that a live service answers."""
        return {line.name.text for service in self.all(s.Service) for line in service.all(s.Ask)}

    def remote(self) -> set[str]:
        """The collections that a service keeps."""
        return {line.name.text for service in self.all(s.Service) for line in service.all(s.Keyed)}

    def collection(self, expression: s.Expression) -> str | None:
        """The name of the `data` map that an expression is, if it is one."""
        symbol = self.symbols.get(expression)
        return symbol.name if symbol and symbol.kind == "data" and isinstance(symbol.type, t.MapOf) else None


@dataclass(frozen=True)
class Scope:
    place: Literal["define", "tool", "rule", "invariant", "example"]
    names: dict[str, Symbol] = field(default_factory=dict)
    facts: frozenset[str] = frozenset()
    """Paths of the optionals that are known to be set here."""

    def adding(self, *symbols: Symbol) -> "Scope":
        return replace(self, names=self.names | {symbol.name: symbol for symbol in symbols})

    def knowing(self, facts: frozenset[str]) -> "Scope":
        return replace(self, facts=self.facts | facts)
