"""Opening a database with a spec: filling a new one, or making sure that an old one is read rightly."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping

from charter.base import exactjson
from charter.base.errors import InputError
from charter.stores import entries
from charter.stores.dataset import DataError, Dataset
from charter.stores.layout import Layout
from charter.stores.migration import Migration
from charter.stores.protocol import ABSENT
from charter.stores.schema import set_setting, setting
from charter.stores.sql import Connection
from charter.stores.staging import Staging
from charter.stores.starts import Starts
from charter_dsl import types as t
from charter_dsl.values import Value

DATA = "data"
"""The name of the data's layout. That of a spec's session variables is the spec's hash."""

_MIGRATE = "charter data migrate SPEC --store STORE"


def read_layout(connection: Connection, name: str) -> Layout | None:
    text = layout_text(connection, name)
    return Layout.from_json(exactjson.loads(text)) if text else None


def layout_text(connection: Connection, name: str) -> str | None:
    rows = connection.query("SELECT layout FROM charter_layouts WHERE name = ?", name)
    return rows[0][0] if rows else None


def write_layout(connection: Connection, name: str, layout: Layout) -> None:
    sql = (
        "INSERT INTO charter_layouts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET layout = excluded.layout"
    )
    connection.execute(sql, name, exactjson.dumps(layout.to_json()))


def is_filled(connection: Connection) -> bool:
    return bool(layout_text(connection, DATA) or setting(connection, "shape"))


