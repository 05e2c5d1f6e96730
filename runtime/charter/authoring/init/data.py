"""Types, collections and lookup tools, inferred from samples of data."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from charter.authoring.init import names
from charter.authoring.init.draft import (
    ANYTHING,
    BOOL,
    INT,
    MAX_DEPTH,
    TEXT,
    FieldDraft,
    Shape,
    SpecDraft,
    ToolDraft,
    decimal,
    one_of,
    quoted,
)
from charter.authoring.init.sheets import Amount, read_sheet
from charter.base.errors import InputError
from charter.base.tables import ENDINGS, Table
from charter.base.tables.rows import plain
from charter.stores.dataset import STORED
from charter_dsl import types as t
from charter_dsl.clock import is_date, is_datetime
from charter_dsl.conform import Misfit
from charter_dsl.values import number_problem

_MOST_FIELDS = 200
_MOST_CHOICES = 6
_SAMPLES_FOR_A_CHOICE = 3
_CATEGORY = re.compile(r"(^|_)(category|kind|level|plan|priority|role|status|tier|type)$")
_LOOKALIKES = {
    re.compile(r"[0-9]{1,4}([-./])[0-9]{1,2}\1[0-9]{2,4}|(\w+ [0-9]{1,2},|[0-9]{1,2} \w+) [0-9]{4}"): (
        "dates, but is `text`; to compare them, write them like 2026-03-01"
    ),
    re.compile(r"[-$€£ ]*[0-9][0-9,. ]*[.,][0-9]{1,2}[$€£ ]*"): (
        "numbers, but is `text`; to calculate with them, write them like 1200.50, without quotes"
    ),
}


def add_data(draft: SpecDraft, documents: Sequence[tuple[Path, Any]]) -> None:
    """All the data at once, since one collection may refer to another."""
    collections: dict[str, Any] = {}
    keys: dict[str, Mapping[str, Any]] = {}
    for path, document in documents:
        for original, value in _collections(path, document):
            name = names.snake_case(original, "records")
            name = names.unused(f"{name}_records" if names.is_keyword(name) else name, collections)
            if isinstance(value, Table):
                table, value = value, read_sheet(draft, name, value)
                _keep_copy(draft, name, table, is_alone=len(document) == 1)
                keys |= {name: value} if isinstance(value, dict) else {}
            elif isinstance(value, list) and (by_id := _by_id(name, value)):
                draft.note(f"`{name}` was a list; its copy in data/ has each record under its id")
                keys[name] = value = by_id
            elif isinstance(value, dict) and (_is_map([value]) or _are_records(value.values())):
                keys[name] = value
            collections[name] = value
    inference = _Inference(draft, keys)
    for name, value in collections.items():
        one = names.singular(name)
        if name in keys:
            shape = inference.shape(list(value.values()), one, owner=name).within("map of")
            key = names.unused(f"{one}_id", collections)
            inputs = [FieldDraft(key, key, Shape(f"key of {name}"))]
            tool = ToolDraft(
                f"get_{one}", f"Show one {one.replace('_', ' ')}.", inputs, returns=f"{name}[{key}]"
            )
        else:
            shape = inference.shape([value], name)
            tool = ToolDraft(f"get_{name}", f"Show the {name.replace('_', ' ')}.", [], returns=name)
        draft.data[name] = shape, value
        draft.add_tool(tool)


def _collections(path: Path, document: Any) -> Iterator[tuple[str, Any]]:
    """A file is one collection, or an object with a collection under each name, or a list of tables."""
    if path.suffix.lower() in ENDINGS:
        for table in document or [Table(path)]:
            yield table.tab if len(document) > 1 else path.stem, table
        return
    try:
        document = STORED.conform(document, t.ANYTHING, (path.stem,))
    except Misfit as misfit:
        raise InputError(f"{path}: {misfit}") from None
    if not isinstance(document, dict | list):
        raise InputError(f"{path}: this holds no records, tools or OpenAPI document")
    if isinstance(document, dict) and not _is_map([document]) and any(map(_is_collection, document.values())):
        # An export often wraps its one list, as in {"items": [...]}.
        wrappers = {"data", "items", "records", "results", "rows"}
        yield from ((path.stem if name in wrappers else name, value) for name, value in document.items())
    else:
        yield path.stem, document


def _keep_copy(draft: SpecDraft, name: str, table: Table, *, is_alone: bool) -> None:
    """Under a name by which the collection will be found."""
    if table.path not in draft.copies.values():
        stems = [*draft.sheets, *(Path(each).stem for each in draft.copies)]
        stem = name if is_alone else names.unused(names.snake_case(table.path.stem, "workbook"), stems)
        draft.copies[stem + table.path.suffix.lower()] = table.path
    if table.tab and not is_alone and plain(table.tab) != plain(name):
        draft.sheets[name].append(f"tab {quoted(table.tab)}")


def _is_collection(value: Any) -> bool:
    if isinstance(value, dict):
        return _are_records(value.values())
    return isinstance(value, list) and _are_records(value)


def _are_records(values: Any) -> bool:
    return bool(values) and all(isinstance(each, dict) for each in values)


def _is_map(objects: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the keys of these objects are ids, rather than the names of fields."""
    entries = [entry for each in objects for entry in each.items()]
    keys = {key for key, _ in entries}
    return (
        len(keys) > _MOST_FIELDS
        or all(re.search(r"[0-9]{2}|^[0-9]|[-_#][0-9]|@.*\.", key) for key in keys)
        or all(isinstance(value, dict) and key in value.values() for key, value in entries)
    )


