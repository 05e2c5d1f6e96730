"""Reads a reply as one language would."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product, takewhile

from charter.assent.grammar import Part, Role, Sense, covers, is_assent
from charter.assent.pack import AssentPack, spellings
from charter.assent.words import STOPS, Words, expand, find, occurs

ANSWERING = frozenset({Role.GO, Role.CONFIRM, Role.AGREE, Role.ALONE})
_PREAMBLE = frozenset({Role.STOP, Role.REMARK, Role.APPROVAL, Role.ALONE, Role.THANKS, Role.PLEASE})
_BORROWABLE = frozenset({Role.COURTESY, Role.FACTS, Role.SUBJECT, Role.VERY})
_UNKNOWN = Sense(frozenset())


@dataclass(frozen=True)
class Vetoes:
    """What stops a call. Every language of a domain is bound by those of all the others."""

    refusals: frozenset[Words]
    markers: frozenset[Words]
    """What turns a sentence into a question."""
    all: frozenset[Words]


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    sense: Sense


@dataclass(frozen=True)
class PhraseReader:
    """One language's phrases, as a domain has adjusted them."""

    code: str
    pack: AssentPack
    accepted: frozenset[Words]
    approves: bool
    """Whether approval, such as "that is correct", agrees without an accepted phrase."""
    courtesies: frozenset[Words]
    vetoes: Vetoes

    @cached_property
    def senses(self) -> Mapping[Words, Sense]:
        senses = {phrase: Sense(roles) for phrase, roles in self.pack.lexicon.items()}
        for phrase in self.courtesies:
            if not occurs(self.vetoes.all, phrase):
                senses.setdefault(phrase, Sense(frozenset({Role.ASIDE})))
        for phrase in self.accepted:
            roles = senses.get(phrase, _UNKNOWN).roles
            answers = frozenset() if roles & ANSWERING else frozenset({Role.REMARK})
            senses[phrase] = Sense(roles & (ANSWERING | {Role.GOOD}) | answers, assents=True)
        return senses

    @cached_property
    def longest(self) -> Mapping[str, int]:
        return _longest(self.senses)

    @property
    def reserved(self) -> set[Words]:
        """The phrases with a meaning of their own, which no value of a call may borrow."""
        return {phrase for phrase, sense in self.senses.items() if sense.roles - _BORROWABLE}

    def glossed(self, named: Mapping[Words, Sense], reply: Words) -> dict[Words, Sense]:
        """This language's names for the action in `reply`. Each means what its English gloss does."""
        found: dict[Words, Sense] = {}
        for gloss, patterns in self.pack.glosses.items():
            [(head, *pronoun)] = expand(gloss)
            forms = [form for form in spellings(patterns) if form[0] in reply]
            if not forms or (pronoun and tuple(pronoun) not in named):
                continue
            for (phrase, sense), form in product(named.items(), forms):
                if phrase[0] == head:
                    roles = sense.roles | found.get(form + phrase[1:], _UNKNOWN).roles
                    if self.pack.verb_last and Role.VERB in roles:
                        roles |= {Role.LAST_VERB}
                    found[form + phrase[1:]] = replace(sense, roles=roles)
        return found


@dataclass(frozen=True)
class ActionReader:
    """A reader, with the phrases that name one pending action."""

    reader: PhraseReader
    named: Mapping[Words, Sense]
    everything: frozenset[Part]

    def agrees(self, words: Words) -> bool:
        phrases = list(takewhile(lambda phrase: phrase.sense.roles, self._segment(words)))
        if not phrases or phrases[-1].end < len(words):
            return False
        senses = [phrase.sense for phrase in phrases]
        alone = [words[phrase.start] for phrase in phrases if phrase.end == phrase.start + 1]
        frowns = alone.count("(") != alone.count(")")
        return (
            is_assent(senses, self.reader.approves)
            and covers(senses, self.everything)
            and not frowns
            and all(_is_set_off(phrase, words) for phrase in phrases if Role.ASIDE in phrase.sense.roles)
            and not self._vetoed(words, phrases)
        )

    def opens_with_refusal(self, words: Words) -> bool | None:
        """False where a longer phrase, such as "no problem", holds the refusal. None if there is none."""
        for phrase in self._segment(words):
            found = [
                each for each in self.reader.vetoes.refusals if words[phrase.start :][: len(each)] == each
            ]
            if found:
                return phrase.start + max(map(len, found)) >= phrase.end
            if phrase.sense.assents or not phrase.sense.roles & (_PREAMBLE | {Role.ASIDE}):
                break
        return None

    def is_pleasantry(self, words: Words) -> bool:
        """Whether `words` hold nothing but phrases that any reply may have."""
        return all(phrase.sense.roles and phrase.sense.parts is None for phrase in self._segment(words))

    def _segment(self, words: Words) -> Iterator[Phrase]:
        """Cuts `words` into the longest known phrases. An unknown word is a phrase with no role."""
        senses, start = self.reader.senses, 0
        while start < len(words):
            longest = max(self.reader.longest.get(words[start], 1), self._longest.get(words[start], 1))
            for end in range(min(start + longest, len(words)), start, -1):
                phrase = words[start:end]
                if phrase in senses or phrase in self.named:
                    break
            general, particular = senses.get(phrase, _UNKNOWN), self.named.get(phrase, _UNKNOWN)
            parts = None if general.assents else particular.parts
            yield Phrase(start, end, Sense(general.roles | particular.roles, general.assents, parts))
            start = end

    @cached_property
    def _longest(self) -> Mapping[str, int]:
        return _longest(self.named)

    def _vetoed(self, words: Words, phrases: Iterable[Phrase]) -> bool:
        """Whether a refusal, negator or question marker occurs, other than inside a longer known phrase."""
        around = {index: phrase for phrase in phrases for index in range(phrase.start, phrase.end)}
        return any(
            start + len(veto) > around[start].end or len(veto) == around[start].end - around[start].start
            for veto in self.reader.vetoes.all
            if veto[0] in words
            for start in find(veto, words)
        )


def _is_set_off(phrase: Phrase, words: Words) -> bool:
    """An unknown word may reverse the one that it is joined to: 行 is yes, but 行了 is enough."""
    return STOPS.issuperset(
        words[max(phrase.start - 1, 0) : phrase.start] + words[phrase.end : phrase.end + 1]
    )


def _longest(phrases: Collection[Words]) -> dict[str, int]:
    """For each word, the length of the longest phrase that it begins."""
    return {phrase[0]: len(phrase) for phrase in sorted(phrases, key=len)}
