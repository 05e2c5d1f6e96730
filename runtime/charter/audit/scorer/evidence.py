"""How the conversation bears on a value and on each of its rivals, as figures that know no domain."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, get_args

from charter.agent.steps import Call
from charter.audit.compiled.support import leaves, name_of
from charter.audit.scorer.decisions import NOTHING, Decision, Kind, Situation, is_yes_or_no
from charter.audit.scorer.dialogue import NEGATED, Dialogue, Mention, opposite
from charter.guided.options import Option

_WORTH_OF_AN_ID = 3
_SHORTEST_ID = 4
_MOST_SAID_RIVALS = 12


class Support(NamedTuple):
    """What speaks for one option against another. More of any of it is better for the option."""

    said: float
    """How much the customer said of the terms that only this option has."""
    named: float
    """Whether they gave the value itself."""
    share: float
    whole: float
    """The share of all its terms in the best sentence, those that it has in common included."""
    headed: float
    """The share of those in its label's first phrase."""
    together: float
    """The most in one sentence."""
    fresh: float
    """Since the last write."""
    recency: float
    unexplained: float
    """Without the terms that the write's other values account for."""
    direct: float
    """Without those that only describe another input, as the lamp does in "the order with the lamp"."""
    in_context: float
    """In a sentence that also speaks of the rest of the write."""
    by_name: float
    """In a sentence that names the input, as "bags" does in "three bags"."""
    in_answer: float
    """In answer to a message that offered both options."""
    undenied: float
    """Zero, or less for each term that was last said under a "not"."""
    picked: float
    priced: float
    """Whether it is the cheapest or the dearest, and that was asked for."""
    proposed: float
    """The share of its terms in the agent's last message that the customer answered."""
    proposed_by_name: float
    shown: float
    """The same for the best of the agent's messages."""
    like_partner: float
    standing: float
    """Whether the record has this value now, or the spec assumes it."""
    unspent: float
    """Zero, or less if an earlier write with this tool had the value."""


_CONTEXT = ("denied", "alone", "against_nothing", "computed", "says_all", "is_figure", "behind_others")
_BACKING = ("looked_up", "backed")
FEATURES = (
    *(f"{side}_{name}" for side in ("chosen", "rival", "lead") for name in Support._fields),
    *_CONTEXT,
    *_BACKING,
    *get_args(Kind),
)
"""The figures of one contest. A `lead` is 1 if the rival has more of that support, and -1 if it has less."""
DIRECTIONS = (
    *(direction for direction in (-1, 1, 1) for _ in Support._fields),
    *(0 for _ in _CONTEXT),
    *(-1 for _ in _BACKING),
    *(0 for _ in get_args(Kind)),
)
"""For each feature, whether more of it can only raise the doubt (1), only lower it (-1), or do either."""


class Contest(NamedTuple):
    decision: Decision
    rival: Option
    features: Sequence[float]
    quote: str
    """The customer's sentence that most speaks for the rival, or against what was chosen."""

    @property
    def is_contradicted(self) -> bool:
        """Whether the customer's words speak more for the rival, and are not merely silent."""
        figures = dict(zip(FEATURES, self.features, strict=True))
        return any(figures[f"lead_{name}"] > 0 for name in ("said", "recency", "undenied", "priced"))

    @property
    def is_by_price(self) -> bool:
        """Whether what was chosen is the cheapest or the dearest, and that was asked for."""
        return bool(self.features[FEATURES.index("chosen_priced")])


def contests_over(
    decision: Decision, situation: Situation, dialogue: Dialogue, call: Call, decisions: Sequence[Decision]
) -> list[Contest]:
    """One of the call's `decisions` against each of its rivals."""
    weighing = _Weighing(situation, dialogue, call, decision, decisions)
    return [weighing.contest(rival) for rival in weighing.rivals()]


