"""Which tasks choose and which check, which modules to add, and which values of k are worth a run."""

import hashlib
from collections.abc import Sequence
from itertools import combinations

from charter.errors import InputError
from charter.evaluation import Run, Task
from charter.fama.diagnosis import Diagnosis
from charter.fama.modules import all_modules
from charter.fama.modules.memory import faded
from charter.trace.events import ToolResult, UserMessage

CHECK_SPLIT = "test"
COVER = 0.8
"""The share of the treatable failures that the modules must cover. The rest do not justify another module."""
KS = (2, 4, 6)


def split_tasks(tasks: Sequence[Task]) -> tuple[list[Task], list[Task]]:
    """Those that choose, and those that check: the `test` split, or else a half that depends only on ids."""
    if len(tasks) < 2:
        raise InputError(
            "this needs at least two tasks: some to choose the modules, and others to check them"
        )
    checking = {task.id for task in tasks if task.split == CHECK_SPLIT}
    if len(checking) in (0, len(tasks)):
        shuffled = sorted((task.id for task in tasks), key=lambda id: hashlib.sha256(id.encode()).digest())
        checking = set(shuffled[: len(tasks) // 2])
    return [task for task in tasks if task.id not in checking], [
        task for task in tasks if task.id in checking
    ]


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


def distinct_ks(baseline: Run) -> list[int]:
    """Of values that would have repeated the same messages throughout the baseline, only the smallest."""
    moments = [
        trial.trace.events[: index + 1]
        for trial in baseline.trials
        for index, event in enumerate(trial.trace.events)
        if isinstance(event, UserMessage | ToolResult)
    ]
    repeats = [[faded(events, events, k) for events in moments] for k in KS]
    return [k for place, k in enumerate(KS) if repeats[place] not in repeats[:place]]
