"""Taking the baseline from runs that were already made."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from charter.base.errors import InputError
from charter.domain import Domain
from charter.evaluation import Run, Settings, Task, is_run, load_tasks, own_tasks, read_run
from charter.evaluation.planning import check_resumable, plan_run
from charter.evaluation.runs import RELAY, Plan
from charter.evaluation.users.played import Trait
from charter.policy import Policy
from charter.policy.settings import model_config


def settings_of(plan: Plan) -> Settings:
    """Apart from a relay, which each run needs anew."""
    return Settings(
        trials=plan.trials,
        seed=plan.seed,
        guarded=plan.guarded,
        max_turns=plan.max_turns,
        data=Path(plan.data) if plan.data else None,
        user=model_config(plan.user) if plan.user and plan.user != RELAY else None,
        trait=cast(Trait | None, plan.trait),
        last_words=plan.last_words,
        careless=plan.careless,
        judge=model_config(plan.judge) if plan.judge else None,
    )


def tasks_around(domain: Domain, earlier: Sequence[Run]) -> list[Task]:
    """The domain's own tasks, unless the earlier runs were made on others."""
    theirs = {task.id: task for run in earlier for task in run.plan.tasks}
    own = load_tasks(own_tasks(domain)) if own_tasks(domain).exists() or not theirs else []
    return own if theirs.keys() <= {task.id for task in own} else list(theirs.values())


def adopt(
    earlier: Sequence[Run],
    domain: Domain,
    policy: Policy,
    tasks: Sequence[Task],
    settings: Settings,
    folder: Path,
) -> None:
    """Give the run in `folder` the trials of these tasks that it lacks, from the first run that has any."""
    places = {task.id: place for place, task in enumerate(tasks)}
    source = next((run for run in earlier if any(trial.task.id in places for trial in run.trials)), None)
    if source is None:
        return
    plan, _ = plan_run(domain, policy, tasks, settings, folder.name, source.plan.now)
    theirs = {task.id: task for task in source.plan.tasks}
    shared = [theirs.get(task.id, task) for task in tasks]
    try:
        check_resumable(
            source.folder, dataclasses.replace(source.plan, tasks=shared, trials=plan.trials), plan
        )
    except InputError as error:
        reason = str(error).rpartition(";")[0]
        raise InputError(f"{reason}; a baseline is a run of this policy with no modules") from None
    if is_run(folder):
        check_resumable(folder, read_run(folder).plan, plan)
    run = Run(folder, plan)
    run.save_plan()
    for trial in source.trials:
        place = places.get(trial.task.id)
        if place is not None and trial.number < plan.trials and not run.path_of(place, trial.number).exists():
            run.save(trial, place)
