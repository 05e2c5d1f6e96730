"""Replays, as JSON and as text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from charter.base.text import printable
from charter.replay.findings import Replay, sentences_of
from charter_dsl import Spec

_MAX_DIFFERENCES = 3


def to_json(replays: Sequence[Replay]) -> dict[str, Any]:
    return {"conversations": [_conversation(each) for each in replays], "summary": summarise(replays)}


def summarise(replays: Sequence[Replay]) -> dict[str, Any]:
    denied = [call for each in replays for call in each.denied]
    compared = [each for each in replays if None not in (each.reward, each.recording.reward)]
    rewarded = [each for each in replays if each.recording.reward == 1]
    failed = [each for each in replays if each.recording.reward not in (None, 1)]
    return {
        "conversations": len(replays),
        "calls": sum(each.calls for each in replays),
        "mismatches": sum(len(each.mismatches) for each in replays),
        "rewards_compared": len(compared),
        "rewards_matching": sum(not each.reward_differs for each in compared),
        "denied": len(denied),
        "denied_writes": sum(call.writes for call in denied),
        "denied_by_rule": dict(Counter(call.rule for call in denied).most_common()),
        "unconfirmed": sum(len(each.unconfirmed) for each in replays),
        "rewarded": len(rewarded),
        "rewarded_stopped": sum(map(_is_stopped, rewarded)),
        "failed": len(failed),
        "failed_stopped": sum(map(_is_stopped, failed)),
    }


def to_text(replays: Sequence[Replay], spec: Spec) -> str:
    parts = [_findings(each) for each in replays if each.has_findings] + [_totals(summarise(replays), spec)]
    # Recordings are other people's text, and must not drive the terminal.
    return "\n\n".join("\n".join(map(printable, part)) for part in parts)


def _conversation(replay: Replay) -> dict[str, Any]:
    recording, grade = replay.recording, replay.grade
    return {
        "source": recording.source,
        "task_id": recording.task_id,
        "trial": recording.trial,
        "recorded_reward": recording.reward,
        "reward": replay.reward,
        "calls": replay.calls,
        "mismatches": [asdict(each) for each in replay.mismatches],
        "denied": [asdict(each) for each in replay.denied],
        "unconfirmed": [asdict(each) for each in replay.unconfirmed],
        "differences": grade.differences if grade else [],
        "missing_outputs": grade.missing_outputs if grade else [],
    }


def _is_stopped(replay: Replay) -> bool:
    return any(call.writes for call in replay.denied)


def _findings(replay: Replay) -> Iterator[str]:
    recording, grade = replay.recording, replay.grade
    facts = {"task": recording.task_id, "trial": recording.trial, "reward": recording.reward}
    known = ", ".join(f"{name} {value}" for name, value in facts.items() if value is not None)
    yield f"{recording.source} ({known})" if known else recording.source
    calls = [
        *((each.step, each.tool, f"denied by {each.rule}") for each in replay.denied),
        *((each.step, each.tool, "no yes from the customer") for each in replay.unconfirmed),
        *((each.step, each.tool, f"mismatch: {each.detail}") for each in replay.mismatches),
    ]
    for step, tool, finding in sorted(calls):
        yield f"  step {step:<3} {tool}: {finding}"
    if grade and replay.reward_differs:
        yield f"  graded {grade.reward} here"
        for difference in grade.differences[:_MAX_DIFFERENCES]:
            yield f"    {'.'.join(filter(None, difference['path']))} is not as the task's calls leave it"
        for output in grade.missing_outputs:
            yield f'    the agent never said "{output}"'


def _totals(summary: dict[str, Any], spec: Spec) -> Iterator[str]:
    rows = [
        ("Conversations", "{conversations}", True),
        ("Calls", "{calls}", True),
        ("Results unlike the recording", "{mismatches}", True),
        ("Rewards as recorded", "{rewards_matching} of {rewards_compared}", summary["rewards_compared"]),
        ("Writes with no yes before them", "{unconfirmed}", True),
        ("Failed, with a write denied", "{failed_stopped} of {failed}", summary["failed"]),
        ("Rewarded, with a write denied", "{rewarded_stopped} of {rewarded}", summary["rewarded"]),
        ("Calls denied", "{denied} (writes: {denied_writes})", True),
    ]
    for label, figures, shown in rows:
        if shown:
            yield f"{label:<32}{figures.format_map(summary)}"
    sentences = sentences_of(spec)
    for rule, count in summary["denied_by_rule"].items():
        yield f"{count:>5}  {rule}: {sentences.get(rule, '')}".removesuffix(": ")
