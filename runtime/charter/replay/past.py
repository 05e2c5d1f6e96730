"""The data, the session and the clock as they were at each step of a stored conversation."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from charter.base.text import each_text
from charter.domain import Domain
from charter.sessions.gate import Gate
from charter.sessions.outcome import Stopped
from charter.sessions.prepare import Prepared, declared_edits
from charter.stores.feeds import ValueFeed
from charter.stores.history import StoredConversation
from charter.stores.memory import MemoryStore
from charter.stores.protocol import ABSENT, Change, Source
from charter.stores.watching import FAULT, search_for
from charter.trace.events import Event, Guess, ToolCall, ToolResult
from charter.trace.masks import made_up, replacing_stand_ins, stand_ins_in
from charter.trace.reads import Lookup
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import Misfit
from charter_dsl.indexes import KEY, Index, highest_among
from charter_dsl.values import Fault, Value

NOT_KNOWN = "(not known)"
"""Stands as the rule in the result of a call that needs data which was not kept."""

_ITSELF = ""


class NotKnown(Exception):
    """The conversation never read this, so nobody knows what it was then. The text says what."""


class PastCollection(Source):
    """One collection, or one service's definition, as far as a conversation has read it."""

    def __init__(self, spec: Spec, name: str, *, makes_up: bool = False) -> None:
        self._spec, self._name, self._makes_up = spec, name, makes_up
        self._feed = ValueFeed(spec, name, "it", ABSENT) if name in spec.data else None
        self.entries: dict[str, Any] = {}
        """The answer about each key, as it was stored."""
        self.written: set[str] = set()
        """The keys that calls have written since the step began."""
        self._searches: dict[str, Any] = {}
        self._is_whole = False
        self.masked_fields: set[str] = set()
        """Those of the entries given that held a masked value. An entry that is no record is `_ITSELF`."""

    def learn(self, lookup: Lookup, answer: Any) -> None:
        if lookup.kind == "search":
            self._searches[_with_made_up_values(self._spec, lookup.subject)] = answer
        elif lookup.kind == "entry":
            self.entries[lookup.subject] = answer
        else:
            self._is_whole = answer is not None
            if self._is_whole:
                self.entries = {key: [value] for key, value in answer.items()}

    def get(self, key: str) -> Value:
        answer = self.entries.get(key, [] if self._is_whole else None)
        place = f"`{self._name}` {key}".strip()
        if answer is None:
            raise NotKnown(f"{place} was not kept as it was then")
        if answer == FAULT:
            raise Fault(f"the service did not give {place}")
        if self._makes_up and stand_ins_in(self._spec, answer):
            self.masked_fields |= self._masked_in(answer[0])
            answer = _with_made_up_values(self._spec, answer)
        if not (answer and self._feed):
            return answer[0] if answer else ABSENT
        # The spec may have changed since, and its `changes` block then says how to read the old record.
        try:
            return self._feed.conform(key, answer[0])
        except Misfit as misfit:
            raise NotKnown(f"{place} as it was then does not fit this spec: {misfit}") from None

    def items(self) -> Iterable[tuple[str, Value]]:
        if not self._is_whole:
            raise NotKnown(f"the whole of `{self._name}` was not kept as it was then")
        return [(key, value) for key in self.entries if (value := self.get(key)) is not ABSENT]

    def find(self, index: Index, value: Value) -> Sequence[str]:
        found = self._answer(*index.description, value)
        if found is None and self._is_whole:
            return super().find(index, value)
        if found is None:
            field = ".".join(index.path).replace(KEY, "key")
            raise NotKnown(f"`{self._name}` was not searched by {field} in this way")
        # Entries that were written or read since the search may have come to match, or ceased to.
        read = {key: self.get(key) for key, answer in self.entries.items() if isinstance(answer, list)}
        matches = {key: each is not ABSENT and value in index.values(key, each) for key, each in read.items()}
        return [key for key in dict.fromkeys([*found, *matches]) if matches.get(key, True)]

    def highest(self, prefix: str, count: int) -> Sequence[str]:
        removed = {key for key in self.written if key.startswith(prefix) and self.entries.get(key) == []}
        found = self._answer("highest", prefix, count + len(removed))
        if found is None and self._is_whole:
            return super().highest(prefix, count)
        if found is None:
            raise NotKnown(f'the highest id of `{self._name}` after "{prefix}" was not kept as it was then')
        return highest_among({*found, *self.written} - removed, prefix, count)

    def in_order(self, keys: Sequence[str]) -> Sequence[str]:
        return self._answer("in order", sorted(keys)) or super().in_order(keys)

    def _masked_in(self, entry: Value) -> set[str]:
        """A field that this spec lacks may have been renamed, and so counts as the whole entry."""
        type = self._spec.data[self._name].type if self._feed else t.ANYTHING
        type = type.item if isinstance(type, t.MapOf) else type
        if not (isinstance(type, t.Record) and isinstance(entry, dict)):
            return {_ITSELF}
        names = (name for name, value in entry.items() if stand_ins_in(self._spec, value))
        return {name if name in type.fields else _ITSELF for name in names}

    def _answer(self, *question: Value) -> list[str] | None:
        return self._searches.get(search_for(self._name, *question).subject)


