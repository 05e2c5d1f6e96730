"""Audits that run beside their conversations. They write nothing: a verdict is kept until it is taken."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from charter.audit.model import ModelTier, Opinion
from charter.audit.transcript import Transcript
from charter.sessions.gate import Gate

_MOST_KEPT = 10_000


@dataclass
class _Backlog:
    gate: Gate
    waiting: Transcript | None = None
    task: asyncio.Task[None] | None = None
    opinions: deque[Opinion] = field(default_factory=deque)

    @property
    def is_busy(self) -> bool:
        return self.task is not None and not self.task.done()

    @property
    def has_finding(self) -> bool:
        return any(each.finding for each in self.opinions)


class Background:
    """One verdict at a time for each conversation."""

    def __init__(self) -> None:
        self._backlogs: dict[str, _Backlog] = {}

    @property
    def unfinished(self) -> list[Gate]:
        """The conversations for which a verdict has come, or may still come."""
        return [each.gate for each in self._backlogs.values() if each.is_busy or each.opinions]

    def submit(self, tier: ModelTier, gate: Gate, prefix: Transcript) -> None:
        """It replaces any shorter prefix that is still waiting, since it holds all of that one's steps."""
        backlog = self._backlogs.setdefault(gate.trace.id, _Backlog(gate))
        backlog.gate, backlog.waiting = gate, prefix
        if not backlog.is_busy:
            backlog.task = asyncio.create_task(_work_through(backlog, tier))
        if len(self._backlogs) > _MOST_KEPT:
            self._backlogs = {
                id: each for id, each in self._backlogs.items() if each.is_busy or each.has_finding
            }

    async def wait(self, gate: Gate) -> bool:
        """Until the conversation's audits are over. Returns whether any verdict is still to be taken."""
        if not (backlog := self._backlogs.get(gate.trace.id)):
            return False
        while backlog.task and backlog.is_busy:
            await asyncio.wait([backlog.task])
        return bool(backlog.opinions)

    def first(self, gate: Gate) -> Opinion | None:
        """The oldest verdict. It stays until `remove_first`, so a step that fails does not lose it."""
        backlog = self._backlogs.get(gate.trace.id)
        return backlog.opinions[0] if backlog and backlog.opinions else None

    def remove_first(self, gate: Gate) -> None:
        backlog = self._backlogs.get(gate.trace.id)
        if backlog and backlog.opinions:
            backlog.opinions.popleft()
            if not (backlog.opinions or backlog.is_busy):
                del self._backlogs[gate.trace.id]

    def overtake(self, gate: Gate) -> None:
        """Stop the audit in progress, because one of a longer prefix is about to be made."""
        if (backlog := self._backlogs.get(gate.trace.id)) and backlog.task:
            backlog.task.cancel()
            backlog.task = backlog.waiting = None
            if not backlog.opinions:
                del self._backlogs[gate.trace.id]

    async def aclose(self) -> None:
        tasks = [each.task for each in self._backlogs.values() if each.task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _work_through(backlog: _Backlog, tier: ModelTier) -> None:
    while prefix := backlog.waiting:
        backlog.waiting = None
        backlog.opinions.append(await tier.audit(prefix))
