"""Plays steps against the real gate, and notes what each one did to the data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from charter.domain import Domain
from charter.sessions.session import Session
from charter.sessions.standins import stand_in
from charter.stores.memory import MemoryStore
from charter.stores.protocol import ABSENT, Change, Source, Sources
from charter.testing.script import (
    CallStep,
    ClockStep,
    GivenStep,
    SayStep,
    Script,
    ScriptStep,
    SpokenStep,
    SwitchStep,
    VerifiedStep,
    literal,
    written,
)
from charter.trace.events import Event, Guess, Pause, Question, ToolResult
from charter_dsl.indexes import Index
from charter_dsl.safeguards import Need
from charter_dsl.values import Value, copy


@dataclass(frozen=True)
class PropertyFailure:
    """A property that did not hold. Two failures are the same if their kind, tool and cause are."""

    kind: str
    tool: str
    cause: str
    message: str = field(compare=False)
    ending: Sequence[str] = field(default=(), compare=False)
    """The last lines of an example that shows it."""


def expectation(result: ToolResult) -> str:
    """The line of an example that expects this result."""
    return f"expect denied by {result.rule}" if result.rule else f"expect {result.status}"


class Transition(NamedTuple):
    step: ScriptStep
    results: Sequence[ToolResult]
    answered: Question | None
    """The question that was open before the step."""
    changes: Sequence[Change]
    """The step's changes, found by comparing the data and not by asking the gate."""
    variables: dict[str, Value]
    """The session's variables before the step."""
    session: Session
    needs: Sequence[Need]
    """The codes and approvals that the rules ask of a proposed call."""


class WatchedSource(Source):
    """Keeps a copy of each entry that it hands out, so that an alteration in place is noticed too."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.handed_out: dict[str, Value] = {}
        self.scanned = False

    def get(self, key: str) -> Value:
        value = self.source.get(key)
        if value is not ABSENT and key not in self.handed_out:
            self.handed_out[key] = copy(value)
        return value

    def items(self) -> Iterable[tuple[str, Value]]:
        self.scanned = True
        return self.source.items()

    def find(self, index: Index, value: Value) -> Sequence[str]:
        return self.source.find(index, value)


class Simulation:
    """Conversations that share a fresh copy of the data. Subclasses say what counts as a failure."""

    def __init__(self, domain: Domain, sources: Sources) -> None:
        self.domain = domain
        self.sources = {name: WatchedSource(source) for name, source in sources.items()}
        self.store = MemoryStore(self.sources)
        self.sessions = {0: domain.session(store=self.store)}
        self.conversation = 0
        self.script: Script = ()
        self.failures: dict[PropertyFailure, Script] = {}
        """The failures so far, each with the steps that led to it."""
        self.after_step: Callable[[Transition], None] = lambda transition: None
        self._written: dict[tuple[str, str], Value] = {}

    @property
    def session(self) -> Session:
        return self.sessions[self.conversation]

    @property
    def finished(self) -> bool:
        return self.session.gate.ended is not None

    def take(self, step: ScriptStep) -> Transition:
        gate = self.session.gate
        question, variables, start = gate.question, dict(gate.variables), len(gate.trace.events)
        needs = self._needs(step)
        self._perform(step)
        events = gate.trace.events[start:]
        if any(need.kind == "passcode" for need in needs):
            # The rules below a passcode are tried only once it has been typed.
            needs += self._needs(step) if gate.question else []
            needs += [Need("approval", e.role, e.rule) for e in events if isinstance(e, Pause) and e.role]
        if isinstance(step, SpokenStep):
            step = replace(step, then=tuple(_stood_in(events, approved=step.approved)))
        self.script += (step,)
        results = [event for event in events if isinstance(event, ToolResult)]
        transition = Transition(step, results, question, self._changes(), variables, self.session, needs)
        for failure in self.inspect(transition):
            self.failures.setdefault(failure, self.script)
        self.after_step(transition)
        return transition

    def play(self, script: Script) -> list[Transition]:
        return [self.take(step) for step in script]

    def inspect(self, transition: Transition) -> Iterable[PropertyFailure]:
        return ()

    def _perform(self, step: ScriptStep) -> None:
        match step:
            case ClockStep(now):
                self.session.set_clock(now)
            case VerifiedStep(identity):
                session = self.domain.session(now=self.session.now, verified=identity, store=self.store)
                self.sessions[self.conversation] = session
            case SwitchStep(conversation):
                now, self.conversation = self.session.now, conversation
                if conversation not in self.sessions:
                    self.sessions[conversation] = self.domain.session(store=self.store)
                self.session.set_clock(now)
            case GivenStep(collection, key, record):
                self.store.apply([Change(collection, key, ABSENT, record)])
            case SayStep(text):
                self.session.user(text, seen=self.session.seen)
            case CallStep(calls):
                self.session.call_together(calls)
        if isinstance(step, SpokenStep):
            stand_in(self.session, approve=step.approved)

    def _needs(self, step: ScriptStep) -> list[Need]:
        gate, tools = self.session.gate, self.domain.spec.tools
        return [
            need
            for call in (step.calls if isinstance(step, CallStep) and not gate.ended else ())
            if call.tool in tools and any(rule.needs for rule in tools[call.tool].rules)
            for need in gate.preview(*call).needs
        ]

    def _changes(self) -> list[Change]:
        changes = []
        for name, overlay in self.store.sources.items():
            first = self.sources[name]
            if not (overlay.writes or first.handed_out):
                continue
            for key in overlay.writes | first.handed_out:
                after = overlay.get(key)
                known = self._written.get((name, key), first.handed_out.get(key, first.source.get(key)))
                if known != after:
                    changes.append(Change(name, key, known, after))
                    self._written[name, key] = copy(after)
        return changes


def _stood_in(events: Sequence[Event], *, approved: bool) -> Iterator[str]:
    for event in events:
        if isinstance(event, Guess):
            yield "enter passcode"
        elif isinstance(event, Pause) and event.role:
            yield f"{'approve' if approved else 'reject'} as {event.role}"


SimulationFactory = Callable[[], Simulation]
"""A function that starts a fresh simulation."""


def last_conversation(transitions: Sequence[Transition]) -> Script:
    """The last conversation as an example's steps, with what the others wrote as `given` lines."""
    steps: list[ScriptStep] = []
    notes: dict[Session, str] = {}
    for step, _, _, changes, _, session, _ in transitions:
        if isinstance(step, ClockStep | GivenStep) or (
            session is transitions[-1].session and not isinstance(step, SwitchStep)
        ):
            steps.append(step)
            continue
        if isinstance(step, CallStep):
            known = {name: value for name, value in session.variables.items() if value is not None}
            state = f", with {literal(known)}" if known else ""
            notes[session] = f"In another conversation{state}: {' and '.join(map(written, step.calls))}"
        steps += [GivenStep(name, key, after, notes.get(session, "")) for name, key, _, after in changes]
    return tuple(steps)
