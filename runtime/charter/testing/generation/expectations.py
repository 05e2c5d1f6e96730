"""What a spec takes for granted about its data beyond the types, read from how it uses the data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

from charter.testing.analysis import SpecAnalysis
from charter.testing.owners import Owners
from charter.testing.script import entry_type
from charter.testing.search.dictionary import singular
from charter.testing.texts import text_like
from charter_dsl import syntax as s
from charter_dsl import types as t

_CUSTOMERS, _OWNED, _OTHERS = 5, 20, 5


class Expectations:
    def __init__(self, analysis: SpecAnalysis, days: Sequence[str]) -> None:
        self._model, self._days = analysis.model, days
        self.owners = owners = Owners(analysis)
        self.keys: dict[str, list[str]] = {}
        """The keys of each collection. Two that are filed under the same keys share the list."""
        self.texts: dict[str, list[str]] = defaultdict(list)
        """The values for each field: what it is compared with, or the keys of what it points into."""
        self._inner_keys: dict[str, list[str]] = defaultdict(list)
        for name, slot in analysis.spec.data.items():
            if isinstance(slot.type, t.MapOf):
                size = _CUSTOMERS if name == owners.customers else _OWNED if name in owners.links else _OTHERS
                self.keys[name] = list(slot.default or self._made_up_keys(analysis, name, size))
        self._fixed = {name for name, slot in analysis.spec.data.items() if slot.default}
        lookups = [node for node in analysis.nodes() if isinstance(node, s.Lookup) and self._map_name(node)]
        for lookup in lookups:
            self._note_keys(lookup)
        for node in analysis.nodes():
            if isinstance(node, s.Binary):
                self._note_comparison(node.left, node.right)
                self._note_comparison(node.right, node.left)
        for links in owners.links.values():
            self.texts |= {field: self.keys[target] for field, target in links.items()}
        for lookup in lookups:
            if field := self._field(lookup.key):
                name = self._map_name(lookup)
                self.texts[field] = (
                    self.keys[name] if self._model.collection(lookup.target) else self.inner_keys(name)
                )

    def inner_keys(self, name: str) -> list[str]:
        """Every map of one name has the same keys, so that any text which points into one finds its entry."""
        return list(dict.fromkeys(self._inner_keys[name])) or [f"{singular(name)}_{n}" for n in (1, 2, 3)]

    def collection_for(self, name: str) -> str | None:
        """The collection that a field's name suggests: `customers` for `customer_id` or `customer_ids`."""
        return next((each for each in self.keys if singular(name) == f"{singular(each)}_id"), None)

    def _made_up_keys(self, analysis: SpecAnalysis, name: str, size: int) -> Iterable[str]:
        """A collection's keys have the pattern of a record's own id, or of a text used to look it up."""
        record = entry_type(analysis.spec, name)
        fields = record.fields if isinstance(record, t.Record) else {}
        types = [fields[each].type for each in ("id", f"{singular(name)}_id") if each in fields]
        lookups = (node for node in analysis.nodes() if isinstance(node, s.Lookup))
        types += [
            self._model.types[each.key] for each in lookups if self._model.collection(each.target) == name
        ]
        for type in map(t.required, types):
            if isinstance(type, t.Pattern):
                return dict.fromkeys(text_like(type, Random(f"{name} {n}")) for n in range(size))
        return (f"{singular(name)}_{n + 1}" for n in range(size))

    def _field(self, expression: s.Expression) -> str | None:
        is_field = isinstance(expression, s.Member) and expression not in self._model.symbols
        return expression.name.text if is_field and isinstance(expression, s.Member) else None

    def _map_name(self, lookup: s.Lookup) -> str:
        target: s.Expression | None = lookup.target
        if not isinstance(self._model.types.get(lookup.target), t.MapOf):
            return ""
        while target and not (name := self._model.collection(target) or self._field(target)):
            symbol = self._model.symbols.get(target)
            target = target.operands[0] if isinstance(target, s.Or) else symbol.value if symbol else None
        return (target and name) or ""

    def _note_keys(self, lookup: s.Lookup) -> None:
        name, key, type = self._map_name(lookup), lookup.key, t.required(self._model.types[lookup.key])
        spelt = key.name.text if isinstance(key, s.Member) else key.text if isinstance(key, s.Name) else ""
        other = (
            type.collection
            if isinstance(type, t.Key) and type.collection != name
            else self.collection_for(spelt)
        )
        listed = list(type.values if isinstance(type, t.Choice) else self._days if type == t.DATE else ())
        if not self._model.collection(lookup.target):
            self._inner_keys[name] += listed or (self.keys[other] if other else [])
        elif name not in self._fixed and name != self.owners.customers:
            self.keys[name] = self.keys[other] if other else list(dict.fromkeys([*listed, *self.keys[name]]))

    def _note_comparison(self, side: s.Expression, other: s.Expression) -> None:
        if not (field := self._field(side)):
            return
        constants = other.items if isinstance(other, s.Items) else [other]
        self.texts[field] += [each.value for each in constants if isinstance(each, s.Text)]
        # Where one record's field is compared with another's, both need values that can meet.
        alike = all(self._model.types.get(each) == t.TEXT for each in (side, other))
        if alike and self._field(other) and field != "id" and not field.endswith("_id"):
            self.texts[field] += ["north", "south", "west"]
