"""Habits from English, from other languages and from word processors."""

import re
import unicodedata

from lark import Token

from charter_dsl.diagnostics import Span
from charter_dsl.parser.spans import span_of
from charter_dsl.parser.stuck import Explanation, Stuck

_IS = r"(?:is |(?:must|should|has to|needs to) be )"
_NOT = r"(?:(?:must|should|may|can|does|is) ?(?:not|never)|can['’]t|never)"
_MORE = r"(?:(?:greater|more|bigger|larger|higher|later) than|above|over|after|exceeds?)\b"
_LESS = r"(?:(?:less|fewer|smaller|lower|earlier) than|below|under|before)\b"
_AFTER_A_VALUE = [
    (rf"(not|{_NOT}( be)?) (empty|blank)\b", "write `count(the_list) > 0`, or `!= none`"),
    (r"is (empty|blank|missing)\b", "write `count(the_list) == 0`, or `== none`"),
    (rf"({_IS}|{_NOT}( be)? )?in the (future|past)\b", "compare it with `today`, as in `day <= today`"),
    (rf"{_IS}(positive|negative)\b", "compare it with zero: `> 0` or `< 0`"),
    (r"exists\b|is (set|given|present)\b", "write `!= none`"),
    (rf"{_IS}?between\b", "join two comparisons: `1 <= n and n <= 5`"),
    (rf"{_IS}?(at least|no less than|on or after)\b", "write `>=`"),
    (rf"{_IS}?(at most|no more than|up to|within|on or before)\b", "write `<=`"),
    (rf"{_NOT}( be)? ({_MORE}|>(?!=))", "write `<=`"),
    (rf"{_NOT}( be)? ({_LESS}|<(?!=))", "write `>=`"),
    (rf"{_IS}?{_MORE}", "write `>`"),
    (rf"{_IS}?{_LESS}", "write `<`"),
    (rf"{_IS}?(one of|any of|either)\b|is in\b", 'write `in ["this", "that"]`'),
    (rf"{_NOT}( be)? (in|one of)\b", "write `not in`"),
    (rf"{_NOT}( be| equal)?\b|isn['’]t\b", "write `!=`"),
    (rf"{_IS}(?=[<>=!])", "leave it out; the sign says it"),
    (r"is\b|((must|should) )?equals?\b|(must|should) be\b", "write `==`"),
    (r"contains\b|includes\b|has\b", "write `item in the_list`, or `contains(text, part)`"),
    (r"(starts|begins|ends) with\b", "write `starts_with(text, part)` or `ends_with(text, part)`"),
    (r"ago\b|from now\b", "count from today: `today - 30 days`"),
    (r"unless\b|except\b", "write `or`"),
    (r"but\b", "write `and`"),
    (r"plus\b", "write `+`"),
    (r"minus\b", "write `-`"),
    (r"times\b|x(?= \d)", "write `*`"),
    (r"divided by\b", "write `/`"),
    (r"percent\b", "write a share as a decimal, such as `price * 0.15`"),
    (r"of\b", "write `order.status` for a field, or `count(order.lines)` for a function"),
    (r"['’]s(?= )", "read a field with a dot, as in `order.status`"),
    (r"\?", "write `if condition then this else that`"),
]
_AFTER_A_TYPE = [
    (r"\?|\(optional\)|optional\b|or none\b", "write `optional` before the type: `optional text`"),
    (r"\[\]", "write `list of` before the type: `list of text`"),
    (r"\(required\)|required\b", "leave it out; whatever is not `optional` is required"),
    (r"default\b", "give it after the type: `input count: int = 3`"),
    (
        r"(?<!of )(?<!of)\([^()\n]*\)",
        'leave it out, or make it a description: `day: date "The day of the visit."`',
    ),
]
_ANYWHERE = [
    (r"===", "write `==`"),
    (r"!==|=!|=/=|<>|≠", "write `!=`"),
    (r"=>|≥", "write `>=`"),
    (r"=<|≤", "write `<=`"),
    (r">>|<<", "write the sign once"),
    (r":=", "write `=`"),
    (r"->", "read a field with a dot, as in `order.status`"),
    (r"\+\+", "write `+= 1`"),
    (r"[*/]=", "write it out: `set price = price * 2`"),
    (r"&&?|AND\b", "write `and`"),
    (r"\|\|?|OR\b", "write `or`"),
    (r"!(?!=)|NOT\b", "write `not`"),
    (r"elif\b|elseif\b", "write `else if`"),
    (r"://", "name an environment variable that holds the address: `http at SHOP_URL`"),
    (r"//|/\*", "start a comment with `#`"),
    (r"`{3}", "remove this line; a spec is plain text"),
    (r";", "leave it out; a line needs no ending"),
    (r"[“”„«»]", 'use straight quotes: `"`'),
    (r"['‘’`]", 'put text between double quotes: `"like this"`'),
    (r"\$(?=\{?[A-Za-z_])", "write the name alone"),
    (r"[$€£¥]", "write the amount alone, such as `10.50`"),
    (r"%", "write a share as a decimal, such as `price * 0.15`"),
    (r"[–—−]", "write a plain `-`"),
    (r"\w*@\w[\w.]*", 'put an address between double quotes: `"ada@example.com"`'),
    (r"×", "write `*`"),
    (r"÷", "write `/`"),
]


def habit(stuck: Stuck, token: Token) -> Explanation | None:
    text, (start, end), previous = stuck.source.text, span_of(token), stuck.token(-1)
    if token.type == "STRAY" and token.startswith('"'):
        return Span(start, end), *_unclosed_text(token)
    if token.type == "STRAY" and previous == "currency":
        return Span(start, end), "a currency is given as a sample of how money is written", stuck.model
    habits = _ANYWHERE
    if stuck.after_value and not stuck.begins_line():
        habits = _AFTER_A_VALUE + habits
    elif ":" in stuck.line_so_far and "STRING" in stuck.expected and "NUMBER" not in stuck.expected:
        habits = _AFTER_A_TYPE + habits
    starts = [span_of(previous).start] if previous and span_of(previous).end == start else []
    for begin in [*starts, start]:
        for pattern, fix in habits:
            if (match := re.compile(pattern).match(text, begin)) and match.end() > start:
                problem = "cannot stand here" if match[0] == "optional" else "is not part of the language"
                return Span(*match.span()), f"`{match[0]}` {problem}", fix
    if token.type != "STRAY":
        return None
    shown = f"`{token}`" if token.isprintable() else f"the invisible character U+{ord(token[0]):04X}"
    plain = unicodedata.normalize("NFKC", token)
    fix = f"write a plain `{plain}`" if plain != token else "remove it, or put it inside a quoted text"
    return Span(start, end), f"{shown} cannot stand here", fix


def _unclosed_text(token: Token) -> tuple[str, str]:
    if "{{" in token:
        return "a value in a text takes one pair of braces", 'write it like "Order {order_id}"'
    if token.count('"') > 1 and "{" in token:
        return "a `{` in this text is never closed", "close it with `}`, or write `\\{`"
    if token.startswith('"""'):
        return "this text is never closed", 'end it with `"""`'
    return (
        "this text is never closed",
        'end it with a straight `"` on the same line; `"""` allows several lines',
    )
