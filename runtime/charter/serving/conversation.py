"""One served conversation: its turns, one at a time, and each safe to repeat."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from charter.agent import Agent
from charter.base.logs import get_logger
from charter.models.protocol import ModelError, ModelUnavailable
from charter.serving.limits import TokenBucket
from charter.serving.outages import Retries
from charter.serving.problems import Problem, conflict
from charter.serving.tokens import TOKEN
from charter.serving.views import (
    Standing,
    Status,
    View,
    chooses_unseen,
    open_options,
    owes_reply,
    shown,
)
from charter.sessions.gate import Gate
from charter.sessions.masking import is_record_of
from charter.stores.conversations import UnknownConversation
from charter.stores.protocol import StoreError, Superseded
from charter.trace.events import Event, Question, Rating, ToolCall
from charter.trace.index import customer_messages
from charter.trace.rating import rating_in

if TYPE_CHECKING:
    from charter.serving.worker import ServerWorker

log = get_logger(__name__)

OWN_LOOP = "own_loop"
"""The tag of a conversation whose agent is the host's."""

_IDLE_POLL_SECONDS = 1.0
_BUSY_POLL_SECONDS = 0.1

Opening = Callable[[], Awaitable[object]]
"""Checks a request against the conversation, and takes its step; again if another worker was first."""


