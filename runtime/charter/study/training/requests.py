"""Conversations made from a spec alone: a customer asks for a drawn call, in the words of its labels.

The scorer reads terms and not grammar, so they are put together from the spec's own language's cue words.
"""

import random
import re
from collections.abc import Sequence
from typing import Any

from charter.audit.compiled.support import leaves
from charter.audit.scorer.decisions import Situation
from charter.guided.form import Blank
from charter.guided.options import Option
from charter.study.training.drawing import Drawn
from charter.trace.events import AgentMessage, Event, UserMessage
from charter.wording.phrasebook import built_in

_PHRASE_BREAK = re.compile(r"[,;]\s|[()]|(?<=\d):\s")
_MOST_LISTED = 15


class Telling:
    """Ways in which a customer might come to ask for one call."""

    def __init__(self, situation: Situation, drawn: Drawn, chance: random.Random) -> None:
        self._situation, self._drawn, self._chance = situation, drawn, chance
        self._subject = situation.catalogue.subject(situation.spec.tools[drawn.call.tool])

    def messages(self, withheld: str = "") -> list[Event]:
        """The customer says nothing about the input `withheld`."""
        chance, drawn = self._chance, self._drawn
        title = self._situation.title(drawn.call.tool)
        # Without the title, it stands for a request in words that the spec does not use.
        opening, later = chance.choices([title, self._loosely(title), ""], [3, 6, 1]), list[Event]()
        for blank, value in drawn.answers:
            if blank.name == withheld or (self._is_forced(blank) and chance.random() < 0.6):
                continue
            values = value if blank.several else [value]
            chosen = [each for each in blank.options if each.value in values]
            words = self._words(blank, chosen) if chosen else self._typed(blank, value)
            others = [each for each in blank.options if each not in chosen]
            way = chance.choices(["at once", "asked", "offered", "corrected"], [5, 4, 1, 1])[0]
            if way == "asked":
                later += self._asked(blank, chosen, words)
            elif way == "offered" and chosen:
                offer = "; ".join(each.label for each in chosen)
                later += [AgentMessage(f"{offer}?"), UserMessage(self._cue("yes"))]
            elif way == "corrected" and others:
                first = self._description(blank, chance.choice(others))
                denial = f"{self._cue('not')} {first}, " * (blank.several or chance.random() < 0.5)
                opening.append(first)
                later += [AgentMessage(f"{title}?"), UserMessage(f"{self._cue('but')}, {denial}{words}")]
            else:
                opening.append(words)
        return [UserMessage(chance.choice([", ", ". "]).join(opening)), *later]

    def _asked(self, blank: Blank, chosen: Sequence[Option], words: str) -> list[Event]:
        question = blank.question or f"{self._situation.describer.name(blank.name)}?"
        listed = list(blank.options) if len(blank.options) <= _MOST_LISTED else []
        lines = [f"{number}. {each.label}" for number, each in enumerate(listed, 1)]
        if listed and chosen and self._chance.random() < 0.4:
            words = ", ".join(str(listed.index(each) + 1) for each in chosen)
        return [AgentMessage("\n".join([question, *lines])), UserMessage(words)]

    def _words(self, blank: Blank, chosen: Sequence[Option]) -> str:
        chance, others = self._chance, [each for each in blank.options if each not in chosen]
        if blank.several and chosen[1:] and len(others) <= 1 and chance.random() < 0.6:
            but = [f"{self._cue('except')} {self._description(blank, each)}" for each in others]
            return " ".join([self._cue("all"), *but])
        words = ", ".join(self._description(blank, each) for each in chosen)
        if others and chance.random() < 0.12:
            words += f", {self._cue('not')} {self._description(blank, chance.choice(others))}"
        return words

    def _description(self, blank: Blank, option: Option) -> str:
        """Its id, or enough of its label to tell it from the others, and sometimes more."""
        chance, terms = self._chance, self._situation.language.terms
        noun = self._situation.describer.name(blank.name)
        if isinstance(option.value, bool) or option.value in ("yes", "no"):
            return noun if option.value in (True, "yes") else f"{self._cue('not')} {noun}"
        is_record = blank.slot is self._subject
        if isinstance(option.value, str) and chance.random() < (0.45 if is_record else 0.1):
            return f"{noun} {option.value}"
        phrases = [each.rpartition(": ")[2] for each in _PHRASE_BREAK.split(option.label) if terms(each)]
        # People say what a thing is before they say its id or its price.
        phrases.sort(key=lambda each: chance.random() + bool(re.search(r"\d{3}|\d\.\d\d", each)))
        if blank.several:
            phrases.sort(key=lambda each: not option.label.startswith(each))
        rivals = [set(terms(each.label)) for each in blank.allowed if each is not option]
        kept = set(terms(blank.partners[blank.position])) if blank.position is not None else set()
        phrases.sort(key=lambda each: set(terms(each)) <= kept)
        said: list[str] = []
        for phrase in phrases:
            said.append(self._loosely(phrase) if chance.random() < 0.25 else phrase)
            rivals = [each for each in rivals if set(terms(phrase)) <= each]
            if not rivals and chance.random() < 0.7:
                break
        return " ".join([noun] * is_record + said)

    def _typed(self, blank: Blank, value: Any) -> str:
        return " ".join(
            [self._situation.describer.name(blank.name), *(str(leaf) for _, leaf in leaves(value))]
        )

    def _loosely(self, text: str) -> str:
        """With some words left out, though never the first."""
        first, *rest = text.split() or [""]
        return " ".join([first, *(word for word in rest if self._chance.random() < 0.4)])

    def _cue(self, name: str) -> str:
        return next(iter(built_in(self._situation.book.code)["words"].get(name, ())), "")

    @staticmethod
    def _is_forced(blank: Blank) -> bool:
        return blank.closed and len(blank.allowed) == 1
