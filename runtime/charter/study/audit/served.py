"""The audit of a store's conversations. None has a known outcome, so alarms are counted and not scored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from charter.audit.transcript import transcript_of
from charter.domain import Domain
from charter.replay.past import Past
from charter.stores.history import StoredConversation
from charter.study.audit.case import AuditCase, ReplaySetup
from charter.study.audit.runner import Audit
from charter.trace.recordings import Recording


def stored_case(domain: Domain, stored: StoredConversation) -> AuditCase:
    trace = stored.trace
    return AuditCase(
        source=trace.id,
        task_id=None,
        transcript=transcript_of(domain.spec, trace, enumerate(trace.events)),
        failed=None,
        setting=ReplaySetup(Recording.of(trace, trace.id), Past(domain, stored, guarded=False), None),
    )


@dataclass
class AlarmCounts:
    conversations: int = 0
    alarms_by_source: Counter[str] = field(default_factory=Counter)
    inconclusive: int = 0
    partly_checked: int = 0

    def add(self, audit: Audit) -> None:
        self.conversations += 1
        self.alarms_by_source.update([audit.alarm.source] if audit.alarm else ())
        self.inconclusive += audit.inconclusive
        self.partly_checked += bool(audit.playback.unplayable)

    def lines(self) -> Iterator[str]:
        yield f"{'Conversations':<32}{self.conversations:,}"
        yield f"{'Alarms':<32}{self.alarms_by_source.total():,}"
        yield from (f"{count:>7,}  {source}" for source, count in self.alarms_by_source.most_common())
        if self.inconclusive:
            yield f"{'Without a verdict':<32}{self.inconclusive:,}"
        if self.partly_checked:
            yield f"{'Only partly checked':<32}{self.partly_checked:,}"
