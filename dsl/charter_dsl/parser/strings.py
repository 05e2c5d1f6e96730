"""The inside of a quoted text: its escapes, and the `{values}` of a template."""

import re
from collections.abc import Iterator

from charter_dsl.diagnostics import Problems, Span

_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\", "{": "{", "}": "}"}
_PIECE = re.compile(
    r'\\(?P<escape>u[0-9a-fA-F]{4}|.)|\{(?P<value>(?:[^{}"]|"(?:[^"\\]|\\.)*")*)\}|(?P<space>\s+)|[^\\{\s]+|\{',
    re.DOTALL,
)


def quote(text: str) -> str:
    """`text` as it is written in a spec."""
    escaped = re.sub(r'["\\{]', r"\\\g<0>", text).replace("\n", "\\n")
    return '"' + re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", escaped) + '"'


def pieces(span: Span, problems: Problems, *, template: bool) -> Iterator[str | Span]:
    """Runs of plain text, and the span of each value to be filled in."""
    source = problems.source.text
    quotes = 3 if source.startswith('"""', span.start) else 1
    start, end = span.start + quotes, span.end - quotes
    position = start
    while match := _PIECE.match(source, position, end):
        position = match.end()
        if escape := match["escape"]:
            yield _unescape(escape, Span(*match.span()), problems)
        elif match["value"] is not None and template:
            yield Span(*match.span("value"))
        elif match[0].startswith("{"):
            if template:
                problems.error(Span(*match.span()), "this `{` is never closed", "close it, or write `\\{`")
            position = match.start() + 1
            yield "{"
        elif match["space"] and "\n" in match[0]:
            yield "" if match.start() == start or position == end else " "
        else:
            yield match[0]


def _unescape(escape: str, span: Span, problems: Problems) -> str:
    if len(escape) > 1 and not 0xD800 <= int(escape[1:], 16) <= 0xDFFF:
        return chr(int(escape[1:], 16))
    if escape not in _ESCAPES:
        problems.error(span, f"`\\{escape}` has no meaning in a text", "write `\\\\` for a backslash")
    return _ESCAPES.get(escape, "")
