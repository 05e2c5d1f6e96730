"""Compiled `service` declarations: the parts of a spec that a live system answers for, and how."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote, urlencode

from charter_dsl import types as t
from charter_dsl.clock import Zone
from charter_dsl.values import Fault, Value

DEFAULT_TIMEOUT = timedelta(seconds=10)
MAX_TIMEOUT = timedelta(minutes=2)
DEFAULT_PAGES = 20
MAX_PAGES = 1000
MAX_REQUESTS = 20

# The verbs of requests to a database.
READ_ROW, FIND_ROWS, FIND_ROWS_IN_ANY_CASE = "read", "find", "find in any case"
WRITE_ROWS, UNDO_ROWS = "write", "undo"

Place = tuple[str | int, ...]
"""The fields and positions that lead to a part of a request's body."""

# Many servers decode a path before they route it, so that encoding these would not be enough.
_SEPARATOR = re.compile(r"[/\\\x00-\x1f\x7f]")


class Paging(NamedTuple):
    style: str
    """`link`, `cursor`, `page` or `offset`; or `never`, where the spec vouches that a reply is whole."""
    parameter: str = ""
    """The entry of the request that takes the cursor, the page's number or the offset."""
    source: str | None = None
    """The field of the reply that holds the link or the cursor; None for the `Link` header."""
    from_last: bool = False
    """Whether `source` is a field of a page's last item."""
    limit: int = DEFAULT_PAGES


class Reason(NamedTuple):
    """The spec's words to the customer for one way in which a service refuses."""

    codes: Collection[str]
    under: str | None
    """The field of the reply that holds the code; None for its status."""
    text: str


class Request(NamedTuple):
    service: str
    verb: str
    """An HTTP method in lower case, `call` for a tool of an MCP server, or what is done to SQL tables."""
    target: str
    """The encoded path and query, or the tool's name."""
    body: Value
    """A record, a list or None."""
    under: str | None
    """The field of the reply that holds its value."""
    reply: t.Type | None
    paging: Paging | None = None
    subjects: Sequence[str] = ()
    """The values in a write's path, but for those that come from an earlier reply."""
    matching: tuple[str, str] | None = None
    """The collection and the key of the record whose version it carries, if the spec names one."""
    awaited: bool = True
    """Whether it has to be applied, and not merely accepted, to count as done."""
    named: bool = False
    """Whether the rest of the tool uses its reply. Any other declared reply is the tool's result."""
    follows: bool = False
    """Whether it uses an earlier reply."""
    report: str = ""
    """What the customer is told of it, if it is made and a later one is not."""
    reasons: Sequence[Reason] = ()

    @property
    def entries(self) -> Mapping[str, Value]:
        return self.body if isinstance(self.body, Mapping) else {}

    @property
    def erased(self) -> list[str]:
        """The fields that it sends as null."""
        return list(dict.fromkeys(_nulls(self.body, "")))

    def outline(self) -> dict[str, Value]:
        """As a trace records it."""
        return {"service": self.service, "verb": self.verb, "target": self.target, "body": self.body}


Asker = Callable[[Mapping[str, Value]], Request]
"""Makes the request for some named values."""


@dataclass(frozen=True)
class Table:
    """The SQL table or view that holds a collection."""

    name: str
    writable: bool
    key: str
    columns: Mapping[str, str]
    """By field, and for the key."""
    record: t.Record
    zone: Zone
    """The zone of the times that a column holds without one."""


@dataclass(frozen=True)
class OAuth:
    address: str
    client: str
    secret: str
    in_body: bool
    parameters: Mapping[str, str]


@dataclass(frozen=True)
class RemoteData:
    key: str
    """The name under which `look_up` takes an entry's key, and under which a search's reply gives it."""
    look_up: Asker
    searches: Mapping[str, Asker]
    """By field."""
    table: Table | None = None


@dataclass(frozen=True)
class Inquiry:
    """How to ask a service what became of the write that carried an idempotency key."""

    ask: Callable[[str], Request]
    made: Collection[str]
    refused: Collection[str]
    lost_after: timedelta | None
    """From then on, a key that the service does not know is a write that it will never make."""


@dataclass(frozen=True)
class Service:
    name: str
    protocol: str
    address: str
    """The name of an environment variable, as is every secret."""
    token: str | None
    token_file: str | None
    oauth: OAuth | None
    headers: Mapping[str, str]
    timeout: timedelta
    idempotency: str | None
    """The header or argument that carries the key, if it is not the usual one."""
    data: Mapping[str, RemoteData]
    definitions: Mapping[str, Asker]
    separators: Mapping[str, str]
    """By definition, the parameter that its `separately for each` names."""
    inquiry: Inquiry | None


def fill(
    blank: Request,
    pieces: Sequence[str | tuple[Value]],
    entries: Value,
    erased: Collection[Place],
) -> Request:
    """`blank` with its values. An entry that is none is left out, unless its place is among `erased`."""
    entries = _without_nones(entries, erased, ())
    query, body = (entries, None) if blank.verb == "get" else (None, entries)
    return blank._replace(target=fill_target(pieces, query), body=body)


def as_write(
    request: Request,
    subjects: Sequence[Value],
    matching: tuple[str, str] | None,
    report: str,
    reasons: Sequence[Reason],
) -> Request:
    texts = [as_text(each) for each in subjects]
    return request._replace(subjects=texts, matching=matching, report=report, reasons=reasons)


def latest_reply(requests: Sequence[Request], replies: Mapping[int, Value], stand_in: Value) -> Value:
    return replies.get(len(requests) - 1, stand_in)


def row_request(
    service: str, collection: str, field: str, reply: t.Type, given: Mapping[str, Value]
) -> Request:
    """For the row with a key if `reply` is optional, and else for the keys of the rows with a value."""
    verb = READ_ROW if isinstance(reply, t.Optional) else FIND_ROWS
    return Request(service, verb, collection, {field: given[field]}, None, reply, Paging("never"))


def fill_target(pieces: Sequence[str | tuple[Value]], query: Mapping[str, Value] | None) -> str:
    """A path from its fixed texts and its values, each in a tuple. No value can alter its shape."""
    target = ""
    for piece in pieces:
        if isinstance(piece, str):
            target += piece
            continue
        if piece == (None,):
            raise Fault("a value in an address cannot be none")
        text = as_text(*piece)
        if "?" not in target and (not text.strip(". ") or _SEPARATOR.search(text)):
            raise Fault("a value in a path cannot be empty, be only dots, or hold a slash")
        target += quote(text, safe="")
    given = [
        (name, as_text(item))
        for name, value in (query or {}).items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    return target + ("&" if "?" in target else "?") + urlencode(given, quote_via=quote) if given else target


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _without_nones(value: Value, kept: Collection[Place], place: Place) -> Value:
    if isinstance(value, list):
        return [_without_nones(item, kept, (*place, position)) for position, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    return {
        name: _without_nones(item, kept, (*place, name))
        for name, item in value.items()
        if item is not None or (*place, name) in kept
    }


def _nulls(value: Value, owner: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _nulls(item, owner)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from [owner + name] if item is None else _nulls(item, f"{owner}{name}.")
