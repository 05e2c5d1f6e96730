"""Checks what guided mode would show a customer on the way to a call, and after it."""

from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from decimal import localcontext
from functools import cached_property, partial
from graphlib import TopologicalSorter
from itertools import product
from random import Random
from textwrap import shorten

from charter.sessions.arguments import validate
from charter.sessions.contexts import Reading, Transaction
from charter.sessions.gate import Gate
from charter.sessions.rules import unknown_key
from charter.stores.protocol import Sources
from charter.testing.leaks import LeakDetector, Observer
from charter.testing.places import argument_places, places
from charter.testing.script import literal
from charter.testing.search.dictionary import ValueDictionary
from charter.testing.search.instrumented import Execution
from charter.testing.search.values import ValueGenerator
from charter.testing.simulation import PropertyFailure, expectation
from charter.testing.spellings import bare
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.clock import Zone, is_datetime
from charter_dsl.spec import Arguments, Check, Finish, Guide, Slot
from charter_dsl.values import ARITHMETIC, FAULTS, Value, copy

_Line = Callable[[Reading, Arguments], Value]


class GuideOracle:
    def __init__(self, dictionary: ValueDictionary) -> None:
        self.dictionary = dictionary
        self.leaks = LeakDetector(dictionary.analysis, dictionary.owners)
        self.harmless: set[Hashable] = set()
        """The texts that are known to show nothing, since most come up again and again."""
        reported = {each.name.text for each in dictionary.analysis.model.all(s.Report)}
        self.sends = {each.name.text: _worded_sends(each) for each in dictionary.analysis.model.all(s.Tool)}
        """For each tool, the `send` lines that have words for the customer."""
        self.tools = {
            name
            for name, tool in dictionary.spec.tools.items()
            if name in reported
            or self.sends[name]
            or any(slot.guide != Guide() for slot in tool.fields.values())
            or any(rule.refusal for rule in tool.rules)
        }
        """The tools that have a line for guided mode."""

    def failures(
        self, gate: Gate, execution: Execution, excused: Collection[PropertyFailure]
    ) -> list[PropertyFailure]:
        """The failures in the lines for a call that is about to be made."""
        if execution.candidate.call.tool not in self.tools or execution.result.status == "invalid":
            return []
        with localcontext(ARITHMETIC):
            return list(_GuidedRequest(self, gate, execution, excused).failures())


