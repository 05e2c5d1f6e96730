"""Offsets to an editor's positions, and back. pygls's own ends lines where editors do not."""

from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types as lsp
from pygls.workspace import PositionCodec

from charter_dsl.diagnostics import Span


class Positions:
    def __init__(self, text: str, codec: PositionCodec) -> None:
        self.lines = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]
        self.codec = codec

    def offset(self, position: lsp.Position) -> int:
        if position.line >= len(self.lines):
            return self.starts[-1] + len(self.lines[-1])
        ends = list(accumulate(map(self.codec.client_num_units, self.lines[position.line])))
        return self.starts[position.line] + bisect_right(ends, position.character)

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self._position(span.start), self._position(span.end))

    def _position(self, offset: int) -> lsp.Position:
        line = bisect_right(self.starts, offset) - 1
        return lsp.Position(line, self.codec.client_num_units(self.lines[line][: offset - self.starts[line]]))
