"""AgentForesight's metrics. Shares run from 0 to 1, and are None where there is nothing to divide by."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from charter.audit.findings import BROKEN_RULE
from charter.study.audit.runner import Audit


@dataclass(frozen=True, kw_only=True)
class AuditScores:
    conversations: int
    successes: int
    failures: int
    alarms: int
    false_alarms: int
    """Successes with an alarm, other than those in `rewarded_violations`."""
    rewarded_violations: int
    """Successes whose alarm is for a rule that they did break. They count in none of the shares."""
    exact: int
    """Failures whose alarm names the labelled step."""
    exact_f1: float | None
    step_shift: float | None
    false_alarm_rate: float | None
    """Among the successes that were not inconclusive."""
    step_accuracy: float | None
    agent_accuracy: float | None
    wrong_writes: int
    """Failures that hold a write which the gold does not."""
    wrong_writes_alarmed: int
    wrong_writes_exact: int
    alarms_by_source: Mapping[str, int]
    verdicts: int
    no_verdict: int
    inconclusive: int
    """Runs with no alarm, on which some verdict is missing. They are not counted as safe."""
    unconfirmed: int
    unplayable: int


def score(audits: Sequence[Audit]) -> AuditScores:
    successes = [each for each in audits if each.case.failed is False]
    failures = [each for each in audits if each.label]
    pairs = [(each.alarm, each.label) for each in audits if each.alarm and each.label]
    lawful = [each for each in successes if not (each.alarm and each.alarm.source == BROKEN_RULE)]
    false_alarms = sum(each.alarm is not None for each in lawful)
    exact = sum(map(_is_exact, failures))
    wrong_writes = [each for each in failures if each.has_wrong_write]
    return AuditScores(
        conversations=len(audits),
        successes=len(successes),
        failures=len(failures),
        alarms=sum(each.alarm is not None for each in audits),
        false_alarms=false_alarms,
        rewarded_violations=len(successes) - len(lawful),
        exact=exact,
        # 2PR / (P + R), with every other alarm a false positive and every other failure a false negative.
        exact_f1=_share(2 * exact, len(pairs) + false_alarms + len(failures)) if failures else None,
        step_shift=_share(sum(abs(alarm.step - label.step) for alarm, label in pairs), len(pairs)),
        false_alarm_rate=_share(false_alarms, sum(not each.inconclusive for each in lawful)),
        step_accuracy=_share(exact, len(failures)),
        agent_accuracy=_share(sum(same_agent(a.agent, b.agent) for a, b in pairs), len(failures)),
        wrong_writes=len(wrong_writes),
        wrong_writes_alarmed=sum(each.alarm is not None for each in wrong_writes),
        wrong_writes_exact=sum(map(_is_exact, wrong_writes)),
        alarms_by_source=dict(Counter(each.alarm.source for each in audits if each.alarm).most_common()),
        verdicts=sum(each.verdicts for each in audits),
        no_verdict=sum(len(each.no_verdict) for each in audits),
        inconclusive=sum(each.inconclusive for each in audits),
        unconfirmed=sum(len(each.playback.unconfirmed) for each in audits),
        unplayable=sum(each.playback.unplayable for each in audits),
    )


def same_agent(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def _is_exact(audit: Audit) -> bool:
    return bool(audit.alarm and audit.label and audit.alarm.step == audit.label.step)


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
