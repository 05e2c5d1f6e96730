"""Where a value in a call came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from charter.trace.events import AgendaItem, AgentMessage, Event, Prompt, ToolResult, UserMessage
from charter.wording import Mentions


@dataclass(frozen=True)
class ValueOrigin:
    giver: Literal["customer", "tool", "nobody"]
    """The options of guided mode count as a tool's."""
    index: int | None = None
    """The index of the event that first gave it."""


class ValueOrigins:
    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events
        self._mentions: dict[int, Mentions] = {}

    def of(self, value: Any, before: int) -> ValueOrigin:
        """The first to give `value`. A customer who only repeats the agent's invention is not its source."""
        for index in self._giving(value, before):
            event = self._events[index]
            if isinstance(event, AgentMessage):
                break
            return ValueOrigin("customer" if isinstance(event, UserMessage) else "tool", index)
        return ValueOrigin("nobody")

    def said(self, value: Any, before: int) -> bool:
        return any(isinstance(self._events[index], UserMessage) for index in self._giving(value, before))

    def _giving(self, value: Any, before: int) -> Iterator[int]:
        for index, event in enumerate(self._events[:before]):
            if index not in self._mentions:
                self._mentions[index] = mentions = Mentions()
                if isinstance(event, UserMessage | AgentMessage):
                    mentions.add(event.text)
                elif isinstance(event, ToolResult):
                    mentions.add(event.result)
                elif isinstance(event, Prompt):
                    mentions.add(list(event.values))
                elif isinstance(event, AgendaItem):
                    mentions.add(list(event.inputs.values()))
            if not isinstance(value, bool | dict) and value in self._mentions[index]:
                yield index
