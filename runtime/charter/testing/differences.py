"""What two versions of a spec declare differently, and the shortest conversations in which that shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from charter.base import exactjson
from charter.base.errors import InputError
from charter.domain import Data
from charter.stores.dataset import STORED
from charter.stores.protocol import ABSENT
from charter.testing.changes import DeclarationChange, DeclarationChanges
from charter.testing.harness import Harness
from charter.testing.parallel import Progress, map_in_order
from charter.testing.runner import CONVERSATIONS, SpecTarget, domain_of
from charter.testing.script import (
    CallStep,
    GivenStep,
    SayStep,
    Script,
    ScriptCall,
    ScriptStep,
    calls_in,
    entry_type,
    example,
)
from charter.testing.search.loop import Shard, explore, split
from charter.testing.search.state import Focus, SearchState
from charter.testing.shrinking import size
from charter.testing.simulation import PropertyFailure, Simulation, Transition
from charter.trace.events import Edit
from charter_dsl.conform import Misfit, format_path
from charter_dsl.safeguards import Need
from charter_dsl.values import Value

KINDS = {
    "allowed": "is now allowed",
    "refused": "is now refused",
    "safeguard": "waits for other approvals or codes",
    "confirmation": "is confirmed differently",
    "effect": "changes the data differently",
    "request": "sends other requests",
    "result": "gives another result",
    "question": "asks another question",
    "outcome": "is reported in other words",
    "refusal": "is refused differently",
    "declaration": "differs, though no conversation showed how",
}
"""The kinds of difference, the gravest first."""


@dataclass(frozen=True)
class SpecDifference:
    kind: str
    tool: str
    old: str
    new: str
    """What each version does at the last step."""
    script: Script = ()
    expectation: str = ""
    example: str = ""
    """A block that expects what the new version does."""
    rules: Sequence[str] = ()
    """The rules that deny or hold the call in either version."""

    @property
    def calls(self) -> list[ScriptCall]:
        return calls_in(self.script)

    def __str__(self) -> str:
        return f"`{self.tool}` {KINDS[self.kind]}\n  old: {self.old}\n  new: {self.new}\n\n{self.example}"

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name not in ("script", "expectation")}
        return fields | {"calls": [call._asdict() for call in self.calls]}


@dataclass(frozen=True)
class SpecReview:
    changes: Sequence[DeclarationChange]
    differences: Sequence[SpecDifference]
    conversations: int
    seed: int

    @property
    def ok(self) -> bool:
        """Whether every change is harmless for certain. A search that finds nothing proves nothing."""
        return not self.differences and all(each.harmless for each in self.changes)

    @property
    def unexplained(self) -> list[DeclarationChange]:
        """The changes that may matter, though no difference was found in a tool or a rule that they reach."""
        return [
            change
            for change in self.changes
            if not change.harmless
            and not any(
                each.tool in change.tools or change.rules & {*each.rules} for each in self.differences
            )
        ]

    def describe(self) -> str:
        unexplained, count = self.unexplained, len(self.differences)
        found = f"{count or 'no'} difference{'s' * (count != 1)}" if count or self.ok else "no example"
        verdict = f"{found} found in {self.conversations:,} conversations (seed {self.seed})"
        if unexplained:
            names = ", ".join(dict.fromkeys(each.declaration for each in unexplained))
            verdict = f"not shown to be harmless: {names}\n{verdict}"
        return "\n\n".join([*map(_listed, self.changes), *map(str, self.differences), verdict])

    def to_json(self) -> dict[str, Any]:
        unexplained = self.unexplained
        return {
            "ok": self.ok,
            "seed": self.seed,
            "changes": [each.to_json() | {"unexplained": each in unexplained} for each in self.changes],
            "differences": [each.to_json() for each in self.differences],
        }


def _listed(change: DeclarationChange) -> str:
    heading = f"{change.how}: {change.declaration}" + (f", in {change.file}" if change.file else "")
    return (
        f"{heading} (harmless: {change.harmless})"
        if change.harmless
        else "\n  ".join([heading, *change.lines()])
    )


class _Observation(NamedTuple):
    tool: str
    status: str
    rule: str | None = None
    message: str = ""
    edits: Sequence[Edit] = ()
    result: Value = None
    told: str = ""
    requests: Sequence[Any] = ()
    needs: Sequence[Need] = ()

    @property
    def allows(self) -> bool:
        return self.status in ("done", "confirmation")

    @property
    def verdict(self) -> str:
        return f"denied by {self.rule}" if self.rule else self.status

    @property
    def waits_for(self) -> str:
        words = {"approval": "approval by", "passcode": "the passcode"}
        return " and ".join(sorted({f"{words[need.kind]} {need.name}" for need in self.needs}))


def compare(
    old: SpecTarget,
    new: SpecTarget,
    data: Data = None,
    *,
    conversations: int = CONVERSATIONS,
    seed: int = 0,
    workers: int = 1,
    progress: Progress = lambda: None,
) -> list[SpecDifference]:
    """Lists the differences, and the changes that nothing showed. It is empty only if all are harmless."""
    found = review(old, new, data, conversations=conversations, seed=seed, workers=workers, progress=progress)
    unexplained = (
        SpecDifference("declaration", each.declaration, each.old, each.new) for each in found.unexplained
    )
    return [*found.differences, *unexplained]


def review(
    old: SpecTarget,
    new: SpecTarget,
    data: Data = None,
    *,
    conversations: int = CONVERSATIONS,
    seed: int = 0,
    workers: int = 1,
    progress: Progress = lambda: None,
) -> SpecReview:
    """Compares two versions on `data`, or on the new one's. An old one that does not fit it keeps its own."""
    newer = Harness(domain_of(new), data, seed=seed)
    try:
        older = newer.for_version(domain_of(old))
    except InputError:
        if data is not None:
            raise
        older = Harness(domain_of(old), seed=seed)
    changes = DeclarationChanges(older.analysis, newer.analysis)
    found = search(
        older,
        newer,
        changes.focus(),
        conversations=conversations,
        seed=seed,
        workers=workers,
        progress=progress,
    )
    return SpecReview(changes.listed, list(found), conversations, seed)


