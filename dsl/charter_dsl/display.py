"""Values as a person reads them, in questions and messages."""

import re
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from charter_dsl import types as t
from charter_dsl.clock import UNITS, Zone
from charter_dsl.values import Number, Value, round_to

_SAMPLE = re.compile(r"(\D*)1(\D?)234(?:(\D)([0-9]{1,8}))?(\D*)")


@dataclass(frozen=True)
class Currency:
    prefix: str = ""
    thousands: str = ","
    point: str = "."
    places: int = 2
    suffix: str = ""

    @classmethod
    def like(cls, sample: str) -> "Currency | None":
        """The format in which 1234.56 looks like `sample`."""
        if match := _SAMPLE.fullmatch(sample):
            return cls(match[1], match[2], match[3] or ".", len(match[4] or ""), match[5])
        return None

    def format(self, amount: Number) -> str:
        rounded = round_to(amount, self.places)
        digits = f"{rounded.copy_abs():,f}".translate({ord(","): self.thousands, ord("."): self.point})
        return f"{'-' if rounded < 0 else ''}{self.prefix}{digits}{self.suffix}"


@dataclass(frozen=True)
class Locale:
    currency: Currency
    zone: Zone

    def show(self, value: Value, type: t.Type = t.ANYTHING) -> str:
        type = t.required(type)
        match value:
            case str():
                return value
            case None:
                return "none"
            case bool():
                return "yes" if value else "no"
            case int() | Decimal():
                if type == t.MONTHS:
                    return _count(int(value), "month")
                return self.currency.format(value) if type == t.MONEY else f"{Decimal(value):f}"
            case timedelta():
                return _show_duration(value)
            case dict():
                return ", ".join(
                    self._show_entry(*entry, type) for entry in value.items() if entry[1] is not None
                )
        item = type.item if isinstance(type, t.ListOf) else t.ANYTHING
        separator = "; " if any(isinstance(each, dict | list) for each in value) else ", "
        return separator.join(self.show(each, item) for each in value)

    def _show_entry(self, name: str, value: Value, owner: t.Type) -> str:
        type: t.Type = owner.item if isinstance(owner, t.MapOf) else t.ANYTHING
        if isinstance(owner, t.Record) and name in owner.fields:
            name, type = name.replace("_", " "), owner.fields[name].type
        shown = self.show(value, type)
        return f"{name}: ({shown})" if isinstance(value, dict | list) else f"{name}: {shown}"


def _show_duration(duration: timedelta) -> str:
    words, rest = [], abs(duration)
    for unit in ("day", "hour", "minute", "second"):
        amount, rest = divmod(rest, UNITS[unit])
        if amount:
            words.append(_count(amount, unit))
    return ("-" if duration < timedelta() else "") + (" ".join(words) or "0 days")


def _count(amount: int, unit: str) -> str:
    return f"{amount} {unit}{'' if amount == 1 else 's'}"
