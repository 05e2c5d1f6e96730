"""A temporary database, for sorting and remembering more than should be held in memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from charter.stores.protocol import StoreError
from charter.stores.sql import Connection, Row

_CACHE_KILOBYTES = 16_000


class TermSorter:
    """Sorts index terms, so that a store can fill its pages one after another instead of at random."""

    def __init__(self, scratch: Connection, number: int = 0) -> None:
        self._scratch, self._table = scratch, f"terms_{number}"
        scratch.execute(f"CREATE TABLE {self._table} (term, key)")

    def add(self, rows: Iterable[Row]) -> None:
        with scratch_errors():
            self._scratch.insert(self._table, rows)

    def __iter__(self) -> Iterator[Row]:
        with scratch_errors():
            rows: Iterator[Row] = self._scratch.driver.execute(f"SELECT * FROM {self._table} ORDER BY term")
        return rows


@contextmanager
def scratch_database() -> Iterator[Connection]:
    with closing(sqlite3.connect("")) as driver:
        driver.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        yield Connection(driver)


@contextmanager
def scratch_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"the data could not be kept in a temporary file: {error}") from None
