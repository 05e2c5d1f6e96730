"""Fills a spec's data with plausible records."""

from datetime import timedelta
from decimal import Decimal
from itertools import count
from random import Random

from charter.testing.analysis import SpecAnalysis
from charter.testing.generation.expectations import Expectations
from charter.testing.script import entry_type
from charter.testing.search.dictionary import singular
from charter.testing.texts import is_free_text, text_like
from charter_dsl import types as t
from charter_dsl.context import WHOLE
from charter_dsl.values import Value, round_to

_START = "2026-01-05T12:00:00"
_DAYS_FROM_NOW = (-40, -3, 0, 1, 4, 20)


class RecordGenerator:
    def __init__(self, analysis: SpecAnalysis, random: Random) -> None:
        self.analysis, self.spec, self.random = analysis, analysis.spec, random
        self.now = self.spec.locale.zone.local(self.spec.now or _START).replace(tzinfo=None)
        self._times = [(self.now + timedelta(days=n, hours=-3)).isoformat() for n in _DAYS_FROM_NOW]
        self._expected = Expectations(analysis, [each[:10] for each in self._times])
        self._serials = count(1)
        self.tables: dict[str, dict[str, Value]] = {}
        self.made: list[str] = []
        """The names of the data that the spec gives no value of its own."""
        for name, slot in self.spec.data.items():
            is_map = isinstance(slot.type, t.MapOf)
            if slot.has_default and (slot.default or not is_map):
                self.tables[name] = slot.default if is_map else {WHOLE: slot.default}
            else:
                keys, type = self._expected.keys.get(name, [WHOLE]), entry_type(self.spec, name)
                self.tables[name] = {key: self._filed(name, key, type) for key in keys}
                if isinstance(type, t.ListOf) and not is_map and isinstance(type.item, t.Record):
                    self.tables[name][WHOLE] += [self.value(name, type.item) for _ in range(4)]
                self.made.append(name)
        self._link_back()

    def value(self, name: str, type: t.Type) -> Value:
        random = self.random
        match type:
            case t.Optional(inner):
                return self.value(name, inner) if random.random() < 0.7 else None
            case t.Record(fields):
                entries = {field: self.value(field, each.type) for field, each in fields.items()}
                return {field: value for field, value in entries.items() if value is not None}
            case t.ListOf(item):
                items = [self.value(name, item) for _ in range(random.choice((1, 1, 2, 3)))]
                return [each for position, each in enumerate(items) if each not in items[:position]]
            case t.MapOf(item):
                return {key: self._filed(name, key, item) for key in self._expected.inner_keys(name)}
            case t.Choice(values):
                # The first value is most often the state that a record starts in.
                return random.choice((values[0], *values))
            case t.Pattern():
                fitting = [each for each in self._choices(name) if type.canonical(each) == each]
                return random.choice(fitting) if fitting else text_like(type, random)
            case t.Key(collection):
                return random.choice(self._expected.keys[collection])
            case t.Simple("bool"):
                return random.random() < 0.5
            case t.Simple("int"):
                return random.choice((0, 1, 1, 2, 3, 5, 10))
            case t.Simple("number" | "money"):
                cents = random.choice((random.randint(1, 9_999), random.randint(1, 1000) * 100))
                return round_to(Decimal(cents) / 100, self.spec.locale.currency.places)
            case t.Simple("date" | "datetime"):
                return random.choice(self._times)[: 10 if type == t.DATE else None]
        return self._text(name)

    def _filed(self, name: str, key: str, type: t.Type) -> Value:
        """Makes a record for a key. If the record has a field for its own key, that field holds it."""
        value, expected = self.value(name, type), self._expected
        siblings = expected.keys.get(name)
        for field, each in type.fields.items() if isinstance(type, t.Record) and key != WHOLE else ():
            named = each.type.collection if isinstance(each.type, t.Key) else expected.collection_for(field)
            shares_keys = (
                named != name and siblings is not None and expected.keys.get(named or "") is siblings
            )
            takes_key = each.type == t.TEXT or (
                isinstance(each.type, t.Pattern) and each.type.canonical(key) == key
            )
            is_own = field in ("id", f"{singular(name)}_id") or expected.texts.get(field, ()) is siblings
            if (takes_key and (is_own or shares_keys)) or (isinstance(each.type, t.Key) and shares_keys):
                value[field] = key
        return value

    def _choices(self, name: str) -> list[str]:
        expected = self._expected
        return expected.texts.get(name) or expected.keys.get(expected.collection_for(name) or "", [])

    def _text(self, name: str) -> str:
        words, serial = name.split("_"), next(self._serials)
        if choices := self._choices(name):
            return self.random.choice(choices)
        if "email" in words:
            return f"person{serial}@example.com"
        if "time" in words:
            return self.random.choice(("09:00", "09:30", "14:00"))
        return self.value(name, t.DATE) if "date" in words else f"{singular(name)} {serial}"

    def _link_back(self) -> None:
        """A customer's list of orders holds the orders that name that customer."""
        owners = self._expected.owners
        type = entry_type(self.spec, owners.customers) if owners.customers in self.made else None
        for field, each in type.fields.items() if isinstance(type, t.Record) else ():
            item = each.type.item if isinstance(each.type, t.ListOf) else None
            name = item.collection if isinstance(item, t.Key) else field if is_free_text(item) else ""
            links = [
                link for link, target in owners.links.get(name, {}).items() if target == owners.customers
            ]
            for key, record in self.tables[owners.customers].items() if links else ():
                record[field] = [id for id, owned in self.tables[name].items() if owned.get(links[0]) == key]
