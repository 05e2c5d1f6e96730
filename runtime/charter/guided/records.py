"""The records that the spec's own look-ups would show this customer. Its methods may block."""

from collections.abc import Iterator
from contextlib import suppress

from charter.base import exactjson
from charter.guided.catalogue import Catalogue, collection_of
from charter.guided.describing import Typed, parts_of
from charter.services.errors import Unavailable
from charter.sessions.gate import Gate
from charter.stores.protocol import ABSENT
from charter_dsl import types as t
from charter_dsl.indexes import Index
from charter_dsl.spec import Arguments, Tool
from charter_dsl.values import FAULTS, Value

_RECENT_CALLS = 12
_MOST_REMOTE_LOOK_UPS = 20


class Records:
    """Everything goes through the gate's rules. It remembers what it has read, so it serves until a write."""

    def __init__(self, gate: Gate, catalogue: Catalogue) -> None:
        self._gate = gate
        self._catalogue = catalogue
        self._results: dict[str, Typed | None] = {}
        self._listed: dict[str, dict[str, Typed | None]] = {}
        self._fetched_remotely = 0
        readers = {tool.name: tool for tool in catalogue.readers}
        self.made = [
            (readers[each.call.tool], each.call.arguments)
            for each in gate.trace.index.settled_calls
            if each.result.status == "done" and each.call.tool in readers
        ]
        """The look-ups that the conversation has made."""

    def standing(self, tool: Tool) -> Arguments | None:
        """The arguments of a look-up that needs nothing from the customer now."""
        if tool in self._catalogue.sign_ins:
            if earlier := [arguments for made, arguments in self.made if made is tool]:
                arguments: Arguments = earlier[-1]
                return arguments
            if not tool.inputs:
                return None
        own = {name: self.own_key(collection_of(slot)) for name, slot in tool.inputs.items() if slot.required}
        return None if None in own.values() else own

    def own_key(self, collection: str | None) -> str | None:
        """The customer's own entry, if the session names one in this collection."""
        variables = self._gate.spec.variables
        values = (
            self._gate.variables[n] for n, slot in variables.items() if collection_of(slot) == collection
        )
        return next(filter(None, values), None) if collection else None

    def listed(self, collection: str) -> dict[str, Typed | None]:
        """By key, the entries that look-ups name, each with what they show of it."""
        if collection not in self._listed:
            found: dict[str, Typed | None] = {}
            for result in self.at_hand(collection):
                for key, record in self._entries(collection, result):
                    found[key] = found.get(key) or record
            self._listed[collection] = found
        return self._listed[collection]

    def at_hand(self, collection: str | None = None) -> Iterator[Typed]:
        """The present results of recent look-ups, and of the standing ones that may bear on a collection."""
        standing = [
            (tool, arguments)
            for tool in self._catalogue.readers
            if collection in tool.reads.data or tool.inputs
            if (arguments := self.standing(tool)) is not None
        ]
        return filter(None, (self.result(*each) for each in [*standing, *self.made[-_RECENT_CALLS:]]))

    def belonging(self, collection: str) -> list[str]:
        """The entries that refer to the customer, or share their key. The rules must still be asked."""
        item = _item_type(self._gate, collection)
        if collection in self._gate.spec.remote or not isinstance(item, t.Record):
            return []
        source = self._gate.store.sources[collection]
        owners = [value for value in self._gate.variables.values() if isinstance(value, str)]
        keys = [owner for owner in owners if source.get(owner) is not ABSENT]
        for name, field in item.fields.items():
            if isinstance(key := t.required(field.type), t.Key) and (owner := self.own_key(key.collection)):
                keys += source.find(Index((name,)), owner)
        return keys

    def opened(self, collection: str, key: str) -> Typed | None:
        """What the customer may see of an entry."""
        if record := self.listed(collection).get(key):
            return record
        if collection in self._gate.spec.remote:
            self._fetched_remotely += 1
            if self._fetched_remotely > _MOST_REMOTE_LOOK_UPS:
                return None
        return next(filter(None, (self.result(*each) for each in self.openers(collection, key))), None)

    def openers(self, collection: str, key: str) -> Iterator[tuple[Tool, Arguments]]:
        """The calls that look one entry up. None of them can change who the customer is."""
        for tool in self._catalogue.readers:
            required = [slot for slot in tool.inputs.values() if slot.required]
            if [collection_of(slot) for slot in required] == [collection] and not tool.sets:
                yield tool, {required[0].name: key}

    def further(
        self, tool: Tool, arguments: Arguments, chosen: Arguments
    ) -> Iterator[tuple[Tool, Arguments]]:
        """The look-ups of what the chosen parts of a result refer to, such as an item's product."""
        values = [
            each for value in chosen.values() for each in (value if isinstance(value, list) else [value])
        ]
        waiting = list(filter(None, [self.result(tool, arguments)]))
        while waiting:
            parts = [part for _, part in parts_of(waiting.pop())]
            waiting += [part for part in parts if isinstance(part.value, dict | list)]
            if any(part.type == t.TEXT and part.value in values for part in parts):
                for value, type in parts:
                    yield from self.openers(type.collection, value) if isinstance(type, t.Key) else ()

    def has(self, collection: str, key: str) -> bool:
        with suppress(*FAULTS, Unavailable):
            return self._gate.store.sources[collection].get(key) is not ABSENT
        return False

    def result(self, tool: Tool, arguments: Arguments) -> Typed | None:
        name = exactjson.dumps([tool.name, arguments])
        if any(rule.limits for rule in tool.rules) and (tool, arguments) not in self.made:
            return None  # A preview would be a guess that nobody counts.
        if name not in self._results:
            result = self._gate.preview(tool.name, dict(arguments)).result
            self._results[name] = Typed(result.result, tool.result) if result.status == "done" else None
        return self._results[name]

    def _entries(self, collection: str, part: Typed) -> Iterator[tuple[str, Typed | None]]:
        value, type = part.value, t.required(part.type)
        if isinstance(value, str) and (type == t.Key(collection) or self._is_key(collection, part)):
            yield value, None
        elif isinstance(value, dict) and isinstance(type, t.Record):
            if key := self._key_of(collection, value, type):
                yield key, part
            for name, field in type.fields.items():
                # Any other text field is more likely to equal a key by chance.
                if field.type != t.TEXT:
                    yield from self._entries(collection, Typed(value.get(name), field.type))
        elif isinstance(value, dict) and isinstance(type, t.MapOf):
            for key, each in value.items():
                if self._is_key(collection, Typed(key, t.TEXT)):
                    yield key, Typed(each, type.item)
                yield from self._entries(collection, Typed(each, type.item))
        elif isinstance(value, list) and isinstance(type, t.ListOf):
            for each in value:
                yield from self._entries(collection, Typed(each, type.item))

    def _key_of(self, collection: str, record: dict[str, Value], type: t.Record) -> str | None:
        """A record's id is taken to be its first text."""
        item = _item_type(self._gate, collection)
        first = next((name for name, field in type.fields.items() if field.type == t.TEXT), None)
        if first is None or not (type is item or type.literal):
            return None
        remote = collection in self._gate.spec.remote
        key: str = record[first]
        return key if (type is item if remote else self.has(collection, key)) else None

    def _is_key(self, collection: str, text: Typed) -> bool:
        # A service is not sent guesses.
        local = collection not in self._gate.spec.remote
        return local and text.type == t.TEXT and self.has(collection, text.value)


def _item_type(gate: Gate, collection: str) -> t.Type:
    type = gate.spec.data[collection].type
    return type.item if isinstance(type, t.MapOf) else type
