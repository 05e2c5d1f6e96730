"""Turns the place where the parser stopped into a message that says what to write."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lark import Token

from charter_dsl.diagnostics import Source, Span, closest
from charter_dsl.parser.spans import span_of

DECLARATIONS = {
    "domain": 'domain shop "What it is for."',
    "currency": 'currency "$1,234.56"',
    "timezone": 'timezone "Europe/Paris"',
    "now": 'now "2026-04-15T12:00:00"',
    "type": "type Book { name: text }",
    "data": "data orders: map of Order",
    "session": "session customer_id: optional key of customers",
    "define": "define fee(order: Order): money = 5",
    "tool": 'tool name "What it does." { input id: text  return id }',
    "rule": 'rule name "The rule as a sentence." { on some_tool  require a == b }',
    "invariant": 'invariant name "What always holds." { each order in orders  require a == b }',
    "service": 'service shop "What it is." { http at SHOP_URL  look up books by id with get "/books/{id}" }',
    "guidance": 'guidance "A sentence for the model."',
    "confirmations": 'confirmations { accept "yes"  decline "no" }',
    "confirm": 'confirm some_tool "The question?"',
    "example": 'example "Its title" { user "Hello"  call some_tool(id: "A")  expect done }',
}
CLOSERS = {"{": "}", "(": ")", "[": "]"}

_LINES = {
    "input": 'input name: text "What it is."',
    "on": "on some_tool, another_tool",
    "each": "each order in orders",
    "let": "let name = value",
    "require": 'require condition otherwise "Why not."',
    "set": "set order.status = value",
    "add": "add value to some_list",
    "remove": "remove orders[id]",
    "if": "if condition { ... }",
    "for": "for line in order.lines { ... }",
    "send": 'send post "/orders/{id}/cancel" {reason: reason} to some_service',
    "return": "return value",
    "call": 'call some_tool(id: "A")',
    "expect": "expect denied by some_rule",
    "user": 'user "What the customer says."',
}
_FOREIGN = [
    (r"===", "write `==`"),
    (r"!==|<>|≠", "write `!=`"),
    (r"=>|≥", "write `>=`"),
    (r"=<|≤", "write `<=`"),
    (r"&&?|AND\b", "write `and`"),
    (r"\|\|?|OR\b", "write `or`"),
    (r"!(?!=)|NOT\b", "write `not`"),
    (r"is not\b", "write `!=`"),
    (r"is\b|equals\b", "write `==`"),
    (r"elif\b|elseif\b", "write `else if`"),
    (r"//|/\*", "start a comment with `#`"),
    (r";", "leave it out; a line needs no ending"),
    (r"[“”„«»]", 'use straight quotes: `"`'),
    (r"['‘’`]", 'put text between double quotes: `"like this"`'),
    (r"[$€£¥]", "write the amount alone, such as `10.50`"),
    (r"%", "write a share as a decimal, such as `price * 0.15`"),
    (r"[–—−]", "write a plain `-`"),
    (r"×", "write `*`"),
]
_SYMBOLS = {"COLON": ":", "EQUAL": "=", "LBRACE": "{", "LPAR": "(", "RPAR": ")", "RSQB": "]", "COMMA": ","}
_COMPARATORS = ("==", "!=", "<", "<=", ">", ">=")

Explanation = tuple[Span, str, str]


@dataclass(frozen=True)
class Stuck:
    """The parser began at token `first` and could not take the one at `position`."""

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
    def keyword(self) -> str | None:
        """The word that began the statement that the parser was in."""
        inside = self.tokens[self.first + 1 : self.position] if self.brackets else []
        return next((str(token) for token in reversed(inside) if token in _LINES), None)

    @property
    def model(self) -> str:
        """How the line or the declaration that the parser was in is written."""
        if self.token(-1) in ("(", ",", "of") and "one" in self.line_so_far:
            return 'write it like this: `one of ("big", "small")`'
        if self.keyword and self.tokens[self.first] != "type":
            return f"write it like this: `{_LINES[self.keyword]}`"
        if self.tokens and self.tokens[self.first] in DECLARATIONS:
            return f"write it like this: `{DECLARATIONS[self.tokens[self.first]]}`"
        return "put one value between the braces, or write `\\{` for a plain brace"


def explain(stuck: Stuck, end: int) -> Explanation:
    token = stuck.token()
    found = _unclosed(stuck) or (token and (_foreign(stuck, token) or _misplaced(stuck, token)))
    return found or _missing(stuck, end)


def _unclosed(stuck: Stuck) -> Explanation | None:
    next_declaration = any(
        (token := stuck.token(offset)) and token in DECLARATIONS and token.column == 1 for offset in (0, -1)
    )
    if not stuck.brackets:
        return None
    bracket = stuck.brackets[-1]
    token = stuck.token()
    left_line = bracket != "{" and stuck.begins_line() and (token in _LINES or token == "}")
    if token is None or next_declaration or left_line:
        return span_of(bracket), f"this `{bracket}` is never closed", f"add the missing `{CLOSERS[bracket]}`"
    return None


def _foreign(stuck: Stuck, token: Token) -> Explanation | None:
    """A habit from another language, or from a word processor."""
    text, (start, end), previous = stuck.source.text, span_of(token), stuck.token(-1)
    if token.type == "STRAY" and token.startswith('"'):
        if token.count('"') > 1 and "{" in token:
            return span_of(token), "a `{` in this text is never closed", "close it with `}`, or write `\\{`"
        return span_of(token), "this text is never closed", 'end it with a straight `"` on the same line'
    starts = [span_of(previous).start] if previous and span_of(previous).end == start else []
    for begin in [*starts, start]:
        for pattern, fix in _FOREIGN:
            if (match := re.compile(pattern).match(text, begin)) and match.end() > start:
                return Span(*match.span()), f"`{match[0]}` is not part of the language", fix
    if token.type == "STRAY":
        shown = f"`{token}`" if token.isprintable() else f"the invisible character U+{ord(token[0]):04X}"
        return Span(start, end), f"{shown} cannot stand here", "remove it, or put it inside a quoted text"
    return None


def _misplaced(stuck: Stuck, token: Token) -> Explanation | None:
    span, previous = span_of(token), stuck.token(-1)
    if token == "=" and previous and stuck.position - stuck.first > 1 and "EQUAL" not in stuck.expected:
        if "COLON" in stuck.expected:
            return span, "a name and its value or type are joined by `:`", "write `:` in place of `=`"
        return span, "`=` gives a value; it does not compare", "write `==` to compare"
    if token == "==" and "EQUAL" in stuck.expected:
        return span, "`==` compares; it does not give a value", "write `=`"
    if token in _COMPARATORS and any(each in _COMPARATORS for each in stuck.line_so_far):
        return span, "comparisons cannot be chained", "join two with `and`: `1 <= n and n <= 5`"
    if token == "}" and not stuck.brackets and "$END" in stuck.expected:
        return span, "this `}` closes nothing", "remove it, or add the `{` that it belongs to"
    if token == "input" and "REQUIRE" in stuck.expected:
        return span, "`input` cannot stand here", "a tool's inputs come first, before its other lines"
    if token == "else" and stuck.keyword == "require":
        return span, "`require` has no `else`", 'write `otherwise "Why not."`'
    following = stuck.token(1)
    if token == "," and previous and following and previous.isdigit() and following[0].isdigit():
        return (
            span,
            "a number cannot hold a comma",
            "write it without separators, and with a point: `1234.50`",
        )
    second_word = following if token == "-" else token
    after_name = stuck.position - stuck.first == 2 and stuck.token(-2) in ("rule", "tool", "invariant")
    if after_name and second_word and second_word.isidentifier() and not stuck.begins_line():
        return span, "a name is one word", f"join its words with `_`: `{previous}_{second_word}`"
    if not token.isidentifier():
        return None
    at_top = not stuck.brackets and stuck.begins_line() and (previous is None or "$END" in stuck.expected)
    keywords = DECLARATIONS if at_top else [each.lower() for each in stuck.expected if _is_keyword(each)]
    if (match := closest(token, keywords)) and match != token:
        return span, f"`{token}` is not a word of the language", f"did you mean `{match}`?"
    if at_top and token not in DECLARATIONS:
        return (
            span,
            f"a declaration cannot start with `{token}`",
            "start with `type`, `data`, `tool` or `rule`",
        )
    if stuck.begins_line() and "REQUIRE" in stuck.expected and token not in _LINES:
        return span, f"a line cannot start with `{token}`", "start it with `let`, `set` or `require`"
    return None


def _missing(stuck: Stuck, end: int) -> Explanation:
    token, previous = stuck.token(), stuck.token(-1)
    if (
        previous in _LINES
        and stuck.begins_line(-1)
        and (cut := stuck.token(-2))
        and "RBRACE" in stuck.expected
    ):
        # The next line's keyword was taken for the value that this line lacks.
        return span_of(cut), f"a value is missing after `{cut}`", "finish the line"
    wanted = _wanted(stuck.expected)
    if previous and wanted and (token is None or stuck.begins_line()):
        return span_of(previous), f"{wanted} is missing after `{_short(previous)}`", stuck.model
    if token is None:
        return Span(max(0, end - 1), end), "this is not finished", stuck.model
    message = (
        f"{wanted} is expected here, not `{_short(token)}`"
        if wanted
        else f"`{_short(token)}` cannot stand here"
    )
    return span_of(token), message, stuck.model


def _wanted(expected: Collection[str]) -> str | None:
    if "NUMBER" in expected:
        return "a value"
    if "OPTIONAL" in expected:
        return "a type"
    names = {"NAME": "a name", "STRING": "a text in quotes"} | {
        name: f"`{s}`" for name, s in _SYMBOLS.items()
    }
    words = [names.get(each, f"`{each.lower()}`") for each in expected if each in names or _is_keyword(each)]
    return " or ".join(sorted(words)) if 0 < len(words) == len(expected) <= 2 else None


def _is_keyword(terminal: str) -> bool:
    others = {
        "NAME",
        "STRING",
        "NUMBER",
        "RBRACE",
        "LSQB",
        "DOT",
        "PLUS",
        "MINUS",
        "STAR",
        "SLASH",
        *_SYMBOLS,
    }
    return terminal.isalpha() and terminal not in others and not terminal.endswith("THAN")


def _short(token: str) -> str:
    line = token.partition("\n")[0]
    return line if len(line) <= 30 else f"{line[:29]}…"
