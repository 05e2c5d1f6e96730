"""How each value came to be on a conversation's agenda."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from charter.guided.matching import Matcher
from charter.trace.events import AgendaItem, Event, Prompt, UserMessage


class Reply(NamedTuple):
    """A value that a request took from the answer to a question about it."""

    item: int
    input: str
    value: Any
    """For a list, one of its members."""
    source: str
    is_picked: bool
    """Whether the customer gave its number or its label, so that nothing had to be read."""
    prompt: Prompt
    asked_at: int
    answered_at: int


class Origin(NamedTuple):
    kind: Literal["picked", "assumed", "read"]
    """What the runtime `read` into words is its own guess. What it `assumed` is the spec's, or unopposed."""
    since: int = 0
    """The index of the event that asked for it."""


def replies_in(events: Sequence[Event], matcher: Matcher) -> Iterator[Reply]:
    held: dict[tuple[int, str], list[Any]] = {}
    asked, answered = None, None
    for index, event in enumerate(events):
        if isinstance(event, Prompt):
            asked = index, event
        elif isinstance(event, UserMessage):
            asked, answered = None, asked and (*asked, index, event.text)
        elif isinstance(event, AgendaItem):
            if answered:
                asked_at, prompt, answered_at, text = answered
                name = prompt.subject
                source, picks = event.sources.get(name), _picks(prompt, text, matcher)
                # An answer such as "1 and 2" makes further requests, and an old one is not answered by it.
                is_about_it = event.id == prompt.item or (event.id, name) not in held
                for value in members(event.inputs.get(name)) if is_about_it and source else ():
                    is_new = value not in held.get((event.id, name), ())
                    if is_new and (source in text or (event.id == prompt.item and value in prompt.values)):
                        yield Reply(
                            event.id, name, value, source, value in picks, prompt, asked_at, answered_at
                        )
            held |= {(event.id, name): members(event.inputs.get(name)) for name in event.sources}


def members(value: Any) -> list[Any]:
    return [each for each in (value if isinstance(value, list) else [value]) if each is not None]


def _picks(prompt: Prompt, reply: str, matcher: Matcher) -> list[Any]:
    numbers = matcher.bare_numbers(reply, len(prompt.labels))
    numbers = numbers or matcher.numbers(reply, prompt.labels, loosely=False)
    plain = reply.strip(" .!").casefold()
    numbers += [number for number, label in enumerate(prompt.labels, 1) if label.casefold() == plain]
    return [member for number in numbers for member in members(prompt.values[number - 1])]
