"""Connections and transactions: all that differs between SQLite and PostgreSQL."""

import os
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from charter.base.errors import InputError
from charter.stores.protocol import StoreError

MAX_CONNECTIONS = 8
LOCK_WAIT_SECONDS = 30
READER_WAIT_SECONDS = 5
_MOST_PLACEHOLDERS = 500
_ROWS_A_STATEMENT = 200

Row = tuple[Any, ...]
_T = TypeVar("_T")


class Connection:
    """Takes statements with `?` placeholders."""

    holding_rows: ClassVar[str] = ""
    """Ends a SELECT whose rows must not be deleted before its statement has committed."""
    _placeholder: ClassVar[str] = "?"

    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def query(self, sql: str, *values: object) -> list[Row]:
        rows: list[Row] = self.driver.execute(sql.replace("?", self._placeholder), values).fetchall()
        return rows

    def query_among(self, sql: str, value: object, among: Iterable[object]) -> Iterator[Row]:
        """For a query with one placeholder that ends in `IN`. The list may have any length."""
        for some in _batched(among, _MOST_PLACEHOLDERS):
            yield from self.query(f"{sql} {_placeholders(len(some))}", value, *some)

    def execute(self, sql: str, *values: object) -> int:
        """Returns the number of rows that were changed."""
        count: int = self.driver.execute(sql.replace("?", self._placeholder), values).rowcount
        return count

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self.driver.cursor().executemany(sql.replace("?", self._placeholder), rows)

    def insert(self, table: str, rows: Iterable[Row]) -> None:
        """Adds any number of whole rows, in the fastest way that the database has."""
        for some in _batched(rows, _ROWS_A_STATEMENT):
            values = ", ".join([_placeholders(len(some[0]))] * len(some))
            # A statement that must be able to undo itself alone keeps a copy of each page that it changes.
            self.driver.execute(f"INSERT OR FAIL INTO {table} VALUES {values}", [*chain.from_iterable(some)])


class _PostgreSQLConnection(Connection):
    holding_rows = "FOR KEY SHARE"
    _placeholder = "%s"

    def insert(self, table: str, rows: Iterable[Row]) -> None:
        with self.driver.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _placeholders(count: int) -> str:
    return f"({', '.join('?' * count)})"


