"""A conversation as an index of terms: who said each, when, and in what company."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from charter.guided.matching import sentences
from charter.guided.scene import Setting
from charter.trace.calls import settled_calls
from charter.trace.events import AgentMessage, Event, UserMessage
from charter.wording import Language
from charter.wording.phrasebook import Phrasebook

NEGATED = "¬"
"""Opens a term that was said under a "not", so that "no insurance" does not count for insurance."""

_CLAUSE_BREAK = re.compile(r";\s|,\s(?!\d{4}\b)|\s[–—|-]\s|[—()\[\]，；、（）]")
_FIELD_NAME = re.compile(r"[^\s,:(][^,:(]{0,40}: ")
_LISTED = re.compile(r"^\W{0,4}(?:\w+ )?\d{1,2}[.):]\W*\s(.+)", re.M)
_TRAILING_DIGITS = re.compile(r"(?<=\D)\d{4,}$")
_TERMS_OF_A_SHORT_REPLY = 4
_SHORTEST_PART = 5
_MOST_MESSAGES = 60
_LONGEST_MESSAGE = 4000


class Mention(NamedTuple):
    turn: int
    """Counts the customer's messages that say something."""
    sentence: str
    company: frozenset[str]
    """The terms of the sentence."""
    lead: frozenset[str]
    """The terms before it in its clause."""


class Dialogue:
    """The gate's questions are left out: they describe the write whether it is right or wrong."""

    def __init__(
        self,
        setting: Setting,
        events: Sequence[Event],
        passed_over: Mapping[int, frozenset[str]] | None = None,
    ) -> None:
        """`passed_over` has terms that are not to be heard, by the index of the customer's message."""
        self._setting, self._passed_over = setting, passed_over or {}
        self._reading = setting.language, setting.book, date.fromisoformat(setting.gate.clock.read().today)
        self._mentions: dict[str, list[Mention]] = defaultdict(list)
        self._found: dict[str, list[Mention]] = {}
        self.messages: list[str] = []
        self.prompts: list[frozenset[str]] = []
        """For each of those messages, the terms of what it answers."""
        self.picks: list[frozenset[str]] = []
        """The lines that the customer chose from numbered lists since the last write."""
        self.heard: list[frozenset[str]] = []
        """The agent's messages that the customer has answered."""
        self.fresh_from = 0
        """The first turn after the last write that the customer has been told of."""
        # Not by their edits, which a recording from elsewhere lacks.
        writers = {name for name, tool in setting.spec.tools.items() if tool.writes}
        done = (each for each in settled_calls(events) if each.result.status == "done")
        self.written = [each for each in done if each.call.tool in writers]
        self._follow(events)

    def terms(self, text: str) -> frozenset[str]:
        return _terms_in(text, *self._reading)

    def values(self, label: str) -> frozenset[str]:
        """A label's terms without the names of its fields."""
        return self.terms(_FIELD_NAME.sub("", label))

    def head(self, label: str) -> frozenset[str]:
        """The terms of a label's first phrase, which usually says what the thing is."""
        return self.terms(_CLAUSE_BREAK.split(label)[0])

    def asks_for_all(self, nouns: frozenset[str]) -> bool:
        """As in "all my pending orders"."""
        cue, terms = self._setting.book.cue("all"), self._setting.language.terms
        following = (terms(text[each.end() :])[:2] for text in self.messages for each in cue.finditer(text))
        return any(map(nouns.intersection, following))

    def mentions(self, term: str) -> Sequence[Mention]:
        """The customer's, oldest first. Part of a compound will do, as "watch" does for "wristwatch"."""
        if term not in self._found:
            alike = [term] if term in self._mentions else [e for e in self._mentions if _overlap(term, e)]
            found = (mention for each in alike for mention in self._mentions[each])
            self._found[term] = sorted(found, key=lambda mention: mention.turn)
        return self._found[term]

    def alike(self, value: object) -> list[str]:
        """The customer's terms that have the form of one in this value: other dates, amounts or codes."""
        forms = {_form(term) for term in self.terms(str(value))} - {""}
        return [term for term in self._mentions if _form(term) in forms]

    def _follow(self, events: Sequence[Event]) -> None:
        writes = {each.result_index for each in self.written}
        places = [index for index, event in enumerate(events) if isinstance(event, UserMessage)]
        start = places[-_MOST_MESSAGES] if len(places) > _MOST_MESSAGES else 0
        prompt, has_written = "", False
        for index, event in enumerate(events[start:], start):
            has_written |= index in writes
            if isinstance(event, AgentMessage):
                prompt = f"{prompt}\n{event.text}"[-_LONGEST_MESSAGE:]
            elif isinstance(event, UserMessage):
                if has_written:
                    self.fresh_from, self.picks, has_written = len(self.messages), [], False
                self._take(event.text[:_LONGEST_MESSAGE], prompt, self._passed_over.get(index, frozenset()))
                prompt = ""

    def _take(self, text: str, prompt: str, passed_over: frozenset[str]) -> None:
        if prompt:
            self.heard.append(self.terms(prompt))
        if lines := _LISTED.findall(prompt):
            self.picks += [self.terms(lines[number - 1]) for number in self._numbers(text, lines)]
        if not self._setting.says_something(text):
            return
        for sentence in sentences(text):
            company = self.terms(sentence)
            for term, lead in _read(sentence, *self._reading):
                if term not in passed_over:
                    self._mentions[term].append(Mention(len(self.messages), sentence, company, lead))
        self.messages.append(text)
        self.prompts.append(self.terms(prompt))

    def _numbers(self, reply: str, lines: Sequence[str]) -> list[int]:
        setting = self._setting
        numbers = setting.matcher.bare_numbers(reply, len(lines))
        numbers = numbers or setting.matcher.numbers(reply, lines, loosely=False)
        if numbers or len(setting.language.terms(reply)) > _TERMS_OF_A_SHORT_REPLY:
            return numbers
        return [number for number in setting.book.ordinals(reply) if number <= len(lines)]


