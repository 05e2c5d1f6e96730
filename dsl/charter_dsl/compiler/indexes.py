"""Finds the searches that an index can answer."""

from dataclasses import dataclass

from charter_dsl import syntax as s
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.checker.reads import reachable, reads_of
from charter_dsl.context import SESSION
from charter_dsl.indexes import EXACT, LOWER, Index
from charter_dsl.sameness import is_plain


@dataclass(frozen=True)
class Search:
    collection: str
    index: Index
    value: s.Expression


def indexed_search(model: Model, loop: s.Loop, condition: s.Expression) -> Search | None:
    """For `for x in values(collection) if x.field == value`, and for `for id, x in collection if ...`."""
    while isinstance(condition, s.And):
        condition = condition.operands[0]
    records = _argument_of(model, loop.source, "values") or loop.source
    collection = model.collection(records)
    if not collection or not isinstance(condition, s.Binary) or condition.operator != "==":
        return None
    bound = [model.symbols[name] for name in loop.names]
    for field, value in (condition.left, condition.right), (condition.right, condition.left):
        index = _index_on(model, bound[-1], field)
        independent = not any(
            model.symbols.get(node) in bound for node in value.walk() if isinstance(node, s.Name)
        )
        if index and independent and is_plain(model.types[field], model.types[value]):
            return Search(collection, index, value)
    return None


def links_of(model: Model, invariant: s.Invariant, record: Symbol) -> dict[str, Index | None]:
    """For each collection that an invariant reads, the one field of `record` by which it looks entries up."""
    nodes = [node for node in reachable(model, invariant.body) if node is not record.value]
    keys = {node.target: node.key for node in nodes if isinstance(node, s.Lookup)}
    links: dict[str, Index | None] = {}
    for node in nodes:
        if isinstance(node, s.Name) and (symbol := model.symbols.get(node)) and symbol.kind == "data":
            by_key = node in keys and model.collection(node)
            index = _index_on(model, record, keys[node]) if by_key else None
            links[symbol.name] = index if links.get(symbol.name, index) == index else None
    return links | ({SESSION: None} if reads_of(model, *invariant.body).variables else {})


def _index_on(model: Model, record: Symbol, field: s.Expression) -> Index | None:
    lowered = _argument_of(model, field, "lower")
    field = lowered or field
    path: tuple[str, ...] = ()
    while isinstance(field, s.Member) and (field not in model.narrowed or not (path or lowered)):
        path, field = (field.name.text, *path), field.target
    whole_record = model.symbols.get(field) is record and field not in model.narrowed
    return Index(path, LOWER if lowered else EXACT) if path and whole_record else None


def _argument_of(model: Model, expression: s.Expression, function: str) -> s.Expression | None:
    if (
        isinstance(expression, s.Call)
        and expression in model.builtins
        and expression.function.text == function
    ):
        return expression.arguments[0]
    return None
