"""Whether a tool did what a recording says that it did. Data must be the same; wording is free."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from charter.base import exactjson
from charter.stores.protocol import ABSENT
from charter.trace.events import ToolResult

TOLERANCE = Decimal("1e-6")
"""Recorded numbers have usually been through floats."""

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,3})?")
_ID = re.compile(r"\b(?:[A-Za-z]+_){1,6}[0-9]+\b|\b[A-Z]{2,}[0-9]{2,}\b")
_NEGATIVE = re.compile(
    r"\b(no|not|cannot|can't|unable|already|invalid|unknown|unavailable|failed|must)\b", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"(?<=\S{3})[.!]\s|\n")  # not the stop in "Dr. Lee"
_MAX_SHOWN = 80


def disagreement(recorded: ToolResult, ours: ToolResult, arguments: Any) -> str | None:
    """How `ours` differs from the recorded result, in a sentence; None if they agree."""
    if recorded.status != "done":
        return f"it succeeds, but was refused: {recorded.message}" if ours.status == "done" else None
    if ours.status != "done":
        return None if was_refused(recorded, ours) else f"it is refused, but succeeded: {ours.message}"
    if not _is_prose(recorded.result):
        return difference(recorded.result, ours.result, "result")
    if recorded.result == ours.result:
        return None
    if _reads_as_refusal(recorded.result):
        return f"it changes data, but was refused: {shown(recorded.result)}" if ours.edits else None
    facts = exactjson.dumps([ours.result, arguments])
    lost = [id for id in _ID.findall(recorded.result) if id not in facts]
    return f"the result does not name {lost[0]}" if lost else None


def was_refused(recorded: ToolResult, ours: ToolResult) -> bool:
    """Some tools word a refusal as an ordinary result. It counts as one if our tool refuses too."""
    return recorded.status != "done" or (ours.status != "done" and _reads_as_refusal(recorded.result))


def difference(recorded: Any, ours: Any, place: str) -> str | None:
    """The first place where two JSON values differ."""
    if isinstance(recorded, str) and _NUMBER.fullmatch(recorded) and _is_number(ours):
        recorded = Decimal(recorded)
    waiting = [(place, recorded, ours)]
    while waiting:
        place, old, new = waiting.pop()
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            names = reversed({**old, **new})
            waiting += [(f"{place}.{name}", old.get(name, ABSENT), new.get(name, ABSENT)) for name in names]
        elif isinstance(old, list) and isinstance(new, list):
            if len(old) != len(new):
                return f"{place} has {len(new)} items, but had {len(old)}"
            waiting += [(f"{place}[{index}]", old[index], new[index]) for index in reversed(range(len(old)))]
        elif not _same(old, new):
            return f"{place} is {shown(new)}, but was {shown(old)}"
    return None


def _same(old: Any, new: Any) -> bool:
    if old is ABSENT or new is ABSENT:
        return old is None or new is None  # An absent field equals one that is none.
    if _is_number(old) and _is_number(new):
        return bool(new - TOLERANCE <= old <= new + TOLERANCE)
    return type(old) is type(new) and bool(old == new)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def _is_prose(result: Any) -> bool:
    """A single word is an id or a number, and has to match."""
    return isinstance(result, str) and len(result.split(maxsplit=1)) != 1


def _reads_as_refusal(result: Any) -> bool:
    return _is_prose(result) and bool(_NEGATIVE.search(_SENTENCE_END.split(result.strip(), maxsplit=1)[0]))


def shown(value: Any) -> str:
    text = "absent" if value is ABSENT else exactjson.dumps(value)
    return text if len(text) <= _MAX_SHOWN else text[: _MAX_SHOWN - 1] + "…"
