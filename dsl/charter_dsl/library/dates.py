"""Functions on dates and times."""

from datetime import date

from charter_dsl import types as t
from charter_dsl.clock import is_date, is_datetime
from charter_dsl.library.builtin import Builtin
from charter_dsl.values import Fault

_WEEKDAYS = t.Choice(("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"))


def _at_time(day: str, time: str) -> str:
    if not is_datetime(f"{day}T{time}"):
        raise Fault(f'"{time}" is not a time of day')
    return f"{day}T{time}"


def _weekday(day: str) -> str:
    return _WEEKDAYS.values[date.fromisoformat(day).weekday()]


FUNCTIONS = [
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
]
