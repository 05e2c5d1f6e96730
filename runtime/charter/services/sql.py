"""A database's own tables as a service.

A step reads without locks. Its write is one transaction, which first reads all of that again under locks,
and goes ahead only if nothing has changed.
"""

import asyncio
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from charter.base import exactjson
from charter.base.errors import InputError
from charter.services.endpoint import Endpoint, ServiceReply, Write
from charter.services.errors import Outdated, Refused, Unavailable
from charter.stores.protocol import ABSENT, Change, Conflict
from charter_dsl.conform import Misfit
from charter_dsl.services import FIND_ROWS_IN_ANY_CASE, READ_ROW, Request
from charter_dsl.values import Value

try:
    import sqlalchemy as sa
except ImportError:
    raise InputError("an SQL database needs an extra: pip install 'charter-agents[sql]'") from None

from charter.services.rows import Rows

MAX_CONNECTIONS = 16

_ROLLED_BACK = "40"
"""The class of SQL states for a transaction that lost a race."""
_FROZEN_SECONDS = 60
"""After this, PostgreSQL takes its locks back from a worker that has stopped without dying."""


def engine_for(address: str, called: str, seconds: float) -> sa.Engine:
    """Nothing is connected to yet. `called` names the address in errors, since it may hold a password."""
    try:
        url = sa.make_url(address)
        options: dict[str, Any] = {}
        if url.get_backend_name() == "sqlite":
            if not (path := Path(url.database or "").absolute()).is_file():
                raise InputError(f"{called} names an SQLite file that does not exist")
            # In this mode a file that has gone is not made again.
            url = url.set(database=path.as_uri(), query={"uri": "true", "mode": "rw"})
            options["connect_args"] = {"timeout": seconds, "isolation_level": None}
        elif url.get_backend_name() == "postgresql":
            waits = {"connect_timeout": math.ceil(seconds), "tcp_user_timeout": math.ceil(seconds * 1000)}
            options |= {
                "json_serializer": exactjson.dumps,
                "json_deserializer": _loads,
                "connect_args": waits,
            }
        pool = {
            "pool_size": MAX_CONNECTIONS,
            "max_overflow": 0,
            "pool_timeout": seconds,
            "pool_pre_ping": True,
        }
        return sa.create_engine(url, hide_parameters=True, **pool, **options)
    except (sa.exc.ArgumentError, ValueError):
        examples = "postgresql://user@host/name or sqlite:///shop.db"
        raise InputError(f"{called} should be a database's URL, such as {examples}") from None
    except ImportError as error:
        raise InputError(f"{called} needs a driver that is not installed: {error.name}") from None


@dataclass(frozen=True)
class Staged:
    """Changes that have been made in a transaction which is still open."""

    service: str
    connection: sa.Connection
    undoing: Sequence[Change]

    def commit(self) -> None:
        """Raises Refused only if it certainly had no effect."""
        try:
            self.connection.commit()
        except sa.exc.SQLAlchemyError as error:
            if _lost_a_race(error):
                raise Outdated("had the same rows changed by another client").of(self.service) from None
            is_busy = getattr(_cause(error), "sqlite_errorname", "") == "SQLITE_BUSY"
            kind = Refused if is_busy or isinstance(error, sa.exc.IntegrityError) else Unavailable
            raise kind(f"failed to commit ({type(_cause(error)).__name__})").of(self.service) from None


class SqlClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._service = service = endpoint.service
        self._seconds = service.timeout.total_seconds()
        # Waiting gives up first, so that there is time left to say why.
        self._engine = engine_for(endpoint.address, service.address, self._seconds / 2)
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS, thread_name_prefix="charter-sql")
        self._tables: dict[str, Rows] = {}

    async def request(self, request: Request, write: Write | None) -> ServiceReply:
        assert write is None
        return ServiceReply(
            await asyncio.get_running_loop().run_in_executor(self._threads, self._read, request)
        )

    async def close(self) -> None:
        self._threads.shutdown()
        self._engine.dispose()

    @contextmanager
    def staged(self, reads: Sequence[tuple[Request, Value]], changes: Sequence[Change]) -> Iterator[Staged]:
        """Raises Conflict if a read no longer gives its value, or Refused. Leaving it rolls back."""
        reads = [*reads, *map(self._read_behind, changes)]
        with self._refusing():
            tables = {read.target: self._rows(read.target) for read, _ in reads}
            connection = self._engine.connect()
        try:
            with self._refusing():
                self._begin(connection, _open_to_new_rows(tables, reads))
                _check_unchanged(connection, tables, reads)
                undoing = [tables[each.collection].apply(connection, each) for each in changes]
            yield Staged(self._service.name, connection, undoing[::-1])
        finally:
            with suppress(sa.exc.SQLAlchemyError):
                connection.close()

    def _read(self, request: Request) -> Value:
        try:
            rows = self._rows(request.target)
            with self._engine.connect() as connection:
                self._limit_time(connection)
                if request.verb == READ_ROW:
                    return rows.get(connection, *request.entries.values())
                return _found(connection, rows, request)
        except sa.exc.SQLAlchemyError as error:
            self._tables = {}  # Its columns may have been altered.
            raise Unavailable(f"failed to answer ({type(_cause(error)).__name__})") from None

    def _read_behind(self, change: Change) -> tuple[Request, Value]:
        data = self._service.data[change.collection]
        return data.look_up({data.key: change.key}), None if change.before is ABSENT else change.before

    def _rows(self, collection: str) -> Rows:
        tables, mapping = self._tables, self._service.data[collection].table
        assert mapping
        if collection not in tables:
            with self._engine.connect() as connection:
                tables[collection] = Rows(mapping, connection)
        return tables[collection]

    def _begin(self, connection: sa.Connection, whole: Sequence[Rows]) -> None:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA foreign_keys = ON")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return
        connection.execution_options(isolation_level="SERIALIZABLE")
        self._limit_time(connection)
        # There, being serializable stops only those other clients that are so too.
        for rows in whole if connection.dialect.name == "postgresql" else ():
            name = connection.dialect.identifier_preparer.format_table(rows.table)
            connection.exec_driver_sql(f"LOCK TABLE {name} IN SHARE ROW EXCLUSIVE MODE")

    def _limit_time(self, connection: sa.Connection) -> None:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql(
                f"SET LOCAL statement_timeout = {math.ceil(self._seconds * 500)};"
                f"SET LOCAL idle_in_transaction_session_timeout = {_FROZEN_SECONDS * 1000}"
            )

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            if _lost_a_race(error):
                raise Conflict from None
            cause = f"did not take the change ({type(_cause(error)).__name__})"
            raise Refused(cause).of(self._service.name) from None
        except Misfit as misfit:
            cause = f"has a row whose `{misfit.path[0]}` does not fit its type"
            raise Refused(cause).of(self._service.name) from None
        except Unavailable as error:
            raise Refused(str(error)).of(self._service.name) from None


def _open_to_new_rows(tables: dict[str, Rows], reads: Sequence[tuple[Request, Value]]) -> list[Rows]:
    """The tables in which a search, or a key that was not there, could be met by an unlocked row."""
    names = {read.target for read, value in reads if read.verb != READ_ROW or value is None}
    return [tables[name] for name in sorted(names) if tables[name].mapping.writable]


def _check_unchanged(
    connection: sa.Connection, tables: dict[str, Rows], reads: Sequence[tuple[Request, Value]]
) -> None:
    distinct = {exactjson.dumps([read.outline(), value]): (read, value) for read, value in reads}
    # Every worker takes its locks in the same order.
    for read, value in map(distinct.__getitem__, sorted(distinct)):
        rows = tables[read.target]
        if read.verb == READ_ROW:
            now = rows.record(connection, *read.entries.values(), lock=rows.mapping.writable)
        else:
            now = _found(connection, rows, read)
        if now != value:
            raise Conflict


def _found(connection: sa.Connection, rows: Rows, search: Request) -> list[str]:
    [(field, value)] = search.entries.items()
    return rows.find(connection, field, value, in_any_case=search.verb == FIND_ROWS_IN_ANY_CASE)


def _loads(text: str | bytes) -> Value:
    return exactjson.loads(text if isinstance(text, str) else text.decode())


def _cause(error: sa.exc.SQLAlchemyError) -> object:
    """The driver's own error. Only its kind is ever shown, since its text may quote a row or an address."""
    return getattr(error, "orig", error)


def _lost_a_race(error: sa.exc.SQLAlchemyError) -> bool:
    return (getattr(_cause(error), "sqlstate", None) or "").startswith(_ROLLED_BACK)
