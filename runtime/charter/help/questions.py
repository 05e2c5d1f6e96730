"""A spreadsheet of questions and answers."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from charter.base.errors import InputError
from charter.base.tables import Table, tables_in
from charter.base.tables.rows import Broken, Row, plain

_COLUMNS = {
    "question": ("question", "questions", "title"),
    "answer": ("answer", "answers", "body", "text"),
    "id": ("id", "article"),
    "language": ("language", "lang", "locale"),
}
_MOST_ROWS_ABOVE = 20


class FaqEntry(NamedTuple):
    place: str
    question: str
    answer: str
    id: str = ""
    language: str = ""

    @property
    def is_html(self) -> bool:
        return bool(
            re.search(r"</(p|div|li|a|b|strong|em|span|sup|sub|s|del|strike|table)>|<br ?/?>", self.answer)
        )


def read_questions(path: Path) -> Iterator[FaqEntry]:
    for table in tables_in(path):
        rows = table.rows()
        headers = (
            row for row in islice(rows, _MOST_ROWS_ABOVE) if {"question", "answer"} <= {*_columns(row)}
        )
        if not (header := next(headers, None)):
            raise InputError(f"{table}: no row names the columns; begin with the row `question,answer`")
        columns = _columns(header)
        yield from (
            _entry(table, row, columns, len(header.cells)) for row in rows if row.cells != header.cells
        )


def _entry(table: Table, row: Row, columns: dict[str, int], width: int) -> FaqEntry:
    place, texts = f"{table}: row {row.number}", row.texts()
    if any(texts[width:]):
        raise InputError(f"{place} has more cells than the header; put its text in quotes")
    for at, cell in enumerate(row.cells):
        if isinstance(cell, Broken) and at in columns.values():
            raise InputError(f"{table.place(row.number, at)} {cell.reason}")
    entry = FaqEntry(place, **{name: "".join(texts[at : at + 1]) for name, at in columns.items()})
    if not (entry.question and entry.answer):
        raise InputError(f"{place} has no {'answer' if entry.question else 'question'}")
    if not re.fullmatch(r"([a-z]{2,3}([-_]\w+)?)?", entry.language, re.IGNORECASE):
        raise InputError(f"{place}: `{entry.language[:40]}` is not a language's code, such as `es`")
    return entry


def _columns(header: Row) -> dict[str, int]:
    names = list(map(plain, header.texts()))
    found = {column: [each for each in words if each in names] for column, words in _COLUMNS.items()}
    return {column: names.index(words[0]) for column, words in found.items() if words}
