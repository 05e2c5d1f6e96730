"""The customer's requests, as guided mode and the mitigation modules leave them in a trace."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from charter.trace.events import AgendaItem, Event, ModelCall

READER = "reader"
"""The role of the model calls that keep an agenda for a model that leads."""


class RecordedRequest(NamedTuple):
    item: AgendaItem
    """As it last stood."""
    first: int
    last: int
    """The indexes of the events that opened it and last changed it."""


def is_guided(events: Sequence[Event]) -> bool:
    """Whether the runtime leads. The policy cannot say: a host's own agent may use a guided one's gate."""
    has_reader = any(isinstance(event, ModelCall) and event.role == READER for event in events)
    return not has_reader and any(isinstance(event, AgendaItem) for event in events)


class Requests:
    """The projection of a conversation's requests."""

    def __init__(self) -> None:
        self.by_id: dict[int, RecordedRequest] = {}
        """In the order in which they were made."""
        self.open: dict[int, AgendaItem] = {}
        self._index = -1

    def follow(self, event: Event) -> None:
        self._index += 1
        if isinstance(event, AgendaItem):
            first = self.by_id[event.id].first if event.id in self.by_id else self._index
            self.by_id[event.id] = RecordedRequest(event, first, self._index)
            if event.status == "open":
                self.open[event.id] = event
            else:
                self.open.pop(event.id, None)


def requests_in(events: Iterable[Event]) -> list[RecordedRequest]:
    """In the order in which they were made."""
    requests = Requests()
    for event in events:
        requests.follow(event)
    return list(requests.by_id.values())
