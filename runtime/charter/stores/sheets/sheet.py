"""A table as the entries of a collection."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import cached_property, partial
from itertools import starmap

from charter.base.tables import Table
from charter.base.tables.rows import Cell, Row, column_letters
from charter.stores.feeds import DataError, Entry, Feed, Misfits, merged
from charter.stores.layout import symbol_of
from charter.stores.sheets import cells, spellings
from charter.stores.sheets.cells import UnreadableCell
from charter.stores.sheets.conventions import DATES, NUMBERS, Conventions
from charter.stores.sheets.headings import Headings
from charter.stores.sheets.totals import Totals, total_problem
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import Path
from charter_dsl.context import WHOLE
from charter_dsl.stored import SheetLines
from charter_dsl.values import Value

_KINDS = {t.DATE: DATES, t.DATETIME: DATES, **dict.fromkeys(t.NUMERIC, NUMBERS)}


def rows_below(table: Table, header: Row) -> Iterator[Row]:
    """Exports that were pasted together repeat their header."""
    yield from (row for row in table.rows() if row.number > header.number and row.cells != header.cells)


class Sheet(Feed):
    def __init__(self, spec: Spec, name: str, table: Table) -> None:
        super().__init__(spec, name, str(table))
        self._table = table
        self._symbol = symbol_of(spec.locale.currency)
        self._rows_of_items: list[int] = []
        self._date_cells: dict[int, dict[bool, int]] = {}

    def place(self, row: int, path: Path) -> str:
        steps = path[1:]
        if isinstance(t.required(self.type), t.MapOf | t.ListOf) and steps:
            position, *rest = steps
            row, steps = self._rows_of_items[position] if isinstance(position, int) else row, tuple(rest)
        for field, column in self._headings.columns.items():
            if steps[: len(field)] == field:
                return self._table.place(row, column)
        return f"{self._table}: row {row}"

    def _entries(self, misfits: Misfits) -> Iterator[Entry]:
        whole = t.required(self.type)
        if isinstance(whole, t.MapOf):
            yield from self._records(misfits)
            return
        before, records = len(misfits), list(self._records(misfits))
        self._rows_of_items = [row for _, _, row in records]
        if isinstance(whole, t.ListOf):
            yield WHOLE, [value for _, value, _ in records], 0
        elif len(records) == 1:
            yield records[0]
        elif len(misfits) == before:
            misfits.add(f"{self._table}: `{self.name}` is one value, and needs one row below the headings")

    @cached_property
    def _headings(self) -> Headings:
        return Headings(self.spec, self.name, self._table, partial=self.is_patch)

    def _records(self, misfits: Misfits) -> Iterator[Entry]:
        headings = self._headings
        width, readers, build = len(headings.texts), self._readers(), self._builder()
        unnamed, date_columns = self._unnamed_columns(), self._date_columns()
        totals = Totals(rows_below(self._table, headings.row))
        for row in rows_below(self._table, headings.row):
            number, given = row
            if totals.is_total(row):
                misfits.add(f"{self._table}: {total_problem(row)}")
                continue
            if unnamed or len(given) != width:
                if problem := self._shape_problem(row, unnamed):
                    misfits.add(problem)
                    continue
                given.extend([""] * (width - len(given)))
            values = []
            for column, read in readers:
                try:
                    value = read(given[column])
                    if column in date_columns:
                        self._check_half_converted(given[column], number, column)
                    values.append(value)
                except UnreadableCell as error:
                    misfits.add(f'{self._table.place(number, column)} ("{headings.texts[column]}") {error}')
            if len(values) == len(readers):
                yield WHOLE if headings.key is None else values.pop(), build(values), number
        self._check_merged_cells(misfits)

    def _readers(self) -> list[tuple[int, cells.Reader]]:
        """Each field's column with the way to read it, and then the key's."""
        headings = self._headings
        columns = [(column, headings.types[field]) for field, column in headings.columns.items()]
        kinds = {column: _KINDS[each] for column, type in columns if (each := _single(type)) in _KINDS}
        lines = self.spec.sheets.get(self.name, SheetLines())
        rows = partial(rows_below, self._table, headings.row)
        conventions = Conventions(self.name, lines, kinds, rows, self._symbol)
        for column, type in columns:
            try:
                if _single(type) == t.MONEY and self._symbol:
                    cells.check_currency(spellings.symbols(headings.texts[column]), self._symbol)
            except UnreadableCell as error:
                raise DataError(
                    f"{self._table.place(headings.row.number, column)}: this column {error}"
                ) from None

        def reader(column: int, type: t.Type) -> tuple[int, cells.Reader]:
            read = cells.reader(type, partial(conventions.settle, column), self._symbol)
            return column, partial(_key, read) if column == headings.key else read

        return list(starmap(reader, columns if headings.key is None else [*columns, (headings.key, t.TEXT)]))

    def _builder(self) -> Callable[[list[Value]], Value]:
        """Makes a record of its fields' values. Only in a patch does an empty cell give a field."""
        fields, types, item = [*self._headings.columns], self._headings.types, self._headings.item
        if self.is_patch:
            return partial(_nested, fields)
        is_flat = all(len(each) == 1 and not isinstance(t.required(types[each]), t.Record) for each in fields)
        if is_flat and isinstance(item, t.Record):
            return partial(_flat, [name for (name,) in fields])
        return lambda values: merged(None, _nested(fields, values), item)

    def _date_columns(self) -> set[int]:
        """The columns in which Excel may have turned texts into dates."""
        headings = self._headings
        fields = headings.columns if self._table.is_workbook else ()
        return {headings.columns[f] for f in fields if t.required(headings.types[f]) in (t.DATE, t.DATETIME)}

    def _check_half_converted(self, cell: Cell, row: int, column: int) -> None:
        """Excel in another country swaps day and month where it can, and leaves other dates as text."""
        if isinstance(cell, date) or spellings.hides_order(str(cell)):
            first = self._date_cells.setdefault(column, {})
            first.setdefault(isinstance(cell, date), row)
            if len(first) == 2 and row in first.values():
                held, typed = (f"{column_letters(column)}{first[each]}" for each in (True, False))
                raise UnreadableCell(
                    f"is in a column that holds {held} as a date but {typed} as text, so Excel may have "
                    "swapped days and months; check the column, and make all of it dates"
                )

    def _unnamed_columns(self) -> list[int]:
        """The columns with no heading, except any before the first heading, which only number the rows."""
        texts = self._headings.texts
        return [column for column, heading in enumerate(texts) if not heading and any(texts[:column])]

    def _shape_problem(self, row: Row, unnamed: list[int]) -> str | None:
        width, length = len(self._headings.texts), len(row.cells)
        if not self._table.is_workbook and (length > width or any(self._headings.texts[length:])):
            cause = "quote a value that holds the separator" if length > width else "is it cut short?"
            return f"{self._table}: row {row.number} has {length} cells under {width} headings; {cause}"
        for column in *unnamed, *range(width, length):
            if column < length and row.cells[column] != "":
                return f"{self._table.place(row.number, column)} has a value, but its column has no heading"
        return None

    def _check_merged_cells(self, misfits: Misfits) -> None:
        used = {*self._headings.columns.values(), self._headings.key}
        for left, top, right, bottom in self._table.merged:
            if top > self._headings.row.number and not used.isdisjoint(range(left - 1, right)):
                misfits.add(
                    f"{self._table.place(top, left - 1)} is merged to {column_letters(right - 1)}{bottom}, "
                    "which leaves the others empty; unmerge them, and give each its value"
                )


def _single(type: t.Type) -> t.Type:
    inner = t.required(type)
    return t.required(inner.item) if isinstance(inner, t.ListOf) else inner


def _key(read: cells.Reader, cell: Cell) -> Value:
    if (key := read(cell)) is None or key == "":
        raise UnreadableCell("is empty, and each row needs a key")
    return key


def _flat(names: list[str], values: list[Value]) -> Value:
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}


def _nested(fields: list[tuple[str, ...]], values: list[Value]) -> Value:
    if () in fields:
        return values[fields.index(())]
    record: dict[str, Value] = {}
    for (*outer, last), value in zip(fields, values, strict=True):
        holder = record
        for name in outer:
            holder = holder.setdefault(name, {})
        holder[last] = value
    return record
