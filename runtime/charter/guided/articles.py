"""The help centre as a source of answers. An article is quoted as it stands, and never read as a message."""

from typing import NamedTuple

from charter.guided.options import Option
from charter.guided.scene import Scene
from charter.trace.events import AgendaItem
from charter_dsl.help import HELP_TOOL

# In bytes, which follow tokens in any script. The model has to write a label out to choose it.
_LONGEST_LABEL = 160


class Quote(NamedTuple):
    title: str
    text: str

    @property
    def label(self) -> str:
        line = " ".join(f"{self.title}: {self.text}".split())
        return line.encode()[:_LONGEST_LABEL].decode(errors="ignore").strip()


async def articles_about(scene: Scene, words: str) -> list[Option]:
    """The articles that bear on a question, each with a Quote as its value."""
    result = await scene.host.call(HELP_TOOL, {"question": words}) if scene.spec.help else None
    found = result.result if result and result.status == "done" else ()
    return [Option(each, each.label) for each in (Quote(each["title"], each["quote"]) for each in found)]


def quote(scene: Scene, question: AgendaItem, passage: Quote) -> None:
    question.status = "done"
    scene.tell("from_article", title=passage.title, quote=passage.text)
