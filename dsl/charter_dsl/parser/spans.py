"""Where Lark's tokens and trees stand in the text."""

from lark import Token, Tree

from charter_dsl.diagnostics import Span


def span_of(item: Token | Tree[Token]) -> Span:
    if isinstance(item, Token):
        return Span(item.start_pos or 0, item.end_pos or 0)
    return Span(0, 0) if item.meta.empty else Span(item.meta.start_pos, item.meta.end_pos)
