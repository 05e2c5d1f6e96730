"""The declarations in which two versions of a spec differ, read from their syntax trees."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from difflib import unified_diff
from itertools import takewhile, zip_longest
from typing import Any, Literal

from charter.testing.analysis import SpecAnalysis
from charter.testing.search.instrumented import COMPARISONS
from charter.testing.search.state import Focus
from charter_dsl import syntax as s
from charter_dsl.checker.reads import reachable
from charter_dsl.diagnostics import Span
from charter_dsl.help import HELP_TOOL
from charter_dsl.values import Value

_ORDERED = (s.Rule, s.Invariant, s.Guidance)
"""The declarations whose order matters: the first denial is told, and a prompt keeps its order."""

_Pair = tuple[s.Declaration | None, s.Declaration | None]


@dataclass(frozen=True)
class DeclarationChange:
    declaration: str
    """The declaration's keyword and name, such as `rule return_window`."""
    how: Literal["added", "removed", "changed", "moved"]
    file: str | None
    """The included file that has it, or had it; None for the spec's own."""
    old: str
    new: str
    harmless: str
    """Why no conversation can go differently because of it; empty unless that is certain."""
    tools: frozenset[str]
    """The tools whose own lines depend on it."""
    rules: frozenset[str]
    """The rules and invariants whose own lines depend on it."""

    def lines(self) -> list[str]:
        """The lines that were taken out and those that were put in."""
        lines = unified_diff(self.old.splitlines(), self.new.splitlines(), lineterm="", n=0)
        return [f"{line[0]} {line[1:].strip()}" for line in list(lines)[2:] if not line.startswith("@@")]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"tools": sorted(self.tools), "rules": sorted(self.rules)}


class DeclarationChanges:
    """The changes between two syntax trees, which hold every declaration but no comments or layout."""

    def __init__(self, old: SpecAnalysis, new: SpecAnalysis) -> None:
        self._old, self._new = _SpecVersion(old), _SpecVersion(new)
        self._pairs = list(self._differing())
        self.listed = [self._change(*pair) for pair in self._pairs]

    def focus(self) -> Focus:
        """What a search for differences should spend its time on."""
        weights: dict[str, float] = defaultdict(float)
        for each in self.listed:
            tools = each.tools.union(*(version.covered(each.rules) for version in (self._old, self._new)))
            for tool in sorted(tools) if not each.harmless else ():
                weights[tool] += 1 / len(tools)
        values: list[tuple[Value, Collection[str]]] = []
        for before, after in self._pairs:
            was, now = self._old.constants(before), self._new.constants(after)
            values += [*(was - now), *(now - was)]
        limits = {*self._old.comparisons_unlike(self._new), *self._new.comparisons_unlike(self._old)}
        return Focus(weights, limits, values)

    def _differing(self) -> Iterator[_Pair]:
        old, new = self._old, self._new
        kept: dict[s.Declaration, s.Declaration] = {}
        for label in new.labelled | old.labelled:
            gone, fresh = list(old.labelled.get(label, ())), []
            for each in new.labelled.get(label, ()):
                if twin := next((other for other in gone if _shape(other) == _shape(each)), None):
                    gone.remove(twin)
                    kept[each] = twin
                else:
                    fresh.append(each)
            for before, after in zip_longest(gone, fresh):
                yield before, after
                kept |= {after: before} if before and after else {}
        for kind in _ORDERED:
            pairs = [(kept[each], each) for each in new.model.all(kind) if each in kept]
            in_old_order = sorted(pairs, key=lambda pair: old.model.declarations.index(pair[0]))
            for pair, other in zip(pairs, in_old_order, strict=True):
                if pair != other and _shape(pair[0]) == _shape(pair[1]):
                    yield pair

    def _change(self, before: s.Declaration | None, after: s.Declaration | None) -> DeclarationChange:
        sides = [(version, each) for version, each in [(self._old, before), (self._new, after)] if each]
        moved = before and after and _shape(before) == _shape(after)
        harmless = ""
        if isinstance(before or after, s.Example):
            harmless = "an example decides nothing"
        elif all(version.is_unused(each) for version, each in sides):
            harmless = "nothing uses it"
        elif before and after and not moved and self._old.meaning(before) == self._new.meaning(after):
            harmless = "only local names differ"
        users = [user for version, each in sides for user in version.dependents(each)]
        return DeclarationChange(
            sides[0][0].label(sides[0][1]),
            "moved" if moved else "changed" if before and after else "added" if after else "removed",
            sides[-1][0].included_file(sides[-1][1]),
            self._old.text(before),
            self._new.text(after),
            harmless,
            frozenset(each.name.text for each in users if isinstance(each, s.Tool)),
            frozenset(each.name.text for each in users if isinstance(each, s.Rule | s.Invariant)),
        )


