"""What a spec says in, and about, each of its languages."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from charter_dsl.diagnostics import Span

DEFAULT_LANGUAGES = ("en", "es", "de", "fr", "zh")


class Words(NamedTuple):
    values: Sequence[str]
    span: Span
    """The position of the list's name."""


class Sentence(NamedTuple):
    text: str
    span: Span
    """The position of the sentence's name."""


@dataclass(frozen=True)
class LanguageLines:
    code: str
    span: Span | None = None
    """Where the `languages` line names it; None if the spec has no such line."""
    phrases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """As in `confirmations`, by keyword."""
    words: Mapping[str, Words] = field(default_factory=dict)
    sentences: Mapping[str, Sentence] = field(default_factory=dict)
    translations: Mapping[str, str] = field(default_factory=dict)
    """By the `matching_key` of the original."""

    def translate(self, text: str) -> str:
        return self.translations.get(matching_key(text), text)


def matching_key(text: str) -> str:
    """White space does not count, except that a joint such as " and " is not the word "and"."""
    return " " * text[:1].isspace() + "".join(text.split())


def label_of(name: str) -> str:
    """An input or a field as customers read it: `order_id` is "order", and `item_ids` is "items"."""
    return re.sub(r"_id(s?)$", r"\1", name).replace("_", " ")