class Past(dict[str, Source]):
    """The collections by name, and a gate on them that follows the recorded events and commits nothing."""

    def __init__(self, domain: Domain, stored: StoredConversation, *, guarded: bool = True) -> None:
        spec, trace = domain.spec, stored.trace
        asked = [name for each in spec.services.values() for name in each.definitions]
        names = [*spec.data, *(asked if trace.labels.get("live") else ())]
        self.collections = {name: PastCollection(spec, name, makes_up=True) for name in names}
        super().__init__(self.collections)
        self._renamed = spec.changes.renamed
        self._events, self._reads = list(trace.events), stored.reads
        self._index = -1
        self._written: Sequence[Change] = []
        self.store = MemoryStore(self)
        self.gate = _Follower(spec, domain.judge, self.store, replace(trace, events=[], guarded=guarded))
        self.gate.masked.makes_up = True
        self._had_masked_input = False

    def go_to(self, index: int) -> None:
        """Forwards, to the moment at which the event with this index was about to be recorded."""
        while self._index < index:
            self._index += 1
            if self._index:
                self._follow(self._events[self._index - 1])
            for each in self.collections.values() if self._index in self._reads else ():
                each.written.clear()
            for lookup, answer in self._reads.get(self._index, {}).items():
                if collection := self._collection(lookup.collection):
                    collection.learn(lookup, answer)
        if at := self._events[index].at:
            self.gate.clock.set(at)
        self._had_masked_input = False
        for collection in self.collections.values():
            collection.masked_fields.clear()

    def gave_a_masked_value(self, name: str) -> bool:
        """Whether at this step the tool or a rule of it may have been misled by a value that is made up."""
        spec = self.gate.spec
        if not (tool := spec.tools.get(name)):
            return False
        read = tool.reads.fields.union(
            {_ITSELF}, *(rule.reads.fields for rule in tool.rules), *(e.fields for e in spec.invariants)
        )
        return self._had_masked_input or any(each.masked_fields & read for each in self.collections.values())

    def make(self, call: ToolCall) -> Prepared:
        """What the call whose result is the present event does now. Later steps meet what it did then."""
        recorded = self._events[self._index]
        assert isinstance(recorded, ToolResult)
        self._had_masked_input = _has_masked_input(self.gate.spec, call)
        ours = self.gate.preview(call.tool, call.arguments)
        if recorded.status == "done":
            # This spec's tool may set a variable that the old one did not have.
            variables = {**ours.result.variables, **recorded.variables}
            self._events[self._index] = replace(recorded, variables=variables)
            self._written = [] if ours.refused else ours.changes
        return ours

    def _follow(self, event: Event) -> None:
        """An edit does not give its whole record, which is known only if the call was made again."""
        self.gate.follow(event)
        if isinstance(event, ToolResult):
            for edit in event.edits:
                if collection := self._collection(edit["path"][0]):
                    collection.entries[edit["path"][1]] = None
                    collection.written.add(edit["path"][1])
            if declared_edits(self.gate.spec, self._written) == list(event.edits):
                for name, key, _, after in self._written:
                    self.collections[name].entries[key] = [] if after is ABSENT else [after]
            self._written = []

    def _collection(self, name: str) -> PastCollection | None:
        return self.collections.get(self._renamed.get(name, name))


class _Follower(Gate):
    def follow(self, event: Event) -> None:
        # By the real clock, every code of a past conversation has expired.
        self._state.append(replace(event, real_time="") if isinstance(event, Guess) else event)

    def preview(self, tool: str, arguments: Value) -> Prepared:
        try:
            return super().preview(tool, arguments)
        except NotKnown as gap:
            call = ToolCall("", tool, arguments)
            return Prepared(
                call, Stopped("failed", str(gap), rule=NOT_KNOWN).result_for(call), self.reading()
            )


def _with_made_up_values(spec: Spec, value: Value) -> Value:
    """A record holds the value that an input is given for the same stand-in, so that they still compare."""
    return each_text(value, lambda text: replacing_stand_ins(spec, text, made_up))


def _has_masked_input(spec: Spec, call: ToolCall) -> bool:
    slots = spec.tools[call.tool].inputs.values() if call.tool in spec.tools else ()
    return isinstance(call.arguments, dict) and any(e.unmasked and e.name in call.arguments for e in slots)
