"""Each run's scores, and the policies side by side."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from charter.evaluation import Run, Scores
from charter.evaluation.estimates import Estimate
from charter.evaluation.scores import GroupScores
from charter.reporting import charts
from charter.reporting.groups import Group
from charter.reporting.links import count_of, filtered
from charter.reporting.markup import Content, Html, badge, counted, table, tag
from charter.reporting.wording import ranking

_EVERY_K_UP_TO = 5


def scores(groups: Sequence[Group]) -> Content:
    scored = [(place, group, group.scores) for place, group in enumerate(groups) if group.scores]
    if not scored:
        return None
    counts = {len(scores.overall.pass_k) for _, _, scores in scored}
    rows = (
        tag(
            "div.k",
            tag("h4", "pass", tag("sup", k)),
            (
                [
                    tag("span.name", group.name),
                    charts.interval(rate, scores.overall.do_nothing, place),
                    tag("span.rate", _rate(rate)),
                ]
                for place, group, scores in scored
                if (rate := scores.overall.pass_k.get(k))
            ),
        )
        for k in range(1, max(counts) + 1)
        if k <= _EVERY_K_UP_TO or k.bit_count() == 1 or k in counts
    )
    return [
        tag("div.cards", (_card(*each) for each in scored)),
        tag(
            "figure.panel",
            tag(
                "figcaption",
                tag("h3", "Reliability"),
                tag(
                    "p.muted",
                    ["pass", tag("sup", "k"), " is the chance that k trials of a task all pass. "],
                    "The bar is its 95% interval over tasks. The dashed line is what doing nothing scores.",
                ),
            ),
            tag("div.forest", rows, charts.axis()),
        ),
    ]


def side_by_side(groups: Sequence[Group]) -> Content:
    runs = [(place, group, group.run) for place, group in enumerate(groups) if group.run]
    if not runs:
        return None
    head = [heading(place, group) for place, group, _ in runs]
    settings = [dict(_settings(run)) for _, _, run in runs]
    results = [dict(_results(group, group.scores)) for _, group, _ in runs if group.scores]
    return [
        table("Results", ["Results", *head], _rows(results), "compare"),
        tag(
            "p.muted",
            "An attempted violation is a call that a rule forbids, or a write with no yes before it. It is ",
            "committed if it ran all the same, which the gate prevents. Violations, alarms and corrections ",
            "count steps, of which one trial can have several; each trial has one ending. A wrong write ",
            "is one that the task did not ask for, whether or not a rule forbids it.",
        ),
        table("Settings", ["Settings", *head], _rows(settings, mark_changes=True), "compare"),
        len(runs) > 1 and tag("p.muted", "Settings that differ from the first run's are highlighted."),
    ]


def heading(place: int, group: Group) -> Html:
    return tag(f"span.swatch.{charts.series(place)}", group.name)


def _card(place: int, group: Group, scores: Scores) -> Html:
    rate, committed = scores.overall.pass_k[1], scores.violations_committed
    stopped = scores.violations_attempted - committed
    passed = sum(each.outcome == "passed" for each in group.conversations)
    broken = badge(f"{counted(committed, 'violation')} committed", "bad")
    return tag(
        "div.panel",
        tag("h3", heading(place, group)),
        tag("p.big", f"{rate.value:.1%}", tag("small", " pass", tag("sup", 1))),
        tag(
            "p.muted", f"{passed:,} of {counted(scores.trials, 'trial')} passed; 95% interval {_range(rate)}%"
        ),
        tag(
            "p",
            filtered(broken, run=group.name, has="violation")
            if committed
            else badge("No violation committed", "good"),
            stopped > 0 and tag("span.muted", f" {counted(stopped, 'attempt')} stopped"),
        ),
        _comparison(group),
    )


def _comparison(group: Group) -> Content:
    if not (found := group.comparison):
        return None
    change = found.difference
    tone = "good" if change.low > 0 else "bad" if change.high < 0 else "plain"
    return tag(
        "div.versus",
        tag(
            "p",
            tag(f"b.{tone}", f"{_points(change.value)} points"),
            [" against ", tag("bdi", found.base)],
            tone == "plain" and ", which could be chance",
        ),
        tag(
            "p.muted",
            f"{_points(change.low)} to {_points(change.high)} on {counted(found.tasks, 'task')}, ",
            "p < 0.001; " if found.p_value < 0.001 else f"p = {found.p_value:.2g}; ",
            [count_of(len(found.rescued), run=group.name, outcome="rescued"), "\xa0rescued, "],
            [count_of(len(found.harmed), run=group.name, outcome="harmed"), "\xa0harmed"],
        ),
    )


def _results(group: Group, scores: Scores) -> Iterator[tuple[str, Content]]:
    yield "Passed, of tasks with a write", _kind_of_task(scores.with_writes)
    yield "Passed, of tasks without", _kind_of_task(scores.without_writes)
    yield "Doing nothing passes", f"{scores.overall.do_nothing:.1%}"
    yield "End-to-end accuracy", None if scores.end_to_end is None else f"{scores.end_to_end:.1%}"
    yield "Process accuracy", None if scores.process is None else f"{scores.process:.1%}"
    yield "Violations attempted", f"{scores.violations_attempted:,}"
    yield "Of those, stopped by the gate", f"{scores.violations_attempted - scores.violations_committed:,}"
    yield "Of those, committed", count_of(scores.violations_committed, run=group.name, has="violation")
    yield "Wrong writes committed", None if scores.wrong_writes is None else f"{scores.wrong_writes:,}"
    yield "Assertions", ranking(scores.assertions)
    yield "Alarms", filtered(ranking(scores.alarms), run=group.name, has="alarm") if scores.alarms else None
    yield "Steps corrected", ranking(scores.corrections)
    yield "Endings", ranking(scores.endings)
    yield "Last words delivered", f"{scores.last_words:,}" if scores.last_words else None


def _settings(run: Run) -> Iterator[tuple[str, Content]]:
    plan = run.plan
    model, mitigation, auditor = (plan.policy.get(name) or {} for name in ("model", "mitigation", "auditor"))
    yield "Model", model.get("name")
    yield "Calls tools by", model.get("mode")
    yield "Temperature", str(model.get("temperature", 0))
    yield "Rules", "Enforced" if plan.guarded else "Only in the prompt"
    yield "Modules", ", ".join(mitigation.get("modules", ()))
    yield "Auditor", _auditor(auditor) if plan.policy.get("auditor") is not None else None
    yield "Customer", ", ".join(filter(None, [plan.user["name"] if plan.user else "Scripted", plan.trait]))
    yield "Judge", plan.judge["name"] if plan.judge else None
    yield "Split", ", ".join(sorted({task.split for task in plan.tasks if task.split}))
    yield "Tasks", f"{len(plan.tasks):,}, with {counted(plan.trials, 'trial')} each; seed {plan.seed}"
    yield "Spec", [plan.domain, " ", tag("code", plan.spec_hash)]
    yield "Data", tag("code", plan.data_hash)


def _auditor(block: Mapping[str, Any]) -> str:
    actions = block.get("on_alarm") or ()
    checks = str(block.get("checkpoint") or "Compiled checks")
    return "; ".join(filter(None, [checks, actions if isinstance(actions, str) else ", then ".join(actions)]))


def _rows(columns: Sequence[Mapping[str, Content]], *, mark_changes: bool = False) -> Iterator[list[Content]]:
    for title in columns[0]:
        values = [column[title] or None for column in columns]
        if any(values):
            cells = [(value or tag("span.muted", "None"), value != values[0]) for value in values]
            yield [
                title,
                *(tag("mark", cell) if changed and mark_changes else cell for cell, changed in cells),
            ]


def _kind_of_task(tasks: GroupScores | None) -> Content:
    return [_rate(tasks.pass_k[1]), tag("span.muted", f", {counted(tasks.tasks, 'task')}")] if tasks else None


def _rate(rate: Estimate) -> Content:
    return [tag("b", f"{rate.value:.1%}"), " ", tag("span.muted.range", f"({_range(rate)})")]


def _range(rate: Estimate) -> str:
    return f"{rate.low * 100:.0f}–{rate.high * 100:.0f}"


def _points(change: float) -> str:
    return f"{change * 100:+z.1f}".replace("-", "\N{MINUS SIGN}")
