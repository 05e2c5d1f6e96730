"""Embeds the articles' texts once, and keeps the vectors on disk for the next start."""

import asyncio
import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np

from charter.base.files import cache_folder
from charter.base.logs import get_logger
from charter.help.embedders import Embedder, Vectors
from charter.models.protocol import ModelError

log = get_logger(__name__)

_BATCH = 32
_PROBE = "Which model is this?"


async def embed_all(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """A row of length 1 for each text. Only the texts that have not been seen before go to the model."""
    [probe] = unit(await embedder.embed([_PROBE]))
    shelf = _VectorCache(embedder.identity)
    known = await asyncio.to_thread(shelf.read, texts, probe)
    # Texts of one length need no padding.
    missing = sorted(set(texts) - known.keys(), key=lambda text: (len(text), text))
    for start in range(0, len(missing), _BATCH):
        batch = missing[start : start + _BATCH]
        vectors = unit(await embedder.embed(batch))
        if vectors.shape[1:] != probe.shape:
            raise ModelError("the embedding model gives vectors of different lengths")
        known.update(fresh := dict(zip(batch, vectors, strict=True)))
        await asyncio.to_thread(shelf.write, fresh)
    return np.stack([known[text] for text in texts])


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


class _VectorCache:
    """One embedder's vectors, by a hash of their text. Losing it costs only time."""

    def __init__(self, identity: str) -> None:
        self._path = cache_folder() / "help" / f"{_key(identity).hex()}.sqlite"

    def read(self, texts: Sequence[str], probe: Vectors) -> dict[str, Vectors]:
        """`probe` shows whether the name still stands for the same model."""
        wanted, found = {_key(text): text for text in [*texts, _PROBE]}, {}
        with self._opened() as shelf:
            for key, vector in shelf.execute("SELECT key, vector FROM vectors"):
                if key in wanted:
                    found[wanted[key]] = np.frombuffer(vector, np.float32)
            kept = found.get(_PROBE)
            if kept is not None and kept.shape == probe.shape and kept @ probe > 0.99:
                return found
            shelf.execute("DELETE FROM vectors")
        self.write({_PROBE: probe})
        return {}

    def write(self, vectors: dict[str, Vectors]) -> None:
        with self._opened() as shelf:
            rows = [(_key(text), vector.tobytes()) for text, vector in vectors.items()]
            shelf.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(self._connect()) as shelf, shelf:
                yield shelf
        except sqlite3.Error as error:
            log.debug("the articles' vectors cannot be kept", path=str(self._path), cause=str(error))

    def _connect(self) -> sqlite3.Connection:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            return _with_table(sqlite3.connect(self._path, timeout=30))
        except (OSError, sqlite3.Error) as error:
            log.debug("the articles' vectors cannot be kept", path=str(self._path), cause=str(error))
            return _with_table(sqlite3.connect(":memory:"))


def _with_table(shelf: sqlite3.Connection) -> sqlite3.Connection:
    shelf.executescript(
        "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB);"
        "DELETE FROM vectors WHERE 0"  # Fails now if the file can only be read.
    )
    return shelf


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:16]
