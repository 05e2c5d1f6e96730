"""Turns Markdown and HTML into the plain passages that can be quoted to a customer."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from textwrap import wrap
from typing import NamedTuple

from markdown_it import MarkdownIt

LONGEST_PASSAGE = 700

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "summary", "dt"}
_BLOCKS = {"p", "div", "section", "blockquote", "pre", "ul", "ol", "dd", "table", "details", "hr", "header"}
_CONTENT = {"main", "article"}
_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "footer", "form", "button"}
_STRUCK = {"s", "del", "strike"}
_JOINING = {"span", "b", "strong", "i", "em", "u", "ins", "mark", "font", "code", "abbr", "bdi", "wbr"}
"""These can begin or end in the middle of a number. Any other element parts the digits on its two sides."""
_EMPTY = {"br", "hr", "img", "input", "meta", "link", "base", "col", "source", "track", "wbr", "area"}
_ENDED_BY_THE_NEXT = {"p", "li", "tr", "td", "th", "dt", "dd"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)
_STRUCK_CLASS = re.compile(r"\b(strike(through|out)?|struck|line-through)\b", re.IGNORECASE)
_RAISED_CLASS = re.compile(r"\b(sup|super(script)?|cents|decimals?|fraction)\b", re.IGNORECASE)
_SHIFTING_STYLE = re.compile(r"vertical-align\s*:\s*(sup|sub)", re.IGNORECASE)
_SHIFTED = {
    "sup": str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"),
    "sub": str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋"),
}
_PRODUCT = re.compile(r"(?<=\d)<em>([^<]*)</em>|<em>([^<]*)</em>(?=\d)")
"""Markdown takes the stars of 2*3*4 for emphasis."""
_WIDEST_SPAN = 50
_CONTROLS = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[。！？\n])")
_DEEPEST = 200


class Passage(NamedTuple):
    heading: str
    text: str

    @property
    def quote(self) -> str:
        return "\n".join(filter(None, self))


class Page(NamedTuple):
    title: str
    passages: list[Passage]
    language: str = ""


class _Block(NamedTuple):
    tag: str
    text: str


def from_markdown(text: str) -> Page:
    return from_html(_PRODUCT.sub(r"*\1\2*", _MARKDOWN.render(_CONTROLS.sub("", text))))


def from_html(html: str) -> Page:
    """What a reader of the page would see, without the site around it."""
    reader = _Reader()
    # The parser raises on a malformed marked section, which browsers take for a comment.
    reader.feed(re.sub(r"<!\[+", "<!", html))
    reader.close()
    reader.end_block()
    blocks = reader.content or reader.blocks
    first = next((each for each in [*blocks, *reader.blocks] if each.tag == "h1"), None)
    if not (first or reader.title) and blocks and blocks[0].tag in _HEADINGS:
        first = blocks[0]
    passages = _passages(each for each in blocks if each is not first)
    return Page(first.text if first else tidy(reader.title), list(passages), reader.language)


def from_text(text: str) -> Page:
    return Page("", list(_passages(_Block("p", tidy(each)) for each in re.split(r"\n\s*\n", text))))


def tidy(text: str) -> str:
    """Without stray white space, or the characters that steer a terminal or reorder what it shows."""
    return "\n".join(filter(None, (" ".join(line.split()) for line in _CONTROLS.sub("", text).splitlines())))


def _passages(blocks: Iterable[_Block]) -> Iterator[Passage]:
    """A section stays whole while it is short enough, so that a rule is quoted with its exceptions."""
    heading, text = "", ""
    for block in [*blocks, _Block("h1", "")]:
        if block.tag in _HEADINGS:
            yield from [Passage(heading, text.strip())] * bool(text.strip())
            heading, text = block.text[:LONGEST_PASSAGE], ""
            continue
        for piece in _pieces(block.text + "\n"):
            introduces = text.rstrip().endswith((":", "：")) and len(text) <= LONGEST_PASSAGE
            if text.strip() and len(text) + len(piece) > LONGEST_PASSAGE and not introduces:
                yield Passage(heading, text.strip())
                text = ""
            text += piece


def _pieces(text: str) -> Iterator[str]:
    """A paragraph whole, or else its sentences."""
    for piece in _SENTENCE_END.split(text) if len(text) > LONGEST_PASSAGE else [text]:
        yield from wrap(piece, LONGEST_PASSAGE, drop_whitespace=False) if piece[LONGEST_PASSAGE:] else [piece]


@dataclass
class _Element:
    tag: str
    unseen: bool = False
    within: frozenset[str] = field(default_factory=frozenset)
    """Its own tag, and those of the elements around it."""
    address: str = ""
    items: int = 0
    shift: str = ""
    """`sup` or `sub`, if its text is raised or lowered."""
    start: int = 0
    """How many pieces of the block's text come before it."""
    columns: int = 1
    rows: int = 1


