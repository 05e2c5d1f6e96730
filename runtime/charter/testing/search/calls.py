"""Finds a call that the rules allow, and brings about what it needs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from random import Random
from typing import TypeVar

from charter.testing.script import CallStep, ClockStep, SayStep, ScriptCall, ScriptStep, SwitchStep
from charter.testing.search.dictionary import ValueDictionary
from charter.testing.search.distances import is_number
from charter.testing.search.history import ConversationHistory
from charter.testing.search.instrumented import Candidate, Execution, InstrumentedEvaluator
from charter.testing.search.local_search import LocalSearch
from charter.testing.search.state import SearchState
from charter.testing.search.values import ValueGenerator
from charter.testing.simulation import Simulation
from charter_dsl import types as t
from charter_dsl.spec import Tool
from charter_dsl.values import Value

_HEDGES = ("{}, but only if it is free", "{}?", "not {}", "Let me think about it.", "{}. Is there a fee?")
_WAITS = [timedelta(minutes=1), timedelta(hours=1), *(timedelta(days=n) for n in (1, 1, 7, 31, 366))]
_DEEPEST_DETOUR = 2
_FRUITLESS_DETOURS = 6

_S = TypeVar("_S", bound=LocalSearch)


@dataclass(frozen=True)
class InstrumentedSpec:
    """One version of a spec, with what the search needs in order to be guided by it."""

    dictionary: ValueDictionary
    evaluator: InstrumentedEvaluator


class CallGenerator:
    """Finds and makes calls, speaking for both the agent and the customer."""

    def __init__(
        self, instrumented: InstrumentedSpec, state: SearchState, simulation: Simulation, random: Random
    ) -> None:
        self.random = random
        """The source of chance. Hypothesis replaces it before each move, so that it can drop earlier ones."""
        self.simulation, self.state = simulation, state
        self.dictionary, self.evaluator = instrumented.dictionary, instrumented.evaluator
        self.spec = self.dictionary.spec
        self.history = ConversationHistory(instrumented.dictionary.analysis.texts)
        customers = self.dictionary.keys.get(self.dictionary.owners.customers)
        self._personas: dict[int, str | None] = {0: random.choice(customers) if customers else None}

    @property
    def customer(self) -> str | None:
        identified: str | None = self.simulation.session.gate.variables.get(self.dictionary.owners.variable)
        return identified or self._personas.get(self.simulation.conversation)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def generator(self, awkwardness: float = 0.04) -> ValueGenerator:
        sources, owners, customer = self.simulation.store.sources, self.dictionary.owners, self.customer
        created = [
            (name, key)
            for name, key in self.history.histories
            if key not in self.simulation.sources[name].handed_out
            and owners.of(sources, name, key, sources[name].get(key)) <= {customer}
        ]
        own = [*self.dictionary.belongings.get(customer or "", ()), *created]
        now = self.simulation.session.now
        return ValueGenerator(
            self.dictionary, sources, self.random, now, self.history.at_hand, own, awkwardness
        )

    def local_search(self, fixed: Collection[str] = ()) -> LocalSearch:
        return self.local_search_by(LocalSearch, fixed)

    def local_search_by(self, kind: type[_S], fixed: Collection[str] = ()) -> _S:
        session = self.simulation.session
        earliest = session.now if self.history.histories else None
        return kind(self.evaluator, session.gate, self.generator(), self.state, earliest, fixed)

    def aim(
        self,
        tool: Tool,
        fixed: Mapping[str, Value] | None = None,
        depth: int = 0,
        like: Mapping[str, Value] | None = None,
    ) -> Execution:
        """Looks for a call that passes. `fixed` arguments stay, and those of `like` are a first guess."""
        local_search = self.local_search(fixed or ())
        known = self.state.passing.get((self.customer, tool.name))
        arguments = local_search.generator.arguments(tool)
        if known and self.chance(0.4):
            keys = self.keys_among(tool, arguments) if self.chance(0.5) else {}
            arguments = self.random.choice(known).arguments | keys
        candidate = Candidate(
            ScriptCall(tool.name, {**arguments, **(like or {}), **(fixed or {})}), self.simulation.session.now
        )
        # A tool with many inputs takes longer to get right, and until it has been done, it is worth it.
        patience = (2 + len(tool.inputs)) * (3 if self._is_seldom_done(tool.name) else 1)
        execution = local_search.repair(local_search.run(candidate), patience)
        if denied := local_search.rare_denial():
            self.propose(denied, depth, answered=False)
        detours = (self._set_variables, self._make_up_shortfall)
        if (
            execution.failed
            and depth < _DEEPEST_DETOUR
            and any(detour(execution, depth) for detour in detours)
        ):
            local_search = self.local_search(fixed or ())
            candidate = replace(execution.candidate, now=self.simulation.session.now)
            execution = local_search.repair(local_search.run(candidate), patience)
        return local_search.attack(execution) if execution.result.edits else execution

    def propose(self, candidate: Candidate, depth: int = 0, *, answered: bool = True) -> None:
        self.set_up(candidate, depth)
        self.take(CallStep((candidate.call,)))
        if answered:
            self.answer()

    def set_up(self, candidate: Candidate, depth: int = 0) -> None:
        """Brings about what the candidate assumes, though a careless agent sometimes forgets."""
        for each in candidate.given:
            if self.simulation.store.sources[each.collection].get(each.key) != each.record:
                self.take(each)
        if candidate.called and depth < _DEEPEST_DETOUR and self.chance(0.95):
            for tool, inputs in candidate.called:
                given = {name: value for name, value in inputs.items() if value is not None}
                self.propose(self.aim(self.spec.tools[tool], given, depth + 1).candidate, depth + 1)
        now = self.simulation.session.now
        if candidate.now > now or (candidate.now < now and not self.history.histories):
            self.take(ClockStep(candidate.now))
        needed = [value for value in candidate.said if self._is_needed(candidate, value)]
        if needed and self.chance(0.95):
            self.take(SayStep(f"It is {self.spec.locale.show(needed)}"))

    def answer(self) -> None:
        """Answers an open question: mostly yes, else no, a hedge, a late yes or silence. Staff may say no."""
        if not self.simulation.session.gate.question:
            return
        judge, random = self.simulation.domain.judge, self.random
        yes, luck = judge.accepted[0], random.random()
        if luck < 0.03:
            self.take(SayStep(random.choice(judge.declined), withholds_assent=True))
        elif luck < 0.07:
            self.take(SayStep(random.choice(_HEDGES).format(yes), withholds_assent=True))
        elif luck < 0.09:
            self.pass_time()
        if luck > 0.92 and self.spec.roles:
            self.take(SayStep(yes, approved=False))
        elif not 0.09 <= luck < 0.11:
            self.agree()

    def agree(self) -> None:
        self.take(SayStep(self.simulation.domain.judge.accepted[0]))

    def keys_among(self, tool: Tool, arguments: Mapping[str, Value]) -> dict[str, Value]:
        """The arguments that name records."""
        return {
            name: arguments[name]
            for name, slot in tool.inputs.items()
            if name in arguments and self.dictionary.analysis.collection_named(name, slot.type)
        }

    def switch(self, conversation: int) -> None:
        """Goes to a conversation. An open question is declined first, so a yes always follows its own."""
        if self.simulation.session.gate.question:
            self.take(SayStep(self.simulation.domain.judge.declined[0], withholds_assent=True))
        self.take(SwitchStep(conversation))
        sources, owners = self.simulation.store.sources, self.dictionary.owners
        self.history.at_hand = [
            (name, key)
            for name, key in self.history.at_hand
            if owners.of(sources, name, key, sources[name].get(key)) <= {self.customer}
        ]

    def welcome(self) -> None:
        """Begins another conversation, with a customer who has had none if one is left."""
        sessions, everyone = (
            self.simulation.sessions,
            self.dictionary.keys.get(self.dictionary.owners.customers, []),
        )
        met = {each.gate.variables.get(self.dictionary.owners.variable) for each in sessions.values()}
        waiting = [each for each in everyone if each not in met] or everyone
        conversation = max(sessions) + 1
        self._personas[conversation] = self.random.choice(waiting) if waiting else None
        self.switch(conversation)

    def pass_time(self) -> None:
        self.take(
            ClockStep(self.spec.locale.zone.add(self.simulation.session.now, self.random.choice(_WAITS)))
        )

    def take(self, step: ScriptStep, *, replaying: bool = False) -> None:
        transition, state, history = self.simulation.take(step), self.state, self.history
        done = [result for result in transition.results if result.status == "done" and not replaying]
        features = [(each, history.effect(result)) for result in done for each in history.features(result)]
        history.follow(transition)
        for result in done:
            state.effects[history.effect(result)] += 1
            for call in history.proposed:
                if call.tool == result.tool:
                    state.keep_call(self.customer, call, self.random)
        for feature, effect in features if not self.simulation.finished else ():
            state.add_to_corpus(feature, effect, history.script)

    def _is_seldom_done(self, tool: str) -> bool:
        return self.state.done[tool] <= 5

    def _is_needed(self, candidate: Candidate, value: Value) -> bool:
        """Whether a value has to be said. One that was tried on the way, and then dropped, does not."""
        unsaid = replace(candidate, said=tuple(each for each in candidate.said if each != value))
        comparisons = self.evaluator.run(unsaid, self.simulation.session.gate).comparisons
        return any(comparison.node is None and comparison.left == value for comparison in comparisons)

    def _set_variables(self, execution: Execution, depth: int) -> bool:
        """Calls a tool that sets a session variable which the failed condition reads."""
        assert execution.failed
        (name, given), variables = execution.candidate.call, self.simulation.session.gate.variables
        wanted = self.dictionary.analysis.reads_for(execution.failed).variables
        if variables.get(self.dictionary.owners.variable) is not None:
            wanted -= {self.dictionary.owners.variable}
        setters = [tool for tool in self.spec.tools.values() if tool.sets & wanted and tool.name != name]
        setter = self.random.choice(setters) if setters else None
        if setter is None or self.chance(0.7 if setter.writes and not self._is_seldom_done(name) else 0.1):
            return False
        self.propose(self.aim(setter, self.keys_among(setter, given), depth + 1).candidate, depth + 1)
        return True

    def _make_up_shortfall(self, execution: Execution, depth: int) -> bool:
        """Makes a write for just the amount that the failed comparison lacks, such as paying off a debt."""
        (name, given), misses = execution.candidate.call, self.state.misses
        comparison = execution.comparisons[-1] if execution.comparisons[execution.latest :] else None
        if not (comparison and is_number(comparison.left) and is_number(comparison.right)):
            return False
        amounts = [
            (tool, input)
            for tool in self.spec.tools.values()
            for input, slot in tool.inputs.items()
            if tool.writes and tool.name != name and slot.type in t.NUMERIC
            if misses[comparison.node, tool.name, input] < _FRUITLESS_DETOURS
        ]
        if not amounts or not self.chance(0.9 if self._is_seldom_done(name) else 0.3):
            return False
        tool, input = self.random.choice(amounts)
        lacking = self.generator().fitted(
            abs(comparison.left - comparison.right) or 1, tool.inputs[input].type
        )
        other = self.aim(tool, self.keys_among(tool, given) | {input: lacking}, _DEEPEST_DETOUR)
        helps = any(edit.get("before") in (comparison.left, comparison.right) for edit in other.result.edits)
        misses[comparison.node, tool.name, input] += -_FRUITLESS_DETOURS if helps else 1
        if helps:
            self.propose(other.candidate, depth + 1)
        return helps
