"""What the checks look up in a trace."""

from collections.abc import Iterator, Sequence

from charter.agent.steps import Call
from charter.trace.events import Correction, Event, ToolCall, ToolResult, UserMessage


def settled_calls(events: Sequence[Event]) -> Iterator[tuple[Call, ToolResult]]:
    """The calls whose results are among `events`, and which were also made there."""
    calls = {}
    for event in events:
        if isinstance(event, ToolCall):
            calls[event.id] = Call(event.tool, event.arguments)
        elif isinstance(event, ToolResult) and event.id in calls:
            yield calls[event.id], event


def customer_words(events: Sequence[Event]) -> str:
    return "\n".join(event.text for event in events if isinstance(event, UserMessage)).casefold()


def corrections(events: Sequence[Event], kind: str) -> list[Correction]:
    return [event for event in events if isinstance(event, Correction) and event.kind == kind]
