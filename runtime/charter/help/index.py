"""Scores every passage against a question, by shared words (BM25) and by meaning."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from charter.help.articles import Version, base_language
from charter.help.embedders import Vectors
from charter.help.markup import Passage
from charter.wording import Language

_SATURATION, _LENGTH_MATTERS = 1.2, 0.75
"""BM25's k1 and b."""
_WEIGHT_OF_WORDS = 0.8
_ENOUGH_WORDS_ALONE, _ENOUGH_WORDS_DESPITE_MEANING = 0.15, 0.35
_PASSAGES_RANKED = 200


class Similarities(NamedTuple):
    similarities: Vectors
    """The similarity of the question to each passage."""
    least: float


class IndexedPassage(NamedTuple):
    version: Version
    passage: Passage


class PassageIndex:
    def __init__(self, versions: Sequence[Version], language_of: Callable[[str], Language], own: str) -> None:
        """`own` is the language in which an article is quoted if it lacks the customer's."""
        self.passages = [IndexedPassage(each, passage) for each in versions for passage in each.passages]
        self._own = own
        self._languages = {code: language_of(code) for code in {each.language for each in versions}}
        self._versions: dict[str, list[Version]] = defaultdict(list)
        self._rows: dict[Version, slice] = {}
        start = 0
        for each in versions:
            self._versions[each.article].append(each)
            self._rows[each] = slice(start, start := start + len(each.passages))
        self._postings = dict(self._weighed())

    def find(
        self, question: str, language: str, meaning: Similarities | None, most: int
    ) -> list[IndexedPassage]:
        """The best passage of each article that bears on the question, the best article first."""
        scores = words = self._shares(question)
        fits = words >= _ENOUGH_WORDS_ALONE
        if meaning:
            scores = meaning.similarities + _WEIGHT_OF_WORDS * words
            fits = (meaning.similarities >= meaning.least) | (words >= _ENOUGH_WORDS_DESPITE_MEANING)
        rows = np.flatnonzero(fits)
        best = rows[np.argsort(-scores[rows], kind="stable")[:_PASSAGES_RANKED]]
        hits: dict[str, IndexedPassage] = {}
        for row in best:
            hits.setdefault(self.passages[row].version.article, self.passages[row])
        return [self._translated(hit, language, scores) for hit in list(hits.values())[:most]]

    def _translated(self, hit: IndexedPassage, language: str, scores: Vectors) -> IndexedPassage:
        def preference(each: Version) -> tuple[bool, ...]:
            base = base_language(each.language)
            is_theirs = each.language == language.lower(), base == base_language(language)
            return *is_theirs, base == base_language(self._own), each is hit.version

        version = max(self._versions[hit.version.article], key=preference)
        theirs = scores[self._rows[version]]
        if not theirs.any() and len(version.passages) == len(hit.version.passages):
            # The question's words are another language's, but a translation keeps its sections in order.
            return IndexedPassage(version, version.passages[hit.version.passages.index(hit.passage)])
        return IndexedPassage(version, version.passages[int(theirs.argmax())])

    def _shares(self, question: str) -> Vectors:
        """How much of the question each passage holds, from 0 to 1, with rare words counting for more."""
        shares = np.zeros(len(self.passages), np.float32)
        for code, language in self._languages.items():
            postings = [self._postings.get((code, term)) for term in dict.fromkeys(language.terms(question))]
            rarities = [self._rarity(len(each[0]) if each else 0) for each in postings]
            whole = sum(rarities)
            for posting, rarity in zip(postings, rarities, strict=True):
                if posting:
                    shares[posting[0]] += posting[1] * (rarity / whole)
        return shares

    def _rarity(self, count: int) -> float:
        # Among a handful of passages, a word that they all have would otherwise count for nothing.
        total = max(len(self.passages), 20)
        return math.log(1 + (total - count + 0.5) / (count + 0.5))

    def _weighed(self) -> Iterator[tuple[tuple[str, str], tuple[np.ndarray, np.ndarray]]]:
        """By language and term, the passages that have it, and how fully."""
        counts: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        lengths = np.zeros(len(self.passages), np.float32)
        for row, (version, passage) in enumerate(self.passages):
            terms = self._languages[version.language].terms
            found = 2 * terms(f"{version.title}\n{passage.heading}") + terms(passage.text)
            lengths[row] = len(found)
            for term, count in Counter(found).items():
                counts[version.language, term][row] = count
        damping = _SATURATION * (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * lengths / max(lengths.mean(), 1))
        for key, by_row in counts.items():
            rows, times = np.array(list(by_row)), np.array(list(by_row.values()), np.float32)
            yield key, (rows, times / (times + damping[rows]))
