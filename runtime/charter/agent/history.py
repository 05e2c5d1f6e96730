"""A trace's events as a model's messages. Later events only ever add to the end, so prefix caches hold."""

from collections.abc import Sequence
from typing import Any

from charter.agent import handback
from charter.agent.modes import NOTE, Native
from charter.agent.steps import Call
from charter.base import exactjson
from charter.models.protocol import Message
from charter.trace.calls import Pairing
from charter.trace.events import (
    Advice,
    AgentMessage,
    Answer,
    Correction,
    Event,
    ModelCall,
    Question,
    StaffAction,
    StaffMessage,
    ToolCall,
    ToolResult,
    UserMessage,
)

THOUGHT = "thought"
"""The source of the Advice that keeps a ReAct thought, or a handback, for the step after it."""
OVERFLOW = "overflow"
"""The kind of the Correction that halves the history."""

_SHORT_MESSAGE = 300
_HANDED_BACK = (
    "Staff have handed the conversation back to you. Do not repeat what they did, or pass it back to them "
    "unasked. Answer what they have not answered, or else ask whether there is anything more."
)


def render(events: Sequence[Event], mode: Native) -> list[Message]:
    """Messages that begin with the user and alternate.

    The runtime's question is told as part of the call's result. Shown as the model's own words, it
    would teach the model to ask too, and the customer would have to agree twice.
    """
    messages: list[dict[str, Any]] = []
    pairing = Pairing()
    proposals: dict[str, tuple[int, str, handback.Handback]] = {}
    thought = ""
    kept: handback.Handback = {}
    question: Question | None = None
    answer: str | None = None
    asking = agreed = False
    for event in events:
        settled = pairing.follow(event)
        match event:
            case UserMessage() if asking:
                answer = event.text
            case UserMessage():
                _add(messages, "user", event.text)
                kept = {}
            case AgentMessage() if event.text:
                _add(messages, "assistant", mode.write_reply(event.text, thought))
                handback.add_to(messages[-1], kept)
                thought, kept = "", {}
            case ModelCall(role="agent"):
                kept = {}
            case ToolCall():
                # Calls that were made together are shown one by one, and each needs the signature.
                proposals[event.id] = len(proposals), thought, kept
                thought = ""
            case Question():
                question, answer, asking = event, None, True
            case Answer():
                asking, agreed = False, event.verdict == "assent"
            case StaffMessage():
                _note(messages, f"A member of staff told the customer {exactjson.dumps(event.text)}")
            case StaffAction(action="hand_back"):
                _note(messages, _HANDED_BACK)
            case ToolResult() if settled and settled.call.by_staff:
                if event.status == "done":
                    made = Call(settled.call.tool, settled.call.arguments)
                    _note(messages, f"A member of staff called {made}. Result: {_result(event, None)}")
            case ToolResult() if settled:
                asked = question if question and event.id in question.call_ids else None
                if asked and not agreed and event.status == "declined":
                    result = _unconfirmed(asked, answer)
                else:
                    result = _result(event, None if asked and asked.passcode else asked)
                number, reason, owed = proposals[event.id]
                made = Call(settled.call.tool, settled.call.arguments)
                call, answered = map(dict, mode.write_call(made, number, reason, result))
                handback.add_to(call, owed)
                messages += [call, answered]
            case Advice() if event.source == THOUGHT:
                found = handback.in_thought(event.text)
                thought, kept = "" if found else event.text, found if mode.hands_back else {}
            case Advice(text=note) | Correction(feedback=note) if note:
                _note(messages, note)
    if not messages or messages[0]["role"] != "user":
        messages.insert(0, {"role": "user", "content": "[The customer has joined.]"})
    return list(messages)


def this_turn(events: Sequence[Event]) -> Sequence[Event]:
    """The customer's latest message and what has happened since."""
    starts = (index for index in reversed(range(len(events))) if isinstance(events[index], UserMessage))
    return events[next(starts, 0) :]


def within_window(events: Sequence[Event]) -> list[Event]:
    """The events that are left after each recorded overflow has dropped the older half.

    The customer's short messages stay, because they hold the request and its values.
    """
    cut = 0
    for index, event in enumerate(events):
        if isinstance(event, Correction) and event.kind == OVERFLOW:
            cut = _next_cut(events[:index], cut)
    latest = len(events) - len(this_turn(events))
    kept = [
        event
        for index, event in enumerate(events[:cut])
        if isinstance(event, UserMessage) and (len(event.text) <= _SHORT_MESSAGE or index == latest)
    ]
    return [*kept, *events[cut:]]


def can_shorten(events: Sequence[Event]) -> bool:
    return len(within_window([*events, Correction(OVERFLOW, "")])) <= len(within_window(events))


def _next_cut(events: Sequence[Event], cut: int) -> int:
    """A place about halfway that parts no call from its result."""
    starts, open_calls = [], set[str]()
    for index, event in enumerate(events):
        if index > cut and not open_calls and isinstance(event, UserMessage | ToolCall):
            starts.append(index)
        if isinstance(event, ToolCall):
            open_calls.add(event.id)
        elif isinstance(event, ToolResult):
            open_calls.discard(event.id)
    return starts[len(starts) // 2] if starts else cut


def _add(messages: list[dict[str, Any]], role: str, text: str) -> None:
    if messages and (messages[-1]["role"] == "assistant") == (role == "assistant"):
        messages[-1]["content"] += f"\n\n{text}"
    else:
        messages.append({"role": role, "content": text})


def _note(messages: list[dict[str, Any]], note: str) -> None:
    _add(messages, "user", NOTE.format(note))


def _result(event: ToolResult, agreed: Question | None) -> str:
    if event.status != "done":
        return f"Not done: {event.message}"
    value = event.result if isinstance(event.result, str) else exactjson.dumps(event.result)
    shown = "Done." if event.result is None else value
    if agreed is None:
        return shown
    # The question holds figures, such as a refund, that a small model would otherwise work out wrongly.
    return f"The customer confirmed {exactjson.dumps(agreed.text)}, and it is now done. {shown}"


def _unconfirmed(question: Question, answer: str | None) -> str:
    result = f"Not done: the customer did not confirm {exactjson.dumps(question.text)}"
    if answer is None:
        return result
    hint = "If that corrects a detail, call the tool with it."
    return f"{result} They answered: {exactjson.dumps(answer)}. {hint}"
