"""The fields that the data has and the spec does not declare, which therefore reach nobody."""

from collections.abc import Iterable, Iterator
from itertools import chain

from charter.stores.dataset import Dataset
from charter_dsl import types as t
from charter_dsl.diagnostics import closest
from charter_dsl.values import Value

_MAX_LISTED = 20


def undeclared_fields(dataset: Dataset) -> Iterator[str]:
    """A note for each collection that has any."""
    for name, value in dataset.values().items():
        type = dataset.spec.data[name].type
        found = dict(_undeclared(value, type, "")) if _has_undeclared([value], type) else {}
        listed = [_described(path, record) for path, record in list(found.items())[:_MAX_LISTED]]
        more = f", and {len(found) - len(listed):,} more" if len(found) > len(listed) else ""
        if found:
            yield (
                f"`{name}` has fields that the spec does not declare, so they reach nobody: "
                f"{', '.join(listed)}{more}"
            )


def _has_undeclared(values: Iterable[Value], type: t.Type) -> bool:
    """Goes a field at a time, which is far faster than finding them in their order."""
    match t.required(type):
        case t.Record(fields):
            records = list(filter(None, values))
            return not set(chain.from_iterable(records)) <= fields.keys() or any(
                _has_undeclared((record.get(name) for record in records), field.type)
                for name, field in fields.items()
            )
        case t.ListOf(inner):
            return _has_undeclared(chain.from_iterable(filter(None, values)), inner)
        case t.MapOf(inner):
            return _has_undeclared(chain.from_iterable(map(dict.values, filter(None, values))), inner)
    return False


def _undeclared(value: Value, type: t.Type, prefix: str) -> Iterator[tuple[str, t.Record]]:
    match t.required(type) if value else None:
        case t.Record(fields) as record:
            for name, item in value.items():
                if name not in fields:
                    yield prefix + name, record
                elif isinstance(item, dict | list):
                    yield from _undeclared(item, fields[name].type, f"{prefix}{name}.")
        case t.ListOf(inner) | t.MapOf(inner):
            for item in value.values() if isinstance(value, dict) else value:
                yield from _undeclared(item, inner, prefix)


def _described(path: str, record: t.Record) -> str:
    """An optional field that the data spells otherwise is always none, and nothing else would say so."""
    optionals = (name for name, field in record.fields.items() if isinstance(field.type, t.Optional))
    meant = closest(path.rpartition(".")[2], optionals)
    return f"`{path:.80}`" + (f" (is it `{meant}`?)" if meant else "")
