"""What a call has to send, and what it comes to once the services' replies are known."""

from collections.abc import Mapping, Sequence
from decimal import localcontext
from typing import NamedTuple

from charter.sessions.contexts import Reading, Transaction
from charter.stores.protocol import Change
from charter_dsl import Spec
from charter_dsl.services import MAX_REQUESTS, WRITE_ROWS, Request
from charter_dsl.spec import Arguments, Refusal, Tool
from charter_dsl.values import ARITHMETIC, Fault, Value, copy


class Rerun(NamedTuple):
    requests: Sequence[Request]
    """The requests of its `send` lines."""
    result: Value
    told: str


def requests_for(
    spec: Spec, tool: Tool, sends: Sequence[Request], changes: Sequence[Change]
) -> list[Request]:
    """Rows are written first, so that the database's other clients cannot get in ahead of what is sent."""
    if not spec.services:
        return []
    place = spec.source.place(tool.span)
    if len(sends) > MAX_REQUESTS:
        raise Fault(f"{place}: a call can send at most {MAX_REQUESTS} requests")
    keepers = {name: (each.name, data) for each in spec.services.values() for name, data in each.data.items()}
    rows: dict[str, list[str]] = {}
    for name, key, *_ in (each for each in changes if each.collection in keepers):
        service, data = keepers[name]
        if data.table is None and not sends:
            raise Fault(f"{place}: a service keeps `{name}`, and this call changed it and sent nothing")
        if data.table and not data.table.writable:
            raise Fault(f"{place}: `{name}` is a view, and this call changed it")
        if data.table:
            rows.setdefault(service, []).append(f"{name}[{key}]")
    if len(rows) > 1:
        raise Fault(f"{place}: one transaction cannot change two databases")
    return [
        *(Request(name, WRITE_ROWS, ", ".join(keys), None, None, None) for name, keys in rows.items()),
        *sends,
    ]


def rerun(tool: Tool, arguments: Arguments, context: Reading, replies: Mapping[int, Value]) -> Rerun:
    """On the data that it read the first time. The checker has seen that no reply can alter its course."""
    body = Transaction(context)
    body.replies = replies
    with localcontext(ARITHMETIC):
        finish = tool.run(body, copy(arguments))
        if isinstance(finish, Refusal):
            raise Fault(f"`{tool.name}` no longer meets {finish.condition.text}")
        return Rerun(body.requests, finish.result, finish.report() if finish.report else "")
