"""Running a policy on tasks, into a folder that a later call can carry on from."""

import asyncio
import contextlib
import fcntl
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from charter.assembly import Agents
from charter.base.errors import InputError
from charter.domain import Domain
from charter.evaluation.episodes import Episodes
from charter.evaluation.keys import AnswerKey
from charter.evaluation.planning import check_resumable, plan_run, trials_to_follow
from charter.evaluation.runs import Run, Trial, is_run, read_run
from charter.evaluation.settings import Settings
from charter.evaluation.tasks import Task
from charter.evaluation.users.relayed import Relay
from charter.models.pool import ModelPool
from charter.models.protocol import ModelError, Request
from charter.policy import Policy
from charter.trace.events import AgentMessage, Question

_ARE_YOU_THERE = Request(messages=[{"role": "user", "content": "Hello"}], max_tokens=1)
# Seconds. Conversations that start together stay in step, and then the model and the runtime idle in turn.
_STAGGER = 0.004


async def evaluate(
    domain: Domain,
    policy: Policy,
    tasks: Sequence[Task],
    folder: Path,
    settings: Settings | None = None,
    *,
    name: str | None = None,
    models: ModelPool | None = None,
    progress: Callable[[Run], None] = lambda run: None,
) -> Run:
    """Run the trials that `folder` does not hold yet. `progress` is called at the start and after each.

    `models` lets several runs share loaded models, and is left open. Raises ModelError if a model stops
    answering altogether; the trials that this cut short are not kept, so nothing is lost by resuming.
    """
    settings = settings or Settings()
    _check_customers(tasks, settings)
    began = read_run(folder).plan.now if is_run(folder) else None
    plan, keys = plan_run(domain, policy, tasks, settings, name or folder.name, began)
    followed = trials_to_follow(plan)
    with _claimed(folder):
        run = Run(folder, plan)
        if is_run(folder):
            earlier = read_run(folder)
            check_resumable(folder, earlier.plan, plan)
            run.trials = earlier.trials
        relay = Relay(settings.relay, folder, tasks) if settings.relay else None
        with relay.open() if relay else contextlib.nullcontext():
            run.save_plan()
            for trial in run.trials:
                _hang_up(relay, trial)  # A kill may have come just after it was saved.
            progress(run)
            if run.missing:
                async with Agents(policy, models) as agents:
                    episodes = Episodes(domain, agents, settings, relay, followed)
                    await _play_missing(run, keys, episodes, progress)
    places = {task.id: place for place, task in enumerate(tasks)}
    run.trials.sort(key=lambda trial: (places[trial.task.id], trial.number))
    return run


async def _play_missing(
    run: Run, keys: Sequence[AnswerKey], episodes: Episodes, progress: Callable[[Run], None]
) -> None:
    done = {(trial.task.id, trial.number) for trial in run.trials}
    waiting = (
        (place, key, number)
        for number in range(run.plan.trials)
        for place, key in enumerate(keys)
        if (key.task.id, number) not in done
    )

    async def work() -> None:
        for place, key, number in waiting:
            trial = await episodes.play(key, number)
            await _raise_if_down(trial, episodes)
            await asyncio.to_thread(run.save, trial, place)
            _hang_up(episodes.relay, trial)
            run.trials.append(trial)
            progress(run)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(episodes.settings.concurrency, run.missing)):
                group.create_task(work())
                await asyncio.sleep(_STAGGER)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def _hang_up(relay: Relay | None, trial: Trial) -> None:
    if relay:
        said = [event for event in trial.trace.events if isinstance(event, AgentMessage | Question)]
        relay.end(trial.task, trial.number, said[-1].text if said else "")


async def _raise_if_down(trial: Trial, episodes: Episodes) -> None:
    """An error counts against the agent only if the model can still answer something else."""
    settings, result = episodes.settings, trial.result
    suspects = [
        episodes.agents.policy.model if result.ending == "model_error" else None,
        settings.user if result.ending == "user_error" else None,
        settings.judge if None in result.assertions.values() else None,
    ]
    for config in filter(None, suspects):
        try:
            await episodes.agents.models.get(config).complete(_ARE_YOU_THERE)
        except ModelError as error:
            raise ModelError(f"{error}\nThe run has stopped; its finished trials are kept.") from None


def _check_customers(tasks: Sequence[Task], settings: Settings) -> None:
    if settings.user and settings.relay:
        raise InputError("the customer is played by a model or through a relay, not both")
    if settings.user or settings.relay:
        return
    if settings.follow:
        raise InputError("a scripted customer needs no run to follow: its script is the same in every run")
    if settings.trait:
        raise InputError("a trait needs a model to play the customer")
    if unscripted := next((task for task in tasks if not (task.customer or task.autonomous)), None):
        raise InputError(
            f"task `{unscripted.id}` has no `customer` script, so a model must play the customer"
        )


@contextlib.contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when the process dies, so a kill leaves nothing to clean up."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not is_run(folder) and any(not each.name.startswith(".") for each in folder.iterdir()):
            raise InputError(f"{folder}: this folder holds other files; use a new or an empty one")
        lock = (folder / ".lock").open("w")
    except OSError as error:
        raise InputError(f"{folder}: cannot be used as a folder: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another process is working on this run") from None
        yield
