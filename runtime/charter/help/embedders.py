"""Models that turn texts into vectors, so that texts of like meaning lie close together."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from charter.base.workers import Workers
from charter.models.local.model import configure_torch
from charter.models.protocol import ModelError
from charter.policy.settings import model_config

if TYPE_CHECKING:
    from charter.help.encoder import Encoder

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_SIMILARITY = 0.35

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """Two embedders with the same one give the same vectors."""

    @property
    def similarity(self) -> float:
        """How close to a question an article must be to bear on it at all."""

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """A row for each text. Raises ModelError."""

    async def aclose(self) -> None: ...


def open_embedder(settings: Mapping[str, Any] | bool | None) -> Embedder | None:
    """The one that a policy's `embeddings` names; by default the local one, if its extra is installed."""
    if settings is False or (settings is None and not (find_spec("torch") and find_spec("transformers"))):
        return None
    named = {"name": DEFAULT_MODEL, **(settings if isinstance(settings, Mapping) else {})}
    similarity = float(named.pop("similarity", DEFAULT_SIMILARITY))
    if "base_url" in named:
        return ServerEmbedder(named, similarity)
    return LocalEmbedder(named["name"], similarity)


class ServerEmbedder:
    """An OpenAI-compatible `/embeddings` endpoint."""

    def __init__(self, settings: Mapping[str, Any], similarity: float) -> None:
        from charter.models.server.connection import ModelConnection

        # A customer is waiting, and the search by words can stand in.
        self._config = model_config({"timeout": 30, "wait": 2, **settings})
        self._connection = ModelConnection(self._config, "embeddings")
        self.identity = f"{self._config.base_url} {self._config.name}"
        self.similarity = similarity

    async def embed(self, texts: Sequence[str]) -> Vectors:
        reply = await self._connection.post({"model": self._config.name, "input": list(texts)})
        try:
            rows = {row.get("index", place): row["embedding"] for place, row in enumerate(reply["data"])}
            vectors = np.array([rows[place] for place in range(len(texts))], dtype=np.float32)
        except (AttributeError, LookupError, TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
            raise self._connection.error("did not answer with an embedding for each text")
        return vectors

    async def aclose(self) -> None:
        await self._connection.aclose()


class LocalEmbedder:
    """A sentence-transformers model in this process, named by hub id or folder."""

    def __init__(self, name: str, similarity: float = DEFAULT_SIMILARITY) -> None:
        self._name = name
        self._encoder: Encoder | None = None
        self._worker = Workers(1)
        self.identity = os.path.realpath(name) if os.path.isdir(name) else name  # noqa: PTH112
        self.similarity = similarity

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await self._worker.run(self._embed, texts)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._worker.close)

    def _embed(self, texts: Sequence[str]) -> Vectors:
        if self._encoder is None:
            configure_torch()
            try:
                from charter.help.encoder import Encoder

                self._encoder = Encoder(self._name)
            except Exception as error:  # transformers and the hub client have no common base for theirs
                raise ModelError(f"cannot load the embedding model {self._name}: {error}") from error
        return self._encoder.encode(texts)
