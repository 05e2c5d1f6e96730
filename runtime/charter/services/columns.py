"""Values between a spec's types and a table's columns."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from charter.base import exactjson
from charter_dsl import types as t
from charter_dsl.clock import Zone
from charter_dsl.services import as_text
from charter_dsl.values import Value

_TRUTHS = {1: True, 0: False, "true": True, "false": False}
_WHOLE_NUMBERS = range(-(2**63), 2**63)
_MONEY_PLACES = 4
"""The most that any currency has."""
_NOISE_PLACES = 4
"""How far beyond a column's last place a difference has to be, to be taken for a float's error."""


@dataclass(frozen=True)
class SqlColumn:
    name: str
    declared: sa.types.TypeEngine[Any]
    type: t.Type
    """The field's, without `optional`."""
    zone: Zone
    is_raw: bool
    """SQLite keeps whatever it is given, and SQLAlchemy's conversions would round or refuse some of that."""

    @property
    def clause(self) -> sa.ColumnClause[Any]:
        if self.is_raw:
            return sa.column(self.name)
        # The widest kind, so that a key too large for the column finds nothing and is no error.
        return sa.column(self.name, sa.BigInteger if isinstance(self.declared, sa.Integer) else self.declared)

    @property
    def holds_times_as_text(self) -> bool:
        return self.type == t.DATETIME and (self.is_raw or isinstance(self.declared, sa.String))

    def exactly(self, clause: sa.ColumnClause[Any]) -> sa.ColumnElement[Any]:
        """Selects what `restored` can write again. Parsed JSON would lose its spelling, and its `null`."""
        return sa.cast(clause, sa.Text) if self._is_parsed else clause

    def restored(self, cell: Any) -> Any:
        if cell is None:
            return sa.null()
        return sa.cast(sa.literal(cell), self.declared) if self._is_parsed else cell

    @property
    def _is_parsed(self) -> bool:
        return isinstance(self.declared, sa.JSON) and not self.is_raw

    def read(self, stored: Any) -> Value:
        """What does not convert is left as it is, for the check of types to name."""
        if isinstance(stored, str) and isinstance(self.declared, sa.CHAR) and not self.is_raw:
            stored = stored.rstrip(" ")
        with suppress(ValueError, InvalidOperation):
            match stored:
                case str() if self.is_raw and isinstance(self.declared, sa.JSON):
                    return exactjson.loads(stored)
                case str() if (
                    t.is_container(self.type)
                    and not isinstance(self.declared, sa.JSON)
                    and self.type != t.ANYTHING
                ):
                    return exactjson.loads(stored)
                case str() if self.type in (t.INT, t.NUMBER, t.MONEY):
                    return Decimal(stored)
                case float() if self.type in t.NUMERIC:
                    return self._without_noise(stored)
                case int() | str() if self.type == t.BOOL:
                    return _TRUTHS.get(stored, stored)
                case datetime() if stored.tzinfo:
                    return self.zone.stamp(stored)
                case date() | time():
                    return stored.isoformat()
                case UUID():
                    return str(stored)
                case int() | Decimal() if t.is_text(self.type):
                    return as_text(stored)
        return stored

    def _without_noise(self, number: float) -> Decimal:
        """Other clients' sums leave 0.30000000000000004 in a column of cents. A real 1.459 stays."""
        places = getattr(self.declared, "scale", None)
        if places is None and self.type != t.NUMBER:
            places = _MONEY_PLACES
        if places is not None and abs(round(number, places) - number) < 10 ** -(places + _NOISE_PLACES):
            number = round(number, places) or 0.0
        # A float is only good for 15 digits, which below this include every place that money has.
        return Decimal(repr(float(f"{number:.15g}") if abs(number) < 1e11 else number))

    def written(self, value: Value) -> Any:
        """Raises ValueError for a value that the column cannot hold."""
        if value is None:
            return sa.null()
        if isinstance(self.declared, sa.JSON | sa.ARRAY) and not self.is_raw:
            return value
        if isinstance(value, dict | list) or isinstance(self.declared, sa.JSON):
            return exactjson.dumps(value)
        text = as_text(value)
        match self.declared:
            case _ if "\0" in text:
                raise ValueError
            case sa.Enum(enums=choices) if text not in choices:
                raise ValueError
            case sa.String():
                return text
            case _ if self.holds_times_as_text:
                return text
            case sa.Uuid() if not self.is_raw:
                return UUID(text)
            case sa.DateTime(timezone=is_aware) if not self.is_raw:
                return self.zone.local(text).replace(tzinfo=self.zone.info if is_aware else None)
            case sa.Date() if not self.is_raw:
                return date.fromisoformat(text)
            case sa.Time() if not self.is_raw:
                return time.fromisoformat(text)
            case sa.Integer() | sa.Numeric() | sa.Float() if isinstance(value, str | bool):
                value = int(value)
        if isinstance(value, int) and value not in _WHOLE_NUMBERS:
            raise ValueError
        return float(value) if self.is_raw and isinstance(value, Decimal) else value

    def spellings(self, value: Value) -> list[Any]:
        """All that the column might hold for a value. SQLite does not convert for a column with no type."""
        found = [value] if self.is_raw and isinstance(value, str) and "\0" not in value else []
        with suppress(ValueError):
            found.append(self.written(value))
            if isinstance(self.declared, sa.types.NullType) and self.is_raw and isinstance(value, str):
                found.append(self.written(int(value)))
        return found
