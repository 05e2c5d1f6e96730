"""Data in memory, shared between sessions and copied on write."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from charter.stores.protocol import ABSENT, Change, Source, Sources
from charter.trace import Trace
from charter.trace.events import Event
from charter_dsl.context import Index
from charter_dsl.values import Value


class Collection:
    """Entries that never change, so that their indexes are built once."""

    def __init__(self, entries: Mapping[str, Value]) -> None:
        self.entries = entries
        self._indexes: dict[Index, dict[Value, list[str]]] = {}

    def get(self, key: str) -> Value:
        return self.entries.get(key, ABSENT)

    def items(self) -> Iterable[tuple[str, Value]]:
        return self.entries.items()

    def find(self, index: Index, value: Value) -> Sequence[str]:
        if index not in self._indexes:
            keys: dict[Value, list[str]] = {}
            for key, record in self.entries.items():
                keys.setdefault(index.of(record), []).append(key)
            self._indexes[index] = keys
        return self._indexes[index].get(value, ())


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
        matching = [
            key for key, record in self.writes.items() if record is not ABSENT and index.of(record) == value
        ]
        kept = [key for key in found if key not in self.writes or key in matching]
        joined = [key for key in matching if key not in kept]
        if len(kept) + len(joined) > 1 and any(self.base.get(key) is not ABSENT for key in joined):
            # An old entry has come to match, and only a scan tells where it stands among the others.
            return [key for key, record in self._merged() if index.of(record) == value]
        return kept + joined

    def _merged(self) -> Iterator[tuple[str, Value]]:
        entries = dict(self.base.items()) | self.writes
        return ((key, record) for key, record in entries.items() if record is not ABSENT)


def overlaid(sources: Sources, changes: Iterable[Change]) -> Sources:
    overlays: dict[str, Overlay] = {}
    for collection, key, _, after in changes:
        overlays.setdefault(collection, Overlay(sources[collection], {})).writes[key] = after
    return {**sources, **overlays} if overlays else sources


class MemoryStore:
    """One session's own view of shared data."""

    def __init__(self, base: Sources) -> None:
        self.sources = {name: Overlay(source, {}) for name, source in base.items()}

    async def commit(self, trace: Trace, events: Sequence[Event], changes: Sequence[Change]) -> None:
        self.apply(changes)

    def apply(self, changes: Iterable[Change]) -> None:
        for collection, key, _, after in changes:
            self.sources[collection].writes[key] = after

    def changes(self) -> list[Change]:
        """Every entry that now differs from the shared data."""
        return [
            Change(name, key, before, after)
            for name, overlay in self.sources.items()
            for key, after in overlay.writes.items()
            if (before := overlay.base.get(key)) != after
        ]
