"""A recording, played through an unguarded session. Replay, diagnosis and the offline audit all use it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from charter.domain import Domain
from charter.replay.agreement import was_refused
from charter.replay.past import Past
from charter.sessions.consent import Consent
from charter.sessions.observe import perform
from charter.sessions.session import Session
from charter.stores.memory import MemoryStore
from charter.stores.protocol import Sources
from charter.trace.calls import Pairing, SettledCall
from charter.trace.events import AgentMessage, Event, ToolCall, ToolResult, UserMessage
from charter.trace.recordings import Recording
from charter_dsl.spec import Tool


@dataclass(frozen=True)
class Played:
    """A recorded call, made again."""

    call: ToolCall
    step: int
    tool: Tool | None
    recorded: ToolResult
    index: int
    """The position of the recorded result among the events."""
    ours: ToolResult
    unconfirmed: bool
    """Whether it changed data without the yes that it needs."""

    @property
    def was_refused(self) -> bool:
        return was_refused(self.recorded, self.ours)


def session_for(
    domain: Domain, recording: Recording, start: Sources, now: str | None, *, guarded: bool = False
) -> tuple[Session, MemoryStore]:
    """The clock is `now`, else the recording's own, else the spec's, else the present. It stands still."""
    trace, store = recording.trace, MemoryStore(start)
    session = domain.session(now=now or trace.now, verified=trace.verified, guarded=guarded, store=store)
    session.set_clock(session.now)
    session.gate.masked.makes_up = True
    return session, store


class Replayer:
    def __init__(self, domain: Domain, recording: Recording, start: Sources, now: str | None = None) -> None:
        """Unless `now` is given, the clock follows the times of the events.

        A stored conversation starts on its `Past`, where each call meets the data as it was at that step.
        """
        self._past = start if isinstance(start, Past) else None
        if self._past is None:
            self.session, self.store = session_for(domain, recording, start, now)
        else:
            self.session, self.store = Session(self._past.gate), self._past.store
        self._recording, self._tools = recording, domain.spec.tools
        self._follows_clock = now is None
        self._consent = Consent(domain.judge)

    def play(
        self,
        *,
        failures_too: bool = False,
        before: Callable[[int, SettledCall | None], None] = lambda index, settled: None,
    ) -> Iterator[Played]:
        """Makes each call that succeeded where its result stands, as the customer may be asked in between.

        `before` is first given each event's index, and any call of the agent's that it settles.
        """
        events, pairing = self._recording.events, Pairing()
        for index, event in enumerate(events):
            if self._past is not None:
                self._past.go_to(index)
            elif event.at and self._follows_clock:
                self.session.set_clock(event.at)
            self._consent.follow(event)
            settled = pairing.follow(event)
            before(index, None if settled and settled.call.by_staff else settled)
            if isinstance(event, UserMessage) and self._past is None:
                self.session.user(event.text, seen=self.session.seen)
            elif isinstance(event, AgentMessage) and self._past is None:
                self.session.say(event.text)
            elif settled and (
                settled.result.status == "done"
                or (failures_too and _tool_refused(settled.result, events[index - 1]))
            ):
                yield self._make(settled)

    def _make(self, settled: SettledCall) -> Played:
        call, recorded, call_index, index = settled
        tool = self._tools.get(call.tool)
        if self._past is None:
            ours = perform(self.session, call.tool, call.arguments)
        else:
            ours = self._past.make(call).result
        asks = tool is not None and tool.needs_assent and not call.by_staff
        unconfirmed = bool(asks and ours.edits and not self._consent.covers(call))
        return Played(call, self._recording.steps[call_index], tool, recorded, index, ours, unconfirmed)


def _tool_refused(result: ToolResult, previous: Event) -> bool:
    """Not if a gate stopped the call, or it failed on top of other calls that were then undone."""
    undone = isinstance(previous, ToolResult) and previous.status == "declined"
    return result.status in ("failed", "invalid") and not undone
