"""One table, wherever it is kept."""

from collections.abc import Iterator
from pathlib import Path

from charter.base.errors import InputError
from charter.base.tables import delimited
from charter.base.tables.rows import Row, column_letters

WORKBOOKS = (".xlsx", ".xlsm")
ENDINGS = (".csv", ".tsv", *WORKBOOKS)


class Table:
    """A CSV file, or a tab of a workbook. Without `tab`, the workbook must have only one."""

    def __init__(self, path: Path, tab: str | None = None) -> None:
        self.path = path
        self.tab = tab
        self.is_workbook = path.suffix.lower() in WORKBOOKS
        self.merged: list[tuple[int, int, int, int]] = []
        """The first column and row of each range of merged cells, and the last, once all rows are read."""

    def __str__(self) -> str:
        return f'{self.path}, tab "{self.tab}"' if self.tab else str(self.path)

    def place(self, row: int, column: int) -> str:
        return f"{self}: cell {column_letters(column)}{row}"

    def rows(self) -> Iterator[Row]:
        """The rows that hold anything. Each call reads the file afresh."""
        try:
            found = self._workbook_rows() if self.is_workbook else delimited.rows(self.path)
            yield from (row for row in found if row.cells.count("") < len(row.cells))
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror or error}") from None

    def _workbook_rows(self) -> Iterator[Row]:
        from charter.base.tables import workbook

        tabs = [self.tab] if self.tab else workbook.tabs(self.path)
        if len(tabs) > 1:
            raise InputError(f"{self.path}: it has several tabs ({', '.join(tabs)}); keep only one")
        self.merged = []
        for tab in tabs:
            yield from workbook.rows(self.path, tab, self.merged)


def tables_in(path: Path) -> list[Table]:
    if path.suffix.lower() not in WORKBOOKS:
        return [Table(path)]
    # Importing openpyxl takes longer than reading most CSV files.
    from charter.base.tables import workbook

    try:
        return [Table(path, tab) for tab in workbook.tabs(path)]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
