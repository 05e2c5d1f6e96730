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
    return RenderCache().render(events, mode)


class RenderCache:
    """Renders only the events that are new, as long as the earlier ones are those of the last time."""

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._renderer: _Renderer | None = None

    def render(self, events: Sequence[Event], mode: Native) -> list[Message]:
        """Messages that begin with the user and alternate."""
        renderer, known = self._renderer, len(self._events)
        if not (renderer and renderer.mode is mode and list(events[:known]) == self._events):
            renderer = self._renderer = _Renderer(mode)
            self._events = []
        for event in events[len(self._events) :]:
            renderer.follow(event)
            self._events.append(event)
        is_opened = renderer.messages and renderer.messages[0]["role"] == "user"
        opening = [] if is_opened else [{"role": "user", "content": "[The customer has joined.]"}]
        return [*opening, *renderer.messages]


class _Renderer:
    """The runtime's question is told as part of the call's result.

    Shown as the model's own words, it would teach the model to ask too, and the customer would have to
    agree twice.
    """

    def __init__(self, mode: Native) -> None:
        self.mode = mode
        self.messages: list[dict[str, Any]] = []
        self._pairing = Pairing()
        self._proposals: dict[str, tuple[int, str, handback.Handback]] = {}
        self._thought = ""
        self._handback: handback.Handback = {}
        self._question: Question | None = None
        self._answer: str | None = None
        self._is_asking = self._is_agreed = False

    def follow(self, event: Event) -> None:
        settled = self._pairing.follow(event)
        match event:
            case UserMessage() if self._is_asking:
                self._answer = event.text
            case UserMessage():
                self._add("user", event.text)
                self._handback = {}
            case AgentMessage() if event.text:
                self._add("assistant", self.mode.write_reply(event.text, self._thought))
                handback.add_to(self.messages[-1], self._handback)
                self._thought, self._handback = "", {}
            case ModelCall(role="agent"):
                self._handback = {}
            case ToolCall():
                # Calls that were made together are shown one by one, and each needs the signature.
                self._proposals[event.id] = len(self._proposals), self._thought, self._handback
                self._thought = ""
            case Question():
                self._question, self._answer, self._is_asking = event, None, True
            case Answer():
                self._is_asking, self._is_agreed = False, event.verdict == "assent"
            case StaffMessage():
                self._note(f"A member of staff told the customer {exactjson.dumps(event.text)}")
            case StaffAction(action="hand_back"):
                self._note(_HANDED_BACK)
            case ToolResult() if settled:
                self._add_call(settled.call, event)
            case Advice() if event.source == THOUGHT:
                found = handback.in_thought(event.text)
                self._thought = "" if found else event.text
                self._handback = found if self.mode.hands_back else {}
            case Advice(text=note) | Correction(feedback=note) if note:
                self._note(note)

    def _add_call(self, proposed: ToolCall, event: ToolResult) -> None:
        made, question = Call(proposed.tool, proposed.arguments), self._question
        if proposed.by_staff:
            if event.status == "done":
                self._note(f"A member of staff called {made}. Result: {_result(event, None)}")
            return
        asked = question if question and event.id in question.call_ids else None
        if asked and not self._is_agreed and event.status == "declined":
            result = _unconfirmed(asked, self._answer)
        else:
            result = _result(event, None if asked and asked.passcode else asked)
        number, reason, owed = self._proposals[event.id]
        call, answered = map(dict, self.mode.write_call(made, number, reason, result))
        handback.add_to(call, owed)
        self.messages += [call, answered]

    def _add(self, role: str, text: str) -> None:
        messages = self.messages
        if messages and (messages[-1]["role"] == "assistant") == (role == "assistant"):
            # A copy, since an earlier request may hold the message.
            messages[-1] = {**messages[-1], "content": f"{messages[-1]['content']}\n\n{text}"}
        else:
            messages.append({"role": role, "content": text})

    def _note(self, note: str) -> None:
        self._add("user", NOTE.format(note))


def this_turn(events: Sequence[Event]) -> Sequence[Event]:
    """The customer's latest message and what has happened since."""
    starts = (index for index in reversed(range(len(events))) if isinstance(events[index], UserMessage))
    return events[next(starts, 0) :]


class ContextWindow:
    """The events that are left after each recorded overflow has dropped the older half.

    The customer's short messages stay, because they hold the request and its values.
    """

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._cut = 0
        self._before_cut: list[UserMessage] = []
        self._latest: UserMessage | None = None

    def follow(self, event: Event) -> None:
        if isinstance(event, UserMessage):
            self._latest = event
        elif isinstance(event, Correction) and event.kind == OVERFLOW:
            self._cut = _next_cut(self._events, self._cut)
            self._before_cut = [each for each in self._events[: self._cut] if isinstance(each, UserMessage)]
        self._events.append(event)

    def events(self) -> list[Event]:
        return [*filter(self._stays, self._before_cut), *self._events[self._cut :]]

    def can_shorten(self) -> bool:
        """Whether another overflow would drop anything."""
        return not all(map(self._stays, self._events[self._cut : _next_cut(self._events, self._cut)]))

    def _stays(self, event: Event) -> bool:
        return event is self._latest or (isinstance(event, UserMessage) and len(event.text) <= _SHORT_MESSAGE)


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
