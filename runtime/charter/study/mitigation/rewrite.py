"""Setting members of a policy's `mitigation` block in its text, and leaving every other character alone."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from charter.base import exactjson, yamlfile
from charter.base.errors import InputError
from charter.policy.loader import schema

_BLOCK = "mitigation"
_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\n|\r")
_COMMENT = re.compile(r"#[^\r\n]*")
_WORD = re.compile(r"(?!(true|false|null)$)[a-z_]+")


def rewritten(text: str, path: Path, members: Mapping[str, Any]) -> str:
    """`text` has the file's own line ends. Raises InputError rather than change anything else."""
    values = yamlfile.parse(text, path, schema()).value
    body = text.removeprefix(_BOM)
    for name, value in members.items():
        if values.get(_BLOCK, {}).get(name) == value:
            continue
        values[_BLOCK] = {**values.get(_BLOCK, {}), name: value}
        try:
            body = _with_member(body, name, values[_BLOCK])
            intact = yamlfile.parse(body, path, schema()).value == values
        except (InputError, yaml.YAMLError):
            intact = False
        if not intact:
            raise InputError(
                f"{path}: `{_BLOCK}` cannot be set without changing something else; "
                "write the file as plain `key: value` lines, with no anchor or alias in that block"
            )
    return _BOM * text.startswith(_BOM) + body


def _with_member(text: str, name: str, block: Mapping[str, Any]) -> str:
    newline = found[0] if (found := _LINE_END.search(text)) else "\n"
    root: Any = yaml.compose(text, yaml.SafeLoader)
    key, node = _member(root, _BLOCK)
    start = stop = root.end_mark.index
    if key is None:
        margin = " " * root.start_mark.column
        new = "\n" * (text[start - 1] not in "\r\n") + f"{margin}{_written(_BLOCK, block, margin)}\n"
    elif node.flow_style:
        margin = " " * key.start_mark.column
        start, stop, new = key.start_mark.index, _end(node), _written(_BLOCK, block, margin)
    else:
        margin = " " * node.value[0][0].start_mark.column
        new = _written(name, block[name], margin)
        key, value = _member(node, name)
        if key is None:
            line_end = _LINE_END.search(text, _end(node))
            start = stop = line_end.start() if line_end else len(text)
            new = f"\n{margin}{new}"
        else:
            start, stop = key.start_mark.index, _end(value)
    # The comments inside a value that is replaced move to the lines above it.
    kept = "".join(f"{comment}\n{margin}" for comment in _comments(text, start, stop))
    return text[:start] + (kept + new).replace("\n", newline) + text[stop:]


def _comments(text: str, start: int, stop: int) -> list[str]:
    found = []
    tokens: Any = yaml.scan(text, yaml.SafeLoader)
    for token in tokens:
        if start <= token.start_mark.index < stop:
            found += _COMMENT.findall(text, start, token.start_mark.index)
            start = token.end_mark.index
    return found


def _member(mapping: Any, name: str) -> tuple[Any, Any]:
    return next((pair for pair in mapping.value if pair[0].value == name), (None, None))


def _end(node: Any) -> int:
    """The end of the node's own text. A block's end mark lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _written(name: str, value: Any, margin: str) -> str:
    inner = margin + "  "
    if isinstance(value, list) and any(" " in _inline(each) for each in value):
        # A line for each sentence or example, so that each can be reviewed and deleted alone.
        return "\n".join([f"{_inline(name)}:", *(f"{inner}- {_inline(each)}" for each in value)])
    if not (isinstance(value, Mapping) and value):
        return f"{_inline(name)}: {_inline(value)}"
    return "\n".join([f"{_inline(name)}:", *(inner + _written(*member, inner) for member in value.items())])


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return value if isinstance(value, str) and _WORD.fullmatch(value) else exactjson.dumps(value)
