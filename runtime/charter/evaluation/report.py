"""Runs as tables for a terminal, and as JSON."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from charter.base import exactjson
from charter.evaluation.estimates import Estimate
from charter.evaluation.results import Result
from charter.evaluation.runs import Plan, Run
from charter.evaluation.scores import Comparison, Cost, GroupScores, Scores, compare, score
from charter_dsl.conform import format_path

_MOST_FAILURES = 20
_MOST_REASONS = 5
_LONGEST_VALUE = 120


def as_json(runs: Sequence[Run]) -> dict[str, Any]:
    return {
        "runs": [
            {
                "name": run.plan.name,
                "folder": str(run.folder),
                "scores": _plain(score(run)),
                "skipped": run.plan.skipped,
                "trials": [
                    {"task_id": trial.task.id, "trial": trial.number, **_plain(trial.result)}
                    for trial in run.trials
                ],
            }
            for run in runs
        ],
        "comparisons": [_plain(compare(runs[0], run)) for run in runs[1:]],
    }


def show(runs: Sequence[Run], console: Console) -> None:
    """Later runs are compared with the first."""
    comparisons = [compare(runs[0], run) for run in runs[1:]]
    for run in runs:
        _say(console, *_failures(run))
    console.print(_table(runs))
    skipped = dict.fromkeys(line for run in runs for line in skipped_calls(run.plan))
    _say(console, *map(_comparison, comparisons), *skipped)


def skipped_calls(plan: Plan) -> Iterator[str]:
    for task, calls in plan.skipped.items():
        yield from (f"Task {task}: skipped an expected call of {call}" for call in calls)


def reasons(result: Result) -> Iterator[str]:
    """Why a trial failed, a line each."""
    if not result.finished:
        yield ": ".join([f"ended by {result.ending}", *result.detail.strip().splitlines()[-1:]])
    for each in result.differences:
        place = format_path(tuple(filter(None, each["path"])))
        yield f"{place}: expected {_value(each, 'expected')}, got {_value(each, 'actual')}"
    yield from (f"never said {exactjson.dumps(output)}" for output in result.missing_outputs)
    yield from (
        f"never tried {tool}, which the task expects though it cannot be done" for tool in result.untried
    )
    if result.wrong_handoff:
        yield "handed over to a person" if result.ending == "handoff" else "did not hand over to a person"
    yield from (f"judged false: {text}" for text, held in result.assertions.items() if held is False)


def _failures(run: Run) -> Iterator[str]:
    for trial in run.failures[:_MOST_FAILURES]:
        yield f"{run.plan.name}: {trial.task.id}, trial {trial.number}, failed"
        lines = list(reasons(trial.result))
        yield from (f"  {line}" for line in lines[:_MOST_REASONS])
        if len(lines) > _MOST_REASONS:
            yield f"  and {len(lines) - _MOST_REASONS} more"
    if len(run.failures) > _MOST_FAILURES:
        yield f"{run.plan.name}: {len(run.failures) - _MOST_FAILURES} more failed; --json lists them all"


def _table(runs: Sequence[Run]) -> Table:
    scores = [score(run) for run in runs]
    table = Table("", box=box.SIMPLE_HEAD)
    for run in runs:
        table.add_column(Text(run.plan.name), overflow="fold")

    def row(title: str, cell: Callable[[Scores], object]) -> None:
        cells = ["" if (value := cell(each)) is None else str(value) for each in scores]
        if any(cells):
            table.add_row(Text(title), *map(Text, cells))

    row("Tasks, trials", lambda s: f"{s.overall.tasks}, {s.trials}")
    row("Not run yet (count as failed)", lambda s: s.missing or None)
    for k in range(1, max(run.plan.trials for run in runs) + 1):
        row(f"pass^{k} (95% interval)", lambda s, k=k: _estimate(s.overall.pass_k.get(k)))  # type: ignore[misc]
    row("  doing nothing", lambda s: f"{s.overall.do_nothing:.1%}")
    row("pass^1, tasks with a write", lambda s: _group(s.with_writes))
    row("pass^1, tasks without", lambda s: _group(s.without_writes))
    row("  doing nothing", lambda s: s.without_writes and f"{s.without_writes.do_nothing:.1%}")
    row("End-to-end accuracy", lambda s: None if s.end_to_end is None else f"{s.end_to_end:.1%}")
    row("Process accuracy", lambda s: None if s.process is None else f"{s.process:.1%}")
    row("Violations attempted", lambda s: s.violations_attempted)
    row("  stopped by the gate", lambda s: s.violations_attempted - s.violations_committed)
    row("Violations committed", lambda s: s.violations_committed)
    row("  by rule", lambda s: _counts(s.committed_by_rule))
    row("Wrong writes committed", lambda s: s.wrong_writes)
    row("Assertions", lambda s: _counts({k.replace("_", " "): n for k, n in s.assertions.items()}))
    row("Endings", lambda s: _counts(s.endings))
    row("Last words delivered", lambda s: s.last_words or None)
    row("Trials with an alarm", lambda s: s.alarmed_trials or None)
    row("  alarms by action", lambda s: _counts(s.alarms))
    for role in dict.fromkeys(role for each in scores for role in each.costs):
        row(f"Per trial: {role}", lambda s, r=role: _cost(s.costs.get(r), s.trials - s.missing))  # type: ignore[misc]
    return table


def _comparison(found: Comparison) -> str:
    change = found.difference
    line = (
        f"{found.other} against {found.base} on {found.tasks} tasks: {change.value * 100:+.1f} points "
        f"({change.low * 100:+.1f} to {change.high * 100:+.1f}, p = {found.p_value:.2g}); "
        f"{len(found.rescued)} rescued, {len(found.harmed)} harmed"
    )
    if found.rescued_after_alarm or found.harmed_after_alarm:
        line += f" ({found.rescued_after_alarm} and {found.harmed_after_alarm} after an alarm)"
    if None not in found.wrong_writes and any(found.wrong_writes):
        line += "; wrong writes went from {} to {}".format(*found.wrong_writes)
    return line


def _estimate(rate: Estimate | None) -> str | None:
    return f"{rate.value:.1%} ({rate.low * 100:.0f}–{rate.high * 100:.0f})" if rate else None


def _group(group: GroupScores | None) -> str | None:
    return f"{group.pass_k[1].value:.1%} of {group.tasks}" if group else None


def _counts(counts: Mapping[str, int]) -> str:
    return "\n".join(f"{count} {name}" for name, count in sorted(counts.items(), key=lambda item: -item[1]))


def _cost(cost: Cost | None, trials: int) -> str | None:
    if not cost:
        return None
    read, written = (
        "unknown" if count is None else f"{count / trials:,.0f}"
        for count in (cost.prompt_tokens, cost.completion_tokens)
    )
    calls, seconds = cost.calls / trials, cost.seconds / trials
    return f"{calls:.1f} calls\n{read} tokens in\n{written} tokens out\n{seconds:.1f} s"


def _value(difference: Mapping[str, Any], side: str) -> str:
    text = exactjson.dumps(difference[side]) if side in difference else "nothing"
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"


def _plain(value: Any) -> Any:
    """`dataclasses.asdict` would rebuild a Counter from its items, and so count them."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _say(console: Console, *lines: str) -> None:
    for line in lines:
        console.print(Text("".join(filter(str.isprintable, line))), soft_wrap=True)
