"""Which values of records and calls are personal. Text in a person's record is, unless shown not to be."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from charter.stores.protocol import ABSENT
from charter.study.regression.disguise import Disguise, Extent
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.clock import is_date, is_datetime
from charter_dsl.conform import referred_to
from charter_dsl.values import Value

Records = Mapping[str, Mapping[str, Value]]
"""By collection and key."""

_PERSON = (
    "customer|client|user|contact|guest|passenger|recipient|holder|patient|member|person|people|employee"
)
_NAME = re.compile(
    rf"(^|_)((first|last|middle|given|family|full|sur|fore|nick)_?name|({_PERSON})s?(_?name)?)$"
)
_BIRTH = re.compile(r"(^|_)(dob|birth)")
_CONTACT = re.compile(
    r"(^|_)(e_?mail|(tele)?phone|mobile|tel|address\d?|street|city|town|zip|zipcode|postcode|postal"
    rf"|({_PERSON}|account)_?(id|number|no)|passport|iban|ssn|password|pin|last_four)(_|$)"
)
_REGION = re.compile(r"(^|_)(country|state)$")


class _Leaf(NamedTuple):
    value: Value
    type: t.Type
    field: str
    """The names of the fields that lead to it, in snake case."""
    is_goods: bool = False
    """Whether it is in a list's item that has a price."""
    is_key: bool = False

    @property
    def extent(self) -> Extent | None:
        """The extent of what its field's name alone shows to be personal."""
        if isinstance(self.type, t.Key) or _REGION.search(self.field):
            return None
        return "name" if _NAME.search(self.field) else "id" if _CONTACT.search(self.field) else None


def learn_records(disguise: Disguise, spec: Spec, records: Records, variables: Mapping[str, Value]) -> None:
    """A collection holds people if it is named so, or if the session's `variables` name an entry of it."""
    held = [str(each.value) for each in _leaves(variables, t.ANYTHING) if isinstance(each.value, str)]
    identities = {each for each in held if f'"{each}"' not in disguise.wording}
    people = {name for name, entries in records.items() if _NAME.search(name) or entries.keys() & held}
    people |= {name for slot in spec.variables.values() for name in referred_to(slot.type)}
    ids = {*identities, *(key for name in people for key in records.get(name, ()))}
    own: list[tuple[_Leaf, bool]] = []
    public = {key for name, entries in records.items() if name not in people for key in entries} - ids
    for name, entries in records.items():
        for record in (each for each in entries.values() if each is not ABSENT):
            leaves = list(_leaves(record, entry_type(spec, name)))
            if name in people or any(each.value in ids or each.extent for each in leaves):
                own += [(each, name in people) for each in leaves]
            else:
                public.update(str(each.value) for each in leaves)
    goods = {str(e.value) for e, _ in own if e.is_goods and not (e.extent or e.field.endswith("name"))}
    # A payment has a price too, and names a card in the customer's record.
    public |= goods - {str(each.value) for each, is_of_a_person in own if is_of_a_person}
    for value in public:
        disguise.keep(value)
    for leaf, is_of_a_person in own:
        if is_of_a_person and leaf.field.endswith("name"):
            disguise.hide(str(leaf.value), "name")
        elif not _hide_by_name(disguise, leaf) and leaf.value not in public and _is_free_text(disguise, leaf):
            disguise.hide(
                leaf.value, "id" if is_of_a_person or leaf.is_key or " " not in leaf.value else "prose"
            )
    for id in sorted(ids):
        disguise.hide(id, "id")


def learn_inputs(disguise: Disguise, spec: Spec, tool: str, inputs: Mapping[str, Value]) -> None:
    """Whatever identifies the customer is personal, and so is a stranger in any other text."""
    signs_in = tool in spec.tools and spec.tools[tool].sets
    for leaf in _leaves(inputs, inputs_type(spec, tool)):
        if _hide_by_name(disguise, leaf):
            continue
        if not isinstance(leaf.value, str):
            disguise.keep(str(leaf.value))
        elif signs_in:
            disguise.hide(leaf.value, "id")
        elif _is_free_text(disguise, leaf):
            disguise.hide_strangers(f"- {leaf.value}")
            disguise.hide_if_a_name(leaf.value)


def disguised(disguise: Disguise, value: Value, type: t.Type, field: str = "") -> Value:
    type = t.required(type)
    if isinstance(value, dict):
        return {
            disguise.apply(name) if isinstance(type, t.MapOf) else name: disguised(
                disguise, item, t.part(type, name), _within(field, name)
            )
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [disguised(disguise, item, t.part(type), field) for item in value]
    if isinstance(value, str) and not isinstance(type, t.Choice):
        return disguise.apply(value)
    return int(disguise.apply(str(value))) if _is_personal_number(_Leaf(value, type, field)) else value


def entry_type(spec: Spec, collection: str) -> t.Type:
    type = spec.data[collection].type
    return type.item if isinstance(type, t.MapOf) else type


def inputs_type(spec: Spec, tool: str) -> t.Type:
    inputs = spec.tools[tool].fields if tool in spec.tools else {}
    return t.Record({name: t.Field(slot.type) for name, slot in inputs.items()})


def _hide_by_name(disguise: Disguise, leaf: _Leaf) -> bool:
    if isinstance(leaf.value, str) and _BIRTH.search(leaf.field):
        disguise.hide_birthday(leaf.value)
    elif leaf.extent and (isinstance(leaf.value, str) or _is_personal_number(leaf)):
        disguise.hide(str(leaf.value), leaf.extent)
    else:
        return False
    return True


def _is_personal_number(leaf: _Leaf) -> bool:
    return type(leaf.value) is int and leaf.extent == "id" and leaf.type != t.MONEY


def _is_free_text(disguise: Disguise, leaf: _Leaf) -> bool:
    """A text that the spec quotes may be one that a rule compares with."""
    if not isinstance(text := leaf.value, str) or isinstance(leaf.type, t.Key) or _REGION.search(leaf.field):
        return False
    return not (is_date(text) or is_datetime(text) or f'"{text}"' in disguise.wording)


def _leaves(value: Value, type: t.Type, field: str = "", is_goods: bool = False) -> Iterator[_Leaf]:
    type = t.required(type)
    if isinstance(value, dict):
        for name, item in value.items():
            if is_map := isinstance(type, t.MapOf):
                yield _Leaf(name, t.TEXT, field, is_goods, is_key=True)
            yield from _leaves(item, t.part(type, name), field if is_map else _within(field, name), is_goods)
    elif isinstance(value, list):
        item_type = t.part(type)
        is_priced = isinstance(item_type, t.Record) and t.MONEY in t.parts(item_type)
        for item in value:
            yield from _leaves(item, item_type, field, is_priced)
    elif value is not None and not isinstance(type, t.Choice):
        yield _Leaf(value, type, field, is_goods)


def _within(field: str, name: str) -> str:
    return f"{field}_{re.sub('(?<=[a-z])(?=[A-Z])', '_', name).lower()}".removeprefix("_")
