"""First guesses at arguments: mostly what this customer might mean, now and then something awkward."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from charter.stores.protocol import Sources
from charter.testing.search.dictionary import Pools, RecordAddress, ValueDictionary, likely_names
from charter.testing.texts import text_like
from charter.trace.cards import made_up_card
from charter_dsl import types as t
from charter_dsl.conform import Conformer, Misfit
from charter_dsl.masks import Mask
from charter_dsl.spec import Tool
from charter_dsl.values import Number, Value, round_to

_MADE_UP = ("unknown", "other", "12", "10:30")
_AWKWARD = ("", " ", "0", "-1", "Ünïcode ✓")


@dataclass
class ValueGenerator:
    dictionary: ValueDictionary
    sources: Sources
    random: Random
    now: str
    at_hand: Sequence[RecordAddress]
    """The records that the conversation is about."""
    own: Sequence[RecordAddress]
    awkwardness: float
    """The chance for each value that it is a stranger's, unknown, empty, negative or huge."""

    def __post_init__(self) -> None:
        # Lists in one call often stand side by side.
        self._length = self.random.choice((1, 1, 1, 2, 2, 3))
        self._at_hand = list(self.at_hand)

    def arguments(self, tool: Tool) -> dict[str, Value]:
        guesses = {
            name: self._masked_value(name, slot.unmasked)
            if slot.unmasked and t.required(slot.type) == t.TEXT and self._chance(0.9)
            else self.value(name, slot.type if slot.required else t.optional(slot.type))
            for name, slot in tool.inputs.items()
        }
        return {name: value for name, value in guesses.items() if value is not None}

    def value(self, name: str, type: t.Type) -> Value:
        random, awkward = self.random, self._chance(self.awkwardness)
        match type:
            case t.Optional(inner):
                return None if self._chance(0.35) else self.value(name, inner)
            case t.Choice(values):
                return random.choice(values)
            case t.Simple("bool"):
                return self._chance(0.5)
            case t.Key(collection):
                return self._key(collection, awkward)
        if (looked_up_in := self.dictionary.analysis.collection_named(name, type)) and self._chance(0.7):
            return self._key(looked_up_in, awkward)
        wanted = 0.85 if type == t.TEXT else 0.6 if isinstance(type, t.Pattern) else 0.4
        if not awkward and self._chance(wanted) and (known := self._known(name, type)) is not None:
            return known
        match type:
            case t.Pattern() if not awkward:
                return text_like(type, random)
            case t.Record(fields):
                entries = {field: self.value(field, each.type) for field, each in fields.items()}
                return {field: value for field, value in entries.items() if value is not None}
            case t.ListOf(item):
                return self._list(name, item, awkward)
            case t.MapOf(item):
                return {
                    self.value(name, t.TEXT): self.value(name, item)
                    for _ in range(0 if awkward else self._length)
                }
            case t.Simple("int" | "number" | "money"):
                return self.fitted(self._number(awkward), type)
            case t.Simple("date" | "datetime"):
                return self._time(awkward)[: 10 if type == t.DATE else None]
        return self._text(name, awkward)

    def fitted(self, number: Number, type: t.Type) -> Number:
        """The nearest number that an input of this type takes."""
        rounded = round_to(number, 0 if type == t.INT else self.dictionary.spec.locale.currency.places)
        return int(rounded) if rounded == int(rounded) else rounded

    def conformed(self, value: Value, type: t.Type) -> Value:
        """The value as an input of this type, or None."""
        places = self.dictionary.spec.locale.currency.places
        try:
            return Conformer(keep_undeclared=False, money_places=places).conform(value, type)
        except Misfit:
            return None

    def _masked_value(self, name: str, mask: Mask) -> str:
        """A value for a masked input: one that the data holds, or else a valid one that it does not."""
        known = self._known(name, t.TEXT) or self._known(mask.name, t.TEXT)
        if known and self._chance(0.7):
            return str(known)
        if mask.forms:
            return text_like(t.Pattern(mask.forms), self.random)
        return made_up_card(str(self.random.randrange(10_000)))

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _key(self, collection: str, awkward: bool) -> str:
        everyone = self.dictionary.keys[collection]
        if awkward:
            return self.random.choice(everyone) if everyone and self._chance(0.8) else "unknown"
        at_hand, own = (
            [key for name, key in each if name == collection] for each in (self._at_hand, self.own)
        )
        keys = at_hand if at_hand and self._chance(0.75) else own or everyone or ["unknown"]
        key = self.random.choice(keys)
        self._at_hand.append((collection, key))
        return key

    def _surroundings(self) -> list[list[Pools]]:
        """The pools to draw from, in rings, the nearest first. Each ring is sometimes passed over."""
        rings = [ring for ring in (self._at_hand, self.own[:1], self.own[:30]) if self._chance(0.85)]
        return [
            *([self.dictionary.pools(self.sources, each) for each in ring] for ring in rings),
            [self.dictionary.everywhere],
        ]

    def _known(self, name: str, type: t.Type) -> Value:
        rings = self._surroundings()
        for likely in likely_names(name):
            for ring in rings:
                values = [each for pools in ring for each in pools.get(likely, ())]
                for _ in range(min(3, len(values))):
                    if (value := self.conformed(self.random.choice(values), type)) is not None:
                        return value
        return None

    def _nearby(self, kinds: tuple[type, ...]) -> Value:
        ring = self._surroundings()[0]
        values = [each for pools in ring for each in pools.get("", ()) if each.__class__ in kinds]
        return self.random.choice(values) if values else None

    def _list(self, name: str, item: t.Type, awkward: bool) -> list[Value]:
        length = self.random.choice((0, 0, 1, 2, 6)) if awkward else self._length
        items = [self.value(name, item) for _ in range(length)]
        return items[:1] * length if self._chance(0.15) else items

    def _number(self, awkward: bool) -> Number:
        random = self.random
        likely: list[Number] = [
            1,
            1,
            2,
            3,
            random.randint(0, 10),
            random.randint(5, 200),
            Decimal(random.randint(1, 9999)) / 100,
        ]
        likely += [self._nearby((int, Decimal)) or 1, random.choice(self.dictionary.analysis.numbers or [1])]
        number: Number = min(random.choice(likely), 10**6)
        return random.choice((0, 0, -1, -number, Decimal("0.01"), 1_000_000)) if awkward else number

    def _time(self, awkward: bool) -> str:
        days = self.random.choice((-400, -30, -1, 0, 400) if awkward else range(15))
        hours = self.random.choice((0, 0, 1, 5))
        return (datetime.fromisoformat(self.now[:19]) + timedelta(days=days, hours=hours)).isoformat()

    def _text(self, name: str, awkward: bool) -> str:
        if awkward and self._chance(0.5):
            return self.random.choice(_AWKWARD)
        if awkward:
            return str(
                self.random.choice(self.dictionary.everywhere.get(likely_names(name)[0]) or ["unknown"])
            )[:80]
        made_up = f"{name.replace('_', ' ')} {self.random.randint(1, 9)}"
        others = [self._nearby((str,)) or made_up, self._time(False)[:10], self.random.choice(_MADE_UP)]
        return self.random.choice([made_up, made_up, *others])
