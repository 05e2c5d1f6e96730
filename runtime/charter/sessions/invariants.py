"""Checks a call's changes against the invariants, looking only at the records that they can affect.

`charter_dsl.compiler.dependencies` works out how those records are found, and says why none is missed.
"""

from collections.abc import Iterable, Iterator, Sequence

from charter.sessions.contexts import InvariantContext, Reading
from charter.sessions.denials import denied_by, describe
from charter.sessions.outcome import EXPLAIN_INSTEAD, Stopped
from charter.stores.protocol import ABSENT, Change, Sources
from charter_dsl import Spec
from charter_dsl.context import WHOLE, variable_name
from charter_dsl.spec import Dependency, Invariant
from charter_dsl.values import FAULTS, Value


def broken_invariants(
    spec: Spec, start: Reading, changes: Sequence[Change], variables: dict[str, Value]
) -> Iterator[Stopped]:
    reset = {name: value for name, value in variables.items() if value != start.variables[name]}
    if not changes and not reset:
        return
    context = InvariantContext(start, changes, variables)
    causes = [*changes, *(Change(variable_name(n), WHOLE, start.variables[n], reset[n]) for n in reset)]
    touched = {each.collection for each in causes}
    for invariant in spec.invariants:
        if invariant.each and invariant.sources.isdisjoint(touched):
            continue
        follows_session = not invariant.variables.isdisjoint(reset)
        if changes or follows_session:
            stop = _check_removals(spec, invariant, context)
            if stop := stop or _check_records(spec, invariant, start, context, causes, follows_session):
                yield stop


def _check_records(
    spec: Spec,
    invariant: Invariant,
    start: Reading,
    after: InvariantContext,
    causes: Sequence[Change],
    follows_session: bool,
) -> Stopped | None:
    changes, variables = after.changes, after.variables
    changed = {change.key: change for change in changes if change.collection == invariant.each}
    for key in _affected(invariant, after, causes) if invariant.each else [None]:
        change = changed.get(key or "")
        is_new = change is not None and change.before is ABSENT and invariant.uses_before
        context = InvariantContext(start, changes, variables, change) if is_new else after
        # What was already wrong, and what this call has no bearing on, is not this call's fault.
        if (stop := _check(spec, invariant, context, key)) and (
            change
            or (changes and (key is None or _reads_a_change(spec, invariant, key, start, after)))
            or (
                follows_session
                and not _check(spec, invariant, InvariantContext(start, (), start.variables), key)
            )
        ):
            return stop
    return None


def _check(spec: Spec, invariant: Invariant, context: InvariantContext, key: str | None) -> Stopped | None:
    try:
        refusal = invariant.check(context, key)
    except FAULTS as error:
        fault = spec.describe_fault(error)
        return denied_by(spec, invariant, context, EXPLAIN_INSTEAD, "", fault, fault)
    return refusal and denied_by(
        spec, invariant, context, EXPLAIN_INSTEAD, refusal.detail, describe(spec, refusal.condition)
    )


def _check_removals(spec: Spec, invariant: Invariant, context: InvariantContext) -> Stopped | None:
    changes = context.changes if invariant.guards_removal else ()
    removals = (each for each in changes if each.collection == invariant.each and each.after is ABSENT)
    return next(filter(None, (_check(spec, invariant, context.sparing(e), e.key) for e in removals)), None)


def _reads_a_change(
    spec: Spec, invariant: Invariant, key: str, start: Reading, after: InvariantContext
) -> bool:
    alone = InvariantContext(start, after.changes, after.variables)
    _check(spec, invariant, alone, key)
    return alone.has_read_a_change()


def _affected(invariant: Invariant, after: InvariantContext, causes: Sequence[Change]) -> Iterator[str]:
    """The keys of the records to check. Those that were written come first, and may settle it."""
    assert invariant.each
    written = {each.key: each.after for each in causes if each.collection == invariant.each}
    yield from (key for key, record in written.items() if record is not ABSENT)
    keys: Iterable[str]
    if any(each.collection in invariant.unbounded for each in causes):
        table = after.tables[invariant.each]
        table.update(keys := table.whole())
    else:
        keys = dict.fromkeys(
            key
            for dependency in invariant.dependencies
            for key in _dependents(dependency, causes, after.sources)
        )
    yield from (key for key in keys if key not in written)


def _dependents(dependency: Dependency, causes: Sequence[Change], sources: Sources) -> Iterable[str]:
    """The keys of the records whose check reads a changed entry in this way."""
    entries = (each for each in causes if each.collection == dependency.source)
    values = [value for each in entries for value in each.filed_under(dependency.by)]
    keys: dict[str, None] = {}
    for step in dependency.chain:
        if step is not dependency:
            values = [value for key in keys for value in step.by.values(key, sources[step.source].get(key))]
        keys = dict.fromkeys(
            key
            for value in dict.fromkeys(values)
            if step.matches_none or None not in (value if step.by.also else [value])
            for key in sources[step.holder].find(step.field, value)
        )
    return keys
