"""Names that a spec can use, made from any text."""

import re
import unicodedata
from collections.abc import Collection, Container, Iterable
from itertools import count

from charter_dsl.parser import tokenize

NOT_FOR_VALUES = frozenset({"true", "false", "none", "session", "today", "now", "if", "not", "called"})
"""These can name a field, but mean something else in an expression."""

_LONGEST = 56


def identifier(text: str, fallback: str) -> str:
    """`text` itself, if it is a name already."""
    if re.fullmatch(r"[^\W\d]\w*", text) and text.isidentifier() and unicodedata.is_normalized("NFKC", text):
        return text
    letters = (each if f"_{each}".isidentifier() else " " for each in unicodedata.normalize("NFKC", text))
    name = "_".join(re.findall(r"[^\W_]+", "".join(letters).lower()))
    return name if name.isidentifier() else f"{fallback}_{name}".rstrip("_")


def snake_case(text: str, fallback: str) -> str:
    """Short enough to name a file."""
    return identifier(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", text).lower(), fallback)[:_LONGEST]


def type_name(text: str) -> str:
    name = "".join(word[:1].upper() + word[1:] for word in identifier(text, "record").split("_"))
    return name if name[:1].isupper() and identifier(name, "") == name else f"Record{snake_case(name, '')}"


def singular(name: str) -> str:
    for ending, replacement in [("ies", "y"), ("(?<=ss)es|(?<=x)es|(?<=[cs]h)es", ""), ("(?<![sui])s", "")]:
        if (shorter := re.sub(f"(?<=..)(?:{ending})$", replacement, name)) != name:
            return shorter
    return name


def is_keyword(name: str) -> bool:
    return name in NOT_FOR_VALUES or next(tokenize(name)).type != "NAME"


def unused(name: str, taken: Container[str], separator: str = "_") -> str:
    numbered = (f"{name}{separator}{number}" for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name


def renamed(originals: Iterable[str], reserved: Collection[str] = ()) -> dict[str, str]:
    """A different name for each. One that will do as it is keeps it."""
    names = {original: identifier(original, "field") for original in originals}
    taken = {name for original, name in names.items() if name == original and name not in reserved}
    for original, name in names.items():
        if name != original or name in reserved:
            names[original] = unused(f"{name}_value" if name in reserved else name, taken)
            taken.add(names[original])
    return names
