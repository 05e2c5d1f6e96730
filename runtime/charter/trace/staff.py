"""What staff did in a conversation, told apart from what the agent did."""

from collections.abc import Sequence

from charter.trace.events import End, Event, StaffAction


def is_hand_back(event: Event) -> bool:
    return isinstance(event, StaffAction) and event.action == "hand_back"


def ending_of(events: Sequence[Event]) -> End | None:
    """The End that still stands: None if there is none, or if staff have since handed back to the agent."""
    last = next((each for each in reversed(events) if isinstance(each, End) or is_hand_back(each)), None)
    return last if isinstance(last, End) else None
