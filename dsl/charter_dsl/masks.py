"""The kinds of personal value that a spec keeps out of its conversations, and how one is found in text."""

import re
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase

from charter_dsl.patterns import MAX_LENGTH, Form, Run, bare

CARD = "card"
"""The mask that every spec has, unless it says `mask card never`."""
CVV = "cvv"
"""A card's security code. It is masked where cards are."""
CVV_FIELD = re.compile(r"(?:.*_|card)?cv[vc]2?(?:_?(?:code|number))?", re.IGNORECASE)

_GAP = r"[ .\-/]{0,3}"
_GAP_AMONG_DIGITS = r"[ \-]?"
# "AB 1234567" may be a passport's number, but "is 1234567" is not.
_GAP_AFTER_LETTERS = r"(?:-|(?-i:(?<=[A-Z0-9])) )?"


@dataclass(frozen=True)
class Mask:
    name: str
    forms: tuple[Form, ...] = ()
    """None for cards, which no pattern describes."""
    shown: int = 0
    """How many of a value's last letters and digits its stand-in shows."""

    def stand_in(self, value: str, number: int = 1) -> str:
        """`number` tells apart the values of one conversation that would look alike."""
        ending = f" *{bare(value)[-self.shown :]}" if self.shown else ""
        return f"[{self.name}{f' #{number}' if number > 1 else ''}{ending}]"

    def find(self, text: str) -> list[tuple[int, int, str]]:
        """The start, the end and the one spelling of each value of its forms, in text of ordinary width."""
        return [
            (*match.span(), value)
            for form, regex in self._searches
            for match in regex.finditer(text)
            if (value := form.canonical(match[0])) and any(map(str.isdigit, value))
        ]

    @cached_property
    def _searches(self) -> list[tuple[Form, re.Pattern[str]]]:
        return [(form, _search_for(form)) for form in self.forms]


CARDS = Mask(CARD, shown=4)
SECURITY_CODES = Mask(CVV, (Form.read("{3 digits}"), Form.read("{4 digits}")))
"""Its forms say what a code can be. Not all that fits them is one."""


def shortest(form: Form) -> int:
    """The fewest letters and digits that a value can have."""
    return sum(part.least if isinstance(part, Run) else len(bare(part)) for part in form.parts)


def _search_for(form: Form) -> re.Pattern[str]:
    pieces, gap = [], ""
    for part in form.parts:
        if isinstance(part, Run):
            inner = "" if set(part.alphabet) & set(ascii_uppercase) else _GAP_AMONG_DIGITS
            repeats = f"{{{part.least - 1},{(part.most or MAX_LENGTH) - 1}}}"
            pieces.append(f"{gap}[{part.alphabet}](?:{inner}[{part.alphabet}]){repeats}")
            gap = inner or _GAP_AFTER_LETTERS
            continue
        for word in re.findall(r"[^\W_]+|[\W_]+", part):
            if word.isalnum():
                pieces.append(gap + re.escape(word))
            punctuation = rf"(?:{re.escape(word)}|{_GAP})" if pieces else ""
            gap = _GAP_AMONG_DIGITS if word.isalnum() else punctuation
    # A part of a longer id is not a value.
    return re.compile(rf"(?<![A-Z0-9])(?<![0-9]-){''.join(pieces)}(?![A-Z0-9]|-[0-9])", re.IGNORECASE)
