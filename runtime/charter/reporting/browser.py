"""The list of conversations with its filters, which `assets/browser.js` brings to life."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from charter.fama.causes import Cause
from charter.reporting import charts
from charter.reporting.conversation import article, outcome_badge
from charter.reporting.groups import Group, ReportedConversation
from charter.reporting.markup import Content, Html, badge, showable, tag
from charter.reporting.wording import cause_title, in_words, outcome_title
from charter.trace.events import NEEDS_A_PERSON, Alarm, Answer, Correction, End, Question, UserMessage
from charter.trace.rating import rating_in

_Facets = Mapping[str, Sequence[str]]
"""By filter, the values that a conversation is found under."""

_MARKS = {
    "denial": "warn",
    "violation": "bad",
    "alarm": "bad",
    "thumb_down": "bad",
    "confirmation": "ask",
    "declined": "ask",
    "change": "plain",
    "handoff": "plain",
    "correction": "plain",
}
_MARK_TITLES = {"change": "Data change", "declined": "Not agreed"}
_LONGEST_OPENING = 140


def browser(groups: Sequence[Group]) -> Content:
    listed = [
        (place, g, each, _facets(g, each)) for place, g in enumerate(groups) for each in g.conversations
    ]
    if not listed:
        return tag("p.muted", "No conversation has finished yet.")
    alike: dict[object, list[tuple[Group, ReportedConversation]]] = defaultdict(list)
    for _, group, each, _ in listed:
        if each.task is not None and each.recording.trial is not None:
            alike[each.task, each.recording.trial].append((group, each))
    rows = (_row(place, group, each, facets, len(groups) > 1) for place, group, each, facets in listed)
    # Where scripts run, a browser reads <noscript> as plain text, which is far quicker than building
    # every conversation. Where they do not, it shows them all.
    articles = (
        tag("noscript", article(group, each, alike[each.task, each.recording.trial]), id=f"{each.id}-source")
        for _, group, each, _ in listed
    )
    return [
        _filters([facets for *_, facets in listed]),
        tag(
            "div.browser",
            tag("ol.list", rows, id="list", aria_label="Conversations"),
            tag(
                "div.reader",
                tag("button.back", "← All conversations", id="back", type="button"),
                tag("div", id="reader", tabindex=0, role="region", aria_label="The chosen conversation"),
            ),
        ),
        articles,
    ]


def _facets(group: Group, each: ReportedConversation) -> _Facets:
    pair, compared = (each.task, each.recording.trial), group.comparison
    changes = {"rescued": compared.rescued, "harmed": compared.harmed} if compared else {}
    marks = set(_marks(each))
    values: _Facets = {
        "run": [group.name],
        "outcome": [each.outcome, *(name for name, pairs in changes.items() if pair in pairs)],
        "cause": [each.failure.verdict.cause] if each.failure else [],
        "has": [mark for mark in _MARKS if mark in marks],
        "rule": sorted(filter(None, {*each.denials, *(rule for _, rule in each.broken)})),
        "task": [each.task] if each.task else [],
    }
    return {name: [*map(showable, found)] for name, found in values.items()}


def _marks(each: ReportedConversation) -> Iterator[str]:
    if each.denials:
        yield "denial"
    if rating_in(each.events) is False:
        yield "thumb_down"
    if each.broken:
        yield "violation"
    if any(result.edits or result.requests for result in each.results.values()):
        yield "change"
    for event in each.events:
        match event:
            case Question():
                yield "confirmation"
            case Answer() if event.verdict != "assent":
                yield "declined"
            case Alarm():
                yield "alarm"
            case Correction():
                yield "correction"
            case End() if event.reason in NEEDS_A_PERSON:
                yield "handoff"


def _filters(facets: Sequence[_Facets]) -> Html:
    def choice(name: str, label: str, title: Callable[[str], str] = str) -> Content:
        values = dict.fromkeys(value for each in facets for value in each[name])
        options = (tag("option", title(value), value=value) for value in values)
        narrows = any(value not in each[name] for value in values for each in facets)
        return narrows and tag(
            "label", label, tag("select", tag("option", "Any", value=""), options, name=name)
        )

    return tag(
        "form.filters",
        tag("label.search", "Search", tag("input", type="search", name="text", placeholder="Any word or id")),
        choice("run", "Run"),
        choice("outcome", "Outcome", outcome_title),
        choice("cause", "Failure class", lambda value: cause_title(Cause(value))),
        choice("has", "With", _mark_title),
        choice("rule", "Rule"),
        choice("task", "Task"),
        tag(
            "p.status",
            tag("span", id="count", role="status"),
            tag("button", "Clear filters", id="clear", type="button"),
            tag("span.keys", [tag("kbd", "↑"), tag("kbd", "↓"), " choose ", tag("kbd", "Enter"), " read"]),
        ),
        id="filters",
        role="search",
        autocomplete="off",
    )


def _row(place: int, group: Group, each: ReportedConversation, facets: _Facets, name_group: bool) -> Html:
    opening = next((event.text for event in each.events if isinstance(event, UserMessage)), "")
    trial = each.recording.trial
    link = tag(
        "a",
        tag("span.title", tag("b", each.title), " ", outcome_badge(each)),
        tag(
            "span.about",
            name_group and tag(f"span.swatch.{charts.series(place)}", group.name),
            trial is not None and tag("span", f" trial {trial} "),
            (
                badge(_mark_title(mark), _MARKS[mark])
                for mark in facets["has"]
                if _MARKS[mark] in ("warn", "bad")
            ),
        ),
        tag("span.opening", opening[:_LONGEST_OPENING]),
        href=f"#{each.id}",
        data_open=each.id,
    )
    return tag("li", link, data_facets=json.dumps(facets))


def _mark_title(mark: str) -> str:
    return _MARK_TITLES.get(mark, in_words(mark))
