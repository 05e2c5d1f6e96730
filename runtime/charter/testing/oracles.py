"""What must be true of every step of every conversation."""

from collections.abc import Collection, Iterator, Sequence
from decimal import localcontext
from functools import cached_property

from charter.domain import Domain
from charter.sessions.contexts import InvariantContext, Reading
from charter.sessions.gate import Gate
from charter.sessions.prepare import declared_edits
from charter.stores.protocol import ABSENT, Change, Sources
from charter.testing.analysis import SpecAnalysis
from charter.testing.guides import GuideOracle
from charter.testing.owners import Owners
from charter.testing.places import ValuePlace, places
from charter.testing.script import CallStep, SayStep, ScriptCall, ScriptStep, entry_type
from charter.testing.search.dictionary import RecordAddress, ValueDictionary
from charter.testing.search.instrumented import Candidate, InstrumentedEvaluator
from charter.testing.simulation import PropertyFailure, Simulation, Transition, expectation
from charter.testing.spellings import bypasses
from charter.trace.events import Edit, ToolCall, ToolResult
from charter.trace.masks import masked
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import declared
from charter_dsl.spec import Invariant
from charter_dsl.values import ARITHMETIC, FAULTS, Number, Value

_AS_TODAY = "# This is what happens today. After the fix, expect what should happen."


def spec_failure(spec: Spec, result: ToolResult) -> PropertyFailure | None:
    """A run-time fault, or an invariant that had to do a rule's job."""
    ending = [_AS_TODAY, expectation(result)]
    if result.fault:
        paths = (file.path for file in spec.source.files if result.fault.startswith(f"{file.path}:"))
        path = next(paths, spec.source.path)
        place = result.fault.removeprefix(path).partition(": ")[0]
        message = f"`{result.tool}` hits a run-time fault: {result.fault}"
        return PropertyFailure("fault", result.tool, path + place, message, ending)
    for invariant in spec.invariants:
        if result.status == "denied" and invariant.name == result.rule:
            message = f"`{result.tool}` passes every rule and breaks `{invariant.name}`: {invariant.sentence}"
            return PropertyFailure("invariant", result.tool, invariant.name, message, ending)
    return None


def is_already_broken(
    analysis: SpecAnalysis, invariant: Invariant, reading: Reading, key: str | None
) -> bool:
    """Whether the data breaks an invariant with no call at all."""
    try:
        with localcontext(ARITHMETIC):
            refusal = invariant.check(InvariantContext(reading, (), reading.variables), key)
    except FAULTS:
        return True
    return refusal is not None and refusal.condition.span in analysis.about_data_alone


