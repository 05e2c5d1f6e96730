"""Reads a spec while it is being typed: a declaration that breaks off is closed, and kept."""

import contextlib

from lark import Token, Tree, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from charter_dsl.diagnostics import Problems
from charter_dsl.parser.forms import CONTINUATIONS, DECLARATIONS, LINE_STARTS
from charter_dsl.parser.grammar import keywords, tokenize
from charter_dsl.parser.reader import Reader
from charter_dsl.parser.spans import span_of
from charter_dsl.parser.stuck import Stuck

# In this order, whatever is open is closed before anything new is begun.
_ENDINGS = """
    ) ] } _ "" 1 then else to as each in on of by with at from up key after
    like when saying client secret body waiting approval passcode last for : = { (
"""
_MAX_ENDINGS = 100
_BETWEEN_LINES = {"REQUIRE", "EXPECT", "TIMEOUT", "ACCEPT", "TAB", "RENAME"}
"""One word from each kind of block."""


class UnfinishedReader(Reader):
    def __init__(self, problems: Problems, cursor: int | None = None) -> None:
        super().__init__(problems)
        self.cursor = cursor
        self.keywords: list[str] = []
        """The keywords that can stand in place of the word that starts at the cursor."""

    def _classify(self, parser: InteractiveParser) -> Token:
        if self.tokens[self.position].start_pos == self.cursor:
            self.keywords = self._likely(parser.accepts())
        return super()._classify(parser)

    def _likely(self, accepted: set[str]) -> list[str]:
        """The parser would take them, but nobody starts a line with `days` or goes on with `let`."""
        token, words = self.tokens[self.position], keywords(accepted)
        if "$END" in accepted and token.column == 1:
            return list(DECLARATIONS)
        starts = [word for word in words if word in LINE_STARTS] if accepted & _BETWEEN_LINES else []
        earlier = self.tokens[self.position - 1]
        if starts and (earlier.end_line != token.line or earlier == "{"):
            return [word for word in words if word in (*starts, *CONTINUATIONS)]
        return [word for word in words if word not in starts]

    def _recover(self, parser: InteractiveParser, stuck: Stuck) -> Tree[Token] | None:
        if not (last := stuck.token(-1)):
            return None
        self.problems.error(span_of(last), "this is not finished")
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
