"""What must be true of every step of every conversation."""

from collections.abc import Collection, Iterator, Sequence
from decimal import localcontext
from functools import cached_property

from charter.domain import Domain
from charter.sessions.contexts import Aftermath, Reading
from charter.sessions.gate import Gate
from charter.sessions.prepare import declared_edits
from charter.stores.protocol import ABSENT, Change, Sources
from charter.testing.blueprint import Blueprint
from charter.testing.guides import Guides
from charter.testing.owners import Owners
from charter.testing.places import Place, places
from charter.testing.playback import Playback, Problem, Turn, expectation
from charter.testing.script import Call, Propose, Say, Step, entry_type
from charter.testing.search.facts import Address, Facts
from charter.testing.search.shadow import Draft, Shadow
from charter.testing.spellings import bypasses
from charter.trace.calls import settled_calls
from charter.trace.events import Edit, ToolResult
from charter.trace.masks import masked
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import declared
from charter_dsl.spec import Invariant
from charter_dsl.values import ARITHMETIC, FAULTS, Number, Value

_AS_TODAY = "# This is what happens today. After the fix, expect what should happen."


def spec_problem(spec: Spec, result: ToolResult) -> Problem | None:
    """A run-time fault, or an invariant that had to do a rule's job."""
    ending = [_AS_TODAY, expectation(result)]
    if result.fault:
        paths = (file.path for file in spec.source.files if result.fault.startswith(f"{file.path}:"))
        path = next(paths, spec.source.path)
        place = result.fault.removeprefix(path).partition(": ")[0]
        message = f"`{result.tool}` hits a run-time fault: {result.fault}"
        return Problem("fault", result.tool, path + place, message, ending)
    for invariant in spec.invariants:
        if result.status == "denied" and invariant.name == result.rule:
            message = f"`{result.tool}` passes every rule and breaks `{invariant.name}`: {invariant.sentence}"
            return Problem("invariant", result.tool, invariant.name, message, ending)
    return None


def is_already_broken(blueprint: Blueprint, invariant: Invariant, reading: Reading, key: str | None) -> bool:
    """Whether the data breaks an invariant with no call at all."""
    try:
        with localcontext(ARITHMETIC):
            refusal = invariant.check(Aftermath(reading, (), reading.variables), key)
    except FAULTS:
        return True
    return refusal is not None and refusal.condition.span in blueprint.about_data_alone