def _batched(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


class SqlEngine(ABC):
    """A pool of connections. Every method blocks, and any thread may call it."""

    begin_reading: ClassVar[str]

    def __init__(self, name: str, error: type[Exception]) -> None:
        self.name = name
        self._error = error
        self._idle: list[Connection] = []
        self._slots = threading.Semaphore(MAX_CONNECTIONS)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Each statement is its own transaction."""
        with self._slots, self._errors():
            connection = self._take()
            try:
                yield connection
            except self._error:
                # When a server restarts, the idle connections have died with this one.
                connection.driver.close()
                self.close()
                raise
            except BaseException:
                self._idle.append(connection)
                raise
            self._idle.append(connection)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Every query sees the same moment."""
        with self.connection() as connection, self._transaction(connection, self.begin_reading):
            yield connection

    @contextmanager
    def appending(self) -> Iterator[Connection]:
        """For single statements that write."""
        with self._turn_to_write(), self.connection() as connection:
            yield connection

    @contextmanager
    def appending_together(self) -> Iterator[Connection]:
        """For several such statements, which are kept all or none."""
        with self.appending() as connection, self._transaction(connection, "BEGIN"):
            yield connection

    @abstractmethod
    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that no other one overlaps, in any process, and that is on disk when it ends."""

    @abstractmethod
    def rewrite(self) -> None:
        """Leave nothing of deleted rows in the database's own file, where that is in a client's power."""

    @abstractmethod
    def empty_log(self) -> bool:
        """The same for its write-ahead log. False if a reader is in the way."""

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().driver.close()

    @abstractmethod
    def _connect(self) -> Connection: ...

    def _turn_to_write(self) -> AbstractContextManager[object]:
        return nullcontext()

    def _take(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except self._error as error:
            cause, _, _ = str(error).partition("\n")
            raise StoreError(f"{self.name}: {cause}") from None

    @contextmanager
    def _transaction(self, connection: Connection, begin: str) -> Iterator[None]:
        connection.execute(begin)
        try:
            yield
        except self._error:
            raise  # The connection is about to be closed, which rolls it back.
        except BaseException:
            connection.execute("ROLLBACK")
            raise
        connection.execute("COMMIT")


class SQLite(SqlEngine):
    begin_reading = "BEGIN"

    def __init__(self, path: Path, create: bool) -> None:
        super().__init__(str(path), sqlite3.Error)
        self._path = path.absolute()
        self._writer = threading.Lock()
        if not create and not path.exists():
            raise InputError(f"{path}: there is no such database")
        try:
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.appending() as connection:
            connection.execute("PRAGMA synchronous = FULL")
            with self._transaction(connection, "BEGIN IMMEDIATE"):
                yield connection
            connection.execute("PRAGMA synchronous = NORMAL")

    def rewrite(self) -> None:
        with self.appending() as connection:
            connection.execute("VACUUM")

    def empty_log(self) -> bool:
        with self.appending() as connection:
            # Writers wait for as long as this does, and must not run out of patience first.
            connection.execute(f"PRAGMA busy_timeout = {READER_WAIT_SECONDS * 1000}")
            [(is_blocked, *_)] = connection.query("PRAGMA wal_checkpoint(TRUNCATE)")
            connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")
        return not is_blocked

    def _connect(self) -> Connection:
        driver = sqlite3.connect(self._path, LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        _use_write_ahead_log(driver)
        driver.execute("PRAGMA synchronous = NORMAL")
        driver.execute("PRAGMA secure_delete = ON")
        return Connection(driver)

    def _turn_to_write(self) -> AbstractContextManager[object]:
        """SQLite makes a second writer sleep and poll; threads of one process can queue instead."""
        return self._writer


def _use_write_ahead_log(driver: sqlite3.Connection) -> None:
    """Of processes that switch a new file at once, all but one are refused without waiting."""
    try:
        driver.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise


class PostgreSQL(SqlEngine):
    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    _WRITE_LOCK = int.from_bytes(b"charter")

    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise InputError("PostgreSQL needs an extra: pip install 'charter-agents[postgres]'") from None
        try:
            settings = psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.Error:
            # The driver's own message quotes the URL, password and all.
            raise InputError("the store's URL should look like postgresql://user@host/database") from None
        if any("@" in str(settings.get(part, ""))[1:] for part in ("host", "port", "dbname")):
            # The rest of a password has been taken for one of these, which every later error would quote.
            raise InputError("in the password of the store's URL, write @ as %40 and / as %2F")
        super().__init__(f"PostgreSQL database {settings.get('dbname', '')}".strip(), psycopg.Error)
        self._settings: dict[str, Any] = {"connect_timeout": 10, **settings, "client_encoding": "utf8"}

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
        with self.connection() as connection, self._transaction(connection, begin):
            connection.execute("SELECT pg_advisory_xact_lock(?)", self._WRITE_LOCK)
            yield connection

    def rewrite(self) -> None:
        """The server's files are its administrator's."""

    def empty_log(self) -> bool:
        return True

    def _connect(self) -> Connection:
        import psycopg

        driver = psycopg.connect(autocommit=True, **self._settings)
        driver.execute(f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'")
        # If this machine vanishes while it holds the write lock, the server must notice soon.
        driver.execute(
            "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
        )
        return _PostgreSQLConnection(driver)


def connect(location: str | os.PathLike[str], *, create: bool = True) -> SqlEngine:
    scheme, is_url, rest = str(location).partition("://")
    if not is_url:
        return SQLite(Path(location), create)
    if scheme == "sqlite":
        return SQLite(Path(rest.removeprefix("/")), create)
    if scheme in ("postgresql", "postgres"):
        return PostgreSQL(str(location))
    raise InputError(f"{scheme}://…: a store is the path of an SQLite file, or a postgresql:// URL")