def search(
    old: Harness,
    new: Harness,
    focus: Focus,
    *,
    conversations: int,
    seed: int,
    workers: int = 1,
    progress: Progress = lambda: None,
    until: str | None = None,
) -> Iterator[SpecDifference]:
    """Searches for differences, led by each version in turn.

    With `until`, a shard stops at its first difference of that kind or of `safeguard`, and reports no other.
    """

    def simulate() -> _DifferentialSimulation:
        return _DifferentialSimulation(new, old, leads="new")

    def play(shard: Shard, advance: Progress) -> dict[PropertyFailure, Script]:
        def wanted() -> dict[PropertyFailure, Script]:
            kinds = (until, "safeguard") if until else KINDS
            return {each: script for each, script in state.failures.items() if each.kind in kinds}

        def stop() -> bool:
            advance()
            return bool(until and wanted())

        state = new.state(focus)
        versions = [
            (new.instrumented, simulate),
            (old.instrumented, lambda: _DifferentialSimulation(old, new, leads="old")),
        ]
        explore(versions, state, shard, stop)
        return wanted()

    def shrunk(failure: PropertyFailure, _: Progress) -> tuple[str, Script]:
        return failure.kind, new.shortest(failure, total.failures[failure], simulate)

    new.prepare()
    old.prepare()
    shards, total = split(conversations, seed), SearchState()
    workers = min(workers, len(shards))
    for failures in map_in_order(play, shards, workers, progress):
        total.keep_failures(failures)
    found = map_in_order(shrunk, list(total.failures), workers)
    for kind, script in sorted(found, key=lambda each: (list(KINDS).index(each[0]), size(each[1]))):
        simulation = simulate()
        simulation.play(script)
        before, after = simulation.answers
        script, verdict = _with_assent(new, script) if kind == "safeguard" else (script, after.verdict)
        expectation = f"expect {verdict}"
        block = example(new.spec, f"{after.tool} {KINDS[kind]}", new.as_example(script), [expectation])
        rules = [each.rule for each in (before, after) if each.rule]
        rules += sorted({need.rule for need in {*before.needs} ^ {*after.needs}})
        yield SpecDifference(
            kind, after.tool, *_described(kind, before, after), script, expectation, block, rules
        )


def _with_assent(harness: Harness, script: Script) -> tuple[Script, str]:
    """The script with the customer's yes added, since staff are asked only after it, and its verdict."""
    simulation = Simulation(harness.domain, harness.sources)
    transition = simulation.play(script)[-1]
    if simulation.session.gate.question:
        transition = simulation.take(SayStep(harness.domain.judge.accepted[0]))
    return simulation.script, _answer(simulation, transition).verdict


