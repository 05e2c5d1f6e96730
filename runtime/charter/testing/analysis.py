"""What can be learnt from a spec's text that the compiled spec does not keep."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from charter.domain import Domain
from charter.testing.texts import is_free_text
from charter_dsl import read_model
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker import analyse
from charter_dsl.checker.reads import Reads, reachable, reads_of
from charter_dsl.compiler import DeclarationCompiler
from charter_dsl.diagnostics import Span
from charter_dsl.includes import KeptFiles
from charter_dsl.library import TOUCHED
from charter_dsl.spec import Condition, Probe
from charter_dsl.values import Number

_Named = TypeVar("_Named", bound=s.Named)


class SpecAnalysis:
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.spec = domain.spec
        files, path = KeptFiles(self.spec.source), self.spec.source.path
        self.model = read_model(files.read(path), path, files)
        analyse(self.model)
        self._nodes = [
            node
            for declaration in self.model.declarations
            if not isinstance(declaration, s.Example)
            for node in declaration.walk()
        ]
        self._requires = {node.span: node for node in self.nodes() if isinstance(node, s.Require)}
        self._named: dict[str, list[s.Named]] = defaultdict(list)
        for each in self.model.all(s.Named):
            self._named[each.name.text].append(each)
        self._reads: dict[s.Node, Reads] = {}
        self._functions: dict[s.Node, set[str]] = {}
        self._names: dict[s.Node, set[str]] = {}

    def nodes(self) -> Iterator[s.Node]:
        """The nodes of everything but the examples."""
        return iter(self._nodes)

    def compiler(self, probe: Probe) -> DeclarationCompiler:
        return DeclarationCompiler(self.model, self.spec.locale, self.spec.languages, probe)

    def probed(self, probe: Probe) -> Domain:
        domain = Domain(self.compiler(probe).compile(self.spec.phrases), self.domain.path)
        domain.help_centre = self.domain.help_centre
        return domain

    def reads(self, node: s.Node) -> Reads:
        if node not in self._reads:
            self._reads[node] = reads_of(self.model, node)
        return self._reads[node]

    def test_of(self, condition: Condition) -> s.Expression:
        return self._requires[condition.span].condition

    def reads_for(self, condition: Condition) -> Reads:
        return self.reads(self.test_of(condition))

    def tool(self, name: str) -> list[s.Node]:
        """A tool and the rules that cover it."""
        rules = (rule for rule, covered in self.model.covered.items() if name in covered)
        return [self.declaration(s.Tool, name), *rules]

    def declaration(self, kind: type[_Named], name: str) -> _Named:
        found = self.find(kind, name)
        assert found
        return found

    def find(self, kind: type[_Named], name: str) -> _Named | None:
        """The declaration of this kind that has the name, or that is about the tool or rule which has it."""
        return next((each for each in self._named[name] if isinstance(each, kind)), None)

    def names_in(self, node: s.Node) -> set[str]:
        """The names of fields, data and all else, in the node and in every value that it names."""
        if node not in self._names:
            self._names[node] = {
                each.text for each in reachable(self.model, [node]) if isinstance(each, s.Name)
            }
        return self._names[node]

    def functions_in(self, node: s.Node) -> set[str]:
        if node not in self._functions:
            calls = (each for each in reachable(self.model, [node]) if isinstance(each, s.Call))
            self._functions[node] = {call.function.text for call in calls}
        return self._functions[node]

    def variable_at(self, expression: s.Expression) -> str | None:
        """The name of the session variable that an expression is, if it is one."""
        symbol = self.model.symbols.get(expression)
        return symbol.name if symbol and symbol.kind == "variable" else None

    def collection_named(self, input: str, type: t.Type) -> str:
        """The collection whose entries an input names, if there is one."""
        type = t.required(type)
        if isinstance(type, t.Key):
            return type.collection
        return self._used_as_keys.get(("input", input), "") if is_free_text(type) else ""

    @cached_property
    def _used_as_keys(self) -> dict[tuple[str, str], str]:
        """The collection in which a plain text is looked up, by its kind ("input" or "variable") and name."""
        return {
            (symbol.kind, symbol.name): collection
            for node in self.nodes()
            if isinstance(node, s.Lookup)
            and (collection := self.model.collection(node.target))
            and (symbol := self.model.symbols.get(node.key))
            and is_free_text(t.required(symbol.type))
        }

    @cached_property
    def numbers(self) -> list[Number]:
        values = (node.value for node in self.nodes() if isinstance(node, s.Constant))
        return list(dict.fromkeys(each for each in values if each is not None and not isinstance(each, bool)))

    @cached_property
    def texts(self) -> set[str]:
        return {node.value for node in self.nodes() if isinstance(node, s.Text)}

    @cached_property
    def in_invariants(self) -> set[s.Node]:
        return set(reachable(self.model, self.model.all(s.Invariant)))

    @cached_property
    def about_data_alone(self) -> set[Span]:
        """The conditions that say how the data always stands, whatever the call and whoever the customer."""

        def looks_at_call(node: s.Node) -> bool:
            return isinstance(node, s.Call) and node.function.text in ("before", *TOUCHED)

        return {
            span
            for invariant in self.model.all(s.Invariant)
            for span, require in self._requires.items()
            if invariant.span.start <= span.start < invariant.span.end
            and not any(
                map(looks_at_call, reachable(self.model, [require.condition, *_guards(invariant, span)]))
            )
            and not self.reads(invariant).variables
        }

    @cached_property
    def identity(self) -> tuple[str, str] | None:
        """The session variable that names the customer, and the collection of customers."""
        keys = {
            name: type.collection
            for name, slot in self.spec.variables.items()
            if isinstance(type := t.required(slot.type), t.Key)
        } or {name: each for (kind, name), each in self._used_as_keys.items() if kind == "variable"}

        def doubt(name: str) -> tuple[bool, bool]:
            # An order names its customer, so of the two it is the customer that the session serves.
            record = self.spec.data[keys[name]].type
            fields = [type for each in t.parts(record) for type in t.parts(each)]
            belongs = any(t.Key(other) in fields for other in keys.values() if other != keys[name])
            return belongs, not any(name in rule.reads.variables for rule in self.spec.rules)

        name = min(keys, key=doubt, default=None)
        return (name, keys[name]) if name else None


def _guards(invariant: s.Invariant, span: Span) -> list[s.Node]:
    """The conditions and loops that a line stands inside."""
    blocks = [node for node in invariant.walk() if node.span.start <= span.start < node.span.end]
    conditions = [each.condition for node in blocks if isinstance(node, s.If) for each in node.branches]
    return [*conditions, *(node.loop for node in blocks if isinstance(node, s.For))]
