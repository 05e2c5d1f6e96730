"""Data in memory, shared between sessions and copied on write."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import ParamSpec, TypeVar

from charter.stores.protocol import ABSENT, Change, Conflict, Source, Sources
from charter.trace import Trace
from charter.trace.events import Event
from charter_dsl.indexes import Index, Serial, highest_among
from charter_dsl.values import Value

_P = ParamSpec("_P")
_T = TypeVar("_T")

_COMMITTING = threading.Lock()


class Collection:
    """Entries that never change, so that their indexes are built once."""

    def __init__(self, entries: Mapping[str, Value]) -> None:
        self.entries = entries
        self._indexes: dict[Index | Serial, dict[Value, list[str]]] = {}
        self._positions: dict[str, int] = {}

    def get(self, key: str) -> Value:
        return self.entries.get(key, ABSENT)

    def items(self) -> Iterable[tuple[str, Value]]:
        return self.entries.items()

    def find(self, index: Index, value: Value) -> Sequence[str]:
        return self.build(index).get(value, ())

    def highest(self, prefix: str, count: int) -> Sequence[str]:
        return self.build(Serial.serving(prefix)).get(prefix, [])[:count]

    def in_order(self, keys: Sequence[str]) -> Sequence[str]:
        return sorted(keys, key=self._numbered().__getitem__)

    def build(self, index: Index | Serial) -> Mapping[Value, list[str]]:
        """The keys by what they are filed under. Only the first call takes time."""
        if index not in self._indexes:
            self._indexes[index] = (
                self._by_prefix(index) if isinstance(index, Serial) else self._by_value(index)
            )
        return self._indexes[index]

    def _by_value(self, index: Index) -> dict[Value, list[str]]:
        self._numbered()  # A search that meets a write needs it, and must not wait for it.
        keys: dict[Value, list[str]] = {}
        for key, record in self.entries.items():
            for value in set(index.values(key, record)):
                keys.setdefault(value, []).append(key)
        return keys

    def _by_prefix(self, serial: Serial) -> dict[Value, list[str]]:
        numbered = [(*parts, key) for key in self.entries if (parts := serial.split(key))]
        keys: dict[Value, list[str]] = {}
        for prefix, _, key in sorted(numbered, reverse=True):
            keys.setdefault(prefix, []).append(key)
        return keys

    def _numbered(self) -> dict[str, int]:
        self._positions = self._positions or {key: position for position, key in enumerate(self.entries)}
        return self._positions


class Overlay:
    """A source as it would be after some writes. ABSENT marks a removal."""

    def __init__(self, base: Source, writes: dict[str, Value]) -> None:
        self.base = base
        self.writes = writes

    def get(self, key: str) -> Value:
        return self.writes[key] if key in self.writes else self.base.get(key)

    def items(self) -> Iterable[tuple[str, Value]]:
        return self._merged() if self.writes else self.base.items()

    def find(self, index: Index, value: Value) -> Sequence[str]:
        found = self.base.find(index, value)
        if not self.writes:
            return found
        matching = {
            key: None
            for key, record in self.writes.items()
            if record is not ABSENT and value in index.values(key, record)
        }
        kept = {key: None for key in found if key not in self.writes or key in matching}
        keys = [*(kept | matching)]
        if len(keys) > 1 and any(key not in kept and self.base.get(key) is not ABSENT for key in matching):
            # An old entry has come to match, and may stand before the others.
            return self.in_order(keys)
        return keys

    def highest(self, prefix: str, count: int) -> Sequence[str]:
        removed = {key for key, record in self.writes.items() if record is ABSENT and key.startswith(prefix)}
        keys = {*self.base.highest(prefix, count + len(removed)), *self.writes} - removed
        return highest_among(keys, prefix, count)

    def in_order(self, keys: Sequence[str]) -> Sequence[str]:
        added = {key for key in keys if key in self.writes and self.base.get(key) is ABSENT}
        old = [key for key in keys if key not in added]
        return [*self.base.in_order(old), *(key for key in self.writes if key in added)]

    def _merged(self) -> Iterator[tuple[str, Value]]:
        entries = dict(self.base.items()) | self.writes
        return ((key, record) for key, record in entries.items() if record is not ABSENT)


def overlaid(sources: Sources, changes: Iterable[Change]) -> Sources:
    overlays: dict[str, Overlay] = {}
    for collection, key, _, after in changes:
        overlays.setdefault(collection, Overlay(sources[collection], {})).writes[key] = after
    return {**sources, **overlays} if overlays else sources


class _Revision(dict[str, Source]):
    number = 0

    def __enter__(self) -> "_Revision":
        return self

    def __exit__(self, *_: object) -> None:
        pass


class MemoryStore:
    """One session's own view of shared data."""

    def __init__(self, base: Sources) -> None:
        self.sources = {name: Overlay(source, {}) for name, source in base.items()}
        self._revision = 0

    async def run(self, work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return work(*args, **kwargs)

    def snapshot(self) -> _Revision:
        revision = _Revision(self.sources)
        revision.number = self._revision
        return revision

    def begin(self, trace: Trace) -> None:
        pass

    def newer_events(self, trace: Trace) -> Sequence[Event]:
        return ()

    def commit(
        self, trace: Trace, events: Sequence[Event], changes: Sequence[Change], basis: Sources | None = None
    ) -> None:
        if changes:
            with _COMMITTING:
                if isinstance(basis, _Revision) and basis.number != self._revision:
                    raise Conflict
                self.apply(changes)

    def apply(self, changes: Iterable[Change]) -> None:
        for collection, key, _, after in changes:
            self.sources[collection].writes[key] = after
        self._revision += 1

    def changes(self) -> list[Change]:
        """Every entry that now differs from the shared data."""
        return [
            Change(name, key, before, after)
            for name, overlay in self.sources.items()
            for key, after in overlay.writes.items()
            if (before := overlay.base.get(key)) != after
        ]
