"""Which options the customer's words mean. Where they do not settle it, nothing is chosen."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from charter.guided.form import Blank
from charter.guided.matching import is_question, sentences
from charter.guided.options import Option
from charter.guided.request_words import RequestWords
from charter.guided.scene import Scene
from charter.trace.events import AgendaItem
from charter_dsl import types as t

# How sure the model must be. A wrong guess costs a refused confirmation, and a question costs one message.
# Each row is for a choice that the words point to, for one from a reply, and for one from a remark.
_SURE = {"seldom": (0.4, 0.6, 0.85), "normally": (0.6, 0.85, 0.97), "readily": (0.9, 0.97, 0.995)}
_MOST_WEIGHED = 12


class Chooser:
    def __init__(self, scene: Scene, item: AgendaItem, blank: Blank) -> None:
        self._scene = scene
        self._matcher, self._book = scene.matcher, scene.book
        self._blank = blank
        tool = self._tool = scene.tool(item)
        # "Cancel my order" says nothing about which order, nor about "ordered by mistake".
        titles = [scene.language.terms(scene.title(each.name)) for each in scene.catalogue.twins(tool)]
        self._ignored = {term for terms in titles for term in (terms if self._is_a_choice() else terms[:1])}
        self._ignored.update(scene.language.terms(" ".join(map(scene.describer.name, tool.fields))))
        self._ignored -= self._naming_terms()

    def records(self, words: str) -> list[list[Option]]:
        """The records that the words name, each as the options that they could mean."""
        for sentence in sentences(words):
            if named := self._matcher.by_id(self._blank.options, sentence):
                return [[option] for option in named] if self._are_listed(named, sentence) else [named]
        if self._book.hears("all", words) and (cut := self._book.cue("except").search(words)):
            # What is left out may be in this record or in another.
            words = words[: cut.start()]
        groups = self._matcher.best(self._blank.options, words, self._ignored)
        return [[option for group in groups for option in _allowed_first(group)]] if groups else []

    async def hinted_at(self, words: str, question: str) -> list[Option]:
        """The one record that shares a word with them, as "Edinburgh" picks a route, if the model agrees."""
        is_plain = not any(self._book.hears(cue, words) for cue in ("not", "except"))
        touched = self.touched(words) if is_plain and not self.records(words) else []
        return await self._weigh(touched, words, question) if len(touched) == 1 else []

    def touched(self, words: str) -> list[Option]:
        """The options that the words may be about."""
        options = self._blank.options
        if named := self._matcher.by_id(options, words):
            return named
        if self._blank.partners and self._blank.closed:
            changes = self._matcher.changes(options, self._about_partner(words), self._partner)
            return [each for each in options if changes & set(self._matcher.phrases(each.label))]
        groups = self._matcher.best(options, words, self._ignored)
        groups = groups or self._matcher.best(options, words, self._ignored, loosely=not self._is_a_choice())
        return [option for group in groups for option in group]

    def ranked(self, words: str) -> list[Option]:
        """The best fits first, and otherwise as listed, with those that are denied last."""
        blank = self._blank
        if blank.partners:
            changes = self._matcher.changes(blank.options, self._about_partner(words), self._partner)
            fit = {each: len(changes & set(self._matcher.phrases(each.label))) for each in blank.options}
        elif blank.several or len(blank.options) <= _MOST_WEIGHED:
            fit = {}
        else:
            fit = {
                hit.option: len(hit.terms) for hit in self._matcher.hits(blank.options, words, self._ignored)
            }
        return sorted(blank.options, key=lambda each: (-fit.get(each, 0), bool(each.refusal)))

    async def from_remarks(self, words: str, question: str) -> list[Option]:
        """From what the customer said without having been asked."""
        blank = self._blank
        if self._scene.asks == "readily" and (blank.several or blank.partners):
            return []
        if blank.several:
            named = self._several(words)
            return named if await self._are_all_meant(named, words, question) else []
        if blank.partners:
            return self._replacement(self._about_partner(words), exact=True) if blank.closed else []
        if len(named := self._matcher.by_id(blank.options, words)) == 1:
            return named
        if self._book.hears("if", words) and not self._is_a_choice():
            return []
        candidates = self.touched(words)
        if priced := self._matcher.by_price(
            [each for each in blank.allowed if each in (candidates or [each])], words
        ):
            return [priced]
        if self._is_a_choice() and self._is_quoted(candidates, words):
            return candidates
        if self._is_a_choice() and not self._says_more_than_the_request(words):
            return []
        if not self._is_a_choice() and not 0 < len(candidates) <= 4:
            return []
        weighed = await self._weigh(blank.options if self._is_a_choice() else candidates, words, question)
        alike = self._matcher.best(candidates, words, self._ignored) if len(candidates) > 1 else []
        tied = any(len(group) > 1 and set(weighed) <= set(group) for group in alike)
        return [] if tied else weighed

    async def from_reply(self, reply: str, shown: Sequence[Option], question: str) -> list[Option]:
        """From the answer to a list, in words rather than by number."""
        blank, everything = self._blank, self._book.hears("all", reply)
        if blank.several:
            return self._several(reply)
        if named := self._matcher.by_id(blank.options, reply):
            candidates = named
        elif blank.partners and blank.closed:
            candidates = self._replacement(reply, exact=False)
        else:
            candidates = _allowed_first(self.touched(reply))
        if priced := self._matcher.by_price(
            [each for each in blank.allowed if each in (candidates or [each])], reply
        ):
            return [priced]
        if len(candidates) == 1 and not (self._book.hears("not", reply) and not named and not blank.partners):
            return candidates
        if not candidates and len(places := self._book.ordinals(reply)) == 1 and places[0] <= len(shown):
            return [shown[places[0] - 1]]
        if (
            len(self._matcher.best(candidates, reply, self._ignored)) <= 1
            and candidates[1:]
            and not everything
        ):
            return []  # Their words fit these equally, so the model could only guess.
        return (
            await self._weigh(shown if blank.closed else candidates, reply, question, is_reply=True)
            if blank.closed or candidates
            else []
        )

    def all_meant(self, reply: str) -> list[Option]:
        """Of records that each make a request of their own: "both", "all the pending ones", "A and B"."""
        groups = self._matcher.best(self._blank.options, reply, self._ignored)
        if named := self._matcher.by_id(self._blank.options, reply):
            return named if self._are_listed(named, reply) else []
        if self._book.hears("not", reply) or self._book.hears("except", reply):
            return []
        if len(groups) > 1 and all(len(_allowed_first(group)) == 1 for group in groups):
            return [_allowed_first(group)[0] for group in groups]
        if self._book.opens_with("all", reply) and len(groups) <= 1:
            return _allowed_first(groups[0]) if groups else self._blank.allowed
        return []

    @cached_property
    def request_words(self) -> RequestWords:
        return RequestWords(self._scene, self._tool, self._ignored, self._naming_terms())

    def refuses_a_record(self, reply: str) -> bool:
        """As "Don't cancel A" does, which names A without choosing it."""
        refusals = " ".join(map(self.request_words.refusal_in, sentences(reply)))
        return bool(self._matcher.by_id(self._blank.options, refusals))

    def only_asks_about(self, reply: str) -> bool:
        """As "What is in A and B?" does, unlike "Can you cancel A and B?"."""
        options, terms = self._blank.options, self._scene.language.terms
        if not self._matcher.by_id(options, reply)[1:]:
            return False
        verbs = self.request_words.verbs
        choosing = [each for each in sentences(reply) if not is_question(each) or verbs & set(terms(each))]
        return not self._matcher.by_id(options, " ".join(choosing))

    def named_among_several(self, words: str) -> list[Option]:
        named = self._each_named(words)
        return self.touched(words) if named is None else named

    def is_all_true_of(self, option: Option, words: str) -> bool:
        """Whether a replacement has everything that the words ask of it."""
        changes = self._matcher.changes(self._blank.options, self._about_partner(words), self._partner)
        return bool(self._matcher.having([option], changes))

    def _several(self, words: str) -> list[Option]:
        blank, book = self._blank, self._book
        wanted, unwanted = [], []
        for sentence in map(self._scene.without_opening_no, sentences(words)):
            cut = book.cue("except").search(sentence) or book.cue("not").search(sentence)
            wanted.append(sentence[: cut.start() if cut else None])
            unwanted.append(sentence[cut.end() :] if cut else "")
        named, left_out = self._each_named(" ".join(wanted)), self._each_named(" ".join(unwanted))
        if named is None or left_out is None:
            return []
        if not named and any(book.hears("all", each) for each in wanted):
            # An exception that cannot be told may still have been made.
            unread = not left_out and book.hears("except", words)
            return [] if unread else [option for option in blank.allowed if option not in left_out]
        return [] if set(left_out) - set(named) or (named and book.hears("if", words)) else named

    async def _are_all_meant(self, named: Sequence[Option], words: str, question: str) -> bool:
        """In "the grill from my order with the lamp", the lamp only tells which order."""
        names = list(dict.fromkeys(map(_name_of, named)))
        if not names[1:] or not self._each_named(words) or self._book.hears("all", words):
            return True
        return set(await self._scene.reader.choose_several(question, names[:_MOST_WEIGHED], words)) == set(
            names
        )

    def _each_named(self, words: str) -> list[Option] | None:
        """None if the words could mean either of two."""
        options = self._blank.options
        named = self._matcher.by_id(options, words)
        rest = [option for option in options if option not in named]
        # What is said of an item, such as a colour, may be what another item has: only names count.
        names = {option: replace(option, label=_name_of(option)) for option in rest}
        groups = self._matcher.best([*names.values(), Option(None, "")], words, self._ignored)
        for group in groups:
            alike = [option for option in rest if names[option] in group]
            if alike[1:] and not self._book.hears("all", words):
                told_apart = self._matcher.best(alike, words, self._ignored)
                if len(told_apart) != 1 or len(alike := told_apart[0]) != 1:
                    return None
            named += alike
        return [option for option in options if option in named]

    def _replacement(self, words: str, *, exact: bool) -> list[Option]:
        """The option that has all that the words ask for. What they do not mention is to stay as it is."""
        blank, matcher = self._blank, self._matcher
        if exact and (self._book.hears("if", words) or self._book.hears("not", words)):
            return []
        changes = matcher.changes(blank.options, words, self._partner)
        fitting = matcher.having(blank.options, changes)
        if self._book.hears("not", words) and len(fitting) > 1:
            return []
        if priced := matcher.by_price([each for each in fitting if not each.refusal], words):
            return [priced]
        if not changes or (len(fitting) == 1 and not exact):
            return fitting if changes else []
        alike = [each for each in fitting if matcher.is_otherwise_alike(each, self._partner, changes)]
        return alike if len(alike) == 1 else []

    def _about_partner(self, words: str) -> str:
        """The clauses that name this blank's partner, and those that follow them."""
        blank = self._blank
        partners = [Option(place, label.split("(")[0]) for place, label in enumerate(blank.partners)]
        if len(partners) == 1:
            return words
        kept, current = [], False
        for clause in (
            each for sentence in sentences(words) for each in self._book.cue("and").split(sentence)
        ):
            if groups := self._matcher.best([*partners, Option(None, "")], clause):
                current = [option.value for group in groups for option in group] == [blank.position]
            kept += [clause] * current
        return " ".join(kept)

    async def _weigh(
        self, options: Sequence[Option], words: str, question: str, *, is_reply: bool = False
    ) -> list[Option]:
        """The model's choice. It needs to be less sure of one that the words also point to."""
        if not (0 < len(options) <= _MOST_WEIGHED and self._scene.says_something(words)):
            return []
        labels = [each.label for each in options]
        place, confidence = await self._scene.reader.choose(question, labels, words)
        if place is None:
            return []
        touched = [each for each in self.touched(words) if each.value not in (True, False, "yes", "no")]
        has_grounds = touched == [options[place]] or (is_reply and options[place] in touched)
        if confidence is None:
            # With no probabilities to go by, a choice must survive having the list reversed.
            if not (is_reply or options[place] in touched):
                return []
            again, _ = await self._scene.reader.choose(question, labels[::-1], words)
            return [options[place]] if again == len(labels) - 1 - place else []
        level = _SURE[self._scene.asks][0 if has_grounds else 1 if is_reply else 2]
        return [options[place]] if confidence >= level else []

    @property
    def _partner(self) -> str:
        return self._blank.partners[self._blank.position or 0]

    def _is_a_choice(self) -> bool:
        return isinstance(self._blank.type, t.Choice) or self._blank.type == t.BOOL

    def _is_quoted(self, candidates: Sequence[Option], words: str) -> bool:
        """Whether the words hold one label whole, and it has more than one word."""
        terms = self._scene.language.terms(candidates[0].label) if len(candidates) == 1 else []
        return len(terms) > 1 and set(terms) <= set(self._scene.language.terms(words))

    def _says_more_than_the_request(self, words: str) -> bool:
        terms = self._scene.language.terms(words)
        return (
            any(term.isalpha() and term not in self._ignored for term in terms)
            or not self._blank.slot.required
        )

    def _naming_terms(self) -> set[str]:
        """A `one of` value may be the request's own word, as "add" is for a tool that adds or removes."""
        whole = (
            self._scene.language.terms(each.label) for each in self._blank.options if self._is_a_choice()
        )
        return {terms[0] for terms in whole if len(terms) == 1}

    def _are_listed(self, named: Sequence[Option], sentence: str) -> bool:
        """Whether the ids stand side by side, unlike in "send A to the same place as B"."""
        terms = self._scene.language.terms(sentence)
        telling = [term for term in terms if term not in self._ignored]
        places = [place for place, term in enumerate(telling) if self._matcher.by_id(named, term)]
        return not places or places[-1] - places[0] < len(places)


def _name_of(option: Option) -> str:
    """A label without the details that follow in brackets or after a comma."""
    return re.split("[(,]", option.label)[0].strip()


def _allowed_first(options: Sequence[Option]) -> list[Option]:
    """Where words fit several records equally, the customer means one that the request can apply to."""
    return [option for option in options if not option.refusal] or list(options)
