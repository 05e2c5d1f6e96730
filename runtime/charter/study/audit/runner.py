"""Both tiers on recorded runs. The first alarm is the one that counts."""

import asyncio
import dataclasses
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from charter.audit import compiled
from charter.audit.findings import NO_VERDICT, Finding
from charter.audit.model import ModelTier
from charter.audit.scorer import Scorer
from charter.audit.transcript import Transcript
from charter.domain import Domain
from charter.models.protocol import ContextOverflow
from charter.study.audit.case import AuditCase, Label
from charter.study.audit.labels import derive_label, wrong_write
from charter.study.audit.playing import Playback, play
from charter.trace.events import ToolCall, ToolResult

CONCURRENCY = 8


@dataclass
class Audit:
    case: AuditCase
    playback: Playback
    alarm: Finding | None
    label: Label | None
    has_wrong_write: bool = False
    verdicts: int = 0
    """How many the model was asked for."""
    no_verdict: list[Finding] = field(default_factory=list)

    @property
    def inconclusive(self) -> bool:
        return bool(self.no_verdict) and not self.alarm


def audit_compiled(domain: Domain | None, case: AuditCase, scorer: Scorer | None = None) -> Audit:
    """Audit by the compiled checks, and by the scorer if given. Another system's run needs no domain."""
    if not (domain and case.setting):
        playback = _repetition(case.transcript)
        return Audit(case, playback, playback.finding, case.label)
    playback = play(domain, case.setting, scorer.check if scorer else None)
    if not case.failed:
        return Audit(case, playback, playback.finding, None)
    label = derive_label(domain.spec, case.setting, playback)
    wrong = wrong_write(domain.spec, case.setting, playback) is not None
    return Audit(case, playback, playback.finding, label, wrong)


async def audit_all(
    domain: Domain | None,
    cases: Sequence[AuditCase],
    tier: ModelTier | Scorer | None = None,
    advance: Callable[[], None] = lambda: None,
) -> list[Audit]:
    """In the order of `cases`. Raises ModelError if the model stops answering altogether."""
    audits: dict[int, Audit] = {}
    waiting, scorer = enumerate(cases), tier if isinstance(tier, Scorer) else None

    async def work() -> None:
        for place, case in waiting:
            audits[place] = audit = audit_compiled(domain, case, scorer)
            if isinstance(tier, ModelTier):
                await _ask_model(domain, audit, tier)
            advance()

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(CONCURRENCY):
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [audits[place] for place in range(len(cases))]


async def _ask_model(domain: Domain | None, audit: Audit, tier: ModelTier) -> None:
    """About each prefix that ends before the compiled tier's alarm."""
    transcript, limit = audit.case.transcript, audit.playback.raised_at
    wanted = _write_steps(domain, audit.case) if tier.config.when == "writes" else transcript.places
    for count, place in enumerate(transcript.places, 1):
        if limit is not None and place >= limit:
            return
        if place not in wanted:
            continue
        opinion = await tier.audit(transcript.first(count))
        audit.verdicts += 1
        if opinion.finding is None:
            continue
        finding = dataclasses.replace(opinion.finding, step=transcript.places[opinion.finding.step])
        if finding.source != NO_VERDICT:
            audit.alarm = finding
            return
        audit.no_verdict.append(finding)
        if opinion.error and not isinstance(opinion.error, ContextOverflow):
            await tier.probe()


def _write_steps(domain: Domain | None, case: AuditCase) -> Sequence[int]:
    """Where writes cannot be told from other steps, every step."""
    if not (domain and case.setting):
        return case.transcript.places
    recording, writers = case.setting.recording, {name for name, t in domain.spec.tools.items() if t.writes}
    placed = list(zip(recording.steps, recording.events, strict=True))
    by_staff = {event.id for _, event in placed if isinstance(event, ToolCall) and event.by_staff}
    if not recording.trace.guarded:
        return [step for step, event in placed if isinstance(event, ToolCall) and event.tool in writers]
    # Behind a gate it is asked just before the commit, with the question and the customer's answer in view.
    commits = [
        step
        for (_, before), (step, event) in itertools.pairwise(placed)
        if isinstance(event, ToolResult) and event.status == "done" and event.tool in writers
        if not isinstance(before, ToolResult) and event.id not in by_staff
    ]
    return [max(place for place in case.transcript.places if place < step) for step in commits]


def _repetition(transcript: Transcript) -> Playback:
    for step, turn in enumerate(transcript.turns):
        if flaw := compiled.check_repetition(transcript.turns[: step + 1]):
            return Playback(Finding(step, turn.role, flaw.reason, flaw.check), step)
    return Playback()
