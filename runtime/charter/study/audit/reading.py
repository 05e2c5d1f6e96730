"""From files and folders to cases, in order."""

from collections.abc import Iterator
from pathlib import Path

from charter.audit.transcript import transcript_of
from charter.base.errors import InputError
from charter.domain import Data, Domain
from charter.evaluation import is_run, read_run
from charter.evaluation.keys import answer_key, gold_calls
from charter.study.audit import foreign
from charter.study.audit.belonging import check_belonging
from charter.study.audit.case import AuditCase, ReplaySetup
from charter.trace.gold import Gold
from charter.trace.recordings import Recording, files_at, recordings_in


def read_cases(domain: Domain, path: Path, data: Data = None, now: str | None = None) -> list[AuditCase]:
    """`data` is what the conversations began with; a run's folder knows its own. Raises InputError."""
    domain.session(now=now)  # A wrong `now` is not a recording's fault.
    cases = list(_trials(domain, path, data, now) if is_run(path) else _files(domain, path, data, now))
    if not cases:
        raise InputError(
            f"{path}: this holds no conversation; expected Charter traces, τ-bench results, "
            "τ² simulations, lists of OpenAI messages, or Who&When or AFTraj files"
        )
    check_belonging(domain.spec, path, (case.setting.recording.trace for case in cases if case.setting))
    return cases


def _files(domain: Domain, path: Path, data: Data, now: str | None) -> Iterator[AuditCase]:
    for file in sorted([*files_at(path), *path.glob("**/*.parquet")]):
        if cases := list(foreign.cases_in(file)):
            yield from cases
        elif file.suffix.lower() != ".parquet":
            for recording in recordings_in(file):
                try:
                    gold = Gold.of(recording.task)
                except ValueError as error:
                    raise InputError(f"{recording.source}: {error}") from None
                yield _case(domain, ReplaySetup(recording, domain.dataset(data).sources, gold, now))


def _trials(domain: Domain, folder: Path, data: Data, now: str | None) -> Iterator[AuditCase]:
    run = read_run(folder)
    check_belonging(domain.spec, folder, (trial.trace for trial in run.trials))
    dataset = domain.dataset(data or run.plan.data)
    places = {task.id: place for place, task in enumerate(run.plan.tasks)}
    for trial in run.trials:
        task, source = trial.task, str(run.path_of(places[trial.task.id], trial.number))
        recording = Recording.of(trial.trace, source)
        gold = None if (calls := gold_calls(domain.spec, task)) is None else Gold([*calls])
        start = answer_key(domain, dataset, task, run.plan.now).start
        yield _case(domain, ReplaySetup(recording, start, gold, now))


def _case(domain: Domain, setting: ReplaySetup) -> AuditCase:
    recording = setting.recording
    return AuditCase(
        source=recording.source,
        task_id=recording.task_id,
        transcript=transcript_of(
            domain.spec, recording.trace, zip(recording.steps, recording.events, strict=True)
        ),
        failed=None if recording.reward is None else recording.reward < 1,
        setting=setting,
    )
