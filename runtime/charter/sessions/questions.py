"""Step 4 of the gate: the question for some prepared calls, and whether an answer to it still stands."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from charter.sessions.prepare import Prepared
from charter.trace.events import Question
from charter_dsl.clock import DATE_PATTERN, DATETIME_PATTERN, Zone, is_datetime
from charter_dsl.values import Value

_STAMP = re.compile(f"({DATETIME_PATTERN}|{DATE_PATTERN})")
# Terminal escapes and direction overrides would let an argument disguise the question that it is part of.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def question_for(calls: Sequence[Prepared], now: str) -> Question | None:
    texts = [_INVISIBLE.sub(" ", each.question) for each in calls if each.question is not None]
    if not texts:
        return None
    if len(texts) > 1:
        texts = [f"{number}. " + text.replace("\n", "\n   ") for number, text in enumerate(texts, 1)]
    return Question(
        call_ids=[each.call.id for each in calls],
        text="\n".join(texts),
        edits=[edit for each in calls for edit in each.result.edits],
        generated_ids=[generated for each in calls for generated in each.generated_ids],
        real_time=datetime.now(UTC).isoformat(timespec="seconds"),
        requests=[request for each in calls for request in each.result.requests],
        at=now,
    )


def has_lapsed(question: Question, now: str, zone: Zone, limit: timedelta) -> bool:
    by_session = zone.instant(now) - zone.instant(question.at)
    by_real_time = datetime.now(UTC) - zone.instant(question.real_time) if question.real_time else timedelta()
    return max(abs(by_session), by_real_time) > limit


def is_same_question(agreed: Question, fresh: Question, zone: Zone) -> bool:
    """True if they differ only in time stamps, and in ids that were generated and not shown."""
    if len(agreed.generated_ids) != len(fresh.generated_ids):
        return False
    ids = dict(zip(agreed.generated_ids, fresh.generated_ids, strict=True))
    days = tuple(zone.local(each.at).date().isoformat() for each in (agreed, fresh))
    elapsed = zone.instant(fresh.at) - zone.instant(agreed.at)

    def same_stamp(old: str, new: str) -> bool:
        moved = is_datetime(old) and is_datetime(new) and zone.instant(new) - zone.instant(old) == elapsed
        return moved or (old, new) == days

    def same(old: Value, new: Value) -> bool:
        if isinstance(old, dict) and isinstance(new, dict):
            return same([*old.items()], [*new.items()])
        if isinstance(old, list | tuple) and isinstance(new, list | tuple):
            return len(old) == len(new) and all(map(same, old, new))
        if old == new or not (isinstance(old, str) and isinstance(new, str)):
            return bool(old == new)
        olds, news = _STAMP.split(old), _STAMP.split(new)
        restamped = len(olds) == len(news) and all(
            a == b or same_stamp(a, b) for a, b in zip(olds, news, strict=True)
        )
        return restamped or ids.get(old) == new

    return same([agreed.text, agreed.edits, agreed.requests], [fresh.text, fresh.edits, fresh.requests])
