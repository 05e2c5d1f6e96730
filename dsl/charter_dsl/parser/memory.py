"""Lets an editor parse only the declarations that have changed."""

from typing import Any

from charter_dsl import syntax as s
from charter_dsl.diagnostics import Span


class Memory:
    """The faultless declarations of the latest parse, by their text."""

    def __init__(self) -> None:
        self.declarations: dict[str, s.Declaration] = {}

    def recall(self, text: str, start: int) -> s.Declaration | None:
        """The declaration that `text` spells, as it stands at the offset `start`."""
        known = self.declarations.get(text)
        return _moved(known, start - known.span.start) if known and known.span.start != start else known


def _moved(node: Any, distance: int) -> Any:
    values = [Span(node.span.start + distance, node.span.end + distance)]
    for name in node.__match_args__[1:]:
        value = getattr(node, name)
        if isinstance(value, list):
            value = [_moved(each, distance) for each in value]
        values.append(_moved(value, distance) if isinstance(value, s.Node) else value)
    return type(node)(*values)
