"""A second compilation of the spec, instrumented to record what it compares on the way to a verdict.

A call that is refused has usually been compared with the very value that would have passed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from charter.sessions.contexts import Moment, Reading
from charter.sessions.gate import Gate
from charter.sessions.prepare import Preparer
from charter.stores.memory import MemoryStore, overlaid
from charter.stores.protocol import ABSENT, Change, Sources
from charter.testing.analysis import SpecAnalysis
from charter.testing.script import GivenStep, ScriptCall
from charter.trace.events import ToolCall, ToolResult
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.compiler.expressions import CURRENT, ExpressionCompiler, View
from charter_dsl.compiler.indexes import indexed_search
from charter_dsl.context import Conversation
from charter_dsl.indexes import Index
from charter_dsl.spec import Condition
from charter_dsl.values import Value

_MAX_COMPARISONS = 600
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
_TEXT_TESTS = ("contains", "starts_with", "ends_with")


class CollectionEntries(NamedTuple):
    """The keys of a collection, or the values that its records have in one field."""

    collection: str
    field: Index | None = None


@dataclass(slots=True, eq=False)
class RecordedComparison:
    """One comparison. A lookup or a search is an `in`; a question about the conversation has no node."""

    node: s.Node | None
    left: Value
    operator: str
    right: Value


@dataclass(frozen=True)
class Candidate:
    """A call, with what would have to be so when it is made."""

    call: ScriptCall
    now: str
    said: tuple[Value, ...] = ()
    called: tuple[ScriptCall, ...] = ()
    given: tuple[GivenStep, ...] = ()


@dataclass
class Execution:
    """What the instrumented evaluator recorded of one candidate."""

    candidate: Candidate
    result: ToolResult = field(init=False)
    comparisons: list[RecordedComparison] = field(default_factory=list)
    passed: set[Condition] = field(default_factory=set)
    failed: Condition | None = None
    latest: int = 0
    """The position of the first comparison that came after the last condition that held."""


class InstrumentedEvaluator:
    """Tries calls out without making them."""

    def __init__(self, analysis: SpecAnalysis) -> None:
        self._execution = Execution(Candidate(ScriptCall("", {}), ""))
        self._situation: object = None
        self._known: dict[str, Execution] = {}
        compiler = analysis.compiler(self._probe)
        compiler.expressions = _RecordingCompiler(compiler.expressions, analysis, self._note)
        self.spec = compiler.compile(analysis.spec.phrases)

    def run(self, candidate: Candidate, gate: Gate, sources: Sources | None = None) -> Execution:
        """What the call would do in the gate's conversation, once any code is typed. Nothing is changed."""
        known, key = {} if sources else self._known_at(gate), repr(candidate)
        if key in known:
            return known[key]
        execution = self._execution = Execution(candidate)
        conversation = _AssumedConversation(gate.conversation, candidate, self._note)
        given = (Change(each.collection, each.key, ABSENT, each.record) for each in candidate.given)
        sources = overlaid(sources or gate.store.sources, given)
        reading = Reading(sources, gate.variables, conversation, Moment.at(candidate.now))
        preparer, call = Preparer(self.spec, verified=gate.trace.verified), ToolCall("", *candidate.call)
        execution.result = preparer.prepare(call, reading, passed=lambda *_: True).result
        if not conversation.was_asked:
            known[key] = execution
        return execution

    def _known_at(self, gate: Gate) -> dict[str, Execution]:
        """The executions that still hold, since neither the data nor the session has changed."""
        if not isinstance(gate.store, MemoryStore):
            return {}
        language = gate.conversation.language if self.spec.has_translations else ""
        situation = gate, gate.store.snapshot().number, dict(gate.variables), language
        if situation != self._situation:
            self._situation, self._known = situation, {}
        return self._known

    def watch(self, check: Callable[[], bool]) -> tuple[bool, list[RecordedComparison]]:
        """Runs any part of `spec`, and gives its answer with the comparisons that it made."""
        execution = self._execution = Execution(self._execution.candidate)
        return check(), execution.comparisons

    def _note(self, comparison: RecordedComparison) -> None:
        execution = self._execution
        if execution.failed is None and len(execution.comparisons) - execution.latest < _MAX_COMPARISONS:
            execution.comparisons.append(comparison)

    def _probe(self, condition: Condition, holds: bool) -> None:
        execution = self._execution
        if execution.failed is None and holds:
            execution.passed.add(condition)
            execution.latest = len(execution.comparisons)
        elif execution.failed is None:
            execution.failed = condition


