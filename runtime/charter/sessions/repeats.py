"""Whether a yes may be a second delivery of an earlier message, where the host does not say."""

from datetime import UTC, datetime, timedelta

from charter.sessions.state import State
from charter.trace.events import Question

READING_TIME = timedelta(seconds=2)


class Redeliveries:
    """Knows what one gate has itself handed to its caller, which the trace cannot show."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.raised: Question | None = None
        """The question that the caller's own call led to."""
        self.shown_again: Question | None = None

    def may_be_a_copy(self, text: str, *, by_agent: bool) -> bool:
        state = self._state
        if state.question is self.raised and not by_agent:
            return False
        if text != state.last_said and not state.has_agreed_to_other_terms(text):
            return False
        if state.repeat is None:
            return True
        # Copies come in bursts. Where the terms have changed, only time shows that somebody read them.
        if state.question is self.shown_again and not state.asked_again:
            return False
        return datetime.now(UTC) - datetime.fromisoformat(state.repeat.real_time) < READING_TIME
