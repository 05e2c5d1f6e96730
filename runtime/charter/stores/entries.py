"""A domain's data in SQL: one row of exact JSON an entry, and a table of terms for equality searches."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, count, groupby, repeat

import msgspec

from charter.base import exactjson
from charter.stores import indexes
from charter.stores.indexes import Indexes, term_maker, term_rows
from charter.stores.protocol import ABSENT, ATTEMPTS, CLAIMS, Change, Source
from charter.stores.schema import escaped, unescaped
from charter.stores.scratch import TermSorter, scratch_database
from charter.stores.sql import Connection, Row, SqlEngine
from charter_dsl.context import WHOLE
from charter_dsl.indexes import Index, Serial
from charter_dsl.values import Value

BATCH_SIZE = 1_000

_GET = "SELECT value FROM charter_entries WHERE collection = ? AND key = ?"
_SCAN = "SELECT key, value FROM charter_entries WHERE collection = ? ORDER BY position"
_BATCH = """
    SELECT key, value, position FROM charter_entries
    WHERE collection = ? AND position > ? ORDER BY position LIMIT ?
"""
# Written as lookups, so that no planner is tempted to walk the collection in order.
_FIND = """
    SELECT key, (SELECT position FROM charter_entries e WHERE e.collection = ? AND e.key = t.key) AS position
    FROM charter_terms t WHERE term = ? ORDER BY position
"""
_HIGHEST = "SELECT key FROM charter_terms WHERE term > ? AND term < ? ORDER BY term DESC, key DESC LIMIT ?"
_POSITION = "SELECT position FROM charter_entries WHERE collection = ? AND key = ?"
_PUT = """
    INSERT INTO charter_entries VALUES (
        ?, ?, (SELECT COALESCE(MAX(position), 0) + 1 FROM charter_entries WHERE collection = ?), ?
    ) ON CONFLICT (collection, key) DO UPDATE SET value = excluded.value
