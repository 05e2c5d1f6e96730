"""Other people's text, made safe to print or to keep."""

from collections.abc import Callable
from typing import Any


def printable(line: str) -> str:
    """It must not drive the terminal."""
    return "".join(each if each.isprintable() else " " for each in line)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with every text changed, the names of its fields included."""
    if isinstance(value, dict):
        return {each_text(name, change): each_text(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
