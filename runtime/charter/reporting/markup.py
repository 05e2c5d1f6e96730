"""Building HTML. Only `tag` makes markup; every other string is escaped where it is put in."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias


class Html(str):
    """Markup. Whatever is done to it gives a plain string again, which is then taken for text."""


Content: TypeAlias = "str | int | bool | Iterable[Content] | None"
"""None and False stand for nothing, so that `condition and tag(...)` can be a child."""

_VOID = frozenset({"input", "meta", "link"})
# A browser would drop these or let them reverse the text around them, and UTF-8 cannot hold a surrogate.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")


def tag(selector: str, *children: Content, **attributes: str | int | bool | None) -> Html:
    """`selector` is a name with classes, as in `p.note`. `aria_label` stands for `aria-label`."""
    name, *classes = selector.split(".")
    opening = f'{name} class="{_escaped(" ".join(classes))}"' if classes else name
    for key, value in attributes.items():
        if value is not None and value is not False:
            opening += f' {key.replace("_", "-")}="{"" if value is True else _escaped(str(value))}"'
    return Html(f"<{opening}>" if name in _VOID else f"<{opening}>{render(children)}</{name}>")


def render(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else _escaped(content)
    if content is None or content is False:
        return ""
    return str(content) if isinstance(content, int) else "".join(map(render, content))


def showable(text: str) -> str:
    return _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def table(
    label: str, head: Sequence[Content], rows: Iterable[Sequence[Content]], kind: str = "plain"
) -> Html:
    """The first cell of a row is its heading. A table that is too wide scrolls, by keyboard too."""
    return tag(
        "div.scroll",
        tag(
            f"table.{kind}",
            tag("thead", tag("tr", (tag("th", cell, scope="col") for cell in head))),
            tag(
                "tbody",
                (
                    tag("tr", tag("th", first, scope="row"), (tag("td", cell) for cell in rest))
                    for first, *rest in rows
                ),
            ),
        ),
        role="group",
        aria_label=label,
    )


def badge(text: Content, tone: str = "plain") -> Html:
    return tag(f"span.badge.{tone}", text)


def facts(pairs: Iterable[tuple[str, Content]]) -> Html:
    """A list of named facts. Those without a value are left out."""
    return tag("dl.facts", (tag("div", tag("dt", name), tag("dd", value)) for name, value in pairs if value))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _escaped(text: str) -> str:
    return html.escape(showable(text))
