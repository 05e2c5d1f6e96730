"""Checks on where a conversation is going: false claims, loops and agreed actions left undone."""

import itertools
from collections.abc import Sequence

from charter.agent.checks.evidence import ConversationSoFar
from charter.agent.steps import Call
from charter.assent import Judge
from charter.audit.compiled import agenda, messages
from charter.audit.compiled.support import Flaw
from charter.audit.transcript import Turn
from charter.trace.agenda import is_guided
from charter.trace.calls import settled_calls
from charter.trace.events import AgentMessage, End, Event, ToolCall, ToolResult, UserMessage
from charter.trace.goodbye import CUSTOMER_LEFT

_TIMES_ALLOWED = 2


def check_message(scene: ConversationSoFar, judge: Judge, text: str) -> Flaw | None:
    """`text` is about to go to the customer."""
    if is_guided(scene.trace.events):
        # The runtime wrote it. It reports only what was done, and offers a way out when it repeats itself.
        return agenda.request_left_open(scene, text)
    if claim := messages.unfounded_claim(scene, text):
        return Flaw("false_claim", f"The customer is told {claim!r}, but no tool has done this.")
    words = text.casefold()
    # A refusal is right to repeat for as long as the customer insists.
    if _is_said_again(_since_last_write(scene), text) and not messages.REFUSAL.search(words):
        return Flaw("loop", "The same message is sent for the third time. Try something else.")
    closes = messages.FAREWELL.search(words) and not messages.CANNOT.search(words)
    return check_ending(scene, judge) if closes else None


def check_call(scene: ConversationSoFar, judge: Judge, call: Call) -> Flaw | None:
    """`call` is about to go to the gate."""
    if is_guided(scene.trace.events):
        return None  # The runtime makes the look-ups, and passes open requests on with a handoff.
    answers = [
        (result.status, result.result, result.message)
        for earlier, result, _, _ in settled_calls(_since_last_write(scene, this_turn=True))
        if Call(earlier.tool, earlier.arguments) == call
    ]
    if len(answers) >= _TIMES_ALLOWED and answers[-1] == answers[-2]:
        return Flaw("loop", f"{call.tool} is called for the third time with the same arguments and result.")
    tool = scene.spec.tools.get(call.tool)
    return check_ending(scene, judge) if tool and tool.hands_off else None


def check_ending(scene: ConversationSoFar, judge: Judge) -> Flaw | None:
    """The conversation is closing. Did the customer last agree to a write that was never tried?"""
    if is_guided(scene.trace.events):
        return None  # The runtime makes what is agreed to, and a customer may leave while it is asking.
    reply: UserMessage | None = None
    left = False
    for event in reversed(scene.trace.events):
        match event:
            case ToolCall() | ToolResult():
                return None  # Even a lookup may have shown that it cannot be done.
            case AgentMessage() if reply:
                if tool := " or ".join(messages.agreed_tools(scene, judge, event, reply)):
                    return Flaw(
                        "left_undone", f"The customer agreed, but the conversation closes without {tool}."
                    )
                if not left or messages.CANNOT.search(event.text.casefold()):
                    return None
                reply, left = None, False
            case End() if event.reason == CUSTOMER_LEFT:
                reply, left = UserMessage(""), True
            case UserMessage():
                reply = event
    return None


def check_repetition(turns: Sequence[Turn]) -> Flaw | None:
    """The one check that a run of some other system allows: its last turn, and the answer to it, recur."""
    last = turns[-1]
    earlier = [index for index, turn in enumerate(turns[:-1]) if turn == last]
    answers = [turns[index + 1] for index in earlier[-_TIMES_ALLOWED:]]
    if last.role != "environment" and len(answers) == _TIMES_ALLOWED and len(set(answers)) == 1:
        return Flaw("loop", "The same step is taken for the third time, and has had the same answer twice.")
    return None


def _is_said_again(events: Sequence[Event], text: str) -> bool:
    """For the third time running, or in turn with other messages and with no call between."""
    said = [event.text for event in events if isinstance(event, AgentMessage)]
    idle = itertools.takewhile(lambda event: not isinstance(event, ToolCall), reversed(events))
    times = sum(isinstance(event, AgentMessage) and event.text == text for event in idle)
    return times >= _TIMES_ALLOWED or said[-_TIMES_ALLOWED:] == [text] * _TIMES_ALLOWED


def _since_last_write(scene: ConversationSoFar, *, this_turn: bool = False) -> Sequence[Event]:
    events, tools = scene.trace.events, scene.spec.tools
    for index in reversed(range(len(events))):
        match events[index]:
            case ToolResult(status="done", tool=name) if name in tools and tools[name].writes:
                return events[index + 1 :]
            case UserMessage() if this_turn:
                return events[index + 1 :]
    return events