def opposite(term: str) -> str:
    return term.removeprefix(NEGATED) if term.startswith(NEGATED) else NEGATED + term


def _overlap(one: str, other: str) -> bool:
    if one.startswith(NEGATED) != other.startswith(NEGATED):
        return False
    short, long = sorted((one.removeprefix(NEGATED), other.removeprefix(NEGATED)), key=len)
    is_word = len(short) >= _SHORTEST_PART and long.isalpha()
    return is_word and (long.startswith(short) or long.endswith(short))


def _form(term: str) -> str:
    """Empty for a word."""
    if re.fullmatch(r"\d{1,4}(\.\d+)?", term):
        return "number"
    return re.sub(r"\d", "0", term) if re.search(r"\d", term) else ""


@lru_cache(maxsize=4096)
def _terms_in(text: str, language: Language, book: Phrasebook, today: date) -> frozenset[str]:
    return frozenset(term for each in sentences(text) for term, _ in _read(each, language, book, today))


@lru_cache(maxsize=4096)
def _read(
    sentence: str, language: Language, book: Phrasebook, today: date
) -> Sequence[tuple[str, frozenset[str]]]:
    """Each term with those before it in its clause. Dates and times are terms too, in one spelling."""
    found = []
    for clause in _CLAUSE_BREAK.split(sentence):
        lead: list[str] = []
        for part, sign in _signed(clause, book):
            for term in _terms(part, language, today):
                found.append((sign + term, frozenset(lead)))
                lead.append(term)
    return found


def _signed(clause: str, book: Phrasebook) -> Iterator[tuple[str, str]]:
    """A negation covers the rest of its clause, or all of a clause that it ends, as in "waterproof: no"."""
    cues = [found for name in ("not", "except", "against") for found in book.cue(name).finditer(clause)]
    start, sign = 0, ""
    for cue in sorted((each for each in cues if each[0]), key=re.Match.start):
        ends = not re.search(r"\w", clause[cue.end() :])
        yield clause[start : cue.start()], NEGATED if ends else sign
        # "Everything but the lamp" leaves it out, where "not the desk but the lamp" and "don't forget the
        # lamp" do not.
        turns = book.hears("but", cue[0]) and not book.hears("all", clause[start : cue.start()])
        is_double = sign and book.hears("against", cue[0]) and not clause[start : cue.start()].strip()
        start, sign = cue.end(), "" if turns or is_double else NEGATED
    yield clause[start:], sign


def _terms(text: str, language: Language, today: date) -> list[str]:
    terms = language.terms(text)
    # People give only the digits of an id.
    terms += [digits for term in terms for digits in _TRAILING_DIGITS.findall(term) if "." not in term]
    if terms:
        terms += [day.isoformat() for day in language.dates(text, today)]
        terms += [f"{at:%H:%M}" for at in language.times(text)]
    return terms
