"""A store's data as a folder: a JSON file for each collection, and a note of what their values mean."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.stores.feeds import Feed, ValueFeed
from charter.stores.files import EXPORT_NOTE, feed_in, read_json
from charter.stores.layout import Layout
from charter.stores.migration import Migration
from charter_dsl import Spec

VERSION = 1


def write(folder: Path, texts: Mapping[str, Iterable[str]], layout: Layout | None) -> Iterator[Path]:
    """Yields each file when it is written. A store of the first format has no layout."""
    note = {"version": VERSION, "layout": layout and layout.to_json(), "finished": False}
    replace_file(folder / EXPORT_NOTE, exactjson.dumps(note))
    for name, pieces in texts.items():
        replace_file(folder / f"{name}.json", pieces)
        yield folder / f"{name}.json"
    replace_file(folder / EXPORT_NOTE, exactjson.dumps(note | {"finished": True}, indent=2) + "\n")


def read(spec: Spec, folder: Path, names: Collection[str]) -> dict[str, Feed]:
    """Any folder of data. One that is an export is carried over to a changed spec, as its store would be."""
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises on a very long name
        raise InputError(f"{folder}: there is no such folder; it should hold one file for each collection")
    values = {}
    if (old := _layout_of(folder)) and not old.is_current_for(spec):
        files = (folder / f"{name}.json" for name in {**old.places, **spec.data} if name.isidentifier())
        values = {path.stem: read_json(path) for path in files if path.exists()}
        Migration(spec, values, old, str(folder)).carry()
    return {
        name: ValueFeed(spec, name, str(folder / f"{name}.json"), values[name])
        if name in values
        else feed_in(spec, name, folder)
        for name in names
    }


def _layout_of(folder: Path) -> Layout | None:
    """What the folder's values meant when they were exported, if it is an export."""
    path = folder / EXPORT_NOTE
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a very long name
        return None
    note = read_json(path)
    try:
        if note["version"] > VERSION:
            raise InputError(
                f"{folder}: the export has version {note['version']}; upgrade Charter to read it"
            )
        if not note["finished"]:
            raise InputError(f"{folder}: this export did not finish, so some of its data is missing")
        return Layout.from_json(note["layout"]) if note["layout"] else None
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{path}: this file is damaged; delete it to take the data as it stands") from None
