"""Baseline, diagnosis, choice and check. Each stage is an ordinary run in one folder, so it resumes."""

import dataclasses
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from charter.base import exactjson
from charter.base.errors import CharterError, InputError
from charter.domain import Domain
from charter.evaluation import Comparison, Run, Settings, Task, compare, evaluate, is_run, read_run
from charter.fama.modules import all_modules
from charter.fama.modules.agenda_module import AgendaModule
from charter.fama.modules.memory import DEFAULT_K
from charter.models.pool import ModelPool
from charter.policy import Lessons, Mode, ModelConfig, Policy
from charter.study.diagnosis import Diagnosis, FailureJudge, batch_of_run, diagnose
from charter.study.mitigation.choice import (
    KS,
    best,
    pass_rate,
    sample,
    search_space,
    smallest_cover,
    split_tasks,
)
from charter.study.mitigation.lessons import lessons_from
from charter.study.mitigation.reuse import adopt

Choice = Mapping[str, Any]
"""A block's `modules`, its `memory_k` if memory is among them, and any lessons."""

Winner = Literal["none", "choice", "present"]

_BARE: Choice = {"modules": []}
_NO_LESSONS: Choice = {"examples": [], "wordings": {}, "asks": Lessons.asks}


class BudgetSpent(CharterError):
    """The next stage would go over the budget. All that was run is kept."""


@dataclass(frozen=True)
class ExperimentResult:
    diagnosis: Diagnosis
    choice: Choice
    by_k: Mapping[int, float] = field(default_factory=dict)
    """pass^1 on the choosing tasks that k bears on, if there was more than one k to try."""
    check: Comparison | None = None
    """The choice against no treatment. None if nothing was chosen."""
    against_present: Comparison | None = None
    """Against the policy's present modules, if they are other ones."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    winner: Winner = "none"
    """Which set of modules did best on the checking tasks."""
    block: Mapping[str, Any] | None = None
    """What to write. None if the policy is best left as it is."""
    dropped_lessons: Sequence[str] = ()
    """The kinds that were learned, and did not help."""
    other_modes: Mapping[Mode, Comparison] = field(default_factory=dict)
    """Each with no treatment, against the winner."""
    has_idle_modules: bool = False
    """Whether the present modules show no gain, and stay only because they decide the policy's mode."""

    @property
    def shows_a_loss(self) -> bool:
        return any(
            len(each.harmed) > len(each.rescued) for each in (self.check, self.against_present) if each
        )


