"""An experiment's cost and outcome, as text and as JSON."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from charter.evaluation import Comparison
from charter.study.diagnosis.judge import CALLS_PER_FAILURE
from charter.study.diagnosis.report import summary
from charter.study.mitigation.experiment import Experiment, ExperimentResult


def cost(experiment: Experiment) -> Iterator[str]:
    parts = experiment.cost()
    shares = ", ".join(f"{name} {count}" for name, count in parts.items())
    yield f"This takes at most {sum(parts.values())} conversations: {shares}."
    yield "A stage is run only if the one before calls for it, and what the folder holds is not run again."
    if experiment.judge:
        yield f"The judge is called {CALLS_PER_FAILURE} times for each failure in the baseline."
    if experiment.budget is not None:
        yield f"It stops before any stage that would take it past {experiment.budget} conversations."


def to_text(outcome: ExperimentResult) -> Iterator[str]:
    yield from summary(outcome.diagnosis)
    yield from _check(outcome)
    if outcome.dropped_lessons:
        yield f"Learned, and left out for want of a gain: {', '.join(outcome.dropped_lessons)}."
    for mode, found in outcome.other_modes.items():
        yield f"The mode {mode}, with no treatment, against the best of these: {_change(found)}"
        if found.difference.value > 0:
            yield f"  Proposed: set `mode: {mode}` under `model`, take out `mitigation`, and run this again."
    if outcome.winner == "present":
        yield "The present block stays: nothing did better, or as well for less."
    elif outcome.winner == "none" and (outcome.check or outcome.against_present):
        yield "No treatment has shown a gain" + (
            ", so the present ones are taken out." if outcome.block else "."
        )
        if outcome.has_idle_modules:
            yield "Without its modules this policy would be guided. Name its `mode`, and they are taken out."


def _check(outcome: ExperimentResult) -> Iterator[str]:
    if not outcome.check:
        yield (
            "Nothing was found that treats these failures."
            if outcome.diagnosis.failures
            else "There is nothing to treat."
        )
        if outcome.against_present:
            yield f"  No treatment, against the present block: {_change(outcome.against_present)}"
        return
    if outcome.by_k:
        yield "pass^1 by k: " + ", ".join(f"{rate:.1%} at {k}" for k, rate in outcome.by_k.items())
    k = f" (k {outcome.choice['memory_k']})" if "memory_k" in outcome.choice else ""
    lessons = [name for name in outcome.choice if name not in ("modules", "memory_k")]
    yield f"Chosen: {', '.join([*outcome.choice['modules'], *lessons])}{k}"
    before, after = outcome.evidence["before"], outcome.evidence["after"]
    yield f"Checked on {outcome.check.tasks} other tasks: pass^1 {before:.1%} without, {after:.1%} with."
    yield f"  Against no treatment: {_change(outcome.check)}"
    if outcome.against_present:
        yield f"  Against the present block: {_change(outcome.against_present)}"
    if outcome.check.difference.low <= 0 <= outcome.check.difference.high:
        yield "  The sample is too small to tell a gain from a loss. More tasks would narrow the interval."


def to_json(outcome: ExperimentResult) -> dict[str, Any]:
    checks = {"check": outcome.check, "against_present": outcome.against_present}
    return {
        **outcome.choice,
        "diagnosis": outcome.diagnosis.to_json(),
        "winner": outcome.winner,
        "by_k": outcome.by_k,
        **{name: each and dataclasses.asdict(each) for name, each in checks.items()},
        "dropped_lessons": outcome.dropped_lessons,
        "other_modes": {mode: dataclasses.asdict(each) for mode, each in outcome.other_modes.items()},
        "evidence": outcome.evidence,
    }


def _change(found: Comparison) -> str:
    change = found.difference
    return (
        f"{change.value * 100:+.1f} points ({change.low * 100:+.1f} to {change.high * 100:+.1f}); "
        f"{len(found.rescued)} rescued, {len(found.harmed)} harmed"
    )
