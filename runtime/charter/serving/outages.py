"""Keeping a turn alive while its model is away."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from charter.base.logs import get_logger
from charter.models.protocol import ModelUnavailable
from charter.serving.views import owes_reply
from charter.sessions.gate import Gate
from charter.stores.conversations import UnknownConversation
from charter.stores.protocol import StoreError
from charter.trace import Trace
from charter.trace.events import AgentMessage, Outage, Question, UserMessage
from charter.wording.phrasebook import phrasebook

if TYPE_CHECKING:
    from charter.serving.worker import ServerWorker

log = get_logger(__name__)

PAUSE_SECONDS = 5.0


class Retries:
    """The trace says that the turn is unfinished, so after a restart any worker that reads it takes over."""

    def __init__(self, worker: "ServerWorker", gate: Gate, take_turn: Callable[[], Awaitable[None]]) -> None:
        self._worker, self._gate, self._take_turn = worker, gate, take_turn
        self._began: float | None = None
        self._pause = PAUSE_SECONDS

    @property
    def go_on(self) -> bool:
        """False once the outage has lasted so long that a person should have the conversation."""
        return self._began is None or time.monotonic() - self._began < self._worker.limits.outage_seconds

    async def begin(self, error: ModelUnavailable) -> None:
        """Tells the customer, once for each of their messages."""
        gate = self._gate
        log.error("the model is away", conversation=gate.trace.id, cause=str(error))
        self._pause = min(max(PAUSE_SECONDS, error.retry_after), self._worker.limits.outage_seconds)
        if not _is_stalled(gate.trace):
            await gate.record(Outage(phrasebook(gate.spec, gate.conversation.language).say("outage")))
        self.resume()

    def resume(self) -> None:
        if self._began is None and _is_stalled(self._gate.trace):
            self._began = time.monotonic()
            self._worker.run_in_background(self._retry())

    async def _retry(self) -> None:
        try:
            while owes_reply(self._gate.trace):
                await asyncio.sleep(self._pause)
                try:
                    await self._take_turn()
                except UnknownConversation:
                    return
                except StoreError as error:
                    log.error("the store failed", cause=str(error))
        finally:
            self._began = None


def _is_stalled(trace: Trace) -> bool:
    kinds = UserMessage, AgentMessage, Question, Outage
    last_said = next((event for event in reversed(trace.events) if isinstance(event, kinds)), None)
    return isinstance(last_said, Outage) and owes_reply(trace)
