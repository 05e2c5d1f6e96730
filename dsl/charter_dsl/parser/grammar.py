"""Lark's parser and lexer for `grammar.lark`."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from lark import Lark, Token, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser


def tokenize(text: str) -> Iterator[Token]:
    """The tokens of a spec, without its comments. Never fails: what fits nowhere is a STRAY token."""
    lexer = grammar().parse_interactive(text, start="declaration").lexer_thread
    yield from lexer.lex(None)


def keywords(terminals: Collection[str]) -> list[str]:
    """The words among the parser's terminals."""
    spellings = (each.pattern.value for each in grammar().terminals if each.name in terminals)
    return sorted(filter(str.isidentifier, spellings))


def classify(parser: InteractiveParser, tokens: Sequence[Token], position: int) -> Token:
    """Decide whether a word is a keyword or a name."""
    token = tokens[position]
    if token.type == "NAME" or not token.isidentifier() or "NAME" not in parser.choices():
        return token
    following = tokens[position + 1 : position + 2]
    if token.type not in parser.choices() or (following and following[0] in (":", ".")):
        return Token.new_borrow_pos("NAME", token.value, token)
    return token


def accepted_after(start: str, tokens: Sequence[Token], positions: range) -> set[str]:
    """The terminals that can follow these tokens; none if the tokens themselves do not fit."""
    parser = grammar().parse_interactive(start=start)
    parser.parser_state.parse_conf.callbacks = {}  # No tree is needed.
    try:
        for position in positions:
            parser.feed_token(classify(parser, tokens, position))
    except UnexpectedToken:
        return set()
    return set(parser.accepts())


@cache
def grammar() -> Lark:
    starts = ["declaration", "expression", "stray"]
    options = {"parser": "lalr", "lexer": "basic", "propagate_positions": True}
    # Building the tables is a quarter of a whole check, so they are kept beside the bytecode.
    tables = Path(__file__).with_name("__pycache__") / "grammar.tables"
    with contextlib.suppress(OSError):
        tables.parent.mkdir()
    return Lark.open("grammar.lark", rel_to=__file__, start=starts, cache=str(tables), **options)
