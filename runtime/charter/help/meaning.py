"""The search by meaning, which an agent or an MCP server adds to its conversations."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from charter.base.logs import get_logger
from charter.help.embedders import Embedder, Vectors, open_embedder
from charter.help.index import PassageIndex, Similarities
from charter.help.vectors import embed_all, unit
from charter.models.protocol import ModelError

log = get_logger(__name__)

PATIENCE = 60.0
"""Seconds from the start of the articles' embedding during which questions wait for it."""


class Meanings:
    """Use it in an `async with` block. Whenever it cannot tell, the search goes by words alone."""

    def __init__(self, settings: Mapping[str, Any] | bool | None) -> None:
        """`settings` are a policy's `embeddings`. Nothing is loaded or sent before the first question."""
        self._embedder = open_embedder(settings)
        self._jobs: dict[PassageIndex, tuple[asyncio.Task[Vectors], float]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        jobs = [job for job, _ in self._jobs.values()]
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
        if self._embedder:
            await self._embedder.aclose()

    async def weigh(self, index: PassageIndex, question: str) -> Similarities | None:
        if not (embedder := self._embedder):
            return None
        if index not in self._jobs:
            self._jobs[index] = asyncio.create_task(_embed(embedder, index)), time.monotonic() + PATIENCE
        job, deadline = self._jobs[index]
        await asyncio.wait([job], timeout=max(deadline - time.monotonic(), 0))
        if not job.done():
            log.warning("the help centre is searched by words alone until its articles have been embedded")
            return None
        try:
            passages, [asked] = job.result(), unit(await embedder.embed([question]))
            if asked.shape != passages.shape[1:]:
                raise ModelError("the embedding model has changed")
        except ModelError as error:
            # The next question starts afresh, from the vectors that were kept.
            self._jobs.pop(index, None)
            log.warning("the help centre was searched by words alone", cause=str(error))
            return None
        # Unlike `@`, this wakes no threads to compete with the model's.
        return Similarities(np.einsum("ij,j->i", passages, asked), embedder.similarity)


async def _embed(embedder: Embedder, index: PassageIndex) -> Vectors:
    """A passage's vector leans towards its headings', which are as short as most questions."""
    headings = [f"{each.title}\n{passage.heading}".strip() for each, passage in index.passages]
    wholes = [f"{each.title}\n{passage.quote}" for each, passage in index.passages]
    of_headings, of_wholes = np.split(await embed_all(embedder, headings + wholes), 2)
    return unit(of_headings + 2 * of_wholes)
