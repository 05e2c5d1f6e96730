"""Which conversation a request belongs to. No two clients share one."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from charter.base import exactjson
from charter.base.errors import InputError
from charter.domain import Domain
from charter.policy import Policy
from charter.serving.access import digest
from charter.serving.limits import Limits, TokenBucket
from charter.serving.lru import LruCache
from charter.sessions.gate import Gate
from charter.stores.database import Database

HANDLE = "charter_conversation"
"""The argument that carries a conversation where the protocol has no session."""

CALLS_A_MINUTE = 300

_TAG = "mcp"
_MOST_KEPT = 1024
_MOST_COUNTED = 10_000


def new_secret() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class McpCaller:
    secret: str
    """A connection's own, or a handle."""
    verified: Mapping[str, Any]
    has_session: bool
    may_begin: bool

    @property
    def key(self) -> str:
        """Under another identity, the same secret leads nowhere."""
        return digest(exactjson.dumps([self.has_session, self.secret, sorted(self.verified.items())]))


class Clients:
    def __init__(self, domain: Domain, store: Database, policy: Policy, now: str | None) -> None:
        self._domain = domain
        self._store = store
        # An identity may be looked up in a service, and the store's few threads must not wait for one.
        self._workers = domain.connect().workers if domain.spec.services else store
        self._policy = policy.to_mapping()
        self._now = now
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._allowances = LruCache[TokenBucket](_MOST_COUNTED)
        self._gates = LruCache[Gate](_MOST_KEPT)
        """By conversation, the latest to be used. They save reading a whole trace for each call."""
        # Or a client could shed its count by beginning a new conversation for each call.
        self._newcomers = TokenBucket(Limits.conversations_a_minute, "new conversations")

    @asynccontextmanager
    async def turn(self, caller: McpCaller) -> AsyncIterator[Gate]:
        """The caller's conversation as the store has it. Calls that are sent together take turns."""
        self._allowance_of(caller).spend()
        async with self._turns.setdefault(caller.key, asyncio.Lock()):
            gate = await self._workers.run(self._find, caller)
            await gate.refresh()
            self._gates[gate.trace.id] = gate
            yield gate

    def _allowance_of(self, caller: McpCaller) -> TokenBucket:
        if (allowance := self._allowances.get(caller.key)) is None:
            self._newcomers.spend()
            allowance = TokenBucket(CALLS_A_MINUTE, "calls")
        self._allowances[caller.key] = allowance
        return allowance

    def _find(self, caller: McpCaller) -> Gate:
        if found := self._store.conversations.tagged(_TAG, caller.key):
            return self._gates.get(found[0]) or self._domain.resume(self._store, found[0], live=True).gate
        if not caller.may_begin:
            raise InputError(f"there is no such conversation; leave out `{HANDLE}` to begin a new one")
        gate = self._domain.session(
            now=self._now, verified=caller.verified, policy=self._policy, store=self._store, live=True
        ).gate
        self._store.conversations.tag(gate.trace.id, _TAG, caller.key)
        return gate
