"""What a customer is shown of a trace. Results, denials, alarms and the reasons for a pause stay out."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from charter.trace import Trace
from charter.trace.events import (
    AgentMessage,
    End,
    Event,
    Notice,
    Outage,
    Pause,
    Prompt,
    Question,
    Resume,
    Sent,
    StaffAction,
    StaffMessage,
    ToolResult,
    UserMessage,
)

Status = Literal["open", "working", "paused", "ended", "closed"]

_NUMBERS = re.compile(r"[\d\s,]+")


class MessageShown(BaseModel):
    id: int
    type: Literal["message"] = "message"
    role: Literal["customer", "agent", "staff"]
    text: str


class QuestionShown(BaseModel):
    """The runtime asks the customer to confirm a change, or to type a one-time code."""

    id: int
    type: Literal["question"] = "question"
    text: str
    passcode: bool = Field(False, description="Whether it asks for a code, to be sent as a message.")


class OutcomeShown(BaseModel):
    """What really became of a question's change, whatever the agent says of it."""

    id: int
    type: Literal["outcome"] = "outcome"
    question: int
    outcome: Literal["done", "not_done", "partly_done", "unknown"]


Shown = MessageShown | QuestionShown | OutcomeShown


class Standing(BaseModel):
    id: str
    status: Status
    question: int | None = Field(description="The id of the question that is waiting for an answer.")
    seen: int = Field(description="Send this back with the next request.")


class Options(BaseModel):
    """To choose, send a message with the option's number, counted from 1."""

    message: int = Field(description="The id of the agent's message that lists them.")
    text: str = Field(description="That message without its list.")
    labels: list[str]
    several: bool = Field(description="Whether more than one may be chosen, as in `1, 3`.")


class View(Standing):
    events: list[Shown]
    options: Options | None = Field(None, description="What can be chosen now, if anything.")
    helpful: bool | None = Field(
        None, description="The customer's thumbs up or down, if they have given one."
    )


def shown(trace: Trace, start: int, end: int) -> Iterator[Shown]:
    """What the events from `start` up to `end` show. An item's id is the place of its event in the trace."""
    asked, last_call, unknown = 0, None, False
    earlier = (trace.index.last_place(kind, start) for kind in (Question, Sent))
    for index in [*sorted(place for place in earlier if place is not None), *range(start, end)]:
        event = trace.events[index]
        if isinstance(event, Question):
            asked, last_call, unknown = index, event.call_ids[-1], False
        elif isinstance(event, Sent):
            unknown = event.outcome == "unknown"
        if index < start:
            continue
        match event:
            case UserMessage():
                yield MessageShown(id=index, role="customer", text=event.text)
            case AgentMessage() | Notice() | Outage() if event.text:
                yield MessageShown(id=index, role="agent", text=event.text)
            case StaffMessage():
                yield MessageShown(id=index, role="staff", text=event.text)
            case Question():
                yield QuestionShown(id=index, text=event.text, passcode=bool(event.passcode))
            case ToolResult() if event.id == last_call and unknown:
                yield OutcomeShown(id=index, question=asked, outcome="unknown")
            case ToolResult(status="failed") if event.id == last_call and event.requests:
                yield OutcomeShown(id=index, question=asked, outcome="partly_done")
            case ToolResult() if event.id == last_call:
                done = event.status == "done"
                yield OutcomeShown(id=index, question=asked, outcome="done" if done else "not_done")


def open_options(events: Sequence[Event]) -> Options | None:
    """The options that the agent has listed, while that is the latest thing said."""
    for index in reversed(range(1, len(events))):
        match events[index - 1], events[index]:
            case Prompt() as prompt, AgentMessage(text=text) if prompt.labels:
                rest = _without_list(text, prompt.labels)
                return Options(message=index, text=rest, labels=list(prompt.labels), several=prompt.several)
            case _, UserMessage() | AgentMessage() | StaffMessage() | Question() | Pause() | End():
                break
    return None


def chooses_unseen(events: Sequence[Event], text: str, seen: int) -> bool:
    """Whether a number that was meant for an earlier list would pick from the one that is open now."""
    options = open_options(events) if _NUMBERS.fullmatch(text) else None
    return bool(options and seen <= options.message)


def _without_list(text: str, labels: Sequence[str]) -> str:
    if text.endswith(listed := "".join(f"\n{number}. {label}" for number, label in enumerate(labels, 1))):
        return text.removesuffix(listed).rstrip()  # The runtime's own layout needs no pattern to be compiled.
    lines = (rf"{number}\W+?{re.escape(label.strip())}" for number, label in enumerate(labels, 1))
    return re.sub(r"(?m)^[ (\[]*" + r"\W+?".join(lines) + r"\s*\Z", "", text).rstrip()


def owes_reply(trace: Trace) -> bool:
    """Whether the agent's turn is unfinished. The trace alone says so, so any worker can finish it."""
    return trace.projection(_TurnState).is_owed


class _TurnState:
    def __init__(self) -> None:
        self.is_owed = self._is_paused = self._has_ended = False

    def follow(self, event: Event) -> None:
        match event:
            case UserMessage():
                self.is_owed |= not (self._is_paused or self._has_ended)
            case AgentMessage() | StaffMessage() | Question():
                self.is_owed = False
            case Pause():
                self._is_paused = True
            case End():
                self._has_ended = True
            case Outage():
                self.is_owed = True
            case Resume():
                self.is_owed, self._is_paused = self.is_owed or not self._has_ended, False
            case StaffAction(action="hand_back"):
                self.is_owed, self._is_paused, self._has_ended = True, False, False
