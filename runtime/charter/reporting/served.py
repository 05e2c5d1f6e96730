"""The report of served conversations: what customers asked for, and what became of it."""

from collections.abc import Iterator
from pathlib import Path

from charter.fama.causes import Cause
from charter.guided.agenda import PERSON, QUESTION
from charter.guided.catalogue import first_sentence
from charter.replay.findings import sentences_of
from charter.reporting import charts
from charter.reporting.browser import browser
from charter.reporting.groups import Group, ReportedConversation
from charter.reporting.links import count_of
from charter.reporting.markup import Content, Html, badge, counted, table, tag
from charter.reporting.page import Section, page
from charter.reporting.traffic import SAMPLE_SIZE, Phrasings, Traffic
from charter.reporting.wording import (
    MEANINGS,
    OUTCOMES,
    as_sentence,
    cause_title,
    described,
    in_words,
    ranking,
)
from charter.study.diagnosis.asked import NO_TOOL, ConversationOutcome, RequestOutcome, asked_in, outcome_of
from charter.study.diagnosis.diagnose import by_evidence
from charter.study.diagnosis.served import case_of
from charter.trace.recordings import Recording

_FATES = {
    RequestOutcome.DONE: "Done",
    RequestOutcome.BY_STAFF: "Done by staff",
    RequestOutcome.REFUSED: "Refused",
    RequestOutcome.WITHDRAWN: "Turned down",
    RequestOutcome.OPEN: "Left open",
    RequestOutcome.UNCOVERED: "Not covered",
}
_NOT_TOOLS = {
    PERSON: "Speak to a person",
    QUESTION: "Another question",
    NO_TOOL: "Something that no tool does",
}
_MOST_PHRASES_SHOWN = 10
_MOST_WORDS_SHOWN = 20
_OF_SERVED = {Cause.OTHER: "no module treats it, as with a handoff or a request that no tool covers"}


def served_page(traffic: Traffic) -> str:
    total, (first, last) = traffic.outcomes.total(), (traffic.first[:10], traffic.last[:10])
    days = f"on {first}" if first == last else f"from {first} to {last}"
    empty = traffic.empty and f" It leaves out {counted(traffic.empty, 'conversation')} with no message."
    lead = [
        tag("p.lead", f"{counted(total, 'conversation')} that began {days} (UTC)"),
        tag("p.muted", "The report was made from ", tag("bdi", traffic.name), ".", empty or None),
        bool(traffic.under_other_specs)
        and tag(
            "p.callout.warn",
            f"Another version of the spec served {traffic.under_other_specs:,} of them. ",
            "The counts are of what happened then, and the rules' sentences are today's.",
        ),
    ]
    sections = [
        Section("outcomes", "How they ended", bool(total) and _outcomes(traffic, total)),
        Section("requests", "What customers asked for", _requests(traffic)),
        Section("rules", "What the rules refused", _rules(traffic)),
        Section("uncovered", "What no tool covers", _uncovered(traffic)),
        Section("failures", "Signs of trouble", _causes(traffic)),
        Section("conversations", "Conversations", _conversations(traffic, total)),
    ]
    assets = ["runs.css", "served.css", "browser.css", "browser.js"]
    return page("Report of served conversations", traffic.domain.name, lead, sections, assets)


def _outcomes(traffic: Traffic, total: int) -> Content:
    counts, thumbs = traffic.outcomes, traffic.thumbs
    asking = total - counts[ConversationOutcome.NO_REQUEST]
    up, down = (sum(thumbs[each, side] for each in ConversationOutcome) for side in (True, False))
    of_asking = f"of the {asking:,} with a request"
    cards = [
        _card("Resolved", counts[ConversationOutcome.RESOLVED], asking, of_asking),
        _card("Needed a person", counts[ConversationOutcome.PERSON], total, f"of all {total:,}"),
        _card("Thumbs up", up, up + down, f"of the {up + down:,} that were rated"),
    ]
    rows: list[list[Content]] = [
        [
            described(title, meaning),
            tag("div.share", charts.bar(counts[each] / total, 1), count_of(counts[each], outcome=each)),
            *(f"{thumbs[each, side]:,}" for side in (True, False) if up + down),
        ]
        for each, (title, _, meaning) in OUTCOMES.items()
    ]
    head = ["Outcome", "Conversations", *(["Thumbs up", "Thumbs down"] if up + down else [])]
    note = "Each conversation is counted once. A figure's link shows the ones that are in this page's sample."
    return [tag("div.cards", cards), table("Outcomes", head, rows, "counts"), tag("p.muted", note)]


def _card(title: str, count: int, whole: int, of: str) -> Content:
    return bool(whole) and tag(
        "div.panel", tag("h3", title), tag("p.big", f"{count / whole:.0%}"), tag("p.muted", f"{count:,} {of}")
    )