class ServedConversation:
    def __init__(
        self, worker: "ServerWorker", gate: Gate, tags: Collection[str], *, fits_spec: bool = True
    ) -> None:
        self.id = gate.trace.id
        self.gate = gate
        self.events = gate.trace.events
        self.tags = tags
        self._worker = worker
        self.fits_spec = fits_spec
        self.closed = False
        self._streams = 0
        self._allowance = TokenBucket(worker.limits.messages_a_minute, "messages")
        self._turn = asyncio.Lock()
        self._changed = asyncio.Event()
        self._agent = worker.agents.start(gate) if TOKEN in tags and fits_spec else None
        self._retries = Retries(worker, gate, lambda: self._take_then_await_audit(gate.refresh))
        gate.approvals.roles = worker.roles
        worker.agents.auditor.attach(gate)

    # What the customer does

    async def tell(self, text: str, seen: int) -> None:
        """The same words with the same `seen` are one message, however often they arrive."""

        async def opening() -> None:
            if not any(is_record_of(self.gate.spec, each, text) for each in self._said_since(seen)):
                await self.hear(text, seen)

        self.admit(text)
        await self.take(opening)

    async def answer(self, question: int, *, confirm: bool) -> None:
        judge = self.gate.judge
        text = (judge.accepted if confirm else judge.declined)[0]

        async def opening() -> None:
            if self.question == question:
                await self.hear(text, question + 1)
            elif not confirm and self._waits_for_operator(question):
                if text not in self._said_since(question):
                    await self.hear(text, question + 1)
            elif not self._was_question(question) or self._said_since(question)[:1] != [text]:
                raise conflict("question_closed", "that question is no longer open, so nothing was done")

        self.admit(text)
        await self.take(opening)

    async def rate(self, *, helpful: bool) -> None:
        """A rating can be changed, also once the conversation is closed."""

        async def opening() -> None:
            if rating_in(ratings := self.gate.trace.index.of(Rating)) is not helpful:
                if len(ratings) >= self._worker.limits.messages:
                    raise conflict("too_long", "this conversation's rating has been changed too often")
                await self.gate.record(Rating(helpful))

        self._allowance.spend()
        await self.take(opening)

    def admit(self, text: str) -> None:
        if len(text) > (most := self._worker.limits.message_characters):
            raise Problem(413, "too_large", f"a message can have at most {most:,} characters")
        self._allowance.spend()

    async def hear(self, text: str, seen: int) -> None:
        """Pass the customer's message to the gate. Only an opening may call this."""
        self.require_open()
        if self.question is not None and seen <= self.question:
            raise conflict("question_unseen", "a question was asked after this was written; read it first")
        if chooses_unseen(self.events, text, seen):
            raise conflict("options_unseen", "options were listed after this was written; read them first")
        if len(self.gate.trace.index.customer_messages) >= (most := self._worker.limits.messages):
            raise conflict("too_long", f"a conversation can have at most {most:,} messages; start a new one")
        await self.gate.user(text, seen=seen)

    # What the host's own agent does

    async def call(self, calls: list[tuple[str, object]], seen: int) -> None:
        async def opening() -> None:
            self.require_open()
            if any(isinstance(event, ToolCall) for event in self.since(seen)):
                raise conflict("moved_on", "other calls were made since `seen`; read their outcomes first")
            await self.gate.call(calls)

        await self.take(opening)

    # Reading

    @property
    def question(self) -> int | None:
        return self.gate.asked_at if self.gate.question else None

    @property
    def status(self) -> Status:
        if self.closed:
            return "closed"
        if self._agent and owes_reply(self.gate.trace):
            return "working"
        return "ended" if self.gate.ended else "paused" if self.gate.paused else "open"

    def standing(self) -> Standing:
        return Standing(id=self.id, status=self.status, question=self.question, seen=len(self.events))

    def view(self, after: int = 0) -> View:
        standing, trace = self.standing(), self.gate.trace
        return View(
            **vars(standing),
            events=list(shown(trace, after, standing.seen)),
            options=open_options(self.events[: standing.seen]),
            helpful=rating_in(trace.index.of(Rating)),
        )

    async def catch_up(self) -> None:
        # During a turn, another worker's events must arrive as Superseded, or both would go on with it.
        if not self._turn.locked():
            async with self._turn:
                await self._refresh()
            if self._agent:
                self._retries.resume()

    def follow(self, after: int) -> AsyncGenerator[View, None]:
        """A view now, and another at each change."""
        if self._streams >= self._worker.limits.streams:
            raise Problem(429, "rate_limited", "too many streams are open on this conversation")
        return self._changes(after)

    async def _changes(self, after: int) -> AsyncGenerator[View, None]:
        self._streams += 1
        last = None
        try:
            while not last or last.status != "closed":
                changed = self._changed
                await self.catch_up()
                view = self.view(after)
                if not last or view.events or _state(view) != _state(last):
                    yield view
                last, after = view, max(after, view.seen)
                if view.status != "closed":
                    with suppress(TimeoutError):
                        await asyncio.wait_for(changed.wait(), _IDLE_POLL_SECONDS)
        except UnknownConversation:
            pass  # It has been erased, and the client gets 404 when it comes back.
        except StoreError as error:
            # The response has begun, so it can only end. The client gets 503 if it comes back too soon.
            log.error("the store failed", cause=str(error))
        finally:
            self._streams -= 1

    # Turns

    async def take(self, opening: Opening) -> None:
        """Run the opening, and then the agent until it has replied. A client that hangs up stops neither."""
        await self._worker.run_shielded(lambda: self._take_then_await_audit(opening))

    async def _take_then_await_audit(self, opening: Opening) -> None:
        try:
            await self._take(opening)
        finally:
            if self._worker.agents.auditor.enabled:
                self._worker.run_after_response(self._await_audit())

    async def _await_audit(self) -> None:
        """An alarm that comes after the turn must not wait for a customer who may never write again."""
        auditor = self._worker.agents.auditor
        if await auditor.wait(self.gate):
            try:
                await self._take(lambda: auditor.record_late(self.gate, has_operators=True))
            except StoreError as error:
                log.error("the store failed", cause=str(error))

    async def _take(self, opening: Opening) -> None:
        try:
            async with self._turn:
                with self._worker.telemetry.turn(self.gate.trace):
                    await self._refresh()
                    await self._open(opening)
                    self._announce()
                    await self._reply()
        finally:
            self._announce()

    async def _open(self, opening: Opening) -> None:
        while True:
            try:
                await opening()
                return
            except Superseded:
                await self._refresh()

    async def _reply(self) -> None:
        while self._agent and owes_reply(self.gate.trace):
            try:
                if not await self._advance(self._agent):
                    return
            except ModelError as error:
                # The conversation has ended and gone to the operators. The next round tells the customer.
                log.error("the model failed", conversation=self.id, cause=str(error))
            except Superseded:
                await self._wait_for_other_worker()

    async def _advance(self, agent: Agent) -> bool:
        """Let the agent go on. Returns False if there is no more to be done for now."""
        known = len(self.events)
        try:
            await agent.proceed(will_retry=self._retries.go_on)
        except ModelUnavailable as error:
            if self.gate.ended:
                raise
            await self._retries.begin(error)
            return False
        return len(self.events) > known

    async def _wait_for_other_worker(self) -> None:
        """Wait until that worker has replied, or has been silent for so long that it must have died."""
        model = self._worker.agents.policy.model
        known, since = len(self.events), time.monotonic()
        while owes_reply(self.gate.trace) and time.monotonic() - since < model.timeout + model.wait:
            await asyncio.sleep(_BUSY_POLL_SECONDS)
            await self.gate.refresh()
            if len(self.events) > known:
                known, since = len(self.events), time.monotonic()
                self._announce()

    async def _refresh(self) -> None:
        try:
            await self.gate.refresh()
        except UnknownConversation:
            self._worker.forget([self.id])
            raise
        store = self._worker.store
        self.closed = bool(self.gate.ended) and await store.run(store.conversations.is_closed, self.id)

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def since(self, seen: int) -> list[Event]:
        if seen > len(self.events):
            raise Problem(400, "invalid", "`seen` is past the end; send the value of the latest response")
        return self.events[seen:]

    def _said_since(self, seen: int) -> list[str]:
        return customer_messages(self.since(seen))

    def _was_question(self, place: int) -> bool:
        return place < len(self.events) and isinstance(self.events[place], Question)

    def _waits_for_operator(self, question: int) -> bool:
        pause, asked = self.gate.paused, self.events[question] if self._was_question(question) else None
        return bool(pause and isinstance(asked, Question) and list(asked.call_ids) == list(pause.call_ids))

    def require_open(self) -> None:
        if self.closed:
            raise conflict("closed", "this conversation is closed; start a new one")
        if not (self.fits_spec or self.gate.ended):
            raise conflict("spec_changed", "this conversation cannot go on after an update; start a new one")


def _state(view: View) -> tuple[object, ...]:
    return view.status, view.question, view.helpful
