"""Finding the file that holds a collection."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from charter.base import exactjson, jsonstream
from charter.base.errors import InputError
from charter.base.files import read_text
from charter.base.tables import ENDINGS, Table, tables_in
from charter.base.tables.rows import plain
from charter.base.tables.table import WORKBOOKS
from charter.stores.feeds import Entry, Feed, Misfits, ValueFeed
from charter.stores.protocol import ABSENT
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.diagnostics import closest
from charter_dsl.spec import Slot
from charter_dsl.values import Value

EXPORT_NOTE = ".charter-export"
"""The file that marks a folder as a store's export."""
DATA_ENDINGS = (".json", *ENDINGS)


class JsonFeed(Feed):
    """A map in a JSON file, which is read a few records at a time."""

    def __init__(self, spec: Spec, name: str, path: Path) -> None:
        super().__init__(spec, name, str(path))
        self._file = path

    def repeated(self, key: str, earlier: int, row: int) -> NoReturn:
        """In JSON this is a mistake of the file's, like a missing comma, and ends the reading."""
        raise jsonstream.repetition(self._file, key, limit=_size_limit(self._file))

    def _entries(self, misfits: Misfits) -> Iterator[Entry]:
        members = jsonstream.members(self._file, limit=_size_limit(self._file))
        return ((key, value, 0) for key, value in members)


@dataclass(frozen=True)
class DataFile:
    spec: Spec
    name: str
    path: Path

    def feed(self) -> Feed:
        suffix = self.path.suffix.lower()
        if suffix == ".json":
            is_map = isinstance(self.spec.data[self.name].type, t.MapOf)
            if is_map and jsonstream.holds_object(self.path, limit=_size_limit(self.path)):
                return JsonFeed(self.spec, self.name, self.path)
            return ValueFeed(self.spec, self.name, str(self.path), read_json(self.path))
        if suffix not in ENDINGS:
            raise InputError(f"{self.path}: save this as one of {', '.join(DATA_ENDINGS)}")
        # Most domains have no spreadsheet, and need not wait for the libraries that read one.
        from charter.stores.sheets.sheet import Sheet

        return Sheet(self.spec, self.name, self._table() if suffix in WORKBOOKS else Table(self.path))

    def _table(self) -> Table:
        tables = tables_in(self.path)
        lines = self.spec.sheets.get(self.name)
        if named := _tabs_of(self.spec, self.name, tables):
            return named[0]
        if not (lines and lines.tab):
            from charter.stores.sheets.headings import has_headings

            # Another tab may only hold notes, or a chart's figures.
            meant = [each for each in tables if has_headings(self.spec, self.name, each)] or tables
            if len(meant) < 2:
                return meant[0] if meant else Table(self.path)
        raise InputError(
            f"{self.path}: which of its tabs ({', '.join(str(each.tab) for each in tables)}) holds "
            f'`{self.name}`? In the spec, say `tab "Its name"` in `spreadsheet {self.name} {{ }}`'
        )


def find(spec: Spec, name: str, source: Path) -> DataFile | None:
    """In a folder or a single file: what is named after the collection, or else a workbook's tab that is."""
    files = data_files(source)
    for each in name, *spec.changes.former_names(name):
        if found := [path for path in files if _is_named(path, each)]:
            break
    else:
        books = (path for path in files if path.suffix.lower() in WORKBOOKS)
        found = [path for path in books if _tabs_of(spec, name, tables_in(path))]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1].name} both hold `{name}`; keep only one of them there")
    return DataFile(spec, name, found[0]) if found else None


def feed_in(spec: Spec, name: str, folder: Path) -> Feed:
    """The collection's file, or else its starting value."""
    if file := find(spec, name, folder):
        return file.feed()
    _check_absence(spec, spec.data[name], folder)
    return starting_feed(spec, name)


def data_files(source: Path) -> list[Path]:
    """Less hidden files, and those that Excel keeps beside a workbook while it is open."""
    try:
        paths = sorted(source.iterdir()) if source.is_dir() else [source] * source.exists()
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from None
    return [e for e in paths if e.suffix.lower() in DATA_ENDINGS and not e.name.startswith((".", "~$"))]


def version_of(folder: Path) -> object:
    """Changes whenever a file in the folder does."""
    try:
        # Building a Path for each would be most of the cost of starting a session.
        with os.scandir(folder) as found:
            return {e.name: (e.stat().st_mtime_ns, e.stat().st_size) for e in found if e.is_file()}
    except OSError:
        return None


def read_json(path: Path) -> Value:
    return exactjson.parse(read_text(path, limit=_size_limit(path)), path)


def starting_value(slot: Slot) -> Value:
    if not slot.required:
        return slot.default
    return {} if isinstance(slot.type, t.MapOf) else [] if isinstance(slot.type, t.ListOf) else ABSENT


def starting_feed(spec: Spec, name: str) -> Feed:
    return ValueFeed(spec, name, "data", starting_value(spec.data[name]))


def _size_limit(path: Path) -> int:
    """A store's collections have no limit on their size, and so neither have the files of its export."""
    return sys.maxsize if path.with_name(EXPORT_NOTE).exists() else exactjson.MAX_FILE_SIZE


def _is_named(path: Path, name: str) -> bool:
    return path.name == f"{name}.json" or (path.suffix.lower() in ENDINGS and plain(path.stem) == plain(name))


def _tabs_of(spec: Spec, name: str, tables: list[Table]) -> list[Table]:
    lines = spec.sheets.get(name)
    names = [lines.tab] if lines and lines.tab else [name, *spec.changes.former_names(name)]
    found = [table for each in names for table in tables if plain(str(table.tab)) == plain(each)]
    return sorted(found, key=lambda table: table.tab not in names)


def _check_absence(spec: Spec, slot: Slot, folder: Path) -> None:
    """Under another case or ending, a file with a default would otherwise be passed over in silence."""
    path, files = folder / f"{slot.name}.json", sorted(folder.iterdir())
    near = next((each.name for each in files if each.name.lower().startswith(f"{slot.name.lower()}.")), None)
    if near and Path(near).suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{folder / near}: save this as .xlsx or .csv")
    if slot.required and not near:
        others = {each.stem: each.name for each in files if each.stem not in spec.data}
        near = others.get(closest(slot.name, others) or "")
    if near:
        raise InputError(f"{path}: there is no such file; is it {near}?")
    if slot.required:
        raise InputError(f"{path}: there is no such file, and the spec declares `data {slot.name}`")
