"""What a conversation has read of the data. A database keeps it beside each step, so that it can be replayed.

It is no part of the trace: a rule may read records that the customer must never be shown.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from charter.base import exactjson
from charter.trace.events import Event, Sending, ToolResult

LONGEST_ANSWER = 64_000
"""In characters of JSON. A longer one is kept as not known."""


class Lookup(NamedTuple):
    collection: str
    kind: Literal["entry", "search", "whole"]
    subject: str = ""
    """The entry's key, or the searched field and value as JSON."""


class Reads:
    """Any thread may `note`."""

    def __init__(self) -> None:
        self._fresh: dict[Lookup, Any] = {}
        self._stored: dict[Lookup, Any] = {}
        self._stored_with: Event | None = None

    def note(self, lookup: Lookup, answer: Any) -> None:
        """The answer is None if it cannot be kept."""
        self._fresh[lookup] = answer

    def take(self, earlier: Sequence[Event], step: Sequence[Event]) -> str:
        """The JSON to store with a step, without the answers that are known to be stored already."""
        fresh, self._fresh = self._fresh.copy(), {}
        if not (earlier and earlier[-1] is self._stored_with):
            self._stored = {}  # The last step was another worker's, or was never committed.
        news = {lookup: answer for lookup, answer in fresh.items() if self._stored.get(lookup, ()) != answer}
        writes = any(
            isinstance(each, Sending) or (isinstance(each, ToolResult) and each.edits) for each in step
        )
        self._stored = {} if writes else self._stored | news
        self._stored_with = step[-1] if step else None
        return f"[{', '.join(_row(*each) for each in news.items())}]" if news else ""


def parse_reads(stored: str) -> dict[Lookup, Any]:
    return {Lookup(*lookup): answer for *lookup, answer in exactjson.loads(stored or "[]")}


def _row(lookup: Lookup, answer: Any) -> str:
    row = exactjson.dumps([*lookup, answer])
    return row if len(row) <= LONGEST_ANSWER else exactjson.dumps([*lookup, None])
