"""Finding and erasing conversations: one customer's, or all that are past their time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from charter.base import exactjson
from charter.stores import identities
from charter.stores.entries import unsettled_conversations
from charter.stores.protocol import ATTEMPTS, CODES, SEALED, StoreError
from charter.stores.schema import escaped, set_setting, setting, unescaped
from charter.stores.sql import Connection, SqlEngine

_BATCH_SIZE = 200
_WAITING = ("paused", "ended")
_UNSCRUBBED = "unscrubbed"
"""A setting: when a conversation was last deleted, until the files have been rid of its bytes."""
_OLD = """
    SELECT id, state, began FROM charter_conversations
    WHERE (began, id) > (?, ?) AND began < ? AND since < ?
    AND NOT EXISTS (SELECT 1 FROM charter_steps WHERE conversation = id AND made >= ?)
    ORDER BY began, id LIMIT ?
"""
_REMOVE_ENTRY = "DELETE FROM charter_entries WHERE collection = ? AND key = ?"


@dataclass
class Erasure:
    erased: int = 0
    were_waiting: list[str] = field(default_factory=list)
    """The erased conversations that were waiting for an operator."""
    kept_waiting: list[str] = field(default_factory=list)
    """Spared, since they wait for an operator."""
    kept_unsettled: list[str] = field(default_factory=list)
    """Spared, since a write of theirs to a service is under way or has an unknown outcome."""


class PersonalData:
    def __init__(self, engine: SqlEngine) -> None:
        self._engine = engine

    def conversations_of(self, variable: str, value: str | int) -> list[str]:
        """The conversations in which this session variable has ever had this value, oldest first."""
        sql = """
            SELECT conversation FROM charter_identities WHERE name = ? AND value = ?
            ORDER BY (SELECT began FROM charter_conversations WHERE id = conversation)
        """
        with self._engine.connection() as connection:
            return [unescaped(id) for (id,) in connection.query(sql, variable, identities.digest(value))]

    def knows(self, variable: str) -> bool:
        """Whether any conversation has it, as one may from an earlier spec."""
        sql = "SELECT 1 FROM charter_identities WHERE name = ? LIMIT 1"
        with self._engine.connection() as connection:
            return variable.isidentifier() and bool(connection.query(sql, variable))

    def erase(self, ids: Sequence[str], *, dry_run: bool = False) -> Erasure:
        """In one transaction, and then from the database's files. An unknown id counts as erased already."""
        erasure, sql = Erasure(), "SELECT id, state FROM charter_conversations WHERE id = ?"
        with self._engine.writing() as connection:
            rows = [row for id in dict.fromkeys(ids) for row in connection.query(sql, escaped(id))]
            _erase(connection, dict(rows), erasure, even_waiting=True, dry_run=dry_run)
        if not dry_run:
            self.scrub()
        return erasure

    def expire(self, retention: timedelta, *, even_waiting: bool = False, dry_run: bool = False) -> Erasure:
        """Erase those in which nothing has happened for this long, a few at a time so that writes go on."""
        erasure, last = Erasure(), ("", "")
        cutoff = (datetime.now(UTC) - retention).isoformat(timespec="microseconds")
        while True:
            with self._engine.writing() as connection:
                if not (rows := connection.query(_OLD, *last, cutoff, cutoff, cutoff, _BATCH_SIZE)):
                    break
                states = {id: state for id, state, _ in rows}
                _erase(connection, states, erasure, even_waiting=even_waiting, dry_run=dry_run)
            last = rows[-1][2], rows[-1][0]
        if erasure.erased and not dry_run:
            self._engine.empty_log()
        return erasure

    def scrub(self) -> None:
        """Rewrite the database's files, if anything has been erased since they last were."""
        with self._engine.connection() as connection:
            if not (deleted_at := setting(connection, _UNSCRUBBED)):
                return
        self._engine.rewrite()
        if not self._engine.empty_log():
            raise StoreError(
                f"{self._engine.name}: the conversations are erased, but their text is still in its files, "
                "which another program is reading; stop that program and erase again"
            )
        with self._engine.appending() as connection:
            sql = "DELETE FROM charter_settings WHERE name = ? AND value = ?"
            connection.execute(sql, _UNSCRUBBED, deleted_at)

    def drop_lapsed_values(self) -> None:
        """The sealed values of conversations that nobody has come back to."""
        sql = "SELECT key, value FROM charter_entries WHERE collection = ? AND key LIKE ?"
        with self._engine.connection() as connection:
            rows = connection.query(sql, ATTEMPTS, f"{SEALED}%")
        for key, entry in rows:
            if datetime.fromisoformat(exactjson.loads(entry)["until"]) <= datetime.now(UTC):
                with self._engine.appending() as connection:
                    connection.execute(f"{_REMOVE_ENTRY} AND value = ?", ATTEMPTS, key, entry)


def _erase(
    connection: Connection, states: dict[str, str], erasure: Erasure, *, even_waiting: bool, dry_run: bool
) -> None:
    waiting = {id for id, state in states.items() if state in _WAITING}
    # Without its conversation, such a write could never be settled, and would hold its records for good.
    unsettled = set(map(escaped, unsettled_conversations(connection))) if waiting else set()
    for id in states:
        if id in unsettled:
            erasure.kept_unsettled.append(unescaped(id))
        elif id in waiting and not even_waiting:
            erasure.kept_waiting.append(unescaped(id))
        else:
            erasure.erased += 1
            erasure.were_waiting += [unescaped(id)] * (id in waiting)
            if not dry_run:
                _delete(connection, id)


def _delete(connection: Connection, stored_id: str) -> None:
    # Its own row goes first: that waits for any step that is being added, and keeps out the next.
    connection.execute("DELETE FROM charter_conversations WHERE id = ?", stored_id)
    for table in "charter_steps", "charter_tags", "charter_identities":
        connection.execute(f"DELETE FROM {table} WHERE conversation = ?", stored_id)
    for prefix in CODES, SEALED:
        connection.execute(_REMOVE_ENTRY, ATTEMPTS, prefix + stored_id)
    set_setting(connection, _UNSCRUBBED, datetime.now(UTC).isoformat())
