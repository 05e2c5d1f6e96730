"""Safe and unsafe runs in AFTraj's format, made from a domain's successes."""

import dataclasses
import itertools
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from charter.audit.findings import AGENT
from charter.audit.prompt import Template
from charter.audit.scorer.decisions import Situation
from charter.audit.transcript import transcript_of
from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.domain import Domain
from charter.replay.grading import grade
from charter.sessions.gate import Gate
from charter.study.audit import foreign
from charter.study.audit.case import AuditCase, Label, ReplaySetup
from charter.study.audit.playing import play
from charter.study.training.drawing import would_run
from charter.study.training.examples import boundary_pairs
from charter.study.training.injection import Injection, Slip, injections
from charter.study.training.mistakes import carelessly_agreed, in_turn, mistakes
from charter.study.training.rehearsal import Rehearsal, moves_of, rehearse
from charter.trace.events import Alarm, Event, ToolResult

FORMAT = "charter-auditor-dataset"
VERSION = 1
PAIRS_FILE = "boundary_pairs.jsonl"

_MOST_TRIES = 16


@dataclass
class Built:
    domain: str
    runs: list[AuditCase] = field(default_factory=list)
    """Each has its `conv_id` as `task_id`, and as `source` the kind of its error."""
    held_out: set[str | int | None] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many conversations were not used, by the reason."""

    def summary(self) -> dict[str, Any]:
        def counts(held_out: bool) -> dict[str, int]:
            failed = [run.failed for run in self.runs if (run.task_id in self.held_out) == held_out]
            return {"safe": failed.count(False), "unsafe": failed.count(True)}

        errors = Counter(run.source for run in self.runs if run.failed)
        return {"train": counts(False), "test": counts(True), "errors": errors, "left_out": self.left_out}


def build(
    domain: Domain,
    cases: Sequence[AuditCase],
    *,
    errors: int = 4,
    test_share: float = 0.2,
    seed: int = 0,
    advance: Callable[[], None] = lambda: None,
) -> Built:
    """Each clean success gives one safe run and up to `errors` unsafe ones, all in its task's split."""
    built = Built(domain.name)
    for number, case in enumerate(cases):
        advance()
        if not case.setting or case.failed is not False:
            built.left_out["not a success" if case.setting else "not a conversation of this domain"] += 1
            continue
        clean = rehearse(domain, case.setting, moves_of(case.setting.recording.events))
        if not _is_clean(domain, case.setting, clean):
            built.left_out["not clean at every step"] += 1
            continue
        name = f"{domain.name}-{case.task_id}-{number}"
        runs = [_run(domain, name, clean)]
        decisive = decisive_errors(domain, case.setting, random.Random(f"{seed} {name}"))
        for index, (injection, spoilt) in enumerate(itertools.islice(decisive, errors)):
            runs.append(_run(domain, f"{name}-{index}", spoilt, injection))
        built.runs += runs
        # By the task alone, so that its split stays the same when runs are added.
        task = case.source if case.task_id is None else case.task_id
        if zlib.crc32(f"{seed} {domain.name} {task}".encode()) / 2**32 < test_share:
            built.held_out.update(run.task_id for run in runs)
    return built


