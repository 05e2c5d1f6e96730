"""What a report of served conversations is made from. Its size does not grow with their number."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from charter.domain import Domain
from charter.fama.transcript import shortened
from charter.stores.history import StoredConversation
from charter.study.diagnosis.asked import (
    ConversationOutcome,
    CustomerRequest,
    RequestOutcome,
    asked_in,
    denials_in,
    outcome_of,
)
from charter.study.diagnosis.diagnose import by_evidence
from charter.study.diagnosis.served import Tally, case_of
from charter.trace.events import ToolCall, UserMessage
from charter.trace.rating import rating_in
from charter.wording import languages_of
from charter.wording.language import Language

SAMPLE_SIZE = 30
"""The transcripts that are kept of each outcome, and of those with a thumb down."""
MOST_PHRASES = 2_000

_LONGEST_PHRASE = 160
_WORD = re.compile(r"(?<![\w@.-])[^\W\d_]{2,}(?![\w@-]|\.\w)")
"""One that is no part of an id or an address."""
_THUMB_DOWN = "thumb down"
_T = TypeVar("_T")


class Sample(Generic[_T]):
    """Each item that is added is as likely as any other to be kept."""

    def __init__(self) -> None:
        self.items: list[_T] = []
        self._seen = 0
        self._random = random.Random(0)

    def add(self, item: _T) -> None:
        self._seen += 1
        if self._seen <= SAMPLE_SIZE:
            self.items.append(item)
        elif (place := self._random.randrange(self._seen)) < SAMPLE_SIZE:
            self.items[place] = item


@dataclass
class PhraseCount:
    words: str
    tool: str
    count: int = 0


class Ranking:
    """Counts phrases that have the same terms. When there are too many, the rarest half is forgotten."""

    def __init__(self) -> None:
        self.total = 0
        self.is_complete = True
        self._phrases: dict[tuple[str, frozenset[str]], PhraseCount] = {}

    def add(self, words: str, terms: Iterable[str], tool: str = "") -> None:
        self.total += 1
        key = tool, frozenset(terms)
        if key not in self._phrases and len(self._phrases) == MOST_PHRASES:
            ranked = sorted(self._phrases.items(), key=lambda each: -each[1].count)
            self._phrases, self.is_complete = dict(ranked[: MOST_PHRASES // 2]), False
        self._phrases.setdefault(key, PhraseCount(words, tool)).count += 1

    def commonest(self, most: int) -> list[PhraseCount]:
        return sorted(self._phrases.values(), key=lambda each: -each.count)[:most]


class Phrasings:
    """Requests in the customers' words. Few put one alike, so its single words are counted too."""

    def __init__(self, language: Language) -> None:
        self.requests, self.words = Ranking(), Ranking()
        self._language = language

    def add(self, request: str, tool: str) -> None:
        request = shortened(request, _LONGEST_PHRASE)
        words = {term: word for word in _WORD.findall(request.lower()) for term in self._language.terms(word)}
        self.requests.add(request, words, tool)
        for term, word in words.items():
            self.words.add(word if len(term) > 2 else term, [term])


class Traffic:
    def __init__(self, name: str, domain: Domain) -> None:
        self.name, self.domain = name, domain
        self.first = self.last = ""
        self.empty = self.under_other_specs = 0
        self.outcomes = Counter[ConversationOutcome]()
        self.thumbs = Counter[tuple[ConversationOutcome, bool]]()
        self.requests: dict[str, Counter[RequestOutcome]] = defaultdict(Counter)
        self.refusals, self.denials, self.refusals_disliked = Counter[str](), Counter[str](), Counter[str]()
        language = next(iter(languages_of(domain.spec).values()))
        self.uncovered, self.withdrawn = Phrasings(language), Phrasings(language)
        self.diagnoses = Tally()
        self._samples: dict[str, Sample[StoredConversation]] = defaultdict(Sample)

    def add(self, stored: StoredConversation) -> None:
        spec, events = self.domain.spec, stored.trace.events
        self.first, self.last = min(self.first or stored.began, stored.began), max(self.last, stored.began)
        if not any(isinstance(each, UserMessage | ToolCall) for each in events):
            self.empty += 1
            return
        asked, rating = asked_in(spec, events), rating_in(events)
        self.outcomes[outcome := outcome_of(asked, events)] += 1
        self.under_other_specs += stored.trace.spec_hash != self.domain.hash
        if rating is not None:
            self.thumbs[outcome, rating] += 1
        for each in asked:
            self._count(each, is_disliked=rating is False)
        self.denials.update(denials_in(events).values())
        if case := case_of(spec, stored.trace, asked):
            self.diagnoses.add(by_evidence(self.domain, case))
        self._samples[_THUMB_DOWN if rating is False else outcome].add(stored)

    @property
    def sample(self) -> list[StoredConversation]:
        """Latest first."""
        kept = (each for sample in self._samples.values() for each in sample.items)
        return sorted(kept, key=lambda each: each.began, reverse=True)

    def _count(self, asked: CustomerRequest, *, is_disliked: bool) -> None:
        self.requests[asked.tool][asked.fate] += 1
        if asked.fate == RequestOutcome.REFUSED and asked.rule:
            self.refusals[asked.rule] += 1
            self.refusals_disliked[asked.rule] += is_disliked
        elif asked.fate == RequestOutcome.UNCOVERED:
            self.uncovered.add(asked.words, "")
        elif asked.fate == RequestOutcome.WITHDRAWN:
            self.withdrawn.add(asked.words, asked.tool)
