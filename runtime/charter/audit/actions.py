"""What an alarm leads to. It is worked out from the trace, so a resumed conversation goes on up the list."""

from collections.abc import Sequence

from charter.agent.steps import Call
from charter.audit.findings import NO_VERDICT, Finding
from charter.audit.settings import Action, AuditorConfig
from charter.guided.doubts import AUDITOR
from charter.trace.calls import settled_calls
from charter.trace.events import Alarm, End, Event, UserMessage

RULE = AUDITOR
"""Stands as the rule of a write that the auditor withdrew, and as the kind of a step that it sent back."""
RETRIES = ("replan", "switch_model")

_LONGEST_QUOTE = 300


def alarms_in(events: Sequence[Event]) -> list[Alarm]:
    return [event for event in events if isinstance(event, Alarm)]


def choose(config: AuditorConfig, events: Sequence[Event], finding: Finding, *, at_write: bool) -> Action:
    if finding.source == NO_VERDICT:
        return config.on_no_verdict if at_write else "log"
    earlier = [alarm for alarm in alarms_in(events) if alarm.source != NO_VERDICT]
    action = config.on_alarm[min(len(earlier), len(config.on_alarm) - 1)]
    spent = sum(alarm.action in RETRIES for alarm in earlier) >= config.max_replans
    return "escalate" if action in RETRIES and spent else action


def alarm_for(finding: Finding, action: Action) -> Alarm:
    return Alarm(finding.step, finding.agent, finding.reason, finding.source, action, [*finding.inputs])


def feedback(alarm: Alarm, *, about_earlier_step: bool) -> str:
    if about_earlier_step:
        return (
            f"Your step was withdrawn, because an audit found an earlier mistake: {alarm.reason} "
            "What was already said or done still stands. Put it right if you can, and tell the customer."
        )
    return f"Your step was withdrawn by an audit, and nothing was changed. {alarm.reason}"


def ending(alarm: Alarm, events: Sequence[Event]) -> End | None:
    """The End that the alarm's action calls for, with a summary for the person who takes over."""
    if alarm.action not in ("escalate", "abort"):
        return None
    said = [event.text[:_LONGEST_QUOTE] for event in events if isinstance(event, UserMessage)]
    done = [
        str(Call(call.tool, call.arguments))
        for call, result, _, _ in settled_calls(events)
        if result.edits or result.requests
    ]
    lines = [
        f"Alarm: {alarm.reason}",
        *(f"The customer began: {text}" for text in said[:1]),
        *(f"The customer last said: {text}" for text in said[1:][-1:]),
        f"Already done, and not undone: {'; '.join(done)}" if done else "Nothing has been changed.",
    ]
    return End("escalated" if alarm.action == "escalate" else "aborted", "\n".join(lines))
