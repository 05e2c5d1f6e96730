"""What has been learnt from the sources, on its way to becoming a spec."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from charter.authoring.init import names
from charter_dsl.parser.strings import quote

# Well inside the language's own limits, so that a list, a map or an optional can still be put around a type.
MAX_DEPTH = 16
_MAX_SIZE = 2_000
_MONEY = re.compile(r"(^|_)(amount|balance|cost|credit|fee|price|refund|subtotal|total)$")


@dataclass(frozen=True)
class Shape:
    """A type as a spec writes it, and its extent when written out in full."""

    text: str
    size: int = 1
    depth: int = 1
    choices: tuple[str, ...] = ()

    def within(self, container: str) -> "Shape":
        """`container` is `list of`, `map of` or `optional`."""
        if container == "optional" and self.text.startswith("optional "):
            return self
        inner = self if self.depth <= MAX_DEPTH else ANYTHING
        return Shape(f"{container} {inner.text}", inner.size + 1, inner.depth + 1)


ANYTHING, TEXT, INT, BOOL = map(Shape, ["anything", "text", "int", "bool"])


def decimal(name: str) -> Shape:
    return Shape("money" if _MONEY.search(names.snake_case(name, "field")) else "number")


def one_of(values: Iterable[str]) -> Shape:
    choices = tuple(dict.fromkeys(map(quoted, values)))
    return Shape(f"one of ({', '.join(choices)})", choices=choices)


def quoted(text: str) -> str:
    return quote(text.encode(errors="replace").decode())


@dataclass(frozen=True)
class FieldDraft:
    name: str
    original: str
    """Its name in the source."""
    shape: Shape
    description: str = ""
    default: str | None = None
    """As a spec writes it."""
    remark: str = ""


@dataclass(frozen=True)
class ToolDraft:
    name: str
    description: str
    inputs: Sequence[FieldDraft]
    hints: Sequence[str] = ()
    """What the source says about how to finish it."""
    returns: str | None = None
    """Its whole behaviour, for a tool that only shows data."""


@dataclass(frozen=True)
class ServiceDraft:
    name: str
    description: str
    lines: Sequence[str]


@dataclass
class SpecDraft:
    description: str = ""
    types: dict[str, Sequence[FieldDraft]] = field(default_factory=dict)
    data: dict[str, tuple[Shape, Any]] = field(default_factory=dict)
    sheets: dict[str, list[str]] = field(default_factory=dict)
    """For each collection that comes from a spreadsheet, the lines of its `spreadsheet` block."""
    copies: dict[str, Path] = field(default_factory=dict)
    """The spreadsheets, by the names that they get in data/."""
    currency: str = ""
    services: dict[str, ServiceDraft] = field(default_factory=dict)
    tools: dict[str, ToolDraft] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was left out or altered, for the author."""

    def record(self, hint: str, fields: Iterable[FieldDraft]) -> Shape:
        """Declare a type, unless the same one has been declared already."""
        kept, size = [], 1
        for each in fields:
            if each.shape.depth > MAX_DEPTH or size + each.shape.size > _MAX_SIZE:
                each = replace(each, shape=ANYTHING.within("optional"), remark="too large to describe here")
            kept.append(each)
            size += each.shape.size
        if not kept or size > 2 * _MAX_SIZE:
            return ANYTHING.within("map of")
        name = names.type_name(hint)
        if self.types.get(name) != kept:
            name = names.unused(name, self.types, "")
            self.types[name] = kept
        return Shape(name, size, 1 + max(each.shape.depth for each in kept))

    def add_tool(self, tool: ToolDraft) -> str:
        name = names.unused(tool.name, self.tools)
        self.tools[name] = replace(tool, name=name)
        return name

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
