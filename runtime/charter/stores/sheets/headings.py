"""Which row of a table names its columns, and which field each column fills."""

from collections.abc import Iterator
from itertools import islice

from charter.base.tables import Table
from charter.base.tables.rows import Row, column_letters, plain
from charter.stores.feeds import DataError
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.stored import SheetLines

Field = tuple[str, ...]
"""A path within a record. It is empty where a row is a single value."""

MOST_ROWS_ABOVE = 50


class NoHeadings(DataError):
    """No row of the table names any of the collection's columns."""


def key_headings(name: str) -> list[str]:
    """The headings that mark a map's keys without a `key` line, as `plain` writes them."""
    return ["id", "key", *(one + word for one in _singulars(name) for word in ("id", "number", "no"))]


def has_headings(spec: Spec, name: str, table: Table) -> bool:
    """Whether the table is meant for the collection, rightly or not."""
    try:
        Headings(spec, name, table, partial=True)
    except DataError as error:
        return not isinstance(error, NoHeadings)
    return True


class Headings:
    def __init__(self, spec: Spec, name: str, table: Table, *, partial: bool) -> None:
        """With `partial`, even a required field may have no column. Raises DataError."""
        self._changes = spec.changes
        self._name = name
        self._table = table
        self._lines = spec.sheets.get(name, SheetLines())
        whole = t.required(spec.data[name].type)
        self.item = whole.item if isinstance(whole, t.MapOf | t.ListOf) else whole
        self.types = dict(_fields(self.item, ()))
        self._is_map = isinstance(whole, t.MapOf)
        self._keys = [plain(self._lines.key)] if self._lines.key else key_headings(name) * self._is_map
        self._exact = {heading: field for field in self.types for heading in self._names_of(field)}
        self._exact |= {heading: tuple(path.split(".")) for heading, path in self._lines.columns.items()}
        self._loose = {plain(heading): field for heading, field in self._exact.items()}
        self.row = self._find_row()
        self.texts = self.row.texts()
        self.key = self._find_key() if self._is_map else None
        self.columns: dict[Field, int] = {}
        self._assign(partial)

    def _names_of(self, field: Field) -> list[str]:
        if not field:
            return ["value", self._name, *_singulars(self._name)]
        last = [*self._changes.former_names(self._place(field)), field[-1]]
        return (
            [f"{outer}.{each}" for outer in self._names_of(field[:-1]) for each in last]
            if field[1:]
            else last
        )

    def _place(self, field: Field) -> str:
        return ".".join((self._name, *field))

    def _field_of(self, heading: str) -> Field | None:
        return self._exact.get(heading, self._loose.get(plain(heading)))

    def _is_ignored(self, heading: str) -> bool:
        return heading in self._lines.ignored or (
            heading not in self._exact and plain(heading) in map(plain, self._lines.ignored)
        )

    def _find_row(self) -> Row:
        def score(row: Row) -> int:
            return sum(
                self._field_of(each) is not None or plain(each) in self._keys for each in set(row.texts())
            )

        head = list(islice(self._table.rows(), MOST_ROWS_ABOVE))
        if not head:
            raise NoHeadings(f"{self._table}: the file is empty")
        if not score(best := max(head, key=score)):
            wanted = ", ".join(".".join(field) or "value" for field in self.types)
            raise NoHeadings(
                f"{self._table}: no row names the columns of `{self._name}` ({wanted}); add one, or "
                + self._advice('column "Its heading" as its_field')
            )
        for row in head[: head.index(best)]:
            if _looks_like_a_record(row, best):
                raise DataError(
                    f"{self._table}: row {row.number} looks like a record, but is above the headings in "
                    f"row {best.number}; move it below them, or remove it"
                )
        return best

    def _find_key(self) -> int:
        found = [
            column
            for column, heading in enumerate(self.texts)
            if plain(heading) in self._keys and not self._is_ignored(heading)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"{self._listed(found)} could each hold the keys"
        else:
            problem = f'no column is called "{self._lines.key or "id"}", to hold the keys'
        raise self._error(f"{problem} of `{self._name}`; " + self._advice('key "Its heading"'))

    def _assign(self, partial: bool) -> None:
        spare = []
        for column, heading in enumerate(self.texts):
            if not heading or self._is_ignored(heading):
                continue
            if (field := self._field_of(heading)) is None or (column == self.key and not field):
                spare += [column] * (column != self.key)
            elif field not in self.types:
                raise self._error(f'"{heading}" cannot fill a field inside a list or a map')
            elif (twin := self._column_around(field, either_way=True)) is not None:
                raise self._error(f"{self._listed([twin, column])} would both fill `{self._place(field)}`")
            else:
                self.columns[field] = column
        if () in self.types and not self.columns and len(spare) == 1:
            self.columns[()] = spare.pop()
        leaves = (field for field, type in self.types.items() if not isinstance(t.required(type), t.Record))
        unfilled = [field for field in leaves if self._column_around(field) is None]
        if lacking := [field for field in unfilled if spare or not (partial or self._may_lack(field))]:
            raise self._lacking(lacking, spare)

    def _column_around(self, field: Field, *, either_way: bool = False) -> int | None:
        """That of the field, or of a record that it is in."""
        for other, column in self.columns.items():
            if field[: len(other)] == other or (either_way and other[: len(field)] == field):
                return column
        return None

    def _may_lack(self, field: Field) -> bool:
        steps = [field[:length] for length in range(1, len(field) + 1)]
        return any(
            isinstance(self.types[each], t.Optional) or self._place(each) in self._changes.filled
            for each in steps
        )

    def _lacking(self, fields: list[Field], spare: list[int]) -> DataError:
        """Even an optional field: under another heading, all its values would be lost in silence.

        Which field a column fills is never guessed, since a wrong guess would be followed.
        """
        paths = " or ".join(f"`{'.'.join(field) or 'value'}`" for field in fields)
        if not spare:
            return self._error(f"there is no column for {paths}")
        heading = self.texts[spare[0]]
        return self._error(
            f"there is no column for {paths}, and no field for {self._listed(spare)}; "
            + self._advice(f'column "{heading}" as its_field` or `ignore "{heading}"')
        )

    def _listed(self, columns: list[int]) -> str:
        return " and ".join(f'"{self.texts[each]}" (column {column_letters(each)})' for each in columns[:8])

    def _advice(self, line: str) -> str:
        return f"in the spec, say `{line}` in `spreadsheet {self._name} {{ }}`"

    def _error(self, message: str) -> DataError:
        return DataError(f"{self._table}: row {self.row.number}: {message}")


def _fields(type: t.Type, path: Field) -> Iterator[tuple[Field, t.Type]]:
    record = t.required(type)
    if path or not isinstance(record, t.Record):
        yield path, type
    if isinstance(record, t.Record):
        for name, field in record.fields.items():
            yield from _fields(field.type, (*path, name))


def _looks_like_a_record(row: Row, header: Row) -> bool:
    """As when a table has been sorted together with its headings."""
    filled = row.filled()
    is_wide = len(filled) > max(2, len(header.filled()) / 2)
    return is_wide and any(character.isdigit() for cell in filled for character in str(cell))


def _singulars(name: str) -> list[str]:
    word = plain(name)
    return [word.removesuffix(end) + new for end, new in [("s", ""), ("es", ""), ("ies", "y")]]
