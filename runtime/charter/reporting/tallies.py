"""Tables with a column for each run: failure classes, rules, cost and tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from charter.evaluation.results import UNCONFIRMED
from charter.evaluation.scores import Cost, costs
from charter.fama.causes import CLASSES, Cause
from charter.replay.findings import sentences_of
from charter.reporting import charts
from charter.reporting.groups import Group
from charter.reporting.links import count_of, filtered
from charter.reporting.markup import Content, Html, counted, table, tag
from charter.reporting.scoreboard import heading
from charter.reporting.wording import (
    MEANINGS,
    as_sentence,
    cause_title,
    described,
    in_words,
    judge_title,
    ranking,
)
from charter.trace.events import ModelCall, Screened

_MOST_OPEN_TASKS = 12
_MOST_MARKS = 10


def causes(groups: Sequence[Group]) -> Content:
    failures = [[each.failure for each in group.failures if each.failure] for group in groups]
    counts = [Counter(each.verdict.cause for each in column) for column in failures]
    if not any(counts):
        return None
    most = max(count for column in counts for count in column.values())

    def cell(place: int, cause: Cause) -> Html:
        count = counts[place][cause]
        link = count_of(count, run=groups[place].name, cause=cause)
        return tag("div.measure", link, charts.bar(count / most, place))

    rows: list[list[Content]] = [
        [
            described(cause_title(cause), as_sentence(MEANINGS[cause])),
            *(cell(place, cause) for place in range(len(groups))),
        ]
        for cause in Cause
        if cause in CLASSES or any(column[cause] for column in counts)
    ]
    votes = [Counter(name for each in column for name in each.verdict.modules) for column in failures]
    if any(votes):
        rows.append(
            [described("Modules to try", "With the failures that each might treat"), *map(ranking, votes)]
        )
    judges = dict.fromkeys(next(iter(each.verdicts)) for column in failures for each in column)
    return [
        _by_run("Class", groups, rows),
        tag("p.muted", f"Each failure has one class. Diagnosed by {'; '.join(map(judge_title, judges))}."),
    ]


def rules(groups: Sequence[Group]) -> Content:
    denied = [Counter(rule for each in group.conversations for rule in each.denials) for group in groups]
    broken = [Counter(rule for each in group.conversations for _, rule in each.broken) for group in groups]
    sentences = {UNCONFIRMED: "A write needs the customer's yes."}
    for spec in (group.domain.spec for group in groups if group.domain):
        sentences |= sentences_of(spec)

    def cell(place: int, rule: str) -> Html:
        stopped, ran = denied[place][rule], broken[place][rule]
        words = [stopped and f"{stopped:,} stopped", ran and tag("b.bad", f"{ran:,} committed")]
        if not any(words):
            return tag("span.muted", "0")
        return filtered([tag("div", each) for each in words if each], run=groups[place].name, rule=rule)

    rows = [
        [described(tag("code", rule), sentences.get(rule)), *(cell(i, rule) for i in range(len(groups)))]
        for rule, _ in sum([*denied, *broken], Counter()).most_common()
        if rule
    ]
    return rows and [
        _by_run("Rule", groups, rows),
        tag(
            "p.muted",
            "A stopped call changed nothing. A committed violation broke the rule and ran. ",
            "These count calls, so a link can list fewer conversations than its figure.",
        ),
        map(_other_stops, groups),
    ]


def _other_stops(group: Group) -> Content:
    """Why the column adds up to more than the run's stopped violations, if it does."""
    if not (scores := group.scores):
        return None
    stops = sum(len(each.denials) for each in group.conversations)
    screened = sum(isinstance(event, Screened) for each in group.conversations for event in each.events)
    violations = scores.violations_attempted - scores.violations_committed
    others = [
        (screened, "guided mode refused {:,} before any call"),
        (stops - screened - violations, "the auditor or the runtime, and no rule of the spec, stopped {:,}"),
    ]
    reasons = [reason.format(count) for count, reason in others if count > 0]
    return reasons and tag(
        "p.muted",
        tag("b", group.name),
        f": of its {counted(stops, 'stop')}, {violations:,} count as attempted violations; ",
        f"{'; '.join(reasons)}.",
    )


def cost(groups: Sequence[Group]) -> Content:
    spent = [
        costs(event for each in group.conversations for event in each.events if isinstance(event, ModelCall))
        for group in groups
    ]
    if not any(spent):
        return None
    sizes = [len(group.conversations) for group in groups]
    most = max(
        _tokens(each) / size for column, size in zip(spent, sizes, strict=True) for each in column.values()
    )

    def cell(place: int, role: str) -> Content:
        if not (found := spent[place].get(role)):
            return tag("span.muted", "None")
        size = sizes[place]
        read, cached, written = (
            "unknown" if count is None else f"{count / size:,.0f}"
            for count in (found.prompt_tokens, found.cached_tokens, found.completion_tokens)
        )
        return [
            tag("div", tag("b", read), " in, ", tag("b", written), " out"),
            charts.bar(_tokens(found) / size / (most or 1), place),
            tag(
                "div.muted",
                f"{found.calls / size:.1f} calls, {found.seconds / size:,.1f}\xa0s",
                bool(found.cached_tokens) and f"; {cached} of the input cached",
            ),
        ]

    roles = dict.fromkeys(role for column in spent for role in column)
    rows = ([in_words(role), *(cell(place, role) for place in range(len(groups)))] for role in roles)
    return [
        _by_run("Tokens per conversation", groups, rows),
        tag("p.muted", "Means, by the model's role. Seconds include waiting in a batch."),
    ]


def tasks(groups: Sequence[Group]) -> Content:
    passes: dict[str, list[list[bool]]] = defaultdict(lambda: [[] for _ in groups])
    for place, group in enumerate(groups):
        for each in group.conversations:
            if each.task is not None and each.outcome != "ungraded":
                passes[each.task][place].append(each.outcome == "passed")

    def cell(task: str, group: Group, trials: Sequence[bool]) -> Content:
        marks = len(trials) <= _MOST_MARKS and charts.marks(trials)
        score = [marks, f"{sum(trials)} of {len(trials)}"]
        return filtered(score, run=group.name, task=task) if trials else tag("span.muted", "Not run")

    rows = [
        [
            filtered(task, task=task),
            *(cell(task, group, trials) for group, trials in zip(groups, passes[task], strict=True)),
        ]
        for task in sorted(passes, key=lambda task: fmean(each for run in passes[task] for each in run))
    ]
    return rows and tag(
        "details.tasks",
        tag("summary", f"Trials passed on {counted(len(rows), 'task')}, hardest first"),
        _by_run("Task", groups, rows),
        open=len(rows) <= _MOST_OPEN_TASKS,
    )


def _by_run(title: str, groups: Sequence[Group], rows: Iterable[Sequence[Content]]) -> Html:
    return table(title, [title, *(heading(*each) for each in enumerate(groups))], rows, "compare")


def _tokens(spent: Cost) -> int:
    return (spent.prompt_tokens or 0) + (spent.completion_tokens or 0)
