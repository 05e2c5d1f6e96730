"""The phrases with which a reply may name the pending action, and the role that each may play."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product, takewhile

from charter.assent import english, moments, verbs
from charter.assent.grammar import Part, Role, Sense
from charter.assent.question import AMOUNT, Line, is_hedged, lines, spellings
from charter.assent.words import CURRENCIES, Words, expand, find, split, split_name, trim

Call = tuple[str, Mapping[str, object]]
_References = Iterator[tuple[Words, set[Role]]]

_LONGEST_VALUE = 200  # characters; anything longer is prose, which nobody repeats
_ORIGIN_NAMES = frozenset({"from", "origin", "source", "old", "current", "previous"})
_TARGET_NAMES = frozenset({"to", "destination", "target", "new", "recipient"})
_ABSENT: tuple[object, ...] = (None, False, "", "no", "none", "false", [], ())
_LABELLED_ID = re.compile(r"([a-z_]{3,})_\d+")  # bank_account_123 is also "the bank account"


@dataclass(frozen=True)
class DomainPhrases:
    """What the domain contributes, whichever action is pending."""

    tools: Sequence[str]
    hedges: Collection[Words]
    markers: Sequence[Words]  # what turns a sentence into a question
    reserved: Collection[Words]  # phrases with a meaning of their own, which no value may borrow


def references(
    question: str, calls: Sequence[Call], context: DomainPhrases
) -> tuple[dict[Words, Sense], set[Part]]:
    """Every phrase that names something in the action, and all the parts that the action has."""
    senses: dict[Words, Sense] = {}
    everything: set[Part] = set()
    for index, (call, text) in enumerate(zip(calls, lines(question, len(calls)), strict=True)):
        pending = _PendingCall(call, Line(text, context.hedges), context, len(calls))
        everything.update((index, position) for position in range(pending.size))
        for phrase, (roles, positions) in pending.phrases().items():
            parts = frozenset((index, position) for position in positions)
            if earlier := senses.get(phrase):
                # A role that holds for one call alone would let a reply pin it on the other.
                roles, parts = roles.intersection(earlier.roles), parts.union(earlier.parts or ())
            senses[phrase] = Sense(frozenset(roles), parts=parts)
    return senses, everything


class _PendingCall:
    def __init__(self, call: Call, line: Line, context: DomainPhrases, calls: int) -> None:
        tool, self._arguments = call
        self._line, self._context, self._calls = line, context, calls
        name = split_name(tool) or (tool,)
        others = [words for other in context.tools if other != tool and (words := split_name(other))]
        # A name need not begin with its verb, but only the question can vouch for `order_cancel`.
        own_words = (*name, *self._arguments.values())  # or for `manage_plan(action="add")`
        verb = line.verb if line.verb in verbs.KNOWN and line.verb in own_words else name[0]
        self._constructive = verb in verbs.CONSTRUCTIVE
        self._nouns = tuple(word for word in name if word != verb)
        self._stems = {verbs.singular(noun) for noun in self._nouns}
        self._foreign = verbs.related(other[0] for other in others) - verbs.related([verb])
        # Beside `pause_line`, "suspend the line" is `suspend_line` and no synonym.
        rivals = {other[0] for other in others if self._stems.intersection(map(verbs.singular, other))}
        self._verbs = verbs.synonyms(verb, rivals)
        self._wider_verbs = self._verbs if line.verb in verbs.KNOWN - verbs.related([verb]) else frozenset()
        if line.verb in verbs.KNOWN - self._foreign:
            self._verbs |= verbs.synonyms(line.verb, rivals)
        self._other_stems = {verbs.singular(word) for other in others for word in other} - self._stems
        self.size = max([1, *map(_length, self._arguments.values())])

    def phrases(self) -> dict[Words, tuple[set[Role], set[int]]]:
        """Each phrase with its roles, and the positions in the call's lists that it speaks of."""
        whole = set(range(self.size))
        found: dict[Words, tuple[set[Role], set[int]]] = defaultdict(lambda: (set(), set(whole)))
        for source in (self._action_names, self._general_names, self._objects, self._parameters, self._shown):
            for phrase, roles in source():
                found[phrase][0].update(roles)
        values: dict[Words, tuple[set[Role], set[int]]] = defaultdict(lambda: (set(), set()))
        for key, value, position in self._leaves(self._arguments):
            for phrase, roles in self._value(key, value):
                values[phrase][0].update(roles)
                values[phrase][1].update(whole if position is None else {position})
        return found | values | {phrase: (set(), whole) for phrase in self._other_uses()}

    def _other_uses(self) -> Iterator[Words]:
        """After "Upgrade ...", to "change the flights" is something else that the same tool can do."""
        for noun in self._nouns:
            if isinstance(self._arguments.get(noun), list):
                for verb, form in product(self._wider_verbs, {noun, verbs.singular(noun)}):
                    yield from ((verb, *the, form) for the in ((), *expand(english.POINTING)))

    def _action_names(self) -> _References:
        several = self._calls > 1 or self.size > 1
        for verb in self._verbs:
            yield (verb,), {Role.VERB}
            yield from (((*words, verb), {Role.REMARK}) for words in expand(english.ALL_I_WANT))
            if verb in verbs.OF_A_PERSON:
                yield (verb, "me"), {Role.VERB}
            yield from (((gerund,), {Role.GERUND, Role.DEED}) for gerund in verbs.gerunds(verb))
            for done in verbs.participles(verb):
                yield from ((phrase, {Role.PARTICIPLE}) for phrase in ((done,), ("to", "be", done)))
            for noun in verbs.nouns(verb):
                for form in (noun, verbs.plural(noun)) if several or verb in verbs.CHANGING else (noun,):
                    for before in ((), *((stem,) for stem in self._stems)):
                        yield (*before, form), {Role.DEED}
                        yield (*before, form, "request"), {Role.DEED}
                for article in ((), ("the",)):
                    yield ("the", "reason", "for", *article, noun, "is"), {Role.BECAUSE}

    def _general_names(self) -> _References:
        """Wider names for the action, each unless another tool has a better claim to it."""
        nouns = {"request", "transaction", "change", "update"} - self._foreign - self._other_stems
        if "change" in nouns or self._calls > 1:
            nouns |= {"changes", "updates"}
        # Only "the changes": a bare "proceed with changes" may want some.
        yield from (((*the, noun), {Role.DEED}) for the in expand(english.POINTING) for noun in nouns)
        # "... and charge 31.50" is part of this action.
        included = {stretch.link for stretch in self._line.stretches} & verbs.KNOWN
        if self._line.promises_refund and self._verbs & verbs.REFUNDING:
            included.add("refund")
        if self._line.charges:
            included.add("charge")
        for verb in included - self._foreign - self._verbs:
            yield from ((phrase, {Role.USE}) for phrase in ((verb,), (verb, "me")))
            yield (verb, "me"), {Role.MANNER}
            yield from (((verb, *it, "to"), {Role.PAY_TO}) for it in ((), *expand(english.MONEY)))
            yield from (((noun,), {Role.DEED}) for noun in verbs.nouns(verb))

    def _objects(self) -> _References:
        """What is acted on, in the right number: "the order" is not two orders, nor "both" one."""
        count = self._calls if self._calls > 1 else self.size
        plurals = [*expand(english.SEVERAL), *(expand(english.BOTH) if count == 2 else ())]
        if count > 1:
            yield from ((phrase, {Role.OBJECT, Role.IT, Role.REMARK}) for phrase in plurals)
            yield from ((p, {Role.THE}) for p in expand("(both|all) of" if count == 2 else "all of"))
            yield from ((("to", *phrase), {Role.MANNER}) for phrase in plurals)
        if self._calls == 1 and (self.size == 1 or all(noun == verbs.singular(noun) for noun in self._nouns)):
            yield from ((phrase, {Role.OBJECT}) for phrase in expand(english.ONE))
        for index, noun in enumerate(self._nouns):
            listed = noun == verbs.plural(noun)
            forms = [verbs.plural(noun)] if listed or self._calls > 1 else []
            if self._calls == 1 and not (listed and self.size > 1):
                forms.append(verbs.singular(noun))
            is_goal = self._constructive and index == len(self._nouns) - 1
            for form in forms:
                befores = [self._nouns[start:index] for start in range(index + 1)]
                befores += [("whole",), ("entire",)] if not listed and self._calls == self.size == 1 else []
                befores += [("all",), ("all", "the")] if count > 1 and form == verbs.plural(noun) else []
                befores += [("both",)] if count == 2 and form == verbs.plural(noun) else []
                for before in befores:
                    yield (*before, form), {Role.OBJECT, Role.GOAL} if is_goal else {Role.OBJECT}
                if is_goal:
                    yield ("new", form), {Role.OBJECT, Role.GOAL, Role.MEANS}
                    yield ("that", form, "is"), {Role.IT_IS}
                if index == len(self._nouns) - 1:
                    pointing = english.THE_RIGHT if form == verbs.singular(form) else english.THE_RIGHT_ONES
                    yield from (((*words, form), {Role.REMARK}) for words in expand(pointing))

    def _parameters(self) -> _References:
        if not self._gives_something:
            return
        for key, value in self._arguments.items():
            name = _without_id(split_name(key))
            if not name or value in _ABSENT or self._stems.intersection(map(verbs.singular, name)):
                continue
            if self._calls == 1 and isinstance(value, list) and name[-1] in self._line.first_object:
                # "Book the flight", where the question begins "Book flights ..."
                yield (name[-1] if len(value) > 1 else verbs.singular(name[-1]),), {Role.OBJECT}
            roles = {Role.MEANS}
            # "Change the payment method" is another action where a tool is named for it.
            if self._verbs & verbs.CHANGING and not self._other_stems & set(map(verbs.singular, name)):
                roles.add(Role.OBJECT)
            head = name[:-1] if name[1:] and verbs.singular(name[-1]) == "method" else name
            yield from (((*head, *kind), roles) for kind in ((), *expand(english.WAY_WORDS)))

    def _shown(self) -> _References:
        """Whole stretches of the question, so that words from two values cannot make a third."""
        line = self._line
        if line.amount:
            roles = {Role.TERM} | self._directions(line.links_of((line.amount,)))
            for spelling in spellings(line.amount, line.currencies):
                yield spelling, roles
                for noun in self._nouns[-1:] if self._constructive else ():
                    yield (*spelling, noun), {Role.OBJECT, Role.GOAL}
                if Role.ORIGIN not in roles and line.links_of((line.amount,)) & self._verbs:
                    yield spelling, {Role.OBJECT}
        if line.verb not in verbs.KNOWN | self._verbs:
            yield from ((echo, {Role.REMARK}) for echo in self._echoes() if echo and self._is_sayable(echo))
            return
        absent = {w for key, value in self._arguments.items() if value in _ABSENT for w in split_name(key)}
        for stretch in line.stretches:
            if (line.is_list or self.size > 1) and not stretch.follows_amount:
                continue  # it could be one item of several
            words = ("me",) if stretch.words == ("you",) else stretch.words
            if not self._is_sayable(words) or _is_number(words) or {*words} & (self._foreign | absent):
                continue
            if self._stems.issuperset(map(verbs.singular, words)):
                continue
            if stretch.link == "from":
                yield words, {Role.ORIGIN}
            elif stretch.link == "to":
                yield words, {Role.TARGET, Role.TERM}
            elif stretch.link in (line.verb, "of") or not (stretch.follows_amount or self._gives_something):
                yield words, {Role.OBJECT}
            else:
                yield words, {Role.TERM}
                if line.amount and stretch.follows_amount:
                    yield from (
                        ((*sum_, *words), {Role.TERM}) for sum_ in spellings(line.amount, line.currencies)
                    )

    def _echoes(self) -> Iterator[Words]:
        """In another language, only the sentence and its first clause are known to mean the action."""
        sentence = self._line.sentence
        for marker in self._context.markers:
            if sentence[-len(marker) :] == marker:
                sentence = trim(sentence[: -len(marker)])
        yield sentence
        clause = tuple(takewhile(lambda word: word != ",", sentence))
        keys = [split(str(value)) for key, value in self._arguments.items() if key.lower().endswith("id")]
        if self.size == 1 and keys and all(next(find(key, clause), None) is not None for key in keys):
            yield clause

    @property
    def _gives_something(self) -> bool:
        return self._constructive or "exchange" in verbs.related(self._verbs)

    def _leaves(
        self, value: object, key: str = "", position: int | None = None
    ) -> Iterator[tuple[str, object, int | None]]:
        """The plain values, each with its parameter's name and, in a list of several, its position."""
        if isinstance(value, Mapping):
            for name, inner in value.items():
                yield from self._leaves(inner, str(name))
        elif not isinstance(value, list | tuple):
            yield key, value, position
        elif len(value) == 1:
            yield from self._leaves(value[0], key)
        elif len(value) == self.size:
            yield from ((key, item, index) for index, item in enumerate(value) if isinstance(item, str | int))

    def _value(self, key: str, value: object) -> _References:
        if value in _ABSENT or isinstance(value, bool) or len(str(value)) > _LONGEST_VALUE:
            return
        words, name = trim(split(str(value))), split_name(key)
        if not words or str(value) in self._verbs or not self._is_sayable(words):
            return
        roles = self._value_roles(key, name, words)
        if isinstance(value, Decimal | float) or (isinstance(value, int) and name == _without_id(name)):
            if name[-1:] in (("amount",), ("price",), ("total",)) and AMOUNT.fullmatch(words[0]):
                yield from ((spelling, roles) for spelling in spellings(words[0], self._line.currencies))
            return  # a count means something only with the words that the question puts beside it
        for noun in _without_id(name)[-1:]:
            for form in {verbs.singular(noun), verbs.plural(noun)}:
                yield from (((form, *n, *words), roles) for n in ((), *expand(english.ID_WORDS)))
            yield (*words, verbs.singular(noun)), roles
        if len("".join(words)) < 3 and "".join(words).isascii():
            return  # "yes, 1" may pick a line
        forms = [words, split(str(value).replace("_", " ")), ('"', *words, '"'), ("'", *words, "'")]
        forms += moments.spoken(str(value))
        yield from ((form, roles) for form in forms if form and self._is_sayable(form))
        if (labelled := _LABELLED_ID.fullmatch(str(value))) and self._is_sayable(
            label := split_name(labelled[1])
        ):
            roles |= self._directions(self._line.links_of(label))
            yield label, roles
            yield from ((name, roles) for name in self._card_names(str(value), label))

    def _card_names(self, id: str, label: Words) -> Iterator[Words]:
        """A card by its last digits. Its kind may be left out where the question puts them beside its id."""
        digits = self._line.card_ending
        beside = any(True for _ in find((*split(id), "(", "ending", "in", *digits), self._line.sentence))
        for kind in (label, label[-1:]) if beside else (label,):
            yield from ((*kind, *ending, *digits) for ending in expand("ending (|in|with)") if digits)

    def _value_roles(self, key: str, name: Words, words: Words) -> set[Role]:
        directions = self._directions(self._line.links_of(words))
        if _ORIGIN_NAMES.intersection(name):
            return {Role.ORIGIN}
        if f"new_{key}" in self._arguments:
            return {Role.OBJECT} | directions - {Role.TARGET}
        if _TARGET_NAMES.intersection(name) or Role.TARGET in directions:
            return {Role.TARGET, Role.TERM}
        if "method" in name and self._verbs & verbs.CHANGING and self._stems.intersection(name):
            return {Role.TARGET, Role.TERM}  # what the payment is changed to, not what is changed
        if name != _without_id(name) and self._stems.intersection(map(verbs.singular, name)):
            return {Role.KEY}
        if Role.ORIGIN in directions:
            return {Role.ORIGIN}
        return {Role.KEY} if self._line.verb in self._line.links_of(words) else {Role.TERM}

    @staticmethod
    def _directions(links: set[str]) -> set[Role]:
        return {role for link, role in (("from", Role.ORIGIN), ("to", Role.TARGET)) if link in links}

    def _is_sayable(self, words: Words) -> bool:
        return words not in self._context.reserved and not is_hedged(words, self._context.hedges)


def _length(value: object) -> int:
    return len(value) if isinstance(value, list | tuple) else 1


def _without_id(name: Words) -> Words:
    return name[:-1] if name[-1:] in (("id",), ("ids",), ("number",), ("code",)) else name


def _is_number(words: Words) -> bool:
    """Whether `words` is an amount or a count, rather than something like the last digits of a card."""
    return all(word in CURRENCIES or re.fullmatch(r"\d{1,3}|\d+\.\d\d", word) for word in words)
