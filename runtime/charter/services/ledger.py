"""Claims for the conversations that share no database. They last as long as the process."""

import threading
from collections.abc import Iterable, Sequence

from charter.stores.protocol import ABSENT, CLAIMS, Change, Conflict, Source, Sources, Store
from charter.trace import Trace
from charter.trace.events import Event
from charter_dsl.values import Value


class LedgerView(Source):
    """The ledger as a source that remembers what was read from it."""

    def __init__(self, entries: dict[str, Value]) -> None:
        self._entries = entries
        self._read: dict[str, Value] = {}

    def get(self, key: str) -> Value:
        return self._read.setdefault(key, self._entries.get(key, ABSENT))

    def items(self) -> Iterable[tuple[str, Value]]:
        return ()

    def still_holds(self) -> bool:
        return all(self._entries.get(key, ABSENT) == value for key, value in self._read.items())


class Ledger:
    def __init__(self) -> None:
        self.senders: dict[str, tuple[Store, Trace]] = {}
        """By key, the conversation of each write that is not settled."""
        self._entries: dict[str, Value] = {}
        self._lock = threading.Lock()

    def view(self) -> LedgerView:
        return LedgerView(self._entries)

    def commit(
        self,
        store: Store,
        trace: Trace,
        events: Sequence[Event],
        changes: Sequence[Change],
        basis: Sources | None,
        read: LedgerView | None,
    ) -> None:
        """As `store.commit`, with the changes to claims made here."""
        with self._lock:
            if changes and read and not read.still_holds():
                raise Conflict
            store.commit(trace, events, [each for each in changes if each.collection != CLAIMS], basis)
            for _, name, _, after in (each for each in changes if each.collection == CLAIMS):
                if after is ABSENT:
                    self._entries.pop(name, None)
                    self.senders.pop(name, None)
                else:
                    self._entries[name] = after
                    if "conversation" in after:
                        self.senders[name] = store, trace
