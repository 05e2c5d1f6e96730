"""The verdict on one reply."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from charter.assent import english
from charter.assent.grammar import Role, Sense, covers, is_assent
from charter.assent.mentions import Call, Context, mentions
from charter.assent.words import STOPS, Words, expand, find, split, trim

LONGEST_REPLY = 1000
"""Characters. A longer reply is more than an answer, and is not read."""

_ANSWERING_VERBS = frozenset({Role.GO, Role.CONFIRM, Role.AGREE})
_PREAMBLE = frozenset({Role.STOP, Role.REMARK, Role.THANKS, Role.PLEASE})
_NOUNS = frozenset({Role.COURTESY, Role.FACTS})
_UNKNOWN = Sense(frozenset())


class Verdict(StrEnum):
    ASSENT = "assent"
    REFUSAL = "refusal"
    OTHER = "other"


@dataclass(frozen=True)
class Action:
    """The question as the customer saw it, and the calls that assent would run."""

    question: str
    calls: Sequence[Call]


@dataclass(frozen=True)
class _Phrase:
    start: int
    end: int
    sense: Sense


class Judge:
    """Reads replies for one domain. A reply is assent only if every word of it is accounted for.

    `accept` and `decline` replace the English defaults; `negate`, `courtesy` and `question` add to what is
    built in. `tools` names every tool of the domain, so that another action's words are known as such.
    """

    def __init__(
        self,
        *,
        accept: Sequence[str] = (),
        decline: Sequence[str] = (),
        negate: Sequence[str] = (),
        courtesy: Sequence[str] = (),
        question: Sequence[str] = (),
        tools: Sequence[str] = (),
    ) -> None:
        self.accepted = tuple(accept) or english.ACCEPT
        self.declined = tuple(decline) or english.DECLINE
        self._refusals = _phrases(self.declined)
        self._vetoes = self._refusals | _phrases([*negate, *question])
        # The commonest reply needs no knowledge of the action, which is costly to work out.
        self._plain = _phrases(self.accepted) - self._vetoes
        self._senses = dict(_english())
        for phrase in _phrases(courtesy):
            self._senses.setdefault(phrase, Sense(frozenset({Role.REMARK})))
        for phrase in _phrases(self.accepted):
            roles = self._senses.get(phrase, _UNKNOWN).roles & _ANSWERING_VERBS
            self._senses[phrase] = Sense(roles or frozenset({Role.REMARK}), assents=True)
        self._longest = _longest(self._senses)
        reserved = {phrase for phrase, sense in self._senses.items() if sense.roles - _NOUNS}
        hedges = self._vetoes.union(expand(english.HEDGES))
        self._context = Context(tuple(tools), hedges, sorted(_phrases(question)), reserved)

    def read(self, reply: str, action: Action) -> Verdict:
        """Whether `reply` agrees to exactly `action`, refuses it, or says something else."""
        if len(reply) > LONGEST_REPLY:
            return Verdict.OTHER
        words = split(reply)
        if words in self._plain:
            return Verdict.ASSENT
        named, everything = mentions(action.question, action.calls, self._context)
        phrases = list(self._segment(words, named))
        if self._refuses(words, phrases):
            return Verdict.REFUSAL
        senses = [phrase.sense for phrase in phrases]
        agrees = is_assent(senses) and covers(senses, frozenset(everything))
        alone = [words[phrase.start] for phrase in phrases if phrase.end == phrase.start + 1]
        frowns = alone.count("(") != alone.count(")")
        return Verdict.ASSENT if agrees and not frowns and not self._vetoed(words, phrases) else Verdict.OTHER

    def _segment(self, words: Words, named: Mapping[Words, Sense]) -> Iterator[_Phrase]:
        """Cuts `words` into the longest known phrases. An unknown word is a phrase with no role."""
        longest_named = _longest(named)
        start = 0
        while start < len(words):
            longest = max(self._longest.get(words[start], 1), longest_named.get(words[start], 1))
            for end in range(min(start + longest, len(words)), start, -1):
                phrase = words[start:end]
                if phrase in self._senses or phrase in named:
                    break
            general, particular = self._senses.get(phrase, _UNKNOWN), named.get(phrase, _UNKNOWN)
            parts = None if general.assents else particular.parts
            yield _Phrase(start, end, Sense(general.roles | particular.roles, general.assents, parts))
            start = end

    def _refuses(self, words: Words, phrases: Iterable[_Phrase]) -> bool:
        """Whether the reply opens with a refusal, courtesies aside. "No problem" does not."""
        for phrase in phrases:
            for refusal in self._refusals:
                end = phrase.start + len(refusal)
                if words[phrase.start : end] == refusal and end >= phrase.end:
                    return True
            if phrase.sense.assents or not phrase.sense.roles & _PREAMBLE:
                break
        return False

    def _vetoed(self, words: Words, phrases: Iterable[_Phrase]) -> bool:
        """Whether a refusal, negator or question marker occurs, other than inside a longer known phrase."""
        around = {index: phrase for phrase in phrases for index in range(phrase.start, phrase.end)}
        return any(
            start + len(veto) > around[start].end or len(veto) == around[start].end - around[start].start
            for veto in self._vetoes
            for start in find(veto, words)
        )


def _phrases(texts: Iterable[str]) -> set[Words]:
    return {words for text in texts if (words := trim(split(text)))}


def _longest(phrases: Iterable[Words]) -> dict[str, int]:
    """For each word, the length of the longest phrase that it begins."""
    return {phrase[0]: len(phrase) for phrase in sorted(phrases, key=len)}


@cache
def _english() -> Mapping[Words, Sense]:
    roles: dict[Words, set[Role]] = defaultdict(set)
    for role, patterns in english.PHRASES.items():
        for phrase in expand(patterns):
            roles[phrase].add(role)
    for stop in STOPS:
        roles[(stop,)].add(Role.STOP)
    for smile in english.SMILES:
        roles[split(smile)].add(Role.REMARK)
    return {phrase: Sense(frozenset(found)) for phrase, found in roles.items()}
