"""Failed conversations in one form, whether Charter ran them or they were recorded elsewhere."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from charter.base.errors import InputError
from charter.domain import Data, Domain
from charter.evaluation import Result, Run, Task
from charter.evaluation.keys import AnswerKey, answer_key
from charter.evaluation.results import mark
from charter.evaluation.tasks.tau import from_recorded
from charter.fama.causes import Symptom
from charter.replay.player import Replayer
from charter.stores.dataset import Dataset
from charter.trace.events import Event, ToolResult
from charter.trace.recordings import Recording


@dataclass(frozen=True)
class FailureSign:
    symptom: Symptom
    index: int | None
    """The index of the event at fault, if there is one."""
    reason: str


@dataclass(frozen=True, kw_only=True)
class FailedConversation:
    source: str
    trial: int | None
    key: AnswerKey
    events: Sequence[Event]
    """Each result has its edits, and the rules that it broke."""
    steps: Sequence[int]
    """For each event, its number in the source."""
    result: Result
    scripted: bool = False
    """A scripted customer cannot stray, and leaves only when the agent gets nowhere."""
    obstacle: str = ""
    """Why the conversation cannot be compared with its task, if so."""
    signs: Sequence[FailureSign] = ()
    """For a served conversation, which has no task: what shows that it went wrong, the root cause first."""


@dataclass(frozen=True)
class Batch:
    name: str
    domain: Domain
    conversations: int
    cases: Sequence[FailedConversation]


def batch_of_run(domain: Domain, run: Run, data: Data = None) -> Batch:
    plan = run.plan
    dataset = domain.dataset(data or plan.data)
    places = {task.id: place for place, task in enumerate(plan.tasks)}
    cases = [
        FailedConversation(
            source=run.path_of(places[trial.task.id], trial.number).relative_to(run.folder).as_posix(),
            trial=trial.number,
            key=answer_key(domain, dataset, trial.task, plan.now),
            events=trial.trace.events,
            steps=range(len(trial.trace.events)),
            result=trial.result,
            scripted=plan.user is None,
        )
        for trial in run.failures
    ]
    return Batch(plan.name, domain, len(run.trials), cases)


def batch_of_recordings(
    domain: Domain, path: Path, recordings: Sequence[Recording], data: Data = None, now: str | None = None
) -> Batch:
    """`data` must be what the conversations started on. Those with no reward are left out."""
    graded = [each for each in recordings if each.reward is not None]
    if not graded:
        raise InputError(f"{path}: no conversation here has a reward, so none is known to have failed")
    dataset = domain.dataset(data)
    cases = [_replayed(domain, dataset, each, now) for each in graded if each.reward != 1]
    misfits = [case for case in cases if case.obstacle.startswith(_MISFIT)]
    if len(misfits) * 2 > len(cases):
        raise InputError(
            f"{misfits[0].source}: {misfits[0].obstacle} Give the conversations' own domain and starting "
            "data with --domain and --data"
        )
    return Batch(str(path), domain, len(graded), cases)


_MISFIT = "The recording does not fit this spec and data"


def _replayed(domain: Domain, dataset: Dataset, recording: Recording, now: str | None) -> FailedConversation:
    trace, (task, obstacle) = recording.trace, _task_of(recording)
    task = dataclasses.replace(task, verified=trace.verified)
    key = answer_key(domain, dataset, task, domain.session(dataset, now or trace.now).now)
    player, events = Replayer(domain, recording, key.start, key.now), list(recording.events)
    for played in player.play():
        recorded, ours, tool = played.recorded, played.ours, played.tool
        if played.was_refused:
            events[played.index] = ToolResult(
                recorded.id, recorded.tool, "failed", message=str(recorded.result)
            )
        elif ours.status == "done":
            events[played.index] = dataclasses.replace(recorded, edits=ours.edits, violations=ours.violations)
        # Other data shows at the first lookups. Later, a refusal is the conversation's doing.
        elif tool and (tool.writes or player.store.changes() or any(player.session.variables.values())):
            message = f"{ours.message} (The recording shows a success.)"
            events[played.index] = dataclasses.replace(ours, id=recorded.id, message=message)
        elif tool:
            obstacle = obstacle or f"{_MISFIT}: {tool.name} succeeded, but here: {ours.message}"
    result = mark(domain, key, player.store.changes(), events)
    return FailedConversation(
        source=recording.source,
        trial=recording.trial,
        key=key,
        events=events,
        steps=recording.steps,
        result=result if recording.finished else dataclasses.replace(result, ending="step_limit"),
        obstacle=obstacle,
    )


def _task_of(recording: Recording) -> tuple[Task, str]:
    id, given = "" if recording.task_id is None else str(recording.task_id), recording.task
    if not given:
        return Task(id=id), "The recording holds no task."
    try:
        return from_recorded(given, id), ""
    except ValueError as error:
        return Task(id=id), f"The task {error}."
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{recording.source}: the task is not laid out as a τ-bench or τ² task") from None