class _SpecVersion:
    def __init__(self, analysis: SpecAnalysis) -> None:
        self._analysis, self.model, self._spec = analysis, analysis.model, analysis.spec
        self.labelled: dict[str, list[s.Declaration]] = defaultdict(list)
        self._named: dict[str, list[s.Named]] = defaultdict(list)
        self._mentioning: dict[str, list[s.Declaration]] = defaultdict(list)
        for each in self.model.declarations:
            if (label := self.label(each)) != f"help {HELP_TOOL}":  # Its `help` line stands for it.
                self.labelled[label].append(each)
            if isinstance(each, s.Named):
                self._named[each.name.text].append(each)
            for name in {node.text for node in each.walk() if isinstance(node, s.Name)}:
                self._mentioning[name] += [] if isinstance(each, s.Example) else [each]
        self._comparisons = dict(self._signed_comparisons())

    def text(self, declaration: s.Declaration | None) -> str:
        return self._spec.source.text[slice(*declaration.span)] if declaration else ""

    def included_file(self, declaration: s.Declaration) -> str | None:
        file = self._spec.source.file_at(declaration.span.start)
        return file.path if file.start else None

    def label(self, declaration: s.Declaration) -> str:
        keyword = "".join(takewhile(str.isalpha, self.text(declaration)))
        if isinstance(declaration, s.Example):
            return f'{keyword} "{declaration.title.value}"'
        return f"{keyword} {declaration.name.text}" if isinstance(declaration, s.Named) else keyword

    def is_unused(self, declaration: s.Declaration) -> bool:
        if not isinstance(declaration, s.Define | s.TypeDeclaration):
            return False
        return self._mentioning[declaration.name.text] == [declaration]

    def meaning(self, declaration: s.Declaration) -> Hashable:
        """A declaration's shape with its local names numbered, and its namesakes', which may use them."""
        group = self._named[declaration.name.text] if isinstance(declaration, s.Named) else [declaration]
        numbers: dict[Span | None, int] = {}
        locals = {
            node: numbers.setdefault(symbol.span, len(numbers))
            for each in group
            for node in each.walk()
            if isinstance(node, s.Name) and (symbol := self.model.symbols.get(node))
            if symbol.kind in ("let", "loop", "each")
        }
        # A translation finds its text by how that is written.
        texts = (node for each in group for node in each.walk() if isinstance(node, s.Template))
        written = [self._spec.source.quote(each.span) for each in texts if self._spec.has_translations]
        return (*(_shape(each, locals) for each in group), *written)

    def dependents(self, declaration: s.Declaration) -> list[s.Named]:
        """A declaration, its namesakes, and whatever uses it, however indirectly."""
        found = [declaration] if isinstance(declaration, s.Named) else []
        for each in found:
            is_used_by_name = isinstance(each, s.Define | s.TypeDeclaration | s.Stored | s.Passcode)
            others = (self._mentioning if is_used_by_name else self._named)[each.name.text]
            found += [other for other in others if isinstance(other, s.Named) and other not in found]
        return found

    def covered(self, names: frozenset[str]) -> set[str]:
        """The tools that these rules and invariants can stop."""
        tools = {tool for rule in self._spec.rules if rule.name in names for tool in rule.tools}
        if any(each.name in names for each in self._spec.invariants):
            tools |= {name for name, tool in self._spec.tools.items() if tool.writes or tool.sets}
        return tools

    def constants(self, declaration: s.Declaration | None) -> Counter[tuple[Value, frozenset[str]]]:
        """A declaration's constants, each with the names in the expression or the line that holds it."""
        holders = declaration.walk() if declaration and not isinstance(declaration, s.Example) else ()
        return Counter(
            (node.value, frozenset(self._analysis.names_in(holder)))
            for holder in holders
            for node in holder.children()
            if isinstance(node, s.Constant | s.Text) and node in self.model.types and node.value is not None
        )

    def comparisons_unlike(self, other: "_SpecVersion") -> Iterator[s.Node]:
        """The comparisons that the other version does not make, or makes between other things."""
        known = set(other._comparisons.values())
        for node, signature in self._comparisons.items():
            if signature not in known:
                yield from filter(_is_comparison, reachable(self.model, [node]))

    def _signed_comparisons(self) -> Iterator[tuple[s.Node, Hashable]]:
        """Each comparison with its signature. A call of a definition counts, as it may pass a limit in."""
        starting = {each.name.text: each.default for each in self.model.all(s.Stored)}
        for label, declarations in self.labelled.items():
            for node in (node for each in declarations for node in each.walk()):
                if _is_comparison(node) or (isinstance(node, s.Call) and node in self.model.symbols):
                    named = (each for each in reachable(self.model, [node]) if isinstance(each, s.Expression))
                    symbols = filter(None, map(self.model.symbols.get, named))
                    values = {symbol.value or starting.get(symbol.name) for symbol in symbols}
                    yield node, (label, _shape(node), frozenset(_shape(each) for each in values if each))


def _is_comparison(node: s.Node) -> bool:
    return isinstance(node, s.Binary) and node.operator in COMPARISONS


def _shape(node: s.Node, numbered: Mapping[s.Name, int] | None = None) -> Hashable:
    """Everything about a tree but where it stands in the file."""
    shape: list[Hashable] = []
    waiting: list[object] = [node]
    while waiting:
        match part := waiting.pop():
            case s.Name() if numbered and part in numbered:
                shape += [s.Name, numbered[part]]
            case s.Node():
                shape.append(type(part).__name__)
                waiting += [value for name, value in vars(part).items() if not name.startswith("_")]
            case Span():
                pass
            case list() | tuple():
                shape.append(len(part))
                waiting += part
            case _:
                shape.append(repr(part))
    return tuple(shape)
