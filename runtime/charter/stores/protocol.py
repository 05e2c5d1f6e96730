"""What the gate needs from a store."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from charter.trace import Trace
from charter.trace.events import Event
from charter_dsl.context import Index
from charter_dsl.values import Value


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()
"""No entry; None is a value that an entry can have."""


class Change(NamedTuple):
    """One whole entry, before and after a call. Either side may be ABSENT."""

    collection: str
    key: str
    before: Value
    after: Value


class Source(Protocol):
    """One collection. The values that it hands out are shared, and nobody may alter them."""

    def get(self, key: str) -> Value:
        """ABSENT for a missing entry."""

    def items(self) -> Iterable[tuple[str, Value]]: ...

    def find(self, index: Index, value: Value) -> Sequence[str]:
        """The keys of the matching entries, in the order of `items`."""


Sources = Mapping[str, Source]


class Store(Protocol):
    @property
    def sources(self) -> Sources: ...

    async def commit(self, trace: Trace, events: Sequence[Event], changes: Sequence[Change]) -> None:
        """Keep the events that are about to be added to `trace`, and make the changes: all or nothing."""
