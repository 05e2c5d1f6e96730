"""A domain's data in SQL: one row of exact JSON an entry, and a table of terms for equality searches."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from itertools import islice

from charter.base import exactjson
from charter.stores.protocol import ABSENT, ATTEMPTS, CLAIMS, Change, Source
from charter.stores.schema import escaped, unescaped
from charter.stores.sql import Connection, Engine, Row
from charter_dsl.context import WHOLE
from charter_dsl.indexes import Index, Serial, index_from
from charter_dsl.values import Number, Value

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
_ADD_TERM = "INSERT INTO charter_terms VALUES (?, ?)"
_REMOVE_TERM = "DELETE FROM charter_terms WHERE term = ? AND key = ?"


class Latest(dict[str, Source]):
    """The collections by name. Each read sees what has been committed by then."""

    def __init__(
        self, engine: Engine, names: Iterable[str], indexed: set[tuple[str, Index | Serial]]
    ) -> None:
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
        self._wanted: set[tuple[str, Index | Serial]] = set()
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
        rows = self._view.rows(_FIND, self._name, _term(self._name, index, value))
        return [unescaped(key) for key, _ in rows]

    def highest(self, prefix: str, count: int) -> Sequence[str]:
        if not self._has(serial := Serial.serving(prefix)):
            return super().highest(prefix, count)
        start = _term(self._name, serial, prefix)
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


def in_batches(connection: Connection, name: str) -> Iterator[dict[str, Value]]:
    """A collection of any size, a part at a time."""
    position = -1
    while rows := connection.query(_BATCH, name, position, BATCH_SIZE):
        yield dict(_decoded(row[:2] for row in rows))
        position = rows[-1][2]


def add_collection(connection: Connection, name: str, value: Value, is_map: bool) -> None:
    entries = value if is_map else {WHOLE: value}
    add_rows(connection, name, ((escaped(key), exactjson.dumps(entries[key])) for key in entries), is_map)


def add_rows(connection: Connection, name: str, rows: Iterable[Row], is_map: bool) -> None:
    """Each row is a key and a value as they are stored."""
    connection.execute("INSERT INTO charter_collections VALUES (?, ?)", name, int(is_map))
    numbered = ((name, key, position, value) for position, (key, value) in enumerate(rows))
    while batch := list(islice(numbered, BATCH_SIZE)):
        connection.execute_many("INSERT INTO charter_entries VALUES (?, ?, ?, ?)", batch)
    _each_term(connection, name, _indexes_of(connection, name), _ADD_TERM)


def remove_collection(connection: Connection, name: str) -> None:
    _each_term(connection, name, _indexes_of(connection, name), _REMOVE_TERM)
    connection.execute("DELETE FROM charter_entries WHERE collection = ?", name)
    connection.execute("DELETE FROM charter_collections WHERE name = ?", name)


def remove_collections(connection: Connection) -> None:
    """Claims stay: what a service may have done is not undone by new data. Nor are failed attempts."""
    connection.execute("DELETE FROM charter_entries WHERE collection NOT IN (?, ?)", CLAIMS, ATTEMPTS)
    for table in "charter_collections", "charter_terms":
        connection.execute(f"DELETE FROM {table}")


def unsettled_conversations(connection: Connection) -> list[str]:
    """Those with a write to a service that is under way, or whose outcome is unknown."""
    claims = read_collection(connection, CLAIMS).values()
    return [claim["conversation"] for claim in claims if "conversation" in claim]


def apply(connection: Connection, changes: Iterable[Change]) -> None:
    """Keeps up every index, also one that only another worker's version of the spec searches by."""
    known = indexes(connection)
    for collection, key, before, after in changes:
        stored = escaped(key)
        if after is ABSENT:
            connection.execute(
                "DELETE FROM charter_entries WHERE collection = ? AND key = ?", collection, stored
            )
        else:
            connection.execute(_PUT, collection, stored, collection, exactjson.dumps(after))
        fields = [index for name, index in known if name == collection]
        old, new = _terms(collection, fields, key, before), _terms(collection, fields, key, after)
        for term in old - new:
            connection.execute(_REMOVE_TERM, term, stored)
        for term in new - old:
            connection.execute(_ADD_TERM, term, stored)


def indexes(connection: Connection) -> set[tuple[str, Index | Serial]]:
    rows = connection.query("SELECT collection, field FROM charter_indexes")
    return {(collection, index_from(exactjson.loads(field))) for collection, field in rows}


def build_index(engine: Engine, collection: str, index: Index | Serial) -> None:
    with engine.writing() as connection:
        sql = "INSERT INTO charter_indexes VALUES (?, ?) ON CONFLICT DO NOTHING"
        if connection.execute(sql, collection, exactjson.dumps(index.description)):
            _each_term(connection, collection, [index], _ADD_TERM)


def _indexes_of(connection: Connection, name: str) -> list[Index | Serial]:
    return [index for collection, index in indexes(connection) if collection == name]


def _each_term(connection: Connection, name: str, fields: Sequence[Index | Serial], sql: str) -> None:
    for batch in in_batches(connection, name) if fields else ():
        rows = [
            (term, escaped(key))
            for key, record in batch.items()
            for term in _terms(name, fields, key, record)
        ]
        connection.execute_many(sql, rows)


def _terms(collection: str, fields: Iterable[Index | Serial], key: str, record: Value) -> set[str]:
    terms = set[str]()
    for index in fields if record is not ABSENT else ():
        if isinstance(index, Index):
            terms.update(_term(collection, index, value) for value in index.values(key, record))
        elif parts := index.split(key):
            # With the number's length before it, these terms sort as their numbers do.
            prefix, number = parts
            terms.add(f"{_term(collection, index, prefix)}{len(str(number)):03}{number}")
    return terms


def _term(collection: str, index: Index | Serial, value: Value) -> str:
    text = exactjson.dumps([collection, index.description, _plain(value)])
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _plain(value: Value) -> Value:
    """The same for equal values, such as 5 and 5.00."""
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return [str(Fraction(value))] if isinstance(value, Number) else value


def _decoded(rows: Iterable[Row]) -> Iterable[tuple[str, Value]]:
    return ((unescaped(key), exactjson.loads(value)) for key, value in rows)
