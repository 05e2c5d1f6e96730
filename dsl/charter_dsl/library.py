"""The built-in functions. Each entry is the whole of one: its signature, its sentence and its code."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Literal

from charter_dsl import types as t
from charter_dsl.calculator import calculate
from charter_dsl.clock import is_date, is_datetime
from charter_dsl.context import Context
from charter_dsl.display import Locale
from charter_dsl.values import Fault, Number, Value, number_problem, round_to

MAX_RANGE = 10_000


@dataclass(frozen=True)
class Kind:
    """A family of types that a parameter accepts."""

    name: str
    accepts: Callable[[t.Type], bool]

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Site:
    """Where a function is called: the spec's locale and the types of the arguments."""

    locale: Locale
    types: Sequence[t.Type]

    def order(self, type: t.Type) -> Callable[[Value], Value] | None:
        return self.locale.zone.instant if type == t.DATETIME else None


@dataclass(frozen=True)
class Builtin:
    name: str
    parameters: Sequence[t.Type | Kind]
    result: t.Type | Callable[..., t.Type]
    """The type of the result, or a function from the arguments' types to it."""
    run: Callable[..., Value]
    sentence: str
    needs: Literal["site", "context", None] = None
    """What `run` takes before the arguments."""
    lazy: bool = False
    """Whether its list may be produced one item at a time."""

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})"

    def bind(self, site: Site) -> Callable[..., Value]:
        return partial(self.run, site) if self.needs == "site" else self.run


def is_ordered(type: t.Type) -> bool:
    return type in (*t.NUMERIC, t.DURATION, t.NOTHING, t.UNKNOWN) or t.is_text(type)


def _list_of(name: str, accepts: Callable[[t.Type], bool]) -> Kind:
    return Kind(name, lambda type: isinstance(type, t.ListOf) and accepts(type.item))


_LIST = _list_of("list", lambda item: True)
_ORDERED_LIST = _list_of("list of numbers, texts or dates", is_ordered)
_MAP = Kind("map", lambda type: isinstance(t.as_map(type), t.MapOf))
_VALUE = Kind("value", lambda type: not isinstance(type, t.Optional | t.Pairs))
_SPOKEN = Kind("text, number or list", lambda type: _is_spoken(type))


def _is_spoken(type: t.Type) -> bool:
    if isinstance(type, t.ListOf):
        return _is_spoken(type.item)
    return t.is_text(type) or t.fits(type, t.NUMBER)


def _item(container: t.Type) -> t.Type:
    container = t.as_map(container)
    return container.item if isinstance(container, t.ListOf | t.MapOf) else t.UNKNOWN


def _optional_item(container: t.Type) -> t.Type:
    return t.optional(_item(container))


def _same(type: t.Type, *others: t.Type) -> t.Type:
    return type


def _common(*types: t.Type) -> t.Type:
    return t.unify_all([t.INT, *types]) or t.UNKNOWN


def _sorted(site: Site, items: list[Value]) -> list[Value]:
    return sorted(items, key=site.order(_item(site.types[0])))


def _extreme(end: int, site: Site, items: list[Value]) -> Value:
    return _sorted(site, items)[end] if items else None


def _unique(items: list[Value]) -> list[Value]:
    if all(isinstance(item, str) for item in items):
        return list(dict.fromkeys(items))
    return [item for position, item in enumerate(items) if item not in items[:position]]


def _range(first: int, last: int) -> list[int]:
    if last - first >= MAX_RANGE:
        raise Fault(f"a range holds at most {MAX_RANGE:,} numbers")
    return list(range(first, last + 1))


def _pairs(first: list[Value], second: list[Value]) -> list[tuple[Value, Value]]:
    if len(first) != len(second):
        raise Fault("the lists to pair differ in length")
    return list(zip(first, second, strict=True))


def _round(number: Number, places: int) -> Number:
    return number if isinstance(number, int) and places >= 0 else round_to(number, places)


def _number(text: str) -> Decimal | None:
    if not re.fullmatch(r"\s*[-+]?[0-9]+(\.[0-9]+)?\s*", text):
        return None
    return None if number_problem(Decimal(text)) else Decimal(text)


def _pad(number: int, width: int) -> str:
    return f"{Decimal(number):f}".zfill(min(width, 100))


def _next_id(context: Context, taken: Iterable[str], prefix: str, width: int) -> str:
    suffixes = (key.removeprefix(prefix) for key in taken if key.startswith(prefix))
    highest = max((int(each) for each in suffixes if each.isdecimal() and len(each) < 100), default=0)
    context.generated_ids.append(prefix + _pad(highest + 1, width))
    return context.generated_ids[-1]


def _join(site: Site, items: list[Value], separator: str) -> str:
    return separator.join(site.locale.show(item, _item(site.types[0])) for item in items)


