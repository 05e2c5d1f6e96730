"""Narrows options by the customer's own words, without a model."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from charter.guided.options import Option
from charter.wording import Language, Mentions
from charter.wording.phrasebook import Phrasebook
from charter.wording.text import has_question_mark
from charter_dsl.display import Currency

Phrase = tuple[str, ...]

_LABEL_BREAK = re.compile(r"[,;:]\s|\s[/–—-]\s|[()\[\]，；：、（）]")
_SENTENCE_BREAK = re.compile(r"(?<![\s(]\d)(?<!^\d)[.!?;]+[)\"']*(?=\s)|[。！？；]|\n")
_SMALL_NUMBER = re.compile(r"(?<![0-9A-Za-z$€£¥/:_-])(?<!\d[.,])\d{1,2}(?![0-9A-Za-z%/_]|[.,:-]\d{2})")
_ID = re.compile(r"#?[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*")
_SHORTEST_ID = 4


class Hit(NamedTuple):
    option: Option
    terms: frozenset[str]
    """What the words share with its label and not with every other."""


class Matcher:
    def __init__(self, language: Language, book: Phrasebook, currency: Currency) -> None:
        self._language = language
        self._book = book
        self._currency = currency
        self._mentions: dict[str, Mentions] = {}
        digits = rf"\d[\d{re.escape(currency.thousands)}]*"
        digits += rf"{re.escape(currency.point)}\d{{{currency.places}}}" * bool(currency.places)
        self._amount = re.compile(f"{re.escape(currency.prefix)}({digits}){re.escape(currency.suffix)}")

    def by_id(self, options: Sequence[Option], words: str) -> list[Option]:
        """The options whose id is given, or the digits of it."""
        if words not in self._mentions:
            self._mentions[words] = Mentions(words, currency=self._currency)
        said = self._mentions[words]
        return [
            option
            for option in options
            if isinstance(id := option.value, str) and re.search(r"\d", id)
            if id in said or any(digits in said for digits in re.findall(r"(?<=\D)\d{4,}$", id))
        ]

    def strange_ids(self, options: Sequence[Option], words: str) -> list[str]:
        """What looks like the id of one of the options, and is none of theirs."""
        shapes = {_shape(option.value) for option in options if isinstance(option.value, str)} - {""}
        ids = _ID.findall(" ".join(word for word in words.split() if "@" not in word))
        strange = [id for id in ids if _shape(id) in shapes and not self.by_id(options, id)]
        shown = Mentions([option.label for option in options]) if strange else Mentions()
        return [id for id in strange if id not in shown]

    def hits(
        self, options: Sequence[Option], words: str, ignoring: Collection[str] = (), *, loosely: bool = False
    ) -> list[Hit]:
        """The options of which the words name at least half of some phrase that sets them apart.

        With `loosely`, one word that no other option has will do.
        """
        said = set(self._language.terms(words)).difference(ignoring)
        labels = [self.phrases(option.label) for option in options]
        shared = set.intersection(*(set(each) for each in labels)) if labels[1:] else set()
        counts = Counter(term for label in labels for term in said.intersection(chain(*label)))
        rare = {term for term, count in counts.items() if loosely and count == 1 and len(term) > 3}
        found = []
        for option, phrases in zip(options, labels, strict=True):
            named = [
                each
                for each in phrases
                if each not in shared and (_is_named(each, said) or rare.intersection(each))
            ]
            if named:
                found.append(Hit(option, frozenset(said.intersection(chain(*named)))))
        return found

    def best(
        self, options: Sequence[Option], words: str, ignoring: Collection[str] = (), *, loosely: bool = False
    ) -> list[list[Option]]:
        """The options that no other fits better, grouped where the words cannot tell them apart."""
        groups: dict[frozenset[str], list[Option]] = {}
        for hit in self.hits(options, words, ignoring, loosely=loosely):
            groups.setdefault(hit.terms, []).append(hit.option)
        return [
            self._named_whole(group, terms)
            for terms, group in groups.items()
            if not any(terms < other for other in groups)
        ]

    def likeliest(self, options: Sequence[Option], words: str, most: int) -> list[Option]:
        """So many of the options, in their order: those that share the most terms with the words."""
        said = set(self._language.terms(words))
        ranked = sorted(options, key=lambda each: -len(said.intersection(self._language.terms(each.label))))
        return sorted(ranked[:most], key=list(options).index)

    def changes(self, options: Sequence[Option], words: str, old: str) -> set[Phrase]:
        """The phrases of the options that the words name, and that the label `old` does not have."""
        said = f" {' '.join(self._language.terms(words))} "
        labels = [set(self.phrases(option.label)) for option in options]
        novel = (
            set().union(*labels) - set(self.phrases(old)) - (set.intersection(*labels) if labels else set())
        )
        named = {phrase for phrase in novel if f" {' '.join(phrase)} " in said}
        return {phrase for phrase in named if not any(set(phrase) < set(other) for other in named)}

    def having(self, options: Sequence[Option], phrases: set[Phrase]) -> list[Option]:
        return [option for option in options if phrases <= set(self.phrases(option.label))]

    def is_otherwise_alike(self, option: Option, old: str, changes: set[Phrase]) -> bool:
        """Whether it differs from `old` in nothing but these phrases and its price."""
        return set(self.phrases(self._amount.sub("", option.label))) - changes <= set(self.phrases(old))

    def by_price(self, options: Sequence[Option], words: str) -> Option | None:
        """The cheapest or the dearest, if that is what the words ask for."""
        cheapest, dearest = (self._book.hears(cue, words) for cue in ("cheapest", "dearest"))
        priced = [
            (self._price(found[-1]), each) for each in options if (found := self._amount.findall(each.label))
        ]
        if cheapest == dearest or not priced or len(priced) < len(options):
            return None
        return (min if cheapest else max)(priced, key=lambda each: each[0])[1]

    def bare_numbers(self, reply: str, count: int) -> list[int]:
        """The options' numbers, if the reply holds nothing else."""
        rest = self._book.cue("option").sub(" ", self._book.cue("and").sub(" ", reply))
        terms = self._language.terms(re.sub(r"(?<=\d)[,.](?=\d)", " " if "," in rest else ".", rest))
        numbers = [int(term) for term in terms if term.isdecimal() and len(term) < 4]
        whole = len(numbers) == len(terms) and all(1 <= number <= count for number in numbers)
        return list(dict.fromkeys(numbers)) if whole else []

    def numbers(self, reply: str, labels: Sequence[str], *, loosely: bool = True) -> list[int]:
        """The options' numbers among other words. "Size 8" and "2 items" are not among them.

        Unless `loosely`, a number must open the reply or follow a word such as "option".
        """
        labelled = f" {' '.join(term for label in labels for term in self._language.terms(label))} "
        announced: list[re.Match[str]] = []
        loose: list[re.Match[str]] = []
        for found in _SMALL_NUMBER.finditer(reply):
            before, after = reply[: found.start()], reply[found.end() :]
            word_before, word_after = re.search(r"(\w*)\s?$", before), re.match(r"[ -]?(\w*)", after)
            assert word_before and word_after
            cue = [
                each for each in self._book.cue("option").finditer(before) if not before[each.end() :].strip()
            ]
            follows_a_list = announced and not self._language.terms(
                reply[announced[-1].end() : found.start()]
            )
            counts = self._language.terms(word_after[1]) and not self._book.hears("and", word_after[1])
            if cue or ((follows_a_list or not before.strip()) and not counts):
                announced.append(found)
            elif not counts and not any(
                f" {term} {found[0]} " in labelled for term in self._language.terms(word_before[1])
            ):
                loose.append(found)
        numbers = [int(found[0]) for found in announced or loose * loosely]
        return [number for number in dict.fromkeys(numbers) if 1 <= number <= len(labels)]

    def without_picks(self, reply: str, labels: Sequence[str]) -> str:
        """The reply without the options' numbers, which would later be read as a quantity."""
        picks = set(self.numbers(reply, labels, loosely=False))

        def kept(found: re.Match[str]) -> str:
            is_a_pick = int(found[0]) in picks
            picks.discard(int(found[0]))
            return "" if is_a_pick else found[0]

        return _SMALL_NUMBER.sub(kept, reply).lstrip(" ,.") if picks else reply

    def phrases(self, label: str) -> list[Phrase]:
        return [tuple(terms) for piece in _LABEL_BREAK.split(label) if (terms := self._language.terms(piece))]

    def _named_whole(self, options: list[Option], terms: frozenset[str]) -> list[Option]:
        """ "Economy" is economy, though basic economy has the word too."""
        whole = [
            option
            for option in options
            if terms
            <= {term for phrase in self.phrases(option.label) if terms >= set(phrase) for term in phrase}
        ]
        return whole or options

    def _price(self, digits: str) -> Decimal:
        return Decimal(digits.replace(self._currency.thousands, "").replace(self._currency.point, "."))


def sentences(text: str) -> list[str]:
    ends = [found.end() for found in _SENTENCE_BREAK.finditer(text)]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for piece in pieces if piece]


def is_question(sentence: str) -> bool:
    # Spanish also opens a question with a mark, which may be the only one typed.
    return has_question_mark(sentence[:1] + sentence[-1:])


def _is_named(phrase: Phrase, said: set[str]) -> bool:
    shared = said.intersection(phrase)
    # A small number alone is more often a count than a description, and "new" is not New York.
    telling = any(
        len(term) > 3 or not term.isascii() or (term == phrase[-1] and term.isalpha()) for term in shared
    )
    return (telling or len(shared) > 1) and 2 * len(shared) >= len(set(phrase))


def _shape(id: str) -> str:
    """The same for ids of one kind: B-1001 and b2041, or ZFA04Y and 8JX2WO. Empty for "20th" or "750ml"."""
    bare = re.sub(r"[\W_]", "", id)
    if len(bare) < _SHORTEST_ID or not re.search(r"\d", bare) or re.fullmatch(r"\d+[a-z]+", bare):
        return ""
    return f"{len(bare)} {'digits' if bare.isdecimal() else 'mixed'}"