class Oracles:
    def __init__(self, analysis: SpecAnalysis, sources: Sources) -> None:
        self.analysis = analysis
        self.spec = spec = analysis.spec
        self.owners = Owners(analysis, sources)
        self._sources = sources
        self._private = {name: entry_type(spec, name) for name in self.owners.collections}
        # A spec that guards none of its reads has not said that records are private.
        self._guards_reads = any(
            rule.check_ownership for tool in spec.tools.values() if not tool.writes for rule in tool.rules
        )

    @cached_property
    def dictionary(self) -> ValueDictionary:
        return ValueDictionary(self.analysis, self.owners, self._sources)

    @cached_property
    def evaluator(self) -> InstrumentedEvaluator:
        return InstrumentedEvaluator(self.analysis)

    @cached_property
    def _guide_oracle(self) -> GuideOracle:
        return GuideOracle(self.dictionary)

    def forget(self) -> None:
        """Drops the texts known to be harmless, so that a job's result does not depend on earlier jobs."""
        self._guide_oracle.harmless.clear()

    def before_call(
        self, gate: Gate, call: ScriptCall, excused: Collection[PropertyFailure]
    ) -> list[PropertyFailure]:
        """The failures that can be told only before a call is made, from the data that it meets."""
        tool = self.spec.tools.get(call.tool)
        if tool is None or gate.ended or not (tool.writes or tool.name in self._guide_oracle.tools):
            return []
        execution = self.evaluator.run(Candidate(call, gate.now), gate)
        respelt = bypasses(self.analysis, self.evaluator, gate, execution)
        return [*respelt, *self._guide_oracle.failures(gate, execution, excused)]

    def failures(self, simulation: Simulation, transition: Transition) -> Iterator[PropertyFailure]:
        yield from filter(None, (spec_failure(self.spec, result) for result in transition.results))
        if not isinstance(transition.step, SayStep | CallStep):
            return
        done = [result for result in transition.results if result.status == "done"]
        if not done and (transition.changes or transition.variables != simulation.session.gate.variables):
            tool = transition.results[-1].tool if transition.results else ""
            yield PropertyFailure(
                "refusal", tool, "", "The data or the session changed although no call was done."
            )
        yield from self._unagreed(transition, done, simulation.session.now)
        for result in done if self.owners.variable else ():
            yield from self._strangers(simulation, transition, result)

    def _unagreed(
        self, transition: Transition, done: list[ToolResult], now: str
    ) -> Iterator[PropertyFailure]:
        writes = [each for each in done if each.edits and self.spec.tools[each.tool].needs_assent]
        question, step = transition.answered, transition.step
        if not writes:
            return
        agreed = (
            question is not None
            and isinstance(step, SayStep)
            and not step.withholds_assent
            and list(question.call_ids) == [each.id for each in done]
            # Time stamps may move with the clock, and calls proposed together may edit one place twice.
            and (
                question.at != now
                or len(done) > 1
                or _sorted(masked(self.spec, list(question.edits)))
                == _sorted(masked(self.spec, declared_edits(self.spec, transition.changes)))
            )
        )
        if not agreed:
            message = f"`{writes[0].tool}` changed the data without assent to that exact call."
            yield PropertyFailure("assent", writes[0].tool, "", message, ["expect declined"])

    def _strangers(
        self, simulation: Simulation, transition: Transition, result: ToolResult
    ) -> Iterator[PropertyFailure]:
        sources, owners = simulation.store.sources, self.owners
        customers = owners.served(simulation.session.gate, transition.variables)
        edited = {tuple(edit["path"][:2]) for edit in result.edits}
        touched = {
            (name, key): owners.of(sources, name, key, after if before is ABSENT else before)
            for name, key, before, after in transition.changes
            if (name, key) in edited and not (before is ABSENT and name == owners.customers)
        }
        theirs = [place for place, whose in touched.items() if whose and not whose & customers]
        mine = [place for place, whose in touched.items() if whose & customers]
        # A call that also changes the customer's own records may be a transfer, unless they alone gain by it.
        if theirs and (not mine or self._only_gains(transition.changes, mine, theirs)):
            yield self._stranger(result, "changes", *theirs[0])
        elif not result.edits and self._guards_reads:
            for name, key in [*self._records_in(result, simulation), *self._parts_in(result, simulation)]:
                whose = owners.of(sources, name, key, sources[name].get(key))
                if whose and not whose & customers:
                    yield self._stranger(result, "shows", name, key)

    def _only_gains(
        self, changes: Sequence[Change], mine: list[RecordAddress], theirs: list[RecordAddress]
    ) -> bool:
        own, others = (
            [rise for each in changes if each[:2] in records for rise in self._money_moved(each)]
            for records in (mine, theirs)
        )
        return bool(own) and all(rise > 0 for rise in own) and not any(rise > 0 for rise in others)

    def _money_moved(self, change: Change) -> list[Number]:
        """How much each amount that a record already held has risen or fallen."""
        before, after = (
            {
                place.path: place.value
                for place in places(record, self._private[change.collection])
                if t.required(place.type) == t.MONEY and place.value not in (None, ABSENT)
            }
            for record in (change.before, change.after)
        )
        return [after[path] - was for path, was in before.items() if after.get(path, was) != was]

    def _records_in(self, result: ToolResult, simulation: Simulation) -> Iterator[tuple[str, str]]:
        for place in places(result.result, self.spec.tools[result.tool].result):
            type = t.required(place.type)
            fields = list(type.fields) if isinstance(type, t.Record) else None
            for name, private in self._private.items():
                if isinstance(private, t.Record) and list(private.fields) == fields:
                    entries = simulation.store.sources[name].items()
                    yield from (
                        (name, key) for key, record in entries if _is_shown(record, private, place.value)
                    )

    def _parts_in(self, result: ToolResult, simulation: Simulation) -> Iterator[tuple[str, str]]:
        """The records that the call names, and whose fields it returns."""
        shown = [
            each for each in places(result.result, self.spec.tools[result.tool].result) if _is_outer(each)
        ]
        events = reversed(simulation.session.trace.events)
        call = next(each for each in events if isinstance(each, ToolCall) and each.id == result.id)
        for input, slot in self.spec.tools[call.tool].inputs.items():
            name, key = self.analysis.collection_named(input, slot.type), call.arguments.get(input)
            record = simulation.store.sources[name].get(key) if name in self._private and key else None
            parts = (
                places(declared(record, self._private[name]), self._private[name])
                if isinstance(record, dict)
                else ()
            )
            fields = [each for each in parts if each.path and _is_outer(each) and each.value != key]
            if any(_is_copy(each, field) for each in shown for field in fields):
                yield name, key

    def _stranger(self, result: ToolResult, verb: str, name: str, key: str) -> PropertyFailure:
        message = f'`{result.tool}` {verb} {name}["{key}"], which is not the identified customer\'s.'
        ending = [
            "# This fails until a rule denies the call. If it is meant, write `expect done`.",
            "expect denied",
        ]
        return PropertyFailure("ownership", result.tool, verb, message, ending)


