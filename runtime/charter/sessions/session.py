"""The synchronous face of the gate."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

from charter.base.workers import finish
from charter.sessions.gate import Gate
from charter.sessions.outcome import Outcome
from charter.sessions.view import data_view, frozen
from charter.trace import Trace


class Session:
    def __init__(self, gate: Gate) -> None:
        self.gate = gate

    def user(self, text: str, *, seen: int | None = None) -> Outcome | None:
        """The outcome of the call that this message settled, if it settled one.

        `seen` is the session's `seen` when the customer wrote it, and makes a second delivery harmless.
        """
        return most_telling(finish(self.gate.user(text, seen=seen)))

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Outcome:
        return self.call_together([(tool, {} if arguments is None else arguments)])[0]

    def call_together(self, calls: Sequence[tuple[str, Mapping[str, Any]]]) -> list[Outcome]:
        """Writes among them are asked as one numbered question, and committed all or none."""
        return finish(self.gate.call(calls))

    def say(self, text: str) -> None:
        """Record what the agent told the customer."""
        finish(self.gate.say(text))

    def decide(self, *, approved: bool, by: str = "", roles: Collection[str] = ()) -> Outcome | None:
        """An operator's decision on what is held. The host vouches for their name and roles."""
        return most_telling(finish(self.gate.resume(approved=approved, by=by, roles=roles)))

    def settle(self, *, made: bool | None) -> None:
        """Say whether the write whose outcome is unknown was made. None asks the service."""
        finish(self.gate.settle(made=made))

    @property
    def passcode(self) -> str | None:
        """The latest code that a conversation which is not live would have sent."""
        return self.gate.passcode

    @property
    def seen(self) -> int:
        """The number of events so far."""
        return len(self.trace.events)

    @property
    def data(self) -> Mapping[str, Any]:
        return data_view(self.gate.spec, self.gate.store.sources)

    @property
    def variables(self) -> Mapping[str, Any]:
        variables: Mapping[str, Any] = frozen(self.gate.variables)
        return variables

    @property
    def trace(self) -> Trace:
        return self.gate.trace

    @property
    def now(self) -> str:
        return self.gate.now

    def set_clock(self, now: str | date) -> None:
        self.gate.clock.set(now)


def most_telling(outcomes: Sequence[Outcome]) -> Outcome | None:
    """The outcome that speaks for a batch of calls: a refusal, else one that waits, else the last."""
    ranks = {"denied": 2, "failed": 2, "invalid": 2, "needs_confirmation": 1}
    return max(reversed(outcomes), key=lambda outcome: ranks.get(outcome.status, 0), default=None)
