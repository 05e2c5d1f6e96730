"""The conversations of one worker. The store holds all their state; what is kept here saves reading it."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from charter.assembly import Agents
from charter.base.errors import InputError
from charter.domain import Domain
from charter.services.live import LiveStore
from charter.serving import tokens
from charter.serving.access import digest, is_same_secret
from charter.serving.conversation import OWN_LOOP, ServedConversation
from charter.serving.health import Health
from charter.serving.limits import TokenBucket
from charter.serving.lru import LruCache
from charter.serving.problems import Problem, not_found
from charter.serving.settings import Settings
from charter.serving.telemetry import Telemetry
from charter.serving.tokens import TOKEN, Grant, Issued
from charter.serving.waiting import WaitingList
from charter.sessions.gate import Gate
from charter.stores.conversations import UnknownConversation
from charter.stores.database import Database

_MOST_KEPT = 1024


def _start(work: Coroutine[Any, Any, None], running: set[asyncio.Task[None]]) -> asyncio.Task[None]:
    task = asyncio.create_task(work)
    running.add(task)
    task.add_done_callback(running.discard)
    return task


class ServerWorker:
    def __init__(
        self,
        domain: Domain,
        store: Database,
        agents: Agents,
        telemetry: Telemetry,
        settings: Settings,
    ) -> None:
        self.domain = domain
        self.store = store
        self.agents = agents
        self.telemetry = telemetry
        self.limits = settings.limits
        self.roles = settings.roles
        self.waiting = WaitingList(domain.spec, store.conversations)
        self.health = Health(store)
        self._now = settings.now
        self._policy = agents.policy.to_mapping()
        self._allowance = TokenBucket(self.limits.conversations_a_minute, "new conversations")
        self._kept = LruCache[ServedConversation](_MOST_KEPT)
        self._turns: set[asyncio.Task[None]] = set()
        self._background: set[asyncio.Task[None]] = set()
        self._after_responses: set[asyncio.Task[None]] = set()

    async def begin(self, verified: Mapping[str, Any] | None = None) -> tuple[ServedConversation, Issued]:
        """A conversation with the agent, and the customer's token for it."""
        gate = await self._new_gate(verified)
        issued = await self.issue_token(gate.trace.id)
        return self._keep(ServedConversation(self, gate, {TOKEN})), issued

    async def issue_token(self, id: str) -> Issued:
        return await self.store.run(tokens.issue, self.store.conversations, id, self.limits.token_seconds)

    async def begin_own_loop(self, verified: Mapping[str, Any] | None = None) -> ServedConversation:
        gate = await self._new_gate(verified)
        await self.store.run(self.store.conversations.tag, gate.trace.id, OWN_LOOP, "")
        return self._keep(ServedConversation(self, gate, {OWN_LOOP}))

    async def find(self, id: str, *, tag: str | None = None) -> ServedConversation:
        """The conversation with this id, which must have `tag`. It may be behind the store."""
        kept = self._kept.get(id)
        tags = kept.tags if kept else await self.store.run(self.store.conversations.tags, id)
        if tag and tag not in tags:
            raise not_found()
        if not kept:
            gate, fits = await self.store.run(self._resume, id)
            kept = self._kept.get(id) or ServedConversation(self, gate, tags, fits_spec=fits)
        return self._keep(kept)

    async def find_by_token(self, id: str, token: str) -> ServedConversation:
        """The store is asked each time, since the token may have been revoked elsewhere."""
        grant = Grant.parse((await self.store.run(self.store.conversations.tags, id)).get(TOKEN, ""))
        if not is_same_secret(digest(token), grant.digest):
            raise not_found()
        conversation = await self.find(id)
        expires = grant.expires or self._expiry_by_age(conversation)
        if not expires or expires <= datetime.now(UTC):
            message = "this conversation's token has expired, or has been revoked"
            raise Problem(401, "token_expired", message, {"WWW-Authenticate": 'Bearer error="invalid_token"'})
        return conversation

    def forget(self, ids: Iterable[str]) -> None:
        """Drop what is kept of conversations that have been erased."""
        for id in ids:
            self._kept.pop(id, None)
            self.waiting.forget(id)

    async def run_shielded(self, turn: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Wait for a turn, which goes on even if its caller is cancelled."""
        if len(self._turns) >= self.limits.turns:
            raise Problem(503, "busy", "the server is busy; try again soon", {"Retry-After": "5"})
        await asyncio.shield(_start(turn(), self._turns))

    def run_after_response(self, work: Coroutine[Any, Any, None]) -> None:
        """No request will bring this work up again, so a shutdown waits for it."""
        _start(work, self._after_responses)

    def run_in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """The work runs until it is done, or until this worker stops."""
        _start(work, self._background)

    async def aclose(self) -> None:
        """A turn that is cut short here is finished by whichever worker gets its request again."""
        unfinished = self._turns | self._background
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await asyncio.gather(*self._after_responses, return_exceptions=True)

    def _resume(self, id: str) -> tuple[Gate, bool]:
        """A stored conversation's gate, and whether the spec lets it go on. If not, it can still be read."""
        try:
            return self.domain.resume(self.store, id, live=True).gate, True
        except UnknownConversation:
            raise not_found() from None
        except InputError:
            spec, trace = self.domain.spec, self.store.conversations.trace(id)
            store = LiveStore(spec, self.store, self.domain.connect()) if spec.services else self.store
            return Gate(spec, self.domain.judge, store, trace), False

    async def _new_gate(self, verified: Mapping[str, Any] | None) -> Gate:
        self._allowance.spend()
        # An identity may be looked up in a service, and the store's few threads must not wait for one.
        workers = self.domain.connect().workers if self.domain.spec.services else self.store
        session = await workers.run(
            self.domain.session,
            now=self._now,
            verified=verified,
            policy=self._policy,
            store=self.store,
            live=True,
        )
        self.telemetry.conversations.inc()
        return session.gate

    def _expiry_by_age(self, conversation: ServedConversation) -> datetime | None:
        """The expiry of a token that was stored without one, counted from the first event."""
        if not conversation.events:
            return None
        began = self.domain.spec.locale.zone.instant(conversation.events[0].at)
        return began + timedelta(seconds=self.limits.token_seconds)

    def _keep(self, conversation: ServedConversation) -> ServedConversation:
        """One that is dropped while in use is then as safe as one that another worker holds."""
        self._kept[conversation.id] = conversation
        return conversation
