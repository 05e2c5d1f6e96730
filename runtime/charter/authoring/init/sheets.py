"""A spreadsheet as sample records, with the lines that a spec needs to read it in the same way."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from charter.authoring.init import names
from charter.authoring.init.draft import SpecDraft, quoted
from charter.base.errors import InputError
from charter.base.tables import Table
from charter.base.tables.rows import Cell, Figure, Row, plain
from charter.stores.sheets import cells, spellings
from charter.stores.sheets.cells import UnreadableCell
from charter.stores.sheets.conventions import DATES, NUMBERS, Conventions
from charter.stores.sheets.headings import MOST_ROWS_ABOVE, key_headings
from charter.stores.sheets.sheet import rows_below
from charter.stores.sheets.totals import Totals, total_problem
from charter_dsl import types as t
from charter_dsl.stored import DECIMAL_COMMA, DECIMAL_POINT, SheetLines

_LABEL = re.compile(r"(^|_)(id|no|nr|number|code|sku|zip|plz|phone|ref|isbn|ean)$|(postcode|nummer)$")
_NOT_A_QUANTITY = re.compile(r"\+.*|[0-9]{12,}")


class Amount(Decimal):
    """A number that was written with a currency's sign."""


def read_sheet(draft: SpecDraft, name: str, table: Table) -> dict[str, Any] | list[Any]:
    """The records, by key if a column can serve as one."""
    header = _header(table)
    rows = list(rows_below(table, header))
    if not rows:
        raise InputError(f"{table}: there are no rows below the headings, to draft types from")
    if total := next(filter(Totals(iter(rows)).is_total, rows), None):
        raise InputError(f"{table}: {total_problem(total)}")
    if header.number > 1:
        draft.note(f"the fields of `{name}` are named after row {header.number} of {table}")
    headings = {column: text for column, text in enumerate(header.texts()) if text}
    if len(set(headings.values())) < len(headings):
        raise InputError(f"{table}: row {header.number}: two columns have the same heading; rename one")
    sample = _Sample(draft, name, table, rows, headings)
    key = sample.key_column()
    lines, columns = [], dict[str, list[Any]]()
    if key is not None and sample.usual_keys != [key]:
        lines.append(f"key {quoted(headings[key])}")
    for column, heading in headings.items():
        field = names.unused(names.snake_case(heading, "field"), columns)
        try:
            columns[field] = sample.texts(column) if column == key else sample.values(column, field)
        except UnreadableCell as error:
            draft.note(f'the column "{heading}" is left out: {error}')
            lines.append(f"ignore {quoted(heading)}")
            continue
        if [*map(plain, headings.values())].count(plain(field)) != 1 or plain(field) != plain(heading):
            lines.append(f"column {quoted(heading)} as {field}")
    draft.sheets[name] = lines
    records = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return records if key is None else dict(zip(sample.texts(key), records, strict=True))


def _header(table: Table) -> Row:
    """The first row that is as full as any. A column that only numbers the rows may lack a heading."""
    head = list(islice(table.rows(), MOST_ROWS_ABOVE))
    if not head:
        raise InputError(f"{table}: the file is empty")
    most = max(len(row.filled()) for row in head)
    header = next(row for row in head if len(row.filled()) + (most > 2 and row.cells[0] == "") >= most)
    texts = [*map(str, header.filled())]
    if any(spellings.dates(each) or (spellings.numbers(each) and len(each) != 4) for each in texts):
        raise InputError(f"{table}: row {header.number} holds values, and no row above it names every column")
    return header


