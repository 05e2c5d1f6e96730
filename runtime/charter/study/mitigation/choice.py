"""Which tasks choose and which check, which modules to try, with which k, and which set wins."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TypeVar

from charter.base.errors import InputError
from charter.evaluation import Run, Task, score
from charter.fama.modules import all_modules
from charter.fama.modules.memory import faded
from charter.policy import Lessons, Policy
from charter.study.diagnosis import Diagnosis
from charter.trace.events import Event, ToolResult, UserMessage

CHECK_SPLIT = "test"
COVER = 0.8
"""The share of the treatable failures that the modules must cover. The rest do not justify another module."""
KS = (2, 4, 6)

_NOT_THE_AGENTS = {"user", "judge"}
_Name = TypeVar("_Name")


def split_tasks(tasks: Sequence[Task], ids: Sequence[str] = ()) -> tuple[list[Task], list[Task]]:
    """The tasks that choose, and those that check: the `ids`, the `test` split, or a half picked by id."""
    checking = [task for task in tasks if (task.id in ids if ids else task.split == CHECK_SPLIT)]
    if len(tasks) < 2 or (ids and len(checking) == len(tasks)):
        raise InputError(
            "this needs at least two tasks: some to choose the modules, and others to check them"
        )
    if len(checking) in (0, len(tasks)):
        checking = sample(tasks, len(tasks) // 2)
    return [task for task in tasks if task not in checking], checking


def sample(tasks: Sequence[Task], most: int | None) -> list[Task]:
    """It depends only on the ids, so it is the same every time and cannot follow the results."""
    kept = sorted((task.id for task in tasks), key=lambda id: hashlib.sha256(id.encode()).digest())[:most]
    return [task for task in tasks if task.id in kept]


def smallest_cover(diagnosis: Diagnosis) -> list[str]:
    """A failure is covered by any module that it voted for. Ties go to no model call, then to more cover."""
    ballots = [set(each.verdict.modules) for each in diagnosis.failures if each.verdict.modules]
    modules = all_modules()

    def covered(names: Sequence[str]) -> int:
        return sum(not ballot.isdisjoint(names) for ballot in ballots)

    sets = (names for size in range(len(modules) + 1) for names in combinations(modules, size))
    enough = (names for names in sets if covered(names) >= COVER * len(ballots))
    return list(
        min(
            enough,
            key=lambda names: (len(names), sum(modules[n].needs_model for n in names), -covered(names)),
        )
    )


def best(runs: Mapping[_Name, Run]) -> _Name:
    """The run that passes most. A tie goes to no treatment, no lessons, then fewer tokens and calls."""
    spent = {name: score(run).costs for name, run in runs.items()}
    costs = {name: [each[role] for role in each.keys() - _NOT_THE_AGENTS] for name, each in spent.items()}
    counted = all(None not in (c.prompt_tokens, c.completion_tokens) for each in costs.values() for c in each)

    def rank(name: _Name) -> tuple[float, bool, bool, int, int, int]:
        policy = Policy.from_mapping(runs[name].plan.policy)
        modules, is_taught = (policy.mitigation or {}).get("modules", ()), policy.lessons != Lessons()
        tokens = sum((each.prompt_tokens or 0) + (each.completion_tokens or 0) for each in costs[name])
        calls = sum(each.calls for each in costs[name])
        rate = round(pass_rate(runs[name]), 9)
        return -rate, bool(modules) or is_taught, is_taught, tokens * counted, calls, len(modules)

    return min(runs, key=rank)


def pass_rate(run: Run) -> float:
    return score(run).overall.pass_k[1].value


def search_space(baseline: Run) -> tuple[list[int], list[Task]]:
    """The values of k, and the tasks, on which compiled memory would have differed in the baseline.

    Of values that would have repeated the same messages throughout, only the smallest is kept.
    """
    repeats = [[_repeated(trial.trace.events, k) for trial in baseline.trials] for k in KS]
    telling = {
        trial.task.id
        for trial, first, *others in zip(baseline.trials, *repeats, strict=True)
        if any(each != first for each in others)
    }
    ks = [k for place, k in enumerate(KS) if repeats[place] not in repeats[:place]]
    return ks, [task for task in baseline.plan.tasks if task.id in telling]


def _repeated(events: Sequence[Event], k: int) -> list[list[str]]:
    ends = [index + 1 for index, event in enumerate(events) if isinstance(event, UserMessage | ToolResult)]
    return [faded(events[:end], events[:end], k) for end in ends]
