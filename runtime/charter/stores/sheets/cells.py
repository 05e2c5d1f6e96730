"""One cell as a value of its column's type, or the reason why it cannot be read with certainty."""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from charter.base import exactjson
from charter.base.tables.rows import Broken, Cell, Figure
from charter.stores.sheets import spellings
from charter_dsl import types as t
from charter_dsl.values import Value, round_to

Reader = Callable[[Cell], Value]
"""Raises UnreadableCell."""
Settle = Callable[[Mapping[str, Any]], Any]
"""Picks among what a text means under each convention."""

TRUTHS = {
    **dict.fromkeys(["true", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "是"], True),
    **dict.fromkeys(["false", "no", "n", "falsch", "nein", "faux", "non", "falso", "否"], False),
}
_ERROR = re.compile(r"#(N/A|NV|#+|[A-ZÄ¡¿/0]+[!?])|Err:5[0-9]{2}")
_SHORTENED = re.compile(r"[0-9]([.,][0-9]{1,5})?E\+(1[1-9]|[2-9][0-9])")
_SHORT_YEAR = re.compile(r"[0-9]{1,2}[-./ ]\w+[-./ ][0-9]{2}(?![0-9])")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_MASK_PARTS = re.compile(r'"([^"]*)"|\\(.)|([-+() ])|(0)')
_PLAIN_FORMAT = re.compile(r"General|@|(?:#,##)?0(?:\.(0+))?")
_NULLS = "NULL", "\\N"
_REMARKABLE = re.compile(
    "|".join(["", _ERROR.pattern, _SHORTENED.pattern, _KEPT_AS_TEXT.pattern, *map(re.escape, _NULLS)])
)
"""Every text that does not simply stand for itself."""
REMEMBERED_CELLS = 2**14
_EXACT_DIGITS = 10**15
_AS_TEXT = "format the column as text, and enter its values again"


class UnreadableCell(Exception):
    """Its text finishes a sentence about the cell."""


def reader(type: t.Type, settle: Settle, symbol: str) -> Reader:
    """Compiles the reading of one column. `symbol` is that of the spec's currency."""
    wanted = t.required(type)
    convert = _converter(wanted, settle, symbol)
    is_text, is_remarkable = convert is text, _REMARKABLE.fullmatch

    def read(cell: Cell) -> Value:
        if isinstance(cell, str) and not is_remarkable(cell):
            return cell if is_text else convert(cell)
        if cell == "":
            return {t.ListOf: [], t.MapOf: {}}.get(type.__class__)
        if isinstance(cell, Broken):
            raise UnreadableCell(cell.reason)
        if isinstance(cell, str) and _ERROR.fullmatch(cell):
            raise UnreadableCell(f"is the error {cell}")
        if cell in _NULLS and not isinstance(wanted, t.Choice):
            raise UnreadableCell(f"is {cell}; leave a cell empty if it has no value")
        return convert(cell)

    return read


def _converter(type: t.Type, settle: Settle, symbol: str) -> Reader:
    match type:
        case t.Simple("int" | "number" | "money"):
            return partial(_number, settle, symbol if type == t.MONEY else None)
        case t.Simple("date" | "datetime"):
            return lru_cache(REMEMBERED_CELLS, typed=True)(partial(_date, settle, type == t.DATETIME))
        case t.Simple("bool"):
            return _truth
        case t.Simple("anything"):
            return _anything
        case t.Choice(values):
            return partial(_choice, values)
        case t.ListOf(item) if not t.is_container(item):
            return partial(_list, reader(item, settle, symbol))
        case t.ListOf() | t.MapOf() | t.Record():
            return _json
    return text


def text(cell: Cell) -> str:
    match cell:
        case str() if _SHORTENED.fullmatch(cell):
            raise UnreadableCell(f"is {cell}, a long number that has lost its digits; {_AS_TEXT}")
        case str():
            return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell
        case Figure():
            return _as_shown(cell)
        case bool():
            return str(cell).upper()
        case time():
            return cell.isoformat("seconds" if cell.second else "minutes")
    raise UnreadableCell(
        f"is held as the date {cell}, where text is needed; declare it `date`, or {_AS_TEXT}"
    )


def format_symbols(format: str) -> str:
    """The currency that a workbook's number format shows. `[$€-407]` is a euro sign, with no dollar."""
    return "".join(re.findall(r"\[\$([^-\]]*)", format)[:1]) or spellings.symbols(format.replace("[$", ""))


def check_currency(shown: str, symbol: str) -> None:
    if shown and shown not in symbol:
        own = f"the spec's currency is {symbol}" if symbol else "the spec has no `currency` line that says so"
        raise UnreadableCell(f"is in {shown}, but {own}")


