"""The values that an input can take, with their labels. Its methods may block."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import localcontext
from typing import NamedTuple, TypeVar

from charter.guided import screening
from charter.guided.catalogue import collection_of, is_owned
from charter.guided.describing import Describer, Typed, parts_of
from charter.guided.records import Records
from charter.sessions.contexts import Reading
from charter.sessions.gate import Gate
from charter.trace.events import Screened
from charter.wording.phrasebook import Phrasebook
from charter_dsl import types as t
from charter_dsl.context import Context
from charter_dsl.spec import Arguments, Slot, Tool
from charter_dsl.values import ARITHMETIC, FAULTS, Value

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Option:
    value: Value
    label: str
    refusal: str = ""
    """Why the rules deny it, if they do."""
    screened: Screened | None = None


class Offering(NamedTuple):
    options: list[Option]
    closed: bool
    """Whether the customer must choose one of them."""
    several: bool = False


class OptionFinder:
    def __init__(self, gate: Gate, records: Records, book: Phrasebook) -> None:
        self._gate = gate
        self._records = records
        self._book = book
        self._describer = Describer(gate.spec.locale, book)
        self.reading: Reading = gate.reading()

    def evaluate(self, line: Callable[[Context, Arguments], _T], given: Arguments) -> _T:
        with localcontext(ARITHMETIC):
            return line(self.reading, screening.Known(given))

    def text(self, line: Callable[[Context, Arguments], str] | None, given: Arguments) -> str:
        """Nothing, if the line cannot be rendered from these inputs."""
        with suppress(*FAULTS, screening.Undecided):
            return self._gate.hide(self.evaluate(line, given)) if line else ""
        return ""

    def reason(self, denial: screening.Denial, given: Arguments) -> str:
        rule = denial.rule
        sentence = " ".join(filter(None, [self._book.translate(rule.sentence), denial.detail]))
        return self.text(rule.refusal, given) or self._gate.hide(sentence)

    def offered(self, tool: Tool, slot: Slot, wanted: t.Type, given: Arguments) -> Offering:
        """Before the rules have had their say, but never with someone else's record."""
        item = t.required(wanted.item) if isinstance(wanted, t.ListOf) else wanted
        several = item is not wanted
        if lines := slot.guide.options:
            listed = self.evaluate(lines.listed, given)
            options = [Option(value, " ".join(self._gate.hide(label).split())) for value, label in listed]
            offering = Offering(options, lines.closed, lines.several)
        elif isinstance(item, t.Choice) or item == t.BOOL:
            values = item.values if isinstance(item, t.Choice) else (True, False)
            options = [Option(value, self._describer.value(Typed(value, item))) for value in values]
            return Offering(options, True, several)
        elif isinstance(item, t.Key):
            offering = self._keys(tool, slot, item.collection, given)._replace(several=several)
        else:
            return Offering(self._namesakes(tool, slot, given) if item == t.TEXT else [], False, several)
        if not is_owned(tool, slot.name) or slot.guide.pairing:
            return offering
        own = [each for each in offering.options if self._owns(tool, slot, each.value, given) is not False]
        return offering._replace(options=own)

    def entries(self, collection: str) -> list[Option]:
        """The entries that look-ups list."""
        return [Option(key, self._label(collection, key)) for key in self._records.listed(collection)]

    def is_vouched_for(self, tool: Tool, given: Arguments) -> bool:
        """Whether every record that is named so far is one that the customer may know about."""
        theirs = screening.owns(tool, given, self.reading)
        return all(
            slot.guide.options
            or (theirs and is_owned(tool, name))
            or given[name] in self._records.listed(collection)
            for name, slot in tool.fields.items()
            if (collection := collection_of(slot)) and given.get(name) is not None
        )

    def _owns(self, tool: Tool, slot: Slot, value: Value, given: Arguments) -> bool | None:
        is_item = isinstance(t.required(slot.type), t.ListOf) and not isinstance(value, list)
        return screening.owns(tool, {**given, slot.name: [value] if is_item else value}, self.reading)

    def _keys(self, tool: Tool, slot: Slot, collection: str, given: Arguments) -> Offering:
        keys = dict.fromkeys(self._records.listed(collection))
        if owned := is_owned(tool, slot.name):
            verdicts = {
                key: self._owns(tool, slot, key, given)
                for key in [*keys, *self._records.belonging(collection)]
            }
            keys = {key: None for key, own in verdicts.items() if own or (own is None and key in keys)}
        options = [Option(key, self._label(collection, key)) for key in keys]
        # A service may hold records of theirs that no look-up lists.
        return Offering(options, owned and bool(options) and collection not in self._gate.spec.remote)

    def _label(self, collection: str, key: str) -> str:
        record = self._records.opened(collection, key)
        obvious = [key, *self._gate.variables.values()]
        summary = self._describer.summary(record, obvious, self._title) if record else ""
        return " ".join(f"{key}: {summary}".removesuffix(": ").split())

    def _title(self, type: t.Key, key: str) -> str:
        record = self._records.listed(type.collection).get(key)
        texts = [each.value for _, each in parts_of(record) if each.type == t.TEXT] if record else []
        return next((f"{text} ({key})" for text in texts if text != key), key)

    def _namesakes(self, tool: Tool, slot: Slot, given: Arguments) -> list[Option]:
        """For `item_ids`, the entries under `items` in a record that is already chosen."""
        if slot.name.removesuffix("s") == (stem := slot.name.removesuffix("s").removesuffix("_id")):
            return []
        chosen = [
            self._records.opened(collection, given[name])
            for name, each in tool.fields.items()
            if (collection := collection_of(each)) and given.get(name) is not None
        ]
        for record in filter(None, [*chosen, *self._records.at_hand()]):
            if options := list(self._under(record, stem)):
                return options
        return []

    def _under(self, record: Typed, stem: str) -> Iterator[Option]:
        for name, held in parts_of(record):
            for key, each in parts_of(held) if name.removesuffix("s") == stem else ():
                fields = each.value if isinstance(each.value, dict) else {}
                if isinstance(id := key or fields.get(f"{stem}_id") or fields.get("id"), str):
                    yield Option(id, " ".join(f"{id}: {self._describer.summary(each, [id])}".split()))
