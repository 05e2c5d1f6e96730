"""The calls that a conversation made, those that its task expects, and how two calls differ."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from charter.agent.steps import Call
from charter.base import exactjson
from charter.domain import Domain
from charter.sessions.arguments import InvalidCall, validate
from charter.sessions.observe import perform
from charter.stores.memory import MemoryStore
from charter.study.diagnosis.cases import FailedConversation
from charter.trace.calls import settled_calls
from charter.trace.events import ToolResult, UserMessage
from charter_dsl import Spec, types


@dataclass(frozen=True, eq=False)
class ExecutedCall:
    call: Call
    """The call with every input, as the tool reads them."""
    result: ToolResult
    keys: frozenset[str]
    """The records that it names."""
    index: int = -1
    """The position of the call among the conversation's events; -1 for an expected call."""
    settled: int = -1
    """The same, of its result."""


@dataclass(frozen=True)
class WrongValue:
    """One value that is not as expected. Either side is None if it has nothing there."""

    name: str
    given: Any
    expected: Any
    is_choice: bool


def made_calls(spec: Spec, case: FailedConversation) -> list[ExecutedCall]:
    return [
        _made(spec, call.tool, call.arguments, result, start, end)
        for call, result, start, end in settled_calls(case.events)
    ]


def expected_writes(
    domain: Domain, case: FailedConversation, made: Sequence[ExecutedCall]
) -> list[ExecutedCall]:
    """Each with the rules that it breaks, given what the customer said and who they turned out to be."""
    spec, key = domain.spec, case.key
    session = domain.session(
        now=key.now, verified=key.task.verified, guarded=False, store=MemoryStore(key.start)
    )
    for event in case.events:
        if isinstance(event, UserMessage):
            session.user(event.text, seen=session.seen)
    for each in made:
        if each.result.status == "done" and (tool := spec.tools.get(each.call.tool)) and not tool.writes:
            perform(session, tool.name, each.call.arguments)
    # Expected calls often leave out the lookups, so a rule that asks for one proves nothing against them.
    unset = {name for name, value in session.gate.variables.items() if value is None}
    moot = {rule.name for rule in spec.rules if rule.reads.conversation or rule.reads.variables & unset}
    writes = []
    for name, arguments in key.task.expect.calls:
        result = perform(session, name, arguments)
        if name in spec.tools and spec.tools[name].writes:
            result.violations = [rule for rule in result.violations if rule not in moot]
            writes.append(_made(spec, name, arguments, result))
    return writes


def slips(spec: Spec, given: Call, expected: Call) -> list[WrongValue]:
    """Between two calls of one tool."""
    inputs = spec.tools[expected.tool].inputs
    return [
        slip
        for name, slot in inputs.items()
        for slip in _slips(name, given.arguments.get(name), expected.arguments.get(name), slot.type)
    ]


def _slips(name: str, given: Any, expected: Any, kind: types.Type) -> Iterator[WrongValue]:
    if given == expected:
        return
    match given, expected, types.required(kind):
        case Mapping() | None, Mapping() | None, types.Record(fields):
            for part, field in fields.items():
                yield from _slips(part, (given or {}).get(part), (expected or {}).get(part), field.type)
        case list(), list(), types.ListOf(item):
            for one, other in zip_longest(_beyond(given, expected), _beyond(expected, given)):
                yield from _slips(name, one, other, item)
        case _, _, inner:
            yield WrongValue(name, given, expected, isinstance(inner, types.Choice) or inner == types.BOOL)


def _beyond(items: Sequence[Any], others: Sequence[Any]) -> Iterator[Any]:
    spare = Counter(map(exactjson.dumps, others))
    for item in items:
        spare[text := exactjson.dumps(item)] -= 1
        if spare[text] < 0:
            yield item


def _made(spec: Spec, name: str, arguments: Any, result: ToolResult, *places: int) -> ExecutedCall:
    try:
        arguments = validate(spec, name, arguments)[1]
    except InvalidCall:
        arguments = arguments if isinstance(arguments, Mapping) else {}
    inputs = spec.tools[name].inputs if name in spec.tools else {}
    keys = [
        arguments.get(each)
        for each, slot in inputs.items()
        if isinstance(types.required(slot.type), types.Key)
    ]
    return ExecutedCall(
        Call(name, arguments), result, frozenset(each for each in keys if isinstance(each, str)), *places
    )
