"""A store in SQLite or PostgreSQL, which outlasts the process and which any number of workers share."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, Self, TypeVar

from charter.base.errors import InputError
from charter.base.logs import get_logger
from charter.base.workers import Workers
from charter.stores import backups, conversations, entries, identities, indexes
from charter.stores.adoption import DATA, Adoption, is_filled, layout_text, read_layout, write_layout
from charter.stores.feeds import Feed
from charter.stores.layout import Layout
from charter.stores.personal import PersonalData
from charter.stores.protocol import ATTEMPTS, CLAIMS, Change, Conflict, Sources, StoreError
from charter.stores.schema import escaped, migrate
from charter.stores.sql import MAX_CONNECTIONS, Connection, SQLite, connect
from charter.stores.staging import Counts, Staging
from charter.stores.starts import Starts
from charter.trace import Trace
from charter.trace.events import Event, ToolResult
from charter_dsl import Spec
from charter_dsl.context import WHOLE
from charter_dsl.values import Value

_P = ParamSpec("_P")
_T = TypeVar("_T")

_log = get_logger(__name__)
_OVERWRITING = "use --update to add and change records, or --replace to discard what is there"


class _Rehearsed(Exception):
    """Rolls a dry run back."""


class Database:
    """Its methods block. In async code, hand them to `run`."""

    def __init__(self, location: str | os.PathLike[str], *, create: bool = True) -> None:
        self._engine = connect(location, create=create)
        migrate(self._engine, create=create)
        self.name = self._engine.name
        self.is_file = isinstance(self._engine, SQLite)
        self._workers = Workers(MAX_CONNECTIONS)
        self.conversations = conversations.Conversations(self._engine)
        self.personal = PersonalData(self._engine)
        self.sources = entries.Latest(self._engine, (), set())
        self._layout: Layout | None = None
        self._layout_text: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workers.close()
        self._engine.close()

    def is_filled(self) -> bool:
        with self._engine.connection() as connection:
            return is_filled(connection)

    def adopt(self, starts: Starts, first_data: Callable[[], Iterable[Feed]]) -> None:
        """Fill a new database. What an old one holds is kept, and refused if the spec would misread it."""
        spec = starts.spec
        feeds = () if self.is_filled() else first_data()
        with Staging(spec, feeds) as staging, self._engine.writing() as connection:
            adoption = Adoption(connection, self.name, starts)
            if is_filled(connection):
                adoption.follow()
                for report in adoption.overridden():
                    _log.warning(report)
            else:
                adoption.fill(staging)
            self._layout, self._layout_text = Layout.of(spec, spec.data), layout_text(connection, DATA)
        names = [*spec.data, ATTEMPTS, *[CLAIMS] * bool(spec.services)]
        self.sources = entries.Latest(self._engine, names, self._build_indexes(spec))

    def load(self, starts: Starts, feeds: Iterable[Feed], *, replace: bool = False) -> Counts:
        """Put in all the data at once. Conversations are kept."""
        with Staging(starts.spec, feeds) as staging, self._engine.writing() as connection:
            adoption = Adoption(connection, self.name, starts)
            if entries.collections(connection) and not replace:
                raise InputError(f"{self.name}: it holds data already; {_OVERWRITING}")
            adoption.fill(staging)
        return staging.counts

    def amend(
        self, starts: Starts, feeds: Iterable[Feed], *, update: bool = False, replace: bool = False
    ) -> Counts:
        """Put in some collections, or with `update` some records, in one transaction. The rest is kept."""
        with Staging(starts.spec, feeds, patching=update) as staging, self._engine.writing() as connection:
            for name in () if update or replace else staging.replaced:
                if next(entries.in_batches(connection, name), {}) not in ({}, {WHOLE: []}):
                    raise InputError(f"{self.name}: it holds `{name}` already; {_OVERWRITING}")
            Adoption(connection, self.name, starts).amend(staging)
        return staging.counts

    def migrate(self, starts: Starts, *, dry_run: bool = False) -> list[str]:
        """Carry the data over to a changed spec, in one transaction. Returns the steps, in words."""
        with suppress(_Rehearsed), self._engine.writing() as connection:
            steps = Adoption(connection, self.name, starts).follow(migrating=True)
            if dry_run:
                raise _Rehearsed
        if not dry_run:
            self._build_indexes(starts.spec)
        return steps

    def export(self) -> dict[str, Value]:
        """Every collection at one moment, in the form that `Dataset` takes."""
        with self._engine.reading() as connection:
            return entries.read_everything(connection)

    def export_to(self, folder: Path) -> Iterator[Path]:
        """Writes every collection at one moment, a few records at a time. Yields each finished file."""
        with self._engine.reading() as connection:
            texts = {name: entries.as_json(connection, name) for name in entries.collections(connection)}
            yield from backups.write(folder, texts, read_layout(connection, DATA))

    def keep_session_layout(self, spec_hash: str, layout: Layout) -> None:
        with self._engine.appending() as connection:
            write_layout(connection, spec_hash, layout)

    def session_layout(self, spec_hash: str) -> Layout | None:
        """What the session variables meant to the conversations that began under a spec."""
        with self._engine.connection() as connection:
            return read_layout(connection, spec_hash)

    async def run(self, work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await self._workers.run(work, *args, **kwargs)

    def snapshot(self) -> entries.SqlSnapshot:
        return entries.SqlSnapshot(self.sources)

    def begin(self, trace: Trace) -> None:
        self.conversations.add(trace)

    def newer_events(self, trace: Trace) -> list[Event]:
        return self.conversations.events(trace.id, len(trace.events))

    def commit(
        self, trace: Trace, events: Sequence[Event], changes: Sequence[Change], basis: Sources | None = None
    ) -> None:
        standing = conversations.standing_after(trace.events, events)
        known = identities.identities_in(each.variables for each in events if isinstance(each, ToolResult))
        appending = self._engine.appending_together if known else self._engine.appending
        with self._engine.writing() if changes or standing else appending() as connection:
            conversations.append(connection, trace, events)
            identities.index(connection, escaped(trace.id), known)
            if standing:
                conversations.set_standing(connection, trace.id, *standing)
            if changes:
                if isinstance(basis, entries.SqlSnapshot) and not basis.still_holds(connection):
                    raise Conflict
                if basis is not None:  # Without one, this only records how an earlier write ended.
                    self._check_layout(connection)
                entries.apply(connection, changes)

    def _build_indexes(self, spec: Spec) -> indexes.Indexes:
        """Builds each missing one in a transaction of its own, so that writers get their turns between."""
        with self._engine.connection() as connection:
            built = indexes.registered(connection)
        for collection, index in (needed := indexes.needed_by(spec)) - built:
            entries.build_index(self._engine, collection, index)
        return built | needed

    def _check_layout(self, connection: Connection) -> None:
        """A worker that outlives a change of the spec must not write where the others no longer look."""
        if self._layout and (text := layout_text(connection, DATA)) != self._layout_text:
            present = read_layout(connection, DATA)
            if not (present and present.extends(self._layout)):
                raise StoreError(
                    f"{self.name}: it has been opened with a changed spec, so nothing was written; "
                    "restart this worker with that spec"
                )
            self._layout_text = text