"""
_DELETE = "DELETE FROM charter_entries WHERE collection = ? AND key = ?"
_ADD_TERM = "INSERT INTO charter_terms VALUES (?, ?)"
_REMOVE_TERM = "DELETE FROM charter_terms WHERE term = ? AND key = ?"
_encode = msgspec.json.Encoder(decimal_format="number").encode


class Latest(dict[str, Source]):
    """The collections by name. Each read sees what has been committed by then."""

    def __init__(self, engine: SqlEngine, names: Iterable[str], indexed: Indexes) -> None:
        super().__init__((name, StoredCollection(self, name)) for name in names)
        self.engine = engine
        self.indexed = indexed

    def rows(self, sql: str, *values: object) -> list[Row]:
        with self.engine.connection() as connection:
            return connection.query(sql, *values)

    def lacks(self, collection: str, index: Index | Serial) -> None:
        build_index(self.engine, collection, index)
        self.indexed.add((collection, index))


class SqlSnapshot(Latest):
    """The data at one moment. It keeps each query with its answer, to put them again before a commit.

    After its `with` block it can still be read and checked, but each new query sees a moment of its own.
    """

    def __init__(self, latest: Latest) -> None:
        # An index that is built after this moment would look empty from it.
        super().__init__(latest.engine, latest, set(latest.indexed))
        self._latest = latest
        self._answers: dict[tuple[str, Row], list[Row]] = {}
        self._wanted: Indexes = set()
        self._transaction: ExitStack | None = ExitStack()
        self._connection: Connection | None = None

    def __enter__(self) -> "SqlSnapshot":
        return self

    def __exit__(self, *error: Value) -> None:
        assert self._transaction
        transaction, self._transaction = self._transaction, None
        transaction.__exit__(*error)
        for collection, index in self._wanted:
            self._latest.lacks(collection, index)

    def rows(self, sql: str, *values: object) -> list[Row]:
        if (sql, values) not in self._answers:
            if self._transaction:
                self._connection = self._connection or self._transaction.enter_context(self.engine.reading())
                self._answers[sql, values] = self._connection.query(sql, *values)
            else:
                self._answers[sql, values] = super().rows(sql, *values)
        return self._answers[sql, values]

    def lacks(self, collection: str, index: Index | Serial) -> None:
        if self._transaction:
            self._wanted.add((collection, index))
        else:
            self._latest.lacks(collection, index)

    def still_holds(self, connection: Connection) -> bool:
        return all(connection.query(sql, *values) == rows for (sql, values), rows in self._answers.items())


class StoredCollection(Source):
    def __init__(self, view: Latest, name: str) -> None:
        self._view = view
        self._name = name

    def get(self, key: str) -> Value:
        rows = self._view.rows(_GET, self._name, escaped(key))
        return exactjson.loads(rows[0][0]) if rows else ABSENT

    def items(self) -> Iterable[tuple[str, Value]]:
        return _decoded(self._view.rows(_SCAN, self._name))

    def find(self, index: Index, value: Value) -> Sequence[str]:
        if not self._has(index):
            return super().find(index, value)
        rows = self._view.rows(_FIND, self._name, term_maker(self._name, index)(value))
        return [unescaped(key) for key, _ in rows]

    def highest(self, prefix: str, count: int) -> Sequence[str]:
        if not self._has(serial := Serial.serving(prefix)):
            return super().highest(prefix, count)
        start = term_maker(self._name, serial)(prefix)
        return [unescaped(key) for (key,) in self._view.rows(_HIGHEST, start, f"{start}999", count)]

    def in_order(self, keys: Sequence[str]) -> Sequence[str]:
        return sorted(keys, key=lambda key: self._view.rows(_POSITION, self._name, escaped(key)))

    def _has(self, index: Index | Serial) -> bool:
        """One that it lacks is asked for, so that it is there next time."""
        if not (is_built := (self._name, index) in self._view.indexed):
            self._view.lacks(self._name, index)
        return is_built


def read_collection(connection: Connection, name: str) -> dict[str, Value]:
    return dict(_decoded(connection.query(_SCAN, name)))


def collections(connection: Connection) -> dict[str, bool]:
    """Whether each is a map."""
    rows = connection.query("SELECT name, is_map FROM charter_collections ORDER BY name")
    return {name: bool(is_map) for name, is_map in rows}


def read_value(connection: Connection, name: str) -> Value:
    """A collection as its data file would hold it."""
    entries = read_collection(connection, name)
    return entries if collections(connection)[name] else entries[WHOLE]


def read_everything(connection: Connection) -> dict[str, Value]:
    return {name: read_value(connection, name) for name in collections(connection)}


def read_entry(connection: Connection, name: str, key: str) -> Value:
    rows = connection.query(_GET, name, escaped(key))
    return exactjson.loads(rows[0][0]) if rows else ABSENT


def read_entries(connection: Connection, name: str, keys: Collection[str]) -> dict[str, Value]:
    """The entries that are stored under any of these keys, in the order of the keys."""
    sql = "SELECT key, value FROM charter_entries WHERE collection = ? AND key IN"
    found = dict(_decoded(connection.query_among(sql, name, map(escaped, keys))))
    return {key: found[key] for key in keys if key in found}


def missing(connection: Connection, name: str, keys: Collection[str]) -> set[str]:
    """The keys under which nothing is stored."""
    sql = "SELECT key FROM charter_entries WHERE collection = ? AND key IN"
    return {*keys} - {unescaped(key) for (key,) in connection.query_among(sql, name, map(escaped, keys))}


def has_key_with_leading_zero(connection: Connection, name: str) -> bool:
    sql = "SELECT 1 FROM charter_entries WHERE collection = ? AND key > '0' AND key < '1' LIMIT 1"
    return bool(connection.query(sql, name))


def in_batches(connection: Connection, name: str) -> Iterator[dict[str, Value]]:
    """A collection of any size, a part at a time."""
    return (dict(_decoded(row[:2] for row in rows)) for rows in _row_batches(connection, name))


def as_json(connection: Connection, name: str) -> Iterator[str]:
    """The text of a collection's data file, a piece at a time. No value is decoded on the way."""
    if not collections(connection)[name]:
        [(text,)] = connection.query(_GET, name, escaped(WHOLE))
        yield msgspec.json.format(text) + "\n"
        return
    opening = "{"
    for rows in _row_batches(connection, name):
        members = ",".join([f'"{key}":{text}' for key, text, _ in rows])
        yield opening + msgspec.json.format(f"{{{members}}}").removeprefix("{").removesuffix("\n}")
        opening = ","
    yield "{}\n" if opening == "{" else "\n}\n"


def encoded(values: Iterable[Value]) -> list[str]:
    """Values that conform to their types, as they are stored."""
    return list(map(bytes.decode, map(_encode, values)))


