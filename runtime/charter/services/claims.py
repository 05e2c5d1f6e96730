"""How conversations take turns at what a service keeps.

A store cannot check at commit that a service's reply still holds, so it checks a *claim* instead: an entry of
its own, read before the service is asked. A write rewrites the claim on all that it read or changes, with its
key. Until it is settled the store also keeps it under that key, and for so long its claims are held.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from charter.base import exactjson
from charter.stores.protocol import ABSENT, CLAIMS, Change, Source
from charter.trace.masks import masked
from charter_dsl import Spec
from charter_dsl.clock import is_datetime
from charter_dsl.indexes import Index
from charter_dsl.services import Request, as_text
from charter_dsl.values import Value


def has_passed(deadline: str) -> bool:
    return datetime.fromisoformat(deadline) <= datetime.now(UTC)


@dataclass(frozen=True)
class OpenWrite:
    """A call whose requests are under way or, after its deadline, one that somebody has to settle."""

    key: str
    """That of its first request."""
    conversation: str
    service: str
    deadline: str
    changes: Sequence[Change]
    """The changes that were made with it to the store's own data."""
    latest_key: str
    """That of the request which went last. It went to `service`."""
    completes: bool = True
    """Whether the whole call is done if that request is."""

    @classmethod
    def read(cls, claims: Source, key: str) -> "OpenWrite | None":
        if (entry := claims.get(key)) is ABSENT:
            return None
        changes = [
            Change(each["collection"], each["key"], each.get("before", ABSENT), each.get("after", ABSENT))
            for each in entry["changes"]
        ]
        progress = entry.get("latest_key", key), entry.get("completes", True)
        return cls(key, entry["conversation"], entry["service"], entry["deadline"], changes, *progress)

    @property
    def is_at_first(self) -> bool:
        """Whether nothing at all is done unless its latest request is."""
        return self.latest_key == self.key

    @property
    def is_unknown(self) -> bool:
        return has_passed(self.deadline)

    def kept(self) -> Change:
        changes = [{k: v for k, v in each._asdict().items() if v is not ABSENT} for each in self.changes]
        entry = {"conversation": self.conversation, "service": self.service, "deadline": self.deadline}
        progress = {"latest_key": self.latest_key, "completes": self.completes}
        return Change(CLAIMS, self.key, ABSENT, {**entry, **progress, "changes": changes})

    def released(self) -> Change:
        return Change(CLAIMS, self.key, ABSENT, ABSENT)