def _by_id(name: str, records: list[Any]) -> dict[str, Any] | None:
    if not _are_records(records):
        return None
    fields = {names.snake_case(field, "field").strip("_"): field for field in records[0]}
    own = names.singular(name)
    for candidate in ["id", f"{own}_id", f"{own}_number", "uuid", "key", "sku", "code"]:
        ids = [record.get(fields.get(candidate)) for record in records]
        if all(type(each) in (str, int) for each in ids) and len(set(map(str, ids))) == len(ids):
            return dict(zip(map(str, ids), records, strict=True))
    return None


class _Inference:
    """A field that a spec cannot name is renamed in the samples themselves."""

    def __init__(self, draft: SpecDraft, keys: Mapping[str, Mapping[str, Any]]) -> None:
        self._draft = draft
        self._keys = keys

    def shape(self, samples: Sequence[Any], name: str, *, owner: str = "", depth: int = 0) -> Shape:
        """The narrowest type that fits every sample. `owner` is the collection that they are in."""
        present = [each for each in samples if each is not None]
        shape = self._of_present(present, name, owner, depth) if present and depth < MAX_DEPTH else ANYTHING
        return shape.within("optional") if len(present) < len(samples) else shape

    def _of_present(self, samples: Sequence[Any], name: str, owner: str, depth: int) -> Shape:
        kinds = set(map(type, samples))
        if kinds == {bool}:
            return BOOL
        if kinds == {Amount}:
            return Shape("money")
        if kinds <= {int, Decimal} and not any(map(number_problem, samples)):
            return INT if kinds == {int} and decimal(name).text != "money" else decimal(name)
        if kinds == {str}:
            return self._of_texts(samples, name, owner)
        if kinds == {list}:
            items = [item for each in samples for item in each]
            return self.shape(items, names.singular(name), depth=depth + 1).within("list of")
        if kinds == {dict} and _is_map(samples):
            items = [item for each in samples for item in each.values()]
            return self.shape(items, names.singular(name), depth=depth + 1).within("map of")
        if kinds == {dict}:
            return self._draft.record(name, list(self._fields(samples, owner, depth)))
        return ANYTHING

    def _of_texts(self, samples: Sequence[str], name: str, owner: str) -> Shape:
        distinct = dict.fromkeys(samples)
        words = names.snake_case(name, "field")
        for collection, keys in self._keys.items():
            named = re.search(rf"(^|_){re.escape(names.singular(collection))}(_id)?$", words)
            is_own_id = collection == owner and list(samples) == list(keys)
            if named and not is_own_id and distinct.keys() <= keys.keys():
                return Shape(f"key of {collection}")
        if all(map(is_date, distinct)):
            return Shape("date")
        if all(map(is_datetime, distinct)):
            return Shape("datetime")
        for pattern, advice in _LOOKALIKES.items():
            if all(map(pattern.fullmatch, distinct)):
                self._draft.note(f"`{name}` seems to hold {advice}")
                break
        few = 2 <= len(distinct) <= min(_MOST_CHOICES, len(samples) / _SAMPLES_FOR_A_CHOICE)
        return one_of(distinct) if few and _CATEGORY.search(words) else TEXT

    def _fields(self, records: Sequence[dict[str, Any]], owner: str, depth: int) -> Iterator[FieldDraft]:
        columns = defaultdict(list)
        for record in records:
            for original, value in record.items():
                columns[original].append(value)
        renamed = names.renamed(columns)
        if any(original != name for original, name in renamed.items()):
            self._draft.note("some fields have new names in data/, since a spec cannot spell the old ones")
            for record in records:
                for original in list(record):
                    record[renamed[original]] = record.pop(original)
        for original, values in columns.items():
            shape = self.shape(values, renamed[original], owner=owner, depth=depth + 1)
            yield FieldDraft(
                renamed[original], original, shape.within("optional") if len(values) < len(records) else shape
            )
