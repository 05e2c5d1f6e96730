"""The code blocks of the manual."""

import re
from dataclasses import dataclass
from pathlib import Path

from charter_dsl.parser.forms import DECLARATIONS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str
    lead: str
    """The paragraph above it."""

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks(language=None, page=None):
    """In the order written. Plain text that begins with a declaration has the language `charter`."""
    found = [block for path in PAGES if page in (None, path.name) for block in _blocks_of(path)]
    return [block for block in found if language in (None, block.language)]


def _blocks_of(path):
    text = path.read_text(encoding="utf-8")
    for fence in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        language, code, above = fence[1], fence[2], text[: fence.start()]
        if language in ("", "text") and code.split()[0] in DECLARATIONS:
            language = "charter"
        yield Block(path.name, above.count("\n") + 1, language, code, above.rstrip().rpartition("\n\n")[2])
