"""What stored values mean: the places that hold them with their types, the time zone and the currency."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.display import Currency
from charter_dsl.spec import Slot
from charter_dsl.values import Value, copy

Values = Mapping[str, Value]
"""Whole collections, or session variables, by name."""

_WRAPPER = re.compile("optional |list of |map of ")


@dataclass(frozen=True)
class Place:
    """A collection or a field. Its name is a path such as `orders.items.price`, through maps and lists."""

    type: str
    since: int = 0
    """The number of the change that brought it in."""
    retired: bool = False
    """The spec has stopped declaring it. It is remembered, as it may come back under another name."""
    filled: bool = False
    """Its records have been given the value of a `fill` line, which is done only once."""

    @property
    def is_required(self) -> bool:
        return not self.type.startswith("optional ")

    @property
    def kind(self) -> str:
        """The type of one value."""
        return self.type[len("".join(self._wrappers())) :]

    @property
    def depth(self) -> int:
        """How many lists and maps are around each value."""
        return sum(each != "optional " for each in self._wrappers())

    def _wrappers(self) -> Iterator[str]:
        position = 0
        while wrapper := _WRAPPER.match(self.type, position):
            yield wrapper[0]
            position = wrapper.end()


@dataclass(frozen=True)
class Layout:
    zone: str
    currency: str
    """Its symbol; empty if no spec has named one."""
    decimals: int
    places: Mapping[str, Place]
    remote: tuple[str, ...] = ()
    """The collections that a service keeps, of which a store has only a sample."""

    @classmethod
    def of(cls, spec: Spec, slots: Mapping[str, Slot]) -> "Layout":
        currency = spec.locale.currency
        places = (each for name, slot in slots.items() for each in _places(name, slot.type))
        return cls(
            zone=str(spec.locale.zone.info),
            currency=symbol_of(currency),
            decimals=currency.places,
            places={name: replace(each, filled=name in spec.changes.filled) for name, each in places},
            remote=tuple(sorted(spec.remote.intersection(slots))),
        )

    @classmethod
    def from_json(cls, fields: Any) -> "Layout":
        places = {name: Place(**each) for name, each in fields["places"].items()}
        return cls(**fields | {"places": places, "remote": tuple(fields["remote"])})

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def followed_by(self, new: "Layout") -> "Layout":
        """`new`, with what must be remembered of this one."""
        change = 1 + max((each.since for each in self.places.values()), default=0)
        places = {name: replace(each, retired=True) for name, each in self.places.items()}
        for name, each in new.places.items():
            earlier = places.get(name, replace(each, since=change))
            places[name] = replace(each, since=earlier.since, filled=earlier.filled or each.filled)
        remote = {*new.remote, *(name for name in self.remote if name not in new.places)}
        return replace(
            new, currency=new.currency or self.currency, places=places, remote=tuple(sorted(remote))
        )

    def is_current_for(self, spec: Spec) -> bool:
        """Whether data that was written under this layout can be read by the spec just as it stands."""
        is_same = self.followed_by(self.of(spec, spec.data)) == self
        return is_same and self.places.keys().isdisjoint(spec.changes.renamed)

    def declared(self) -> dict[str, str]:
        """The type of each place that is not retired."""
        return {name: each.type for name, each in self.places.items() if not each.retired}

    def extends(self, older: "Layout") -> bool:
        """Whether all that `older` declares still means the same, so that its workers may go on writing."""
        declared = older.declared()
        # They would go on making records without such a field.
        needed = (name for name, each in self.places.items() if each.is_required or each.filled)
        unknown = [name for name in needed if name not in declared and parent_of(name) in declared]
        return (
            self.declared().keys().isdisjoint(unknown)
            and declared.items() <= self.declared().items()
            and (self.zone, self.decimals) == (older.zone, older.decimals)
            and older.currency in ("", self.currency)
            and declared.keys().isdisjoint(set(self.remote) ^ set(older.remote))
        )

    def without(self, names: Iterable[str]) -> "Layout":
        """Less these places and those inside them."""
        names = tuple(names)
        places = {
            name: each for name, each in self.places.items() if not any(is_within(name, at) for at in names)
        }
        return replace(self, places=places, remote=tuple(name for name in self.remote if name in places))

    def including(self, names: Iterable[str]) -> "Layout":
        """This layout, with further places whose types are not known."""
        return replace(self, places={name: Place("anything") for name in names} | {**self.places})

    def holders(self, name: str, data: Values) -> list[Any]:
        """The records that can have this place as a field; for a collection, the data itself."""
        parent = parent_of(name)
        return [each for each in self.values(parent, data) if isinstance(each, dict)] if parent else [data]

    def values(self, name: str, data: Values) -> list[Value]:
        """Every single value that is held at a place."""
        field = field_of(name)
        found = [each.get(field) for each in self.holders(name, data)]
        for _ in range(self.places[name].depth):
            containers = (each for each in found if isinstance(each, dict | list))
            found = [
                item for each in containers for item in (each if isinstance(each, list) else each.values())
            ]
        return [each for each in found if each is not None]

    def guessed_from(self, data: Values) -> "Layout":
        """What the layout before this one may have been, where only the data is left to tell."""
        unused = [
            name
            for name in self.places
            if not any(field_of(name) in each for each in self.holders(name, data))
        ]
        layout = self.without(unused)
        strays = (
            f"{parent_of(name)}.{field}".removeprefix(".")
            for name in unused
            for record in self.holders(name, data)
            for field, value in record.items()
            if field.isidentifier() and value not in ([], {})
        )
        return layout.including(strays)


def rename(layout: Layout, old: str, new: str, data: Values) -> int:
    """Moves the values in `data`, and counts them. Raises ValueError if any would be lost."""
    was, now = field_of(old), field_of(new)
    records = [each for each in layout.holders(old, data) if was in each]
    for record in records:
        value = record.pop(was)
        if record.get(now) in (None, [], {}):
            record[now] = record.get(now) if value is None else value
        elif value not in (None, [], {}, record[now]):
            raise ValueError(f"has one value for `{old}` and another for `{new}`, so one would be lost")
    return len(records)


def fill(layout: Layout, name: str, data: Values, value: Value) -> int:
    """Gives a value to each record in `data` that lacks the field, and counts those."""
    field = field_of(name)
    records = [each for each in layout.holders(name, data) if each.get(field) is None and value is not None]
    for record in records:
        record[field] = copy(value)
    return len(records)


def symbol_of(currency: Currency) -> str:
    return (currency.prefix + currency.suffix).strip()


def parent_of(name: str) -> str:
    return name.rpartition(".")[0]


def field_of(name: str) -> str:
    return name.rpartition(".")[2]


def is_within(name: str, outer: str) -> bool:
    return f"{name}.".startswith(f"{outer}.")


def _places(name: str, type: t.Type) -> Iterator[tuple[str, Place]]:
    wrappers = ""
    while isinstance(type, t.Optional | t.ListOf | t.MapOf):
        wrappers += {t.Optional: "optional ", t.ListOf: "list of ", t.MapOf: "map of "}[type.__class__]
        [type] = t.parts(type)
    if isinstance(type, t.Record):
        # What a record type is called changes nothing that is stored.
        yield name, Place(f"{wrappers}record")
        for field, each in type.fields.items():
            yield from _places(f"{name}.{field}", each.type)
    else:
        yield name, Place(f"{wrappers}{type}")
