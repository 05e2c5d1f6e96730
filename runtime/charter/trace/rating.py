"""The customer's thumb on a conversation."""

from collections.abc import Sequence

from charter.trace.events import Event, Rating


def rating_in(events: Sequence[Event]) -> bool | None:
    """Whether the last one was up. None if they gave none."""
    return next((each.helpful for each in reversed(events) if isinstance(each, Rating)), None)
