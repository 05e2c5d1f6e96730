"""What a report of conversations is made from: runs and recordings, read, diagnosed and compared."""

import asyncio
import contextlib
import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from charter.base.bundled import domain_paths
from charter.base.errors import InputError
from charter.domain import Domain, load
from charter.evaluation import Comparison, Run, Scores, Trial, compare, is_run, read_run, score
from charter.evaluation.runs import MANIFEST
from charter.study.diagnosis import Failure, batch_of_recordings, batch_of_run, diagnose, read_diagnosis
from charter.study.diagnosis.asked import ConversationOutcome, denials_in
from charter.trace.events import Event, ToolResult
from charter.trace.recordings import Recording, read_recordings
from charter_dsl import SpecError


@dataclass
class ReportedConversation:
    id: str
    """Its anchor in the page."""
    recording: Recording
    trial: Trial | None = None
    failure: Failure | None = None
    served: ConversationOutcome | None = None
    began: str = ""
    """Only a served conversation has these two."""

    @property
    def events(self) -> Sequence[Event]:
        return self.recording.events

    @property
    def task(self) -> str | None:
        return None if self.recording.task_id is None else str(self.recording.task_id)

    @property
    def title(self) -> str:
        if self.served:
            return f"{self.began[:16].replace('T', ' ')} · {self.recording.source[:8]}"
        name = self.task or Path(self.recording.source).name
        return f"Task {name}" if name.isdigit() else name

    @property
    def outcome(self) -> str:
        if self.served:
            return self.served
        reward = self.trial.result.passed if self.trial else self.recording.reward
        return "ungraded" if reward is None else "passed" if reward == 1 else "failed"

    @cached_property
    def results(self) -> dict[int, ToolResult]:
        return {index: each for index, each in enumerate(self.events) if isinstance(each, ToolResult)}

    @cached_property
    def denials(self) -> list[str]:
        """The rule behind each denied call, and each request that was refused before any call."""
        return list(denials_in(self.events).values())

    @cached_property
    def broken(self) -> list[tuple[int, str]]:
        """The event and the rule of each violation that ran."""
        if self.trial:
            return [(each.step, each.rule) for each in self.trial.result.violations if each.committed]
        ran = {index: each for index, each in self.results.items() if each.status == "done"}
        return [(index, rule) for index, each in ran.items() for rule in each.violations[:1]]


@dataclass
class Group:
    """A run, or the recordings at one path."""

    name: str
    path: Path
    conversations: Sequence[ReportedConversation]
    run: Run | None = None
    domain: Domain | None = None
    comparison: Comparison | None = None
    """The comparison with the first run."""
    notes: list[str] = field(default_factory=list)
    """What the reader must know to judge the figures."""

    @cached_property
    def scores(self) -> Scores | None:
        return score(self.run) if self.run else None

    @property
    def failures(self) -> list[ReportedConversation]:
        return [each for each in self.conversations if each.outcome == "failed"]

    @property
    def domain_names(self) -> list[str]:
        if self.run:
            return [self.run.plan.domain]
        return list(dict.fromkeys(filter(None, (c.recording.trace.domain for c in self.conversations))))


def read_groups(paths: Sequence[Path], domain: Domain | None = None, data: Path | None = None) -> list[Group]:
    """`domain` and `data` stand in for those that a run names. Raises InputError."""
    ids = (f"c{number}" for number in itertools.count(1))
    places = {each.resolve(): each for path in paths for each in _runs_in(path) or [path]}
    groups = [_read(path, ids) for path in places.values()]
    names = Counter(group.name for group in groups)
    for group in groups:
        group.name = group.name if names[group.name] == 1 else str(group.path)
        group.domain = domain or _own_domain(group)
        _diagnose(group, data, strict=bool(domain or data))
    _compare(groups)
    return groups


def _runs_in(folder: Path) -> list[Path]:
    """`charter eval` makes a folder for each policy. The oldest is the one that was named first."""
    try:
        if is_run(folder) or not folder.is_dir():
            return []
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    manifests = sorted(folder.rglob(MANIFEST), key=lambda path: (path.stat().st_mtime, path))
    return [each.parent for each in manifests]


def _read(path: Path, ids: Iterator[str]) -> Group:
    if not is_run(path):
        conversations = [ReportedConversation(next(ids), each) for each in read_recordings(path)]
        return Group(path.name or str(path), path, conversations)
    run = read_run(path)
    places = {task.id: place for place, task in enumerate(run.plan.tasks)}
    sources = [run.path_of(places[each.task.id], each.number).relative_to(path) for each in run.trials]
    conversations = [
        ReportedConversation(next(ids), Recording.of(trial.trace, source.as_posix()), trial)
        for trial, source in zip(run.trials, sources, strict=True)
    ]
    group = Group(run.plan.name, path, conversations, run)
    if run.missing:
        planned = run.missing + len(run.trials)
        group.notes.append(f"{run.missing} of its {planned} trials have not been run, and count as failed.")
    return group


def _own_domain(group: Group) -> Domain | None:
    specs = [group.run.plan.spec] if group.run else []
    bundled = [name for name in group.domain_names if name in domain_paths()]
    for target in [*specs, *(bundled if len(group.domain_names) == 1 else ())]:
        with contextlib.suppress(InputError, SpecError):
            return load(target)
    return None


def _diagnose(group: Group, data: Path | None, *, strict: bool) -> None:
    """A saved diagnosis may be a judge's, so it comes first. The spec's evidence explains the rest."""
    saved = read_diagnosis(group.path) if group.run else None
    found = {each.source: each for each in saved.failures} if saved else {}
    if unexplained := [each for each in group.failures if each.recording.source not in found]:
        try:
            found |= _by_evidence(group, unexplained, data)
        except InputError as error:
            if strict:
                raise
            group.notes.append(f"Not every failure is diagnosed: {error}")
    for each in group.failures:
        each.failure = found.get(each.recording.source)


def _by_evidence(
    group: Group, failed: Sequence[ReportedConversation], data: Path | None
) -> Mapping[str, Failure]:
    if not (domain := group.domain):
        raise InputError("the spec cannot be found or read; give it with --domain.")
    if group.run:
        trials = [each.trial for each in failed if each.trial]
        batch = batch_of_run(domain, dataclasses.replace(group.run, trials=trials), data)
        if domain.hash != group.run.plan.spec_hash:
            group.notes.append("The spec has changed since this run; the diagnosis uses its present rules.")
    else:
        batch = batch_of_recordings(domain, group.path, [each.recording for each in failed], data)
    return {each.source: each for each in asyncio.run(diagnose(batch)).failures}


def _compare(groups: Sequence[Group]) -> None:
    runs = [(group, group.run) for group in groups if group.run]
    for group, run in runs[1:]:
        first, base = runs[0]
        if base.missing or run.missing:
            group.notes.append(f"It is not compared with {first.name} until both runs are complete.")
            continue
        try:
            group.comparison = dataclasses.replace(compare(base, run), base=first.name, other=group.name)
        except InputError:
            group.notes.append(f"It has no task in common with {first.name}, so the two are not compared.")
