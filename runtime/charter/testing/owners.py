"""Whose a record is, as far as the types tell."""

from collections.abc import Iterator

from charter.stores.protocol import ABSENT, Sources
from charter.testing.blueprint import Blueprint
from charter.testing.script import entry_type
from charter_dsl import types as t
from charter_dsl.values import Value


class Owners:
    """A customer owns their own record, the records that name them, and the records that name those."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.variable, self.customers = blueprint.identity or ("", "")
        self.links: dict[str, dict[str, str]] = {}
        """For each collection whose records have owners: its fields that lead to one, and where they lead."""
        spec = blueprint.spec
        records = {name: type for name in spec.data if isinstance(type := entry_type(spec, name), t.Record)}
        owned = {self.customers} if self.customers else set()
        while found := {
            name: links
            for name, record in records.items()
            if name not in owned and (links := dict(self._links(record, owned)))
        }:
            self.links |= found
            owned |= found.keys()

    def of(self, sources: Sources, collection: str, key: str, record: Value) -> set[str]:
        if record is ABSENT:
            return set()
        if collection == self.customers:
            return {key}
        named = [(target, record.get(field)) for field, target in self.links.get(collection, {}).items()]
        return {
            owner
            for target, key in named
            if key is not None
            for owner in self.of(sources, target, key, sources[target].get(key))
        }

    def _links(self, record: t.Record, owned: set[str]) -> Iterator[tuple[str, str]]:
        for name, field in record.fields.items():
            type = t.required(field.type)
            if isinstance(type, t.Key) and type.collection in owned:
                yield name, type.collection
            elif type == t.TEXT and name == self.variable:
                yield name, self.customers
