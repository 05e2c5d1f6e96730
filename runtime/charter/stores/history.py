"""A store's conversations, read while it is being served: nothing is written, locked or migrated."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, Self

from charter.base import exactjson
from charter.base.errors import InputError
from charter.stores.conversations import UnknownConversation
from charter.stores.entries import read_entry
from charter.stores.schema import MIGRATIONS, escaped, setting, unescaped
from charter.stores.sql import LOCK_WAIT_SECONDS, Connection, Row, SQLite, connect
from charter.trace import Trace
from charter.trace.log import decode_event
from charter.trace.reads import Lookup, parse_reads
from charter_dsl.values import Value

PAGE_SIZE = 100
"""The conversations that one transaction reads, and that are in memory at once."""

_SQLITE_OPENING = b"SQLite format 3\0"
_AFTER_ALL_TIMES = "9999"


@dataclass(frozen=True)
class Period:
    """From `start` up to but not including `end`, both in UTC. Empty text leaves that side open."""

    start: str = ""
    end: str = ""

    @classmethod
    def of(cls, since: str | None, until: str | None) -> "Period":
        """Each is a date or a time, in UTC unless it has an offset. The day of `until` is included."""
        period = cls(_instant("--since", since, 0), _instant("--until", until, 1))
        if period.end and period.start >= period.end:
            raise InputError(f"--since {since} is not before --until {until}")
        return period


@dataclass(frozen=True)
class StoredConversation:
    trace: Trace
    began: str
    """In UTC. A database of version 1 knows only when the conversation last changed its state."""
    reads: Mapping[int, Mapping[Lookup, Any]] = field(default_factory=dict)
    """What each step read, by the index of its first event."""

    @property
    def title(self) -> str:
        return f"{self.trace.id} ({self.began[:16].replace('T', ' ')} UTC)"


class History:
    def __init__(self, location: str) -> None:
        engine = connect(location, create=False)
        self._engine = _ReadOnlyFile(Path(engine.name), False) if isinstance(engine, SQLite) else engine
        self.name = engine.name
        try:
            self._is_first_version = self._version() == 1
        except BaseException:
            self._engine.close()
            raise
        self._began = "since" if self._is_first_version else "began"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.close()

    def count(self, period: Period) -> int:
        sql = f"SELECT COUNT(*) FROM charter_conversations WHERE {self._began} >= ? AND {self._began} < ?"
        with self._engine.reading() as connection:
            return int(connection.query(sql, period.start, period.end or _AFTER_ALL_TIMES)[0][0])

    def conversations(self, period: Period, *, with_reads: bool = False) -> Iterator[StoredConversation]:
        """Oldest first, or by id in version 1. No transaction is open while the caller works."""
        if self._is_first_version:
            rest = "since >= ? AND id > ? AND since < ? ORDER BY id"
        else:
            rest = "(began, id) > (?, ?) AND began < ? ORDER BY began, id"
        start, last = period.start, ""
        while page := self._page(rest, [start, last, period.end or _AFTER_ALL_TIMES], with_reads):
            yield from page
            start, last = start if self._is_first_version else page[-1].began, escaped(page[-1].trace.id)

    def conversation(self, id: str) -> StoredConversation:
        """`id` may be only the start of one."""
        found = self._page("substr(id, 1, ?) = ? ORDER BY id", [len(escaped(id)), escaped(id)], True, limit=2)
        if not (id and found):
            raise UnknownConversation(f"{self.name}: there is no conversation {id[:80]!r}")
        if found[1:] and found[0].trace.id != id:
            raise InputError(
                f"{self.name}: several conversations start with {id[:80]!r}; give more of the id"
            )
        return found[0]

    def present_entry(self, collection: str, key: str) -> Value:
        with self._engine.reading() as connection:
            return read_entry(connection, collection, key)

    def _version(self) -> int:
        tables = (
            "SELECT 1 FROM sqlite_master WHERE name = 'charter_settings'"
            if isinstance(self._engine, SQLite)
            else "SELECT 1 WHERE to_regclass('charter_settings') IS NOT NULL"
        )
        with self._engine.reading() as connection:
            version = int(setting(connection, "version") or 0) if connection.query(tables) else 0
        if not version:
            raise InputError(f"{self.name}: this is not a Charter store")
        if version > len(MIGRATIONS):
            raise InputError(f"{self.name}: the schema has version {version}; upgrade Charter to read it")
        return version

    def _page(
        self, condition: str, values: Sequence[object], with_reads: bool, limit: int = PAGE_SIZE
    ) -> list[StoredConversation]:
        heads = f"SELECT id, header, {self._began} FROM charter_conversations WHERE {condition} LIMIT ?"
        reads = "reads" if with_reads and not self._is_first_version else "''"
        steps = defaultdict(list)
        with self._engine.reading() as connection:
            if not (rows := connection.query(heads, *values, limit)):
                return []
            sql = f"""
                SELECT conversation, position, events, {reads} FROM charter_steps
                WHERE conversation IN ({", ".join("?" * len(rows))}) ORDER BY conversation, position
            """
            for step in connection.query(sql, *(row[0] for row in rows)):
                steps[step[0]].append(step)
        return [self._decoded(id, header, began, steps[id]) for id, header, began in rows]

    def _decoded(self, id: str, header: str, began: str, steps: Sequence[Row]) -> StoredConversation:
        try:
            trace = Trace.from_header(exactjson.loads(header))
            trace.id = unescaped(id)
            trace.events = [decode_event(each) for step in steps for each in exactjson.loads(step[2])]
            return StoredConversation(
                trace, began, {at: parse_reads(text) for _, at, _, text in steps if text}
            )
        except ValueError as error:
            raise InputError(f"{self.name}: conversation {id}: {error}") from None


class _ReadOnlyFile(SQLite):
    def _connect(self) -> Connection:
        address = f"{self._path.as_uri()}?mode=ro"
        return Connection(sqlite3.connect(address, LOCK_WAIT_SECONDS, isolation_level=None, uri=True))


def names_a_store(source: str) -> bool:
    """Whether it is a URL or an SQLite file, and not a file or folder of recordings."""
    if "://" in source:
        return True
    try:
        with Path(source).open("rb") as file:
            return file.read(len(_SQLITE_OPENING)) == _SQLITE_OPENING
    except (OSError, ValueError):
        return False


def _instant(option: str, text: str | None, days_after_a_date: int) -> str:
    if text is None:
        return ""
    try:
        moment = datetime.fromisoformat(text)
        if len(text) <= len(date.max.isoformat()):
            moment += timedelta(days_after_a_date)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(f"{option} {text[:80]!r}: write it like 2026-04-15 or 2026-04-15T09:00:00") from None
    return moment.isoformat(timespec="microseconds")
