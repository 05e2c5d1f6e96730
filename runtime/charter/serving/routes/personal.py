"""Exporting and erasing a customer's conversations. Both are POSTs, so that no address names the customer."""

from typing import Annotated, Any

from fastapi import Response
from pydantic import BaseModel, Field

from charter.base.logs import get_logger
from charter.serving import wire
from charter.serving.callers import Caller, Operator
from charter.serving.problems import Problem
from charter.serving.wire import Body, respond
from charter.stores.customers import select
from charter.stores.personal import Erasure
from charter.trace.log import encode_event

log = get_logger(__name__)
router = wire.router("/v1/operator/personal-data", "operator")

ROLE = "privacy"

_Name = Annotated[str, Field(min_length=1, max_length=2000)]


class Selection(Body):
    customer: _Name | None = Field(None, description="Their id, as the session holds it.")
    by: _Name | None = Field(None, description="The session variable that holds it, if the spec has several.")
    conversations: list[_Name] = Field([], max_length=1000, description="Further conversations, by id.")


class Export(BaseModel):
    conversations: list[dict[str, Any]] = Field(description="Each is a trace's header, with its `events`.")


@router.post("/export", response_model=Export)
async def export_conversations(caller: Operator, selection: Selection) -> Response:
    store, (by, ids) = caller.worker.store, await _selected(caller, selection)
    traces = [await store.run(store.conversations.trace, id) for id in ids]
    log.warning("conversations were exported", by=by, count=len(traces))
    found = [each.header() | {"events": list(map(encode_event, each.events))} for each in traces]
    return respond({"conversations": found})


@router.post("/erasure", response_model=Erasure)
async def erase_conversations(caller: Operator, selection: Selection) -> Response:
    """409 if one had to be kept for a write that is not settled. The others are erased all the same."""
    store, (by, ids) = caller.worker.store, await _selected(caller, selection)
    try:
        erasure = await store.run(store.personal.erase, ids)
    finally:
        caller.worker.forget(ids)
    log.warning("conversations were erased", by=by, count=erasure.erased)
    if kept := erasure.kept_unsettled:
        message = f"{erasure.erased} erased; first settle the write of {', '.join(kept)}, then erase again"
        raise Problem(409, "unsettled", message)
    return respond(vars(erasure))


async def _selected(caller: Caller, selection: Selection) -> tuple[str, list[str]]:
    """Returns the operator's name, and the ids of the selected conversations."""
    operator, store = caller.require_operator(), caller.worker.store
    if ROLE not in operator.roles:
        raise Problem(403, "forbidden", f"only an operator with the role `{ROLE}` can do this")
    wanted = selection.customer, selection.by, selection.conversations
    return operator.name, await store.run(select, caller.worker.domain.spec, store.personal, *wanted)
