"""The values that a spec masks, and the stand-ins that take their place, as they occur in text."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from charter.base.text import each_text
from charter.trace.cards import SHORTEST, find_cards, is_card, made_up_card
from charter_dsl import Spec
from charter_dsl.masks import CARD, Mask
from charter_dsl.patterns import bare
from charter_dsl.values import Value

_STAND_IN = re.compile(r"\[(\w+)(?: #([0-9]{1,4}))?(?: \*(\w{1,4}))?\]")
_UNUSUAL = re.compile(r"[^\x00-\x7f]")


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


def replacing(spec: Spec, text: str, replacement: Callable[[Found], str | None]) -> str:
    """The text with each masked value replaced, except those for which `replacement` gives None."""
    if len(text) < SHORTEST and spec.masks.keys() <= {CARD}:
        return text
    plain = text if text.isascii() else _UNUSUAL.sub(lambda each: _ordinary(each[0]), text)
    spans = [
        (start, -end, name, value)
        for name, mask in spec.masks.items()
        for start, end, value in (find_cards(plain) if name == CARD else mask.find(plain))
    ]
    pieces, done = [], 0
    for start, negated_end, name, value in sorted(spans):
        found = Found(spec.masks[name], text[start:-negated_end], value)
        if start >= done and (new := replacement(found)) is not None:
            pieces += [text[done:start], new]
            done = -negated_end
    return "".join([*pieces, text[done:]]) if pieces else text


def masked(spec: Spec, value: Value) -> Value:
    """Mask the value with no exceptions and no numbering, so a message and its record come out the same."""

    def unnumbered(found: StandIn) -> str:
        return found.mask.stand_in(found.ending)

    def mask(text: str) -> str:
        text = replacing(spec, text, lambda found: found.mask.stand_in(found.value))
        return replacing_stand_ins(spec, text, unnumbered)

    return each_text(value, mask)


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
