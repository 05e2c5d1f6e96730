"""The parts of a typed value, and copies of it with one part changed."""

from collections.abc import Iterator
from typing import NamedTuple

from charter.testing.script import GivenStep
from charter_dsl import types as t
from charter_dsl.conform import Path
from charter_dsl.spec import Tool
from charter_dsl.values import Value


class ValuePlace(NamedTuple):
    path: Path
    name: str
    """The input or field that holds it, or that holds the list or map which it is in."""
    value: Value
    type: t.Type
    record: GivenStep | None = None
    """The stored record that it is in, if it is not an argument. The path then starts with the collection."""


def places(value: Value, type: t.Type, name: str = "", path: Path = ()) -> Iterator[ValuePlace]:
    """The value, then everything inside it. An optional that is absent is a place too."""
    yield ValuePlace(path, name, value, type)
    match value, t.required(type):
        case dict(), t.Record(fields):
            for field, each in fields.items():
                yield from places(value.get(field), each.type, field, (*path, field))
        case dict(), t.MapOf(item):
            for key, inner in value.items():
                yield from places(inner, item, name, (*path, key))
        case list(), t.ListOf(item):
            for position, inner in enumerate(value):
                yield from places(inner, item, name, (*path, position))


def argument_places(tool: Tool, arguments: dict[str, Value]) -> list[ValuePlace]:
    """The places in a call's arguments. An input that can be left out counts as optional."""
    return [
        place
        for name, slot in tool.inputs.items()
        for place in places(
            arguments.get(name), slot.type if slot.required else t.optional(slot.type), name, (name,)
        )
    ]


def replaced(value: Value, path: Path, part: Value) -> Value:
    """A copy of the value with one part replaced. A field that becomes none is left out."""
    if not path:
        return part
    step, copy = path[0], value.copy()
    if isinstance(copy, dict) and part is None and len(path) == 1:
        copy.pop(step, None)
    else:
        copy[step] = replaced(value[step], path[1:], part) if path[1:] else part
    return copy
