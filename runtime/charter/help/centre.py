"""Answers the calls of `search_help`."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from pathlib import Path

from charter.base.workers import Workers
from charter.help.articles import base_language, read_articles, unread_documents
from charter.help.index import PassageIndex, Similarities
from charter.wording import Language, language_for, languages_of
from charter.wording.detection import detect
from charter_dsl import Spec

MOST_FINDINGS = 3
_LONGEST_QUESTION = 1000

Weigh = Callable[[PassageIndex, str], Awaitable[Similarities | None]]
"""Says how close in meaning a question is to each passage, if it can."""


class HelpCentre:
    """The articles as they were when it was made."""

    def __init__(self, spec: Spec, path: Path) -> None:
        """Raises ArticleError if the articles cannot be read."""
        self._spec = spec
        self._own, *_ = spec.languages
        self._versions = read_articles(path, list(spec.languages))
        self._worker = Workers(1)
        self.count = len({each.article for each in self._versions})
        self.warnings = [
            f"{each}: this is not searched; save it as Markdown, HTML or CSV"
            for each in unread_documents(path)
        ]

    async def search(
        self, question: str, language: str | None = None, weigh: Weigh | None = None
    ) -> list[dict[str, str]]:
        """`language` is the customer's, if the conversation has shown it. Without `weigh`, words decide."""
        question = question[:_LONGEST_QUESTION].encode(errors="replace").decode()
        language = language or detect(question, languages_of(self._spec).values(), None) or self._own
        index = await self.index()
        meaning = await weigh(index, question) if weigh and question.strip() else None
        found = await self._worker.run(index.find, question, language, meaning, MOST_FINDINGS)
        return [
            {"title": each.title, "quote": passage.quote, "article": each.article, "language": each.language}
            for each, passage in found
        ]

    async def index(self) -> PassageIndex:
        return await self._worker.run(lambda: self._index)

    @cached_property
    def _index(self) -> PassageIndex:
        return PassageIndex(self._versions, self._language_of, self._own)

    def _language_of(self, code: str) -> Language:
        return language_for(self._spec, code if code in self._spec.languages else base_language(code))
