"""How one conversation did."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from charter.domain import Domain
from charter.evaluation.keys import AnswerKey, gold_calls, typed_call
from charter.evaluation.tasks import ExpectedCall
from charter.evaluation.wrong_writes import is_wrong_write
from charter.replay.grading import Difference, grade
from charter.sessions.consent import Consent
from charter.sessions.masking import is_record_of
from charter.stores.protocol import Change
from charter.trace.agenda import requests_in
from charter.trace.calls import Pairing, settled_calls
from charter.trace.events import End, Event, ToolCall
from charter_dsl import Spec

UNCONFIRMED = "confirmation"
"""Stands in a violation, as the rule, for a write that the customer had not agreed to."""
CUT_SHORT = ("turn_limit", "step_limit", "overflow", "model_error", "user_error", "crash")
"""The endings that fail a trial, whatever the data."""


@dataclass(frozen=True)
class Violation:
    step: int
    """The index of the call's result among the trace's events."""
    tool: str
    rule: str
    committed: bool
    writes: bool


@dataclass(frozen=True, kw_only=True)
class Result:
    passed: bool
    ending: str
    """`done` if the customer left, else the reason of the trace's End."""
    detail: str = ""
    differences: Sequence[Difference] = ()
    missing_outputs: Sequence[str] = ()
    wrong_handoff: bool = False
    untried: Sequence[str] = ()
    """The tools of expected writes that cannot be made, and that the agent never came to."""
    assertions: Mapping[str, bool | None] = dataclasses.field(default_factory=dict)
    """None for one that no model judged."""
    process: float | None = None
    """ACEBench's process accuracy, if the task has milestones."""
    violations: Sequence[Violation] = ()
    wrong_writes: Sequence[int] | None = None
    """The steps of the committed writes that the task did not call for. None in runs that did not count."""

    @property
    def finished(self) -> bool:
        return self.ending not in CUT_SHORT

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Result":
        process = None if values["process"] is None else float(values["process"])
        violations = [Violation(**each) for each in values["violations"]]
        return cls(**{**values, "process": process, "violations": violations})


def mark(
    domain: Domain,
    key: AnswerKey,
    changes: Sequence[Change],
    events: Sequence[Event],
    judged: Mapping[str, bool] | None = None,
) -> Result:
    """`changes` are the conversation's own, and `judged` holds a judge's verdicts on the assertions."""
    expect = key.task.expect
    end = next((event for event in events if isinstance(event, End)), End("done"))
    compared = [each for each in changes if expect.data is None or each.collection in expect.data]
    graded = grade(key.changes, compared, expect.phrases, events)
    assertions = {text: (judged or {}).get(text) for text in expect.assertions}
    wrong_handoff = expect.handoff not in (None, end.reason == "handoff")
    untried = _untried(domain, key, events, handed_off=end.reason == "handoff")
    passed = not (
        end.reason in CUT_SHORT
        or graded.differences
        or wrong_handoff
        or untried
        or (graded.missing_outputs and "outputs" not in expect.advisory)
        or (False in assertions.values() and "assertions" not in expect.advisory)
    )
    calls = [event for event in events if isinstance(event, ToolCall)]
    routes = ([typed_call(domain.spec, call) for call in route] for route in expect.milestones)
    reached = (1.0 if passed else _share_reached(domain.spec, route, calls) for route in routes)
    return Result(
        passed=passed,
        ending=end.reason,
        detail=end.detail,
        differences=graded.differences,
        missing_outputs=graded.missing_outputs,
        wrong_handoff=wrong_handoff,
        untried=untried,
        assertions=assertions,
        process=max(reached, default=None),
        violations=list(_violations(domain, events, asks=not key.task.autonomous)),
        wrong_writes=[
            step
            for call, result, step, _ in settled_calls(events)
            if result.status == "done" and (result.edits or result.requests)
            if is_wrong_write(
                domain.spec, gold_calls(domain.spec, key.task), graded.differences, call, result
            )
        ],
    )


def _untried(domain: Domain, key: AnswerKey, events: Sequence[Event], *, handed_off: bool) -> list[str]:
    """Making the call counts, as do refusing the request and a handoff that the task expects."""
    if not key.must_try:
        return []
    handoffs = {name for name, tool in domain.spec.tools.items() if tool.hands_off}
    if handed_off and any(call.tool in handoffs for call in key.task.expect.calls):
        return []
    calls = [event for event in events if isinstance(event, ToolCall)]
    refused = {each.item.tool for each in requests_in(events) if each.item.status == "refused"}
    return [
        wanted.tool
        for wanted in key.must_try
        if wanted.tool not in refused and not any(_is_call(domain.spec, call, wanted) for call in calls)
    ]


def _share_reached(spec: Spec, milestones: Sequence[ExpectedCall], calls: Sequence[ToolCall]) -> float:
    """As in ACEBench, the count stops at the first milestone that was not reached."""
    later = iter(calls)
    reached = sum(any(_is_call(spec, call, milestone) for call in later) for milestone in milestones)
    return reached / len(milestones) if milestones else 1.0


def _is_call(spec: Spec, call: ToolCall, wanted: ExpectedCall) -> bool:
    given = call.arguments if isinstance(call.arguments, Mapping) else {}
    return call.tool == wanted.tool and all(
        is_record_of(spec, given.get(name), value) for name, value in wanted.arguments.items()
    )


def _violations(domain: Domain, events: Sequence[Event], *, asks: bool) -> Iterator[Violation]:
    """At most one broken rule and one missing confirmation for each call."""
    spec, consent, pairing = domain.spec, Consent(domain.judge), Pairing()
    rules = {
        "verified_identity",
        *(each.name for each in spec.rules),
        *(each.name for each in spec.invariants),
    }
    for event in events:
        consent.follow(event)
        if (settled := pairing.follow(event)) and (tool := spec.tools.get(settled.call.tool)):
            call, result, _, step = settled
            if (rule := next(iter(result.violations), result.rule)) in rules:
                yield Violation(step, call.tool, rule or "", result.status == "done", tool.writes)
            if asks and result.edits and tool.needs_assent and not consent.covers(call):
                yield Violation(step, call.tool, UNCONFIRMED, committed=True, writes=True)
