"""Customers' tokens. Each opens one conversation for a time, and only its digest is stored."""

import re
import secrets
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from charter.serving.access import digest
from charter.stores.conversations import Conversations

TOKEN = "token"
"""The tag of a conversation with Charter's agent. It holds the Grant."""

_SHAPE = re.compile(r"conv\.([0-9a-f]{32})\.[\w-]+")
_LONG_AGO = datetime.fromtimestamp(0, UTC)


class Grant(NamedTuple):
    digest: str
    expires: datetime | None
    """None for a token from a release in which none expired."""

    @classmethod
    def parse(cls, stored: str) -> "Grant":
        hashed, _, expires = stored.partition(" ")
        return cls(hashed, datetime.fromisoformat(expires) if expires else None)


class Issued(NamedTuple):
    token: str
    expires: datetime


def conversation_of(token: str) -> str | None:
    """The id in a customer's token; None for a token of any other kind."""
    match = _SHAPE.fullmatch(token)
    return match[1] if match else None


def issue(conversations: Conversations, id: str, seconds: int) -> Issued:
    """The conversation's earlier token, if it had one, opens it no more."""
    issued = Issued(f"conv.{id}.{secrets.token_urlsafe(24)}", datetime.now(UTC) + timedelta(seconds=seconds))
    _keep(conversations, id, digest(issued.token), issued.expires)
    return issued


def revoke(conversations: Conversations, id: str) -> bool:
    """False if no such conversation has a token. The digest stays, so that its holder is told why."""
    if (stored := conversations.tags(id).get(TOKEN)) is not None:
        _keep(conversations, id, Grant.parse(stored).digest, _LONG_AGO)
    return stored is not None


def _keep(conversations: Conversations, id: str, hashed: str, expires: datetime) -> None:
    conversations.tag(id, TOKEN, f"{hashed} {expires.isoformat()}")
