"""What the customer asked for in a served conversation, and what became of it, by the trace alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from charter.guided.agenda import PERSON, QUESTION
from charter.guided.catalogue import catalogue_of
from charter.guided.scene import OFFERS
from charter.trace.agenda import is_guided, requests_in
from charter.trace.calls import settled_calls
from charter.trace.events import (
    NEEDS_A_PERSON,
    AgendaItem,
    AgentMessage,
    Answer,
    End,
    Event,
    Prompt,
    Screened,
    StaffMessage,
    ToolCall,
    ToolResult,
    UserMessage,
)
from charter.trace.staff import ending_of, is_hand_back
from charter.wording import languages_of
from charter.wording.phrasebook import phrasebook
from charter.wording.text import has_question_mark
from charter_dsl import Spec

NO_TOOL = "(no tool)"
"""The tool of a request that the agent could not match with one."""

_LEAST_TERMS = 2


class RequestOutcome(StrEnum):
    DONE = "done"
    BY_STAFF = "by_staff"
    REFUSED = "refused"
    WITHDRAWN = "withdrawn"
    """The customer said no to what the agent made of it, or took it back."""
    OPEN = "open"
    UNCOVERED = "uncovered"


class ConversationOutcome(StrEnum):
    """A conversation has the first of these that fits."""

    PERSON = "person"
    UNFINISHED = "unfinished"
    UNCOVERED = "uncovered"
    REFUSED = "refused"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"
    NO_REQUEST = "no_request"


@dataclass(frozen=True)
class CustomerRequest:
    tool: str
    """A tool's name, or PERSON, NO_TOOL, or QUESTION for a question that needed no look-up."""
    fate: RequestOutcome
    words: str
    first: int
    last: int
    """The indexes of the events that opened it and last bore on it."""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    rule: str | None = None
    """The one that refused it."""


def asked_in(spec: Spec, events: Sequence[Event]) -> list[CustomerRequest]:
    """In the order in which the requests were made."""
    was_offered = any(isinstance(each, Prompt) and each.subject == OFFERS for each in events)
    found = _on_agenda(spec, events) if was_offered or is_guided(events) else _from_calls(spec, events)
    by_staff = [c for c, result, *_ in settled_calls(events) if c.by_staff and result.status == "done"]
    return [
        replace(each, fate=RequestOutcome.BY_STAFF)
        if each.fate != RequestOutcome.DONE and any(_is_about(spec, each, call) for call in by_staff)
        else each
        for each in sorted(found, key=lambda each: each.first)
    ]


def outcome_of(asked: Sequence[CustomerRequest], events: Sequence[Event]) -> ConversationOutcome:
    fates = {each.fate for each in asked}
    if any(map(_needed_a_person, events)):
        return ConversationOutcome.PERSON
    if RequestOutcome.OPEN in fates or ending_of(events):
        return ConversationOutcome.UNFINISHED
    for fate, outcome in _DECIDING:
        if fate in fates:
            return outcome
    return ConversationOutcome.NO_REQUEST


def denials_in(events: Sequence[Event]) -> dict[int, str]:
    """By the event's index, the rule that stopped a call of the agent's, or a request before any call."""
    denied = {
        index: result.rule or ""
        for call, result, _, index in settled_calls(events)
        if result.status == "denied" and not call.by_staff
    }
    return denied | {index: each.rule for index, each in enumerate(events) if isinstance(each, Screened)}


_DECIDING = [
    (RequestOutcome.UNCOVERED, ConversationOutcome.UNCOVERED),
    (RequestOutcome.REFUSED, ConversationOutcome.REFUSED),
    (RequestOutcome.DONE, ConversationOutcome.RESOLVED),
    (RequestOutcome.WITHDRAWN, ConversationOutcome.WITHDRAWN),
]


def _needed_a_person(event: Event) -> bool:
    return (
        isinstance(event, StaffMessage)
        or (isinstance(event, End) and event.reason in NEEDS_A_PERSON)
        or (isinstance(event, ToolCall) and event.by_staff)
    )


def _on_agenda(spec: Spec, events: Sequence[Event]) -> Iterator[CustomerRequest]:
    setbacks = dict(_setbacks(events))
    for item, first, last in requests_in(events):
        asked = CustomerRequest(
            _name(spec, item.tool),
            RequestOutcome(item.status),
            "".join(item.words[:1]),
            first,
            last,
            item.inputs,
        )
        setback = setbacks.get(item.id) if item.status != "done" else None
        if item.status == "refused" and item.tool in (QUESTION, PERSON):
            asked = replace(asked, fate=RequestOutcome.UNCOVERED)
        elif asked.tool == PERSON and item.status == "open" and any(map(_needed_a_person, events[last:])):
            asked = replace(asked, fate=RequestOutcome.DONE)
        elif isinstance(setback, Screened):
            # Whoever is offered other details after a refusal, and leaves or drops it, was still refused.
            asked = replace(
                asked,
                fate=RequestOutcome.REFUSED,
                rule=setback.rule,
                inputs={**item.inputs, **setback.inputs},
            )
        elif setback and item.status == "open":
            asked = replace(asked, fate=RequestOutcome.WITHDRAWN)
        yield asked
    yield from _unmatched(spec, events)