def _shift(tag: str, given: dict[str, str]) -> str:
    if tag in _SHIFTED:
        return tag
    if tag not in {*_JOINING, "small"}:
        return ""
    if styled := _SHIFTING_STYLE.search(given.get("style", "")):
        return styled[1].lower()
    return "sup" if _RAISED_CLASS.search(given.get("class", "")) else ""


def _span(written: str) -> int:
    return min(int(written), _WIDEST_SPAN) if re.fullmatch("[1-9][0-9]{0,5}", written) else 1


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = self.language = ""
        self.blocks: list[_Block] = []
        self.content: list[_Block] = []
        """The blocks that the page marks as its own."""
        self._open = [_Element("")]
        self._text: list[str] = []
        self._is_parted = False
        self._spanning: dict[int, tuple[str, int]] = {}
        """By column, the text of a cell in a row above, and how many more rows it covers."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "tr" and self._open[-1].tag in ("td", "th"):
            self.handle_endtag("tr")
        if tag in _ENDED_BY_THE_NEXT and self._open[-1].tag == tag:
            self.handle_endtag(tag)
        parent = self._open[-1]
        hidden = "hidden" in given or bool(_HIDING_STYLE.search(given.get("style", "")))
        struck = tag in _STRUCK or bool(_STRUCK_CLASS.search(given.get("class", "")))
        element = _Element(tag, parent.unseen or hidden or struck or tag in _UNSEEN, parent.within | {tag})
        element.shift = _shift(tag, given) or parent.shift
        if tag == "html":
            self.language = given.get("lang", "")
        elif tag == "a" and given.get("href", "").startswith(("https://", "http://")):
            element.address = given["href"]
        elif tag == "ol" and re.fullmatch("[0-9]{1,6}", given.get("start", "")):
            element.items = int(given["start"]) - 1
        elif tag == "li" and re.fullmatch("[0-9]{1,6}", given.get("value", "")):
            parent.items = int(given["value"]) - 1
        elif tag in ("td", "th"):
            element.columns, element.rows = (_span(given.get(each, "")) for each in ("colspan", "rowspan"))
        if not element.unseen:
            self._begin(tag, parent)
        element.start = len(self._text)
        if tag not in _EMPTY and len(self._open) < _DEEPEST:
            self._open.append(element)

    def handle_endtag(self, tag: str) -> None:
        while tag in self._open[-1].within:
            element = self._open[-1]
            if element.address and not element.unseen and self._text[-1:] != [element.address]:
                self._text.append(f" ({element.address})")
            if not element.unseen:
                self._end(element, self._open[-2])
            if self._open.pop().tag == tag:
                return

    def handle_data(self, data: str) -> None:
        element = self._open[-1]
        if element.unseen:
            return
        if element.tag == "title":
            self.title += data
        else:
            data = data.translate(_SHIFTED.get(element.shift, {}))
            if self._is_parted and data[:1].isdecimal() and "".join(self._text[-1:])[-1:].isdecimal():
                self._text.append(" ")
            self._is_parted = False
            self._text.append(data if "pre" in element.within else re.sub(r"\s+", " ", data))

    def end_block(self) -> None:
        text, self._text, within = tidy("".join(self._text)), [], self._open[-1].within
        if text:
            block = _Block(min(within & _HEADINGS, default="p"), text)
            self.blocks.append(block)
            self.content += [block] * bool(within & _CONTENT)

    def _begin(self, tag: str, parent: _Element) -> None:
        self._part(tag, parent)
        if tag == "li":
            parent.items += 1
            self._text.append(f"\n{parent.items}. " if parent.tag == "ol" else "\n- ")
        elif tag in ("td", "th"):
            self._repeat_from_above(parent)
            self._add_cell(parent, "")
        elif tag in ("br", "tr"):
            self._text.append("\n")

    def _end(self, element: _Element, parent: _Element) -> None:
        """A merged cell is repeated, so that each figure stays under its own heading."""
        if element.columns * element.rows > 1:
            text = "".join(self._text[element.start :])[:LONGEST_PASSAGE]
            for place in range(element.columns):
                if place:
                    self._add_cell(parent, text)
                self._spanning[parent.items - 1] = text, element.rows - 1
        elif element.tag == "tr":
            self._repeat_from_above(element)
        elif element.tag == "table":
            self._spanning.clear()
        self._part(element.tag, parent)

    def _repeat_from_above(self, row: _Element) -> None:
        while (above := self._spanning.get(row.items)) and above[1]:
            self._spanning[row.items] = above[0], above[1] - 1
            self._add_cell(row, above[0])

    def _add_cell(self, row: _Element, text: str) -> None:
        self._text.append(f" | {text}" if row.items else text)
        row.items += 1

    def _part(self, tag: str, parent: _Element) -> None:
        """A list or a table is one block, whatever its items hold."""
        self._is_parted |= tag not in _JOINING
        if tag in _HEADINGS | _CONTENT or (tag in _BLOCKS and not parent.within & {"li", "td", "th"}):
            self.end_block()
        elif tag in _BLOCKS:
            self._text.append(" ")
