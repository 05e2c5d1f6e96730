"""Diagnoses as text."""

from collections.abc import Iterator, Mapping

from charter.base.text import printable
from charter.fama.causes import APART, CLASSES, Cause
from charter.fama.transcript import shortened
from charter.study.diagnosis.records import Agreement, Diagnosis, Failure

_LONGEST_REASON = 300


def to_text(diagnosis: Diagnosis) -> str:
    # Conversations are other people's text, and must not drive the terminal.
    lines = [*_failures(diagnosis), *summary(diagnosis)]
    return "\n".join(map(printable, lines))


def summary(diagnosis: Diagnosis) -> Iterator[str]:
    yield f"{diagnosis.name}: {len(diagnosis.failures)} of {diagnosis.conversations} conversations failed"
    yield from distribution(diagnosis.causes, diagnosis.votes)
    for judge in diagnosis.judges:
        if silent := sum(judge not in each.verdicts for each in diagnosis.failures):
            yield f"  {judge} gave no valid answer on {silent}"
    yield from (f"  {_agreement(each)}" for each in diagnosis.agreements if each.failures)


def distribution(counts: Mapping[Cause, int], votes: Mapping[str, int]) -> Iterator[str]:
    if total := sum(counts.values()):
        yield from (f"  {cause:<17}{counts[cause]:>4}{counts[cause] / total:>6.0%}" for cause in CLASSES)
    if apart := [f"{cause} {counts[cause]}" for cause in APART if counts[cause]]:
        yield f"  Apart, since no module treats them: {', '.join(apart)}"
    if votes:
        yield f"  Votes: {', '.join(f'{name} {count}' for name, count in votes.items())}"


def explanation(title: str, failure: Failure) -> Iterator[str]:
    verdict = failure.verdict
    step = "" if verdict.step is None else f" at step {verdict.step}"
    yield f"{title}: {verdict.cause}{step}"
    yield f"  {shortened(verdict.reason, _LONGEST_REASON)}"
    for name, other in failure.verdicts.items():
        if other.cause != verdict.cause:
            yield f"  By {name}, {other.cause}: {shortened(other.reason, _LONGEST_REASON)}"


def _failures(diagnosis: Diagnosis) -> Iterator[str]:
    for failure in diagnosis.failures:
        yield from explanation(f"{failure.source} (task {failure.task_id})", failure)
    if diagnosis.failures:
        yield ""


def _agreement(found: Agreement) -> str:
    kappa = "" if found.kappa is None else f" (kappa {found.kappa:.2f})"
    return (
        f"{' and '.join(found.between)} agree on the cause of {found.same_cause} of {found.failures}{kappa}, "
        f"and on its step too for {found.same_step}"
    )
