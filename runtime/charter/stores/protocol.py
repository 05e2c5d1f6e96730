"""What the gate needs from a store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, ParamSpec, Protocol, TypeVar

from charter.base.errors import CharterError
from charter.trace import Trace
from charter.trace.events import Event
from charter_dsl.indexes import Index, highest_among
from charter_dsl.values import Value

_P = ParamSpec("_P")
_T = TypeVar("_T")


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()
"""No entry; None is a value that an entry can have."""


CLAIMS = "(claims)"
"""A collection that a shared store keeps for itself: which of a service's records are being written."""
ATTEMPTS = "(attempts)"
"""Another: the counts of failed attempts, the digests of one-time codes, and masked values under seal."""
CODES, SEALED = "codes of ", "sealed of "
"""With a conversation's id, the keys of its own entries there."""


class Change(NamedTuple):
    """One whole entry, before and after a call. Either side may be ABSENT."""

    collection: str
    key: str
    before: Value
    after: Value

    def filed_under(self, index: Index) -> list[Value]:
        """The values by which a search finds the entry, before or after."""
        records = (each for each in (self.before, self.after) if each is not ABSENT)
        return [value for record in records for value in index.values(self.key, record)]


class Source(Protocol):
    """One collection. The values that it hands out are shared, and nobody may alter them.

    The methods that have a body here go through every entry. A source that has indexes does better.
    """

    def get(self, key: str) -> Value:
        """ABSENT for a missing entry."""

    def items(self) -> Iterable[tuple[str, Value]]: ...

    def find(self, index: Index, value: Value) -> Sequence[str]:
        """The keys of the matching entries, in the order of `items`."""
        return [key for key, record in self.items() if value in index.values(key, record)]

    def highest(self, prefix: str, count: int) -> Sequence[str]:
        """So many of the keys with the highest numbers after the prefix, the highest first."""
        return highest_among((key for key, _ in self.items()), prefix, count)

    def in_order(self, keys: Sequence[str]) -> Sequence[str]:
        """These keys, all of which it has, in the order of `items`."""
        wanted = set(keys)
        return [key for key, _ in self.items() if key in wanted]


Sources = Mapping[str, Source]


class StoreError(CharterError):
    """The store cannot be reached, or cannot do what was asked."""


class Conflict(Exception):
    """Something that a step read has changed since. Nothing was committed."""


class Superseded(CharterError):
    def __init__(self) -> None:
        super().__init__("the conversation moved on before this could be added to it, so nothing was done")


class Store(Protocol):
    """Every method but `run` may block."""

    @property
    def sources(self) -> Sources: ...

    async def run(self, work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Do work that uses the store, off the event loop if it may have to wait."""

    def snapshot(self) -> AbstractContextManager[Sources]:
        """The data at one moment, to decide a step on."""

    def begin(self, trace: Trace) -> None: ...

    def newer_events(self, trace: Trace) -> Sequence[Event]:
        """What other workers have added to the conversation."""

    def commit(
        self, trace: Trace, events: Sequence[Event], changes: Sequence[Change], basis: Sources | None = None
    ) -> None:
        """Keep the events that are about to be added to `trace`, and make the changes: all or nothing.

        Raises Superseded if there are newer events, and Conflict if there are changes and
        anything that was read from `basis`, a snapshot, is no longer so.
        """
