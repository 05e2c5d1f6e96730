"""A collection on its way in, one entry at a time, whatever it comes from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import repeat

from charter.base.errors import InputError
from charter.stores.layout import Layout, fill, is_within, rename
from charter.stores.protocol import ABSENT
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import Conformer, Misfit, Path, keys_held, plain_text, references
from charter_dsl.context import WHOLE
from charter_dsl.values import Value, copy, set_field

STORED = Conformer(keep_undeclared=True)
_MAX_REPORTED = 20


class DataError(InputError):
    """Data does not fit the spec's types. The message has a line for each entry at fault."""


class Misfits(list[str]):
    """Gathers what is wrong, and gives up once there is more than anyone would read."""

    def add(self, message: str) -> None:
        self.append(message)
        if len(self) == _MAX_REPORTED:
            self.raise_any()

    def raise_any(self) -> None:
        if self:
            raise DataError("\n".join(self))


Entry = tuple[str, Value, int]
"""A key, its value, and its row in a spreadsheet or else 0."""


class Feed(ABC):
    def __init__(self, spec: Spec, name: str, origin: str) -> None:
        self.spec = spec
        self.name = name
        self.origin = origin
        self.type = spec.data[name].type
        self.is_map = isinstance(self.type, t.MapOf)
        self.is_patch = False
        """Whether its records are to be laid over stored ones, and so may lack fields."""
        self._renamed = {old: new for old, new in spec.changes.renamed.items() if new.startswith(f"{name}.")}
        self._filled = [place for place in spec.changes.filled if is_within(place, name)]
        self._entry_type = t.part(self.type) if self.is_map else self.type
        self._validate = STORED.validator(self._entry_type, 2 if self.is_map else 1)

    def entries(self, misfits: Misfits) -> Iterator[Entry]:
        """The entries that fit their type. The others are added to `misfits`."""
        for key, value, row in self._entries(misfits):
            try:
                yield key, self.conform(key, value), row
            except Misfit as misfit:
                misfits.add(self.describe(row, misfit))

    def by_key(self, misfits: Misfits) -> tuple[dict[str, Value], list[int]]:
        """All of the entries, and their rows in the same order."""
        values: dict[str, Value] = {}
        rows: list[int] = []
        for key, value, row in self.entries(misfits):
            if key in values:
                misfits.add(self.repeated(key, rows[[*values].index(key)], row))
            else:
                values[key] = value
                rows.append(row)
        return values, rows

    def patches(self, misfits: Misfits) -> Iterator[Entry]:
        """The entries as they are written, for `conform` to finish."""
        self.is_patch = True
        return self._entries(misfits)

    def conform(self, key: str, value: Value, stored: Value = ABSENT) -> Value:
        """One entry's value as a store keeps it. A patch is laid over what is `stored`. Raises Misfit."""
        if self._renamed or self._filled or self.is_patch:
            value = self._completed(key, value, stored)
        try:
            plain_text(key)
        except Misfit as misfit:
            raise misfit.within(self.name) from None
        try:
            return self._validate(value)
        except Misfit as misfit:
            raise misfit.within(*self._path(key)) from None

    def keys_held(self, values: Collection[Value]) -> Iterator[tuple[str, set[str]]]:
        """The keys that these entries refer to, with their collections.

        The copy of a service's data is only a sample, so keys need not hold between it and the rest.
        """
        remote, held = self.spec.remote, keys_held(values, self._entry_type)
        return (each for each in held if (each[0] in remote) == (self.name in remote))

    def dangling(
        self,
        values: Mapping[str, Value],
        rows: Iterable[int],
        missing_from: Callable[[str, set[str]], Iterable[str]],
    ) -> Iterator[tuple[str, str, str]]:
        """Each reference of these entries that leads nowhere: its collection, its key and a message."""
        held = self.keys_held(values.values())
        missing = {(collection, key) for collection, keys in held for key in missing_from(collection, keys)}
        for (key, value), row in zip(values.items(), rows, strict=False) if missing else ():
            for collection, wanted, path in references(value, self._entry_type, self._path(key)):
                if (collection, wanted) in missing:
                    misfit = Misfit(f'is "{wanted}", which is not in `{collection}`', path)
                    yield collection, wanted, self.describe(row, misfit)

    def repeated(self, key: str, earlier: int, row: int) -> str:
        return f'{self.origin}: rows {earlier} and {row} have the same key, "{key}"'

    def describe(self, row: int, misfit: Misfit) -> str:
        return f"{self.place(row, misfit.path)}: {misfit}"

    def place(self, row: int, path: Path) -> str:
        return self.origin

    @abstractmethod
    def _entries(self, misfits: Misfits) -> Iterator[Entry]: ...

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self.spec, {self.name: self.spec.data[self.name]})

    def _path(self, key: str) -> Path:
        return (self.name, key) if self.is_map else (self.name,)

    def _completed(self, key: str, value: Value, stored: Value) -> Value:
        """A file that was written before a field was renamed or required still means the same."""
        value = copy(value) if self._renamed or self._filled else value
        for old, new in self._renamed.items():
            try:
                rename(self._layout, old, new, {self.name: {key: value} if self.is_map else value})
            except ValueError as clash:
                raise Misfit(str(clash), self._path(key)) from None
        if self.is_patch:
            value = merged(stored, value, t.part(self.type))
        for place in self._filled:
            # An optional field that the file lacks has no value.
            if self._layout.places[place].is_required:
                data = {self.name: {key: value} if self.is_map else value}
                fill(self._layout, place, data, self.spec.changes.filled[place])
        return value


class ValueFeed(Feed):
    """A value as a JSON file would hold it."""

    def __init__(self, spec: Spec, name: str, origin: str, value: Value) -> None:
        super().__init__(spec, name, origin)
        self._value = value

    def _entries(self, misfits: Misfits) -> Iterator[Entry]:
        if self._value is ABSENT:
            misfits.add(f"{self.origin}: `{self.name}` has no value")
        elif not self.is_map:
            yield WHOLE, self._value, 0
        elif isinstance(self._value, Mapping):
            yield from zip(self._value, self._value.values(), repeat(0))
        else:
            try:
                STORED.conform(self._value, self.type, (self.name,))
            except Misfit as misfit:
                misfits.add(f'{self.origin}: {misfit}, with each record under its id: {{"id": {{...}}}}')


def merged(old: Value, new: Value, type: t.Type) -> Value:
    """`old` with the fields that `new` gives. An optional record with no values left is none."""
    if not isinstance(new, dict) or not isinstance(t.required(type), t.Record):
        return new
    record = dict(old) if isinstance(old, dict) else {}
    for name, value in new.items():
        inner = merged(record.get(name), value, t.part(type, name)) if isinstance(value, dict) else value
        set_field(record, name, inner)
    is_empty = isinstance(type, t.Optional) and all(each is None for each in record.values())
    return None if is_empty else record
