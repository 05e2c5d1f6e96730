"""A task's starting data and its right ending, worked out once for all its trials."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from charter.base.errors import InputError
from charter.domain import Domain
from charter.evaluation.tasks import ExpectedCall, Task
from charter.sessions.arguments import InvalidCall, validate
from charter.sessions.observe import perform_as_asked
from charter.sessions.session import Session
from charter.stores.dataset import STORED, Dataset, dangling_keys
from charter.stores.memory import MemoryStore, overlaid
from charter.stores.protocol import ABSENT, Change, Sources
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import Misfit
from charter_dsl.context import WHOLE
from charter_dsl.diagnostics import suggest


@dataclass(frozen=True)
class AnswerKey:
    task: Task
    now: str
    start: Sources
    changes: Sequence[Change]
    skipped: Sequence[str]
    """The expected calls that fit no tool and the writes that are refused, each with the reason."""
    must_try: Sequence[ExpectedCall] = ()
    """The skipped writes, if nothing else would tell an agent that works from one that is idle."""

    @property
    def idle_passes(self) -> bool:
        """Whether an agent that does and says nothing would pass, assertions aside."""
        expect = self.task.expect
        must_speak = expect.outputs and "outputs" not in expect.advisory
        return not (self.changes or must_speak or expect.handoff or self.must_try)


def answer_key(domain: Domain, dataset: Dataset, task: Task, now: str) -> AnswerKey:
    """`now` is the clock if the task has none. Raises InputError for a task that does not fit the domain."""
    spec, expect, now = domain.spec, task.expect, task.now or now
    try:
        start = overlaid(dataset.sources, _changes(spec, dataset.sources, task.given, merge=True))
        store = MemoryStore(start)
        session = domain.session(now=now, verified=task.verified, guarded=False, store=store)
        skipped = [(call, problem) for call in expect.calls if (problem := _make(session, task, call))]
        for tool, _ in (call for route in expect.milestones for call in route):
            if tool not in spec.tools:
                raise InputError(f"a milestone calls `{tool}`, which is no tool; {suggest(tool, spec.tools)}")
        if expect.data is not None:
            changes = _changes(spec, start, expect.data, merge=False)
        elif expect.changes is not None:
            changes = _changes(spec, start, expect.changes, merge=True)
        else:
            changes = store.changes()
    except (InputError, Misfit) as error:
        raise InputError(f"task `{task.id}`: {error}") from None
    key = AnswerKey(task, now, start, changes, [f"{call.tool}: {problem}" for call, problem in skipped])
    if not key.idle_passes or expect.data is not None or expect.changes is not None:
        return key
    # A call of no known tool may have been meant as a write.
    writes = [call for call, _ in skipped if call.tool not in spec.tools or spec.tools[call.tool].writes]
    return dataclasses.replace(key, must_try=[typed_call(spec, call) for call in writes])


def _make(session: Session, task: Task, call: ExpectedCall) -> str | None:
    """Why the call could not be made, if so. A lookup may be meant to find nothing."""
    spec = session.gate.spec
    arguments = typed_call(spec, call).arguments
    try:
        tool, _ = validate(spec, call.tool, arguments)
    except InvalidCall as invalid:
        return str(invalid)
    if not (tool.writes or tool.sets or any(each.reads.conversation for each in spec.tools.values())):
        return None
    result = perform_as_asked(session, call.tool, arguments, _script(task))
    return result.message if tool.writes and result.status != "done" else None


def _script(task: Task) -> str:
    """All that the customer has to say."""
    if not (customer := task.customer):
        return task.instruction
    asked = [words for each in customer.requests for words in (each.say, *each.facts.values())]
    return "\n".join([*customer.facts.values(), *asked])


def _changes(spec: Spec, sources: Sources, values: Mapping[str, Any], *, merge: bool) -> list[Change]:
    """What turns `sources` into `values`, or with `merge` into themselves patched by `values`."""
    changes, written = [], []
    for name, value in values.items():
        if name not in spec.data:
            raise InputError(f"the spec declares no data called `{name}`; {suggest(name, spec.data)}")
        for key, entry, kind, path in _entries(name, value, spec.data[name].type, sources, merge):
            before, after = sources[name].get(key), ABSENT
            if entry is not ABSENT:
                whole = _patched(before, entry, kind, path) if merge else entry
                after = STORED.conform(_as_typed(whole, kind), kind, path)
                written.append((after, kind, path))
            elif before is ABSENT and merge:
                raise Misfit("is not there to be removed", path)
            if before != after:
                changes.append(Change(name, key, before, after))
    result = overlaid(sources, changes)
    for after, kind, path in written:
        for misfit in dangling_keys(result, after, kind, path):
            raise misfit
    return changes


def _entries(
    name: str, value: Any, kind: t.Type, sources: Sources, merge: bool
) -> Iterator[tuple[str, Any, t.Type, tuple[str, ...]]]:
    if not isinstance(kind, t.MapOf):
        yield WHOLE, value, kind, (name,)
        return
    if not isinstance(value, Mapping):
        raise Misfit("must have each record under its id", (name,))
    left_out = {} if merge else {key: None for key, _ in sources[name].items()}
    for key, entry in {**left_out, **value}.items():
        yield key, ABSENT if entry is None else entry, kind.item, (name, key)


def _patched(value: Any, patch: Any, kind: t.Type, path: tuple[str, ...]) -> Any:
    """Data may hold undeclared fields, but one that a patch adds to a record is a slip of the pen."""
    if not isinstance(patch, Mapping):
        return patch
    earlier, kind = value if isinstance(value, Mapping) else {}, t.required(kind)
    members = dict(earlier)
    fields = kind.fields if isinstance(kind, t.Record) else {}
    for name, item in patch.items():
        if fields and earlier and name not in fields and name not in earlier:
            raise Misfit(f"has no field `{name}`; {suggest(name, fields)}", path)
        if item is None:
            members.pop(name, None)
        else:
            inner = (
                fields[name].type if name in fields else kind.item if isinstance(kind, t.MapOf) else t.UNKNOWN
            )
            members[name] = _patched(members.get(name), item, inner, (*path, name))
    return members


def gold_calls(spec: Spec, task: Task) -> list[ExpectedCall] | None:
    """None for a task that gives its final data, and so has no calls to compare a write with."""
    if task.expect.data is None and task.expect.changes is None:
        return [typed_call(spec, call) for call in task.expect.calls]
    return None


def typed_call(spec: Spec, call: ExpectedCall) -> ExpectedCall:
    inputs = spec.tools[call.tool].inputs if call.tool in spec.tools else {}
    kind = t.Record({name: t.Field(slot.type) for name, slot in inputs.items()})
    return ExpectedCall(call.tool, _as_typed(call.arguments, kind))


def _as_typed(value: Any, kind: t.Type) -> Any:
    """`zip: 19122` is the text that was typed, where the spec wants text."""
    match value, t.required(kind):
        case bool(), _:
            return value
        case int() | Decimal(), t.Simple("text") | t.Key() | t.Choice():
            return str(value)
        case list(), t.ListOf(item):
            return [_as_typed(each, item) for each in value]
        case Mapping(), t.MapOf(item):
            return {key: _as_typed(each, item) for key, each in value.items()}
        case Mapping(), t.Record(fields):
            return {k: _as_typed(each, fields[k].type) if k in fields else each for k, each in value.items()}
    return value
