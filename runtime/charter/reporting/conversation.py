"""One conversation: how it was graded and why it failed, above what happened."""

import dataclasses
from collections.abc import Sequence

from charter.evaluation import Task
from charter.evaluation.report import reasons
from charter.reporting.groups import Group, ReportedConversation
from charter.reporting.markup import Content, Html, badge, counted, facts, tag
from charter.reporting.transcript import TranscriptRenderer
from charter.reporting.values import call, changes, folded
from charter.reporting.wording import OUTCOMES, as_sentence, cause_title, in_words, judge_title
from charter.trace.events import ModelCall

_TONES = {"passed": "good", "failed": "bad", "ungraded": "plain"}


def article(
    group: Group, shown: ReportedConversation, alike: Sequence[tuple[Group, ReportedConversation]]
) -> Html:
    """`alike` holds every run's conversation for the same task and trial."""
    recording, transcript = shown.recording, TranscriptRenderer(shown)
    others = [
        tag("a", f"{other.name} ({each.outcome})", href=f"#{each.id}", data_open=each.id)
        for other, each in alike
        if other is not group
    ]
    verified = ", ".join(f"{name} = {value}" for name, value in recording.trace.verified.items())
    about: list[tuple[str, Content]] = [
        ("Run", group.name if shown.trial else None),
        ("Trial", recording.trial is not None and str(recording.trial)),
        ("Id" if shown.served else "File", recording.source),
        ("Verified", verified),
        ("Cost", _cost(shown)),
        ("Same trial in", others),
    ]
    return tag(
        "article",
        tag("h3", tag("bdi", shown.title), " ", outcome_badge(shown)),
        facts(about),
        _diagnosis(shown, transcript),
        _grading(shown),
        _task(shown.trial.task) if shown.trial else None,
        transcript.requests(),
        transcript.render(),
        id=shown.id,
    )


def outcome_badge(shown: ReportedConversation) -> Content:
    if shown.served:
        return badge(*OUTCOMES[shown.served][:2])
    if shown.outcome == "ungraded":
        return None
    cause = f": {cause_title(shown.failure.verdict.cause).lower()}" if shown.failure else None
    return badge([in_words(shown.outcome), cause], _TONES[shown.outcome])


def _cost(shown: ReportedConversation) -> str:
    calls = [each for each in shown.events if isinstance(each, ModelCall)]
    counts = [count for each in calls for count in (each.prompt_tokens, each.completion_tokens)]
    tokens = [] if None in counts else [counted(sum(filter(None, counts)), "token")]
    seconds = f"{sum(each.seconds for each in calls):,.1f} s"
    return ", ".join([counted(len(calls), "model call"), *tokens, seconds]) if calls else ""


def _diagnosis(shown: ReportedConversation, transcript: TranscriptRenderer) -> Content:
    if not (failure := shown.failure):
        return None
    (judge, verdict), *others = failure.verdicts.items()
    modules = verdict.modules and f" Modules to try: {', '.join(verdict.modules)}."
    return tag(
        "div.callout.bad",
        tag("h4", f"Diagnosis: {cause_title(verdict.cause).lower()}"),
        tag("p.text", verdict.reason, " ", transcript.jump(verdict.step)),
        (
            tag("p.text", f"{cause_title(other.cause)}, by {judge_title(name)}: {other.reason}")
            for name, other in others
            if other.cause != verdict.cause
        ),
        tag("p.muted", f"By {judge_title(judge)}.", modules or None),
        len(failure.facts) > 1
        and folded("All the evidence", tag("ul", (tag("li", f) for f in failure.facts))),
    )


def _grading(shown: ReportedConversation) -> Content:
    if not shown.trial:
        return None
    result = shown.trial.result
    lines = [
        tag("li.text", as_sentence(each)) for each in reasons(dataclasses.replace(result, differences=()))
    ]
    if not (lines or result.differences):
        return None
    return tag(
        "div.grading",
        tag(
            "h4",
            "Remarks that did not decide the result" if result.passed else "How it differs from the task",
        ),
        lines and tag("ul", lines),
        changes(result.differences, {"expected": "Expected", "actual": "Got"}),
    )


def _task(task: Task) -> Content:
    wishes = [task.instruction] if task.instruction else []
    wishes += [each.say for each in task.customer.requests] if task.customer else []
    expect = task.expect
    expected = [
        *(call(*each) for each in expect.calls),
        *(f"Says “{output}”" for output in expect.outputs),
        *expect.assertions,
        *(["Hands over to a person"] if expect.handoff else []),
    ]
    return folded(
        "The task",
        (tag("p.text", each) for each in wishes),
        expected and [tag("h4", "Expected"), tag("ul", (tag("li", each) for each in expected))],
    )
