"""What the checks look up in a trace."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from charter.agent.steps import Call
from charter.sessions.conversation import Conversation
from charter.trace import Trace
from charter.trace.events import Correction, Event, ToolCall, ToolResult, UserMessage
from charter_dsl import Spec
from charter_dsl.values import Value


class Scene(Protocol):
    """A conversation so far: a gate, or the beginning of a recording."""

    @property
    def spec(self) -> Spec: ...
    @property
    def trace(self) -> Trace: ...
    @property
    def conversation(self) -> Conversation: ...
    @property
    def variables(self) -> Mapping[str, Value]: ...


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