@dataclass(kw_only=True)
class Experiment:
    domain: Domain
    policy: Policy
    tasks: Sequence[Task]
    folder: Path
    settings: Settings = field(default_factory=Settings)
    judge: ModelConfig | None = None
    earlier: Sequence[Run] = ()
    """Runs with no modules, whose trials need not be made again."""
    budget: int | None = None
    """The most conversations to hold, apart from those that the folder already has."""
    max_tasks: int | None = None
    """The most tasks in the search over k, and in the check."""
    checking: Sequence[str] = ()
    """The ids of the tasks that check, in place of a split."""
    learns: bool = True
    """Whether to try lessons from the failures that the modules leave."""
    other_modes: Sequence[Mode] = ()
    progress: Callable[[Run], None] = lambda run: None
    spent: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self._mode = self.policy.mode(guarded=self.settings.guarded)
        choosing, checking = split_tasks(self.tasks, self.checking)
        self._tasks = {"choose": choosing, "check": sample(checking, self.max_tasks)}
        block = self.policy.mitigation or {}
        self._helpers = block.get("helpers", {})
        self._present = {
            **_choice(block.get("modules", ()), block.get("memory_k", DEFAULT_K)),
            **{name: block[name] for name, none in _NO_LESSONS.items() if block.get(name, none) != none},
        }
        for mode in self.other_modes:
            self._with(_BARE, mode).mode(guarded=self.settings.guarded)
        for run in self.earlier:
            if {trial.task.id for trial in run.trials}.isdisjoint(task.id for task in self.tasks):
                raise InputError(f"{run.folder}: this run has no trial of these tasks, so it is no baseline")
        for stage, tasks in self._tasks.items():
            adopt(
                self.earlier, self.domain, self._with(_BARE), tasks, self.settings, self._place(stage, _BARE)
            )

    def cost(self) -> dict[str, int]:
        """The most conversations that each part can still take."""
        searching = len(sample(self._tasks["choose"], self.max_tasks)) * self.settings.trials
        checking = len(self._tasks["check"]) * self.settings.trials
        present = self._left("check", self._present) if self._present != _BARE else 0
        leads, choosing = self._mode != "guided", len(self._tasks["choose"]) * self.settings.trials
        parts = {
            "baseline": self._left("choose", _BARE),
            "search over k": searching * len(KS) if leads else None,
            "lessons": choosing * (1 + leads) + checking if self.learns else None,
            "check": self._left("check", _BARE) + checking * (leads + len(self.other_modes)) + present,
        }
        return {name: count for name, count in parts.items() if count is not None}

    async def run(self, models: ModelPool) -> ExperimentResult:
        """Raises BudgetSpent or ModelError; a later experiment in the same folder goes on from there."""
        baseline = await self._evaluate("choose", _BARE, models)
        diagnosis = await self._diagnose(baseline, models)
        modules = [] if self._mode == "guided" else smallest_cover(diagnosis)
        by_k = await self._search(modules, baseline, models) if "memory" in modules else {}
        choice = _choice(modules, max(by_k, key=by_k.__getitem__, default=KS[0]))
        lessons, helped = await self._learn(choice, baseline, models) if self.learns else ({}, False)
        candidates = [*[choice] * bool(modules), *[{**choice, **lessons}] * helped]
        if not (candidates or self._present != _BARE or self.other_modes):
            return ExperimentResult(diagnosis, _BARE, dropped_lessons=list(lessons))

        bare = await self._evaluate("check", _BARE, models)
        checked = [await self._evaluate("check", each, models, beside=bare) for each in candidates]
        place = best(dict(enumerate(checked))) if checked else None
        choice, chosen = (_BARE, bare) if place is None else (candidates[place], checked[place])
        runs: dict[Winner, Run] = {"none": bare, "choice": chosen}
        if self._present not in (_BARE, choice):
            runs["present"] = await self._evaluate("check", self._present, models, beside=bare)
        winner = best(runs)
        kept = choice if winner == "choice" else _BARE
        cleared = {name: none for name, none in _NO_LESSONS.items() if name in self._present}
        block = {**_BARE, **cleared, **kept, "evidence": self._evidence(diagnosis, bare, runs[winner])}
        drops = winner == "none" and self._present != _BARE
        is_stuck = drops and self._mode != self._mode_without_modules()
        return ExperimentResult(
            diagnosis,
            choice,
            by_k,
            check=compare(bare, chosen) if candidates else None,
            against_present=compare(runs["present"], chosen) if "present" in runs else None,
            evidence=self._evidence(diagnosis, bare, chosen),
            winner=winner,
            block=block if winner == "choice" or (drops and not is_stuck) else None,
            dropped_lessons=[name for name in lessons if name not in choice],
            other_modes={
                mode: compare(runs[winner], await self._evaluate("check", _BARE, models, bare, mode))
                for mode in self.other_modes
            },
            has_idle_modules=is_stuck,
        )

    async def _diagnose(self, run: Run, models: ModelPool) -> Diagnosis:
        judges = (
            [FailureJudge(models.get(self.judge), self.judge, self.folder / ".judged")] if self.judge else []
        )
        batch = batch_of_run(self.domain, run)
        diagnosis = await diagnose(batch, judges, concurrency=self.settings.concurrency)
        diagnosis.save(run.folder)
        return diagnosis

    async def _learn(self, choice: Choice, baseline: Run, models: ModelPool) -> tuple[dict[str, Any], bool]:
        """The lessons of the choosing tasks that still fail, and whether more of those tasks then pass."""
        before = await self._evaluate("choose", choice, models, beside=baseline)
        leads, known = self._mode != "guided", all_modules()
        compiled = [known[name] for name in choice["modules"] if name not in self._helpers]
        reads = not leads or (
            self.settings.guarded and any(issubclass(each, AgendaModule) for each in compiled)
        )
        diagnosis = await self._diagnose(before, models)
        lessons = lessons_from(batch_of_run(self.domain, before), diagnosis, leads=leads, reads=reads)
        if not lessons:
            return {}, False
        after = await self._evaluate("choose", {**choice, **lessons}, models, beside=baseline)
        return lessons, pass_rate(after) > pass_rate(before)

    def _mode_without_modules(self) -> Mode:
        return dataclasses.replace(self.policy, mitigation=None).mode(guarded=self.settings.guarded)

    async def _search(self, modules: Sequence[str], baseline: Run, models: ModelPool) -> dict[int, float]:
        """pass^1 by k. Empty if k would have made no difference."""
        ks, tasks = (list(KS), self._tasks["choose"]) if "memory" in self._helpers else search_space(baseline)
        self._tasks["search"] = sample(tasks, self.max_tasks)
        return {
            k: pass_rate(await self._evaluate("search", _choice(modules, k), models, beside=baseline))
            for k in (ks if tasks else ())
        }

    async def _evaluate(
        self,
        stage: str,
        choice: Choice,
        models: ModelPool,
        beside: Run | None = None,
        mode: Mode | None = None,
    ) -> Run:
        """A run that is to be compared with the one `beside` it takes that one's clock."""
        folder, left = self._place(stage, choice, mode), self._left(stage, choice, mode)
        if self.budget is not None and self.spent + left > self.budget:
            raise BudgetSpent(
                f"{folder.name} needs {left} conversations, the budget has {self.budget - self.spent} left"
            )
        self.spent += left
        settings = dataclasses.replace(
            self.settings,
            now=beside.plan.now if beside else self.settings.now,
            relay=self.settings.relay and self.settings.relay / folder.name,
        )
        policy, tasks = self._with(choice, mode), self._tasks[stage]
        return await evaluate(
            self.domain, policy, tasks, folder, settings, models=models, progress=self.progress
        )

    def _place(self, stage: str, choice: Choice, mode: Mode | None = None) -> Path:
        parts = [stage, *filter(None, [mode]), *choice["modules"]]
        if "memory_k" in choice:
            parts.append(f"k{choice['memory_k']}")
        if lessons := [choice[name] for name in _NO_LESSONS if name in choice]:
            parts += ["lessons", hashlib.sha256(exactjson.dumps(lessons).encode()).hexdigest()[:6]]
        return self.folder / "-".join(parts if choice != _BARE else [*parts, "bare"])

    def _left(self, stage: str, choice: Choice, mode: Mode | None = None) -> int:
        folder = self._place(stage, choice, mode)
        done = len(read_run(folder).trials) if is_run(folder) else 0
        return max(0, len(self._tasks[stage]) * self.settings.trials - done)

    def _with(self, choice: Choice, mode: Mode | None = None) -> Policy:
        helpers = {name: model for name, model in self._helpers.items() if name in choice["modules"]}
        block = {**choice, "helpers": helpers} if helpers else choice
        # The mode is named, since its default depends on the modules.
        model = dataclasses.replace(self.policy.model, mode=mode or self._mode)
        return dataclasses.replace(self.policy, model=model, mitigation=None if choice == _BARE else block)

    def _evidence(self, diagnosis: Diagnosis, before: Run, after: Run) -> dict[str, Any]:
        """It holds no date or path, so the same runs always give the same text."""
        check, judge = compare(before, after), self.judge.name if self.judge else None
        judged = any(judge in each.verdicts for each in diagnosis.failures)
        return {
            "model": self.policy.model.name,
            "spec_hash": self.domain.hash,
            **({"judge": judge} if judged else {}),
            "failures": {cause.value: count for cause, count in diagnosis.causes.items() if count},
            "checked_tasks": check.tasks,
            "trials": self.settings.trials,
            "before": _figure(pass_rate(before)),
            "after": _figure(pass_rate(after)),
            "gain_interval": [_figure(check.difference.low), _figure(check.difference.high)],
            "conclusive": check.difference.low > 0,
        }


def _choice(modules: Sequence[str], k: int) -> Choice:
    return {"modules": list(modules)} | ({"memory_k": k} if "memory" in modules else {})


def _figure(rate: float) -> Decimal:
    return Decimal(round(rate * 1000)).scaleb(-3)