def _as_shown(figure: Figure) -> str:
    """A postcode is often the number 1234, with a format that shows it as 01234."""
    if abs(figure.value) >= _EXACT_DIGITS:
        raise UnreadableCell(f"is a number of more than 15 digits, of which Excel keeps only 15; {_AS_TEXT}")
    if plain := _PLAIN_FORMAT.fullmatch(figure.format):
        return f"{round_to(figure.value, len(plain[1])):f}" if plain[1] else str(figure)
    parts = list(_MASK_PARTS.finditer(figure.format))
    zeros = sum(part[4] is not None for part in parts)
    if not zeros or "".join(part[0] for part in parts) != figure.format or not str(figure).isdigit():
        raise UnreadableCell(f"is the number {figure} in the format {figure.format}, not text; {_AS_TEXT}")
    digits = str(figure).zfill(zeros)
    spare = len(digits) - zeros + 1
    pieces = iter([digits[:spare], *digits[spare:]])
    return "".join(next(pieces) if part[4] else "".join(part.groups("")) for part in parts)


def _anything(cell: Cell) -> Value:
    if isinstance(cell, Figure | bool):
        return cell.value if isinstance(cell, Figure) else cell
    return cell.isoformat() if isinstance(cell, date) else text(cell)


def _number(settle: Settle, symbol: str | None, cell: Cell) -> Decimal:
    if isinstance(cell, Figure):
        if "%" in re.sub(r'"[^"]*"|\\.', "", cell.format):
            raise _percentage(f"{cell.value.scaleb(2):f}%")
        if symbol is not None:
            check_currency(format_symbols(cell.format), symbol)
        return cell.value
    if not isinstance(cell, str):
        raise UnreadableCell(f"is {cell}, not a number")
    if not (readings := spellings.numbers(cell, symbol or "")):
        if symbol is not None:
            check_currency(spellings.symbols(cell), symbol)
        raise _percentage(cell) if cell.endswith("%") else UnreadableCell(f"is {_quoted(cell)}, not a number")
    if cell[0] == "0" and cell[1:].isdigit():
        raise UnreadableCell(f"is {cell}, and a number would lose its leading zero; declare the field `text`")
    if "E" in cell and _SHORTENED.fullmatch(cell):
        raise UnreadableCell(f"is {cell}, a long number that has lost its digits; save it in full")
    number: Decimal = settle(readings)
    return number


def _percentage(shown: str) -> UnreadableCell:
    return UnreadableCell(
        f"is {_quoted(shown)}; write a percentage as the plain number that the spec expects"
    )


def _date(settle: Settle, with_time: bool, cell: Cell) -> str:
    if isinstance(cell, date):
        value = cell
    elif isinstance(cell, str) and (readings := spellings.dates(cell)):
        value = settle(readings)
    elif isinstance(cell, Figure) or spellings.numbers(str(cell)):
        raise UnreadableCell(f"is the number {cell}, not a date; format the column as dates")
    elif _SHORT_YEAR.match(str(cell)):
        raise UnreadableCell(f"is {_quoted(cell)}, which has no century; write its year with four digits")
    else:
        raise UnreadableCell(
            f"is {_quoted(cell)}, not a date; write it like 2026-03-01{' 09:30' * with_time}"
        )
    if with_time and not isinstance(value, datetime):
        raise UnreadableCell(f"is {cell}, with no time of day; add one, or declare the field `date`")
    if with_time or not isinstance(value, datetime):
        return value.isoformat()
    if value.timetz() != time():
        raise UnreadableCell(f"is {cell}, and a date would lose its time; declare the field `datetime`")
    return value.date().isoformat()


def _truth(cell: Cell) -> bool:
    word = str(cell).lower()
    if (truth := TRUTHS.get(word, {"1": True, "0": False}.get(word))) is None:
        raise UnreadableCell(f"is {_quoted(cell)}, not yes or no")
    return truth


def _choice(values: tuple[str, ...], cell: Cell) -> str:
    written = text(cell)
    alike = [] if written in values else [each for each in values if each.casefold() == written.casefold()]
    return alike[0] if len(alike) == 1 else written


def _list(read_item: Reader, cell: Cell) -> Value:
    return _json(cell) if str(cell).startswith("[") else list(map(read_item, _items(cell)))


def _items(cell: Cell) -> list[Cell]:
    if not isinstance(cell, str):
        return [cell]
    items: list[Cell] = [each.strip() for each in re.split("[;\n]", cell) if each.strip()]
    if items == [cell] and "," in cell:
        raise UnreadableCell(
            f"is {_quoted(cell)}, which could be one item or several; put `;` after each item"
        )
    return items


def _json(cell: Cell) -> Value:
    try:
        return exactjson.loads(str(cell))
    except ValueError as error:
        raise UnreadableCell(f"must hold its records as JSON, and does not: {error}") from None


def _quoted(cell: Cell) -> str:
    return exactjson.dumps(str(cell)[:60])
