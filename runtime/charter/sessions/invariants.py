"""Checks a change set against the invariants, looking only at the records that it can affect."""

from collections.abc import Iterator, Sequence

from charter.sessions.contexts import Aftermath, Reading
from charter.sessions.outcome import EXPLAIN_INSTEAD, Stopped, denial
from charter.stores.protocol import ABSENT, Change
from charter_dsl import Spec
from charter_dsl.spec import Invariant
from charter_dsl.values import FAULTS, Value


def broken_invariants(
    spec: Spec, start: Reading, changes: Sequence[Change], variables: dict[str, Value]
) -> Iterator[Stopped]:
    context = Aftermath(start, changes, variables)
    for invariant in spec.invariants:
        for key in _keys_to_check(invariant, context) if invariant.each else [None]:
            if _check(spec, invariant, context, key) is None:
                continue
            # A record that was already wrong, and that this call has no bearing on, is not this call's fault.
            alone = Aftermath(start, changes, variables)
            stop = _check(spec, invariant, alone, key)
            if stop and (key is None or _is_changed(invariant, key, changes) or alone.has_read_a_change()):
                yield stop
                break


def _check(spec: Spec, invariant: Invariant, context: Aftermath, key: str | None) -> Stopped | None:
    try:
        refusal = invariant.check(context, key)
    except FAULTS as error:
        return denial(invariant.name, invariant.sentence, "", EXPLAIN_INSTEAD, spec.describe_fault(error))
    return refusal and denial(invariant.name, invariant.sentence, refusal.detail, EXPLAIN_INSTEAD)


def _is_changed(invariant: Invariant, key: str, changes: Sequence[Change]) -> bool:
    return any(change.collection == invariant.each and change.key == key for change in changes)


def _keys_to_check(invariant: Invariant, context: Aftermath) -> Sequence[str | None]:
    assert invariant.each
    records, earlier = context.sources[invariant.each], context.before.sources[invariant.each]
    keys = dict.fromkeys(change.key for change in context.changes if change.collection == invariant.each)
    for change in context.changes:
        if change.collection in invariant.links:
            index = invariant.links[change.collection]
            if index is None:
                keys.update(dict.fromkeys(key for key, _ in records.items()))
                break
            keys.update(dict.fromkeys(records.find(index, change.key)))
    needed = (records, earlier) if invariant.uses_before else (records,)
    return [key for key in keys if all(source.get(key) is not ABSENT for source in needed)]
