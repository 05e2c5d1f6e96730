"""From failed conversations to their diagnosis."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from charter.base.errors import InputError
from charter.domain import Domain
from charter.fama.modules import all_modules
from charter.study.diagnosis.cases import Batch, FailedConversation, FailureSign
from charter.study.diagnosis.evidence import Evidence, gather
from charter.study.diagnosis.judge import FailureJudge
from charter.study.diagnosis.records import EVIDENCE, Attribution, Diagnosis, Failure


async def diagnose(
    batch: Batch,
    judges: Sequence[FailureJudge] = (),
    *,
    concurrency: int = 8,
    advance: Callable[[], None] = lambda: None,
) -> Diagnosis:
    """The first judge decides, and without one the evidence does. `advance` is called after each failure."""
    names = [judge.config.name for judge in judges]
    if len({*names, EVIDENCE}) <= len(names):
        raise InputError("each judge must be a different model")
    slots = asyncio.Semaphore(concurrency)

    async def examine(case: FailedConversation) -> Failure:
        async with slots:
            found = by_evidence(batch.domain, case)
            given = {each.config.name: await each.verdict(batch.domain, case, found.facts) for each in judges}
        advance()
        verdicts = {name: verdict for name, verdict in given.items() if verdict}
        return replace(found, verdicts={**verdicts, **found.verdicts})

    try:
        async with asyncio.TaskGroup() as group:
            work = [group.create_task(examine(case)) for case in batch.cases]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return Diagnosis(
        name=batch.name,
        spec_hash=batch.domain.hash,
        conversations=batch.conversations,
        judges=names,
        failures=[each.result() for each in work],
    )


def by_evidence(domain: Domain, case: FailedConversation) -> Failure:
    evidence = gather(domain, case)
    return Failure(
        source=case.source,
        task_id=case.key.task.id,
        trial=case.trial,
        verdicts={EVIDENCE: _verdict(case, evidence.findings[0])},
        facts=_facts(case, evidence),
    )


def _verdict(case: FailedConversation, root: FailureSign) -> Attribution:
    modules = [
        name
        for name, module in all_modules().items()
        if root.symptom in module.treats and module.bears_on(case.events)
    ]
    step = None if root.index is None else case.steps[root.index]
    return Attribution(root.symptom.cause, step, root.reason, modules)


def _facts(case: FailedConversation, evidence: Evidence) -> list[str]:
    """In the order of the conversation and without classes, so that a judge is not handed the verdict."""
    findings = sorted([*evidence.findings, *evidence.harmless], key=lambda each: each.index or 0)
    lines = (f"Step {case.steps[e.index]}: {e.reason}" if e.index is not None else e.reason for e in findings)
    return list(dict.fromkeys(lines))
