"""The operators' list of the conversations that wait for a person."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from charter.serving.lru import LruCache
from charter.stores.conversations import Conversations, Standing, Summary, UnknownConversation
from charter.stores.customers import identity_variables
from charter.trace.events import Event, StaffMessage, ToolResult, UserMessage
from charter_dsl import Spec

_QUOTED_CHARACTERS = 200
_MOST_KEPT = 4096


class Waiting(BaseModel):
    id: str
    state: Standing
    reason: str
    since: str
    customer: str = Field(description="Whom the conversation has identified, if anyone.")
    last_said: str = Field(description="The start of the customer's latest message.")
    answered: bool = Field(description="Whether staff have written since then.")


@dataclass
class _ListEntry:
    variables: dict[str, Any] = field(default_factory=dict)
    seen: int = 0
    last_said: str = ""
    answered: bool = False

    def follow(self, event: Event) -> None:
        self.seen += 1
        match event:
            case UserMessage():
                self.last_said, self.answered = event.text[:_QUOTED_CHARACTERS], False
            case StaffMessage():
                self.answered = True
            case ToolResult():
                self.variables |= event.variables


class WaitingList:
    """It reads each event once, so a poll costs the same however long the conversations are."""

    def __init__(self, spec: Spec, conversations: Conversations) -> None:
        self._conversations = conversations
        self._keys = identity_variables(spec)
        self._entries = LruCache[_ListEntry](_MOST_KEPT)
        self._reading = threading.Lock()

    def read(self, state: Standing, limit: int, after: str) -> list[Waiting]:
        with self._reading:
            entries = []
            for summary in self._conversations.in_state(state, limit=limit, after=after):
                with suppress(UnknownConversation):  # It may have been erased a moment ago.
                    entries.append(self._entry(summary))
            return entries

    def forget(self, id: str) -> None:
        self._entries.pop(id, None)

    def _entry(self, summary: Summary) -> Waiting:
        if entry := self._entries.pop(summary.id, None):
            events = self._conversations.events(summary.id, entry.seen)
        else:
            trace = self._conversations.trace(summary.id)
            entry, events = _ListEntry(dict(trace.verified)), trace.events
        for event in events:
            entry.follow(event)
        self._entries[summary.id] = entry
        customer = ", ".join(str(key) for key in map(entry.variables.get, self._keys) if key is not None)
        return Waiting(**vars(summary), customer=customer, last_said=entry.last_said, answered=entry.answered)
