"""Texts, amounts and dates that are typed rather than chosen. Each must be in the customer's words."""

import re
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from typing import Any

from charter.models.protocol import object_schema
from charter.wording import Language, Mentions
from charter_dsl import types as t
from charter_dsl.values import Value

_MOST_CANDIDATES = 12
_MOST_ITEMS = 10
_CLOCK_TIME = re.compile(r"\b\d\d:\d\d\b")
_NAMED_NUMBER = re.compile(r"(?<=[^.] )([A-Z][a-z]+)\.? \d")
_ISO_DATE = re.compile(r"\b(\d{4}-\d\d-\d\d|YYYY-MM-DD)\b")


class TypedValues:
    """The values that some words give. The model can only pick among them, or copy a text."""

    def __init__(self, words: str, figures: str, language: Language, today: date, mentions: Mentions) -> None:
        """`figures` are the words without their stand-ins, whose digits are no amounts."""
        self.words = words
        self._figures = figures
        self._language = language
        self._today = today
        self._mentions = mentions

    def candidates(self, type: t.Type) -> list[Value] | None:
        """None for a type whose values cannot be listed."""
        found: list[Value]
        match type:
            case t.Choice(values):
                return list(values)
            case t.Simple("bool"):
                return [True, False]
            case t.Simple("int"):
                found = [int(number) for number in self._numbers if number == int(number)]
            case t.Simple("number" | "money"):
                found = self._numbers
            case t.Simple("date"):
                found = [day.isoformat() for day in self._dates]
            case t.Simple("datetime"):
                found = [datetime.combine(day, at).isoformat() for day in self._dates for at in self._times]
            case _:
                return None
        return list(dict.fromkeys(found))[-_MOST_CANDIDATES:]

    def may_give(self, type: t.Type) -> bool:
        return self.candidates(t.required(type)) != []

    def schema(self, type: t.Type) -> dict[str, Any]:
        """Null stands for a value that was not given."""
        type = t.required(type)
        if (candidates := self.candidates(type)) is not None:
            return {"enum": [*(_as_json(each) for each in candidates), None]}
        if isinstance(type, t.Record):
            return object_schema({name: self.schema(field.type) for name, field in type.fields.items()})
        if isinstance(type, t.ListOf):
            return {"type": "array", "items": self.schema(type.item), "maxItems": _MOST_ITEMS}
        return {"type": ["string", "null"]}

    def kept(self, answer: Value, type: t.Type, example: str = "") -> Value:
        """As much of the model's answer as the words bear out, or None. `example` shows a text's form."""
        type = t.required(type)
        if (candidates := self.candidates(type)) is not None:
            return next((each for each in candidates if each == answer), None)
        if isinstance(type, t.Record) and isinstance(answer, dict):
            fields = {n: self.kept(answer.get(n), f.type, f.description) for n, f in type.fields.items()}
            return {name: value for name, value in fields.items() if value is not None} or None
        if isinstance(type, t.ListOf) and isinstance(answer, list):
            items = (self.kept(each, type.item, example) for each in answer)
            return [each for each in items if each is not None] or None
        if t.is_container(type) and type != t.ANYTHING:
            return None
        return self._text(answer.strip(), example) if isinstance(answer, str) and answer.strip() else None

    def _text(self, text: str, example: str) -> str | None:
        """A text that holds a date or a time is written as its example is."""
        if text in self._mentions and not (_ISO_DATE.search(example) or _CLOCK_TIME.search(example)):
            return self._with_its_word(text, example)
        days = [day.isoformat() for day in self._dates]
        times = [f"{at:%H:%M}" for at in self._times]
        wanted = [found for form, found in ((_ISO_DATE, days), (_CLOCK_TIME, times)) if form.search(example)]
        if wanted and all(len(found) == 1 for found in wanted):
            return " ".join(found[0] for found in wanted)
        return text if text in [*days, *times, *map(str, self._numbers)] else None

    def _with_its_word(self, text: str, example: str) -> str:
        """A model may copy only the number of "Gate 12", where the example shows that the word belongs."""
        shown = _NAMED_NUMBER.findall(example) if text.isdigit() else []
        word = "|".join([r"(?<=, )[^\W\d]+", *shown])
        found = re.search(rf"\b(?:{word})\.? #?{text}\b", self.words, re.IGNORECASE) if shown else None
        return found[0] if found else text

    @cached_property
    def _numbers(self) -> list[Decimal]:
        """Without those that are part of a date or a time."""
        moments, words = self._moments(self._figures), self._figures
        for digits in list(re.finditer(r"\d+", words))[: 2 * _MOST_CANDIDATES] if any(moments) else ():
            blanked = words[: digits.start()] + "x" * len(digits[0]) + words[digits.end() :]
            if self._moments(self._figures[: digits.start()] + blanked[digits.start() :]) != moments:
                words = blanked
        return self._language.numbers(words)

    def _moments(self, words: str) -> tuple[list[date], list[time]]:
        return self._language.dates(words, self._today), self._language.times(words)

    @cached_property
    def _dates(self) -> list[date]:
        return self._language.dates(self.words, self._today)

    @cached_property
    def _times(self) -> list[time]:
        return self._language.times(self.words)


def missing_fields(value: Value, type: t.Type) -> list[str]:
    """The fields that a record, or the records of a list, must still be given."""
    type = t.required(type)
    if isinstance(type, t.ListOf):
        return list(
            dict.fromkeys(name for each in value or [None] for name in missing_fields(each, type.item))
        )
    if not isinstance(type, t.Record):
        return []
    held = value or {}
    required = {
        name: field.type for name, field in type.fields.items() if t.optional(field.type) != field.type
    }
    return [
        name
        for name, inner in required.items()
        if held.get(name) is None or (held[name] and missing_fields(held[name], inner))
    ]


def _as_json(value: Value) -> Value:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value
