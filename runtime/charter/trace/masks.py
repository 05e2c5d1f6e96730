"""The values that a spec masks, and the stand-ins that take their place, as they occur in text."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from charter.base.text import each_text
from charter.trace.cards import find_cards, is_card, made_up_card
from charter.trace.security_codes import code_after, find_named_codes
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

    `asked` names the mask whose value the text is an answer for. It is read as if it began with that name.
    """
    if not _DIGIT.search(text) and spec.masks.keys() <= {CARD, CVV}:
        return text
    lead = f"{asked} " if asked in (CARD, CVV) else ""
    text = lead + text
    plain = text if text.isascii() else _UNUSUAL.sub(lambda each: _ordinary(each[0]), text)
    spans = [
        (start, -end, name, value)
        for name, mask in spec.masks.items()
        for start, end, value in {CARD: find_cards, CVV: find_named_codes}.get(name, mask.find)(plain)
    ]
    heapify(spans)
    pieces, done = [], len(lead)
    while spans:
        start, negated_end, name, value = heappop(spans)
        found = Found(spec.masks[name], text[start:-negated_end], value)
        if start >= done and (new := replacement(found)) is not None:
            pieces += [text[done:start], new]
            done = -negated_end
            # Only now is it known to be a card, and not an id with a quantity after it.
            if name == CARD and CVV in spec.masks and (code := code_after(value, plain, done)):
                heappush(spans, (code[0], -code[1], CVV, code[2]))
    return "".join([*pieces, text[done:]])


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
