"""One-time codes as text: making them, finding them in a message, and taking them out of it."""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Callable

DIGITS = 6
MASK = "[code]"

# One digit short is a slip of the finger, and all but gives the code away.
_RUN = re.compile(rf"\d(?:[\s.,\-\u2010-\u2015]{{0,3}}\d){{{DIGITS - 2},}}")
_WHOLE = re.compile(rf"(?<!\d)\d{{{DIGITS}}}(?!\d)")


def new_code() -> str:
    return f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"


def another_than(code: str) -> str:
    return f"{(int(code) + 1) % 10**DIGITS:0{DIGITS}}"


def digest(salt: str, code: str) -> str:
    return hmac.digest(salt.encode(), code.encode(), "sha256").hex()


def is_code(text: str) -> bool:
    return len(_digits(text)) == DIGITS and bool(_RUN.fullmatch(text))


def guess_in(text: str) -> str | None:
    """None if nothing in it is like a code. Several different ones make one wrong guess."""
    found = _WHOLE.findall(text) or _RUN.findall(text)
    return " ".join(dict.fromkeys(map(_digits, found))) or None


def without_codes(text: str) -> str:
    """Without anything that is like a code."""
    return _RUN.sub(MASK, text)


def without_known(text: str, was_sent: Callable[[str], bool]) -> str:
    def masked(run: re.Match[str]) -> str:
        digits = _digits(run[0])
        windows = (digits[start : start + DIGITS] for start in range(len(digits) - DIGITS + 1))
        return MASK if any(map(was_sent, windows)) else run[0]

    return _RUN.sub(masked, text)


def is_record_of(recorded: str, typed: str) -> bool:
    """Whether a trace would hold the one for the other, which it cannot tell from any other code."""
    return recorded == typed or (MASK in recorded and without_codes(recorded) == without_codes(typed))


def _digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(each)) for each in text if each.isdecimal())
