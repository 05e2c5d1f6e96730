"""The indexes of a collection: what each files a record under, and how it is described in a store."""

import heapq
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC
from itertools import product
from typing import NamedTuple
from zoneinfo import ZoneInfo

from charter_dsl.clock import Zone, is_datetime
from charter_dsl.patterns import bare
from charter_dsl.values import Value

KEY = "(key)"
"""As the whole of a path, the entry's own key."""
ITEMS, KEYS = "(items)", "(keys)"
"""Steps of a path that lead to every item of a list or map, and to every key of a map."""
EXACT, LOWER, BARE = "", "lower", "bare"

_MAX_DIGITS = 99
_DIGITS = re.compile(r"\d*")


class Index(NamedTuple):
    """Finds the records that have a value in a field, or several values in several fields."""

    path: tuple[str, ...]
    form: str = EXACT
    """How a text is filed: EXACT, LOWER, BARE, or as a moment in the time zone of this name."""
    also: tuple["Index", ...] = ()
    """The further fields of a compound index, whose values are tuples."""

    @classmethod
    def on(cls, fields: Iterable["Index"]) -> "Index":
        first, *others = fields
        return first._replace(also=tuple(others))

    @property
    def lowered(self) -> bool:
        return self.form == LOWER

    @property
    def is_plain_field(self) -> bool:
        """Whether it is one that a service's search could stand in for."""
        return len(self.path) == 1 and self.path[0].isidentifier() and self[1:] in ((EXACT, ()), (LOWER, ()))

    @property
    def description(self) -> list[Value]:
        form = self.lowered if self.form in (EXACT, LOWER) else self.form
        return [list(self.path), form, *(each.description for each in self.also)]

    def values(self, key: str, record: Value) -> list[Value]:
        """What the record is filed under. It may have been written for a spec that lacks the field."""
        found = [record]
        for step in self.path:
            found = [key] if step == KEY else [part for each in found for part in _parts(each, step)]
        found = [self.filed(each) for each in found if not isinstance(each, dict | list)]
        return list(product(found, *(each.values(key, record) for each in self.also))) if self.also else found

    def filed(self, value: Value) -> Value:
        """The value of its first field, in its form."""
        if self.form == EXACT or not isinstance(value, str):
            return value
        if self.form in (LOWER, BARE):
            return value.lower() if self.lowered else bare(value)
        with suppress(OverflowError):
            zone = Zone() if self.form == str(UTC) else Zone(ZoneInfo(self.form))
            return zone.instant(value).isoformat() if is_datetime(value) else value
        return value


BY_SPELLING = Index((KEY,), BARE)
"""Finds the entries whose keys have the same letters and digits."""


class Serial(NamedTuple):
    """Orders the keys that have a prefix by the number that follows it, for `next_id`."""

    digits: int
    """How many digits the prefixes that it serves end in. Mostly none."""

    @classmethod
    def serving(cls, prefix: str) -> "Serial":
        return cls(_final_digits(prefix))

    @property
    def description(self) -> int:
        return self.digits

    def split(self, key: str) -> tuple[str, int] | None:
        """The key's prefix and number, if it has a number."""
        length = _final_digits(key) - self.digits
        return (key[:-length], int(key[-length:])) if 0 < length <= _MAX_DIGITS else None


def index_from(description: Value) -> Index | Serial:
    return Serial(description) if isinstance(description, int) else _described(description)


def number_after(prefix: str, key: str) -> int | None:
    suffix = key[len(prefix) :]
    return (
        int(suffix) if key.startswith(prefix) and suffix.isdecimal() and len(suffix) <= _MAX_DIGITS else None
    )


def highest_among(keys: Iterable[str], prefix: str, count: int) -> list[str]:
    """The keys with the highest numbers after the prefix, the highest first."""
    numbered = ((number, key) for key in keys if (number := number_after(prefix, key)) is not None)
    return [key for _, key in heapq.nlargest(count, numbered)]


def _described(description: Value) -> Index:
    path, form, *also = description
    form = form if isinstance(form, str) else LOWER if form else EXACT
    return Index(tuple(path), form, tuple(map(_described, also)))


def _parts(value: Value, step: str) -> Iterable[Value]:
    if isinstance(value, dict):
        return value.values() if step == ITEMS else value if step == KEYS else (value.get(step),)
    return value if step == ITEMS and isinstance(value, list) else ()


def _final_digits(text: str) -> int:
    match = _DIGITS.match(text[::-1])
    assert match
    return match.end()
