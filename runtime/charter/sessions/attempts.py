"""Counts of failed attempts. They are kept beside the data, so that a failing call can add to them."""

import hashlib
import threading
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from charter.base import exactjson
from charter.services.live import LiveStore
from charter.sessions.clock import Clock
from charter.stores.protocol import ABSENT, ATTEMPTS, Change, Conflict, Source, Sources, Store
from charter.trace import Trace
from charter.trace.events import Event
from charter_dsl.safeguards import Allowance
from charter_dsl.values import Value

_IN_MEMORY: WeakKeyDictionary[object, dict[str, Value]] = WeakKeyDictionary()
_COMMITTING = threading.Lock()


class Attempts:
    """What one step reads of the counts, and adds to them.

    Whatever it reads is among its changes, if only unchanged, so that the commit checks it. Otherwise a
    right guess could be answered on a count that parallel wrong ones had already used up.
    """

    def __init__(self, source: "Source | _Entries", clock: Clock) -> None:
        self._source = source
        self._clock = clock
        self._changes: dict[str, Change] = {}

    @property
    def changes(self) -> list[Change]:
        return list(self._changes.values())

    @cached_property
    def _now(self) -> datetime:
        return self._clock.zone.instant(self._clock.read().now)

    def peek(self, key: str) -> Value:
        """For an entry that only this conversation writes. None if it is missing."""
        return None if (entry := self._source.get(key)) is ABSENT else entry

    def get(self, key: str) -> Value:
        if key not in self._changes:
            self._changes[key] = Change(ATTEMPTS, key, entry := self._source.get(key), entry)
        return None if (entry := self._changes[key].after) is ABSENT else entry

    def put(self, key: str, entry: Value) -> None:
        self.get(key)
        self._changes[key] = self._changes[key]._replace(after=entry or ABSENT)

    def are_used_up(self, key: str, allowance: Allowance) -> bool:
        return len(self._recent(key, allowance)) >= allowance.most

    def count(self, key: str, allowance: Allowance) -> None:
        self.put(key, [*self._recent(key, allowance), self._now.isoformat()])

    def forgive(self, key: str) -> None:
        """Take back the latest."""
        self.put(key, (self.get(key) or [])[:-1])

    def _recent(self, key: str, allowance: Allowance) -> list[str]:
        times = self.get(key) or []
        return [each for each in times if self._now - datetime.fromisoformat(each) < allowance.window]


class AttemptStore:
    """Where a conversation's counts are kept: in its database, or else in this process.

    There, all live conversations share them, as they do the services; the others only if they share a store.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._owner = store.links if isinstance(store, LiveStore) else store

    def read(self, data: Sources, clock: Clock) -> Attempts:
        return Attempts(data[ATTEMPTS] if ATTEMPTS in data else _Entries(self._owner), clock)

    def commit(
        self,
        trace: Trace,
        events: Sequence[Event],
        changes: Sequence[Change],
        basis: Sources | None,
        counts: Sequence[Change],
    ) -> None:
        """As `Store.commit`, with the counts."""
        if ATTEMPTS in self._store.sources:
            self._store.commit(trace, events, [*changes, *counts], basis)
            return
        with _COMMITTING:
            entries = _IN_MEMORY.setdefault(self._owner, {})
            if basis is not None and any(entries.get(each.key, ABSENT) != each.before for each in counts):
                raise Conflict
            self._store.commit(trace, events, changes, basis)
            for _, key, _, after in counts:
                if after is ABSENT:
                    entries.pop(key, None)
                else:
                    entries[key] = after


class _Entries(NamedTuple):
    owner: object

    def get(self, key: str) -> Value:
        return _IN_MEMORY.get(self.owner, {}).get(key, ABSENT)


def key_for(*parts: Value) -> str:
    """Another spelling of a name or a number is no fresh start."""
    return hashlib.sha256(exactjson.dumps(_plain(list(parts))).encode()).hexdigest()[:32]


def _plain(value: Value) -> Value:
    if isinstance(value, dict):
        return _plain([[name, value[name]] for name in sorted(value)])
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, Decimal | int):
        return f"{Decimal(value).normalize():f}"
    return "".join(value.casefold().split()) if isinstance(value, str) else value
