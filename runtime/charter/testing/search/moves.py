"""The moves of a careless agent and an arbitrary customer."""

from dataclasses import replace
from random import Random

from charter.sessions.limits import is_failure
from charter.testing.places import argument_places
from charter.testing.script import CallStep, ClockStep, SayStep, ScriptCall, VerifiedStep
from charter.testing.search.boundaries import BoundarySearch
from charter.testing.search.calls import CallGenerator, InstrumentedSpec
from charter.testing.search.distances import with_part
from charter.testing.search.instrumented import Candidate, Execution
from charter.testing.search.state import SearchState
from charter.testing.simulation import Simulation
from charter.testing.spellings import respellings
from charter_dsl import types as t
from charter_dsl.spec import Tool

_TOOLS_TRIED = 3
_WRITES_TRIED = 12
_RARE = 4
_WALK_IN_EVERY = 20
_CROWD_EVERY = 5
_REPEATS = 25


class MoveGenerator(CallGenerator):
    def __init__(
        self, instrumented: InstrumentedSpec, state: SearchState, simulation: Simulation, random: Random
    ) -> None:
        super().__init__(instrumented, state, simulation, random)
        # Leaving some tools out of a conversation lets the others follow one another more often.
        self._favoured = {name for name in self.spec.tools if random.random() < 0.6} | {*state.focus.tools}
        self._writes = [tool for tool in self.spec.tools.values() if tool.writes and not tool.hands_off]

    def begin(self) -> None:
        """Opens the conversation: afresh, from a script in the corpus, or in one of the rarer ways."""
        if self.state.conversations % _WALK_IN_EVERY == _WALK_IN_EVERY // 2:
            self._walk_in()
            self._lock_out()
            return
        # The versions take turns to lead, so each gets one conversation of every four.
        if (self.state.focus.limits or self.state.focus.values) and self.state.conversations % 4 in (1, 2):
            self.take(ClockStep(self.dictionary.start))
            self._sign_in(directly=self.chance(0.85))
            self._straddle()
        elif self.chance(0.5) and (prefix := self.state.prefix(self.random)):
            for step in prefix:
                self.take(step, replaying=True)
            self._extend()
        else:
            self.take(ClockStep(self.dictionary.start))
            self._sign_in()
        if self.state.conversations % _CROWD_EVERY == _CROWD_EVERY // 2:
            self._crowd()

    def end(self) -> None:
        """Closes with calls that passed for other customers, so that every tool gets its turn at them."""
        simulation, trespassed = self.simulation, self.state.trespassed
        if (
            simulation.finished
            or simulation.session.gate.variables.get(self.dictionary.owners.variable) is None
        ):
            return
        theirs = {
            name: calls[-1]
            for (customer, name), calls in self.state.passing.items()
            if trespassed[name] < _RARE and customer != self.customer and name in self.spec.tools
            if self.keys_among(self.spec.tools[name], calls[-1].arguments)
        }
        for name in sorted(theirs, key=trespassed.__getitem__)[:_RARE]:
            trespassed[name] += 1
            # Nothing follows these steps, so the search state need not learn from them.
            simulation.take(CallStep((theirs[name],)))
            if simulation.session.gate.question:
                simulation.take(SayStep(simulation.domain.judge.accepted[0]))
            if simulation.finished:
                return

    def ask(self) -> None:
        """Makes a call that the rules allow, if one can be found."""
        self.propose(self._promising().candidate)

    def push(self) -> None:
        """Makes a call with a comparison or two turned the other way."""
        execution, local_search = self._promising(), self.local_search()
        for _ in range(self.random.choice((1, 1, 2, 4))):
            if not local_search.is_new_failure(execution):
                nudged = local_search.nudge(execution)
                execution = local_search.repair(nudged, 4) if self.chance(0.4) else nudged
        self.propose(execution.candidate)

    def sweep(self) -> None:
        """Makes calls on both sides of a limit. It answers only the last, so all meet the same data."""
        execution = self._promising()
        *others, last = self.local_search().sweep(execution) or [execution]
        for each in others:
            self.propose(each.candidate, answered=False)
        self.propose(last.candidate)

    def trespass(self) -> None:
        """Makes a call that has passed for another customer."""
        theirs = [
            calls
            for (customer, name), calls in self.state.passing.items()
            if customer != self.customer and name in self.spec.tools and self.spec.tools[name].inputs
        ]
        if not theirs:
            self.blunder()
            return
        call = self.random.choice(self.random.choice(theirs))
        local_search = self.local_search([self.random.choice(list(self.spec.tools[call.tool].inputs))])
        self.propose(
            local_search.repair(local_search.run(Candidate(call, self.simulation.session.now)), 3).candidate
        )

    def blunder(self) -> None:
        """Makes a call that would pass but for one awkward value, or one that is all guesswork."""
        tool = self._tool()
        if self.chance(0.25) or not tool.inputs:
            call = ScriptCall(tool.name, self.generator(awkwardness=0.4).arguments(tool))
            self.propose(Candidate(call, self.simulation.session.now))
            return
        candidate = self.aim(tool).candidate
        place = self.random.choice(argument_places(tool, candidate.call.arguments))
        candidate = with_part(candidate, place, self.generator(awkwardness=1).value(place.name, place.type))
        local_search = self.local_search(fixed=[str(place.path[0])])
        self.propose(
            local_search.repair(local_search.run(candidate), self.random.choice((0, 4, 8))).candidate
        )

    def repeat(self) -> None:
        """Makes the last call again, or another like it."""
        if not self.history.proposed:
            self.ask()
        elif self.chance(0.5):
            self.propose(Candidate(self.history.proposed[-1], self.simulation.session.now))
        else:
            self.propose(
                self.aim(self.spec.tools.get(self.history.proposed[-1].tool) or self._tool()).candidate
            )

    def insist(self) -> None:
        """Repeats one write for as long as that brings it towards a limit that is seldom reached."""
        execution, neared = self._modest(self._promising()), self.state.neared
        tool = self.spec.tools[execution.candidate.call.tool]
        for left in range(_REPEATS, 0, -1):
            self.propose(execution.candidate, answered=False)
            self.agree()
            if not execution.result.edits or self.simulation.finished:
                return
            earlier, execution = execution, self._again(tool, execution.candidate.call)
            limits = [(each, tool.name) for each in self.local_search().nearing(earlier, execution, left)]
            if left == _REPEATS:
                limits = [each for each in limits if neared[each] < _RARE]
                neared.update(limits)
            if not limits:
                break
        self.propose(execution.candidate)

    def ask_for_two(self) -> None:
        first, second = (self.aim(self._tool()).candidate for _ in range(2))
        self.set_up(first)
        self.set_up(replace(second, now=self.simulation.session.now))
        self.take(CallStep((first.call, second.call)))
        self.answer()

    def wait(self) -> None:
        """Time passes, or the customer agrees to nothing in particular; then they ask for something."""
        if self.chance(0.5):
            self.pass_time()
        else:
            self.agree()
        self.ask()

    def _sign_in(self, *, directly: bool = False) -> None:
        variable = self.dictionary.owners.variable
        setters = [tool for tool in self.spec.tools.values() if variable in tool.sets]
        if self.customer and (directly or self.chance(0.3 if setters else 0.9)):
            self.take(VerifiedStep({variable: self.customer}))
        elif setters and self.chance(0.85):
            self.propose(self.aim(self.random.choice(setters)).candidate)

    def _straddle(self) -> None:
        """Makes calls on both sides of what differs between two versions, on data that is made for them."""
        focus, sources = self.state.focus, self.simulation.store.sources
        shares = {name: share for name, share in focus.tools.items() if name in self.spec.tools}
        for name in self.random.choices([*shares], [*shares.values()], k=2) if shares else ():
            execution = self.aim(self.spec.tools[name])
            for candidate in list(self.local_search_by(BoundarySearch).around(execution, focus)):
                originals = [
                    replace(each, record=sources[each.collection].get(each.key)) for each in candidate.given
                ]
                self.propose(candidate, answered=False)
                if self.simulation.finished:
                    return
                for each in originals:
                    self.take(each)

    def _crowd(self) -> None:
        """Several customers compete for the same thing, and then take turns at whatever they like."""
        if not self._writes or self.simulation.finished:
            return
        self._race(self.random.choices(self._writes, [*map(self.state.weight, self._writes)])[0])
        for _ in range(_RARE):
            self.switch(self.random.choice(list(self.simulation.sessions)))
            if not self.simulation.finished:
                self.ask()

    def _race(self, tool: Tool) -> None:
        """One customer gets ready for a write, and others make it first while that nears a limit."""
        execution, first = self.aim(tool), self.simulation.conversation
        self.set_up(execution.candidate)
        gate, call = self.simulation.session.gate, execution.candidate.call
        own = [key for _, key in self.generator().own]
        theirs = {each.path[0] for each in argument_places(tool, call.arguments) if each.value in own}
        alike = {name: value for name, value in call.arguments.items() if name not in theirs}
        for left in range(_REPEATS, 0, -1):
            self.welcome()
            self._sign_in(directly=self.chance(0.85))
            self.propose(self.aim(tool, self.keys_among(tool, alike), like=alike).candidate, answered=False)
            self.agree()
            earlier = execution
            execution = self.evaluator.run(Candidate(call, self.simulation.session.now), gate)
            if execution.result.status != "done" or not self.local_search().nearing(earlier, execution, left):
                break
        self.switch(first)
        self.propose(execution.candidate)

    def _walk_in(self) -> None:
        """Someone who has not said who they are tries everything."""
        self.take(ClockStep(self.dictionary.start))
        for tool in self.spec.tools.values():
            if not tool.hands_off and self.dictionary.owners.variable not in tool.sets:
                known = self.state.passing.get((self.customer, tool.name))
                call = (
                    self.random.choice(known)
                    if known
                    else ScriptCall(tool.name, self.generator().arguments(tool))
                )
                self.propose(Candidate(call, self.simulation.session.now))

    def _lock_out(self) -> None:
        """Where failures are limited, one call fails until it is locked out."""
        for tool in self.spec.tools.values():
            limits = [each.most for rule in tool.rules for each in rule.limits]
            calls = (
                ScriptCall(tool.name, self.generator(0.3).arguments(tool))
                for _ in range(_REPEATS * bool(limits))
            )
            executions = (
                self.local_search().run(Candidate(call, self.simulation.session.now)) for call in calls
            )
            if failing := next((each for each in executions if is_failure(each.result)), None):
                for _ in range(min(*limits, _REPEATS) + 1):
                    self.propose(failing.candidate, answered=False)

    def _tool(self) -> Tool:
        tools = list(self.spec.tools.values())
        weights = [self.state.weight(tool) * (1 if tool.name in self._favoured else 0.15) for tool in tools]
        return self.random.choices(tools, weights)[0]

    def _promising(self) -> Execution:
        for _ in range(_TOOLS_TRIED):
            execution = self.aim(self._tool())
            if execution.result.status == "done" or self.local_search().is_new_failure(execution):
                break
        return execution

    def _modest(self, execution: Execution) -> Execution:
        """The call with each amount at 1 if that will do, so that nothing runs out before a count does."""
        local_search = self.local_search()
        for place in argument_places(
            self.spec.tools[execution.candidate.call.tool], execution.candidate.call.arguments
        ):
            if place.type in t.NUMERIC and not local_search.is_new_failure(execution):
                other = local_search.run(with_part(execution.candidate, place, 1))
                execution = other if other.result.edits else execution
        return execution

    def _again(self, tool: Tool, call: ScriptCall) -> Execution:
        """The same call again or, if that is now refused, a respelt one or another on the same records."""
        local_search = self.local_search(self.keys_among(tool, call.arguments))
        execution = local_search.run(Candidate(call, self.simulation.session.now))
        if execution.result.status == "done" or local_search.is_new_failure(execution):
            return execution
        self.propose(execution.candidate, answered=False)
        texts = [
            each
            for each in argument_places(tool, call.arguments)
            if t.required(each.type) == t.TEXT and each.value
        ]
        for place in self.random.sample(texts, min(len(texts), 2)):
            spelling = self.random.choice([*respellings(place.value), f" {place.value} "])
            other = local_search.run(with_part(execution.candidate, place, spelling))
            if other.result.edits or local_search.is_new_failure(other):
                return other
        return local_search.repair(execution, 4)

    def _extend(self) -> None:
        """Tries the writes from here, and makes the one whose effect is rarest, while that is rare."""
        for _ in range(_RARE):
            rarest: tuple[float, Execution] | None = None
            for tool in self._next_writes():
                execution = self.aim(tool)
                if self.local_search().is_new_failure(execution):
                    self.propose(execution.candidate)
                elif any(map(self.state.is_new, self.history.features(execution.result))):
                    count = self.state.effects[self.history.effect(execution.result)]
                    rarest = (count, execution) if rarest is None or count < rarest[0] else rarest
            if rarest:
                self.propose(rarest[1].candidate)
            if not rarest or rarest[0] >= _RARE or self.simulation.finished:
                return

    def _next_writes(self) -> list[Tool]:
        """The writes to try next: some on the records at hand, and then the least tried of all."""
        tried = self.state.tried
        writes = self.random.sample(self._writes, len(self._writes))
        writes.sort(key=lambda tool: tried[tool.name])
        at_hand = {name for name, _ in self.history.at_hand} - {self.dictionary.owners.customers}
        related = [tool for tool in writes if tool.reads.data & at_hand][: _WRITES_TRIED * 2 // 3]
        chosen = list(dict.fromkeys([*related, *writes]))[:_WRITES_TRIED]
        tried.update(tool.name for tool in chosen)
        return self.random.sample(chosen, len(chosen))


MOVE_GROUPS = {
    "ask": (MoveGenerator.ask, MoveGenerator.ask, MoveGenerator.insist),
    "push": (MoveGenerator.push, MoveGenerator.sweep),
    "blunder": (MoveGenerator.blunder, MoveGenerator.blunder, MoveGenerator.trespass),
    "fidget": (MoveGenerator.repeat, MoveGenerator.insist, MoveGenerator.wait, MoveGenerator.ask_for_two),
}
"""A move is chosen by its group first. One that is listed twice is twice as likely."""
