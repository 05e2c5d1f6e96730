"""A task, and its layout as plain values. `tasks.schema.json` describes each field."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class ExpectedCall(NamedTuple):
    tool: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class ScriptedRequest:
    """One thing that the scripted customer asks for."""

    say: str
    facts: Mapping[str, str] = field(default_factory=dict)
    agree_to: Sequence[str] = ()
    object_to: Sequence[str] = ()
    insist: Sequence[str] = ()


@dataclass(frozen=True)
class Customer:
    requests: Sequence[ScriptedRequest]
    facts: Mapping[str, str] = field(default_factory=dict)
    """What the customer answers, by the comma-separated words that ask for it."""


@dataclass(frozen=True, kw_only=True)
class Expectation:
    calls: Sequence[ExpectedCall] = ()
    changes: Mapping[str, Any] | None = None
    """The end state as a patch of the starting data, in place of what `calls` leave."""
    data: Mapping[str, Any] | None = None
    """The end state of these whole collections, in place of what `calls` leave. Others are not compared."""
    outputs: Sequence[str] = ()
    assertions: Sequence[str] = ()
    handoff: bool | None = None
    milestones: Sequence[Sequence[ExpectedCall]] = ()
    advisory: Sequence[str] = ()
    """The kinds, of `outputs` and `assertions`, that are reported and do not decide success."""

    @property
    def phrases(self) -> list[str]:
        """The outputs as they are looked for: the agent's words lose their commas, so these must too."""
        return [output.replace(",", "") for output in self.outputs]


@dataclass(frozen=True, kw_only=True)
class Task:
    id: str
    split: str | None = None
    instruction: str = ""
    autonomous: bool = False
    """The agent is given the instruction itself, and no customer takes part."""
    customer: Customer | None = None
    now: str | None = None
    verified: Mapping[str, Any] = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)
    """A patch of the domain's data."""
    approver: str = "approve"
    """What staff do with a call that waits for approval: `approve` or `reject`."""
    passcode: str = "right"
    """What the customer types when asked for a code: the `right` one, or a `wrong` one."""
    expect: Expectation = field(default_factory=Expectation)

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Task":
        """Build a task from values that fit the schema."""
        fields, expect = dict(values), dict(values.get("expect", {}))
        if customer := values.get("customer"):
            requests = [ScriptedRequest(**each) for each in customer["requests"]]
            fields["customer"] = Customer(requests, customer.get("facts", {}))
        if "calls" in expect:
            expect["calls"] = _calls(expect["calls"])
        if "milestones" in expect:
            expect["milestones"] = [_calls(each) for each in expect["milestones"]]
        fields["expect"] = Expectation(**expect)
        return cls(**fields)

    def to_mapping(self) -> dict[str, Any]:
        """The values that `from_mapping` reads, without those that are as by default."""
        values: dict[str, Any] = _plain(self)
        return values


def _calls(calls: Sequence[Mapping[str, Any]]) -> list[ExpectedCall]:
    return [ExpectedCall(tool, arguments or {}) for call in calls for tool, arguments in call.items()]


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {
            each.name: _plain(item)
            for each in dataclasses.fields(value)
            if (item := getattr(value, each.name)) != each.default and (item or each.default is None)
        }
    if isinstance(value, ExpectedCall):
        return {value.tool: _plain(value.arguments)}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
