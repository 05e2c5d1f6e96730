"""What a run's failures teach: worked examples, customers' own wordings, and how readily to ask."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from charter.agent.steps import Call
from charter.fama.causes import CLASSES, Cause
from charter.guided.catalogue import catalogue_of
from charter.guided.matching import sentences
from charter.study.diagnosis import Diagnosis
from charter.study.diagnosis.cases import Batch, FailedConversation
from charter.trace.agenda import requests_in
from charter.trace.calls import settled_calls
from charter.trace.index import customer_messages
from charter.wording import Mentions, language_for
from charter_dsl import Spec

# Each is in every prompt, so they must stay a small part of it.
_MOST_EXAMPLES = 2
_MOST_WORDINGS = 3
_LONGEST = 160


class _Miss(NamedTuple):
    case: FailedConversation
    call: Call
    """An expected write that was never made."""


def lessons_from(batch: Batch, diagnosis: Diagnosis, *, leads: bool, reads: bool) -> dict[str, Any]:
    """Members of a `mitigation` block. The model `leads`, or `reads` messages into an agenda, or both."""
    spec = batch.domain.spec
    causes = {each.source: each.verdict.cause for each in diagnosis.failures}
    cases = [case for case in batch.cases if causes[case.source] in CLASSES]
    misses = [miss for case in cases for miss in _misses(spec, case)]
    lessons = {
        "examples": _examples(spec, misses) if leads else None,
        "wordings": _wordings(spec, misses) if reads else None,
        "asks": _asks([(case, causes[case.source]) for case in cases]) if reads else None,
    }
    return {name: value for name, value in lessons.items() if value}


def _misses(spec: Spec, case: FailedConversation) -> Iterator[_Miss]:
    changes = {tool.name for tool in catalogue_of(spec).changes}
    made = [(each.call.tool, each.call.arguments) for each in settled_calls(case.events) if each.result.edits]
    for tool, arguments in case.key.task.expect.calls:
        if tool in changes and (tool, arguments) not in made:
            yield _Miss(case, Call(tool, arguments))


def _examples(spec: Spec, misses: Sequence[_Miss]) -> list[dict[str, Any]]:
    """One for each of the tools that were missed most often."""
    found: dict[str, dict[str, Any]] = {}
    tools = [miss.call.tool for miss in misses]
    for miss in sorted(misses, key=lambda each: -tools.count(each.call.tool)):
        messages = customer_messages(miss.case.events)
        if words := _asking_for(spec, miss.call, messages):
            example = {"customer": words, "tool": miss.call.tool, "arguments": dict(miss.call.arguments)}
            found.setdefault(miss.call.tool, example)
    return list(found.values())[:_MOST_EXAMPLES]


def _wordings(spec: Spec, misses: Sequence[_Miss]) -> dict[str, list[str]]:
    """The sentences that asked for a tool, where no request for it reached the agenda."""
    catalogue, found = catalogue_of(spec), dict[str, list[str]]()
    for case, call in misses:
        items = [each.item for each in requests_in(case.events)]
        twins = {tool.name for tool in catalogue.twins(spec.tools[call.tool])}
        if any(item.tool in twins for item in items):
            continue
        expected = {tool for tool, _ in case.key.task.expect.calls}
        taken = {words for item in items if item.tool in expected for words in item.words}
        strays = [item for item in items if item.words and item.tool in catalogue.by_offer.values()]
        misread = [
            item.words[0]
            for item in strays
            if item.tool not in expected and not _serves_another_call(case, call, item.words[0])
        ]
        said = [part for text in customer_messages(case.events) for part in sentences(text)]
        words = _asking_for(spec, call, [each for each in said if each not in taken])
        # Words that share nothing with the tool are known only by having been taken for something else.
        words = words or (misread[0] if len(misread) == 1 and len(misread[0]) <= _LONGEST else "")
        if words and words not in found.setdefault(call.tool, []):
            found[call.tool].append(words)
    return {tool: wordings[:_MOST_WORDINGS] for tool, wordings in found.items()}


def _serves_another_call(case: FailedConversation, call: Call, sentence: str) -> bool:
    """Whether the sentence gives a value of another expected call, as an email address for signing in."""
    mentions = Mentions(sentence)
    others = (arguments for tool, arguments in case.key.task.expect.calls if tool != call.tool)
    return any(isinstance(value, str) and value in mentions for each in others for value in each.values())


def _asking_for(spec: Spec, call: Call, texts: Sequence[str]) -> str:
    """The first of the texts that have most in common with a call, if any has something."""
    terms, tool = language_for(spec, next(iter(spec.languages))).terms, spec.tools[call.tool]
    others = {
        term for each in catalogue_of(spec).changes if each is not tool for term in terms(each.offer or "")
    }
    telling = set(terms(tool.offer or "")) - others
    values = [each for each in call.arguments.values() if isinstance(each, str)]

    def in_common(text: str) -> tuple[int, int]:
        return len(telling.intersection(terms(text))), sum(value in Mentions(text) for value in values)

    # "B-1001" alone answers a question, and asks for nothing.
    fitting = [each for each in texts if len(each) <= _LONGEST and (in_common(each)[0] or terms(each)[2:])]
    best = max(fitting, key=in_common, default="")
    return best if any(in_common(best)) else ""


def _asks(cases: Sequence[tuple[FailedConversation, Cause]]) -> str | None:
    """More readily where choices went wrong, and less where conversations ran out of turns."""
    mistaken = sum(cause in (Cause.WRONG_RETRIEVAL, Cause.MISREADING) for _, cause in cases)
    too_long = sum(case.result.ending == "turn_limit" for case, _ in cases)
    return "readily" if mistaken > too_long else "seldom" if too_long > mistaken else None
