"""Whether the agent's words are about what a scripted customer wants."""

import re
from collections.abc import Iterable

from charter.evaluation.tasks import ScriptedRequest
from charter.evaluation.users.hearing import normal


class Wish:
    def __init__(self, request: ScriptedRequest) -> None:
        ids = [term for term in request.agree_to if any(map(str.isdigit, term))]
        self._words = [term for term in request.agree_to if term not in ids]
        self._objections = request.object_to
        self._ids = {normal(each) for term in ids for each in _alternatives(term)}
        self._shapes = re.compile(
            "|".join(rf"(?<![\w.]){_shape(each)}(?!\w)" for each in self._ids) or "(?!)"
        )

    def is_named_in(self, text: str) -> bool:
        return all(mentions(text, term) for term in self._words)

    def is_touched_on(self, text: str) -> bool:
        return any(mentions(text, term) for term in self._words)

    def has_an_id(self, text: str) -> bool:
        return bool(self._shapes.search(text))

    def has_another_id(self, text: str) -> bool:
        return not self._ids.issuperset(self._shapes.findall(text))

    def objects_to(self, text: str) -> bool:
        return any(mentions(text, term) for term in self._objections)

    def rules_out(self, option: str) -> bool:
        ids = self._shapes.findall(option)
        return self.objects_to(option) or (bool(ids) and self._ids.isdisjoint(ids))


def mentions(text: str, term: str) -> bool:
    """Whether `text` has one of the term's comma-separated phrases. "Delete" finds "deleting"."""
    return any(re.search(_pattern(normal(phrase)), text) for phrase in _alternatives(term))


def _alternatives(term: str) -> Iterable[str]:
    return filter(None, map(str.strip, re.split(r",(?!\d)", term)))


def _pattern(phrase: str) -> str:
    # A short word is matched whole, or "id" would be found in "identify".
    words = [
        re.escape(word.removesuffix("e")) + r"\w*" if len(word) > 3 else re.escape(word) + r"s?(?!\w)"
        for word in phrase.split()
    ]
    return r"(?<!\w)" + r"[\s_-]+(?:\w+ )?".join(words)


def _shape(identifier: str) -> str:
    if identifier.isalnum() and re.search(r"\d[a-z]", identifier):
        return rf"(?=[a-z]*\d)[a-z\d]{{{len(identifier)}}}"  # a code such as ZFA04Y has no fixed part
    return re.sub(r"\d+", lambda digits: rf"\d{{{len(digits[0])}}}", re.escape(identifier))
