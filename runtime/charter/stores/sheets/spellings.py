"""The ways in which people write numbers and dates.

Each reader gives what a text means under every convention that allows it, so that its caller can tell a text
that is ambiguous from one that shows the convention of its file.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache, lru_cache

from babel.dates import get_month_names

from charter_dsl.stored import DAY_FIRST, DECIMAL_COMMA, DECIMAL_POINT, MONTH_FIRST

_MONTH_LANGUAGES = ("en", "en_GB", "de", "es", "fr", "it", "nl", "pt")
_NEGATIVE = re.compile(r"-(.+)|(.+)-|\((.+)\)")
_NUMBERS = {
    convention: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<mark>[{mark} '’])"
        r"(?:[0-9]{2,3}(?P=mark))*[0-9]{3}(?!.*[eE]))"
        rf"(?:[{point}](?P<fraction>[0-9]+))?(?P<power>[eE][-+]?[0-9]{{1,2}})?"
    )
    for convention, mark, point in [(DECIMAL_POINT, ",", "."), (DECIMAL_COMMA, ".", ",")]
}
_PLAIN_NUMBER = re.compile(r"[0-9]+(?:([.,])[0-9]{1,2})?")
"""Most numbers are like this, where a mark cannot be one between thousands."""
_CONVENTIONS_OF = {None: [*_NUMBERS], ".": [DECIMAL_POINT], ",": [DECIMAL_COMMA]}
_CLOCK = (
    r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:\.[0-9]+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|[+-][0-9]{2}(?::?[0-9]{2})?)?"
)
_MOMENT = re.compile(rf"(.+?)(?:t|,? ){_CLOCK}")
_YEAR_FIRST = re.compile(r"([0-9]{4})[-./年] ?([0-9]{1,2})[-./月] ?([0-9]{1,2})[.日]?")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-./] ?([0-9]{1,2})[-./] ?([0-9]{4})")
_NAMED_MONTH = [
    re.compile(
        r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er|\.)?[- /](?:de )?(?P<month>\w+)\.?,?"
        r"[- /](?:de )?(?P<year>[0-9]{4})"
    ),
    re.compile(r"(?P<month>\w+)\.? (?P<day>[0-9]{1,2})(?:st|nd|rd|th)?,? (?P<year>[0-9]{4})"),
]


def numbers(text: str, symbol: str = "") -> dict[str, Decimal]:
    """`symbol` is a currency's, which may stand beside the number."""
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return dict.fromkeys(_CONVENTIONS_OF[plain[1]], Decimal(text.replace(",", ".")))
    text = _narrow(text.replace(symbol, "", 1) if symbol else text).replace("−", "-").strip()
    negative = _NEGATIVE.fullmatch(text)
    digits = next(filter(None, negative.groups())).strip() if negative else text.removeprefix("+")
    found = {}
    for convention, pattern in _NUMBERS.items():
        if (match := pattern.fullmatch(digits)) and (match["whole"] or match["fraction"]):
            whole = match["whole"].replace(match["mark"], "") if match["mark"] else match["whole"]
            fraction = f".{match['fraction']}" if match["fraction"] else ""
            found[convention] = Decimal(f"{'-' * bool(negative)}{whole}{fraction}{match['power'] or ''}")
    return found


def dates(text: str) -> dict[str, date]:
    """The dates that the text could mean. With a time of day, each is a datetime."""
    text = _narrow(text).lower()
    if not (moment := _MOMENT.fullmatch(text)):
        return _days(text)
    day, *clock = moment.groups()
    try:
        at = _time(*clock)
    except ValueError:
        return {}
    return {convention: datetime.combine(each, at) for convention, each in _days(day).items()}


def hides_order(text: str) -> bool:
    """Whether a date is written so that a program could have taken its day for its month."""
    return bool(_YEAR_LAST.match(text))


def symbols(text: str) -> str:
    """The currency signs in a text."""
    return "".join(dict.fromkeys(each for each in text if unicodedata.category(each) == "Sc"))


@lru_cache(maxsize=4096)
def _days(text: str) -> dict[str, date]:
    found = {}
    for convention, *parts in _orders(text):
        with suppress(ValueError):
            found[convention] = date(*map(int, parts))
    return found


def _orders(text: str) -> Iterator[tuple[str, str, str | int, str]]:
    """A convention, with the year, month and day that it reads."""
    if match := _YEAR_LAST.fullmatch(text):
        yield DAY_FIRST, match[3], match[2], match[1]
        yield MONTH_FIRST, match[3], match[1], match[2]
        return
    for convention in DAY_FIRST, MONTH_FIRST:
        if match := _YEAR_FIRST.fullmatch(text):
            yield convention, match[1], match[2], match[3]
        for pattern in _NAMED_MONTH:
            if (match := pattern.fullmatch(text)) and match["month"] in _months():
                yield convention, match["year"], _months()[match["month"]], match["day"]


def _time(hour: str, minute: str, second: str | None, half: str | None, offset: str | None) -> time:
    if half and not 1 <= int(hour) <= 12:
        raise ValueError
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    return time.fromisoformat(
        f"{hours:02}:{minute}:{second or '00'}{'Z' if offset in ('z', 'utc') else offset or ''}"
    )


@cache
def _months() -> dict[str, int]:
    return {
        name.lower().rstrip("."): number
        for language in _MONTH_LANGUAGES
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in names.items()
    }


def _narrow(text: str) -> str:
    """Full-width forms and special spaces as plain ones. A power such as ² is not a digit, and stays."""
    if text.isascii():
        return text
    return "".join(
        unicodedata.normalize("NFKC", each) if each.isspace() or "！" <= each <= "～" else each
        for each in text
    )
