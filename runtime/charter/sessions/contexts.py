"""The data as a rule, a tool's body and an invariant each see it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from charter.base import exactjson
from charter.stores.memory import Overlay, overlaid
from charter.stores.protocol import ABSENT, Change, Source, Sources
from charter_dsl.context import Conversation
from charter_dsl.indexes import Index
from charter_dsl.services import Request
from charter_dsl.values import Fault, Value, copy


class Moment(NamedTuple):
    now: str
    today: str

    @classmethod
    def at(cls, now: str) -> "Moment":
        return cls(now, now[:10])


class EntryCache(dict[str, Value]):
    """The entries read so far. Being a dict, it makes a repeated lookup cost no Python call."""

    __slots__ = ("everything", "missed", "scanned", "searches", "source")

    def __init__(self, source: Source) -> None:
        self.source = source
        self.missed: list[str] = []
        self.searches: list[tuple[Index, Value]] = []
        self.scanned = False
        self.everything: dict[str, Value] | None = None
        """The latest scan, until an entry is written."""

    def __missing__(self, key: str) -> Value:
        value = self.source.get(key)
        if value is ABSENT:
            self.missed.append(key)
            raise KeyError(key)
        self[key] = value
        return value

    def has(self, key: str) -> bool:
        try:
            self[key]
        except KeyError:
            return False
        return True

    def find(self, index: Index, value: Value) -> dict[str, Value]:
        self.searches.append((index, value))
        return {key: self[key] for key in self.source.find(index, value)}

    def highest(self, prefix: str) -> Sequence[str]:
        self.scanned = True  # Any entry that comes or goes may alter the answer.
        return self.source.highest(prefix, 1)

    def whole(self) -> dict[str, Value]:
        self.scanned = True
        if self.everything is None:
            self.everything = dict(self.source.items())
        return dict(self.everything)

    def was_affected_by(self, change: Change) -> bool:
        searched = any(value in change.filed_under(index) for index, value in self.searches)
        return self.scanned or change.key in self or change.key in self.missed or searched


class Tables(dict[str, EntryCache]):
    __slots__ = ("sources",)

    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    def __missing__(self, name: str) -> EntryCache:
        table = self[name] = EntryCache(self.sources[name])
        return table


class Reading:
    """A rule's context. It remembers what it has read, so it serves one call only."""

    def __init__(
        self, sources: Sources, variables: dict[str, Value], conversation: Conversation, moment: Moment
    ) -> None:
        self.sources = sources
        self.tables = Tables(sources)
        self.variables = variables
        self.conversation = conversation
        self.moment = moment
        self.now, self.today = moment
        self.generated_ids: list[str] = []

    def ask(self, definition: str, arguments: Mapping[str, Value], stand_in: Callable[[], Value]) -> Value:
        """In a live conversation, a service's answers are a source whose keys are the arguments."""
        answers = self.sources.get(definition)
        return stand_in() if answers is None else copy(answers.get(exactjson.dumps(arguments)))

    def following(self, changes: Sequence[Change], variables: dict[str, Value]) -> "Reading":
        return Reading(overlaid(self.sources, changes), variables, self.conversation, self.moment)


class DraftTable:
    """Hands out private copies of a table's entries, which the table then shows in their place."""

    def __init__(self, table: EntryCache) -> None:
        self.table = table
        self.base = table.source
        self.drafts: dict[str, Value] = {}
        table.source = Overlay(self.base, self.drafts)

    def __getitem__(self, key: str) -> Value:
        if key not in self.drafts:
            self.put(key, copy(self.table[key]))
        return self.table[key]

    def has(self, key: str) -> bool:
        return self.table.has(key)

    def find(self, index: Index, value: Value) -> dict[str, Value]:
        return {key: self[key] for key in self.table.source.find(index, value)}

    def highest(self, prefix: str) -> Sequence[str]:
        return self.table.highest(prefix)

    def whole(self) -> dict[str, Value]:
        return {key: self[key] for key in self.table.whole()}

    def put(self, key: str, value: Value) -> None:
        self.drafts[key] = self.table[key] = value
        self.table.everything = None

    def remove(self, key: str) -> None:
        if not self.has(key):
            raise KeyError(key)
        self.drafts[key] = ABSENT
        del self.table[key]
        self.table.everything = None


