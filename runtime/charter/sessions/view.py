"""A session's data, to read and not to change."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from charter.stores.protocol import ABSENT, Source, Sources
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.context import WHOLE
from charter_dsl.values import Value, copy


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("a session's data is read-only; change it by calling a tool")


class _FrozenDict(dict[str, Value]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _FrozenList(list[Value]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def frozen(value: Value) -> Value:
    if isinstance(value, dict):
        return _FrozenDict((key, frozen(item)) for key, item in value.items())
    return _FrozenList(map(frozen, value)) if isinstance(value, list) else value


class CollectionView(Mapping[str, Value]):
    def __init__(self, source: Source) -> None:
        self._source = source

    def __getitem__(self, key: str) -> Value:
        if (value := self._source.get(key)) is ABSENT:
            raise KeyError(key)
        return frozen(value)

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self._source.items())

    def __len__(self) -> int:
        return sum(1 for _ in self._source.items())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (copy(dict(self._source.items())),)

    def __repr__(self) -> str:
        return repr(dict(self._source.items()))


def data_view(spec: Spec, sources: Sources) -> Mapping[str, Value]:
    """`copy.deepcopy` of it, or of any part, gives plain dicts and lists."""
    return _FrozenDict(
        (
            name,
            CollectionView(sources[name])
            if isinstance(slot.type, t.MapOf)
            else frozen(sources[name].get(WHOLE)),
        )
        for name, slot in spec.data.items()
    )
