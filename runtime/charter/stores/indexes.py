"""The indexes that a store keeps, and their form in SQL: a row for each term that an entry is filed under."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

from charter.base import exactjson
from charter.stores.schema import escaped
from charter.stores.sql import Connection
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.indexes import Index, Serial, index_from
from charter_dsl.values import Number, Value

Indexes = set[tuple[str, Index | Serial]]
"""Each with the name of its collection."""


def needed_by(spec: Spec) -> Indexes:
    """The indexes that the spec's calls use, and those by which guided mode finds a customer's records."""
    owners = {t.required(slot.type) for slot in spec.variables.values()}
    return {*spec.indexes} | {
        (name, Index((field_name,)))
        for name, slot in spec.data.items()
        if isinstance(slot.type, t.MapOf) and isinstance(slot.type.item, t.Record) and name not in spec.remote
        for field_name, field in slot.type.item.fields.items()
        if isinstance(key := t.required(field.type), t.Key) and key in owners
    }


def of_collection(indexes: Indexes, name: str) -> set[Index | Serial]:
    return {index for collection, index in indexes if collection == name}


def registered(connection: Connection) -> Indexes:
    """Every write keeps these up, also one that only another worker's version of the spec searches by."""
    rows = connection.query("SELECT collection, field FROM charter_indexes")
    return {(collection, index_from(exactjson.loads(field))) for collection, field in rows}


def register(connection: Connection, collection: str, index: Index | Serial) -> bool:
    """Returns whether the index is new. If so, the caller must add its terms in the same transaction."""
    sql = "INSERT INTO charter_indexes VALUES (?, ?) ON CONFLICT DO NOTHING"
    return bool(connection.execute(sql, collection, exactjson.dumps(index.description)))


def term_rows(
    collection: str, indexes: Iterable[Index | Serial], entries: Collection[tuple[str, Value]]
) -> Iterator[tuple[str, str]]:
    """Each term of these entries, with the entry's key as it is stored."""
    for index in indexes:
        term = term_maker(collection, index)
        if isinstance(index, Index):
            values = index.values
            yield from [
                (term(each), escaped(key)) for key, record in entries for each in {*values(key, record)}
            ]
        else:
            # With the number's length before it, these terms sort as their numbers do.
            numbered = ((key, *parts) for key, _ in entries if (parts := index.split(key)))
            term = lru_cache(term)
            yield from [(f"{term(prefix)}{len(str(n)):03}{n}", escaped(key)) for key, prefix, n in numbered]


@lru_cache(maxsize=1024)
def term_maker(collection: str, index: Index | Serial) -> Callable[[Value], str]:
    """A term is a digest of the JSON list of the collection, the index and a value."""
    start = exactjson.dumps([collection, index.description]).removesuffix("]")

    def term(value: Value) -> str:
        written = f'"{escaped(value)}"' if isinstance(value, str) else exactjson.dumps(_plain(value))
        return hashlib.sha256(f"{start}, {written}]".encode()).hexdigest()[:32]

    return term


def _plain(value: Value) -> Value:
    """The same for equal values, such as 5 and 5.00."""
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return [str(Fraction(value))] if isinstance(value, Number) else value
