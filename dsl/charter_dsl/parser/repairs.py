"""Tries small changes to the line where the parser stopped, and suggests the first that reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lark import Token

from charter_dsl.diagnostics import Span
from charter_dsl.parser.forms import DECLARATIONS
from charter_dsl.parser.grammar import accepted_after, tokenize
from charter_dsl.parser.spans import span_of
from charter_dsl.parser.stuck import Explanation, Stuck

_FILLERS = ("that", "the", "each", "every", "required")
_TESTS = ("==", "!=", "<", "<=", ">", ">=", "in")
_MAX_LINE = 200
_MAX_TOKENS = 2000


class _Change(NamedTuple):
    span: Span
    replacement: str
    problem: str


def repair(stuck: Stuck, token: Token) -> Explanation | None:
    text = stuck.source.text
    line = [
        each for each in stuck.tokens[stuck.first : stuck.position + _MAX_LINE] if each.line == token.line
    ]
    start, end = span_of(line[0]).start, span_of(line[-1]).end
    if end - start > _MAX_LINE or stuck.position - stuck.first > _MAX_TOKENS:
        return None
    above = [each for each in stuck.tokens[stuck.first : stuck.position] if span_of(each).start < start]
    following = stuck.first + len(above) + len(line)
    # Two tokens, because the first of the next line could pass for a name that this line lacks.
    below = list(stuck.tokens[following : following + 2])
    if finished := not below or (below[0] in DECLARATIONS and below[0].column == 1):
        below = []
    elif below[1:] and below[1].column == 1:
        below.pop()
    for span, replacement, problem in _changes(stuck, token, line):
        changed = text[start : span.start] + replacement + text[span.end : end]
        tokens = [*above, *tokenize(changed), *below]
        accepted = accepted_after(stuck.start, tokens, range(len(tokens)))
        if span.start >= start and ("$END" in accepted if finished else accepted):
            return span_of(token), problem, f"did you mean `{changed.strip()}`?"
    return None


def _changes(stuck: Stuck, token: Token, line: list[Token]) -> Iterator[_Change]:
    text, here, previous = stuck.source.text, span_of(token), stuck.token(-1)
    rest = [each for each in line if span_of(each).start >= here.start]
    stray = f"`{token}` cannot stand here"
    if rest[1:2] == [":"] and token in stuck.lines:
        yield _Change(span_of(rest[1]), "", f"`{token}` takes no `:`")
    if stuck.begins_line() and token not in stuck.lines:
        if rest[1:2] == [":"] and "INPUT" in stuck.expected:
            yield _Change(Span(here.start, here.start), "input ", "`input` is missing before this")
        for word in ("set", "require", "given", "expect"):
            if word in stuck.lines and (word in ("set", "given") or any(each in _TESTS for each in rest)):
                yield _Change(Span(here.start, here.start), f"{word} ", f"`{word}` is missing before this")
    if previous is None or stuck.begins_line():
        return
    before = span_of(previous)
    gap, both = Span(before.end, here.start), Span(before.start, here.end)
    if f"{previous}_{token}" in stuck.declared:
        yield _Change(gap, "_", "a name is one word")
    if previous == "optional" and rest[1:2] == [":"]:
        yield _Change(
            Span(before.start, span_of(rest[1]).end), f"{token}: optional", "`optional` is part of the type"
        )
    if token == "except" and stuck.token(-2) == "on":
        yield _Change(before, "all", "`except` follows `on all`")
    if token == "{" and rest[-1] == "}" and set(stuck.expected) == {"STRING"}:
        braced = Span(here.start, span_of(rest[-1]).end)
        yield _Change(
            braced, f'"{text[braced.start + 1 : braced.end - 1].strip()}"', "a text is written between quotes"
        )
    if previous in _FILLERS:
        yield _Change(Span(before.start, here.start), "", f"`{previous}` is a word too many")
    if previous == "each" and stuck.token(-2) == "for" and "each" in stuck.lines and "{" not in rest:
        yield _Change(Span(span_of(line[0]).start, before.start), "", "`for` is a word too many")
    if previous == "all" and token == "tools":
        yield _Change(Span(before.end, here.end), "", "`tools` is a word too many")
    if token == "}" and stuck.token(-2) == "{" and stuck.keyword in ("require", "if", "let", "set"):
        braced = Span(span_of(stuck.brackets[-1]).start, here.end)
        yield _Change(braced, previous, "a name takes braces only inside a text")
    if previous + token in ("==", "<=", ">="):
        yield _Change(gap, "", f"`{previous + token}` has no space in it")
    if previous == "not" and set(stuck.expected) == {"IN"}:
        yield _Change(before, "!=", "`not` does not compare")
    if token == "." and rest[1:] and rest[1].type == "NUMBER":
        yield _Change(here, "0.", "a number starts with a digit")
    if token.type == "STRING" and token[1:-1].isidentifier() and "NAME" in stuck.expected:
        yield _Change(here, token[1:-1], "a name is written without quotes")
    if token.type == "STRING" and "OTHERWISE" in stuck.expected:
        yield _Change(gap, " otherwise ", "`otherwise` is missing before this text")
    if "COMMA" in stuck.expected and token in ("and", "or"):
        yield _Change(Span(before.end, here.end), ",", "these are separated by commas")
    elif "COMMA" in stuck.expected and "COLON" not in stuck.expected:
        yield _Change(gap, ", ", "a comma is missing before this")
    if previous.isidentifier() and (words := re.compile(r"\w+(?:[ -]\w+)+").match(text, before.start)):
        if stuck.after_value and token.type == "NAME":
            yield _Change(gap, ".", "a dot is missing before this field")
        elif "COLON" in stuck.expected or stuck.position - stuck.first == 2:
            yield _Change(Span(*words.span()), re.sub("[ -]", "_", words[0]), "a name is one word")
    if "STRING" in stuck.expected and (len(stuck.expected) == 1 or token[0].isupper()):
        for last in rest:
            words_span = Span(here.start, span_of(last).end)
            if last.type == "STRING" or (last == "," and not token[0].isupper()):
                break
            yield _Change(words_span, f'"{text[slice(*words_span)]}"', "a text is written between quotes")
    if token in (":", ",", "=", ")", "]", "with") and not (stuck.after_value and token in (":", "=")):
        yield _Change(Span(before.end, here.end), "", stray)
    if rest[:2] == ["(", ")"]:
        yield _Change(Span(here.start, span_of(rest[1]).end), "", stray)
    if "COLON" in stuck.expected and ":" in stuck.line_so_far and previous[0].isupper() and ":" not in rest:
        # The first word of a description was taken for the next field.
        prose = Span(before.start, span_of(rest[-1]).end)
        yield _Change(prose, f'"{text[prose.start : prose.end]}"', "a text is written between quotes")
    if token == "but" and "EXCEPT" in stuck.expected:
        yield _Change(here, "except", stray)
    if token in ("to", "be", "is", ":") and stuck.keyword in ("let", "set", "given"):
        yield _Change(both, f"{previous} =", stray)
    if token in (")", "]"):
        yield _Change(
            here, "]" if token == ")" else ")", f"`{token}` does not match the bracket that it closes"
        )
