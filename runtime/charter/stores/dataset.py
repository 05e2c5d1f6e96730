"""A domain's data, read once and checked against its types."""

from collections.abc import Iterator, Mapping
from itertools import filterfalse
from pathlib import Path

from charter.stores.feeds import STORED, DataError, Feed, Misfits, ValueFeed
from charter.stores.files import starting_feed
from charter.stores.indexes import needed_by
from charter.stores.memory import Collection
from charter.stores.protocol import ABSENT, Sources
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import Misfit, references
from charter_dsl.context import WHOLE
from charter_dsl.values import Fault, Value

__all__ = ["STORED", "DataError", "Dataset", "dangling_keys", "feeds_of"]


class Dataset:
    """Never changes, so that any number of sessions can start from it."""

    def __init__(self, spec: Spec, values: Mapping[str, Value | Feed], folder: Path | None = None) -> None:
        """`values` holds each `data` declaration by name; a list or a map that is left out is empty."""
        self.spec = spec
        self.folder = folder
        self._is_indexed = False
        misfits = Misfits()
        found = {feed: feed.by_key(misfits) for feed in feeds_of(spec, values)}
        misfits.raise_any()
        self.sources = {feed.name: Collection(entries) for feed, (entries, _) in found.items()}
        for feed, (entries, rows) in found.items():
            for _, _, message in feed.dangling(entries, rows, self._missing_from):
                misfits.add(message)
        misfits.raise_any()

    def build_indexes(self) -> None:
        """Otherwise each is built by the first search that needs it."""
        if not self._is_indexed:
            for name, index in needed_by(self.spec):
                self.sources[name].build(index)
            self._is_indexed = True

    def values(self) -> dict[str, Value]:
        """Each collection as its data file would hold it."""
        return {
            name: each.entries if isinstance(self.spec.data[name].type, t.MapOf) else each.entries[WHOLE]
            for name, each in self.sources.items()
        }

    def _missing_from(self, collection: str, keys: set[str]) -> Iterator[str]:
        return filterfalse(self.sources[collection].entries.__contains__, keys)


def feeds_of(spec: Spec, values: Mapping[str, Value | Feed]) -> Iterator[Feed]:
    """One for every collection of the spec."""
    if unknown := next((name for name in values if name not in spec.data), None):
        raise DataError(f"the spec declares no data called `{unknown}`")
    for name in spec.data:
        if name not in values:
            yield starting_feed(spec, name)
        else:
            yield value if isinstance(value := values[name], Feed) else ValueFeed(spec, name, "data", value)


def dangling_keys(sources: Sources, value: Value, type: t.Type, path: tuple[str, ...]) -> Iterator[Misfit]:
    for collection, key, place in references(value, type, path):
        try:
            if collection in sources and sources[collection].get(key) is ABSENT:
                yield Misfit(f'is "{key}", which is not in `{collection}`', place)
        except Fault:
            yield Misfit(f'is "{key}", which could not be looked up in `{collection}`', place)
