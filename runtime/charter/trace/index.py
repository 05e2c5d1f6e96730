"""What is known of a growing trace, kept up to date so that a turn need not read all of it again."""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

from charter.trace.calls import Pairing, SettledCall
from charter.trace.events import Event, ToolCall, UserMessage

_E = TypeVar("_E", bound=Event)

# One for all traces, since a trace with a lock of its own could not be copied.
_CATCHING_UP = threading.RLock()


class Projection(Protocol):
    """Something that is worked out from a conversation's events alone, one at a time."""

    def follow(self, event: Event) -> object: ...


AnyProjection = TypeVar("AnyProjection", bound=Projection)


class Projections:
    """A cache of one trace's projections. Each is made when it is first asked for, by any thread."""

    def __init__(self) -> None:
        self._made: dict[type, tuple[Any, int, Event | None]] = {}

    def get(self, kind: type[AnyProjection], events: Sequence[Event]) -> AnyProjection:
        projection: AnyProjection | None
        with _CATCHING_UP:
            projection, count, last = self._made.get(kind, (None, 0, None))
            if projection is None or count > len(events) or (count and events[count - 1] is not last):
                projection, count = kind(), 0
            for last in events[count:]:
                projection.follow(last)
                count += 1
            self._made[kind] = projection, count, last
        return projection


class EventIndex:
    """A conversation's events by their kind, and its calls. Do not change the lists that it returns."""

    def __init__(self) -> None:
        self.customer_messages: list[str] = []
        self.tools_called: set[str] = set()
        self.settled_calls: list[SettledCall] = []
        self.pairing = Pairing()
        self._events: defaultdict[type, list[Any]] = defaultdict(list)
        self._places: defaultdict[type, list[int]] = defaultdict(list)
        self._count = 0

    def follow(self, event: Event) -> None:
        self._events[type(event)].append(event)
        self._places[type(event)].append(self._count)
        self._count += 1
        if settled := self.pairing.follow(event):
            self.settled_calls.append(settled)
        elif isinstance(event, ToolCall):
            self.tools_called.add(event.tool)
        elif isinstance(event, UserMessage):
            self.customer_messages.append(event.text)

    def of(self, kind: type[_E]) -> Sequence[_E]:
        return self._events[kind]

    def places(self, kind: type[Event]) -> Sequence[int]:
        return self._places[kind]

    def last_place(self, kind: type[Event], before: int) -> int | None:
        earlier = bisect_left(self._places[kind], before)
        return self._places[kind][earlier - 1] if earlier else None

    def settled_since(self, place: int) -> list[SettledCall]:
        """The calls whose results are at this place or later."""
        start = bisect_left(self.settled_calls, place, key=lambda each: each.result_index)
        return self.settled_calls[start:]


def customer_messages(events: Iterable[Event]) -> list[str]:
    return [event.text for event in events if isinstance(event, UserMessage)]
