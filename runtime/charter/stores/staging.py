"""Data that has been read and checked, waiting in a temporary file for its turn to enter a store.

So a file of any length takes the same memory, and the store's writers do not wait while it is read.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice, repeat
from typing import NamedTuple, Self

from msgspec import msgpack

from charter.base import exactjson
from charter.stores import entries, indexes
from charter.stores.feeds import Entry, Feed, Misfits, ValueFeed
from charter.stores.protocol import ABSENT, Change
from charter.stores.schema import escaped, unescaped
from charter.stores.scratch import TermSorter, scratch_database, scratch_errors
from charter.stores.sql import Connection
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import Misfit, referred_to
from charter_dsl.values import Value

Counts = dict[str, Counter[str]]

_MOST_LOST_ZEROS = 8


class _StagedBatch(NamedTuple):
    """Entries as a store keeps them, with the rows of the spreadsheet that they came from."""

    keys: Sequence[str]
    texts: Sequence[str]
    rows: Sequence[int]


class _StagedCollection:
    """One collection's tables in the temporary file."""

    def __init__(self, scratch: Connection, number: int) -> None:
        self._scratch = scratch
        self._keys, self._batches, self._links = f"keys_{number}", f"batches_{number}", f"links_{number}"
        self.terms = TermSorter(scratch, number)
        scratch.execute(f"CREATE TABLE {self._keys} (key PRIMARY KEY, row) WITHOUT ROWID")
        scratch.execute(f"CREATE TABLE {self._links} (key)")
        scratch.execute(f"CREATE TABLE {self._batches} (batch)")

    def take(self, feed: Feed, found: Iterator[Entry], misfits: Misfits) -> tuple[list[Entry], list[str]]:
        """The next batch of entries, less those whose key has come before, and their keys as stored."""
        taken: list[Entry] = []
        keys: list[str] = []

        def key_rows() -> Iterator[tuple[str, int]]:
            for entry in islice(found, entries.BATCH_SIZE - len(taken)):
                taken.append(entry)
                keys.append(key := escaped(entry[0]))
                yield key, entry[2]

        while True:
            try:
                # Each entry is read only when the one before it is in, so mistakes keep the file's order.
                self._scratch.execute_many(f"INSERT INTO {self._keys} VALUES (?, ?)", key_rows())
            except sqlite3.IntegrityError:
                key, _, row = taken.pop()
                [(earlier,)] = self._scratch.query(f"SELECT row FROM {self._keys} WHERE key = ?", keys.pop())
                misfits.add(feed.repeated(key, earlier, row))
            else:
                return taken, keys

    def add(self, batch: _StagedBatch) -> None:
        self._scratch.insert(self._batches, [(msgpack.encode(batch),)])

    def batches(self) -> Iterator[_StagedBatch]:
        found = self._scratch.driver.execute(f"SELECT batch FROM {self._batches} ORDER BY rowid")
        return (msgpack.decode(batch, type=_StagedBatch) for (batch,) in found)

    def note_links(self, keys: Iterable[str]) -> None:
        """Other entries refer to these keys of this collection."""
        self._scratch.insert(self._links, zip(map(escaped, keys)))

    def unmet_links(self) -> Iterator[list[str]]:
        """The keys that are referred to and were not staged, in batches."""
        found = self._scratch.driver.execute(
            f"SELECT DISTINCT key FROM {self._links} WHERE key NOT IN (SELECT key FROM {self._keys})"
        )
        while rows := found.fetchmany(entries.BATCH_SIZE):
            yield [unescaped(key) for (key,) in rows]