def _setbacks(events: Sequence[Event]) -> Iterator[tuple[int | None, Screened | Answer | None]]:
    """For an agenda item, each denial or no, and None each time that it is proposed afresh."""
    item, calls = None, {}
    for event in events:
        if isinstance(event, Prompt):
            item = event.item
        elif isinstance(event, Screened):
            yield event.item, event
        elif isinstance(event, ToolCall) and not event.by_staff:
            calls[event.id] = event
        elif isinstance(event, Answer):
            yield item, event if event.verdict == "refusal" else None
        elif isinstance(event, ToolResult) and event.status == "denied" and event.id in calls:
            call = calls[event.id]
            if item and event.rule and event.condition:
                yield item, Screened(item, call.tool, call.arguments, event.rule)


def _unmatched(spec: Spec, events: Sequence[Event]) -> Iterator[CustomerRequest]:
    """Messages that made no request and were answered with the list of offers, from which none was picked."""
    said: tuple[int, str] | None = None
    waiting: CustomerRequest | None = None
    for index, event in enumerate(events):
        if isinstance(event, UserMessage):
            said = index, event.text
        elif isinstance(event, AgendaItem):
            if waiting and _name(spec, event.tool) == PERSON:
                yield waiting
            said = waiting = None
        elif (
            isinstance(event, Prompt)
            and (event.subject, event.item) == (OFFERS, None)
            and said
            and not waiting
        ):
            is_a_request = _says_something(spec, said[1])
            waiting = (
                CustomerRequest(NO_TOOL, RequestOutcome.UNCOVERED, said[1], said[0], index)
                if is_a_request
                else None
            )
    if waiting:
        yield waiting


def _says_something(spec: Spec, text: str) -> bool:
    terms = (language.terms(text) for language in languages_of(spec).values())
    return min(sum(map(str.isalpha, each)) for each in terms) >= _LEAST_TERMS


def _from_calls(spec: Spec, events: Sequence[Event]) -> list[CustomerRequest]:
    """A model that leads keeps no agenda, so each change that it tried stands for a request."""
    results = {call.id: (result, index) for call, result, _, index in settled_calls(events)}
    changes: list[CustomerRequest] = []
    look_ups: dict[str, CustomerRequest] = {}
    said: list[str] = []
    with_staff = False
    for index, event in enumerate(events):
        with_staff = isinstance(event, StaffMessage) or (with_staff and not is_hand_back(event))
        if isinstance(event, UserMessage) and not (with_staff or _is_an_answer(events, index)):
            said.append(event.text)
        elif isinstance(event, AgentMessage) and said and _declines(spec, event.text):
            if not any(result.status != "done" for result, at in results.values() if at < index):
                changes.append(CustomerRequest(NO_TOOL, RequestOutcome.UNCOVERED, said[-1], index, index))
                said = []
        elif isinstance(event, ToolCall) and not event.by_staff:
            result, last = results.get(event.id, (None, index))
            asked = _attempt(spec, event, result, " ".join(said), index, last, events)
            if (tool := spec.tools.get(event.tool)) and not (tool.writes or tool.hands_off):
                look_ups |= {} if tool.sets else {tool.name: asked}
                continue
            earlier = next(
                (e for e in changes if e.fate != RequestOutcome.DONE and _is_about(spec, e, event)), None
            )
            if earlier:
                changes[changes.index(earlier)] = replace(asked, words=earlier.words, first=earlier.first)
            else:
                changes.append(asked if said or not changes else replace(asked, words=changes[-1].words))
            said = []
    # Before a change, a look-up is only a step on the way.
    return changes or list(look_ups.values())


def _attempt(
    spec: Spec,
    call: ToolCall,
    result: ToolResult | None,
    words: str,
    first: int,
    last: int,
    events: Sequence[Event],
) -> CustomerRequest:
    inputs = call.arguments if isinstance(call.arguments, Mapping) else {}
    asked = CustomerRequest(_name(spec, call.tool), RequestOutcome.OPEN, words, first, last, inputs)
    if result is None:
        return asked
    if result.status == "invalid" and call.tool not in spec.tools:
        return replace(asked, tool=NO_TOOL, fate=RequestOutcome.UNCOVERED, inputs={})
    if result.status in ("denied", "failed"):
        return replace(asked, fate=RequestOutcome.REFUSED, rule=result.rule)
    if any(isinstance(each, Answer) and each.verdict == "refusal" for each in events[first:last]):
        return replace(asked, fate=RequestOutcome.WITHDRAWN)
    return replace(asked, fate=RequestOutcome.DONE) if result.status == "done" else asked


def _is_an_answer(events: Sequence[Event], index: int) -> bool:
    return any(isinstance(each, Answer) and each.verdict != "other" for each in events[index + 1 : index + 2])


def _declines(spec: Spec, message: str) -> bool:
    """One that asks something, as for an email address, is still at work on the request."""
    books = [phrasebook(spec, code) for code in spec.languages]
    return any(
        book.hears("cannot", message) and (not has_question_mark(message) or book.hears("more_help", message))
        for book in books
    )


def _name(spec: Spec, tool: str) -> str:
    found = spec.tools.get(tool)
    return PERSON if found and found.hands_off and not found.writes else tool


def _is_about(spec: Spec, asked: CustomerRequest, call: ToolCall) -> bool:
    """Whether the call is of the same tool, and of the same record if both name one."""
    if asked.tool != _name(spec, call.tool):
        return False
    subject = catalogue_of(spec).subject(spec.tools[call.tool]) if call.tool in spec.tools else None
    if not (subject and isinstance(call.arguments, Mapping) and subject.name in asked.inputs):
        return True
    return bool(asked.inputs[subject.name] == call.arguments.get(subject.name))
