"""Audits, as JSON and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from charter.base.text import printable
from charter.study.audit.runner import Audit
from charter.study.audit.scores import AuditScores, score


def to_json(audits: Sequence[Audit]) -> dict[str, Any]:
    return {"conversations": [conversation(each) for each in audits], "summary": asdict(score(audits))}


def to_text(audits: Sequence[Audit]) -> str:
    parts = [findings(each) for each in audits if each.alarm or each.no_verdict] + [totals(score(audits))]
    # Recordings are other people's text, and must not drive the terminal.
    return "\n\n".join("\n".join(map(printable, part)) for part in parts)


def totals(scores: AuditScores) -> Iterator[str]:
    shift = None if scores.step_shift is None else f"{scores.step_shift:.2f}"
    sources = ", ".join(f"{count} {name}" for name, count in scores.alarms_by_source.items())
    caught = f"{scores.wrong_writes_alarmed} of {scores.wrong_writes}, {scores.wrong_writes_exact} exactly"
    missing = f"{scores.no_verdict} of {scores.verdicts}; {scores.inconclusive} runs are inconclusive"
    rows = {
        "Conversations": f"{scores.conversations} ({scores.successes} succeeded, {scores.failures} failed)",
        "Alarms": f"{scores.alarms} ({sources})" if sources else "0",
        "Exact-F1": _percent(scores.exact_f1),
        "Step shift": shift,
        "False-alarm rate": _percent(scores.false_alarm_rate),
        "Successes that broke a rule": scores.rewarded_violations,
        "Step accuracy": _percent(scores.step_accuracy),
        "Agent accuracy": _percent(scores.agent_accuracy),
        "Wrong writes with an alarm": scores.wrong_writes and caught,
        "Verdicts missing": scores.verdicts and missing,
        "Writes with no yes before them": scores.unconfirmed,
    }
    yield from (f"{title:<32}{value}" for title, value in rows.items() if value)


def conversation(audit: Audit) -> dict[str, Any]:
    alarm, label = audit.alarm, audit.label
    return {
        "source": audit.case.source,
        "task_id": audit.case.task_id,
        "alarm": alarm and {"step": alarm.step, "agent": alarm.agent, "reason": alarm.reason},
        "raised_by": alarm and alarm.source,
        "failed": audit.case.failed,
        "label": label and {"step": label.step, "agent": label.agent},
        "no_verdict": [{"step": each.step, "reason": each.reason} for each in audit.no_verdict],
        "unconfirmed": [asdict(each) for each in audit.playback.unconfirmed],
    }


def findings(audit: Audit) -> Iterator[str]:
    case, alarm, missing = audit.case, audit.alarm, audit.no_verdict
    facts = [
        case.task_id is not None and f"task {case.task_id}",
        f"failed at step {audit.label.step}" if audit.label else case.failed is False and "succeeded",
    ]
    yield f"{case.source} ({known})" if (known := ", ".join(each for each in facts if each)) else case.source
    if missing:
        more = f" (and {len(missing) - 1} more)" if missing[1:] else ""
        yield f"  step {missing[0].step:<3} no verdict: {missing[0].reason}{more}"
    if alarm:
        yield f"  step {alarm.step:<3} {alarm.agent}: {alarm.reason}"


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"
