"""Dates, times and durations in one time zone."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import TypeVar

from charter_dsl.values import Fault, Number, divide

UNITS = {
    "week": timedelta(weeks=1),
    "day": timedelta(days=1),
    "hour": timedelta(hours=1),
    "minute": timedelta(minutes=1),
    "second": timedelta(seconds=1),
}
MONTHS_IN = {"month": 1, "year": 12}

DATE_PATTERN = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
DATETIME_PATTERN = (
    DATE_PATTERN + r"[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?"
)

_MICROSECOND = timedelta(microseconds=1)
_Day = TypeVar("_Day", date, datetime)


def is_date(text: str) -> bool:
    return _matches(DATE_PATTERN, text)


def is_datetime(text: str) -> bool:
    return _matches(DATETIME_PATTERN, text)


def _matches(pattern: str, text: str) -> bool:
    try:
        return re.fullmatch(pattern, text) is not None and bool(datetime.fromisoformat(text))
    except ValueError:
        return False


def scale(duration: timedelta, factor: Number) -> timedelta:
    return int(microseconds(duration) * factor) * _MICROSECOND


def share(duration: timedelta, parts: Number) -> timedelta:
    return int(divide(microseconds(duration), parts)) * _MICROSECOND


def microseconds(duration: timedelta) -> int:
    return duration // _MICROSECOND


def add_to_date(day: str, amount: timedelta | int) -> str:
    """`amount` is a duration or a number of calendar months."""
    if isinstance(amount, int):
        return _add_months(date.fromisoformat(day), amount).isoformat()
    if amount % UNITS["day"]:
        raise Fault("only whole days can be added to a date")
    return (date.fromisoformat(day) + amount).isoformat()


def _add_months(day: _Day, months: int) -> _Day:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    if not date.min.year <= year <= date.max.year:
        raise Fault("the date is outside the calendar")
    return day.replace(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


@dataclass(frozen=True)
class Zone:
    info: tzinfo = UTC

    def instant(self, text: str) -> datetime:
        """In UTC, because Python compares and subtracts times of one zone by the wall clock."""
        moment = datetime.fromisoformat(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.info)).astimezone(UTC)

    def local(self, text: str) -> datetime:
        return self.instant(text).astimezone(self.info)

    def stamp(self, moment: datetime) -> str:
        """Local time, with an offset only in the hour that the clocks repeat."""
        local = moment.astimezone(self.info)
        return (local if local.fold else local.replace(tzinfo=None)).isoformat()

    def add(self, text: str, amount: timedelta | int) -> str:
        if isinstance(amount, int):
            return self.stamp(_add_months(self.local(text), amount))
        return self.stamp(self.instant(text) + amount)
