"""Reduces a text to the terms by which it can be compared with another."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from charter.wording.numbers import with_decimal_points, with_digits
from charter.wording.pack import base_code
from charter.wording.text import LETTER, UNSPACED, normalise, without_accents
from charter.wording.vocabulary import Vocabulary

_RUN = rf"(?:{LETTER}|[\d_])++"
_CHUNK = re.compile(
    rf"{_RUN}(?:(?:[-.@+']|(?<=\d)[:/](?=\d)|(?<=\d),(?=\d{{3}}(?!\d))){_RUN})*|[{UNSPACED}]+"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_MEASURE = re.compile(rf"(\d[\d,]*+(?:\.\d++)?)((?:-?{LETTER}++)*+)")
_CLITIC = re.compile(r"'(?:s|m|d|t|ll|re|ve)$|^[a-z]{1,2}'(?!(?:s|m|d|t|ll|re|ve)$)")
_REMEMBERED_CHUNKS = 50_000
_REMEMBERED_TEXTS = 8_192
_SHORT_TEXT = 300


class Terms:
    """Works out each distinct label and chunk of text once, since labels recur and repeat their words."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._code = base_code(vocabulary.code)
        self._stem = _stemmer(self._code)
        self._of_chunk = lru_cache(_REMEMBERED_CHUNKS)(self._read)
        self._of_short_text = lru_cache(_REMEMBERED_TEXTS)(self._split)

    def of(self, text: str) -> list[str]:
        return self._of_short_text(text).copy() if len(text) <= _SHORT_TEXT else self._split(text)

    def _split(self, text: str) -> list[str]:
        text = with_decimal_points(normalise(text), *self._vocabulary.number_marks)
        return [term for chunk in _CHUNK.findall(text) for term in self._of_chunk(chunk)]

    def _read(self, chunk: str) -> list[str]:
        if _UNSPACED.match(chunk):
            pairs = map("".join, pairwise(chunk)) if chunk[1:] else [chunk]
            return [pair for pair in pairs if pair not in self._vocabulary.stop_words]
        chunk = "not" if chunk.endswith("n't") else _CLITIC.sub("", chunk)
        if measure := _MEASURE.fullmatch(chunk):
            number = measure[1].replace(",", "")
            return [number.rstrip("0").rstrip(".") if "." in number else number, *self._stems(measure[2])]
        if "@" in chunk or any(map(str.isdigit, chunk)):
            return [without_accents(chunk)]
        return self._stems(chunk)

    def _stems(self, chunk: str) -> list[str]:
        stems = []
        for word in re.findall(f"{LETTER}+", chunk):
            if (plain := without_accents(word)) not in self._vocabulary.stop_words:
                digits = with_digits(word, self._code)
                stems.append(digits if digits.isdigit() else self._stem(plain))
        return stems


def _stemmer(code: str) -> Callable[[str], str]:
    from Stemmer import Stemmer

    with suppress(KeyError):  # It has no such language.
        stem: Callable[[str], str] = Stemmer(code, 0).stemWord
        return stem
    return str
