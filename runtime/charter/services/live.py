"""A store in which the collections and definitions that a service answers for are the service's own."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, ParamSpec, TypeVar, cast
from urllib.parse import unquote

from charter.base import exactjson
from charter.services.claims import Claims, OpenWrite, OwnData
from charter.services.endpoint import ServiceReply
from charter.services.errors import Missing, Unanswerable, Unavailable
from charter.services.ledger import LedgerView
from charter.stores.protocol import ABSENT, CLAIMS, Change, Source, Sources, Store
from charter.trace import Trace
from charter.trace.events import Event
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.indexes import Index
from charter_dsl.services import FIND_ROWS_IN_ANY_CASE, Asker, RemoteData, Request, as_text
from charter_dsl.values import Fault, Value

if TYPE_CHECKING:
    from charter.services.links import Links
    from charter.stores.database import Database

_P = ParamSpec("_P")
_T = TypeVar("_T")


class LiveStore:
    def __init__(self, spec: Spec, store: Store, links: "Links") -> None:
        self.spec = spec
        self.local = store
        self.links = links

    @property
    def sources(self) -> "LiveSnapshot":
        # A transaction that stayed open while a service answers would tie up one of the store's connections.
        with self.local.snapshot() as local:
            return LiveSnapshot(self.spec, local, self.links)

    async def run(self, work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await self.links.workers.run(work, *args, **kwargs)

    def snapshot(self) -> AbstractContextManager[Sources]:
        return nullcontext(self.sources)

    def begin(self, trace: Trace) -> None:
        self.local.begin(trace)

    def newer_events(self, trace: Trace) -> Sequence[Event]:
        return self.local.newer_events(trace)

    def commit(
        self, trace: Trace, events: Sequence[Event], changes: Sequence[Change], basis: Sources | None = None
    ) -> None:
        local = basis.local if isinstance(basis, LiveSnapshot) else basis
        if CLAIMS in self.local.sources:
            self.local.commit(trace, events, changes, local)
        else:
            read = basis.claims.source if isinstance(basis, LiveSnapshot) else None
            view = read if isinstance(read, LedgerView) else None
            self.links.ledger.commit(self.local, trace, events, changes, local, view)

    def open_write(self, key: str) -> OpenWrite | None:
        return OpenWrite.read(self.sources.claims.source, key)

    def sender_of(self, write: OpenWrite) -> "tuple[LiveStore, Trace] | None":
        """The conversation that sent it, and the store that holds its data. None if it was just settled."""
        if CLAIMS in self.local.sources:
            return self, cast("Database", self.local).conversations.trace(write.conversation)
        sender = self.links.ledger.senders.get(write.key)
        return sender and (LiveStore(self.spec, sender[0], self.links), sender[1])


class LiveSnapshot(dict[str, Source]):
    """Asks each thing once, after reading the claim on it."""

    def __init__(self, spec: Spec, local: Sources, links: "Links") -> None:
        super().__init__(local)
        self.local = local
        own = {name: OwnData(local[name]) for name in spec.data if name not in spec.remote}
        self.update(own)
        if CLAIMS in local:
            self.claims = Claims(spec, local[CLAIMS], own)
        else:
            # Without a database, each conversation has its own copy of the spec's data.
            self.claims = Claims(spec, links.ledger.view(), {})
        self.record_targets: set[str] = set()
        """The targets whose path alone names a record: `/orders/7?expand=lines`, but not `/orders?id=7`."""
        self._links = links
        self._replies: dict[str, tuple[Request, ServiceReply]] = {}
        self._remote = {name: data for each in spec.services.values() for name, data in each.data.items()}
        self.update({name: _Collection(self, name, data) for name, data in self._remote.items()})
        for service in spec.services.values():
            self.update({name: _Answers(self, name, asker) for name, asker in service.definitions.items()})

    def fetch(self, request: Request) -> ServiceReply:
        """Its value is None for what the service does not have, where the reply's type allows that."""
        name = exactjson.dumps([request.outline(), request.under, str(request.reply), request.paging])
        if name not in self._replies:
            try:
                self._replies[name] = request, self._links.request(request)
            except Unanswerable as error:
                if not (isinstance(error, Missing) and isinstance(request.reply, t.Optional)):
                    # As a fault, it gets the answer that someone else's id would.
                    raise Fault(str(error)) from None
                self._replies[name] = request, ServiceReply(None)
        return self._replies[name][1]

    def read_from(self, service: str) -> list[tuple[Request, Value]]:
        return [(read, reply.value) for read, reply in self._replies.values() if read.service == service]

    def versioning(self, write: Request) -> Request | None:
        """The read of the record that the spec names, or else one at the very address of the write."""
        if write.matching:
            collection, key = write.matching
            remote = self._remote[collection]
            return remote.look_up({remote.key: key})
        reads = (
            read
            for read, _ in self._replies.values()
            if (read.service, read.verb) == (write.service, "get")
            and _path(write) == _path(read)
            and ("?" not in read.target or read.target in (write.target, *self.record_targets))
        )
        return next(reads, None)


class _Collection(Source):
    def __init__(self, snapshot: LiveSnapshot, name: str, remote: RemoteData) -> None:
        self._snapshot = snapshot
        self._name = name
        self._remote = remote

    def get(self, key: str) -> Value:
        field = self._remote.key
        request = self._remote.look_up({field: key})
        if unquote(_path(request)).endswith(f"/{key}/"):
            self._snapshot.record_targets.add(request.target)
        self._snapshot.claims.need_records(self._name, "", key)
        record = self._snapshot.fetch(request).value
        if isinstance(record, dict) and as_text(record.get(field, key)) != key:
            # Under a second spelling, a record would slip past its claim and past any rule that lists keys.
            return ABSENT
        return ABSENT if record is None else record

    def items(self) -> Iterable[tuple[str, Value]]:
        raise Fault(f"a service keeps `{self._name}`, so it cannot be read whole")

    def find(self, index: Index, value: Value) -> Sequence[str]:
        """A search only names candidates. Each is looked up, and so has its version and all its fields."""
        [field] = index.path
        if value is None:
            raise Fault(f"`{self._name}` cannot be searched for none")
        request = self._remote.searches[field]({field: value})
        if self._remote.table and index.lowered:
            request = request._replace(verb=FIND_ROWS_IN_ANY_CASE)
        self._snapshot.claims.need_records(self._name, field, value)
        found = self._snapshot.fetch(request).value
        keys = [each.get(self._remote.key) if isinstance(each, dict) else each for each in found]
        if not all(isinstance(key, str | int) for key in keys):
            raise Unavailable(f"the service `{request.service}` found something with no `{self._remote.key}`")
        records = {key: self.get(key) for key in map(as_text, keys)}
        return [
            key
            for key, record in records.items()
            if record is not ABSENT and value in index.values(key, record)
        ]

    def in_order(self, keys: Sequence[str]) -> Sequence[str]:
        """A service's records have no order of their own."""
        return keys


class _Answers(Source):
    """The values of a definition, by its arguments as JSON."""

    def __init__(self, snapshot: LiveSnapshot, name: str, asker: Asker) -> None:
        self._snapshot = snapshot
        self._name = name
        self._asker = asker

    def get(self, key: str) -> Value:
        arguments = exactjson.loads(key)
        self._snapshot.claims.need_answer(self._name, arguments)
        return self._snapshot.fetch(self._asker(arguments)).value

    def items(self) -> Iterable[tuple[str, Value]]:
        return ()


def _path(request: Request) -> str:
    """The request's path, with no query and one slash at its end."""
    return request.target.partition("?")[0].rstrip("/") + "/"