def add_collection(connection: Connection, name: str, value: Value, is_map: bool) -> None:
    entries = value if is_map else {WHOLE: value}
    add_batches(connection, name, [(map(escaped, entries), map(exactjson.dumps, entries.values()))], is_map)


def add_batches(
    connection: Connection,
    name: str,
    batches: Iterable[tuple[Iterable[str], Iterable[str]]],
    is_map: bool,
    indexed: Collection[Index | Serial] = (),
    terms: Iterable[Row] = (),
) -> None:
    """Adds a collection from keys and values as they are stored. `terms` are those of the `indexed`."""
    connection.execute("INSERT INTO charter_collections VALUES (?, ?)", name, int(is_map))
    positions = count()
    rows = (zip(repeat(name), keys, positions, texts, strict=False) for keys, texts in batches)
    connection.insert("charter_entries", chain.from_iterable(rows))
    connection.insert("charter_terms", terms)
    for index in indexed:
        indexes.register(connection, name, index)
    if others := _indexes_of(connection, name).difference(indexed):
        _add_terms(connection, name, others)


def remove_collection(connection: Connection, name: str) -> None:
    if indexed := _indexes_of(connection, name):
        with _sorted_terms(connection, name, indexed) as terms:
            connection.execute_many(_REMOVE_TERM, terms)
    connection.execute("DELETE FROM charter_entries WHERE collection = ?", name)
    connection.execute("DELETE FROM charter_collections WHERE name = ?", name)


def remove_collections(connection: Connection) -> None:
    """Claims stay: what a service may have done is not undone by new data. Nor are failed attempts."""
    connection.execute("DELETE FROM charter_entries WHERE collection NOT IN (?, ?)", CLAIMS, ATTEMPTS)
    for table in "charter_collections", "charter_terms":
        connection.execute(f"DELETE FROM {table}")


def unsettled_conversations(connection: Connection) -> list[str]:
    """The conversations with a write to a service that is under way, or whose outcome is unknown."""
    claims = read_collection(connection, CLAIMS).values()
    return [claim["conversation"] for claim in claims if "conversation" in claim]


def apply(connection: Connection, changes: Iterable[Change]) -> None:
    """Writes the changes in their order, and keeps up the indexes."""
    known, terms = indexes.registered(connection), Counter[Row]()
    for (name, is_removal), group in groupby(changes, lambda each: (each.collection, each.after is ABSENT)):
        alike, indexed = list(group), indexes.of_collection(known, name)
        before = [(each.key, each.before) for each in alike if each.before is not ABSENT]
        terms.subtract(term_rows(name, indexed, before))
        if is_removal:
            connection.execute_many(_DELETE, [(name, escaped(each.key)) for each in alike])
        else:
            rows = [(name, escaped(each.key), name, exactjson.dumps(each.after)) for each in alike]
            connection.execute_many(_PUT, rows)
            terms.update(term_rows(name, indexed, [(each.key, each.after) for each in alike]))
    for sql, rows_of_terms in (_REMOVE_TERM, -terms), (_ADD_TERM, +terms):
        if rows_of_terms:
            connection.execute_many(sql, rows_of_terms)


def build_index(engine: SqlEngine, collection: str, index: Index | Serial) -> None:
    with engine.writing() as connection:
        if indexes.register(connection, collection, index):
            _add_terms(connection, collection, [index])


def _indexes_of(connection: Connection, name: str) -> set[Index | Serial]:
    return indexes.of_collection(indexes.registered(connection), name)


def _add_terms(connection: Connection, name: str, indexed: Collection[Index | Serial]) -> None:
    with _sorted_terms(connection, name, indexed) as terms:
        connection.insert("charter_terms", terms)


@contextmanager
def _sorted_terms(
    connection: Connection, name: str, indexed: Collection[Index | Serial]
) -> Iterator[TermSorter]:
    with scratch_database() as scratch:
        terms = TermSorter(scratch)
        for batch in in_batches(connection, name):
            terms.add(term_rows(name, indexed, batch.items()))
        yield terms


def _row_batches(connection: Connection, name: str) -> Iterator[list[Row]]:
    position = -1
    while rows := connection.query(_BATCH, name, position, BATCH_SIZE):
        yield rows
        position = rows[-1][2]


def _decoded(rows: Iterable[Row]) -> Iterable[tuple[str, Value]]:
    return ((unescaped(key), exactjson.loads(value)) for key, value in rows)
