"""What takes the place of a stored value keeps its undeclared parts, and its way of writing a time."""

import re
from datetime import UTC, datetime, tzinfo

from charter.stores.feeds import STORED
from charter_dsl import types as t
from charter_dsl.clock import Zone, is_datetime
from charter_dsl.conform import declared
from charter_dsl.values import Value

_CLOCK = re.compile(r"[0-9:]{5}(?P<seconds>:..)?(?:\.(?P<fraction>[0-9]+))?(?P<offset>.*)")


class WouldLose(Exception):
    """A list's item gives way to one that may be the same item, without its undeclared fields."""


def over(held: Value, value: Value, type: t.Type, zone: Zone) -> Value:
    """`held` is as the database has it, and fits the type."""
    if held is None or value is None:
        return value
    if STORED.conform(held, type) == value:
        return held
    match t.required(type):
        case t.Record(fields):
            kept = {name: item for name, item in held.items() if name not in fields or name in value}
            return kept | {
                name: over(held.get(name), value[name], fields[name].type, zone)
                for name in fields
                if name in value
            }
        case t.MapOf(item):
            return {key: over(held.get(key), each, item, zone) for key, each in value.items()}
        case t.ListOf(item) if isinstance(t.required(item), t.Record | t.MapOf | t.ListOf):
            return _items_over(held, value, item, zone)
        case t.ListOf(item) if t.required(item) == t.DATETIME and held:
            return [each if each in held else over(held[-1], each, item, zone) for each in value]
        case t.Simple("datetime"):
            return time_like(held, value, zone)
    return value


def time_like(model: Value, time: str, zone: Zone) -> str:
    """The time with the separator, the offset and at least the precision of `model`, if that is a time."""
    if not (isinstance(model, str) and is_datetime(model) and (clock := _CLOCK.fullmatch(model[11:]))):
        return time
    moment = zone.instant(time).astimezone(_zone_of(model, zone))
    fraction = f"{moment.microsecond:06}".rstrip("0").ljust(len(clock["fraction"] or ""), "0")
    precision = "seconds" if clock["seconds"] or moment.second or fraction else "minutes"
    text = moment.replace(tzinfo=None).isoformat(model[10], precision) + (f".{fraction}" if fraction else "")
    if clock["offset"] == "Z" or not (clock["offset"] or moment.fold):
        return text + clock["offset"]
    offset = f"{moment:%z}"
    return text + (offset if len(clock["offset"]) == len(offset) else f"{offset[:3]}:{offset[3:]}")


def _zone_of(time: str, zone: Zone) -> tzinfo:
    written = datetime.fromisoformat(time)
    if written.tzinfo == UTC:
        return UTC
    is_local = written.utcoffset() == zone.local(time).utcoffset()
    return zone.info if is_local or not written.tzinfo else written.tzinfo


def _items_over(held: list[Value], items: list[Value], type: t.Type, zone: Zone) -> list[Value]:
    """An item brings its undeclared fields with it when it is moved or edited, but not when it is rebuilt."""
    left = {place: STORED.conform(each, type) for place, each in enumerate(held)}
    origins: dict[int, int] = {}
    for olds in left, {at: declared(old, type) for at, old in left.items()}:
        for place, item in enumerate(items):
            alike = (at for at in left if olds[at] == item)
            if place not in origins and (origin := next(alike, None)) is not None:
                origins[place] = origin
                del left[origin]
    written = [held[origins[place]] if place in origins else item for place, item in enumerate(items)]
    for place in left.keys() - origins.keys() if len(held) == len(items) else ():
        old, new = _undeclared(left[place], type), _undeclared(items[place], type)
        if old == new:
            written[place] = over(held[place], items[place], type, zone)
        elif not new and old not in (_undeclared(each, type) for each in items):
            raise WouldLose
    return written


def _undeclared(item: Value, type: t.Type) -> dict[str, Value]:
    record = t.required(type)
    if item is None or not isinstance(record, t.Record):
        return {}
    return {name: each for name, each in item.items() if name not in record.fields}
