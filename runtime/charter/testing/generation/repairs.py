"""Alters made-up records until they keep the spec's invariants."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from charter.sessions.contexts import Moment, Reading
from charter.sessions.conversation import Conversation
from charter.stores.memory import Collection
from charter.testing.generation.records import RecordGenerator
from charter.testing.oracles import is_already_broken
from charter.testing.places import places, replaced
from charter.testing.script import entry_type
from charter.testing.search.instrumented import InstrumentedEvaluator, RecordedComparison
from charter_dsl import types as t
from charter_dsl.values import Value

_ROUNDS = 2
_ATTEMPTS = 25


def repair(generator: RecordGenerator) -> None:
    """Alters the records in two rounds, since a repair for one invariant can break another."""
    evaluator = InstrumentedEvaluator(generator.analysis)

    def is_broken(position: int, key: str) -> bool:
        sources = {name: Collection(entries) for name, entries in generator.tables.items()}
        variables = {name: slot.default for name, slot in generator.spec.variables.items()}
        now = generator.now.isoformat()
        reading = Reading(sources, variables, Conversation(generator.spec, []), Moment(now, now[:10]))
        return is_already_broken(generator.analysis, evaluator.spec.invariants[position], reading, key)

    for position, invariant in list(enumerate(generator.spec.invariants)) * _ROUNDS:
        name = invariant.each or ""
        for key in list(generator.tables[name]) if name in generator.made else ():
            table, check = generator.tables[name], partial(is_broken, position, key)
            for _ in range(_ATTEMPTS):
                broken, comparisons = evaluator.watch(check)
                if not broken:
                    break
                for version in _versions(generator, name, key, comparisons[-1] if comparisons else None):
                    table[key] = version
                    if not evaluator.watch(check)[0]:
                        break


def _versions(
    generator: RecordGenerator, collection: str, key: str, comparison: RecordedComparison | None
) -> Iterator[Value]:
    """The record with a number moved by what the comparison lacked, fewer keys, or a part redrawn."""
    record = generator.tables[collection][key]
    everything = list(places(record, entry_type(generator.spec, collection), collection))
    parts = [each for each in everything if each.value != key and not _holds_keys(each.type)]
    generator.random.shuffle(parts)
    if comparison and all(type(side) in (int, Decimal) for side in (comparison.left, comparison.right)):
        gap = comparison.left - comparison.right
        for path, _, value, kind, _ in parts:
            if value is not None and t.required(kind) in t.NUMERIC:
                fitting = [each for each in (value + gap, value - gap) if each >= 0]
                yield from (
                    replaced(record, path, each)
                    for each in fitting
                    if t.required(kind) != t.INT or isinstance(each, int)
                )
    # A customer's lists say what is theirs.
    is_customer = collection in (generator.analysis.identity or ())[1:]
    for path, _, value, kind, _ in () if is_customer else everything:
        if value and isinstance(listed := t.required(kind), t.ListOf) and isinstance(listed.item, t.Key):
            yield from (replaced(record, path, fewer) for fewer in [*([each] for each in value), []])
    yield replaced(record, parts[0].path, generator.value(parts[0].name, parts[0].type)) if parts else record


def _holds_keys(type: t.Type) -> bool:
    return isinstance(type, t.Key) or any(map(_holds_keys, t.parts(type)))
