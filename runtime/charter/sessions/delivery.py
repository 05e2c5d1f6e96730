"""Step 6 of the gate for an outside write: record it, send it once, and record what came of it."""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from charter.services.endpoint import Write
from charter.services.errors import Outdated, Refused, Unavailable
from charter.services.live import LiveSnapshot, LiveStore
from charter.sessions.outcome import Stopped
from charter.sessions.steps import Step
from charter.stores.edits import edits_of
from charter.stores.protocol import ABSENT, CLAIMS, Change, Conflict, Sources
from charter.trace.events import OUTCOME_UNKNOWN, End, Event, Sending, Sent, ToolCall

GRACE = timedelta(seconds=5)
"""Allowed, beyond the service's timeout, for the commits on either side of a request."""

Commit = Callable[[Sequence[Event], Sequence[Change], Sources | None], None]

_REFUSED = "The change was not accepted, and nothing was changed. Tell the customer."
_OUTDATED = "The record changed at the last moment, so nothing was changed. Look it up again."
_UNKNOWN = (
    "The outcome is unknown: this may or may not have been done. A person will check. Do not repeat it."
)


def deliver(step: Step, store: LiveStore, commit: Commit) -> list[Event]:
    """Returns the events that settle the calls.

    The store's own data changes with the first commit, so that no other conversation can spend it meanwhile.
    """
    [sender], basis = step.senders, step.basis
    assert sender.request and isinstance(basis, LiveSnapshot)
    request, key = sender.request, str(uuid.uuid4())
    latest_start = datetime.now(UTC) + GRACE / 2
    deadline = latest_start + store.spec.services[request.service].timeout + GRACE / 2
    own = [change for change in step.changes if change.collection not in store.spec.remote]
    ids = [call.id for call in step.calls]
    sending = Sending(ids, request.outline(), key, deadline.isoformat(timespec="microseconds"), edits_of(own))
    claims = basis.claims_for(step.changes)
    commit([*step.events, sending], [*own, *_claimed(claims, key, sending.deadline)], basis)

    released = _claimed(claims, key, None)
    try:
        if datetime.now(UTC) > latest_start:
            raise Refused("the store took so long to record the request that it was not sent")
        reply = store.links.request(request, Write(key, basis.version_for(request)))
    except Refused as refusal:
        stop = Stopped("failed", _OUTDATED if isinstance(refusal, Outdated) else _REFUSED, fault=str(refusal))
        events: list[Event] = [Sent("refused"), *map(stop.result_for, step.calls)]
        with suppress(Conflict):
            now = store.sources
            commit(events, [*_undoing(own, now), *released], now.local if own else None)
            return events
        events.append(End("not_undone", f"{refusal}, and the data that changed with it has changed again"))
    except Unavailable as error:
        # The service may still be at work, so the claims are left to run out.
        events, released = _unknown(step.calls, str(error)), []
    else:
        if request.reply:
            sender.result.result = reply.value
        events = [Sent("done"), *step.conclusion()]
    commit(events, released, None)
    return events


def abandoned(sending: Sending, calls: Mapping[str, ToolCall]) -> list[Event]:
    """The events that settle a write whose sender never came back."""
    return _unknown([calls[id] for id in sending.call_ids], "the worker stopped before it recorded a reply")


def _unknown(calls: Sequence[ToolCall], cause: str) -> list[Event]:
    stop = Stopped("failed", _UNKNOWN, fault=cause)
    return [Sent("unknown"), *map(stop.result_for, calls), End(OUTCOME_UNKNOWN, cause)]


def _claimed(names: Iterable[str], key: str, until: str | None) -> list[Change]:
    return [Change(CLAIMS, name, ABSENT, {"by": key, "until": until}) for name in names]


def _undoing(changes: Sequence[Change], data: Sources) -> list[Change]:
    """Raises Conflict unless every entry is still as these changes left it."""
    left = {(change.collection, change.key): change.after for change in changes}
    if any(data[collection].get(key) != after for (collection, key), after in left.items()):
        raise Conflict
    return [Change(collection, key, after, before) for collection, key, before, after in reversed(changes)]