class OwnData:
    """One of the store's own collections, which remembers what was read from it and gives that again."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._keys: dict[str, Value] = {}
        self._searches: dict[tuple[Index, Value], Sequence[str]] = {}
        self._highest: dict[tuple[str, int], Sequence[str]] = {}
        self._items: list[tuple[str, Value]] | None = None

    def get(self, key: str) -> Value:
        if key not in self._keys:
            self._keys[key] = self._source.get(key)
        return self._keys[key]

    def items(self) -> Iterable[tuple[str, Value]]:
        if self._items is None:
            self._items = list(self._source.items())
        return self._items

    def find(self, index: Index, value: Value) -> Sequence[str]:
        if (index, value) not in self._searches:
            self._searches[index, value] = list(self._source.find(index, value))
        return self._searches[index, value]

    def highest(self, prefix: str, count: int) -> Sequence[str]:
        if (prefix, count) not in self._highest:
            self._highest[prefix, count] = self._source.highest(prefix, count)
        return self._highest[prefix, count]

    def in_order(self, keys: Sequence[str]) -> Sequence[str]:
        return self._source.in_order(keys)

    @property
    def _scanned(self) -> bool:
        return self._items is not None

    @property
    def was_read(self) -> bool:
        return bool(self._keys or self._searches or self._highest or self._scanned)

    def rests_on(self, change: Change) -> bool:
        is_found = any(value in change.filed_under(index) for index, value in self._searches)
        is_numbered = any(change.key.startswith(prefix) for prefix, _ in self._highest)
        return self._scanned or change.key in self._keys or is_found or is_numbered


class Claims:
    """The claims that one step has come to need, and the open writes that hold any of them."""

    def __init__(self, spec: Spec, source: Source, own: Mapping[str, OwnData]) -> None:
        self.source = source
        self._spec = spec
        self.holders: dict[str, OpenWrite] = {}
        self._remote = {name: data for each in spec.services.values() for name, data in each.data.items()}
        self._separators = {k: v for each in spec.services.values() for k, v in each.separators.items()}
        self._zone = spec.locale.zone
        self._own = own
        self._needed: dict[str, None] = {}
        self._checked: set[str] = set()
        self._values: set[str] = set()

    def need_records(self, collection: str, field: str, value: Value) -> None:
        """The entry with this key or, given a field, the entries that a search by it finds."""
        self._values.add(as_text(value))
        self._need(self._name(collection, field, value), self._name("", "", value))

    def need_answer(self, definition: str, arguments: Mapping[str, Value]) -> None:
        """Unless the spec keeps them apart, any two of its answers may rest on the same thing.

        So may an answer and whatever its arguments name.
        """
        separator = self._separators.get(definition)
        self._need_anything_named(arguments[separator] if separator else f"{definition}()")
        values = list(_plain_values(dict(arguments)))
        for value in [each for each in values if isinstance(each, str)] or values:
            self._need_anything_named(value)

    def need_for(self, changes: Iterable[Change], requests: Iterable[Request]) -> None:
        """To be called for a write, when all that it rests on has been read."""
        for name, data in self._own.items():
            # A refusal takes a write's own changes back, so nobody may build on them meanwhile.
            for write in self._changing(name) if data.was_read else ():
                if any(each.collection == name and data.rests_on(each) for each in write.changes):
                    self.holders[write.key] = write
        for collection, key, *records in (each for each in changes if each.collection in self._remote):
            self.need_records(collection, "", key)
            for field in self._remote[collection].searches:
                for record in records:
                    if record is not ABSENT and record.get(field) is not None:
                        self.need_records(collection, field, record[field])
        for request in requests:
            if not request.follows:
                self._need("#" + self._digest(exactjson.dumps(request.outline())))
            for value in request.subjects:
                if value not in self._values:
                    self._need_anything_named(value)

    def taken_by(self, write: OpenWrite) -> list[Change]:
        entries: dict[str, Value] = {name: {"by": write.key} for name in self._needed}
        for name in {each.collection for each in write.changes} & self._own.keys():
            entries[f"{name}.*"] = {"writes": [*(each.key for each in self._changing(name)), write.key]}
        return [write.kept(), *(Change(CLAIMS, name, ABSENT, entry) for name, entry in entries.items())]

    def _changing(self, collection: str) -> list[OpenWrite]:
        """The open writes that have changed one of the store's own collections."""
        entry = self.source.get(f"{collection}.*")
        writes = (OpenWrite.read(self.source, key) for key in (() if entry is ABSENT else entry["writes"]))
        return list(filter(None, writes))

    def _need_anything_named(self, value: Value) -> None:
        places = [(name, field) for name, data in self._remote.items() for field in ("", *data.searches)]
        self._need(self._name("", "", value), *(self._name(name, field, value) for name, field in places))

    def _need(self, name: str, *overlapping: str) -> None:
        self._needed[name] = None
        for each in {name, *overlapping} - self._checked:
            self._checked.add(each)
            claim = self.source.get(each)
            if claim is not ABSENT and (write := OpenWrite.read(self.source, claim["by"])):
                self.holders[write.key] = write

    def _name(self, collection: str, field: str, value: Value) -> str:
        """The same however a moment or a number is spelt."""
        if isinstance(value, str) and is_datetime(value):
            value = self._zone.instant(value).isoformat()
        text = as_text(value.normalize() if isinstance(value, Decimal) else value)
        return f"{collection}.{field}={self._digest(text.lower())}"

    def _digest(self, text: str) -> str:
        """A claim outlasts its conversation, so it must not hold what a customer wrote."""
        return hashlib.sha256(masked(self._spec, text).encode(errors="surrogatepass")).hexdigest()[:32]


def _plain_values(value: Value) -> Iterator[Value]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _plain_values(item)
    elif value is not None and not isinstance(value, bool):
        yield value
