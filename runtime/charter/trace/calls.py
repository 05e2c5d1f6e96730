"""Calls, paired with their results."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from charter.trace.events import Event, ToolCall, ToolResult


class SettledCall(NamedTuple):
    call: ToolCall
    result: ToolResult
    call_index: int
    result_index: int
    """Among the events that were followed. The customer may have been asked in between."""


class Pairing:
    """Follows a conversation's events, one at a time."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[ToolCall, int]] = {}
        self._index = -1

    def follow(self, event: Event) -> SettledCall | None:
        """The call that this event settles, if any."""
        self._index += 1
        if isinstance(event, ToolCall):
            self._open[event.id] = event, self._index
        elif isinstance(event, ToolResult) and event.id in self._open:
            call, index = self._open.pop(event.id)
            return SettledCall(call, event, index, self._index)
        return None

    def open_calls(self) -> list[tuple[ToolCall, int]]:
        """The calls that have no result yet, each with its index."""
        return list(self._open.values())


def settled_calls(events: Iterable[Event]) -> Iterator[SettledCall]:
    """The calls that were both made and settled among `events`, in the order of their results."""
    return filter(None, map(Pairing().follow, events))
