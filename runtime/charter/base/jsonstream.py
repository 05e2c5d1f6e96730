"""Reads a file that holds one JSON object, many members at a time, with `exactjson`'s values and errors.

Only the text that has not been parsed yet is kept. It is given a brace of its own, so that it always reads
as the start of an object, and whatever is wrong in it is put into words by `exactjson.parse`.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import jiter

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import read_pieces

_SPACE = r"[ \t\n\r]*+"
_KEY = rf'{_SPACE}(?P<key>"(?:[^"\\]++|\\.)*+"){_SPACE}:{_SPACE}'
_FIRST_KEY, _NEXT_KEY = re.compile(rf"{_SPACE}\{{{_KEY}"), re.compile(f"{_SPACE},{_KEY}")
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_FAILURES = ValueError, RecursionError, ArithmeticError

Members = Iterable[tuple[str, Any]]


class _ScannedMember(NamedTuple):
    key: str
    value: Any
    end: int
    next_key: int
    """Where the quote before the following member's key is."""


def holds_object(path: Path, *, limit: int) -> bool:
    starts = (piece.lstrip() for piece in read_pieces(path, limit=limit))
    return next(filter(None, starts), "").startswith("{")


def members(path: Path, *, limit: int) -> Members:
    """The caller must notice a key that the object itself has twice, and raise `repetition`."""
    return chain.from_iterable(found for found, _, _ in _chunks(path, limit))


def repetition(path: Path, key: str, *, limit: int) -> InputError:
    """The error for a key that is given twice, which names the line where it last stands."""
    last = 1
    for found, text, line in _chunks(path, limit):
        starts = chain([text.find('"')], (member.next_key for member in _walk(text)))
        for (each, _), start in zip(found, starts, strict=False) if key in dict(found) else ():
            last = line + text.count("\n", 0, start) if each == key else last
    return InputError(f"{path}:{last}: {exactjson.given_twice(key)}")


def _chunks(path: Path, limit: int) -> Iterator[tuple[Members, str, int]]:
    """Some members at a time, with a text that starts with them and the number of its first line."""
    text, line, column, wanted = "", 1, 1, 0
    for piece in chain(read_pieces(path, limit=limit), [""]):
        text += piece
        if piece and len(text) < wanted:
            continue
        found, end = _whole_members(text)
        if not end and _has_mistake(text):
            break
        while end:
            yield found, text, line
            line_start = text.rfind("\n", 0, end) + 1
            column = end - line_start + (0 if line_start else column - 1)
            text, line = "{" + text[end:], line + text.count("\n", 0, end)
            found, end = _whole_members(text)
        wanted = 2 * len(text)  # So that a long member is not parsed over and over.
    yield exactjson.parse(text, path, start=(line, column)).items(), text, line


def _whole_members(text: str) -> tuple[Members, int]:
    """Members at the start of the text, and where the key after them begins; 0 if there are none."""
    walk = _walk(text)
    if not (first := next(walk, None)):
        return (), 0
    # The last two are most likely divided as the first two are. Only if so is the text before them whole.
    divider = text[first.end - 1 : first.next_key + 1]
    end = text.rfind(divider) + 1
    with suppress(*_FAILURES):
        whole = f"{text[:end]}}}".encode()
        found = jiter.from_json(whole, allow_inf_nan=False, catch_duplicate_keys=True, float_mode="decimal")
        return found.items(), end + len(divider) - 2
    walked = [first, *walk]
    return [member[:2] for member in walked], walked[-1].next_key


def _walk(text: str) -> Iterator[_ScannedMember]:
    """Stops at a member that is wrong, cut short or the last."""
    found = _FIRST_KEY.match(text)
    with suppress(*_FAILURES):
        while found:
            key = json.loads(found["key"])
            value, end = exactjson.DECODER.raw_decode(text, found.end())
            if found := _NEXT_KEY.match(text, end):
                yield _ScannedMember(key, value, end, found.start("key"))


def _has_mistake(text: str) -> bool:
    """Whether this start of a file is wrong, whatever follows it."""
    try:
        exactjson.loads(text)
    except json.JSONDecodeError as error:
        return error.pos < len(text) - _LONGEST_TOKEN and not error.msg.startswith("Unterminated string")
    except ValueError:
        return True
    return False