class Adoption:
    """Works within one transaction, so that a refusal leaves everything as it was."""

    def __init__(self, connection: Connection, store: str, starts: Starts) -> None:
        self._connection = connection
        self._store = store
        self._starts = starts
        self._spec = starts.spec
        self._layout = Layout.of(self._spec, self._spec.data)
        self._maps = {name: isinstance(slot.type, t.MapOf) for name, slot in self._spec.data.items()}
        self._digests: dict[str, dict[str, str]] = exactjson.loads(setting(connection, "starts") or "{}")
        starts.file_digests.update(exactjson.loads(setting(connection, "file digests") or "{}"))
        if (owner := setting(connection, "domain")) is None:
            set_setting(connection, "domain", self._spec.name)
        elif owner != self._spec.name:
            raise InputError(
                f"{store}: it belongs to the domain `{owner}`, not to `{self._spec.name}`. "
                "If the domain was renamed, `charter data export` this store and load a new one from that"
            )

    def fill(self, staging: Staging) -> None:
        """Discards any data that is there."""
        entries.remove_collections(self._connection)
        staging.replace_in(self._connection)
        staging.check_links(self._connection, self._store)
        write_layout(self._connection, DATA, self._layout)
        self._digests = {name: self._starts.digests(name) for name in self._spec.data}
        self._save_digests()

    def amend(self, staging: Staging) -> None:
        """Keeps whatever `staging` does not hold."""
        staging.replace_in(self._connection)
        self.follow(replaced=staging.replaced)
        staging.patch_in(self._connection)
        staging.check_links(self._connection, self._store)
        for name in staging.counts:
            if name in staging.replaced:
                self._digests[name] = self._starts.digests(name)
            elif name in self._digests:
                self._digests[name]["updated"] = self._starts.digest(self._starts.chosen(name))
        self._save_digests()

    def follow(self, *, migrating: bool = False, replaced: Collection[str] = ()) -> list[str]:
        """Returns the steps that were taken. Unless `migrating`, nothing that is stored is altered."""
        old, renamed = read_layout(self._connection, DATA), self._spec.changes.renamed
        if old and old.is_current_for(self._spec):
            return []
        data = entries.read_everything(self._connection)
        old = old or self._first_layout(data)
        migration = Migration(self._spec, data, old, self._store)
        layout = migration.carry(replaced)
        self._digests = {renamed.get(name, name): each for name, each in self._digests.items()}
        begun = {name: self._begin(name) for name in self._spec.data if name not in data}
        conformed = self._conformed(data | begun)
        maps = entries.collections(self._connection)
        steps = migration.steps + [
            f"rewrite {name} in the form that its type now has"
            for name, value in conformed.items()
            if name in data and (value, self._maps[name]) != (data[name], maps.get(name, self._maps[name]))
        ]
        if steps and not migrating:
            heading = f"{self._store}: the spec has changed. Run `{_MIGRATE}`, which will:"
            raise DataError("\n  ".join([heading, *steps]))
        declared, wanted = old.declared().keys(), self._layout.places.keys()
        if steps or (declared - wanted and wanted - declared):
            self._require_settled()
        if steps:
            entries.remove_collections(self._connection)
        for name, value in (data | conformed).items():
            if steps or name in begun:
                entries.add_collection(self._connection, name, value, (maps | self._maps)[name])
        write_layout(self._connection, DATA, layout)
        self._save_digests()
        return steps + [f"add the collection {name}" for name in begun]

    def overridden(self) -> Iterator[str]:
        """A sentence for each starting value that is new since the store was filled, and so is not used."""
        for name in self._spec.data:
            if name in self._spec.changes.kept_whole:
                continue
            start = self._starts.chosen(name)
            if name not in self._digests:
                # A store of the first format cannot tell a changed file from a collection that has grown.
                self._digests[name] = self._starts.digests(name)
                if start.is_file or not start.source:
                    continue
            elif name in self._spec.remote or not self._starts.has_changed(name, start, self._digests[name]):
                continue
            if start.is_file or start.source != entries.read_value(self._connection, name):
                yield (
                    f"{self._store} keeps its own `{name}`, and does not use {start.origin}. To replace it, "
                    f"run `{self._replacing(name)}`; to leave it, say `changes {{ keep {name} }}` in the spec"
                )
        self._save_digests()

    def _require_settled(self) -> None:
        """A hold knows its records by their old names, and undoes its edits by their old values."""
        if waiting := entries.unsettled_conversations(self._connection):
            raise InputError(
                f"{self._store}: a write to a service in conversation {waiting[0]} is not settled, and this "
                "change could lose its hold; settle it under the old spec first"
            )

    def _replacing(self, name: str) -> str:
        given = " --data DIR" * (self._starts.data is not None)
        return f"charter data load SPEC --store STORE{given} --only {name} --replace"

    def _begin(self, name: str) -> Value:
        """The first value of a collection in a store that is in use, which never comes from a sample."""
        start = self._starts.given(name) or self._starts.declared(name)
        if start.source is ABSENT:
            raise DataError(
                f"{self._store}: `{name}` needs a first value. Give it one in the spec, after `=`, "
                f"or run `{self._replacing(name)}` to take it from its file"
            )
        value, self._digests[name] = start.value(), self._starts.digests(name)
        sample = self._starts.own(name)
        if not self._starts.given(name) and sample.is_file and sample.value() != value:
            del self._digests[name]["own"]  # So that it is reported as unused.
        return value

    def _conformed(self, data: Mapping[str, Value]) -> dict[str, Value]:
        try:
            return Dataset(self._spec, {name: data[name] for name in self._spec.data}).values()
        except DataError as error:
            raise DataError(
                f"{self._store}: what it holds does not fit the spec's types. For a new field, say in "
                'the spec what it starts as, like `changes { fill orders.channel with "web" }`. Otherwise '
                f"`charter data export` it, put it right and `charter data load --replace` it\n{error}"
            ) from None

    def _first_layout(self, stored: Mapping[str, Value]) -> Layout:
        """The first format kept only a hash of the types."""

        def outline(type: t.Type) -> object:
            return str(type), [*getattr(type, "fields", ())], [*map(outline, t.parts(type))]

        outlines = {name: outline(slot.type) for name, slot in self._spec.data.items()}
        is_same = setting(self._connection, "shape") == hashlib.sha256(repr(outlines).encode()).hexdigest()
        return self._layout if is_same else self._layout.guessed_from(stored)

    def _save_digests(self) -> None:
        known = self._starts.file_digests
        files = {path: known[path] for path in filter(os.path.exists, known)}
        for name, digests in ("starts", self._digests), ("file digests", files):
            if (text := exactjson.dumps(digests)) != setting(self._connection, name):
                set_setting(self._connection, name, text)
