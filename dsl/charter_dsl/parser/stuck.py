"""The place where the parser stopped."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from lark import Token

from charter_dsl.diagnostics import Source, Span
from charter_dsl.parser.forms import DECLARATIONS, GUIDES, LINES

_DECLARED = re.compile(r"\b(?:tool|rule|define|let) +(\w+)|\b(\w+): +(?![\"\d])")

Explanation = tuple[Span, str, str]


def short(token: str) -> str:
    line = token.partition("\n")[0]
    return line if len(line) <= 30 else f"{line[:29]}…"


@dataclass(frozen=True)
class Stuck:
    """The parser began at token `first` and could not take the one at `position`."""

    start: str
    """What it was reading: a declaration, or the expression in a text's braces."""
    source: Source
    tokens: Sequence[Token]
    first: int
    position: int
    expected: Collection[str]
    brackets: Sequence[Token]

    def token(self, offset: int = 0) -> Token | None:
        index = self.position + offset
        return self.tokens[index] if self.first <= index < len(self.tokens) else None

    def begins_line(self, offset: int = 0) -> bool:
        token, earlier = self.token(offset), self.token(offset - 1)
        return token is not None and (earlier is None or earlier.end_line != token.line)

    @property
    def line_so_far(self) -> Sequence[Token]:
        taken = self.tokens[self.first : self.position]
        return [token for token in taken if token.line == taken[-1].line]

    @property
    def at_top(self) -> bool:
        between = self.token(-1) is None or "$END" in self.expected
        return self.start == "declaration" and not self.brackets and self.begins_line() and between

    @cached_property
    def declared(self) -> set[str]:
        """The names that the spec gives to anything, going by the look of the text."""
        return {each[1] or each[2] for each in _DECLARED.finditer(self.source.text)}

    @property
    def after_value(self) -> bool:
        return "PLUS" in self.expected

    @property
    def lines(self) -> Mapping[str, str]:
        """The lines of the declaration whose braces the parser was in."""
        return LINES.get(self.tokens[self.first], {}) if self.brackets and self.brackets[0] == "{" else {}

    @property
    def keyword(self) -> str | None:
        """The word that began the line that the parser was in."""
        words = [
            offset for offset in range(self.first - self.position, 0) if self.token(offset) in self.lines
        ]
        leading = [offset for offset in words if self.begins_line(offset) or self.token(offset - 1) == "{"]
        return str(self.token((leading or words)[-1])) if words else None

    @property
    def guide(self) -> str | None:
        """The word that began the guide line that the parser was in, or stopped at."""
        if self.keyword not in ("input", "detail"):
            return None
        for offset in range(0, self.first - self.position, -1):
            token = self.token(offset)
            if token == self.keyword:
                break
            if token in GUIDES and self.token(offset + 1) != "of":
                return str(token)
        return None

    @property
    def model(self) -> str:
        """How the line or the declaration that the parser was in is written."""
        line = self.line_so_far
        if ("one", "of") in pairwise(map(str, line[-6:])) and ")" not in line:
            return 'write it like this: `one of ("big", "small")`'
        if self.start == "expression":
            return "put one value between the braces, or write `\\{` for a plain brace"
        if self.keyword and self.brackets[1:] and "COLON" in self.expected and self.brackets[-1] == "{":
            return "give each value a name: `{name: value}`"
        if guide := self.guide:
            return f"write it like this: `{GUIDES[guide]}`"
        if self.keyword:
            return f"write it like this: `{self.lines[self.keyword]}`"
        if self.tokens[self.first] in DECLARATIONS:
            return f"write it like this: `{DECLARATIONS[self.tokens[self.first]]}`"
        return "start with `type`, `data`, `tool` or `rule`, or with `#` for a comment"
