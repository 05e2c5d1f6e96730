"""Compiled `service` declarations: the parts of a spec that a live system answers for, and how."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote, urlencode

from charter_dsl import types as t
from charter_dsl.values import Fault, Value

DEFAULT_TIMEOUT = timedelta(seconds=10)
MAX_TIMEOUT = timedelta(minutes=2)

# Many servers decode a path before they route it, so that encoding these would not be enough.
_SEPARATOR = re.compile(r"[/\\\x00-\x1f\x7f]")


class Request(NamedTuple):
    service: str
    verb: str
    """An HTTP method in lower case, or `call` for a tool of an MCP server."""
    target: str
    """The encoded path and query, or the tool's name."""
    body: Mapping[str, Value] | None
    under: str | None
    """The field of the reply that holds its value."""
    reply: t.Type | None

    def outline(self) -> dict[str, Value]:
        """As a trace records it."""
        return {"service": self.service, "verb": self.verb, "target": self.target, "body": self.body}


Asker = Callable[[Mapping[str, Value]], Request]
"""Makes the request for some named values."""


@dataclass(frozen=True)
class RemoteData:
    key: str
    """The name under which `look_up` takes an entry's key, and under which a search's reply gives it."""
    look_up: Asker
    searches: Mapping[str, Asker]
    """By field."""


@dataclass(frozen=True)
class Service:
    name: str
    protocol: str
    address: str
    """The name of an environment variable, as is every secret."""
    token: str | None
    headers: Mapping[str, str]
    timeout: timedelta
    idempotency: str | None
    """The header or argument that carries the key, if it is not the usual one."""
    data: Mapping[str, RemoteData]
    definitions: Mapping[str, Asker]


def fill_target(pieces: Sequence[str | tuple[Value]], query: Mapping[str, Value] | None) -> str:
    """A path from its fixed texts and its values, each in a tuple. No value can alter its shape."""
    target = ""
    for piece in pieces:
        if isinstance(piece, str):
            target += piece
            continue
        text = as_text(*piece)
        if "?" not in target and (not text.strip(". ") or _SEPARATOR.search(text)):
            raise Fault("a value in a path cannot be empty, be only dots, or hold a slash")
        target += quote(text, safe="")
    given = {name: as_text(value) for name, value in (query or {}).items() if value is not None}
    return target + ("&" if "?" in target else "?") + urlencode(given, quote_via=quote) if given else target


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:f}" if isinstance(value, Decimal) else str(value)
