"""The words by which a customer speaks of the request in hand, and whether they turn it down."""

import re
from collections.abc import Iterable, Set

from charter.assent.pack import pack_for
from charter.assent.verbs import nouns
from charter.guided.catalogue import first_sentence
from charter.guided.matching import is_question
from charter.guided.scene import Scene
from charter.wording.text import UNSPACED
from charter_dsl.spec import Tool

# In a script that has no spaces between words, a space does for a comma.
_CLAUSE_BREAK = rf"[,;，、]|(?<=[{UNSPACED}])\s+(?=[{UNSPACED}])"
_ID = re.compile(r"(?=.*\d).{4,}")
_UNSPACED = re.compile(f"[{UNSPACED}]")


class RequestWords:
    def __init__(self, scene: Scene, tool: Tool, ignored: Set[str], naming: Set[str]) -> None:
        """`ignored` are the terms that say nothing of the options, and `naming` those that name one."""
        self._book, self._terms = scene.book, scene.language.terms
        self.verbs: set[str] = set()
        self._actions: set[str] = set()
        """The verbs, and nouns such as "cancellation"."""
        own, glosses = set(ignored), pack_for(scene.language.code).glosses

        def glossed(english: Iterable[str]) -> set[str]:
            return {term for word in english for term in self._terms(glosses.get(word, ""))}

        for each in scene.catalogue.twins(tool):
            title, written = scene.title(each.name), first_sentence(each.offer or each.description)
            code = next(iter(scene.spec.languages)) if title == written else scene.language.code
            # "Eine Bestellung stornieren" ends in its verb, but "Storniert eine Bestellung" in a noun.
            is_verb_last = pack_for(code).verb_last and title.rpartition(" ")[2].islower()
            self.verbs.update(self._terms(title)[-1:] if is_verb_last else self._terms(title)[:1])
            # The glosses have synonyms, and serve where the spec does not translate its offers.
            verb, _, rest = written.lower().partition(" ")
            self.verbs |= glossed([verb])
            self._actions |= self.verbs | glossed(nouns(verb))
            own |= glossed(rest.split())
        self._own = (own | self._actions) - naming
        self._characters = set(_UNSPACED.findall("".join(self._own | scene.language.vocabulary.stop_words)))

    def refusal_in(self, sentence: str) -> str:
        """The clause that turns the request down, as "Don't cancel it" and "Not the whole order" do."""
        breaks = "|".join([_CLAUSE_BREAK, *(self._book.cue(name).pattern for name in ("and", "new_clause"))])
        clauses = [] if is_question(sentence) else re.split(breaks, sentence, flags=re.IGNORECASE)
        return next(filter(self._refuses, clauses), "")

    def _refuses(self, clause: str) -> bool:
        """What is negated must show two signs: only the request's words, its verb, or a word like "all"."""
        book = self._book
        clause = book.cue("filler").sub(" ", clause)
        if not (negation := book.cue("do_not").search(clause)):
            return False
        negated = book.cue("do_not").sub(" ", clause[negation.end() :])
        opening = book.cue("no").sub(" ", clause[: negation.start()])
        before, rest = (self._terms(book.cue("all").sub(" ", each)) for each in (opening, negated))
        if book.hears("not_after_verb", negation[0]) and self._actions & set(before):
            rest = before + rest
        if not rest or not (self._is_own(rest[0]) or book.opens_with("all", negated)):
            return False  # It negates something else, as in "no good just cancel everything".
        signs = all(map(self._is_own, rest)), self._actions & set(rest), book.hears("all", negated)
        return sum(map(bool, signs)) > 1

    def _is_own(self, term: str) -> bool:
        # Where there are no spaces, a term is a pair of characters, which may come from two words.
        return term in self._own or set(term) <= self._characters or bool(_ID.fullmatch(term))
