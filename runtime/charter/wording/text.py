"""Removes the differences between spellings that no reader would count."""

import re
import unicodedata
from collections.abc import Iterable

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
"""Thai, Lao, Myanmar, Khmer, kana and Han, which are written without spaces, for a character class."""

LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])"
"""A letter of a script that has spaces. Indic vowel signs count, though Unicode calls them marks."""

_LOOKALIKES = str.maketrans("‘’‐‑‒–−", "''-----", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_ACCENTS = re.compile("[\u0300-\u036f]")
_QUESTION_MARK = re.compile("[?？¿؟]")


def normalise(text: str) -> str:
    """Returns `text` without case, full-width forms, curly apostrophes or invisible characters."""
    return unicodedata.normalize("NFKC", text).translate(_LOOKALIKES).casefold()


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def fold(text: str) -> str:
    """Normalises `text` and drops its accents, which many people do not type."""
    return without_accents(normalise(text))


def has_question_mark(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text))


def any_of(phrases: Iterable[str]) -> str:
    """A pattern that finds the longest of these folded phrases, as whole words."""
    choices = "|".join(map(re.escape, sorted(filter(None, phrases), key=lambda each: (-len(each), each))))
    edge = rf"(?:(?<!{LETTER})|(?!{LETTER}))"
    return f"(?:{edge}(?:{choices}){edge})" if choices else "(?!)"