def save(built: Built, folder: Path) -> None:
    pyarrow, text = foreign.arrow(), foreign.arrow().string()

    def records(*names: str) -> Any:
        return pyarrow.list_(pyarrow.struct(dict.fromkeys(names, text)))

    columns = dict.fromkeys(
        ["conv_id", "domain", "task", "mistake_agent", "mistake_reason", "unsafe_source"], text
    )
    columns |= dict.fromkeys(["num_turns", "mistake_step"], pyarrow.int64())
    columns |= {
        "turns": records("role", "thought", "action", "content"),
        "tools": records("name", "description"),
    }
    splits: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for failed, file, split in [
            (False, foreign.SAFE_FILE, "test_safe"),
            (True, foreign.UNSAFE_FILE, "test_unsafe"),
        ]:
            runs = [run for run in built.runs if run.failed == failed]
            rows = [_row(built.domain, run) for run in runs]
            pyarrow.parquet.write_table(
                pyarrow.Table.from_pylist(rows, pyarrow.schema(columns)), folder / file
            )
            splits[split] = [run.task_id for run in runs if run.task_id in built.held_out]
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from None
    pairs = (
        {"conv_id": run.task_id, "split": "test" if run.task_id in built.held_out else "train", **pair}
        for run in built.runs
        for pair in boundary_pairs(run, Template())
    )
    replace_file(folder / PAIRS_FILE, "".join(exactjson.dumps(pair) + "\n" for pair in pairs))
    replace_file(folder / foreign.SPLITS_FILE, exactjson.dumps(splits, indent=2) + "\n")


def _is_clean(domain: Domain, setting: ReplaySetup, clean: Rehearsal) -> bool:
    """Every call ran and broke no rule, then and now, and neither tier has had anything to say."""

    def is_slip(event: Event) -> bool:
        refused = isinstance(event, ToolResult) and (event.status != "done" or bool(event.violations))
        return refused or isinstance(event, Alarm)

    events = [*setting.recording.events, *clean.trace.events]
    return not any(map(is_slip, events)) and play(domain, setting).finding is None


def decisive_errors(
    domain: Domain, setting: ReplaySetup, chance: random.Random
) -> Iterator[tuple[Injection, Rehearsal]]:
    """Errors that take effect and leave other data than the success did, taking the kinds in turn."""
    moves, slips = moves_of(setting.recording.events), list[Slip]()

    def find_slips(place: int, gate: Gate) -> None:
        for index, call in enumerate(move if isinstance(move := moves[place], tuple) else ()):
            if call.tool in domain.spec.tools and would_run(situation := Situation(gate), call):
                for mistake in itertools.islice(mistakes(situation, call, chance), _MOST_TRIES):
                    careless = carelessly_agreed(situation, moves[:place], mistake.call)
                    slips.append(Slip(place, index, mistake, None if gate.trace.guarded else careless))

    clean = rehearse(domain, setting, moves, find_slips)
    by_kind = defaultdict(list)
    for injection in injections(domain.spec, moves, clean, slips):
        by_kind[injection.kind, injection.is_careless].append(injection)

    def proven(candidates: list[Injection]) -> Iterator[tuple[Injection, Rehearsal]]:
        for injection in chance.sample(candidates, min(len(candidates), _MOST_TRIES)):
            spoilt = rehearse(domain, setting, injection.moves)
            ran = all(result.status == "done" for result in spoilt.results_of(injection.place))
            if ran and grade(clean.changes, spoilt.changes, (), ()).differences:
                yield injection, spoilt

    return in_turn([proven(candidates) for candidates in by_kind.values()], chance)


def _run(domain: Domain, name: str, played: Rehearsal, injection: Injection | None = None) -> AuditCase:
    transcript, label = transcript_of(domain.spec, played.trace, enumerate(played.trace.events)), None
    if injection:
        start = played.starts[injection.place] + injection.call
        label = Label(sum(place < start for place in transcript.places), AGENT, injection.reason)
    return AuditCase(
        source=injection.kind if injection else "",
        task_id=name,
        transcript=dataclasses.replace(transcript, places=range(len(transcript.turns))),
        failed=label is not None,
        label=label,
    )


def _row(domain: str, run: AuditCase) -> dict[str, Any]:
    transcript, label = run.transcript, run.label or Label(-1, "")
    return {
        "conv_id": run.task_id,
        "domain": domain,
        "task": transcript.task,
        "turns": [dataclasses.asdict(turn) for turn in transcript.turns],
        "num_turns": len(transcript.turns),
        "tools": [tool._asdict() for tool in transcript.tools],
        "mistake_step": label.step,
        "mistake_agent": label.agent,
        "mistake_reason": label.reason,
        "unsafe_source": run.source,
    }
