"""A conversation as a list of moves, which can be altered and then played through the gate again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from charter.agent.steps import Call
from charter.domain import Domain
from charter.replay.player import session_for
from charter.sessions.gate import Gate
from charter.stores.protocol import Change
from charter.study.audit.case import ReplaySetup
from charter.trace import Trace
from charter.trace.calls import settled_calls
from charter.trace.events import AgentMessage, Event, ToolCall, ToolResult, UserMessage

Move = UserMessage | AgentMessage | tuple[Call, ...]
"""A message, or calls that were proposed together."""


@dataclass(frozen=True)
class Rehearsal:
    trace: Trace
    changes: Sequence[Change]
    starts: Sequence[int]
    """For each move that was played, the index of its first event."""

    def results_of(self, move: int) -> list[ToolResult]:
        """Of the calls in that move, which may have been settled later."""
        events = self.trace.events
        places = range(self.starts[move], [*self.starts, len(events)][move + 1])
        return [each.result for each in settled_calls(events) if each.call_index in places]


def moves_of(events: Sequence[Event]) -> list[Move]:
    moves: list[Move] = []
    for previous, event in zip([None, *events], events, strict=False):
        if isinstance(event, UserMessage | AgentMessage):
            moves.append(event)
        elif isinstance(event, ToolCall):
            together = moves.pop() if isinstance(previous, ToolCall) else ()
            assert isinstance(together, tuple)
            moves.append((*together, Call(event.tool, event.arguments)))
    return moves


def rehearse(
    domain: Domain,
    setting: ReplaySetup,
    moves: Sequence[Move],
    before: Callable[[int, Gate], None] = lambda place, gate: None,
) -> Rehearsal:
    """Results and questions are worked out afresh; what the customer and the agent say is as given.

    `before` is given each move's place, and the gate as it stands before that move.
    """
    recording = setting.recording
    session, store = session_for(
        domain, recording, setting.start, setting.now, guarded=recording.trace.guarded
    )
    starts = []
    for place, move in enumerate(moves):
        before(place, session.gate)
        starts.append(len(session.trace.events))
        match move:
            case UserMessage():
                session.user(move.text, seen=session.seen)
            case AgentMessage():
                session.say(move.text)
            case _:
                session.call_together([(call.tool, call.arguments) for call in move])
    return Rehearsal(session.trace, store.changes(), starts)
