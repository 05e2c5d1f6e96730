"""What the rules say at this moment about the records that the conversation is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import localcontext
from typing import Any

from charter.agent.checks.values import typed_leaves
from charter.services.errors import Unavailable
from charter.sessions.contexts import Reading
from charter.sessions.gate import Gate
from charter.stores.protocol import ABSENT
from charter.trace.calls import settled_calls
from charter.trace.events import Event, ToolCall, ToolResult, UserMessage
from charter_dsl import types
from charter_dsl.spec import Rule, Tool
from charter_dsl.values import ARITHMETIC, FAULTS

_WORD = re.compile(r"#?\w(?:[\w-]{0,62}\w)?")
_MOST_NAMES = 200
_MOST_RECORDS = 8
_UNDECIDABLE = (*FAULTS, Unavailable)


@dataclass(frozen=True)
class WriteEligibility:
    """One write on one record, as far as the rules can tell before the call's other inputs are known."""

    key: str
    tool: str
    refusal: str | None
    undecided: Sequence[Rule] = ()


def unmet_rules(gate: Gate) -> list[Rule]:
    """The rules that deny their tools whatever the arguments, as before the customer is identified."""
    reading, unmet = gate.reading(), []
    for rule in gate.spec.rules:
        try:
            with localcontext(ARITHMETIC):
                if not rule.reads.inputs and rule.check(reading, {}):
                    unmet.append(rule)
        except _UNDECIDABLE:
            unmet.append(rule)
    return unmet


def standings(gate: Gate) -> list[WriteEligibility]:
    """Someone else's record is passed over like an unknown id. This may block, so hand it to `store.run`."""
    reading = gate.reading()
    closed = {tool for rule in unmet_rules(gate) for tool in rule.tools}
    subjects = [
        (tool, name, kind.collection)
        for tool in gate.spec.tools.values()
        if tool.writes and tool.name not in closed
        for name, slot in tool.inputs.items()
        if isinstance(kind := types.required(slot.type), types.Key)
    ]
    found: list[list[WriteEligibility]] = []
    known = set(_known_keys(gate))
    for key in _names(gate.trace.events):
        # A service is not sent guesses: they are many, and any of them may be a customer's PIN.
        fitting = [each for each in subjects if key in known or each[2] not in gate.spec.remote]
        try:
            held = {kind for kind in {c for *_, c in fitting} if reading.sources[kind].get(key) is not ABSENT}
            with localcontext(ARITHMETIC):
                judged = [_judge(tool, name, key, reading) for tool, name, kind in fitting if kind in held]
        except FAULTS:
            continue
        except Unavailable:
            return []  # The gate will say so, if the agent makes a call.
        if any(judged):
            found.append([each for each in judged if each])
        if len(found) == _MOST_RECORDS:
            break
    return [each for record in reversed(found) for each in record]


def _judge(tool: Tool, name: str, key: str, reading: Reading) -> WriteEligibility | None:
    """Tells no more than the gate would tell of a real call."""
    arguments = dict.fromkeys(tool.inputs) | {name: key}
    decided = False
    try:
        for rule in tool.rules:
            if rule.check_ownership and (
                rule.reads.inputs - {name} or rule.check_ownership(reading, arguments)
            ):
                return None
        for place, rule in enumerate(tool.rules):
            if rule.reads.inputs - {name}:
                # It may guard the record, by a PIN for instance, so nothing after it is told.
                return WriteEligibility(key, tool.name, None, tool.rules[place:]) if decided else None
            if refusal := rule.check(reading, arguments):
                # A denial in the rule's bare words is the same for an unknown id, which gets no line.
                if not (decided or refusal.detail):
                    return None
                return WriteEligibility(key, tool.name, refusal.detail or rule.sentence)
            decided = decided or bool(rule.reads.inputs and (rule.reads.data or rule.check_ownership))
    except FAULTS:
        return None
    return WriteEligibility(key, tool.name, None) if decided else None


def _known_keys(gate: Gate) -> Iterator[str]:
    """The keys that a successful call named, or gave back as the key of a service's record."""
    fields = {data.key for service in gate.spec.services.values() for data in service.data.values()}
    for call, result, _, _ in settled_calls(gate.trace.events):
        if result.status == "done" and (tool := gate.spec.tools.get(call.tool)):
            inputs = typed_leaves(tool, call.arguments)
            yield from (str(value) for _, value, kind in inputs if isinstance(kind, types.Key))
            for record in result.result if isinstance(result.result, list) else [result.result]:
                if isinstance(record, dict):
                    yield from (str(record[name]) for name in fields & record.keys())


def _names(events: Sequence[Event]) -> list[str]:
    """Texts that may be keys, the latest first."""
    names = dict.fromkeys(name for event in reversed(events) for name in reversed(list(_names_in(event))))
    return list(names)[:_MOST_NAMES]


def _names_in(event: Event) -> Iterator[str]:
    match event:
        case UserMessage():
            for word in _WORD.findall(event.text):
                if word.isupper() or any(map(str.isdigit, word)):
                    yield from (word, word.upper(), word.lstrip("#"), f"#{word.upper()}")
        case ToolCall():
            yield from _fields(event.arguments)
        case ToolResult(result=list(records)):
            for record in records:
                yield from _fields(record)
        case ToolResult():
            yield from _fields(event.result)


def _fields(record: Any) -> list[str]:
    values = record.values() if isinstance(record, dict) else [record]
    return [each for each in values if isinstance(each, str) and _WORD.fullmatch(each)]