def _at_time(day: str, time: str) -> str:
    if not is_datetime(f"{day}T{time}"):
        raise Fault(f'"{time}" is not a time of day')
    return f"{day}T{time}"


def _weekday(day: str) -> str:
    return _WEEKDAYS.values[date.fromisoformat(day).weekday()]


_WEEKDAYS = t.Choice(("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"))
_TEXTS = t.ListOf(t.TEXT)

SECTIONS: Mapping[str, Sequence[Builtin]] = {
    "Lists and maps": [
        Builtin(
            "count",
            [Kind("list or map", lambda type: _LIST.accepts(type) or _MAP.accepts(type))],
            t.INT,
            len,
            "How many items or entries it has.",
        ),
        Builtin(
            "sum",
            [t.ListOf(t.NUMBER)],
            lambda items: _common(_item(items)),
            sum,
            "The total; 0 for an empty list.",
            lazy=True,
        ),
        Builtin("any", [t.ListOf(t.BOOL)], t.BOOL, any, "Whether at least one is true.", lazy=True),
        Builtin("all", [t.ListOf(t.BOOL)], t.BOOL, all, "Whether none is false.", lazy=True),
        Builtin(
            "first",
            [_LIST],
            _optional_item,
            lambda items: next(iter(items), None),
            "The first item, or none.",
            lazy=True,
        ),
        Builtin(
            "last",
            [_LIST],
            _optional_item,
            lambda items: items[-1] if items else None,
            "The last item, or none.",
        ),
        Builtin(
            "min",
            [_ORDERED_LIST],
            _optional_item,
            partial(_extreme, 0),
            "The smallest item, or none.",
            "site",
        ),
        Builtin(
            "max",
            [_ORDERED_LIST],
            _optional_item,
            partial(_extreme, -1),
            "The largest item, or none.",
            "site",
        ),
        Builtin("sorted", [_ORDERED_LIST], _same, _sorted, "The items, smallest first.", "site"),
        Builtin("reversed", [_LIST], _same, lambda items: items[::-1], "The items, last first."),
        Builtin("unique", [_LIST], _same, _unique, "The items without repeats."),
        Builtin(
            "take", [_LIST, t.INT], _same, lambda items, n: items[: max(n, 0)], "The first so many items."
        ),
        Builtin(
            "skip", [_LIST, t.INT], _same, lambda items, n: items[max(n, 0) :], "All but the first so many."
        ),
        Builtin(
            "positions",
            [_LIST],
            t.ListOf(t.INT),
            lambda items: list(range(len(items))),
            "0, 1, 2 and so on, one for each item.",
        ),
        Builtin(
            "range",
            [t.INT, t.INT],
            t.ListOf(t.INT),
            _range,
            "The whole numbers from one to the other, both included.",
        ),
        Builtin(
            "pairs",
            [_LIST, _LIST],
            lambda first, second: t.Pairs(_item(first), _item(second)),
            _pairs,
            "Two lists of one length side by side, for `for a, b in pairs(xs, ys)`.",
        ),
        Builtin("keys", [_MAP], _TEXTS, list, "The keys of a map."),
        Builtin(
            "values",
            [_MAP],
            lambda entries: t.ListOf(_item(entries)),
            lambda entries: list(entries.values()),
            "The values of a map.",
        ),
        Builtin(
            "next_id",
            [
                Kind("map or list of text", lambda type: _MAP.accepts(type) or t.fits(type, _TEXTS)),
                t.TEXT,
                t.INT,
            ],
            t.TEXT,
            _next_id,
            'A new id, one past the highest with that prefix: `next_id(orders, "B-", 4)` gives "B-1004".',
            "context",
        ),
    ],
    "Numbers": [
        Builtin(
            "round",
            [t.NUMBER],
            t.INT,
            lambda number: int(round_to(number, 0)),
            "The nearest whole number; a half goes away from zero.",
        ),
        Builtin(
            "round",
            [t.NUMBER, t.INT],
            lambda number, places: t.MONEY if number == t.MONEY else t.NUMBER,
            _round,
            "Rounded to so many decimal places.",
        ),
        Builtin("floor", [t.NUMBER], t.INT, math.floor, "Rounded down."),
        Builtin("ceiling", [t.NUMBER], t.INT, math.ceil, "Rounded up."),
        Builtin("abs", [t.NUMBER], _common, abs, "Without its sign."),
        Builtin("min", [t.NUMBER, t.NUMBER], _common, min, "The smaller of two."),
        Builtin("max", [t.NUMBER, t.NUMBER], _common, max, "The larger of two."),
        Builtin("money", [t.NUMBER], t.MONEY, lambda number: number, "The same amount, shown as money."),
        Builtin(
            "number",
            [t.NUMBER],
            t.NUMBER,
            lambda number: number,
            "The same amount, shown without the currency.",
        ),
        Builtin("number", [t.TEXT], t.Optional(t.NUMBER), _number, "The number that a text spells, or none."),
        Builtin(
            "calculate",
            [t.TEXT],
            t.Optional(t.NUMBER),
            calculate,
            'The value of a sum such as "(3 + 4) * 2", or none if it has none.',
        ),
    ],
    "Text": [
        Builtin(
            "text",
            [_VALUE],
            t.TEXT,
            lambda site, value: site.locale.show(value, site.types[0]),
            "The value as a message would show it.",
            "site",
        ),
        Builtin("lower", [t.TEXT], t.TEXT, str.lower, "In lower case."),
        Builtin("upper", [t.TEXT], t.TEXT, str.upper, "In upper case."),
        Builtin("title", [t.TEXT], t.TEXT, str.title, "With each word capitalised."),
        Builtin("trim", [t.TEXT], t.TEXT, str.strip, "Without spaces at its ends."),
        Builtin("length", [t.TEXT], t.INT, len, "How many characters it has."),
        Builtin(
            "contains",
            [t.TEXT, t.TEXT],
            t.BOOL,
            str.__contains__,
            "Whether the second text occurs in the first.",
        ),
        Builtin("starts_with", [t.TEXT, t.TEXT], t.BOOL, str.startswith, "Whether it begins so."),
        Builtin("ends_with", [t.TEXT, t.TEXT], t.BOOL, str.endswith, "Whether it ends so."),
        Builtin(
            "replace",
            [t.TEXT, t.TEXT, t.TEXT],
            t.TEXT,
            str.replace,
            "With every second text turned into the third.",
        ),
        Builtin(
            "take",
            [t.TEXT, t.INT],
            t.TEXT,
            lambda text, n: text[: max(n, 0)],
            "The first so many characters.",
        ),
        Builtin(
            "skip",
            [t.TEXT, t.INT],
            t.TEXT,
            lambda text, n: text[max(n, 0) :],
            "All but the first so many characters.",
        ),
        Builtin(
            "split",
            [t.TEXT, t.TEXT],
            _TEXTS,
            lambda text, mark: text.split(mark) if mark else list(text),
            "The parts between the separators.",
        ),
        Builtin(
            "join",
            [_LIST, t.TEXT],
            t.TEXT,
            _join,
            "The items as one text, with a separator between them.",
            "site",
        ),
        Builtin("pad", [t.INT, t.INT], t.TEXT, _pad, 'A number with leading zeros: `pad(7, 3)` gives "007".'),
    ],
    "Dates and times": [
        Builtin(
            "date",
            [t.DATETIME],
            t.DATE,
            lambda site, moment: site.locale.zone.local(moment).date().isoformat(),
            "Its day, in the domain's time zone.",
            "site",
        ),
        Builtin(
            "date",
            [t.TEXT],
            t.Optional(t.DATE),
            lambda text: text if is_date(text) else None,
            "The date that a text spells, or none.",
        ),
        Builtin(
            "datetime",
            [t.TEXT],
            t.Optional(t.DATETIME),
            lambda text: text if is_datetime(text) else None,
            "The date and time that a text spells, or none.",
        ),
        Builtin("datetime", [t.DATE, t.TEXT], t.DATETIME, _at_time, 'That day at a time such as "14:30".'),
        Builtin(
            "time",
            [t.DATETIME],
            t.TEXT,
            lambda site, moment: f"{site.locale.zone.local(moment):%H:%M}",
            'Its time of day in the domain\'s time zone, such as "14:30".',
            "site",
        ),
        Builtin("weekday", [t.DATE], _WEEKDAYS, _weekday, '"monday" to "sunday".'),
        Builtin("year", [t.DATE], t.INT, lambda day: int(day[:4]), "Its year."),
        Builtin("month", [t.DATE], t.INT, lambda day: int(day[5:7]), "Its month, from 1 to 12."),
        Builtin("day", [t.DATE], t.INT, lambda day: int(day[8:]), "Its day of the month."),
    ],
    "The conversation": [
        Builtin(
            "said",
            [_SPOKEN],
            t.BOOL,
            lambda context, value: context.conversation.said(value),
            "Whether the customer gave this value, whole, ignoring case and spacing.",
            "context",
        ),
        Builtin(
            "seen",
            [_SPOKEN],
            t.BOOL,
            lambda context, value: context.conversation.seen(value),
            "Whether the customer or a tool's result gave this value.",
            "context",
        ),
    ],
}

BUILTINS: dict[str, list[Builtin]] = {}
for _builtin in (each for section in SECTIONS.values() for each in section):
    BUILTINS.setdefault(_builtin.name, []).append(_builtin)

CONVERSATION = {each.name for each in SECTIONS["The conversation"]}
TOUCHED = ("changed", "created", "removed")
"""With `before`, the forms that only an invariant can use."""
