"""Data made from a spec's types, for a spec that has none yet."""

from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from charter.errors import InputError
from charter.sessions.contexts import Moment, Reading
from charter.sessions.conversation import Conversation
from charter.stores.dataset import Dataset
from charter.stores.memory import Collection
from charter.testing.blueprint import Blueprint
from charter.testing.oracles import is_already_broken
from charter.testing.owners import Owners
from charter.testing.places import places, replaced
from charter.testing.script import entry_type
from charter.testing.search.facts import singular
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.context import WHOLE
from charter_dsl.values import Value, round_to

_CUSTOMERS, _OWNED, _OTHERS = 5, 20, 8
_REPAIRS = 150
_START = "2026-01-05T12:00:00"


def generate(blueprint: Blueprint, random: Random) -> dict[str, Value]:
    """Keys name real entries, and records are redrawn until they keep the invariants, if they can."""
    maker = _Maker(blueprint, random)
    maker.fill()
    maker.repair()
    data = {
        name: entries if isinstance(blueprint.spec.data[name].type, t.MapOf) else entries[WHOLE]
        for name, entries in maker.tables.items()
    }
    try:
        Dataset(blueprint.spec, data)
    except InputError as error:
        raise InputError(
            f"no data could be generated for this spec; give it some with --data\n{error}"
        ) from None
    return data


