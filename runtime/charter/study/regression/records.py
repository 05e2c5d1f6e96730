"""The records that a conversation needs, as they were when it first read them."""

from collections.abc import Mapping
from typing import Any

from charter.audit.compiled.support import leaves
from charter.base.errors import InputError
from charter.replay.past import NotKnown, PastCollection
from charter.stores.history import History, StoredConversation
from charter.stores.protocol import ABSENT, Sources
from charter.study.regression.personal import Records, entry_type
from charter.trace.calls import settled_calls
from charter.trace.reads import Lookup
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import declared, references
from charter_dsl.context import WHOLE
from charter_dsl.values import Fault, Value


def starting_records(spec: Spec, history: History, stored: StoredConversation, notes: list[str]) -> Records:
    """ABSENT for a key that named nothing. Records that they refer to are added, and `notes` told of it."""
    first = _first_answers(spec, stored)
    waiting = [place for place, (_, is_needed) in first.items() if is_needed]
    waiting += [
        (name, key)
        for variable, value in stored.trace.verified.items()
        if variable in spec.variables
        for name, key, _ in references(value, spec.variables[variable].type)
    ]
    records: dict[str, dict[str, Value]] = {}
    for name, key in waiting:
        if key in records.setdefault(name, {}):
            continue
        if (answer := first.get((name, key), [None])[0]) is None:
            if (present := history.present_entry(name, key)) is ABSENT or name in spec.remote:
                raise InputError(f"the task needs a record of `{name}` that this conversation did not keep")
            answer = [present]
            notes.append(f"A record of `{name}` was not kept as it was then, so it is taken as it is now.")
        records[name][key] = record = _conformed(spec, name, key, answer)
        if record is not ABSENT:
            waiting += [(each[0], each[1]) for each in references(record, entry_type(spec, name))]
    return records


def as_patch(spec: Spec, records: Records, samples: Sources) -> dict[str, Any]:
    """A task's `given` that leaves exactly these records, whatever the sample data has under their keys."""
    given = {}
    for name, entries in records.items():
        patch = {
            key: None if record is ABSENT else _overriding(samples[name].get(key), record)
            for key, record in entries.items()
            if record is not ABSENT or samples[name].get(key) is not ABSENT
        }
        if patch:
            given[name] = patch if isinstance(spec.data[name].type, t.MapOf) else patch[WHOLE]
    return given


def _first_answers(spec: Spec, stored: StoredConversation) -> dict[tuple[str, str], tuple[Any, bool]]:
    """With whether each is needed. Of a collection that was read whole, only what bore on the customer is."""
    identities = {value for _, value in leaves(stored.trace.variables())}
    calls = [[call.arguments, result.result] for call, result, *_ in settled_calls(stored.trace.events)]
    named = identities | {value for _, value in leaves(calls)}
    first: dict[tuple[str, str], tuple[Any, bool]] = {}
    for lookup, answer in (each for step in stored.reads.values() for each in step.items()):
        name = spec.changes.renamed.get(lookup.collection, lookup.collection)
        found: list[tuple[str, Any, bool]] = []
        if lookup.kind == "entry":
            found = [(lookup.subject, answer, True)]
        elif lookup.kind == "whole" and answer:
            found = [
                (key, [entry], key in named or any(value in identities for _, value in leaves(entry)))
                for key, entry in answer.items()
            ]
        for key, given, is_needed in found if name in spec.data else ():
            earliest, was_needed = first.get((name, key), (given, False))
            first[name, key] = earliest, is_needed or was_needed
    return first


def _conformed(spec: Spec, name: str, key: str, answer: Any) -> Value:
    collection = PastCollection(spec, name)
    collection.learn(Lookup(name, "entry", key), answer)
    try:
        record = collection.get(key)
    except NotKnown as gap:
        raise InputError(str(gap)) from None
    except Fault:
        return ABSENT
    return record if record is ABSENT else declared(record, entry_type(spec, name))


def _overriding(sample: Value, record: Value) -> Value:
    if not isinstance(record, Mapping):
        return record
    old = sample if isinstance(sample, Mapping) else {}
    gone = {name: None for name, value in old.items() if value is not None}
    return {name: _overriding(old.get(name), v) for name, v in record.items() if v is not None} | {
        name: None for name in gone if record.get(name) is None
    }
