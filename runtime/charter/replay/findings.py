"""What a spec makes of one recording: the calls that it denies, and where its tools differ."""

from dataclasses import dataclass, field

from charter.base.errors import InputError
from charter.domain import Data, Domain
from charter.replay.agreement import disagreement
from charter.replay.grading import Grade, gold_changes, grade
from charter.replay.player import Played, Replayer
from charter.trace.events import ToolCall
from charter.trace.gold import Gold
from charter.trace.recordings import Recording
from charter_dsl import Spec


@dataclass(frozen=True)
class Mismatch:
    step: int
    tool: str
    detail: str


@dataclass(frozen=True)
class Denied:
    """A call that succeeded in the recording, and the first rule or invariant that denies it."""

    step: int
    tool: str
    rule: str
    writes: bool


@dataclass(frozen=True)
class Unconfirmed:
    step: int
    tool: str


@dataclass
class Replay:
    recording: Recording
    calls: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    denied: list[Denied] = field(default_factory=list)
    unconfirmed: list[Unconfirmed] = field(default_factory=list)
    grade: Grade | None = None
    """None if the recording has no task."""

    @property
    def reward(self) -> float | None:
        return self.grade.reward if self.grade else None

    @property
    def reward_differs(self) -> bool:
        return None not in (self.reward, self.recording.reward) and self.reward != self.recording.reward

    @property
    def has_findings(self) -> bool:
        return bool(self.mismatches or self.denied or self.unconfirmed or self.reward_differs)


def replay(domain: Domain, recording: Recording, data: Data = None, now: str | None = None) -> Replay:
    """The clock is `now`, else the recording's own, else the spec's, else the present."""
    dataset, found = domain.dataset(data), Replay(recording)
    domain.session(dataset, now)  # A wrong `now` is not the recording's fault.
    found.calls = sum(isinstance(event, ToolCall) for event in recording.events)
    try:
        player = Replayer(domain, recording, dataset.sources, now)
        for played in player.play(failures_too=True):
            _note(found, played)
        gold = Gold.of(recording.task)
    except (InputError, ValueError) as error:
        raise InputError(f"{recording.source}: {error}") from None
    if gold:
        expected = gold_changes(domain, gold, dataset, player.session.now, recording.trace.verified)
        found.grade = grade(
            expected, player.store.changes(), gold.outputs, recording.events, finished=recording.finished
        )
    return found


def sentences_of(spec: Spec) -> dict[str, str]:
    """The sentences of the rules and the invariants, by name."""
    return {each.name: each.sentence for each in spec.rules} | {e.name: e.sentence for e in spec.invariants}


def _note(found: Replay, played: Played) -> None:
    call, step, ours = played.call, played.step, played.ours
    if detail := disagreement(played.recorded, ours, call.arguments):
        found.mismatches.append(Mismatch(step, call.tool, detail))
    if played.tool is None or played.was_refused:
        return
    if ours.violations:
        found.denied.append(Denied(step, call.tool, ours.violations[0], played.tool.writes))
    if played.unconfirmed:
        found.unconfirmed.append(Unconfirmed(step, call.tool))