class _Maker:
    def __init__(self, blueprint: Blueprint, random: Random) -> None:
        self.blueprint, self.spec, self.random = blueprint, blueprint.spec, random
        self.owners = Owners(blueprint)
        self.now = self.spec.locale.zone.local(self.spec.now or _START).replace(tzinfo=None)
        self.tables: dict[str, dict[str, Value]] = {}
        self.keys: dict[str, list[str]] = {}
        self.made: list[str] = []
        self.texts: dict[str, list[str]] = defaultdict(list)
        """By field or map: the texts that the spec expects to find there."""
        self.count = 0
        for name, slot in self.spec.data.items():
            is_map = isinstance(slot.type, t.MapOf)
            if slot.has_default and (slot.default or not is_map):
                self.tables[name] = slot.default if is_map else {WHOLE: slot.default}
                self.keys[name] = list(self.tables[name])
                continue
            size = (
                _CUSTOMERS
                if name == self.owners.customers
                else _OWNED
                if name in self.owners.links
                else _OTHERS
            )
            self.keys[name] = [f"{singular(name)}_{n + 1}" for n in range(size)] if is_map else [WHOLE]
            self.made.append(name)
        self._read_expectations()

    def fill(self) -> None:
        for name in self.made:
            self.tables[name] = {key: self._entry(name, key) for key in self.keys[name]}
        self._link_back()

    def repair(self) -> None:
        for invariant in self.spec.invariants:
            for key in self.keys[invariant.each] if invariant.each in self.made else ():
                table = self.tables[invariant.each or ""]
                for attempt in range(_REPAIRS):
                    if not is_already_broken(self.blueprint, invariant, self._reading(), key):
                        break
                    table[key] = self._altered(invariant.each or "", key, simply=attempt % 2 == 1)

    def _reading(self) -> Reading:
        sources = {name: Collection(entries) for name, entries in self.tables.items()}
        variables = {name: slot.default for name, slot in self.spec.variables.items()}
        now = self.now.isoformat()
        return Reading(sources, variables, Conversation(self.spec, []), Moment(now, now[:10]))

    def _altered(self, collection: str, key: str, *, simply: bool) -> Value:
        """One part redrawn, or made empty: a total of nothing is the easiest to match."""
        record, type = self.tables[collection][key], entry_type(self.spec, collection)
        parts = [
            each
            for each in places(record, type, collection)
            if each.value != key and not _has_keys(each.type)
        ]
        if not parts:
            return self._entry(collection, key)
        path, name, _, type = self.random.choice(parts)
        empty = None if isinstance(type, t.Optional) else [] if isinstance(type, t.ListOf) else 0
        can_empty = simply and (type in t.NUMERIC or empty != 0)
        return replaced(record, path, empty if can_empty else self._value(name, type))

    def _read_expectations(self) -> None:
        model = self.blueprint.model
        for node in self.blueprint.nodes():
            match node:
                case (
                    s.Binary(left=s.Member(name=name), right=other)
                    | s.Binary(left=other, right=s.Member(name=name))
                ):
                    texts = other.items if isinstance(other, s.Items) else [other]
                    self.texts[name.text] += [each.value for each in texts if isinstance(each, s.Text)]
                case s.Lookup(target=target, key=key):
                    collection = model.collection(target)
                    owner = collection or (target.name.text if isinstance(target, s.Member) else "")
                    if not owner or not isinstance(model.types.get(target), t.MapOf):
                        continue
                    self._expect_keys(owner, t.required(model.types[key]), collection is not None)
                    if isinstance(key, s.Member) and key not in model.symbols:
                        self.texts[key.name.text] = (
                            self.keys[collection] if collection else self._inner_keys(owner)
                        )

    def _expect_keys(self, owner: str, type: t.Type, is_collection: bool) -> None:
        days = [(self.now + timedelta(days=n)).date().isoformat() for n in (-1, 0, 1, 3)]
        keys = list(type.values) if isinstance(type, t.Choice) else days if type == t.DATE else []
        if isinstance(type, t.Key) and type.collection != owner:
            keys = self.keys[type.collection]
        if keys and not is_collection:
            self.texts[f"{owner} keys"] += keys
        elif keys and owner in self.made:
            self.keys[owner] = list(dict.fromkeys([*keys, *self.keys[owner]]))

    def _inner_keys(self, name: str) -> list[str]:
        """Every map of one name has the same keys, so that any text which points into one finds its entry."""
        return list(dict.fromkeys(self.texts[f"{name} keys"])) or [f"{singular(name)}_{n}" for n in (1, 2, 3)]

    def _entry(self, collection: str, key: str) -> Value:
        return self._keyed(collection, key, entry_type(self.spec, collection))

    def _keyed(self, name: str, key: str, type: t.Type) -> Value:
        value = self._value(name, type)
        if isinstance(type, t.Record) and key != WHOLE:
            for field in ("id", f"{singular(name)}_id"):
                if field in type.fields and type.fields[field].type in (t.TEXT, t.Key(name)):
                    value[field] = key
        return value

    def _value(self, name: str, type: t.Type) -> Value:
        random = self.random
        match type:
            case t.Optional(inner):
                return self._value(name, inner) if random.random() < 0.6 else None
            case t.Record(fields):
                entries = {field: self._value(field, each.type) for field, each in fields.items()}
                return {field: value for field, value in entries.items() if value is not None}
            case t.ListOf(item):
                items = [self._value(name, item) for _ in range(random.choice((1, 1, 2, 3)))]
                return [each for position, each in enumerate(items) if each not in items[:position]]
            case t.MapOf(item):
                return {key: self._keyed(name, key, item) for key in self._inner_keys(name)}
            case t.Choice(values):
                # The first value is most often the state that a record starts in.
                return random.choice((values[0], *values))
            case t.Key(collection):
                return random.choice(self.keys[collection])
            case t.Simple("bool"):
                return random.random() < 0.5
            case t.Simple("int"):
                return random.choice((0, 1, 1, 2, 3, 5, 10))
            case t.Simple("number" | "money"):
                amount = (
                    Decimal(random.choice((random.randint(1, 9_999), random.randint(1, 1000) * 100))) / 100
                )
                return round_to(amount, self.spec.locale.currency.places)
            case t.Simple("date" | "datetime"):
                return self._time().isoformat()[: 10 if type == t.DATE else None]
        return self._text(name)

    def _time(self) -> datetime:
        return self.now + timedelta(days=self.random.choice((-90, -31, -8, -2, -1, 0, 1, 3, 20)), hours=-3)

    def _text(self, name: str) -> str:
        named = [keys for other, keys in self.keys.items() if singular(name) == f"{singular(other)}_id"]
        if choices := self.texts[name] or next(iter(named), None):
            return self.random.choice(choices)
        self.count += 1
        return f"person{self.count}@example.com" if "email" in name else f"{singular(name)} {self.count}"

    def _link_back(self) -> None:
        """A customer's list of orders holds the orders that name that customer."""
        customers = self.owners.customers
        type = entry_type(self.spec, customers) if customers in self.made else None
        for field, each in type.fields.items() if isinstance(type, t.Record) else ():
            if isinstance(each.type, t.ListOf):
                item = each.type.item
                name = item.collection if isinstance(item, t.Key) else field if item == t.TEXT else ""
                links = [
                    link for link, target in self.owners.links.get(name, {}).items() if target == customers
                ]
                for key, record in self.tables[customers].items() if links else ():
                    record[field] = [
                        id for id, owned in self.tables[name].items() if owned.get(links[0]) == key
                    ]


def _has_keys(type: t.Type) -> bool:
    return isinstance(type, t.Key) or any(map(_has_keys, t.parts(type)))
