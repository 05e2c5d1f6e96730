"""Functions on lists and maps."""

from collections.abc import Iterable
from functools import partial

from charter_dsl import sameness
from charter_dsl import types as t
from charter_dsl.context import Context, Table
from charter_dsl.indexes import number_after
from charter_dsl.library.builtin import (
    LIST,
    TEXTS,
    Builtin,
    Kind,
    Site,
    common_number,
    is_ordered,
    item_of,
    list_of,
)
from charter_dsl.library.texts import pad
from charter_dsl.values import Fault, Value

MAX_RANGE = 10_000


_ORDERED_LIST = list_of("list of numbers, texts or dates", is_ordered)


_MAP = Kind("map", lambda type: isinstance(t.as_map(type), t.MapOf))


def _optional_item(container: t.Type) -> t.Type:
    return t.optional(item_of(container))


def _same(type: t.Type, *others: t.Type) -> t.Type:
    return type


def _sorted(site: Site, items: list[Value]) -> list[Value]:
    return sorted(items, key=site.order(item_of(site.types[0])))


def _extreme(end: int, site: Site, items: list[Value]) -> Value:
    return _sorted(site, items)[end] if items else None


def _unique(site: Site, items: list[Value]) -> list[Value]:
    return sameness.unique(sameness.comparable(item_of(site.types[0]), site.locale.zone), items)


def _range(first: int, last: int) -> list[int]:
    if last - first >= MAX_RANGE:
        raise Fault(f"a range holds at most {MAX_RANGE:,} numbers")
    return list(range(first, last + 1))


def _pairs(first: list[Value], second: list[Value]) -> list[tuple[Value, Value]]:
    if len(first) != len(second):
        raise Fault("the lists to pair differ in length")
    return list(zip(first, second, strict=True))


def _next_id(context: Context, taken: Iterable[str], prefix: str, width: int) -> str:
    highest = max((number_after(prefix, key) or 0 for key in taken), default=0)
    context.generated_ids.append(prefix + pad(highest + 1, width))
    return context.generated_ids[-1]


def next_key(context: Context, table: Table, prefix: str, width: int) -> str:
    """`next_id` for a collection, which it need not go through."""
    return _next_id(context, table.highest(prefix), prefix, width)


FUNCTIONS = [
    Builtin(
        "count",
        [Kind("list or map", lambda type: LIST.accepts(type) or _MAP.accepts(type))],
        t.INT,
        len,
        "How many items or entries it has.",
    ),
    Builtin(
        "sum",
        [t.ListOf(t.NUMBER)],
        lambda items: common_number(item_of(items)),
        sum,
        "The total; 0 for an empty list.",
        lazy=True,
    ),
    Builtin("any", [t.ListOf(t.BOOL)], t.BOOL, any, "Whether at least one is true.", lazy=True),
    Builtin("all", [t.ListOf(t.BOOL)], t.BOOL, all, "Whether none is false.", lazy=True),
    Builtin(
        "first",
        [LIST],
        _optional_item,
        lambda items: next(iter(items), None),
        "The first item, or none.",
        lazy=True,
    ),
    Builtin(
        "last",
        [LIST],
        _optional_item,
        lambda items: items[-1] if items else None,
        "The last item, or none.",
    ),
    Builtin(
        "min",
        [_ORDERED_LIST],
        _optional_item,
        partial(_extreme, 0),
        "The smallest item, or none.",
        "site",
    ),
    Builtin(
        "max",
        [_ORDERED_LIST],
        _optional_item,
        partial(_extreme, -1),
        "The largest item, or none.",
        "site",
    ),
    Builtin("sorted", [_ORDERED_LIST], _same, _sorted, "The items, smallest first.", "site"),
    Builtin("reversed", [LIST], _same, lambda items: items[::-1], "The items, last first."),
    Builtin("unique", [LIST], _same, _unique, "The items without repeats.", "site"),
    Builtin("take", [LIST, t.INT], _same, lambda items, n: items[: max(n, 0)], "The first so many items."),
    Builtin("skip", [LIST, t.INT], _same, lambda items, n: items[max(n, 0) :], "All but the first so many."),
    Builtin(
        "positions",
        [LIST],
        t.ListOf(t.INT),
        lambda items: list(range(len(items))),
        "0, 1, 2 and so on, one for each item.",
    ),
    Builtin(
        "range",
        [t.INT, t.INT],
        t.ListOf(t.INT),
        _range,
        "The whole numbers from one to the other, both included.",
    ),
    Builtin(
        "pairs",
        [LIST, LIST],
        lambda first, second: t.Pairs(item_of(first), item_of(second)),
        _pairs,
        "Two lists of one length side by side, for `for a, b in pairs(xs, ys)`.",
    ),
    Builtin("keys", [_MAP], TEXTS, list, "The keys of a map."),
    Builtin(
        "values",
        [_MAP],
        lambda entries: t.ListOf(item_of(entries)),
        lambda entries: list(entries.values()),
        "The values of a map.",
    ),
    Builtin(
        "next_id",
        [
            Kind("map or list of text", lambda type: _MAP.accepts(type) or t.fits(type, TEXTS)),
            t.TEXT,
            t.INT,
        ],
        t.TEXT,
        _next_id,
        'A new id, one past the highest with that prefix: `next_id(orders, "B-", 4)` gives "B-1004".',
        "context",
    ),
]