class _Weighing:
    """One decision against one dialogue."""

    def __init__(
        self,
        situation: Situation,
        dialogue: Dialogue,
        call: Call,
        decision: Decision,
        decisions: Sequence[Decision],
    ) -> None:
        self.decision = decision
        self._situation, self._dialogue, self._call = situation, dialogue, call
        self._partner = dialogue.terms(decision.partner)
        self._input_terms = dialogue.terms(situation.describer.name(name_of(("", *decision.path))))
        # Whoever cancels an order says "order", and that is no reason to think that they ordered by mistake.
        self._generic = dialogue.terms(situation.title(call.tool) if decision.kind == "option" else "")
        if decision.kind == "option" and not is_yes_or_no(decision.chosen):
            self._generic |= self._input_terms  # Nor does "payment method" choose the original one.
        self._rest = rest = [each for each in decisions if each.input != decision.input]
        self._has_members = any(each.kind == "member" for each in rest)
        # A record's label lists its parts, and an item is still meant when it is named to find its record.
        explaining = [each for each in rest if each.kind != "record"] if decision.kind != "record" else []
        self._explained = self._partner.union(*(self._terms(each.chosen) for each in explaining))
        self._context = self._partner or frozenset().union(*(self._terms(each.chosen) for each in rest))
        records = (situation.describer.name(each.input) for each in rest if each.kind == "record")
        self._nouns = dialogue.terms(" ".join(records) if decision.path else "")
        self._fresh_words = " ".join(dialogue.messages[dialogue.fresh_from :])

    def rivals(self) -> list[Option]:
        """A typed value also competes with whatever of its form the customer said and the write has not."""
        decision = self.decision
        is_whole_record = decision.kind == "record" and not self._has_members
        if is_whole_record and self._dialogue.asks_for_all(self._input_terms):
            return []  # Whichever one it is, it was asked for.
        if decision.kind != "typed":
            return [*decision.rivals]
        used = self._dialogue.terms(", ".join(str(leaf) for _, leaf in leaves(dict(self._call.arguments))))
        unused = [term for term in self._dialogue.alike(decision.chosen.value) if term not in used]
        return [*decision.rivals, *(Option(term, term) for term in unused[-_MOST_SAID_RIVALS:])]

    def contest(self, rival: Option) -> Contest:
        decision = self.decision
        ours, theirs = self._own_terms(decision.chosen, rival), self._own_terms(rival, decision.chosen)
        chosen, other = self._support(decision.chosen, ours, theirs), self._support(rival, theirs, ours)
        context = [
            bool(rival.refusal),
            all(each.refusal for each in decision.rivals),
            rival is NOTHING,
            decision.is_computed,
            self._says_all,
            not isinstance(decision.chosen.value, str | bool | None),
            self._best_of_others - max(chosen.direct, other.direct) if decision.others else 0,
            decision.is_looked_up,
            self._backing(rival),
        ]
        leads = [(b > a) - (b < a) for a, b in zip(chosen, other, strict=True)]
        kinds = [decision.kind == each for each in get_args(Kind)]
        features = [round(float(each), 3) for each in (*chosen, *other, *leads, *context, *kinds)]
        return Contest(decision, rival, features, self._quote(theirs | {*map(opposite, ours)}))

    def _support(self, option: Option, terms: frozenset[str], rivals: frozenset[str]) -> Support:
        dialogue = self._dialogue
        # "Economy" has no term that "basic economy" lacks, so it is said where "basic" is not.
        terms, unless = (terms, frozenset[str]()) if terms else (self._terms(option), rivals)
        heard = {term: self._standing_mentions(term, unless) for term in terms}
        said = {term: mentions for term, mentions in heard.items() if mentions}
        denied = [term for term in terms - said.keys() if dialogue.mentions(opposite(term))]
        head = dialogue.head(option.label) & terms
        name = self._name(option) & terms
        if self.decision.kind == "tool":  # Its verb speaks for it, even where its rival has the word too.
            name = dialogue.terms(option.value.partition("_")[0])

        def amount(counts: Callable[[Mention], object]) -> float:
            return _amount(term for term, mentions in said.items() if any(map(counts, mentions)))

        def share(found: Iterable[str]) -> float:
            return sum(map(_worth, terms.intersection(found))) / sum(map(_worth, terms)) if terms else 0

        def answers(mention: Mention) -> bool:
            prompt = dialogue.prompts[mention.turn]
            return bool(prompt & terms and prompt & rivals)

        telling = [mentions[-1].turn for term, mentions in said.items() if _worth(term) >= 1]
        proposal = dialogue.heard[-1] if dialogue.heard else frozenset()
        return Support(
            said=_amount(said),
            named=bool(name) and all(self._standing_mentions(term, unless) for term in name),
            share=share(said),
            whole=self._best_sentence(self._terms(option)) / (sum(map(_worth, self._terms(option))) or 1),
            headed=len(head & said.keys()) / len(head) if head else 0,
            together=math.log1p(self._best_sentence(said)),
            fresh=amount(lambda each: each.turn >= dialogue.fresh_from),
            recency=1 / (len(dialogue.messages) - max(telling)) if telling else 0,
            unexplained=_amount(said.keys() - self._explained),
            direct=amount(lambda each: not self._describes(each)),
            in_context=amount(lambda each: (each.company - terms) & self._context),
            by_name=amount(lambda each: each.company & self._input_terms),
            in_answer=amount(answers),
            undenied=-_amount(denied),
            picked=max((each for each in map(share, dialogue.picks) if each > 0.5 and not denied), default=0),
            priced=option is self._priced,
            proposed=share(proposal),
            proposed_by_name=bool(name) and name <= proposal,
            shown=max(map(share, dialogue.heard), default=0),
            like_partner=_amount(terms & self._partner),
            standing=self._stands(option),
            unspent=-(option.value in self._spent),
        )

    def _standing_mentions(self, term: str, unless: frozenset[str]) -> list[Mention]:
        """Those that no later "not" has taken back."""
        mentions, denials = self._dialogue.mentions(term), self._dialogue.mentions(opposite(term))
        if self.decision.kind == "record" and self._has_members:
            return [*denials, *mentions]  # "All but the lamp" is said of the record that has a lamp.
        since = denials[-1].turn if denials else 0
        standing = [each for each in mentions if each.turn >= since and not each.company & unless]
        return [each for each in standing if not (self._names_members and self._describes(each))]

    def _describes(self, mention: Mention) -> bool:
        """As the lamp does in "the order with the lamp". A record that has its id needs no describing."""
        return bool(mention.lead & self._nouns) and not any(map(_is_id, mention.lead))

    def _best_sentence(self, terms: Iterable[str]) -> float:
        worths: dict[str, float] = defaultdict(float)
        for term in terms:
            for sentence in {each.sentence for each in self._dialogue.mentions(term)}:
                worths[sentence] += _worth(term)
        return max(worths.values(), default=0)

    def _directly_said(self, option: Option) -> float:
        mentions = self._dialogue.mentions
        return _amount(t for t in self._terms(option) if not all(map(self._describes, mentions(t))))

    def _terms(self, option: Option) -> frozenset[str]:
        terms = self._dialogue.terms(option.label) | self._name(option)
        return terms - self._generic or terms

    def _name(self, option: Option) -> frozenset[str]:
        """The terms of the value itself. Of an id, that is its digits."""
        value = option.value
        if isinstance(value, dict | list | None) or is_yes_or_no(option):
            return frozenset()
        terms = self._dialogue.terms(str(value))
        return frozenset(filter(_is_id, filter(str.isdecimal, terms))) or terms

    def _own_terms(self, option: Option, other: Option) -> frozenset[str]:
        """Against nothing, a member of a list is told from the options on the other side of the choice."""
        decision = self.decision
        if other is NOTHING and decision.kind != "typed":
            beyond = decision.rivals if option is decision.chosen else decision.others
            return self._terms(option).difference(*map(self._terms, beyond))
        # "Bagged/bagless: bagless" has no term that its rival lacks, but it has a value.
        more = self._dialogue.values(option.label) - self._dialogue.values(other.label)
        return self._terms(option).difference(self._terms(other)).union(more & self._terms(option))

    def _stands(self, option: Option) -> bool:
        decision, value = self.decision, option.value
        if decision.kind not in ("option", "typed") or isinstance(value, dict | list | None):
            return False
        return value == decision.usual or (name_of(decision.path), value) in self._standing

    def _quote(self, terms: frozenset[str]) -> str:
        mentions = [each for term in terms for each in self._dialogue.mentions(term)]
        best = max(mentions, key=lambda m: (_amount(terms & m.company), m.turn, m.sentence), default=None)
        return best.sentence if best else ""

    @cached_property
    def _names_members(self) -> bool:
        """Whether the customer has named any item of a list for itself, and not to describe a record."""
        decision, dialogue = self.decision, self._dialogue
        options = [decision.chosen, *decision.others, *decision.rivals]
        heads = [dialogue.head(each.label) for each in options if decision.kind in ("member", "omission")]
        return any(not self._describes(m) for head in heads for term in head for m in dialogue.mentions(term))

    @cached_property
    def _standing(self) -> set[tuple[str, object]]:
        return self._situation.standing(self._call)

    @cached_property
    def _spent(self) -> list[object]:
        calls = [each.call for each in self._dialogue.written if each.call.tool == self._call.tool]
        values = [leaf for call in calls for _, leaf in leaves(call.arguments.get(self.decision.input))]
        return values if self.decision.kind == "record" else []

    @cached_property
    def _priced(self) -> Option | None:
        if any(each.partner for each in self._rest):
            return None  # "For the cheapest one" is said of the replacement.
        allowed = [self.decision.chosen, *(each for each in self.decision.rivals if not each.refusal)]
        return self._situation.matcher.by_price(allowed, " ".join(self._dialogue.messages))

    @cached_property
    def _says_all(self) -> bool:
        return bool(self.decision.others) and self._situation.book.hears("all", self._fresh_words)

    @cached_property
    def _best_of_others(self) -> float:
        return max(map(self._directly_said, self.decision.others))

    def _backing(self, rival: Option) -> float:
        """A tool or a record is also vouched for where the customer gave values that go only with it."""
        kind = self.decision.kind
        shared = self._situation.spec.tools[rival.value].inputs if kind == "tool" else ()
        values = [each.chosen for each in self._rest if each.kind != "record" and each.input not in shared]
        values = [each for each in values if each is not NOTHING and each.value != self._call.tool]
        return fmean(map(self._directly_said, values)) if values and kind in ("tool", "record") else 0


def _is_id(term: str) -> bool:
    return len(term) >= _SHORTEST_ID and any(map(str.isdigit, term))


def _worth(term: str) -> float:
    """A small number or a single letter is often said by chance."""
    term = term.removeprefix(NEGATED)
    return _WORTH_OF_AN_ID if _is_id(term) else 1 if len(term) > 2 or not term.isascii() else 0.5


def _amount(terms: Iterable[str]) -> float:
    return math.log1p(sum(map(_worth, terms)))
