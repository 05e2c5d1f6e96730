"""An HTML file's elements and words, without a browser."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

_VOID = {"meta", "input"}


@dataclass
class Element:
    name: str
    attributes: dict
    words: list = field(default_factory=list)


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self._elements, self._open = [], []

    @classmethod
    def read(cls, path):
        page = cls()
        page.feed(Path(path).read_text(encoding="utf-8"))
        assert not page._open
        return page

    @property
    def text(self):
        return " ".join(self.find("body")[0].words)

    def text_of(self, id):
        [found] = [each for each in self._elements if each.attributes.get("id") == id]
        return " ".join(found.words)

    def find(self, name=None, attribute=None):
        return [e for e in self._elements if name in (None, e.name) and attribute in (None, *e.attributes)]

    def handle_starttag(self, tag, attrs):
        self._elements.append(Element(tag, dict(attrs)))
        if tag not in _VOID:
            self._open.append(self._elements[-1])

    def handle_endtag(self, tag):
        assert self._open.pop().name == tag

    def handle_data(self, data):
        if self._open and self._open[-1].name not in ("script", "style"):
            for element in self._open:
                element.words += data.split()