class _Sample:
    def __init__(
        self, draft: SpecDraft, name: str, table: Table, rows: Sequence[Row], headings: dict[int, str]
    ) -> None:
        self._draft = draft
        self._name = name
        self._table = table
        self._rows = rows
        self._headings = headings
        self.usual_keys = [column for column, text in headings.items() if plain(text) in key_headings(name)]
        self._kinds = {column: self._kind(column) for column in headings}

    def key_column(self) -> int | None:
        first = next(iter(self._headings))
        for column in *self.usual_keys, first:
            try:
                keys = self.texts(column)
            except UnreadableCell:
                continue
            is_named = column in self.usual_keys or _LABEL.search(
                names.snake_case(self._headings[column], "")
            )
            looks_right = all(re.fullmatch(r"[^\W\d]+[-_#/]?[0-9][-\w]*", key or "") for key in keys)
            if all(keys) and len(set(keys)) == len(keys) and (is_named or looks_right):
                return column
        self._draft.note(f"`{self._name}` is a list, since no column has a different id in each row")
        return None

    def texts(self, column: int) -> list[Any]:
        return self._read(column, t.TEXT)

    def values(self, column: int, field: str) -> list[Any]:
        """The column, as the narrowest type that is certain. Raises UnreadableCell if not even text is."""
        filled = self._filled(column)
        if filled and all(str(cell).lower() in cells.TRUTHS for cell in filled):
            return self._read(column, t.BOOL)
        try:
            if self._kinds[column] == DATES:
                return self._dates(column)
            if (
                self._kinds[column] == NUMBERS
                and not _LABEL.search(field)
                and not any(map(_is_label, filled))
            ):
                return self._numbers(column)
        except UnreadableCell as error:
            self._draft.note(f"`{field}` is `text`, because {error}")
        return self.texts(column)

    def _dates(self, column: int) -> list[Any]:
        try:
            return self._read(column, t.DATE)
        except UnreadableCell:
            if ":" not in "".join(map(str, self._filled(column))):
                raise
        return self._read(column, t.DATETIME)

    def _numbers(self, column: int) -> list[Any]:
        marked = next((cell for cell in self._filled(column) if _symbol(cell)), None)
        if marked is None:
            values = self._read(column, t.NUMBER)
            is_whole = all(each is None or int(each.as_tuple().exponent) >= 0 for each in values)
            return [None if each is None else int(each) for each in values] if is_whole else values
        symbol = self._draft.currency.strip("123456., ") or _symbol(marked)
        values = self._read(column, t.MONEY, symbol)
        form = DECIMAL_COMMA if re.search(r",[0-9]{2}(?![0-9])", str(marked)) else DECIMAL_POINT
        sample = f"{form} {symbol}" if str(marked).endswith(symbol) else symbol + form
        self._draft.currency = self._draft.currency or sample
        return [None if each is None else Amount(each) for each in values]

    def _read(self, column: int, type: t.Type, symbol: str = "") -> list[Any]:
        kinds = {each: kind for each, kind in self._kinds.items() if kind}
        conventions = Conventions(self._name, SheetLines(), kinds, lambda: self._rows, symbol)
        read = cells.reader(type, partial(conventions.settle, column), symbol)
        values = []
        for row in self._rows:
            try:
                cell = row.cells[column] if column < len(row.cells) else ""
                values.append(read(cell))
            except UnreadableCell as error:
                raise UnreadableCell(f"{self._table.place(row.number, column)} {error}") from None
        return values

    def _filled(self, column: int) -> list[Cell]:
        return [
            row.cells[column] for row in self._rows if column < len(row.cells) and row.cells[column] != ""
        ]

    def _kind(self, column: int) -> str:
        """What at least half of its first cells look like."""
        texts = [*map(str, self._filled(column)[:100])]
        looks = {
            DATES: sum(bool(spellings.dates(each)) for each in texts),
            NUMBERS: sum(bool(spellings.numbers(each, spellings.symbols(each))) for each in texts),
        }
        return next((kind for kind, count in looks.items() if count and 2 * count >= len(texts)), "")


def _symbol(cell: Cell) -> str:
    return cells.format_symbols(cell.format) if isinstance(cell, Figure) else spellings.symbols(str(cell))


def _is_label(cell: Cell) -> bool:
    """Digits that nobody would add up: a postcode, a telephone number or a barcode."""
    text = str(cell)
    is_padded = cell.format.startswith("00") if isinstance(cell, Figure) else re.fullmatch("0[0-9]+", text)
    return bool(is_padded or _NOT_A_QUANTITY.fullmatch(text))