class CheckedSimulation(Simulation):
    def __init__(
        self, domain: Domain, sources: Sources, oracles: Oracles, excused: Collection[PropertyFailure] = ()
    ) -> None:
        super().__init__(domain, sources)
        self.oracles = oracles
        self._excused = excused
        self._found_before_call: list[PropertyFailure] = []

    def inspect(self, transition: Transition) -> Iterator[PropertyFailure]:
        failures = [*self.oracles.failures(self, transition), *self._found_before_call]
        return (each for each in failures if each not in self._excused)

    def _perform(self, step: ScriptStep) -> None:
        self._found_before_call = []
        if isinstance(step, CallStep) and len(step.calls) == 1:
            self._found_before_call = self.oracles.before_call(
                self.session.gate, step.calls[0], self._excused
            )
        super()._perform(step)


def _is_shown(record: Value, type: t.Record, shown: Value) -> bool:
    """Whether a result is this record's declared fields. The plain ones rule most records out quickly."""
    if not isinstance(shown, dict):
        return False
    plain = (name for name, value in shown.items() if not isinstance(value, dict | list))
    return all(record.get(name) == shown[name] for name in plain) and declared(record, type) == shown


def _is_outer(place: ValuePlace) -> bool:
    """Whether a place is the whole value or one of its fields."""
    return not place.path or (len(place.path) == 1 and isinstance(place.path[0], str))


def _is_copy(shown: ValuePlace, field: ValuePlace) -> bool:
    """Whether a shown value came from a field. A flag or an empty value could have come from anywhere."""
    if field.value == [] and isinstance(listed := t.required(field.type), t.ListOf):
        return isinstance(listed.item, t.Record) and (shown.value, t.required(shown.type)) == ([], listed)
    return bool(field.value) and field.value is not True and shown.value == field.value


def _sorted(edits: Collection[Edit]) -> list[Edit]:
    return sorted(edits, key=lambda edit: edit["path"])