class Staging:
    def __init__(self, spec: Spec, feeds: Iterable[Feed], *, patching: bool = False) -> None:
        """With `patching`, a map's records are laid over the stored ones, and the others are kept."""
        self._spec = spec
        self._feeds = {feed.name: feed for feed in feeds}
        self._indexes = indexes.needed_by(spec)
        self.replaced = [name for name, feed in self._feeds.items() if not (patching and feed.is_map)]
        self._patched = [name for name in self._feeds if name not in self.replaced]
        self.counts: Counts = {name: Counter() for name in self._feeds}
        """For each collection, how many entries were `loaded`, or else `added`, `changed` and `unchanged`."""

    def __enter__(self) -> Self:
        """Reads the feeds. Raises DataError."""
        misfits = Misfits()
        with ExitStack() as opened, scratch_errors():
            scratch = opened.enter_context(scratch_database())
            names = self._spec.data if self._feeds else ()
            self._staged = {name: _StagedCollection(scratch, number) for number, name in enumerate(names)}
            for feed in self._feeds.values():
                self._stage(feed, misfits)
            misfits.raise_any()
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def replace_in(self, connection: Connection) -> None:
        for name in self.replaced:
            staged, indexed = self._staged[name], indexes.of_collection(self._indexes, name)
            entries.remove_collection(connection, name)
            batches = ((batch.keys, batch.texts) for batch in staged.batches())
            entries.add_batches(connection, name, batches, self._feeds[name].is_map, indexed, staged.terms)

    def patch_in(self, connection: Connection) -> None:
        misfits = Misfits()
        for name in self._patched:
            for batch in self._staged[name].batches():
                changes = list(self._changes(connection, self._feeds[name], batch, misfits))
                self._note_links(self._feeds[name], [change.after for change in changes])
                entries.apply(connection, changes)
        misfits.raise_any()

    def check_links(self, connection: Connection, store: str) -> None:
        """Once it is written: every new `key of` must lead somewhere, and so must those that were kept."""
        misfits = Misfits()
        unmet = ((name, keys) for name, staged in self._staged.items() for keys in staged.unmet_links())
        if any(entries.missing(connection, name, keys) for name, keys in unmet):
            self._report_new_links(connection, misfits)
        for name, slot in self._spec.data.items():
            if name in self.replaced or referred_to(slot.type).isdisjoint(self.replaced):
                continue
            kept = ValueFeed(self._spec, name, f"{store}, after this load", ABSENT)
            for values in entries.in_batches(connection, name):
                for _, _, message in _dangling(connection, kept, values, repeat(0), self.replaced):
                    misfits.add(message)
        misfits.raise_any()

    def _stage(self, feed: Feed, misfits: Misfits) -> None:
        staged, is_whole = self._staged[feed.name], feed.name in self.replaced
        found = feed.entries(misfits) if is_whole else feed.patches(misfits)
        indexed = indexes.of_collection(self._indexes, feed.name)
        while True:
            taken, stored_keys = staged.take(feed, found, misfits)
            if not taken:
                return
            keys, values, rows = zip(*taken, strict=True)
            texts = entries.encoded(values) if is_whole else list(map(exactjson.dumps, values))
            staged.add(_StagedBatch(stored_keys, texts, rows))
            if is_whole:
                self.counts[feed.name]["loaded"] += len(
                    values[0] if isinstance(feed.type, t.ListOf) else values
                )
                staged.terms.add(indexes.term_rows(feed.name, indexed, [*zip(keys, values, strict=True)]))
                self._note_links(feed, values)

    def _note_links(self, feed: Feed, values: Collection[Value]) -> None:
        for collection, keys in feed.keys_held(values):
            self._staged[collection].note_links(keys)

    def _report_new_links(self, connection: Connection, misfits: Misfits) -> None:
        """Goes through what was loaded again, to name the first place that holds each missing key."""
        reported = set()
        for name in *self.replaced, *self._patched:
            for batch in self._staged[name].batches():
                rows = dict(zip(map(unescaped, batch.keys), batch.rows, strict=True))
                values = entries.read_entries(connection, name, rows)
                found = _dangling(
                    connection, self._feeds[name], values, map(rows.__getitem__, values), self._spec.data
                )
                for collection, key, message in found:
                    if (collection, key) not in reported:
                        reported.add((collection, key))
                        misfits.add(message)

    def _changes(
        self, connection: Connection, feed: Feed, batch: _StagedBatch, misfits: Misfits
    ) -> Iterator[Change]:
        keys = list(map(unescaped, batch.keys))
        stored = entries.read_entries(connection, feed.name, keys)
        from_cells = [key for key, row in zip(keys, batch.rows, strict=True) if row and key not in stored]
        padded = _with_leading_zeros(connection, feed.name, from_cells)
        for key, text, row in zip(keys, batch.texts, batch.rows, strict=True):
            if key in padded:
                misfits.add(
                    f'{feed.origin}: row {row} has the new key "{key}", and "{padded[key]}" is stored, so '
                    "it may have lost a leading zero; format the column as text, and enter its values again"
                )
                continue
            before = stored.get(key, ABSENT)
            try:
                after = feed.conform(key, exactjson.loads(text), before)
            except Misfit as misfit:
                misfits.add(feed.describe(row, misfit))
                continue
            outcome = "added" if before is ABSENT else "unchanged" if before == after else "changed"
            self.counts[feed.name][outcome] += 1
            if outcome != "unchanged":
                yield Change(feed.name, key, before, after)


def _dangling(
    connection: Connection, feed: Feed, values: dict[str, Value], rows: Iterable[int], targets: Container[str]
) -> Iterator[tuple[str, str, str]]:
    return feed.dangling(
        values, rows, lambda name, keys: entries.missing(connection, name, keys) if name in targets else ()
    )


def _with_leading_zeros(connection: Connection, name: str, keys: Iterable[str]) -> dict[str, str]:
    """For each key that is stored with zeros before it, the shortest such spelling."""
    numbers = [key for key in keys if key.isdigit()]
    if not (numbers and entries.has_key_with_leading_zero(connection, name)):
        return {}
    spellings = [(key, "0" * zeros + key) for zeros in range(_MOST_LOST_ZEROS, 0, -1) for key in numbers]
    absent = entries.missing(connection, name, {padded for _, padded in spellings})
    return {key: padded for key, padded in spellings if padded not in absent}