class DraftTables(dict[str, DraftTable]):
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def __missing__(self, name: str) -> DraftTable:
        table = self[name] = DraftTable(self._tables[name])
        return table


class Drafts:
    def __init__(self, body: "Transaction") -> None:
        self.tables = DraftTables(body.tables)
        self.variables, self.conversation, self.generated_ids = (
            body.variables,
            body.conversation,
            body.generated_ids,
        )
        self.now, self.today = body.moment
        self.ask = body.before.ask  # The body's own would make a cycle for the collector.


class Transaction(Reading):
    """A body's context. Nothing that it does is seen outside until its changes are committed."""

    def __init__(self, before: Reading) -> None:
        super().__init__(before.sources, copy(before.variables), before.conversation, before.moment)
        self.before = before
        self.handed_off = False
        self.requests: list[Request] = []
        self.replies: Mapping[int, Value] = {}
        self._drafts: Drafts | None = None

    @property
    def drafts(self) -> Drafts:
        self._drafts = self._drafts or Drafts(self)
        return self._drafts

    def changes(self) -> list[Change]:
        tables: Mapping[str, DraftTable] = self._drafts.tables if self._drafts else {}
        return [
            Change(name, key, before, after)
            for name in filter(tables.__contains__, self.sources)
            for key, after in tables[name].drafts.items()
            if (before := tables[name].base.get(key)) != after
        ]


class InvariantContext(Reading):
    """An invariant's context: the data as the changes would leave it."""

    def __init__(
        self,
        start: Reading,
        changes: Sequence[Change],
        variables: dict[str, Value],
        new: Change | None = None,
    ) -> None:
        """`new` created the record that is being checked. Having no past, it stands in for its own."""
        super().__init__(overlaid(start.sources, changes), variables, start.conversation, start.moment)
        self.before = start.following([new] if new else (), start.variables)
        self.changes = changes
        self.is_new = new is not None
        self.is_removed = False
        self._new = new

    def sparing(self, removal: Change) -> "InvariantContext":
        """For checking a removed record, which is left in place so that it can be read."""
        rest = InvariantContext(
            self.before, [each for each in self.changes if each is not removal], self.variables
        )
        rest.is_removed = True
        return rest

    def touched(self, collection: str, how: str, rewound: bool) -> list[Value]:
        self.tables[collection].scanned = True
        records = (
            change.before if rewound or how == "removed" else change.after
            for change in self.changes
            if change.collection == collection and _kind_of(change) == how
        )
        return [record for record in records if record is not ABSENT]

    def earlier(self, value: Value) -> Value:
        earlier = self._earlier.get(id(value), value)
        if earlier is ABSENT:
            raise Fault("`before` was asked about something that the call added")
        return earlier

    def has_read_a_change(self) -> bool:
        views = (self.tables, self.before.tables)
        return any(tables[each.collection].was_affected_by(each) for each in self.changes for tables in views)

    @cached_property
    def _earlier(self) -> dict[int, Value]:
        pairs = ((each.after, each.after if each is self._new else each.before) for each in self.changes)
        return {id(new): old for pair in pairs for new, old in _counterparts(*pair)}


def _kind_of(change: Change) -> str:
    return "created" if change.before is ABSENT else "removed" if change.after is ABSENT else "changed"


def _counterparts(new: Value, old: Value) -> Iterator[tuple[Value, Value]]:
    """Pairs each record and list in `new` with what stood under the same key, or at the same position."""
    if isinstance(new, dict | list):
        yield new, old
        olds = old if isinstance(old, dict) else dict(enumerate(old)) if isinstance(old, list) else {}
        for step, item in new.items() if isinstance(new, dict) else enumerate(new):
            yield from _counterparts(item, olds.get(step, ABSENT))
