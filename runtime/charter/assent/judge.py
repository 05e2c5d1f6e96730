"""The verdict on one reply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import dropwhile, groupby, takewhile

from charter.assent import english
from charter.assent.languages import Languages, Lines, with_plain_yes
from charter.assent.pack import AssentPack, spellings
from charter.assent.reader import ActionReader, PhraseReader
from charter.assent.references import Call, DomainPhrases, references
from charter.assent.words import SENTENCE_ENDS, STOPS, Words, expand, occurs, split, trim
from charter_dsl import Spec
from charter_dsl.languages import DEFAULT_LANGUAGES

LONGEST_REPLY = 1000
"""Characters. A longer reply is more than an answer, and is not read."""

_LONGEST_YES = 40  # words before a question
_QUESTION_MARKS = frozenset({("?",), ("؟",)})


class Verdict(StrEnum):
    ASSENT = "assent"
    REFUSAL = "refusal"
    OTHER = "other"


@dataclass(frozen=True)
class Action:
    """The question as the customer saw it, and the calls that assent would run."""

    question: str
    calls: Sequence[Call]
    language: str | None = None
    """The code of the language that the customer has been writing in, if that is known."""


class Judge:
    """Reads replies for one domain. A reply is assent only if one language accounts for every word of it.

    `accept` and `decline` replace the built-in phrases; `negate`, `courtesy` and `question` add to them.
    `languages` gives each language's own lines of these kinds, beginning with the domain's first language.
    `tools` names every tool of the domain, so that another action's words are known as such.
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
        languages: Mapping[str, Lines] | None = None,
    ) -> None:
        common = {
            "accept": accept,
            "decline": decline,
            "negate": negate,
            "courtesy": courtesy,
            "question": question,
        }
        spoken = Languages(common, languages or {code: {} for code in DEFAULT_LANGUAGES})
        self.accepted, self.declined = spoken.accepted, spoken.declined
        self._vetoes, self._readers = spoken.vetoes, spoken.readers()
        self._tools = tuple(tools)

    @classmethod
    def of(cls, spec: Spec) -> "Judge":
        """The judge for a spec's tools, phrases and languages."""
        languages = with_plain_yes(
            spec.phrases, {code: each.phrases for code, each in spec.languages.items()}
        )
        return cls(**spec.phrases, tools=tuple(spec.tools), languages=languages)

    def read(self, reply: str, action: Action) -> Verdict:
        """Whether `reply` agrees to exactly `action`, refuses it, or says something else."""
        if len(reply) > LONGEST_REPLY:
            return Verdict.OTHER
        words = split(reply)
        # The commonest replies need no knowledge of the action, which is costly to work out.
        if words not in self._vetoes.all and any(
            words in reader.accepted and self._may_agree_in(reader, words, action) for reader in self._readers
        ):
            return Verdict.ASSENT
        if self._has_only_listed_phrases(words):
            unnamed = [ActionReader(reader, {}, frozenset()) for reader in self._readers]
            if (verdict := self._verdict(words, action, unnamed)) != Verdict.OTHER:
                return verdict
        return self._verdict(words, action, self._readings(words, action))

    def agrees_but_asks(self, reply: str, action: Action) -> bool:
        """Whether `reply` is a yes followed by nothing but questions. Its verdict is still `OTHER`."""
        if len(reply) > LONGEST_REPLY:
            return False
        words = split(reply)
        readings = self._readings(words, action)
        return self._verdict(words, action, readings) == Verdict.OTHER and any(
            reading.agrees(words[:cut]) and self._only_asks(words, cut, reading)
            for reading in readings
            if self._may_agree_in(reading.reader, words, action)
            for cut in range(1, min(len(words), _LONGEST_YES))
        )

    def is_courtesy(self, message: str) -> bool:
        """Whether `message`, sent after a yes, leaves it standing: "Thanks!" does, but "Wait" does not."""
        if len(message) > LONGEST_REPLY:
            return False
        return any(
            ActionReader(reader, {}, frozenset()).agrees((*min(reader.accepted), ",", *split(message)))
            for reader in self._readers
            if reader.accepted
        )

    def ignores(self, courtesy: str) -> bool:
        """Whether this listed courtesy counts for nothing, because a word in it stops a call."""
        words = trim(split(courtesy))
        return occurs(self._vetoes.all, words) and not any(words in each.senses for each in self._readers)

    def _has_only_listed_phrases(self, words: Words) -> bool:
        """Whether each clause is an accepted phrase or a refusal, as in "Yes, go ahead." and "No!"."""
        clauses = (tuple(run) for is_stop, run in groupby(words, STOPS.__contains__) if not is_stop)
        return all(
            clause in self._vetoes.refusals or any(clause in reader.accepted for reader in self._readers)
            for clause in clauses
        )

    def _may_agree_in(self, reader: PhraseReader, words: Words, action: Action) -> bool:
        """A change of language takes a plain yes: from a customer who writes English, "Dale" is a name."""
        expected = action.language in (None, reader.code) or reader is self._readers[0]
        return expected or occurs(spellings(reader.pack.plain_yes) or reader.accepted, words)

    def _verdict(self, words: Words, action: Action, readings: Sequence[ActionReader]) -> Verdict:
        if any(self._may_agree_in(each.reader, words, action) and each.agrees(words) for each in readings):
            return Verdict.ASSENT
        if not occurs(self._vetoes.refusals, words):
            return Verdict.OTHER
        openings = {reading.opens_with_refusal(words) for reading in readings}
        return Verdict.REFUSAL if True in openings and False not in openings else Verdict.OTHER

    def _readings(self, words: Words, action: Action) -> list[ActionReader]:
        named, everything = references(action.question, action.calls, self._context)
        return [
            ActionReader(each, each.glossed(named, words) | named, frozenset(everything))
            for each in self._readers
        ]

    @cached_property
    def _context(self) -> DomainPhrases:
        hedges = self._vetoes.all.union(expand(english.HEDGES))
        reserved = self._readers[0].reserved.union(*(each.accepted for each in self._readers))
        return DomainPhrases(self._tools, hedges, sorted(self._vetoes.markers), reserved)

    def _only_asks(self, words: Words, start: int, reading: ActionReader) -> bool:
        """Whether the words from `start` on ask for information, and change nothing."""
        pack, rest = reading.reader.pack, words[start:]
        marks = self._vetoes.markers | _QUESTION_MARKS
        clause = tuple(takewhile(lambda word: word not in STOPS, rest))
        return (
            (_opens_a_question(rest, pack) or (words[start - 1] in STOPS and occurs(marks, clause[1:])))
            and not occurs(spellings(pack.amending), rest)
            and all(
                occurs(marks, each) or _opens_a_question(each, pack) or reading.is_pleasantry(each)
                for each in _sentences(rest)
            )
        )


def _opens_a_question(words: Words, pack: AssentPack) -> bool:
    words = tuple(dropwhile(lambda word: word == "," or (word,) in spellings(pack.before_asking), words))
    return any(words[: len(opener)] == opener for opener in spellings(pack.asking))


def _sentences(words: Words) -> Iterator[Words]:
    start = 0
    for index, word in enumerate(words, 1):
        if word in SENTENCE_ENDS or index == len(words):
            yield words[start:index]
            start = index
