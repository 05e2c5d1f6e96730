"""A run and its folder: `run.json`, and under `trials/` one trace for each finished trial."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.evaluation.results import Result
from charter.evaluation.tasks import Task
from charter.evaluation.tasks.tau import to_tau
from charter.trace import Trace

FORMAT = "charter-run"
VERSION = 1
MANIFEST = "run.json"
RELAY = {"name": "Relay"}
"""A plan's `user` when others played the customers."""


@dataclass(frozen=True)
class Trial:
    task: Task
    number: int
    """Counted from 0."""
    trace: Trace
    result: Result


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that decides a run's results."""

    name: str
    domain: str
    spec: str
    """The spec's path."""
    spec_hash: str
    data: str | None
    """The data's folder, unless it is the spec's own."""
    data_hash: str
    policy: Mapping[str, Any]
    guarded: bool
    trials: int
    seed: int
    max_turns: int
    now: str
    """The clock of tasks that have none."""
    user: Mapping[str, Any] | None
    trait: str | None
    careless: bool = False
    follows: str | None = None
    """The folder of the run whose customers' messages are repeated."""
    last_words: bool
    judge: Mapping[str, Any] | None
    tasks: Sequence[Task]
    writing: Sequence[str]
    """The ids of the tasks that need a write."""
    idle_passes: Sequence[str]
    """The ids of the tasks that doing nothing passes."""
    skipped: Mapping[str, Sequence[str]]
    """By task, the expected calls that the tools refuse."""


@dataclass
class Run:
    folder: Path
    plan: Plan
    trials: list[Trial] = field(default_factory=list)
    """The finished ones, in the order of their tasks."""

    @property
    def failures(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.result.passed]

    @property
    def missing(self) -> int:
        return len(self.plan.tasks) * self.plan.trials - len(self.trials)

    def save_plan(self) -> None:
        plan = vars(self.plan) | {"tasks": [task.to_mapping() for task in self.plan.tasks]}
        manifest = {"format": FORMAT, "version": VERSION} | plan
        replace_file(self.folder / MANIFEST, exactjson.dumps(manifest, indent=2) + "\n")

    def save(self, trial: Trial, place: int) -> None:
        """`place` is the task's index in the plan. The file appears whole or not at all."""
        task, expect, result = trial.task, trial.task.expect, trial.result
        labels = trial.trace.labels
        labels |= {"task_id": task.id, "trial": trial.number, "reward": int(result.passed)}
        labels |= {"finished": result.finished, "result": dataclasses.asdict(result)}
        if not (task.given or expect.changes) and expect.data is None and expect.handoff is None:
            labels["task"] = to_tau(task)  # so that `charter replay` can grade the trace by itself
        trial.trace.save(self.path_of(place, trial.number))

    def path_of(self, place: int, number: int) -> Path:
        return self.folder / "trials" / f"{place:04}-{number}.jsonl"


def is_run(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_run(folder: Path) -> Run:
    """Raises InputError. A run that is still going, or was stopped, has `missing` trials."""
    if not is_run(folder):
        raise InputError(f"{folder}: this is not the folder of a run; it has no {MANIFEST}")
    run = Run(folder, _read_plan(folder / MANIFEST))
    for place, task in enumerate(run.plan.tasks):
        for number in range(run.plan.trials):
            if (path := run.path_of(place, number)).exists():
                run.trials.append(_read_trial(path, task, number))
    return run


def _read_plan(path: Path) -> Plan:
    values = exactjson.read(path)
    if not isinstance(values, dict) or values.pop("format", None) != FORMAT:
        raise InputError(f"{path}: this does not describe a Charter run")
    if (version := values.pop("version", None)) != VERSION:
        raise InputError(f"{path}: the run has format version {version}; upgrade Charter to read it")
    try:
        values["tasks"] = [Task.from_mapping(each) for each in values["tasks"]]
        return Plan(**values)
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: the file is damaged") from None


def _read_trial(path: Path, task: Task, number: int) -> Trial:
    trace = Trace.load(path)
    try:
        if (trace.labels["task_id"], trace.labels["trial"]) == (task.id, number):
            return Trial(task, number, trace, Result.from_mapping(trace.labels["result"]))
    except (KeyError, TypeError, ValueError):
        pass
    raise InputError(
        f"{path}: this is not trial {number} of `{task.id}`; remove it to have the trial run again"
    )
