"""Text to syntax tree. A mistake costs its own declaration; the rest of the file is still read."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from charter_dsl import syntax
from charter_dsl.diagnostics import Problems, Span
from charter_dsl.parser.builder import Builder
from charter_dsl.parser.mistakes import CLOSERS, DECLARATIONS, Stuck, explain
from charter_dsl.parser.spans import span_of

MAX_SPEC_SIZE = 1_000_000
MAX_NESTING = 40
MAX_BLOCK_NESTING = 12
_MAX_SYNTAX_ERRORS = 50


def parse(problems: Problems) -> list[syntax.Declaration]:
    if len(problems.source.text) > MAX_SPEC_SIZE:
        problems.error(Span(0, 1), "the spec is larger than the limit of 1 MB", "keep records in data files")
        return []
    reader = _Reader(problems, Span(0, len(problems.source.text)))
    declarations = []
    failures = 0
    while not reader.at_end and failures < _MAX_SYNTAX_ERRORS:
        start = reader.position
        if declaration := reader.read("declaration"):
            declarations.append(declaration)
        else:
            failures += 1
            reader.skip_declaration(start)
    return declarations


def tokenize(text: str) -> Iterator[Token]:
    """The tokens of a spec, without its comments. Never fails: what fits nowhere is a STRAY token."""
    lexer = _grammar().parse_interactive(text, start="declaration").lexer_thread
    yield from lexer.lex(None)


@cache
def _grammar() -> Lark:
    starts = ["declaration", "expression", "stray"]
    options = {"parser": "lalr", "lexer": "basic", "propagate_positions": True}
    # Building the tables is a quarter of a whole check, so they are kept beside the bytecode.
    tables = Path(__file__).with_name("__pycache__") / "grammar.tables"
    return Lark.open("grammar.lark", rel_to=__file__, start=starts, cache=str(tables), **options)


class _Reader:
    """Feeds tokens to the parser, deciding for each word whether it is a keyword or a name."""

    def __init__(self, problems: Problems, span: Span) -> None:
        self.problems = problems
        self.end = span.end
        self.position = 0
        self.tokens = list(tokenize(problems.source.text[span.start : span.end]))
        for token in self.tokens:
            token.start_pos, token.end_pos = (span.start + offset for offset in span_of(token))

    @property
    def at_end(self) -> bool:
        return self.position == len(self.tokens)

    def read(self, start: str) -> Any:
        """The next declaration or expression, or None after reporting why there is none."""
        parser = _grammar().parse_interactive(start=start)
        first = self.position
        brackets: list[Token] = []
        try:
            while not self.at_end:
                token = self._classify(parser)
                complete = start == "declaration" and not brackets and "$END" in parser.choices()
                if complete and token in DECLARATIONS:
                    break
                parser.feed_token(token)
                if token in CLOSERS:
                    brackets.append(token)
                elif token in CLOSERS.values():
                    brackets.pop()
                self.position += 1
            tree = parser.feed_eof()
        except UnexpectedToken as error:
            stuck = Stuck(self.problems.source, self.tokens, first, self.position, error.expected, brackets)
            self.problems.error(*explain(stuck, self.end))
            return None
        if not self._within_limits(tree):
            return None
        return Builder(self.problems, lambda span: _Reader(self.problems, span).read("expression")).transform(
            tree
        )

    def skip_declaration(self, start: int) -> None:
        """Go on at the next declaration that begins a line after the broken one at `start`."""
        self.position = start + 1
        while not self.at_end and not (
            self.tokens[self.position] in DECLARATIONS and self.tokens[self.position].column == 1
        ):
            self.position += 1
        skipped = self.tokens[start : self.position]
        self.problems.excused.update(skipped[:2])
        self.problems.excused.update(name for keyword, name in pairwise(skipped) if keyword in DECLARATIONS)

    def _classify(self, parser: InteractiveParser) -> Token:
        token = self.tokens[self.position]
        if token.type == "NAME" or not token.isidentifier() or "NAME" not in parser.choices():
            return token
        following = self.tokens[self.position + 1 : self.position + 2]
        if token.type not in parser.choices() or (following and following[0] in (":", ".")):
            return Token.new_borrow_pos("NAME", token.value, token)
        return token

    def _within_limits(self, root: Tree[Token]) -> bool:
        waiting = [(root, 0, 0)]
        while waiting:
            tree, depth, blocks = waiting.pop()
            if tree.data == "statements":
                depth, blocks = 0, blocks + 1
            if depth > MAX_NESTING + 3 or blocks > MAX_BLOCK_NESTING + 1:
                limit = MAX_BLOCK_NESTING if tree.data == "statements" else MAX_NESTING
                start = span_of(root if tree.meta.empty else tree).start
                message = f"this is nested more than {limit} deep"
                self.problems.error(Span(start, start + 1), message, "name its parts with `let` or `define`")
                return False
            waiting += [(child, depth + 1, blocks) for child in tree.children if isinstance(child, Tree)]
        return True
