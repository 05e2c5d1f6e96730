"""Whose a record is, as far as the types, the rules and the data tell."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from charter.sessions.gate import Gate
from charter.stores.protocol import ABSENT, Sources
from charter.testing.analysis import SpecAnalysis
from charter.testing.script import entry_type
from charter.testing.texts import is_free_text
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.values import Value


class Owners:
    """A customer owns their own record, the records that name them, and the records that name those.

    Failing that, they own what their record lists, if a rule looks there and no two customers list the same.
    """

    def __init__(self, analysis: SpecAnalysis, sources: Sources | None = None) -> None:
        self.variable, self.customers = analysis.identity or ("", "")
        self.links: dict[str, dict[str, str]] = {}
        """For each collection whose records name an owner: the fields that do, and where they lead."""
        self.lists: dict[str, str] = {}
        """For each other collection with owners: the field in which a customer lists their keys."""
        self._analysis, spec = analysis, analysis.spec
        self._entries = {name: dict(source.items()) for name, source in (sources or {}).items()}
        self._records = {
            name: type
            for name, slot in spec.data.items()
            if isinstance(slot.type, t.MapOf) and isinstance(type := entry_type(spec, name), t.Record)
        }
        self._follow_links()
        self.lists = dict(self._lists())
        self._follow_links()

    @property
    def collections(self) -> list[str]:
        return [self.customers, *self.links, *self.lists] if self.customers else []

    def of(self, sources: Sources, collection: str, key: str, record: Value) -> set[str]:
        if record is ABSENT:
            return set()
        if collection == self.customers:
            return {key}
        if field := self.lists.get(collection):
            return {id for id, each in sources[self.customers].items() if key in (each.get(field) or ())}
        named = [(target, record.get(field)) for field, target in self.links.get(collection, {}).items()]
        return {
            owner
            for target, key in named
            if key is not None
            for owner in self.of(sources, target, key, sources[target].get(key))
        }

    def served(self, gate: Gate, other_variables: Mapping[str, Value]) -> set[str | None]:
        """The customer before and after a call, given the session's variables on its other side."""
        customers = {gate.variables.get(self.variable), other_variables.get(self.variable)}
        if self.customers and customers == {None}:
            # Some specs take the customer's word for who they are until they have been looked up.
            return {
                key for key, _ in gate.store.sources[self.customers].items() if gate.conversation.said(key)
            }
        return customers

    def _follow_links(self) -> None:
        while found := {
            name: links
            for name in self._records
            if self.customers and name not in self.collections and (links := dict(self._links(name)))
        }:
            self.links |= found

    def _links(self, collection: str) -> Iterator[tuple[str, str]]:
        for name, field in self._records[collection].fields.items():
            type = t.required(field.type)
            if isinstance(type, t.Key) and type.collection in self.collections:
                yield name, type.collection
            elif is_free_text(type) and (
                name == self.variable
                or (self._records[collection], name) in self._compared_with_customer
                or self._holds_customers(collection, name)
            ):
                yield name, self.customers

    @cached_property
    def _compared_with_customer(self) -> list[tuple[t.Type, str]]:
        """The fields that the spec compares with the customer's id, each with the type of its record."""
        types = self._analysis.model.types
        return [
            (t.required(types.get(one.target, t.UNKNOWN)), one.name.text)
            for node in self._analysis.nodes()
            if isinstance(node, s.Binary) and node.operator == "=="
            for one, other in [(node.left, node.right), (node.right, node.left)]
            if isinstance(one, s.Member) and self._analysis.variable_at(other) == self.variable
        ]

    def _holds_customers(self, collection: str, field: str) -> bool:
        """Whether a field's values are all customers' keys. Ids such as "1" could as well be anything."""
        held = {record.get(field) for record in self._entries.get(collection, {}).values()} - {None}
        fitting = [name for name, entries in self._entries.items() if held <= entries.keys()]
        return fitting == [self.customers] and not any(map(str.isdigit, held))

    def _lists(self) -> Iterator[tuple[str, str]]:
        searched = {
            node.right.name.text
            for node in self._analysis.nodes()
            if isinstance(node, s.Binary) and node.operator == "in" and isinstance(node.right, s.Member)
            if self.variable in self._analysis.reads(node.right).variables
        }
        customer = self._records.get(self.customers)
        for field, each in customer.fields.items() if customer and self._entries else ():
            type = t.required(each.type)
            if field in searched and isinstance(type, t.ListOf) and not t.is_container(type.item):
                records = self._entries[self.customers].values()
                listed = [key for record in records for key in record.get(field) or ()]
                for name, entries in self._entries.items():
                    is_shared_out = listed and len(listed) == len(entries) and set(listed) == entries.keys()
                    if is_shared_out and name not in self.collections:
                        yield name, field
