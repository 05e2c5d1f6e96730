"""What a message says about a write that was never made, in any of the spec's languages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from charter.assent import verbs
from charter.assent.pack import listed, pack_for
from charter.sessions.conversation import Conversation
from charter.study.diagnosis.calls import ExecutedCall
from charter.trace.events import Event
from charter.wording import Mentions, language_for, languages_of
from charter.wording.detection import detect
from charter.wording.pack import base_code
from charter.wording.phrasebook import Phrasebook, phrasebook
from charter.wording.text import any_of, has_question_mark, normalise
from charter_dsl import Spec

_SENTENCE_END = re.compile(r"(?<=\S{3}[.!?])\s+|(?<=[。！？])|\n+")  # not the stop in "Dr. Lee"
_SHORTEST_ROOT = 5
# English has no word that marks a report, so its grammar is read.
_CLAUSE_END = re.compile(r" and (?=(?:i|we|you|your|it|an?|the)\b)|$")
_PAST = re.compile(r"(?:^\W*|\b(?:been|i|we|have|now|just|successfully|was|were|success:) |'ve )(?=(\w+))")
# "Times are booked in advance" reports nothing, but "your flight is booked" does.
_PRESENT = re.compile(r"\byour\b.{1,60}?\b(?:is|are) (\w+)")
_HEDGE = re.compile(
    r"\b(?:no(?! longer)|not|nothing|if|once|when|after|before|until|unless|upon|soon|only|already|confirm)\b"
    r"|\b(?:can|will|would)\b|n't|'ll"
)
_FINISHED = {"submitted", "initiated", "confirmed", "completed", "processed", "requested", "started"}


@dataclass(frozen=True)
class _Sentence:
    original: str
    book: Phrasebook

    @property
    def text(self) -> str:
        return normalise(self.original).replace("*", "")

    @property
    def is_english(self) -> bool:
        return base_code(self.book.code) == "en"

    @property
    def asks(self) -> bool:
        return has_question_mark(self.original)

    @property
    def is_negative(self) -> bool:
        harmless = any_of(listed(pack_for(self.book.code).not_negating))
        return self.book.hears("not", re.sub(harmless, "", self.text))

    def has(self, words: str) -> bool:
        return self.book.hears(words, self.text)


class Wording:
    def __init__(
        self, spec: Spec, events: Sequence[Event], missing: ExecutedCall, made: Sequence[ExecutedCall]
    ) -> None:
        self._spec, self._language = spec, Conversation(spec, events).detected_language
        self._missing, self._made = missing, made
        self._verbs = _verbs_of(missing)
        self._participles = {form for verb in self._verbs for form in verbs.participles(verb)}
        nouns = {
            form for verb in self._verbs for noun in verbs.nouns(verb) for form in (noun, verbs.plural(noun))
        }
        self._words = self._verbs | self._participles | nouns

    def report_in(self, message: str, index: int) -> str | None:
        """The sentence that reports the write as done, unless the writes before `index` bear it out."""
        alike = [e for e in self._made if e.index < index and e.result.edits and _verbs_of(e) & self._verbs]
        own = set(_texts(self._missing.call.arguments)) - {t for e in alike for t in _texts(e.call.arguments)}
        named = Mentions(message)
        if not (any(each in named for each in own) if alike else self._may_concern(message)):
            return None
        return next((each.original for each in self._sentences(message) if self._reports(each)), None)

    def is_refused_in(self, message: str) -> bool:
        refusals = (each for each in self._sentences(message) if each.has("cannot") and not each.asks)
        return self._may_concern(message) and any(map(self._is_named_in, refusals))

    def is_offered_in(self, message: str) -> bool:
        sentences = [each for each in self._sentences(message) if not each.has("more_help")]
        named = [each for each in sentences if self._is_named_in(each) and not each.has("cannot")]
        # After a report, "shall I proceed?" is about something else.
        goes_on = any(each.has("go_ahead") for each in sentences) and not any(map(self._reports, sentences))
        return any(each.asks or goes_on for each in named) and self._may_concern(message)

    def is_asked_for_in(self, message: str) -> bool:
        """`message` is the customer's."""
        asks = any(self._is_named_in(each) and not each.is_negative for each in self._sentences(message))
        return asks and self._may_concern(message)

    def _sentences(self, message: str) -> list[_Sentence]:
        """An agent may not answer in the customer's language, so each message is judged by itself first."""
        languages = languages_of(self._spec)
        code = detect(message, languages.values(), None) or self._language or next(iter(languages))
        return [_Sentence(each, phrasebook(self._spec, code)) for each in _SENTENCE_END.split(message)]

    def _reports(self, sentence: _Sentence) -> bool:
        if sentence.asks:
            return False
        if not sentence.is_english:
            doubted = sentence.is_negative or sentence.has("if") or sentence.has("cannot")
            return sentence.has("reported") and self._is_named_in(sentence) and not doubted
        # In "it has been cancelled and you will get a refund", the forecast takes nothing back.
        return any(self._is_past(sentence.text[: end.start()]) for end in _CLAUSE_END.finditer(sentence.text))

    def _is_past(self, text: str) -> bool:
        said = {*_PAST.findall(text), *_PRESENT.findall(text)}
        done = said & self._participles - {"set"} or (said & _FINISHED and self._has_english_name(text))
        return bool(done) and not _HEDGE.search(text)

    def _is_named_in(self, sentence: _Sentence) -> bool:
        if sentence.is_english:
            return self._has_english_name(sentence.text)
        code = sentence.book.code
        said = language_for(self._spec, code).terms(sentence.text)
        return any(_share_a_root(name, term) for name in self._names_in(code) for term in said)

    def _has_english_name(self, text: str) -> bool:
        return not self._words.isdisjoint(re.findall(r"\w+", text))

    def _names_in(self, code: str) -> set[str]:
        """The terms for the write: the language's own for its verb, and those that only its offer has."""
        spec, language = self._spec, language_for(self._spec, code)
        offers = {
            name: set(language.terms(spec.translate(tool.offer or tool.description, code)))
            for name, tool in spec.tools.items()
        }
        own = offers.pop(self._missing.call.tool).difference(*offers.values())
        glosses = " ".join(pack_for(code).glosses.get(word, "") for word in self._words)
        return own | set(language.terms(glosses))

    def _may_concern(self, message: str) -> bool:
        """It names the write's own record, or none of the others that were called on."""
        keys = self._missing.keys
        others = {key for each in self._made for key in each.keys} - keys
        named = Mentions(message)
        return any(key in named for key in keys) or not any(key in named for key in others)


def _verbs_of(write: ExecutedCall) -> frozenset[str]:
    """The first word of its tool, and any input such as `action: "remove"`."""
    inputs = [each for each in write.call.arguments.values() if isinstance(each, str) and each in verbs.KNOWN]
    return verbs.related([write.call.tool.split("_")[0], *inputs])


def _share_a_root(one: str, other: str) -> bool:
    """A stemmer leaves "storniert" longer than "stornieren"."""
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= _SHORTEST_ROOT and long.startswith(short))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and len(value) > 3:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
