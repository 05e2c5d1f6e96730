"""Reads a spec while it is being typed: a declaration that breaks off is closed, and kept."""

import contextlib

from lark import Token, Tree, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from charter_dsl.diagnostics import Problems
from charter_dsl.parser.grammar import grammar, tokenize
from charter_dsl.parser.mistakes import DECLARATIONS, Stuck
from charter_dsl.parser.reader import Reader
from charter_dsl.parser.spans import span_of

# In this order, whatever is open is closed before anything new is begun.
_ENDINGS = ') ] } _ "" then else to in on of by with at from up key after : = { ('
_MAX_ENDINGS = 100


class UnfinishedReader(Reader):
    def __init__(self, problems: Problems, cursor: int | None = None) -> None:
        super().__init__(problems)
        self.cursor = cursor
        self.keywords: list[str] = []
        """Those that can stand in place of the word that starts at the cursor."""

    def _classify(self, parser: InteractiveParser) -> Token:
        if self.tokens[self.position].start_pos == self.cursor:
            accepted = parser.accepts()
            words = (each.pattern.value for each in grammar().terminals if each.name in accepted)
            declarations = DECLARATIONS if "$END" in accepted and self.tokens[self.position].column == 1 else ()
            self.keywords = sorted(declarations or filter(str.isidentifier, words))
        return super()._classify(parser)

    def _recover(self, parser: InteractiveParser, stuck: Stuck) -> Tree[Token] | None:
        super()._recover(parser, stuck)
        if not (last := stuck.token(-1)):
            return None
        endings = list(tokenize(_ENDINGS))
        for ending in endings:
            ending.start_pos = ending.end_pos = span_of(last).end
        for _ in range(_MAX_ENDINGS):
            if "$END" in parser.accepts():
                self.position = self._next_declaration(stuck.first)
                tree: Tree[Token] = parser.feed_eof()
                return tree
            for ending in endings:
                with contextlib.suppress(UnexpectedToken):
                    parser.feed_token(ending)
                    break
        return None