class _RecordingCompiler(ExpressionCompiler):
    def __init__(
        self, plain: ExpressionCompiler, analysis: SpecAnalysis, note: Callable[[RecordedComparison], None]
    ) -> None:
        super().__init__(plain.model, plain.program, plain.locale, plain.translator)
        self._note = note
        self._first_sides: dict[s.Node, Value] = {}
        self._watchers: dict[s.Expression, Callable[[Value], Value]] = {}
        for node in analysis.nodes():
            match node:
                case s.Binary(left=left, operator=operator, right=right) if operator in COMPARISONS:
                    self._watch(node, left, operator, right)
                case s.Lookup(target=target, key=key) if not isinstance(
                    self.model.types.get(target), t.ListOf
                ):
                    self._watch(node, key, "in", target, right_first=True)
                case s.Call(function=s.Name(text=name), arguments=[whole, part]) if name in _TEXT_TESTS:
                    self._watch(node, whole, "==", part)

    def code(self, expression: s.Expression, view: View = CURRENT) -> str:
        code = super().code(expression, view)
        return self.call(self._watchers[expression], code) if expression in self._watchers else code

    def loop(self, loop: s.Loop, view: View, condition: s.Expression | None = None) -> tuple[str, str]:
        names, source = super().loop(loop, view, condition)
        if condition and (search := indexed_search(self.model, loop, condition)):
            tell = partial(self._tell, loop, "in", CollectionEntries(search.collection, search.index))
            source = f"({self.call(tell, super().code(search.value, view))}, {source})[1]"
        return names, source

    def _watch(
        self, node: s.Node, left: s.Expression, operator: str, right: s.Expression, right_first: bool = False
    ) -> None:
        if collection := self.model.collection(right):
            self._watchers[left] = partial(self._tell, node, operator, CollectionEntries(collection))
            return

        sides, note = self._first_sides, self._note

        def keep(value: Value) -> Value:
            sides[node] = value
            return value

        def tell(value: Value) -> Value:
            kept = sides.get(node)
            one, other = (value, kept) if right_first else (kept, value)
            note(RecordedComparison(node, one, operator, other))
            return value

        self._watchers[left], self._watchers[right] = (tell, keep) if right_first else (keep, tell)

    def _tell(self, node: s.Node, operator: str, entries: CollectionEntries, value: Value) -> Value:
        self._note(RecordedComparison(node, value, operator, entries))
        return value


@dataclass
class _AssumedConversation:
    """The conversation as it would be after what a candidate assumes."""

    real: Conversation
    candidate: Candidate
    note: Callable[[RecordedComparison], None]
    was_asked: bool = False

    @property
    def language(self) -> str:
        return self.real.language

    def said(self, value: Value) -> bool:
        self.was_asked = True
        return value in self.candidate.said or self.real.said(value) or self._missing(value, "said")

    def seen(self, value: Value) -> bool:
        self.was_asked = True
        return value in self.candidate.said or self.real.seen(value) or self._missing(value, "said")

    def called(self, tool: str, inputs: Mapping[str, Value]) -> bool:
        self.was_asked = True
        call = ScriptCall(tool, dict(inputs))
        return (
            call in self.candidate.called or self.real.called(tool, inputs) or self._missing(call, "called")
        )

    def _missing(self, value: Value, what: str) -> bool:
        self.note(RecordedComparison(None, value, what, None))
        return False
