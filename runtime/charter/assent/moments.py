"""The ways in which people say a date or a time of day that a call holds in ISO form."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from charter.assent.words import Words, split

# Not the calendar module's names, which follow the locale.
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.A)
_TIME = re.compile(r"([01]\d|2[0-3]):([0-5]\d)", re.A)


def spoken(value: str) -> Iterator[Words]:
    """Nothing for other values. Forms such as 3/4 are left out, as their meaning varies by country."""
    if _DATE.fullmatch(value):
        with suppress(ValueError):
            yield from map(split, _dates(date.fromisoformat(value)))
    elif time := _TIME.fullmatch(value):
        yield from map(split, _times(int(time[1]), time[2]))


def _dates(day: date) -> Iterator[str]:
    month, weekday = _MONTHS.split()[day.month - 1], _WEEKDAYS.split()[day.weekday()]
    suffix = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    for before in ("", f"{weekday} ", f"{weekday}, "):
        yield f"{before}{day}"
        for number in (f"{day.day}", f"{day.day}{suffix}"):
            for after in ("", f" {day.year}", f", {day.year}"):
                for name in {month, month[:3]}:
                    yield from (f"{before}{name} {number}{after}", f"{before}{number} {name}{after}")


def _times(hour: int, minutes: str) -> Iterator[str]:
    yield f"{hour}:{minutes}"
    half, on_the_dial = "am" if hour < 12 else "pm", hour % 12 or 12
    for number in (f"{on_the_dial}:{minutes}", *([str(on_the_dial)] if minutes == "00" else [])):
        yield from (f"{number} {half}", f"{number}{half}")
