"""Conversations in SQL: a row for each, and a row for each step's events."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from charter.base import exactjson
from charter.base.errors import InputError
from charter.stores import identities
from charter.stores.protocol import Superseded
from charter.stores.schema import escaped, unescaped
from charter.stores.sql import Connection, SqlEngine
from charter.trace import Trace
from charter.trace.events import OUTCOME_UNKNOWN, End, Event, Pause, Resume, Sending, Sent, StaffAction
from charter.trace.log import decode_event, encode_event
from charter.trace.staff import ending_of

Standing = Literal["open", "paused", "ended", "closed"]


class UnknownConversation(InputError):
    """The store has no conversation with this id, or has erased it."""


@dataclass(frozen=True)
class Summary:
    id: str
    state: Standing
    reason: str
    """The reason of the Pause or the End."""
    since: str
    """When it came into this state, in UTC."""


class Conversations:
    def __init__(self, engine: SqlEngine) -> None:
        self._engine = engine

    def add(self, trace: Trace) -> None:
        sql = "INSERT INTO charter_conversations VALUES (?, ?, 'open', '', ?, ?) ON CONFLICT DO NOTHING"
        now = _now()
        with self._engine.appending_together() as connection:
            if not connection.execute(sql, escaped(trace.id), exactjson.dumps(trace.header()), now, now):
                raise InputError(f"there is already a conversation {trace.id}")
            identities.index(connection, escaped(trace.id), identities.identities_in([trace.verified]))

    def trace(self, id: str) -> Trace:
        with self._engine.connection() as connection:
            rows = connection.query("SELECT header FROM charter_conversations WHERE id = ?", escaped(id))
        if not rows:
            raise _unknown(id)
        trace = Trace.from_header(exactjson.loads(rows[0][0]))
        trace.events = self.events(id)
        return trace

    def events(self, id: str, start: int = 0) -> list[Event]:
        """`start` is the number of events that an earlier read found."""
        sql = """
            SELECT events FROM charter_conversations
            LEFT JOIN charter_steps ON conversation = id AND position >= ? WHERE id = ? ORDER BY position
        """
        with self._engine.connection() as connection:
            if not (rows := connection.query(sql, start, escaped(id))):
                raise _unknown(id)
        return [decode_event(fields) for (step,) in rows if step for fields in exactjson.loads(step)]

    def in_state(self, state: Standing, *, limit: int = 100, after: str = "") -> list[Summary]:
        """Longest waiting first. For the next page, give the last one's `since` as `after`."""
        sql = """
            SELECT id, reason, since FROM charter_conversations
            WHERE state = ? AND since > ? AND since <= ? ORDER BY since LIMIT ?
        """
        with self._engine.connection() as connection:
            rows = connection.query(sql, state, escaped(after), _now(), limit)
        return [Summary(unescaped(id), state, unescaped(reason), since) for id, reason, since in rows]

    def is_closed(self, id: str) -> bool:
        sql = "SELECT 1 FROM charter_conversations WHERE id = ? AND state = 'closed'"
        with self._engine.connection() as connection:
            return bool(connection.query(sql, escaped(id)))

    def close(self, id: str) -> None:
        """Take an ended conversation off the list of those that wait for a person."""
        sql = "UPDATE charter_conversations SET state = 'closed', since = ? WHERE id = ? AND state = 'ended'"
        with self._engine.appending() as connection:
            connection.execute(sql, _now(), escaped(id))

    def probe(self) -> None:
        """Commit a write as a tool's call would, and leave nothing of it."""
        with self._engine.writing() as connection:
            connection.execute("INSERT INTO charter_tags VALUES ('', 'probe', '')")
            connection.execute("DELETE FROM charter_tags WHERE conversation = ''")

    def tag(self, id: str, name: str, value: str) -> None:
        """Keep a short text with a conversation, outside its trace."""
        with self._engine.appending() as connection:
            sql = f"""
                INSERT INTO charter_tags SELECT id, ?, ? {_if_not_erased(connection)}
                ON CONFLICT (conversation, name) DO UPDATE SET value = excluded.value
            """
            connection.execute(sql, escaped(name), escaped(value), escaped(id))

    def tags(self, id: str) -> dict[str, str]:
        with self._engine.connection() as connection:
            rows = connection.query(
                "SELECT name, value FROM charter_tags WHERE conversation = ?", escaped(id)
            )
        return {unescaped(name): unescaped(value) for name, value in rows}

    def tagged(self, name: str, value: str, limit: int | None = None) -> list[str]:
        """The conversations with this tag. Those that began or changed their state last come first."""
        sql = """
            SELECT conversation FROM charter_tags WHERE name = ? AND value = ?
            ORDER BY (SELECT since FROM charter_conversations WHERE id = conversation) DESC LIMIT ?
        """
        most = sys.maxsize if limit is None else limit
        with self._engine.connection() as connection:
            return [unescaped(id) for (id,) in connection.query(sql, escaped(name), escaped(value), most)]


def append(connection: Connection, trace: Trace, events: Sequence[Event]) -> None:
    """Only one step can take each position, so that two workers cannot both go on from one place."""
    sql = (
        f"INSERT INTO charter_steps SELECT id, ?, ?, ?, ? {_if_not_erased(connection)} ON CONFLICT DO NOTHING"
    )
    step = exactjson.dumps([encode_event(event) for event in events])
    reads = trace.reads.take(trace.events, events)
    if not connection.execute(sql, len(trace.events), step, reads, _now(), escaped(trace.id)):
        is_there = connection.query("SELECT 1 FROM charter_conversations WHERE id = ?", escaped(trace.id))
        raise Superseded if is_there else _unknown(trace.id)


def standing_after(earlier: Sequence[Event], events: Sequence[Event]) -> tuple[Standing, str, str] | None:
    """The state, reason and time to list a conversation under, if these events alter them."""
    for event in reversed(events):
        match event:
            case End(reason=reason):
                return "ended", reason, _now()
            case Pause(reason=reason):
                return "paused", reason, _now()
            case Sending(deadline=deadline):
                # If its sender dies, the conversation comes up for a person by itself.
                return "ended", OUTCOME_UNKNOWN, deadline
            case StaffAction(action="close") if end := ending_of(earlier):
                return "closed", end.reason, _now()
            case Resume() | Sent() | StaffAction(action="hand_back" | "reopen"):
                # A change that staff make leaves the conversation with them.
                end = ending_of([*earlier, *events])
                return ("ended", end.reason, _now()) if end else ("open", "", _now())
    return None


def set_standing(connection: Connection, id: str, state: Standing, reason: str, since: str) -> None:
    sql = "UPDATE charter_conversations SET state = ?, reason = ?, since = ? WHERE id = ?"
    connection.execute(sql, state, escaped(reason), since, escaped(id))


def _if_not_erased(connection: Connection) -> str:
    """A worker may still hold an erased conversation in memory, and must not write any of it back."""
    return f"FROM charter_conversations WHERE id = ? {connection.holding_rows}"


def _unknown(id: str) -> UnknownConversation:
    return UnknownConversation(f"there is no conversation {id[:80]!r}")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
