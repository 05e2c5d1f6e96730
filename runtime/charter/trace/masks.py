"""The values that a spec masks, and the stand-ins that take their place, as they occur in text."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from charter.base.text import each_text
from charter.trace.cards import find_cards, is_card, made_up_card
from charter.trace.security_codes import find_codes
from charter_dsl import Spec
from charter_dsl.masks import CARD, CVV, Mask
from charter_dsl.patterns import bare
from charter_dsl.values import Value

_STAND_IN = re.compile(r"\[(\w+)(?: #([0-9]{1,4}))?(?: \*(\w{1,4}))?\]")
_UNUSUAL = re.compile(r"[^\x00-\x7f]")
_DIGIT = re.compile(r"\d")


class Found(NamedTuple):
    mask: Mask
    typed: str
    value: str
    """In its one spelling."""

    @property
    def is_mistyped(self) -> bool:
        return self.mask.name == CARD and not is_card(self.value)


class StandIn(NamedTuple):
    text: str
    mask: Mask
    number: int
    ending: str


def replacing(spec: Spec, text: str, replacement: Callable[[Found], str | None], asked: str = "") -> str:
    """The text with each masked value replaced, except those for which `replacement` gives None.

    `asked` names the mask whose value the text is an answer for.
    """
    if not _DIGIT.search(text) and spec.masks.keys() <= {CARD, CVV}:
        return text
    lead = "card " if asked == CARD else ""
    text = lead + text
    plain = text if text.isascii() else _UNUSUAL.sub(lambda each: _ordinary(each[0]), text)
    spans = [
        (start, -end, name, value)
        for name, mask in spec.masks.items()
        if name != CVV
        for start, end, value in (find_cards if name == CARD else mask.find)(plain)
    ]
    edits, cards, done = [], dict[int, str](), 0
    for start, negated_end, name, value in sorted(spans):
        found = Found(spec.masks[name], text[start:-negated_end], value)
        # Another value may end in a card's first digits, and the rest must not stay.
        is_new = start >= done or (name == CARD and -negated_end > done)
        if is_new and (new := replacement(found)) is not None:
            edits.append((start, done := -negated_end, new))
            cards |= {done: value} if name == CARD else {}
    # Codes come last: only now is a number known to be a card, and not an id with a quantity after it.
    rest = _edited(plain, [(start, end, "~" * (end - start)) for start, end, _ in edits])
    for start, end, value in find_codes(rest, cards, is_asked=asked == CVV) if CVV in spec.masks else ():
        if (new := replacement(Found(spec.masks[CVV], text[start:end], value))) is not None:
            edits.append((start, end, new))
    return _edited(text, edits)[len(lead) :]


def masked(spec: Spec, value: Value, asked: str = "") -> Value:
    """Mask the value with no exceptions and no numbering, so a message and its record come out the same."""

    def unnumbered(found: StandIn) -> str:
        return found.mask.stand_in(found.ending)

    def mask(text: str) -> str:
        text = replacing(spec, text, lambda found: found.mask.stand_in(found.value), asked)
        return replacing_stand_ins(spec, text, unnumbered)

    return each_text(value, mask)


def masked_as_an_answer(spec: Spec, value: Value) -> Value:
    """Masks also what is a card or a security code only if one was asked for."""
    return masked(spec, masked(spec, value, CARD), CVV)


def stand_ins_in(spec: Spec, value: Value) -> list[StandIn]:
    return [
        found for text in _texts(value) for each in _STAND_IN.finditer(text) if (found := _read(spec, each))
    ]


def replacing_stand_ins(spec: Spec, text: str, replacement: Callable[[StandIn], str]) -> str:
    return _STAND_IN.sub(lambda each: replacement(found) if (found := _read(spec, each)) else each[0], text)


def without_stand_ins(spec: Spec, text: str) -> str:
    return replacing_stand_ins(spec, text, lambda _: "")


def made_up(stand_in: StandIn) -> str:
    """A value that would have this stand-in. A replay uses it, since the real one is gone."""
    if not stand_in.mask.forms:
        return made_up_card(f"{stand_in.number}{stand_in.ending}")
    forms, ending = stand_in.mask.forms, stand_in.ending
    # Where the form has room for the number, values that look alike stay different.
    tails = f"{stand_in.number}{ending}", ending
    values = (
        form.canonical(bare(form.sample)[: -len(tail) or None] + tail) for tail in tails for form in forms
    )
    return next(filter(None, values), forms[0].sample)


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def _read(spec: Spec, match: re.Match[str]) -> StandIn | None:
    mask, ending = spec.masks.get(match[1]), match[3] or ""
    if not mask or len(ending) != mask.shown or not (mask.forms or (ending.isascii() and ending.isdigit())):
        return None
    return StandIn(match[0], mask, int(match[2] or 1), ending)


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


@lru_cache(maxsize=4096)
def _ordinary(character: str) -> str:
    """One character for one, so that a place in the result is the same place in the text."""
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category == "Pd" or character in "\u2212\u30fc\u00b7\u2022":
        return "-"
    if category in ("Zs", "Cf"):
        return " "
    narrow = unicodedata.normalize("NFKC", character)
    return narrow if len(narrow) == 1 else character
