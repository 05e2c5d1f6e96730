"""Made-up values in place of personal ones: the same for each wherever it occurs, and of the same shape."""

import random
import re
from collections.abc import Iterator
from datetime import date
from itertools import cycle, groupby
from typing import Literal

from charter.study.regression.introductions import LONGEST_NAME, introduced
from charter.trace.masks import StandIn, made_up, replacing_stand_ins, without_stand_ins
from charter.wording import languages_of
from charter_dsl import Spec
from charter_dsl.clock import DATE_PATTERN, is_date

Extent = Literal["name", "id", "prose"]
"""Which words of a value are personal: all, those that the spec does not use, or of these the capitalised."""

_RUN = re.compile(r"[^\W\d_]+|\d+")
_EMAIL = re.compile(r"[\w.+%'-]+@[\w-]+(?:\.[\w-]+)+")
_EXAMPLE = re.compile(r"^example .*?^}", re.MULTILINE | re.DOTALL)
_FIGURE = rf"{DATE_PATTERN}(?:T[\d:.+Z-]+)?|\d+[.,]\d\d(?![.,]?\d)"
"""Dates and amounts, in which a personal number occurs only by chance."""
_LONG_NUMBER = re.compile(r"\d(?:[ ()./-]{0,2}\d){6,}|(?<!\d)(?!(?:19|20)\d\d(?!\d))\d{4,}")
# Scripts that are written without spaces have no word boundaries.
_START, _END = "(?<![0-9a-zà-ɏͰ-ۿ])", "(?![0-9a-zà-ɏͰ-ۿ])"
_SHORTEST_NUMBER_ALONE = 4
_SHORTEST_PHONE_NUMBER = 7


