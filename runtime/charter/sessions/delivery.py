"""Step 6 of the gate for outside writes: record each, send it once, and record what came of it."""

import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from charter.services.claims import OpenWrite
from charter.services.endpoint import ServiceReply, Write
from charter.services.errors import Explained, Outdated, Refused, Unavailable
from charter.services.live import LiveSnapshot, LiveStore
from charter.sessions.account import left_to_a_person
from charter.sessions.outcome import Stopped
from charter.sessions.outgoing import Rerun
from charter.sessions.prepare import declared_edits
from charter.sessions.settlement import POLL_SECONDS, undoing, was_made
from charter.sessions.steps import PendingCommit
from charter.stores.protocol import ABSENT, Change, Conflict, Sources
from charter.trace.events import End, Event, Sending, Sent
from charter_dsl.services import UNDO_ROWS, WRITE_ROWS, Request
from charter_dsl.values import FAULTS, Value

GRACE = timedelta(seconds=5)
"""Allowed, beyond the service's timeout, for the commits on either side of a request."""

Commit = Callable[[Sequence[Event], Sequence[Change], Sources | None], None]

_REFUSED = "The change was not accepted, and nothing was changed. Tell the customer."
_OUTDATED = "The record changed at the last moment, so nothing was changed. Look it up again."


class _Underivable(Exception):
    """The next request needs an earlier reply, and cannot be made from what came."""


def deliver(step: PendingCommit, store: LiveStore, conversation: str, commit: Commit) -> list[Event]:
    """Returns the events that settle the calls. Raises Conflict only before anything is recorded.

    The store's own data changes with the first commit, so that no other conversation can spend it meanwhile.
    The outcome of each request is recorded with the start of the next, so no moment is unaccounted for.
    """
    return _Delivery(step, store, conversation, commit).run()