class _GuidedRequest:
    """One call, as guided mode would gather it and report on it."""

    def __init__(
        self, oracle: GuideOracle, gate: Gate, execution: Execution, excused: Collection[PropertyFailure]
    ) -> None:
        self._guide_oracle, self._gate, self._result = oracle, gate, execution.result
        self._dictionary = dictionary = oracle.dictionary
        self._analysis, self._spec = dictionary.analysis, dictionary.spec
        self._tool, self._arguments = validate(self._spec, *execution.candidate.call)
        self._node = self._analysis.declaration(s.Tool, self._tool.name)
        self._call = execution.candidate.call
        self._allowed = execution.result.status == "done"
        self._ownership = [rule for rule in self._tool.rules if rule.check_ownership]
        self._owned = self._is_owned(self._arguments)
        # An example in which a carer acts for a patient says that the rule lets them see what it allows.
        alike = {self._tool.name, *(name for rule in self._ownership for name in rule.tools)}
        self._for_others = {each.tool for each in excused if each.kind == "ownership"}
        self._acts_for_others = bool(alike & self._for_others)
        self._given: dict[str, Value] = {}
        self._unvouched: set[str] = set()
        """The values that no allowed call stands behind, so that a fault on them may never occur."""
        self._narrowed: set[str] = set()
        """The details, the computed inputs, and whatever depends on them."""

    @cached_property
    def _random(self) -> Random:
        return Random(repr(self._call))

    def failures(self) -> Iterator[PropertyFailure]:
        yield from self._outcome()
        if self._tool.offer is None or not self._is_under_way():
            return
        fields = self._tool.fields
        for name in TopologicalSorter(
            {name: sorted(fields[name].guide.needs) for name in fields}
        ).static_order():
            guide = fields[name].guide
            if guide.computed or name not in self._tool.inputs or guide.needs & self._narrowed:
                self._narrowed.add(name)
            is_vouched = self._allowed and not guide.needs & self._unvouched
            if not is_vouched:
                self._unvouched.add(name)
            try:
                yield from self._gather(fields[name]) if guide.needs <= self._given.keys() else ()
            except FAULTS as fault:
                yield from [self._fault(fault)] if is_vouched else ()
            if name in self._arguments and self._given.get(name) != self._arguments[name]:
                self._unvouched.add(name)

    def _is_under_way(self) -> bool:
        """Inputs are gathered only from a customer who is signed in, where the tool needs that."""
        variable, tool = self._dictionary.owners.variable, self._tool
        if variable and self._gate.variables[variable] is None and variable not in tool.sets:
            needing = self._node.fields if self._allowed else self._analysis.tool(tool.name)
            if any(variable in self._analysis.reads(each).variables for each in needing):
                return False
        if self._acts_for_others and not self._owned:
            return False
        return all(self._passes(rule.check, self._arguments) for rule in tool.rules if not rule.reads.inputs)

    def _outcome(self) -> Iterator[PropertyFailure]:
        result, tool = self._result, self._tool

        def report(reading: Reading, arguments: Arguments) -> str:
            finish = tool.run(Transaction(reading), copy(arguments))
            return finish.report() if isinstance(finish, Finish) and finish.report else ""

        def words_on(service: str, reading: Reading, arguments: Arguments) -> list[str]:
            tool.run(body := Transaction(reading), copy(arguments))
            sent = (each for each in body.requests if each.service == service)
            return [
                text for each in sent for text in (each.report, *(reason.text for reason in each.reasons))
            ]

        for send in self._guide_oracle.sends[tool.name] if self._allowed else ():
            to = send.service.text
            yield from self._leaks(f"send to {to}", send, partial(words_on, to), self._arguments)
        if self._allowed and (line := self._analysis.find(s.Report, tool.name)):
            yield from self._leaks("done", line, report, self._arguments)
        # The gate does not word a refusal about someone else's record from that record.
        rule = next((each for each in tool.rules if each.name == result.rule), None)
        if rule and rule.refusal and self._owned:
            apology = self._analysis.declaration(s.Apology, rule.name)
            try:
                yield from self._leaks(f"refusal {rule.name}", apology, rule.refusal, self._arguments)
            except FAULTS as fault:
                if not result.fault and not unknown_key(tool, self._arguments, self._reading()):
                    yield self._fault(fault)

    def _gather(self, slot: Slot) -> Iterator[PropertyFailure]:
        """Checks an input's lines, and gives it the value that guided mode could have come to."""
        name, guide, given = slot.name, slot.guide, self._given
        [field] = [each for each in self._node.fields if each.name.text == name]
        if guide.computed or (guide.when and not guide.when(self._reading(), given)):
            given[name] = guide.computed(self._reading(), given) if guide.computed else slot.default
            return
        yield from self._leaks(f"{name} usually", field.line(s.Usual), guide.usual, given)
        rounds = [given]
        if guide.pairing:
            rounds = [given | {guide.pairing.name: item} for item in given[guide.pairing.source] or ()]
        menus = []
        for each in rounds:
            yield from self._leaks(f"{name} asked as", field.line(s.Asked), guide.question, each)
            if guide.options:
                menus.append([value for value, _ in guide.options.listed(self._reading(), each)])
                where = f"{name} {'from' if guide.options.closed else 'suggest'}"
                choices = [
                    {name: value} for value in menus[-1] if not (guide.pairing or guide.options.several)
                ]
                yield from self._leaks(where, field.line(s.Options), guide.options.listed, each, choices)
        if name in self._arguments:
            is_offered = self._is_offered(slot, menus)
            if is_offered or (self._owned and not (guide.options and guide.options.closed)):
                given[name] = self._arguments[name]
                return
            if guide.options and guide.options.closed and name not in self._narrowed | self._unvouched:
                yield from self._unreached(slot)
        self._choose(slot, menus)

    def _is_offered(self, slot: Slot, menus: list[list[Value]]) -> bool:
        guide, value, zone = slot.guide, self._arguments[slot.name], self._spec.locale.zone
        if value == slot.default or (guide.usual and value == guide.usual(self._reading(), self._given)):
            return True
        parts = value if guide.pairing else [value]
        return len(parts) == len(menus) and all(
            any(_is_same(option, each, zone) for option in menu)
            for part, menu in zip(parts, menus, strict=True)
            for each in (part if guide.options and guide.options.several else [part])
        )

    def _choose(self, slot: Slot, menus: list[list[Value]]) -> None:
        """One of the options, or for a detail without any, what a customer might say."""
        dictionary, gate, options, type = (
            self._dictionary,
            self._gate,
            slot.guide.options,
            t.required(slot.type),
        )
        if options and all(menus):
            chosen = [[each] if options.several else each for each in map(self._random.choice, menus)]
            self._given[slot.name] = chosen if slot.guide.pairing else chosen[0]
        elif not options and slot.name not in self._arguments:
            if self._analysis.collection_named(slot.name, type) not in dictionary.owners.collections:
                own = dictionary.belongings.get(gate.variables.get(dictionary.owners.variable) or "", ())
                generator = ValueGenerator(
                    dictionary, gate.store.sources, self._random, gate.now, (), own, awkwardness=0
                )
                self._given[slot.name] = generator.value(slot.name, type)
            if not isinstance(type, t.Choice) and type != t.BOOL:
                self._unvouched.add(slot.name)

    def _unreached(self, slot: Slot) -> Iterator[PropertyFailure]:
        result, tool = self._result, self._tool
        if self._is_a_strangers(slot) and not self._acts_for_others:
            return  # The options are right to leave it out: what is missing is an ownership rule.
        if result.edits or result.requests or not tool.writes:
            message = (
                f"The rules allow `{tool.name}` with {literal(self._arguments[slot.name])} for `{slot.name}`,"
                " which its options do not offer. Widen them, write `suggest` for `from`, or add a rule."
            )
            ending = [f"# In guided mode, no customer can choose this `{slot.name}`."]
            yield PropertyFailure("reach", tool.name, slot.name, message, ending)

    def _is_a_strangers(self, slot: Slot) -> bool:
        owners, sources, key = self._dictionary.owners, self._gate.store.sources, self._arguments[slot.name]
        name = self._analysis.collection_named(slot.name, slot.type)
        if not (name and owners.variable and isinstance(key, str)):
            return False
        held_by = owners.of(sources, name, key, sources[name].get(key))
        return bool(held_by) and not held_by & owners.served(self._gate, self._result.variables)

    def _leaks(
        self,
        where: str,
        node: s.Node | None,
        line: _Line | None,
        given: Arguments,
        choices: Collection[Arguments] = (),
    ) -> Iterator[PropertyFailure]:
        """The leak in one line, if it has one. A fault in the line is raised."""
        if node is None or line is None:
            return

        def render(sources: Sources) -> str:
            return self._spec.locale.show(line(self._reading(sources), given))

        sources = self._gate.store.sources
        text, observer = render(sources), self._observer(choices)
        if (node, observer.customers, text) in self._guide_oracle.harmless:
            return
        part = self._guide_oracle.leaks.find(render, sources, observer, node)
        if part is None:
            self._guide_oracle.harmless.add((node, observer.customers, text))
            return
        message = (
            f"{self._spec.source.place(node.span)}: for `{self._tool.name}`, this line shows another"
            f" customer's data ({part}): {shorten(text, 120, placeholder=' …')}"
        )
        yield PropertyFailure(
            "leak", self._tool.name, where, message, self._ending("# The line is shown for this call.")
        )

    def _observer(self, choices: Collection[Arguments]) -> Observer:
        owners, gate, tool = self._dictionary.owners, self._gate, self._tool
        customers = owners.served(gate, gate.variables | dict(self._result.variables))
        calls = [self._arguments, *({**self._arguments, **each} for each in choices)]
        for arguments in calls if self._acts_for_others and (self._ownership or self._allowed) else ():
            for place in argument_places(tool, dict(arguments)) if self._is_owned(arguments) else ():
                name = self._analysis.collection_named(place.name, place.type)
                if name and place.value is not None:
                    record = gate.store.sources[name].get(place.value)
                    customers |= owners.of(gate.store.sources, name, place.value, record)
        customers.update(self._listed_for_handling())
        question = self._analysis.find(s.Confirm, tool.name)
        return Observer(
            frozenset(customers),
            [place.value for place in argument_places(tool, self._arguments)],
            self._analysis.names_in(question) if question else (),
        )

    def _listed_for_handling(self) -> Iterator[str]:
        """The owners of the records in the result that this customer may handle with another tool."""
        sources, result = self._gate.store.sources, places(self._result.result, self._tool.result)
        keys = {each.value for each in result if isinstance(each.value, str)} if self._for_others else ()
        for tool in (each for name, each in self._spec.tools.items() if name in self._for_others):
            checks = [rule.check_ownership for rule in tool.rules if rule.check_ownership]
            for slot, key in product(tool.inputs.values(), keys):
                name = self._analysis.collection_named(slot.name, slot.type)
                if name and checks and all(self._passes(check, {slot.name: key}) for check in checks):
                    yield from self._dictionary.owners.of(sources, name, key, sources[name].get(key))

    def _fault(self, fault: BaseException) -> PropertyFailure:
        described = self._spec.describe_fault(fault)
        message = f"A line that guides `{self._tool.name}` hits a run-time fault: {described}"
        ending = self._ending("# Guided mode meets the fault while it handles this call.")
        return PropertyFailure("fault", self._tool.name, described.partition(": ")[0], message, ending)

    def _ending(self, remark: str) -> list[str]:
        return [remark] if self._allowed else [remark, expectation(self._result)]

    def _is_owned(self, arguments: Arguments) -> bool:
        checks = filter(None, (rule.check_ownership for rule in self._ownership))
        return all(self._passes(check, arguments) for check in checks)

    def _passes(self, check: Check, arguments: Arguments) -> bool:
        with suppress(*FAULTS):
            return check(self._reading(), arguments) is None
        return False

    def _reading(self, sources: Sources | None = None) -> Reading:
        now = self._gate.reading()
        return Reading(sources, now.variables, now.conversation, now.moment) if sources else now


def _worded_sends(tool: s.Tool) -> list[s.Send]:
    return [node for node in tool.walk() if isinstance(node, s.Send) and (node.report or node.reasons)]


def _is_same(option: Value, value: Value, zone: Zone) -> bool:
    """Whether an option is the value. Case may differ, and a record may hold more than the input does."""
    match option, value:
        case dict(), dict():
            return all(_is_same(option.get(name), each, zone) for name, each in value.items())
        case list(), list() if len(option) == len(value):
            return all(_is_same(one, other, zone) for one, other in zip(option, value, strict=True))
        case str(), str() if is_datetime(option) and is_datetime(value):
            return zone.instant(option) == zone.instant(value)
        case str(), str():
            return bare(option) == bare(value)
    return bool(option == value)