class Oracles:
    def __init__(self, blueprint: Blueprint, sources: Sources) -> None:
        self.blueprint = blueprint
        self.spec = spec = blueprint.spec
        self.owners = Owners(blueprint, sources)
        self._sources = sources
        self._private = {name: entry_type(spec, name) for name in self.owners.collections}
        # A spec that guards none of its reads has not said that records are private.
        self._guards_reads = any(
            rule.check_ownership for tool in spec.tools.values() if not tool.writes for rule in tool.rules
        )

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.blueprint, self.owners, self._sources)

    @cached_property
    def shadow(self) -> Shadow:
        return Shadow(self.blueprint)

    @cached_property
    def _guides(self) -> Guides:
        return Guides(self.facts)

    def foreseen(self, gate: Gate, call: Call, excused: Collection[Problem]) -> list[Problem]:
        """What can be told only before a call is made, from the data that it meets."""
        tool = self.spec.tools.get(call.tool)
        if tool is None or gate.ended or not (tool.writes or tool.name in self._guides.tools):
            return []
        trial = self.shadow.run(Draft(call, gate.now), gate)
        respelt = bypasses(self.blueprint, self.shadow, gate, trial)
        return [*respelt, *self._guides.problems(gate, trial, excused)]

    def problems(self, playback: Playback, turn: Turn) -> Iterator[Problem]:
        yield from filter(None, (spec_problem(self.spec, result) for result in turn.results))
        if not isinstance(turn.step, Say | Propose):
            return
        done = [result for result in turn.results if result.status == "done"]
        if not done and (turn.changes or turn.variables != playback.session.gate.variables):
            tool = turn.results[-1].tool if turn.results else ""
            yield Problem("refusal", tool, "", "The data or the session changed although no call was done.")
        yield from self._unagreed(turn, done, playback.session.now)
        for result in done if self.owners.variable else ():
            yield from self._strangers(playback, turn, result)

    def _unagreed(self, turn: Turn, done: list[ToolResult], now: str) -> Iterator[Problem]:
        writes = [each for each in done if each.edits and self.spec.tools[each.tool].needs_assent]
        question, step = turn.answered, turn.step
        if not writes:
            return
        agreed = (
            question is not None
            and isinstance(step, Say)
            and not step.withholds_assent
            and list(question.call_ids) == [each.id for each in done]
            # Time stamps may move with the clock, and calls proposed together may edit one place twice.
            and (
                question.at != now
                or len(done) > 1
                or _sorted(masked(self.spec, list(question.edits)))
                == _sorted(masked(self.spec, declared_edits(self.spec, turn.changes)))
            )
        )
        if not agreed:
            message = f"`{writes[0].tool}` changed the data without assent to that exact call."
            yield Problem("assent", writes[0].tool, "", message, ["expect declined"])

    def _strangers(self, playback: Playback, turn: Turn, result: ToolResult) -> Iterator[Problem]:
        sources, owners = playback.store.sources, self.owners
        customers = owners.served(playback.session.gate, turn.variables)
        edited = {tuple(edit["path"][:2]) for edit in result.edits}
        touched = {
            (name, key): owners.of(sources, name, key, after if before is ABSENT else before)
            for name, key, before, after in turn.changes
            if (name, key) in edited and not (before is ABSENT and name == owners.customers)
        }
        theirs = [place for place, whose in touched.items() if whose and not whose & customers]
        mine = [place for place, whose in touched.items() if whose & customers]
        # A call that also changes the customer's own records may be a transfer, unless they alone gain by it.
        if theirs and (not mine or self._only_gains(turn.changes, mine, theirs)):
            yield self._stranger(result, "changes", *theirs[0])
        elif not result.edits and self._guards_reads:
            for name, key in [*self._records_in(result, playback), *self._parts_in(result, playback)]:
                whose = owners.of(sources, name, key, sources[name].get(key))
                if whose and not whose & customers:
                    yield self._stranger(result, "shows", name, key)

    def _only_gains(self, changes: Sequence[Change], mine: list[Address], theirs: list[Address]) -> bool:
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

    def _records_in(self, result: ToolResult, playback: Playback) -> Iterator[tuple[str, str]]:
        for place in places(result.result, self.spec.tools[result.tool].result):
            type = t.required(place.type)
            fields = list(type.fields) if isinstance(type, t.Record) else None
            for name, private in self._private.items():
                if isinstance(private, t.Record) and list(private.fields) == fields:
                    entries = playback.store.sources[name].items()
                    yield from (
                        (name, key) for key, record in entries if _is_shown(record, private, place.value)
                    )

    def _parts_in(self, result: ToolResult, playback: Playback) -> Iterator[tuple[str, str]]:
        """The records that the call names, and whose fields it returns."""
        shown = [
            each for each in places(result.result, self.spec.tools[result.tool].result) if _is_outer(each)
        ]
        call = next(
            each.call for each in settled_calls(playback.session.trace.events) if each.result is result
        )
        for input, slot in self.spec.tools[call.tool].inputs.items():
            name, key = self.blueprint.collection_named(input, slot.type), call.arguments.get(input)
            record = playback.store.sources[name].get(key) if name in self._private and key else None
            parts = (
                places(declared(record, self._private[name]), self._private[name])
                if isinstance(record, dict)
                else ()
            )
            fields = [each for each in parts if each.path and _is_outer(each) and each.value != key]
            if any(_is_copy(each, field) for each in shown for field in fields):
                yield name, key

    def _stranger(self, result: ToolResult, verb: str, name: str, key: str) -> Problem:
        message = f'`{result.tool}` {verb} {name}["{key}"], which is not the identified customer\'s.'
        ending = [
            "# This fails until a rule denies the call. If it is meant, write `expect done`.",
            "expect denied",
        ]
        return Problem("ownership", result.tool, verb, message, ending)


class Checked(Playback):
    def __init__(
        self, domain: Domain, sources: Sources, oracles: Oracles, excused: Collection[Problem] = ()
    ) -> None:
        super().__init__(domain, sources)
        self.oracles = oracles
        self._excused = excused
        self._foreseen: list[Problem] = []

    def inspect(self, turn: Turn) -> Iterator[Problem]:
        problems = [*self.oracles.problems(self, turn), *self._foreseen]
        return (each for each in problems if each not in self._excused)

    def _perform(self, step: Step) -> None:
        self._foreseen = []
        if isinstance(step, Propose) and len(step.calls) == 1:
            self._foreseen = self.oracles.foreseen(self.session.gate, step.calls[0], self._excused)
        super()._perform(step)


def _is_shown(record: Value, type: t.Record, shown: Value) -> bool:
    """A result has only the fields that are declared. The plain ones rule most records out quickly."""
    if not isinstance(shown, dict):
        return False
    plain = (name for name, value in shown.items() if not isinstance(value, dict | list))
    return all(record.get(name) == shown[name] for name in plain) and declared(record, type) == shown


def _is_outer(place: Place) -> bool:
    """The whole value, or one of its fields."""
    return not place.path or (len(place.path) == 1 and isinstance(place.path[0], str))


def _is_copy(shown: Place, field: Place) -> bool:
    """A flag or an empty value could come from anywhere, unless its type is a list of the same records."""
    if field.value == [] and isinstance(listed := t.required(field.type), t.ListOf):
        return isinstance(listed.item, t.Record) and (shown.value, t.required(shown.type)) == ([], listed)
    return bool(field.value) and field.value is not True and shown.value == field.value


def _sorted(edits: Collection[Edit]) -> list[Edit]:
    return sorted(edits, key=lambda edit: edit["path"])
