"""Checking what is to be run before any model is called, and whether a folder's run is the same one."""

import dataclasses
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from charter.base import exactjson
from charter.base.errors import InputError
from charter.domain import Domain
from charter.evaluation.keys import AnswerKey, answer_key
from charter.evaluation.runs import RELAY, Plan, Trial, read_run
from charter.evaluation.settings import Settings
from charter.evaluation.tasks import Task
from charter.policy import Policy
from charter.stores.files import find

_MUST_MATCH = {
    "spec_hash": "spec",
    "data_hash": "data",
    "policy": "policy",
    "tasks": "tasks",
    "guarded": "guard",
    "seed": "seed",
    "max_turns": "limit on turns",
    "now": "clock",
    "user": "customer",
    "trait": "trait",
    "careless": "use of --careless",
    "follows": "use of --follow",
    "last_words": "treatment of last words",
    "judge": "judge",
}
_MAKE_THE_CUSTOMER = ("tasks", "user", "trait", "careless", "last_words")
# How a model is reached may change between a stop and a resume; a policy's `domain` is told by the hash.
_INCIDENTAL = {"base_url", "api_key_env", "timeout", "wait", "domain"}


def own_tasks(domain: Domain) -> Path:
    return domain.path.with_name("tasks.yaml")


def plan_run(
    domain: Domain, policy: Policy, tasks: Sequence[Task], settings: Settings, name: str, began: str | None
) -> tuple[Plan, list[AnswerKey]]:
    """Clocks are always fixed, so that time stamps can be compared. `began` is the last resort."""
    if len({task.id for task in tasks}) < len(tasks) or not tasks:
        raise InputError("a run needs at least one task, and no two with the same id")
    dataset = domain.dataset(settings.data)
    now = domain.session(dataset, settings.now or domain.spec.now or began).now
    keys = [answer_key(domain, dataset, task, now) for task in tasks]
    plan = Plan(
        name=name,
        domain=domain.name,
        spec=str(domain.path.absolute()),
        spec_hash=domain.hash,
        data=str(settings.data.absolute()) if settings.data else None,
        data_hash=_hash_of(domain, settings.data or domain.data_folder),
        policy=policy.to_mapping(guarded=settings.guarded),
        guarded=settings.guarded,
        trials=settings.trials,
        seed=settings.seed,
        max_turns=settings.max_turns,
        now=now,
        user=dataclasses.asdict(settings.user) if settings.user else RELAY if settings.relay else None,
        trait=settings.trait,
        careless=settings.careless,
        follows=str(settings.follow.resolve()) if settings.follow else None,
        last_words=settings.last_words,
        judge=dataclasses.asdict(settings.judge) if settings.judge else None,
        tasks=list(tasks),
        writing=[key.task.id for key in keys if key.changes],
        idle_passes=[key.task.id for key in keys if key.idle_passes],
        skipped={key.task.id: key.skipped for key in keys if key.skipped},
    )
    return plan, keys


def check_resumable(folder: Path, earlier: Plan, plan: Plan) -> None:
    """A run can be given more trials, and is otherwise never mixed with another."""
    changed = _differences(earlier, plan, _MUST_MATCH)
    if plan.trials < earlier.trials:
        changed.append("number of trials")
    if changed:
        raise InputError(
            f"{folder}: the run in this folder differs in its {', '.join(changed)}; "
            "repeat its options, or use a new folder"
        )


def trials_to_follow(plan: Plan) -> dict[tuple[str, int], Trial]:
    """By task and number. Only the same customer's words are repeated, so every trial must be there."""
    if not plan.follows:
        return {}
    earlier = read_run(Path(plan.follows))
    trials = {(trial.task.id, trial.number): trial for trial in earlier.trials}
    refusal = f"{plan.follows}: this run cannot be followed"
    for task, number in product(plan.tasks, range(plan.trials)):
        if (task.id, number) not in trials:
            raise InputError(f"{refusal}; it has not played trial {number} of the task `{task.id}`")
    shared = dataclasses.replace(earlier.plan, tasks=[trials[task.id, 0].task for task in plan.tasks])
    if changed := _differences(shared, plan, _MAKE_THE_CUSTOMER):
        raise InputError(f"{refusal}; it differs in its {', '.join(changed)}, so its customers are others")
    return trials


def _differences(one: Plan, other: Plan, names: Iterable[str]) -> list[str]:
    return [_MUST_MATCH[name] for name in names if _setting(one, name) != _setting(other, name)]


def _setting(plan: Plan, name: str) -> Any:
    value = [task.to_mapping() for task in plan.tasks] if name == "tasks" else _essence(getattr(plan, name))
    return exactjson.loads(exactjson.dumps(value))


def _essence(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {
            name: _essence(item)
            for name, item in value.items()
            if name not in _INCIDENTAL and item is not None
        }
    return value


def _hash_of(domain: Domain, folder: Path) -> str:
    digest = hashlib.sha256()
    for name in domain.spec.data:
        file = find(domain.spec, name, folder)
        digest.update(file.path.read_bytes() if file else b"\0")
    return digest.hexdigest()[:16]
