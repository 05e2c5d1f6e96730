"""Lark's parser and lexer for `grammar.lark`."""

import contextlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from lark import Lark, Token


def tokenize(text: str) -> Iterator[Token]:
    """The tokens of a spec, without its comments. Never fails: what fits nowhere is a STRAY token."""
    lexer = grammar().parse_interactive(text, start="declaration").lexer_thread
    yield from lexer.lex(None)


@cache
def grammar() -> Lark:
    starts = ["declaration", "expression", "stray"]
    options = {"parser": "lalr", "lexer": "basic", "propagate_positions": True}
    # Building the tables is a quarter of a whole check, so they are kept beside the bytecode.
    tables = Path(__file__).with_name("__pycache__") / "grammar.tables"
    with contextlib.suppress(OSError):
        tables.parent.mkdir()
    return Lark.open("grammar.lark", rel_to=__file__, start=starts, cache=str(tables), **options)
