"""A database's collections, with each answer that they give noted in the conversation's `Reads`."""

from collections.abc import Callable, Iterable, Sequence

from charter.base import exactjson
from charter.stores.protocol import ABSENT, ATTEMPTS, Source, Sources
from charter.trace.reads import Lookup, Reads
from charter_dsl.indexes import Index
from charter_dsl.values import Fault, Value

MOST_SCANNED = 200
"""A collection that is read whole is not kept if it has more entries than this."""
FAULT = "fault"
"""The answer about an entry that a service would not give. Otherwise it is a list of the entry, or empty."""


def watched(sources: Sources, reads: Reads, hide: Callable[[Value], Value] | None) -> Sources:
    """`hide` takes the services' secrets out of a value. Data that is only in memory is not watched."""
    if ATTEMPTS not in sources:
        return sources
    return {name: _Watched(name, source, reads, hide) for name, source in sources.items()}


def search_for(collection: str, *question: Value) -> Lookup:
    """Any question to a collection that keys answer."""
    return Lookup(collection, "search", exactjson.dumps(question))


class _Watched:
    def __init__(
        self, name: str, source: Source, reads: Reads, hide: Callable[[Value], Value] | None
    ) -> None:
        self._name, self._source, self._reads, self._hide = name, source, reads, hide

    def get(self, key: str) -> Value:
        lookup = Lookup(self._name, "entry", key)
        try:
            value = self._source.get(key)
        except Fault:
            self._note(lookup, FAULT)
            raise
        self._note(lookup, [] if value is ABSENT else [value])
        return value

    def items(self) -> Iterable[tuple[str, Value]]:
        entries = dict(self._source.items())
        self._note(Lookup(self._name, "whole"), entries if len(entries) <= MOST_SCANNED else None)
        return entries.items()

    def find(self, index: Index, value: Value) -> Sequence[str]:
        return self._noted(self._source.find(index, value), *index.description, value)

    def highest(self, prefix: str, count: int) -> Sequence[str]:
        return self._noted(self._source.highest(prefix, count), "highest", prefix, count)

    def in_order(self, keys: Sequence[str]) -> Sequence[str]:
        return self._noted(self._source.in_order(keys), "in order", sorted(keys))

    def _noted(self, keys: Sequence[str], *question: Value) -> Sequence[str]:
        self._note(search_for(self._name, *question), list(keys))
        return keys

    def _note(self, lookup: Lookup, answer: Value) -> None:
        if self._hide:
            lookup, answer = lookup._replace(subject=self._hide(lookup.subject)), self._hide(answer)
        self._reads.note(lookup, answer)
