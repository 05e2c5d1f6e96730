"""Tells a row that adds up the others from a record with a name such as "Total Fitness"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from babel.numbers import is_currency

from charter.base.tables.rows import Cell, Figure, Row
from charter.stores.sheets import spellings
from charter_dsl.stored import DECIMAL_COMMA, DECIMAL_POINT

_TOTAL = re.compile(
    r"(?<![^\W_])(?:(?:grand |sub[- ]?|sous-)?(?:totals?|totale?s?|totaux|totaal)|sum|suma|somme"
    r"|(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt(?:betrag)?)(?![^\W_])|[合总小][计計]",
    re.IGNORECASE,
)
_STEMS = re.compile("tota|sum|somme|gesamt|计|計")
"""Each of those words has one of these, which are much quicker to look for."""
_QUALIFIER = re.compile(r"(19|20)[0-9]{2}|q[1-4]|net(to)?|gross|brutto|due|amount|all|vat|incl|excl|ttc|ht")
_WORD = re.compile(r"[^\W_]+")
_ROUNDING = Decimal("0.01")

_Place = tuple[int, str]
"""A column, and a convention for reading its numbers."""


class _Sums:
    def __init__(self) -> None:
        self._sums: dict[_Place, Decimal] = defaultdict(Decimal)
        self._terms: Counter[_Place] = Counter()

    def add(self, numbers: dict[_Place, Decimal]) -> None:
        for place, number in numbers.items():
            self._sums[place] += number
            self._terms[place] += bool(number)

    def columns_met(self, numbers: dict[_Place, Decimal], least_terms: int) -> set[int]:
        return {
            place[0]
            for place, number in numbers.items()
            if number and self._terms[place] >= least_terms and abs(self._sums[place] - number) <= _ROUNDING
        }


class Totals:
    """Ask it about a table's rows in their order."""

    def __init__(self, rows: Iterator[Row]) -> None:
        """`rows` are the same ones again. They are only read if one has a word such as `Total`."""
        self._rows = rows
        self._whole, self._group = _Sums(), _Sums()
        self._previous: dict[_Place, Decimal] = {}

    def is_total(self, row: Row) -> bool:
        text = "\n".join(map(str, row.cells))
        if not (_STEMS.search(text.casefold()) and _TOTAL.search(text)):
            return False
        label, *remarks = [str(cell) for cell in row.filled() if not _readings(cell)]
        if not _TOTAL.search(label):
            return False
        for above in self._rows:
            if above.number == row.number:
                break
            self._count(above)
        says_no_more = all(
            _QUALIFIER.fullmatch(word.lower()) or is_currency(word)
            for word in _WORD.findall(_TOTAL.sub(" ", label))
        )
        stands_alone = says_no_more and not remarks and label == str(row.filled()[0])
        if stands_alone or self._adds_up(row, is_named=says_no_more, remarks=len(remarks), label=label):
            self._group = _Sums()
            return True
        self._count(row)
        return False

    def _adds_up(self, row: Row, *, is_named: bool, remarks: int, label: str) -> bool:
        """The more that a row looks like a record, the more it takes."""
        numbers = _numbers(row)
        least_terms = 1 if is_named or label.lower().startswith(("sub", "sous", "zwischen")) else 2
        met = self._whole.columns_met(numbers, least_terms) | self._group.columns_met(numbers, least_terms)
        if is_named:
            return bool(met)
        # Rows that are numbered 1, 2 and 3 add up by chance.
        met -= {
            place[0] for place, number in numbers.items() if number == 3 and self._previous.get(place) == 2
        }
        return bool(met) and remarks <= len(met) and 2 * len(met) >= len({column for column, _ in numbers})

    def _count(self, row: Row) -> None:
        self._previous = _numbers(row)
        self._whole.add(self._previous)
        self._group.add(self._previous)


def total_problem(row: Row) -> str:
    name = next(text for text in row.texts() if _TOTAL.search(text))[:60]
    return f'row {row.number} adds up the others ("{name}"), and is not a record; remove it'


def _numbers(row: Row) -> dict[_Place, Decimal]:
    return {
        (column, convention): number
        for column, cell in enumerate(row.cells)
        for convention, number in _readings(cell).items()
    }


def _readings(cell: Cell) -> dict[str, Decimal]:
    if isinstance(cell, Figure):
        return dict.fromkeys((DECIMAL_POINT, DECIMAL_COMMA), cell.value)
    return spellings.numbers(str(cell), spellings.symbols(str(cell)))
