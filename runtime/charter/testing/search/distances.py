"""Branch distances, and the amounts, lengths, dates and times that can be moved to close them."""

import operator
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial

from charter.testing.places import ValuePlace, replaced
from charter.testing.script import ScriptCall
from charter.testing.search.instrumented import Candidate, RecordedComparison
from charter.testing.search.values import ValueGenerator
from charter_dsl import types as t
from charter_dsl.clock import Zone, is_date, is_datetime
from charter_dsl.values import Value

CALENDAR = frozenset({"weekday", "month", "time"})
"""The functions that go round in a circle as time passes."""

_TIME_OF_DAY = re.compile(r"(\d\d):(\d\d)")
_DAY = 86_400
_FURTHEST = 100 * 365 * _DAY
_LONGEST_LIST = 12
_LONGEST_STORED_LIST = 100
_LONGEST_TEXT = 5_000
_LARGEST = 10**9
_HOLDS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class SearchVariable:
    """Something in a candidate that can be moved up or down by a whole offset."""

    name: tuple[str, ...]
    """The input, the field within it and its type; empty for the clock."""
    moved: Callable[[int], Candidate | None]
    stride: int = 1
    """The offset that makes a day, a whole amount or the like."""
    is_time: bool = False


def distance(comparison: RecordedComparison, zone: Zone) -> Fraction | None:
    """The branch distance: the comparison's left side less its right, if both are quantities."""
    if comparison.operator not in _HOLDS:
        return None
    left = _quantity(comparison.left, zone)
    right = None if left is None else _quantity(comparison.right, zone)
    return None if left is None or right is None else left - right


def offsets_around(before: Fraction, slope: Fraction, variable: SearchVariable) -> list[tuple[int, Fraction]]:
    """The offsets nearest to a distance of zero, with the distance expected at each."""
    root = -before / slope
    step = variable.stride if root % variable.stride == 0 and variable.stride == _DAY else 1
    offset = [round(root) + each * step for each in (-1, 0, 1)]
    return [(each, before + slope * each) for each in offset]


def offsets_round_calendar(
    functions: Collection[str], comparison: RecordedComparison, variable: SearchVariable
) -> list[int]:
    """The offsets to the minutes where two times of day meet, or else to each other weekday or month."""
    left, right = minutes(comparison.left), minutes(comparison.right)
    if "time" in functions and variable.stride == _DAY and left is not None and right is not None:
        apart = [right - left, left - right]
        return [(each + step) * 60 % _DAY for each in apart for step in (-1, 0, 1)]
    days = range(1, 7) if "weekday" in functions else range(30, 360, 30) if "month" in functions else ()
    return [each * variable.stride for each in days]


def is_number(value: Value) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def minutes(value: Value) -> int | None:
    """The minutes since midnight, for a text such as "09:30"."""
    match = isinstance(value, str) and _TIME_OF_DAY.fullmatch(value)
    return int(match[1]) * 60 + int(match[2]) if match else None


def holds(symbol: str, distance: Fraction) -> bool:
    return bool(_HOLDS[symbol](distance, 0))


def clock_variable(candidate: Candidate, zone: Zone, earliest: str | None) -> SearchVariable:
    def moved(seconds: int) -> Candidate | None:
        now = _later(candidate.now, zone, seconds)
        return replace(candidate, now=now) if now and (earliest is None or now >= earliest) else None

    return SearchVariable((), moved, _DAY, is_time=True)


def variables(
    candidate: Candidate, places: list[ValuePlace], comparison: RecordedComparison, generator: ValueGenerator
) -> Iterator[SearchVariable]:
    locale = generator.dictionary.spec.locale
    for place in places:
        value, type = place.value, t.required(place.type)
        turn: Callable[[int], Value]
        if type in t.NUMERIC and value is not None:
            stride = 1 if type == t.INT else 10**locale.currency.places
            turn = partial(_more, generator, value, type, stride)
        elif isinstance(value, list) and isinstance(type, t.ListOf):
            stride, turn = 1, partial(_longer_list, generator, place, type.item)
        elif not isinstance(value, str) or isinstance(type, t.Choice | t.Key):
            continue
        elif is_date(value):
            stride, turn = 1, partial(_days_later, value)
        elif is_datetime(value):
            stride, turn = _DAY, partial(_later, value, locale.zone)
        elif len(value) in (comparison.left, comparison.right):
            stride, turn = 1, partial(_longer_text, value)
        else:
            continue
        is_time = isinstance(value, str) and (is_date(value) or is_datetime(value))
        name = str(place.path[0]), place.name, str(type)
        yield SearchVariable(name, partial(_moved, candidate, place, turn), stride, is_time)


def with_part(candidate: Candidate, place: ValuePlace, value: Value) -> Candidate:
    if given := place.record:
        others = [
            each for each in candidate.given if (each.collection, each.key) != (given.collection, given.key)
        ]
        altered = replace(given, record=replaced(given.record, place.path[1:], value))
        return replace(candidate, given=(*others, altered))
    return replace(
        candidate, call=ScriptCall(candidate.call.tool, replaced(candidate.call.arguments, place.path, value))
    )


def _moved(
    candidate: Candidate, place: ValuePlace, turn: Callable[[int], Value], offset: int
) -> Candidate | None:
    value = turn(offset)
    return None if value is None else with_part(candidate, place, value)


def _more(generator: ValueGenerator, number: Value, type: t.Type, stride: int, offset: int) -> Value:
    return generator.fitted(number + Decimal(offset) / stride, type) if abs(offset) < _LARGEST else None


def _longer_list(generator: ValueGenerator, place: ValuePlace, item: t.Type, offset: int) -> Value:
    length = len(place.value) + offset
    if not 0 <= length <= (_LONGEST_STORED_LIST if place.record else _LONGEST_LIST):
        return None
    return place.value[:length] + [generator.value(place.name, item) for _ in range(offset)]


def _longer_text(text: str, offset: int) -> str | None:
    length = len(text) + offset
    return text[:length].ljust(length, "x") if 0 <= length <= _LONGEST_TEXT else None


def _days_later(day: str, days: int) -> str | None:
    within = "1200" < day < "3000" and abs(days * _DAY) < _FURTHEST
    return (date.fromisoformat(day) + timedelta(days=days)).isoformat() if within else None


def _later(moment: str, zone: Zone, seconds: int) -> str | None:
    within = "1200" < moment < "3000" and abs(seconds) < _FURTHEST
    return zone.add(moment, timedelta(seconds=seconds)) if within else None


def _quantity(value: Value, zone: Zone) -> Fraction | None:
    match value:
        case bool():
            return None
        case int() | Decimal():
            return Fraction(value)
        case timedelta():
            return Fraction(value.total_seconds())
        case str() if value[4:5] == "-" and is_date(value):
            return Fraction(date.fromisoformat(value).toordinal() * _DAY)
        case str() if value[4:5] == "-" and is_datetime(value):
            return Fraction(datetime.fromisoformat(value).replace(tzinfo=zone.info).timestamp())
    return None