class _Delivery:
    _write: OpenWrite

    def __init__(self, step: PendingCommit, store: LiveStore, conversation: str, commit: Commit) -> None:
        assert isinstance(step.basis, LiveSnapshot)
        self._step, self._basis, self._store = step, step.basis, store
        self._conversation, self._commit, self._hide = conversation, commit, store.links.hide
        [self._sender] = step.senders
        self._waiting = list(self._sender.requests)
        self._made: list[Request] = []
        self._replies: list[ServiceReply | None] = []
        """To each `send` line that was made; None where only the service's word shows that it was."""
        self._events: list[Event] = []
        """Each Sending so far, and the Sent for it."""
        self._rows_as_they_were: Sequence[Change] = ()
        self._versions: dict[str, str | None] = {}
        """By the target of its read, the version in which an earlier request has left a record."""

    def run(self) -> list[Event]:
        while self._waiting:
            try:
                request = self._next()
                if request.verb == WRITE_ROWS:
                    self._write_rows(request)
                else:
                    self._replies.append(self._send(request))
            except _Underivable as error:
                return self._leave_to_a_person(str(error))
            except Refused as refusal:
                self._events.append(Sent("refused"))
                return self._take_back(refusal)
            except Unavailable as error:
                self._events.append(Sent("unknown"))
                return self._leave_to_a_person(str(error))
            self._made.append(request)
            self._events.append(Sent("done"))
        self._fill_in_result()
        events = [self._events[-1], *self._step.conclusion()]
        self._commit(events, [self._write.released()], None)
        return events

    def _next(self) -> Request:
        request = self._waiting.pop(0)
        return self._rerun().requests[len(self._replies)] if request.follows else request

    def _rerun(self) -> Rerun:
        sent = zip(self._sends, self._replies, strict=True)
        replies = {place: reply for place, (request, reply) in enumerate(sent) if request.named}
        if not all(replies.values()):
            raise _Underivable("a request was made, but the reply that the rest needs was lost")
        assert self._sender.rerun
        try:
            again = self._sender.rerun({place: reply.value for place, reply in replies.items() if reply})
        except Unavailable as error:
            raise _Underivable(str(error)) from None
        except FAULTS as fault:
            raise _Underivable(self._store.spec.describe_fault(fault)) from None
        planned = [each for each in self._sender.requests if each.verb != WRITE_ROWS]
        if [(e.service, e.verb) for e in again.requests] != [(e.service, e.verb) for e in planned]:
            raise _Underivable("the tool no longer sends what was agreed to")
        return again

    @property
    def _sends(self) -> list[Request]:
        return [each for each in self._made if each.verb != WRITE_ROWS]

    def _fill_in_result(self) -> None:
        """What stood in for the replies gives way to them."""
        result = self._sender.result
        result.requests = [each.request for each in self._events if isinstance(each, Sending)]
        if any(each.named for each in self._made):
            try:
                _, result.result, result.told = map(self._hide, self._rerun())
            except _Underivable as error:
                result.result, result.told, result.fault = None, "", self._hide(str(error))
        for request, reply in zip(self._sends, self._replies, strict=True):
            if request.reply and not request.named:
                result.result = reply and self._hide(reply.value)

    def _send(self, request: Request) -> ServiceReply | None:
        read = self._basis.versioning(request)
        version = self._versions.get(read.target, self._basis.fetch(read).version) if read else None
        started = self._record(request)
        service = self._store.spec.services[request.service]
        try:
            reply = self._store.links.request(request, Write(self._write.latest_key, version))
        except Refused:
            raise
        except Unavailable as error:
            if (made := was_made(self._store, self._write)) is None:
                raise
            if not made:
                raise Refused(str(error)) from None
            reply = None
        if reply and reply.status == HTTPStatus.ACCEPTED and request.awaited:
            self._see_applied(until=started + service.timeout if service.inquiry else started)
        if read:
            self._versions[read.target] = reply.version if reply else None
        return reply

    def _see_applied(self, until: datetime) -> None:
        pause, service = POLL_SECONDS, self._write.service
        while (made := was_made(self._store, self._write)) is None:
            if datetime.now(UTC) + timedelta(seconds=pause) >= until:
                raise Unavailable("accepted the request, and has not said that it is applied").of(service)
            time.sleep(pause)
            pause = min(2 * pause, 1)
        if not made:
            raise Refused("accepted the request, and then turned it down").of(service)

    def _write_rows(self, request: Request) -> None:
        tables = self._store.spec.services[request.service].data
        changes = [each for each in self._step.changes if each.collection in tables]
        self._transact(request, self._basis.read_from(request.service), changes)

    def _transact(
        self, request: Request, reads: Sequence[tuple[Request, Value]], changes: Sequence[Change]
    ) -> None:
        """All but the commit comes before the record, so a lost race only has the call decided afresh."""
        request = request._replace(body=declared_edits(self._store.spec, changes))
        database = self._store.links.database(request.service)
        with ExitStack() as stack:
            try:
                staged = stack.enter_context(database.staged(reads, changes))
            except Refused:
                self._record(request)
                raise
            self._record(request)
            staged.commit()
        self._rows_as_they_were = staged.undoing

    def _record(self, request: Request) -> datetime:
        """Returns the time by which the request has to leave. Raises Refused if that has passed."""
        spec, key = self._store.spec, str(uuid.uuid4())
        service = spec.services[request.service]
        latest_start = datetime.now(UTC) + GRACE / 2
        allowed = service.timeout * (2 if service.inquiry else 1)
        if self._made[-1:] and self._made[-1].verb == WRITE_ROWS:
            allowed += spec.services[self._made[-1].service].timeout  # To take the rows back.
        deadline = _stamp(latest_start + allowed + GRACE / 2)
        own = [change for change in self._step.changes if change.collection not in spec.remote]
        completes = not self._waiting and request.verb != UNDO_ROWS
        first_key = self._write.key if self._events else key
        write = OpenWrite(first_key, self._conversation, service.name, deadline, own, key, completes)
        ids, following = [call.id for call in self._step.calls], [each.outline() for each in self._waiting]
        sending = Sending(
            ids, self._hide(request.outline()), key, deadline, [], self._hide(following), self._told()
        )
        if self._events:
            self._commit([self._events[-1], sending], [write.kept()], None)
        else:
            sending.edits = self._hide(declared_edits(spec, own))
            self._commit(
                [*self._step.events, sending], [*own, *self._basis.claims.taken_by(write)], self._basis
            )
        self._write = write
        self._events.append(sending)
        if datetime.now(UTC) > latest_start:
            raise Refused("the store took so long to record the request that it was not sent")
        return latest_start

    def _take_back(self, refusal: Refused) -> list[Event]:
        """No request can be unsent. Rows can be put back, unless one was removed with its other columns."""
        told = self._hide(refusal.told) if isinstance(refusal, Explained) else ""
        if self._sends or any(each.before is ABSENT for each in self._rows_as_they_were):
            return self._leave_to_a_person(str(refusal), told)
        if self._made:
            try:
                self._transact(self._made[0]._replace(verb=UNDO_ROWS), [], self._rows_as_they_were)
            except Conflict:
                return self._leave_to_a_person(f"{refusal}, and the rows have changed again", told)
            except Unavailable as error:
                self._events.append(Sent("refused" if isinstance(error, Refused) else "unknown"))
                return self._leave_to_a_person(f"{refusal}, and {error}", told)
            self._events.append(Sent("done"))
        message = _OUTDATED if isinstance(refusal, Outdated) else f"{_REFUSED} {told}".strip()
        stop = Stopped("failed", message, fault=str(refusal), told=told)
        while True:
            data, events = self._store.sources, [self._events[-1], *map(stop.result_for, self._step.calls)]
            if (undo := undoing(self._write.changes, data)) is None:
                detail = f"{refusal}, and the data that changed with it has changed again"
                events.append(End("not_undone", detail))
            with suppress(Conflict):
                self._commit(events, [*(undo or ()), self._write.released()], data if undo else None)
                return events

    def _leave_to_a_person(self, cause: str, reason: str = "") -> list[Event]:
        """The call goes on holding what it touched, or the customer could have the first part twice."""
        told = f"{self._told()} {reason}".strip()
        events = [
            self._events[-1],
            *left_to_a_person(self._step.calls, self._events, self._hide(cause), told),
        ]
        self._commit(events, [replace(self._write, deadline=_stamp(datetime.now(UTC))).kept()], None)
        return events

    def _told(self) -> str:
        return str(self._hide(" ".join(each.report for each in self._made if each.report)))


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")
