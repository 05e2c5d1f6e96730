"""Whether 01/02/2026 is in January, and 1.234 over a thousand: the spec says, or the file shows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from charter.base.tables.rows import Row, column_letters
from charter.stores.sheets import spellings
from charter.stores.sheets.cells import REMEMBERED_CELLS, UnreadableCell
from charter_dsl.stored import SheetLines

DATES, NUMBERS = "dates", "numbers"


class Conventions:
    def __init__(
        self,
        name: str,
        lines: SheetLines,
        kinds: Mapping[int, str],
        rows: Callable[[], Iterable[Row]],
        symbol: str,
    ) -> None:
        """`kinds` has DATES or NUMBERS by column. `rows` is called only if a cell is ambiguous."""
        self._name = name
        self._said = {DATES: lines.dates, NUMBERS: lines.numbers}
        self._kinds = kinds
        self._rows = rows
        self._symbol = symbol
        self._evidence: dict[str, Mapping[int | str, dict[str, str]]] = {}

    def settle(self, column: int, readings: Mapping[str, Any]) -> Any:
        kind = self._kinds[column]
        if said := self._said[kind]:
            if said not in readings:
                raise UnreadableCell(f'is not written as the spec says, with {kind} like "{said}"')
            return readings[said]
        first, *others = readings.values()
        if not others or others == [first]:
            return first
        if kind not in self._evidence:
            self._evidence[kind] = self._survey(kind)
        shown = self._evidence[kind][column] or self._evidence[kind][kind]
        if len(shown) == 1:
            return readings[next(iter(shown))]
        doubt = f"could be {first} or {others[0]}"
        if shown:
            raise UnreadableCell(
                f"{doubt}, since {' and '.join(shown.values())} are written in different ways"
            )
        lines = " or ".join(f'`{kind} like "{convention}"`' for convention in readings)
        raise UnreadableCell(f"{doubt}; in the spec, say {lines} in `spreadsheet {self._name} {{ }}`")

    def _survey(self, kind: str) -> Mapping[int | str, dict[str, str]]:
        """For each column of a kind, and for the kind, the first cell that only one convention allows."""

        @lru_cache(REMEMBERED_CELLS)
        def only_convention(cell: str) -> str | None:
            readings = spellings.dates(cell) if kind == DATES else spellings.numbers(cell, self._symbol)
            return next(iter(readings)) if len(readings) == 1 else None

        shown: dict[int | str, dict[str, str]] = defaultdict(dict)
        columns = [column for column, each in self._kinds.items() if each == kind]
        for number, cells in self._rows():
            for column in columns:
                if column >= len(cells) or not isinstance(cell := cells[column], str):
                    continue
                if (convention := only_convention(cell)) and convention not in shown[column]:
                    shown[column][convention] = f"{column_letters(column)}{number} ({cell})"
                    shown[kind].setdefault(convention, shown[column][convention])
        return shown
