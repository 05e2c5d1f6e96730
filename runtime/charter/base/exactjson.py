"""JSON in which decimals stay decimals and nothing is lost silently."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NoReturn

from charter.base.errors import InputError
from charter.base.files import MEGABYTE, read_text

MAX_FILE_SIZE = 256 * MEGABYTE

_LANDMARK = re.compile(r'(?P<text>"(?:[^"\\]|\\.)*+")(?P<colon>\s*:)?|[{}]|NaN|Infinity')


def loads(text: str | bytes) -> Any:
    """Parse JSON. Raises ValueError, also for a repeated key, `NaN` and endless nesting."""
    try:
        # `json.loads` makes a decoder each time, which costs more than reading a record.
        return DECODER.decode(text) if isinstance(text, str) else json.loads(text, **_HOOKS)
    except RecursionError:
        raise ValueError("the values are nested too deeply") from None
    except ArithmeticError:
        raise ValueError("a number is too large") from None


def read(path: Path) -> Any:
    return parse(read_text(path, limit=MAX_FILE_SIZE), path)


def parse(text: str, path: Path, *, line: int | None = None, start: tuple[int, int] = (1, 1)) -> Any:
    """Parse a file's text, one `line` of it, or the part from the line and column `start`.

    Raises InputError, which names the place of the mistake.
    """
    lines_before, columns_before = start[0] - 1, start[1] - 1
    try:
        return loads(text)
    except json.JSONDecodeError as error:
        trailing = text[: error.pos].rstrip().endswith(",") and text.startswith(("]", "}"), error.pos)
        cause = "remove the comma after the last item" if trailing else error.msg
        line, column = line or lines_before + error.lineno, error.colno + columns_before * (error.lineno == 1)
        raise InputError(f"{path}:{line}:{column}: not valid JSON: {cause}") from None
    except ValueError as error:
        if not line and (found := _line_of_refusal(text)):
            line = lines_before + found
        raise InputError(f"{path}:{line}: {error}" if line else f"{path}: {error}") from None


def _line_of_refusal(text: str) -> int | None:
    """Where the repeated key or the `NaN` is, which the parser's hooks are not told."""
    objects: list[list[tuple[str, int]]] = []
    for token in _LANDMARK.finditer(text):
        if token[0] == "{":
            objects.append([])
        elif token[0] == "}" and objects:
            keys = objects.pop()
            [(key, times)] = Counter(key for key, _ in keys).most_common(1) or [("", 0)]
            if times > 1:
                return text.count("\n", 0, max(start for each, start in keys if each == key)) + 1
        elif token["colon"] and objects:
            objects[-1].append((token["text"], token.start()))
        elif not token["text"]:
            return text.count("\n", 0, token.start()) + 1
    return None


def dumps(value: Any, *, indent: int | None = None) -> str:
    """JSON text with every digit of a decimal; the standard encoder would need a float."""
    text = _dump(value, " " * indent, "\n") if indent else _one_line(value)
    # A lone surrogate cannot be saved or sent as UTF-8, but its escape is valid JSON.
    return text.encode(errors="backslashreplace").decode()


_scalar = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _one_line(value: Any) -> str:
    """Most values hold no decimal, and the standard encoder is several times as fast."""
    try:
        return _scalar(value)
    except (TypeError, ValueError):
        return _dump(value, "", "")


def _dump(value: Any, step: str, margin: str) -> str:
    if isinstance(value, str):
        return _scalar(value)
    if isinstance(value, Decimal | float):
        return str(value) if Decimal(value).is_finite() else f'"{value}"'
    inner = margin + step
    if isinstance(value, Mapping):
        brackets = "{}"
        parts = [f"{_scalar(str(key))}: {_dump(item, step, inner)}" for key, item in value.items()]
    elif isinstance(value, list | tuple):
        brackets = "[]"
        parts = [_dump(item, step, inner) for item in value]
    else:
        return _scalar(value)
    if not parts:
        return brackets
    return brackets[0] + inner + f",{inner or ' '}".join(parts) + margin + brackets[1]


def given_twice(key: str) -> str:
    return f"the key {_scalar(key)} is given twice in one object"


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(given_twice(key))
    return members


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"`{constant}` is not a JSON number")


_HOOKS: dict[str, Any] = {
    "parse_float": Decimal,
    "parse_constant": _refuse,
    "object_pairs_hook": _unique_keys,
}
DECODER = json.JSONDecoder(**_HOOKS)
