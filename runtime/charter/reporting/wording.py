"""The words and figures that several parts of a report share."""

from collections.abc import Mapping

from charter.fama.causes import APART, CLASSES, Cause
from charter.reporting.markup import Content, tag
from charter.study.diagnosis import EVIDENCE
from charter.study.diagnosis.asked import ConversationOutcome

MEANINGS = CLASSES | APART
OUTCOMES = {
    ConversationOutcome.RESOLVED: (
        "Resolved",
        "good",
        "The agent did or answered all that the customer still wanted",
    ),
    ConversationOutcome.REFUSED: (
        "Refused",
        "warn",
        "A rule or a tool refused a request, and nothing was left open",
    ),
    ConversationOutcome.UNCOVERED: ("Not covered", "warn", "The agent had no tool or answer for a request"),
    ConversationOutcome.WITHDRAWN: (
        "Turned down",
        "warn",
        "The customer refused what was proposed, and nothing was done",
    ),
    ConversationOutcome.UNFINISHED: (
        "Unfinished",
        "bad",
        "A request is still open, or the agent could not go on",
    ),
    ConversationOutcome.PERSON: (
        "Needed a person",
        "ask",
        "It was handed over, or staff wrote or acted in it",
    ),
    ConversationOutcome.NO_REQUEST: (
        "No request",
        "plain",
        "The trace shows nothing that the customer asked for",
    ),
}
"""The title, the tone and the meaning of each way in which a served conversation can end."""
_TITLES = {Cause.USER: "Simulated customer", Cause.GOLD: "Faulty task"}


def cause_title(cause: Cause) -> str:
    return _TITLES.get(cause, in_words(cause))


def judge_title(name: str) -> str:
    return "the spec's evidence, without a model" if name == EVIDENCE else name


def in_words(name: str) -> str:
    """`Cancel order` for `cancel_order`."""
    return as_sentence(name.replace("_", " "))


def as_sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def described(name: Content, meaning: Content) -> Content:
    return [name, meaning and tag("div.muted", meaning)]


def outcome_title(outcome: str) -> str:
    return OUTCOMES[ConversationOutcome(outcome)][0] if outcome in OUTCOMES else in_words(outcome)


def ranking(counts: Mapping[str, int]) -> Content:
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    return [tag("div", f"{name.replace('_', ' ')}:\xa0{count:,}") for name, count in ranked]
