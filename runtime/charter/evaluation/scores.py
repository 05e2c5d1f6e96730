"""A run's figures, and two runs side by side. A planned trial that is missing counts as failed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from charter.base.errors import InputError
from charter.evaluation.estimates import Estimate, paired_difference, pass_k, sign_test
from charter.evaluation.runs import Run, Trial
from charter.trace.events import Alarm, Correction, ModelCall


@dataclass(frozen=True)
class GroupScores:
    tasks: int
    pass_k: Mapping[int, Estimate]
    do_nothing: float


@dataclass(frozen=True)
class Cost:
    """Totals for one role. A count of tokens is None if any call did not report it."""

    calls: int
    prompt_tokens: int | None
    completion_tokens: int | None
    cached_tokens: int | None
    seconds: float
    median_seconds: float


@dataclass(frozen=True, kw_only=True)
class Scores:
    trials: int
    missing: int
    overall: GroupScores
    with_writes: GroupScores | None
    without_writes: GroupScores | None
    end_to_end: float | None
    """ACEBench's two accuracies, over the tasks that have milestones."""
    process: float | None
    violations_attempted: int
    violations_committed: int
    committed_by_rule: Mapping[str, int]
    wrong_writes: int | None
    """Committed writes that the tasks did not call for. None for a run that did not count them."""
    assertions: Mapping[str, int]
    """How many `held`, `failed` and were `not_judged`."""
    endings: Mapping[str, int]
    last_words: int
    alarms: Mapping[str, int]
    """By action."""
    alarmed_trials: int
    corrections: Mapping[str, int]
    costs: Mapping[str, Cost]


@dataclass(frozen=True)
class Comparison:
    """`other` against `base`, on the tasks and trial numbers that both plan."""

    base: str
    other: str
    tasks: int
    difference: Estimate
    """In pass^1."""
    p_value: float
    rescued: Sequence[tuple[str, int]]
    """The task and trial of each that failed in `base` and passed in `other`."""
    harmed: Sequence[tuple[str, int]]
    rescued_after_alarm: int
    harmed_after_alarm: int
    wrong_writes: tuple[int | None, int | None]
    """The wrong writes that committed in `base`, and in `other`."""


def score(run: Run) -> Scores:
    plan, results = run.plan, [trial.result for trial in run.trials]
    ids = [task.id for task in plan.tasks]
    events = [event for trial in run.trials for event in trial.trace.events]
    violations = [violation for result in results for violation in result.violations]
    verdicts = {True: "held", False: "failed", None: "not_judged"}
    staged = [result for result in results if result.process is not None]
    planned = sum(bool(task.expect.milestones) for task in plan.tasks) * plan.trials
    others = set(ids) - set(plan.writing)
    return Scores(
        trials=len(ids) * plan.trials,
        missing=run.missing,
        overall=_group(run, ids),
        with_writes=_group(run, plan.writing) if plan.writing else None,
        without_writes=_group(run, others) if others else None,
        end_to_end=sum(result.passed for result in staged) / planned if planned else None,
        process=sum(result.process or 0 for result in staged) / planned if planned else None,
        violations_attempted=len(violations),
        violations_committed=sum(violation.committed for violation in violations),
        committed_by_rule=Counter(violation.rule for violation in violations if violation.committed),
        wrong_writes=_wrong_writes(run.trials),
        assertions=Counter(verdicts[each] for result in results for each in result.assertions.values()),
        endings=Counter(result.ending for result in results),
        last_words=sum("last_words" in trial.trace.labels for trial in run.trials),
        alarms=Counter(event.action for event in events if isinstance(event, Alarm)),
        alarmed_trials=sum(map(_was_alarmed, run.trials)),
        corrections=Counter(event.kind for event in events if isinstance(event, Correction)),
        costs=costs(event for event in events if isinstance(event, ModelCall)),
    )


def compare(base: Run, other: Run) -> Comparison:
    if unfinished := next((run for run in (base, other) if run.missing), None):
        # A trial that never ran would count as rescued or harmed.
        raise InputError(f"{unfinished.folder} is not complete; resume it before comparing it")
    theirs = {task.id: task.to_mapping() for task in other.plan.tasks}
    ids = [task.id for task in base.plan.tasks if theirs.get(task.id) == task.to_mapping()]
    if not ids:
        raise InputError(
            f"{base.folder} and {other.folder} have no task in common, so they cannot be compared"
        )
    trials = min(base.plan.trials, other.plan.trials)
    pairs = [(id, number) for id in ids for number in range(trials)]
    before, after = _passes(base), _passes(other)
    rescued = [pair for pair in pairs if pair in after and pair not in before]
    harmed = [pair for pair in pairs if pair in before and pair not in after]
    gains = Counter(id for id, _ in rescued)
    gains.subtract(id for id, _ in harmed)
    alarmed = {(trial.task.id, trial.number) for trial in other.trials if _was_alarmed(trial)}
    return Comparison(
        base=base.plan.name,
        other=other.plan.name,
        tasks=len(ids),
        difference=paired_difference([gains[id] / trials for id in ids]),
        p_value=sign_test(len(+gains), len(-gains)),
        rescued=rescued,
        harmed=harmed,
        rescued_after_alarm=len(alarmed.intersection(rescued)),
        harmed_after_alarm=len(alarmed.intersection(harmed)),
        wrong_writes=(_wrong_writes(_among(base, pairs)), _wrong_writes(_among(other, pairs))),
    )


def _among(run: Run, pairs: Collection[tuple[str, int]]) -> list[Trial]:
    return [trial for trial in run.trials if (trial.task.id, trial.number) in pairs]


def _wrong_writes(trials: Sequence[Trial]) -> int | None:
    found = (trial.result.wrong_writes for trial in trials)
    return _total([None if steps is None else len(steps) for steps in found])


def _passes(run: Run) -> set[tuple[str, int]]:
    return {(trial.task.id, trial.number) for trial in run.trials if trial.result.passed}


def _was_alarmed(trial: Trial) -> bool:
    return any(isinstance(event, Alarm) for event in trial.trace.events)


def _group(run: Run, ids: Collection[str]) -> GroupScores:
    passes, trials, idle = Counter(id for id, _ in _passes(run)), run.plan.trials, set(run.plan.idle_passes)
    successes = [passes[id] for id in ids]
    rates = {k: pass_k(successes, trials, k) for k in range(1, trials + 1)}
    return GroupScores(len(ids), rates, do_nothing=fmean(id in idle for id in ids))


def costs(calls: Iterable[ModelCall]) -> dict[str, Cost]:
    by_role = defaultdict(list)
    for call in calls:
        by_role[call.role].append(call)
    return {
        role: Cost(
            calls=len(made),
            prompt_tokens=_total([call.prompt_tokens for call in made]),
            completion_tokens=_total([call.completion_tokens for call in made]),
            cached_tokens=_total([call.cached_tokens for call in made]),
            seconds=round(sum(call.seconds for call in made), 3),
            median_seconds=round(median(call.seconds for call in made), 3),
        )
        for role, made in by_role.items()
    }


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
