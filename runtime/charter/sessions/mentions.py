"""Whether a text gives a value whole, at a cost that does not grow with the text."""

import re
import unicodedata
from decimal import Decimal
from itertools import accumulate

from charter_dsl.values import Value

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a Latin value can stand in these with no space around it.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])+"
# What holds the parts of an address, an id or a number together. A possessive 's does not.
_JOINT = r"(?!\.\.)[-.@+%=]+|'(?!s\b)|(?<=\d)[:/](?=\d)|(?<=\d),(?=\d{3}(?!\d))"
_WORD = re.compile(rf"(?:(?<![\w-])-(?=\d))?{_RUN}(?:(?:{_JOINT}){_RUN})*|\S")
_NUMBER = re.compile(r"-?[0-9]{1,18}(?:,[0-9]{3})*(?:\.[0-9]{1,30})?")
_LOOKALIKES = str.maketrans("‘’‐‑‒–−", "''-----", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_HEAD = 12


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).translate(_LOOKALIKES).casefold())


class Mentions:
    """A value is given if, spaces aside, it is a run of whole words from one text."""

    def __init__(self) -> None:
        self._texts: set[str] = set()
        self._numbers: set[Decimal] = set()
        self._short_runs: set[str] = set()
        self._long_runs: dict[str, list[tuple[str, int, frozenset[int]]]] = {}
        """By their first characters: the text without spaces, where the run starts, and where words end."""

    def add(self, value: Value) -> None:
        """Take in a message, or every key and value of a tool's result."""
        if isinstance(value, dict | list):
            for part in [*value, *value.values()] if isinstance(value, dict) else value:
                self.add(part)
        elif isinstance(value, str):
            self._add_text(value)
        elif value is not None and not isinstance(value, bool):
            self._add_text(f"{Decimal(value):f}")

    def __contains__(self, value: Value) -> bool:
        if isinstance(value, list):
            return all(item in self for item in value)
        if not isinstance(value, str):
            return value in self._numbers
        # People leave out the # of an order number.
        wanted = "".join(_words(value)).removeprefix("#")
        if len(wanted) <= _HEAD:
            return wanted in self._short_runs
        return any(
            text.startswith(wanted, start) and start + len(wanted) in ends
            for text, start, ends in self._long_runs.get(wanted[:_HEAD], ())
        )

    def _add_text(self, text: str) -> None:
        if text in self._texts:
            return
        self._texts.add(text)
        words = _words(text)
        self._numbers.update(Decimal(word.replace(",", "")) for word in words if _NUMBER.fullmatch(word))
        joined, bounds = "".join(words), [0, *accumulate(map(len, words))]
        ends = frozenset(bounds)
        for position, start in enumerate(bounds):
            nearby = bounds[position + 1 : position + 1 + _HEAD]
            self._short_runs.update(joined[start:end] for end in nearby if end - start <= _HEAD)
            if len(joined) - start > _HEAD:
                self._long_runs.setdefault(joined[start : start + _HEAD], []).append((joined, start, ends))