class _DifferentialSimulation(Simulation):
    """Takes each step in both versions, until their data or their open questions part."""

    def __init__(self, leader: Harness, follower: Harness, *, leads: str) -> None:
        super().__init__(leader.domain, leader.sources)
        self._follower = Simulation(follower.domain, follower.sources)
        self._order = -1 if leads == "new" else 1
        self._parted = False
        self.answers: Sequence[_Observation] = ()
        """What the old version and the new one did at the latest step."""

    @property
    def finished(self) -> bool:
        return self._parted or super().finished

    def _perform(self, step: ScriptStep) -> None:
        try:
            if isinstance(step, GivenStep) and not all(_fits(step, each) for each in (self, self._follower)):
                self._parted = True
                return
            super()._perform(step)
            self._followed = self._follower.take(step)
        except InputError:
            # One version has no such session variable or customer.
            self._parted = True

    def inspect(self, transition: Transition) -> Iterator[PropertyFailure]:
        if self._parted:
            return
        answers = [_answer(self, transition), _answer(self._follower, self._followed)][:: self._order]
        self.answers = old, new = answers
        kind = _kind_of_difference(old, new)
        self._parted = (
            kind in ("allowed", "refused", "confirmation", "effect") or old.waits_for != new.waits_for
        )
        # Of a tool that one version lacks, it is enough to show that the other allows it.
        if kind == "refusal" and not all(
            new.tool in each.domain.spec.tools for each in (self, self._follower)
        ):
            return
        # Two calls together show nothing that one alone does not.
        if (
            kind
            and not (isinstance(transition.step, CallStep) and len(transition.step.calls) > 1)
            and len(transition.results) < 2
        ):
            cause = f"{old.verdict}, {new.verdict}" if kind in ("allowed", "refused", "refusal") else ""
            yield PropertyFailure(kind, "" if kind == "refusal" else new.tool, cause, "")


def _fits(given: GivenStep, simulation: Simulation) -> bool:
    spec = simulation.domain.spec
    if given.collection not in spec.data or given.record is ABSENT:
        return given.collection in spec.data
    try:
        STORED.conform(given.record, entry_type(spec, given.collection))
    except Misfit:
        return False
    return True


def _answer(simulation: Simulation, transition: Transition) -> _Observation:
    gate = simulation.session.gate
    if (asked := gate.question) and asked is not transition.answered:
        tool = calls_in(simulation.script)[-1].tool
        return _Observation(
            tool, "confirmation", None, asked.text, asked.edits, None, "", asked.requests, transition.needs
        )
    if not transition.results:
        return _Observation("", "")
    last = transition.results[-1]
    return _Observation(
        last.tool,
        last.status,
        last.rule,
        last.message,
        last.edits,
        last.result,
        last.told,
        last.requests,
        transition.needs,
    )


def _kind_of_difference(old: _Observation, new: _Observation) -> str | None:
    if old.allows != new.allows:
        return "allowed" if new.allows else "refused"
    if not new.allows:
        return "refusal" if (old.verdict, old.message) != (new.verdict, new.message) else None
    if old.waits_for != new.waits_for:
        return "safeguard"
    if _by_place(old.edits) != _by_place(new.edits):
        return "effect"
    if list(old.requests) != list(new.requests):
        return "request"
    if old.status != new.status:
        return "confirmation"
    if old.result != new.result:
        return "result"
    return "question" if old.message != new.message else "outcome" if old.told != new.told else None


def _by_place(edits: Sequence[Edit]) -> dict[str, tuple[str, Value]]:
    """The edits by their paths. A removal keeps its value, which alone tells which item left a list."""
    return {
        format_path(tuple(filter(None, edit["path"]))): (
            ("becomes", edit["after"]) if "after" in edit else ("is gone, and was", edit.get("before"))
        )
        for edit in edits
    }


def _described(kind: str, old: _Observation, new: _Observation) -> tuple[str, str]:
    def describe(answer: _Observation, other: _Observation) -> str:
        if kind == "effect":
            mine, theirs = _by_place(answer.edits), _by_place(other.edits)
            return "; ".join(
                f"{place} {mine[place][0]} {exactjson.dumps(mine[place][1])}"
                if place in mine
                else f"{place} stays"
                for place in sorted(mine | theirs)
                if mine.get(place) != theirs.get(place)
            )
        if kind == "safeguard":
            return f"waits for {answer.waits_for or 'no approval or code'}"
        if kind == "request":
            return f"sends {exactjson.dumps(answer.requests) if answer.requests else 'nothing'}"
        if kind == "outcome":
            return f"says: {answer.told}"
        if answer.status == "done":
            return f"returns {exactjson.dumps(answer.result)}" if kind == "result" else "done"
        if answer.status == "confirmation":
            return f"asks: {answer.message}"
        return answer.message if answer.rule else f"{answer.status}: {answer.message}"

    return describe(old, new), describe(new, old)
