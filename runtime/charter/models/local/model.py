"""The asynchronous face of the in-process model."""

import asyncio
import gc
import os
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from charter.models.protocol import Completion, ModelError, Request

if TYPE_CHECKING:
    from charter.models.local.engine import Engine

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
# Read when torch is imported.
_TORCH_SETTINGS = {
    # By default, waiting threads spin for milliseconds: ruinous when the one they wait for has lost its core.
    "GOMP_SPINCOUNT": "20000",
    # Huge pages for large tensors, which spares tens of thousands of page faults a request.
    "THP_MEM_ALLOC_ENABLE": "1",
}


def configure_torch() -> None:
    """Call it before torch is first imported."""
    for variable, value in _TORCH_SETTINGS.items():
        os.environ.setdefault(variable, value)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing torch and transformers makes many lasting objects, which are not worth searching."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # which leaves them in the oldest generation
        if was_enabled:
            gc.enable()


class LocalModel:
    """A transformers chat model, named by hub id or folder. Requests in flight together are batched."""

    def __init__(
        self,
        name: str = DEFAULT_MODEL,
        *,
        context: int = 8192,
        template_options: Mapping[str, Any] = MappingProxyType({}),
    ) -> None:
        self.name = name
        self._context = context
        self._template_options = dict(template_options)
        self._engine: Future[Engine] | None = None

    async def complete(self, request: Request) -> Completion:
        engine = await asyncio.wrap_future(self._loading())
        return await asyncio.wrap_future(engine.submit(request))

    async def aclose(self) -> None:
        """Fail the requests in flight and free the memory. A later request loads the model again."""
        loading, self._engine = self._engine, None
        if loading and loading.done() and not loading.exception():
            await asyncio.to_thread(loading.result().close)

    def _loading(self) -> "Future[Engine]":
        if self._engine is None or (self._engine.done() and self._engine.exception()):
            self._engine = Future()
            # Once running it cannot be cancelled, so a caller who gives up does not fail the others.
            self._engine.set_running_or_notify_cancel()
            # A daemon, so that Ctrl-C need not wait for the weights.
            threading.Thread(target=self._load, args=(self._engine,), daemon=True).start()
        return self._engine

    def _load(self, result: "Future[Engine]") -> None:
        configure_torch()
        try:
            with _collector_paused():
                from charter.models.local.loading import load

            result.set_result(load(self.name, self._context, self._template_options))
        except ImportError as error:
            result.set_exception(
                ModelError(
                    f"running {self.name} in this process needs the `local` extra ({error}): "
                    "install it with `pip install 'charter-agents[local]'`, or name a server with `base_url`"
                )
            )
        except Exception as error:
            result.set_exception(error)