class Disguise:
    """Tell it what is harmless, then what is personal, and then apply it."""

    def __init__(self, spec: Spec, seed: str) -> None:
        """A made-up value is drawn by `seed`, not worked out from the real one, so it cannot be reversed."""
        self._spec = spec
        self._random = random.Random(seed)
        self._languages = list(languages_of(spec).values())
        self.wording = _EXAMPLE.sub("", spec.source.text)
        """The spec without its examples, which may name the very people whom a trial serves."""
        self._known = {run.lower() for run in _RUN.findall(self.wording)}
        self._terms = [set(language.terms(self.wording)) for language in self._languages]
        self._harmless: set[str] = set()
        self._runs: dict[str, str] = {}
        self._values: set[tuple[str, ...]] = set()
        self._literals: dict[str, str] = {}
        """By pattern, the made-up values that do not keep the real one's shape."""
        self._unmasked: dict[tuple[str, str], str] = {}

    def __len__(self) -> int:
        return len(self._values) + len(self._literals) + len(self._unmasked)

    def keep(self, value: str) -> None:
        """An email address is never harmless."""
        self._hide_emails(value)
        self._harmless.add(value)
        self._known.update(run.lower() for run in _RUN.findall(_EMAIL.sub(" ", value)))

    def hide(self, value: str, extent: Extent) -> None:
        self._hide_emails(value)
        runs = _RUN.findall(_EMAIL.sub(" ", without_stand_ins(self._spec, value)))
        personal = [run for run in runs if self._is_personal(run, extent)]
        for run in personal or (runs if extent == "id" else ()):
            self._runs.setdefault(run.lower(), self._made_up_run(run))
        if any(run.lower() in self._runs for run in runs):
            self._values.add(tuple(runs))

    def hide_birthday(self, day: str) -> None:
        """The year stays, for rules about age. The day is also found where it is written out."""
        if not is_date(day):
            self.hide(day, "id")
            return
        others = (date(int(day[:4]), month, self._random.randint(1, 28)) for month in (6, 7))
        other = next(each.isoformat() for each in others if each.isoformat() != day)
        month, number = r"(?:[^\W\d]+|\d\d?)", rf"0?{int(day[8:])}[a-z]{{0,2}}"
        written = rf"(?:{number}\W+(?:of )?{month}|{month}\W+{number})\W+{day[:4]}"
        self._literals.setdefault(f"{re.escape(day)}|{written}", other)

    def hide_strangers(self, words: str) -> None:
        """Whatever looks like an address, a number or a name in a customer's words, and is in no record."""
        self._hide_emails(words)
        self.hide_introduced(words)
        harmless = [re.escape(each) for each in self._harmless if any(map(str.isdigit, each))]
        known = "|".join([_EMAIL.pattern, _FIGURE, *sorted(harmless, key=len, reverse=True)])
        rest = re.sub(
            f"{_START}(?:{known}){_END}", ",", without_stand_ins(self._spec, words), flags=re.IGNORECASE
        )
        for number in _LONG_NUMBER.findall(rest):
            if not any("".join(each) == re.sub(r"\D", "", number) for each in self._values):
                self.hide(number, "id")
        for sentence in re.split(r"[.!?\n]+", rest):
            for name in self._names_in(sentence):
                self.hide(name, "prose")

    def hide_introduced(self, words: str) -> None:
        """The names that follow "my name is" and its like, whatever their case."""
        for language in self._languages:
            for name in introduced(language, without_stand_ins(self._spec, words), self._is_usual):
                self.hide(name, "name")

    def hide_if_a_name(self, value: str) -> None:
        """A few words that neither the spec nor a harmless record has may be a name, even in lower case."""
        words = _RUN.findall(value)
        if len(words) <= LONGEST_NAME and all(each.isalpha() and not self._is_usual(each) for each in words):
            self.hide(value, "name")

    def apply(self, text: str) -> str:
        text = replacing_stand_ins(self._spec, text, self._in_place_of)
        alone = [(run,) for run in self._runs if len(run) >= (_SHORTEST_NUMBER_ALONE if run.isdigit() else 2)]
        values = sorted({*self._values, *alone}, key=lambda runs: (-len("".join(runs)), runs))
        # A number such as 555.01.34 begins like an amount, so long values are looked for before figures.
        long = [each for each in values if len("".join(each)) >= _SHORTEST_PHONE_NUMBER]
        searches: list[tuple[str, str | tuple[str, ...] | None]] = [
            *self._literals.items(),
            *((_pattern(each), each) for each in long),
            (_FIGURE, None),
            *((_pattern(each), each) for each in values[len(long) :]),
        ]

        def replacement(found: re.Match[str]) -> str:
            _, value = searches[(found.lastindex or 0) - 1]
            return self._laid_over(found[0], value) if isinstance(value, tuple) else value or found[0]

        search = "|".join(f"({pattern})" for pattern, _ in searches)
        return re.sub(f"{_START}(?:{search}){_END}", replacement, text, flags=re.IGNORECASE)

    def _in_place_of(self, masked: StandIn) -> str:
        """A value that the scripted customer can type. Even the ending that the mask showed is changed."""
        fresh = made_up(masked._replace(number=1, ending=masked.ending and self._made_up_run(masked.ending)))
        return self._unmasked.setdefault((masked.mask.name, masked.ending), fresh)

    def _hide_emails(self, text: str) -> None:
        for email in _EMAIL.findall(text):
            self._literals.setdefault(re.escape(email.lower()), f"{self._word(8)}@example.com")

    def _laid_over(self, written: str, runs: tuple[str, ...]) -> str:
        """The runs, with the punctuation and the capitals of `written`."""
        letters = iter("".join(self._runs.get(run.lower(), run) for run in runs))
        pairs = ((old, next(letters, "") if old.isalnum() else old) for old in written)
        return "".join(new.upper() if old.isupper() else new.lower() for old, new in pairs)

    def _names_in(self, sentence: str) -> Iterator[str]:
        """Runs of unknown capitalised words, with any house number. One alone may just open the sentence."""
        for place, clause in enumerate(re.split("[,;:()]", sentence)):
            words = clause.split()
            for is_name, group in groupby(
                words, key=lambda word: word[0].isdigit() or self._is_unknown(word)
            ):
                found = list(group)
                opens = place == 0 and found == words[:1]
                if is_name and any(map(self._is_unknown, found)) and not opens:
                    yield " ".join(found)

    def _is_unknown(self, word: str) -> bool:
        first = next(iter(_RUN.findall(word)), "")
        return first[:1].isupper() and len(first) > 1 and self._is_personal(first, "prose")

    def _is_personal(self, run: str, extent: Extent) -> bool:
        if extent == "name" or run.isdigit():
            return True
        if run.lower() in self._known:
            return False
        return extent == "id" or not (run.islower() or self._is_ordinary(run))

    def _is_usual(self, word: str) -> bool:
        return word.lower() in self._known or self._is_ordinary(word)

    def _is_ordinary(self, word: str) -> bool:
        """A word without content, a form of one that the spec uses, or the name of a day or a month."""
        return any(
            terms.issuperset(language.terms(word)) or language.dates(f"1 {word}", date.today())
            for language, terms in zip(self._languages, self._terms, strict=True)
        )

    def _made_up_run(self, run: str) -> str:
        taken = {run.lower(), *self._runs.values(), *self._known}
        for _ in range(20):
            digits = "".join(self._random.choices("123456789", k=len(run)))
            if (made := digits if run.isdigit() else self._word(len(run))) not in taken:
                break
        return made

    def _word(self, length: int) -> str:
        alphabets = cycle(["bdfgklmnprstvz", "aeiou"])
        return "".join(self._random.choice(next(alphabets)) for _ in range(length))


def _pattern(runs: tuple[str, ...]) -> str:
    """The value with any punctuation, since a number is grouped in many ways."""
    return r"[\W_]{0,3}".join("[ ().-]{0,2}".join(run) if run.isdigit() else re.escape(run) for run in runs)
