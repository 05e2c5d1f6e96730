"""Finds a condition that refuses a text and lets the same text through in other letters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from charter.sessions.gate import Gate
from charter.stores.protocol import ABSENT
from charter.testing.analysis import SpecAnalysis
from charter.testing.places import argument_places, replaced
from charter.testing.script import CallStep, ScriptCall, literal, written
from charter.testing.search.instrumented import (
    CollectionEntries,
    Execution,
    InstrumentedEvaluator,
    RecordedComparison,
)
from charter.testing.simulation import PropertyFailure, Transition, expectation
from charter_dsl import types as t
from charter_dsl.values import Value

_SEARCHES = {"any", "all", "count", "first"}


def bare(text: str) -> str:
    """What every spelling of a text has in common."""
    return "".join(filter(str.isalnum, text.casefold()))


def in_other_cases(text: str) -> list[str]:
    return [each for each in dict.fromkeys([text.lower(), text.upper(), text.title()]) if each != text]


def respellings(text: str) -> list[str]:
    """Other ways to type a text. Signs and spaces come and go only in a code, not in a name or an address."""
    others = []
    if any(map(str.isdigit, text)) and "@" not in text and len(text.split()) == 1:
        others = [text[1:] if text[0] == "#" else f"#{text}", text.replace("-", " - "), f"{text} "]
    return [*in_other_cases(text), *(each for each in others if each != text)]


def bypasses(
    analysis: SpecAnalysis, evaluator: InstrumentedEvaluator, gate: Gate, execution: Execution
) -> Iterator[PropertyFailure]:
    """The failure, if a call that was refused because a text matched passes in another spelling."""
    failed, result, call = execution.failed, execution.result, execution.candidate.call
    if failed is None or result.fault or result.rule not in (None, failed.owner):
        return
    tool, test = analysis.spec.tools[call.tool], analysis.test_of(failed)
    matches = [
        comparison for comparison in execution.comparisons[execution.latest :] if _is_match(comparison, gate)
    ]
    conditions = [*tool.conditions, *(each for rule in tool.rules for each in rule.conditions)]
    heard = {
        name for each in map(analysis.reads_for, conditions) if each.conversation for name in each.inputs
    }
    for path, _, value, type, _ in argument_places(tool, call.arguments):
        if t.required(type) != t.TEXT or not value or path[0] not in analysis.reads(test).inputs:
            continue
        operators = [
            comparison.operator for comparison in matches if bare(comparison.left) == bare(value) != ""
        ]
        is_search = any("in" in each for each in operators) or analysis.functions_in(test) & _SEARCHES
        if not operators or not (path[0] in heard or is_search):
            continue
        # The customer is supposed to say each spelling, and that alone must not be what lets it pass.
        if evaluator.run(replace(execution.candidate, said=(value,)), gate).failed != failed:
            continue
        for spelling in respellings(value) if path[0] in heard else in_other_cases(value):
            other = ScriptCall(call.tool, replaced(call.arguments, path, spelling))
            passed = evaluator.run(replace(execution.candidate, call=other, said=(spelling,)), gate).result
            if passed.status == "done" and (passed.edits or passed.requests):
                message = (
                    f"`{failed.owner}` refuses {literal(value)} for `{path[0]}`, and `{call.tool}` then goes"
                    f" through with {literal(spelling)}. Give the text a pattern, or compare one spelling."
                )
                ending = [
                    expectation(result),
                    *([f"user {literal(f'It is {spelling}')}"] if path[0] in heard else []),
                    f"call {written(other)}",
                    "# This fails until both spellings are refused. If they do differ, expect what happens.",
                    expectation(result),
                ]
                yield PropertyFailure("spelling", call.tool, failed.owner, message, ending)
                return


def meant(transitions: Sequence[Transition]) -> Iterator[PropertyFailure]:
    """The spelling failures that an example excuses, by having one spelling refused and another pass."""
    calls = [(each.step.calls[0], each.results) for each in transitions if isinstance(each.step, CallStep)]
    for (first, refusals), (second, results) in combinations(calls, 2):
        is_respelt = first != second and bare(written(first)) == bare(written(second))
        if is_respelt and all(each.status in ("done", "declined") for each in results):
            yield from (
                PropertyFailure("spelling", first.tool, each.rule or first.tool, "") for each in refusals
            )


def _is_match(comparison: RecordedComparison, gate: Gate) -> bool:
    among: Value = comparison.right
    if comparison.node is None or not isinstance(comparison.left, str):
        return False
    if "in" not in comparison.operator:
        return bool(comparison.left == among)
    if isinstance(among, CollectionEntries):
        return among.field is None and gate.store.sources[among.collection].get(comparison.left) is not ABSENT
    return isinstance(among, list | dict) and comparison.left in among
