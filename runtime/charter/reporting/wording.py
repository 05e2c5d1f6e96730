"""The words and figures that several parts of a report share."""

from charter.fama.causes import APART, CLASSES, Cause
from charter.fama.diagnosis import EVIDENCE

MEANINGS = CLASSES | APART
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
