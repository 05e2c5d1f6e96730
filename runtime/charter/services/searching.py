"""Conditions that narrow a search to the rows which a look-up might read as equal to a value."""

from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from charter.services.columns import SqlColumn
from charter_dsl import types as t
from charter_dsl.patterns import bare
from charter_dsl.values import Value

_Test = sa.ColumnElement[bool]


def could_match(column: SqlColumn, clause: sa.ColumnClause[Any], value: Value) -> _Test:
    """Holds wherever the value may be stored in another spelling than the one that Charter would write."""
    if isinstance(column.declared, sa.JSON):
        return sa.true()
    if isinstance(column.type, t.Pattern):
        return _has_in_order(column, clause, bare(value).lower())
    if column.type in t.NUMERIC:
        return _could_be_number(column, clause, Decimal(value))
    if column.type == t.BOOL:
        return clause == str(value).lower() if column.is_raw else sa.false()
    is_compared_as_text = isinstance(column.declared, sa.String | sa.Integer | sa.Uuid)
    if column.is_raw or is_compared_as_text or column.type == t.DATE:
        return sa.false()
    digits = "".join(filter(str.isdecimal, value))
    # An instant's digits depend on the zone that it is shown in.
    return sa.true() if isinstance(column.declared, sa.DateTime) else _has_in_order(column, clause, digits)


def resembles(clause: sa.ColumnClause[Any], text: str) -> _Test:
    """A database's `lower` may know only ASCII, so any other letter matches whatever is there."""
    if text.isascii() and "\0" not in text:
        return _lowered(clause) == text
    return _lowered(clause).like("".join(map(_pattern_for, text)))


def _could_be_number(column: SqlColumn, clause: sa.ColumnClause[Any], number: Decimal) -> _Test:
    spelt = _has_in_order(column, clause, "".join(map(str, number.as_tuple().digits)).strip("0"))
    slack = 1e-3 + abs(float(number)) * 1e-6  # More than the noise of even a short float.
    near = clause.between(float(number) - slack, float(number) + slack)
    if column.is_raw:
        # Any column can hold text, which sorts after all numbers, so an index serves for both.
        return near | ((clause >= "") & spelt)
    if isinstance(column.declared, sa.Float):
        return near
    return spelt if isinstance(column.declared, sa.String) else sa.false()


def _has_in_order(column: SqlColumn, clause: sa.ColumnClause[Any], characters: str) -> _Test:
    """Test that a text has these characters in order, or one outside ASCII that may be a wide form."""
    text = _lowered(clause)
    is_wide = text.bool_op("GLOB")("*[^ -~]*") if column.is_raw else text.regexp_match("[^ -~]")
    return text.like("%".join(["", *characters, ""])) | is_wide


def _lowered(clause: sa.ColumnClause[Any]) -> sa.ColumnElement[str]:
    return sa.func.lower(sa.cast(clause, sa.Text), type_=sa.Text)


def _pattern_for(character: str) -> str:
    has_case = not character.isascii() and character.upper() != character
    return "_" if has_case or character in "%\\\0" else character