def _requests(traffic: Traffic) -> Content:
    ranked = sorted(traffic.requests.items(), key=lambda each: -each[1].total())
    fates = [fate for fate in _FATES if any(counts[fate] for _, counts in ranked)]
    rows: list[list[Content]] = [
        [_request(traffic, tool), tag("b", f"{counts.total():,}"), *(_number(counts[each]) for each in fates)]
        for tool, counts in ranked
    ]
    note = (
        "A conversation can hold several requests, so these add up to more or less than the conversations. "
        "Where a model leads, a request is known only once the model calls a tool for it or declines it."
    )
    head = ["Request", "Asked", *(_FATES[each] for each in fates)]
    return rows and [table("Requests", head, rows, "counts"), tag("p.muted", note)]


def _request(traffic: Traffic, name: str) -> Content:
    if name in _NOT_TOOLS:
        return _NOT_TOOLS[name]
    tool = traffic.domain.spec.tools.get(name)
    return described(
        first_sentence(tool.offer or tool.description) if tool else in_words(name), tag("code", name)
    )


def _rules(traffic: Traffic) -> Content:
    sentences, refusals = sentences_of(traffic.domain.spec), traffic.refusals
    rows: list[list[Content]] = [
        [
            described(sentences.get(rule) or in_words(rule), tag("code", rule)),
            count_of(refusals[rule], rule=rule),
            _number(traffic.refusals_disliked[rule]),
            _number(traffic.denials[rule]),
        ]
        for rule in sorted(filter(None, traffic.denials), key=lambda e: (-refusals[e], -traffic.denials[e]))
    ]
    note = (
        "A request counts under the rule that had the last word on it. A rule can deny more often than that: "
        "one request may be tried twice, or be put right and go through. "
        "A request that its tool refused by itself is under no rule."
    )
    head = ["Rule", "Requests refused", "With a thumb down", "Denials in all"]
    return rows and [table("Rules", head, rows, "counts"), tag("p.muted", note)]


def _uncovered(traffic: Traffic) -> Content:
    uncovered = "It offered its list in vain, had no answer to the question, or said that it could not help."
    withdrawn = (
        "A request that no tool covers can be taken for the nearest one, which the customer refuses. "
        "A change of mind looks the same in the trace, so read the words."
    )
    return [
        *_phrases(traffic, traffic.uncovered, "that the agent had nothing for", uncovered),
        *_phrases(traffic, traffic.withdrawn, "that the customer turned down", withdrawn),
    ]


def _phrases(traffic: Traffic, found: Phrasings, which: str, note: str) -> Iterator[Html]:
    if not (phrases := found.requests.commonest(_MOST_PHRASES_SHOWN)):
        return
    title, has_tools = f"{counted(found.requests.total, 'request')} {which}", bool(phrases[0].tool)
    yield tag("h3", title)
    yield tag("p.muted", note)
    if words := [each for each in found.words.commonest(_MOST_WORDS_SHOWN) if each.count > 1]:
        badges = ([" ", badge([tag("bdi", each.words), f" {each.count:,}"])] for each in words)
        yield tag("p", "The words that come up most:", badges)
    head = [
        "In their words",
        *["Taken for"] * has_tools,
        "Times" if found.requests.is_complete else "At least",
    ]
    rows: list[list[Content]] = [
        [tag("q", each.words, dir="auto"), *[_request(traffic, each.tool)] * has_tools, f"{each.count:,}"]
        for each in phrases
    ]
    yield table(title, head, rows, "phrases")


def _causes(traffic: Traffic) -> Content:
    counts, votes = traffic.diagnoses.causes, traffic.diagnoses.votes
    rows: list[list[Content]] = [
        [
            described(cause_title(cause), as_sentence((MEANINGS | _OF_SERVED)[cause])),
            count_of(count, cause=cause),
        ]
        for cause, count in counts.items()
        if count
    ]
    rows += [
        [described("Modules to try", "With the conversations that each might treat"), ranking(votes)]
    ] * bool(votes)
    note = (
        "These conversations have an open or uncovered request, a refused proposal, an alarm, a handoff or a "
        "thumb down. A refusal by a rule is no trouble by itself, so the total is not that of any outcome."
    )
    return rows and [table("Classes", ["Class", "Conversations"], rows, "counts"), tag("p.muted", note)]


def _conversations(traffic: Traffic, total: int) -> Content:
    domain, shown = traffic.domain, []
    for number, stored in enumerate(traffic.sample, 1):
        trace = stored.trace
        asked = asked_in(domain.spec, trace.events)
        case = case_of(domain.spec, trace, asked)
        shown.append(
            ReportedConversation(
                f"c{number}",
                Recording.of(trace, trace.id),
                failure=by_evidence(domain, case) if case else None,
                served=outcome_of(asked, trace.events),
                began=stored.began,
            )
        )
    sampled = len(shown) < total and (
        f"This is a sample of {len(shown):,} of the {total:,} conversations: up to {SAMPLE_SIZE} of each "
        f"outcome and {SAMPLE_SIZE} with a thumb down, drawn at random. The figures above count them all."
    )
    return bool(shown) and [
        sampled and tag("p.callout.ask", sampled),
        tag("p.muted", "To keep one as a regression test, give its id to ", tag("code", "charter task"), "."),
        browser([Group(traffic.name, Path(), shown)]),
    ]


def _number(count: int) -> Content:
    return f"{count:,}" if count else tag("span.muted", "0")
