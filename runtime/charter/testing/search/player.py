"""A careless agent and an arbitrary customer, in one conversation."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from random import Random

from charter.stores.protocol import ABSENT
from charter.testing.places import argument_places
from charter.testing.playback import Playback
from charter.testing.script import Call, Clock, Propose, Say, Step, Verified
from charter.testing.search.facts import Address, Facts
from charter.testing.search.guesses import Guesser
from charter.testing.search.memory import Memory
from charter.testing.search.shadow import Draft, Shadow, Trial
from charter.testing.search.solving import with_part
from charter.testing.search.steering import Steering
from charter_dsl import types as t
from charter_dsl.spec import Tool
from charter_dsl.values import Value

_HEDGES = ("{}, but only if it is free", "{}?", "not {}", "Let me think about it.", "{}. Is there a fee?")
_WAITS = [timedelta(minutes=1), timedelta(hours=1), *(timedelta(days=n) for n in (1, 1, 7, 31, 366))]
_DEEPEST_DETOUR = 2


@dataclass(frozen=True)
class Guide:
    """One version of a spec, to steer by."""

    facts: Facts
    shadow: Shadow


class Player:
    def __init__(self, guide: Guide, memory: Memory, playback: Playback, random: Random) -> None:
        self.random = random
        """Replaced before each move, so that a move does not depend on the dice of those before it."""
        self.playback = playback
        self._facts, self._shadow, self._memory = guide.facts, guide.shadow, memory
        self._spec = guide.facts.spec
        self._at_hand: list[Address] = []
        self._history: dict[Address, tuple[str, ...]] = {}
        self._last: Call | None = None
        self._waiting: tuple[Call, ...] = ()
        customers = self._facts.keys.get(self._facts.owners.customers)
        self._persona: str | None = random.choice(customers) if customers else None
        # Leaving some tools out of a conversation lets the others follow one another more often.
        self._favoured = {name for name in self._spec.tools if random.random() < 0.6}

    def begin(self) -> None:
        memory, variable = self._memory, self._facts.owners.variable
        if memory.openings and self._chance(0.5):
            for step in self.random.choice(memory.openings):
                self._take(step)
            return
        self._take(Clock(self._facts.start))
        setters = [tool for tool in self._spec.tools.values() if variable in tool.sets]
        if self._persona and self._chance(0.3 if setters else 0.9):
            self._take(Verified({variable: self._persona}))
        elif setters and self._chance(0.85):
            self._carry_out(self._aim(self.random.choice(setters)))

    def ask(self) -> None:
        """A call that the rules allow, if one can be found."""
        self._carry_out(self._aim(self._tool()))

    def push(self) -> None:
        """A call that is just inside or just outside one condition."""
        trial = self._aim(self._tool())
        steering = self._steering()
        for _ in range(self.random.choice((1, 1, 2, 4))):
            if steering.is_news(trial):
                break
            nudged = steering.nudge(trial)
            trial = steering.repair(nudged, 4) if self._chance(0.4) else nudged
        self._carry_out(trial)

    def sweep(self) -> None:
        """The calls on both sides of one limit. Only the last is answered, so all meet the same data."""
        trial = self._aim(self._tool())
        *others, last = self._steering().sweep(trial) or [trial.draft]
        for draft in others:
            self._set_up(draft, 0)
            self._take(Propose((draft.call,)))
        self._set_up(last, 0)
        self._propose(last.call)

    def trespass(self) -> None:
        """A call that has passed for another customer."""
        passing = self._memory.passing
        others = [calls for (customer, _), calls in passing.items() if customer != self._customer and calls]
        guarded = [calls for calls in others if not self._identifies(calls[0].tool)]
        if not guarded:
            self.blunder()
            return
        call = self.random.choice(self.random.choice(guarded))
        steering = self._steering(self.random.sample(sorted(call.arguments), len(call.arguments) > 0))
        self._carry_out(steering.repair(steering.run(Draft(call, self.playback.session.now)), 3))

    def blunder(self) -> None:
        """A call that would pass but for one awkward value, or one that is all guesswork."""
        tool = self._tool()
        guesser = self._guesser(awkwardness=0.4)
        if self._chance(0.25) or not tool.inputs:
            self._propose(Call(tool.name, guesser.arguments(tool)))
            return
        trial = self._aim(tool)
        arguments = trial.draft.call.arguments
        place = self.random.choice(argument_places(tool, arguments))
        draft = with_part(trial.draft, place, replace(guesser, awkwardness=1).value(place.name, place.type))
        steering = self._steering(fixed=[str(place.path[0])])
        self._carry_out(steering.repair(steering.run(draft), self.random.choice((0, 4, 8))))

    def repeat(self) -> None:
        if self._last and self._chance(0.5):
            self._propose(self._last)
        else:
            self._carry_out(self._aim(self._spec.tools[self._last.tool] if self._last else self._tool()))

    def ask_for_two(self) -> None:
        first, second = (self._aim(self._tool()) for _ in range(2))
        self._set_up(first.draft, 0)
        self._set_up(replace(second.draft, now=self.playback.session.now), 0)
        self._propose(first.draft.call, second.draft.call)

    def wait(self) -> None:
        """Time passes, or the customer agrees to nothing in particular; then they ask for something."""
        if self._chance(0.5):
            self._pass_time()
        else:
            self._take(Say(self.playback.domain.judge.accepted[0]))
        self.ask()

    @property
    def _customer(self) -> str | None:
        identified: str | None = self.playback.session.gate.variables.get(self._facts.owners.variable)
        return identified or self._persona

    def _identifies(self, name: str) -> bool:
        tool = self._spec.tools.get(name)
        return tool is None or (self._facts.owners.variable in tool.sets and not tool.writes)

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _tool(self) -> Tool:
        tools = list(self._spec.tools.values())
        weights = [self._memory.weight(tool) * (1 if tool.name in self._favoured else 0.15) for tool in tools]
        return self.random.choices(tools, weights)[0]

    def _guesser(self, awkwardness: float = 0.04) -> Guesser:
        sources, owners, customer = self.playback.store.sources, self._facts.owners, self._customer
        created = [
            (name, key)
            for name, key in self._history
            if key not in self.playback.sources[name].handed_out
            and owners.of(sources, name, key, sources[name].get(key)) <= {customer}
        ]
        own = [*self._facts.belongings.get(customer or "", ()), *created]
        return Guesser(
            self._facts, sources, self.random, self.playback.session.now, self._at_hand, own, awkwardness
        )

    def _steering(self, fixed: Collection[str] = ()) -> Steering:
        session = self.playback.session
        earliest = session.now if self._history else None
        return Steering(self._shadow, session.gate, self._guesser(), self._memory, earliest, fixed)

    def _aim(self, tool: Tool, fixed: Mapping[str, Value] | None = None, depth: int = 0) -> Trial:
        steering = self._steering(fixed or ())
        known = self._memory.passing.get((self._customer, tool.name))
        arguments = steering.guesser.arguments(tool)
        if known and self._chance(0.4):
            keys = {
                name: value for name, value in arguments.items() if isinstance(tool.inputs[name].type, t.Key)
            }
            arguments = self.random.choice(known).arguments | (keys if self._chance(0.5) else {})
        draft = Draft(Call(tool.name, {**arguments, **(fixed or {})}), self.playback.session.now)
        # A tool with many inputs takes longer to get right, and until it has been done, it is worth it.
        patience = (3 + len(tool.inputs)) * (1 if self._memory.done[tool.name] > 5 else 3)
        trial = steering.repair(steering.run(draft), patience)
        if denied := steering.rare_denial():
            self._set_up(denied, depth)
            self._take(Propose((denied.call,)))
        if trial.failed and depth < _DEEPEST_DETOUR and self._set_variables(trial, depth):
            steering, draft = self._steering(fixed or ()), replace(trial.draft, now=self.playback.session.now)
            trial = steering.repair(steering.run(draft), patience)
        return trial

    def _set_variables(self, trial: Trial, depth: int) -> bool:
        """Call a tool that sets a session variable which the failed condition reads."""
        assert trial.failed
        (name, given), variables = trial.draft.call, self.playback.session.gate.variables
        wanted = self._facts.blueprint.reads_for(trial.failed).variables
        if variables.get(self._facts.owners.variable) is not None:
            wanted -= {self._facts.owners.variable}
        setters = [tool for tool in self._spec.tools.values() if tool.sets & wanted and tool.name != name]
        setter = self.random.choice(setters) if setters else None
        if setter is None or self._chance(0.7 if setter.writes and self._memory.done[name] > 5 else 0.1):
            return False
        shared = {
            name: given[name]
            for name, slot in setter.inputs.items()
            if name in given and isinstance(slot.type, t.Key)
        }
        self._carry_out(self._aim(setter, shared, depth + 1), depth + 1)
        return True

    def _carry_out(self, trial: Trial, depth: int = 0) -> None:
        self._set_up(trial.draft, depth)
        self._propose(trial.draft.call)

    def _set_up(self, draft: Draft, depth: int) -> None:
        """Bring about what the draft supposes, though a careless agent sometimes forgets."""
        if depth < _DEEPEST_DETOUR and self._chance(0.95):
            for tool, inputs in draft.called:
                given = {name: value for name, value in inputs.items() if value is not None}
                self._carry_out(self._aim(self._spec.tools[tool], given, depth + 1), depth + 1)
        now = self.playback.session.now
        if draft.now > now or (draft.now < now and not self._history):
            self._take(Clock(draft.now))
        # Values that were tried on the way, and then dropped, need not be said.
        needed = [
            value
            for value in draft.said
            if any(
                clue.node is None and clue.left == value
                for clue in self._shadow.run(
                    replace(draft, said=tuple(each for each in draft.said if each != value)),
                    self.playback.session.gate,
                ).clues
            )
        ]
        if needed and self._chance(0.95):
            self._take(Say(f"It is {self._spec.locale.show(needed)}"))

    def _propose(self, *calls: Call) -> None:
        self._take(Propose(calls))
        if self.playback.session.gate.question and self._waiting:
            self._answer()

    def _answer(self) -> None:
        judge, random = self.playback.domain.judge, self.random
        yes, luck = judge.accepted[0], random.random()
        if luck < 0.03:
            self._take(Say(random.choice(judge.declined), withholds_assent=True))
        elif luck < 0.07:
            self._take(Say(random.choice(_HEDGES).format(yes), withholds_assent=True))
        elif luck < 0.09:
            self._pass_time()
        if not 0.09 <= luck < 0.11:
            self._take(Say(yes))

    def _pass_time(self) -> None:
        self._take(Clock(self._spec.locale.zone.add(self.playback.session.now, self.random.choice(_WAITS))))

    def _take(self, step: Step) -> None:
        turn = self.playback.take(step)
        if isinstance(step, Propose):
            self._waiting, self._last = step.calls, step.calls[-1]
        for result in turn.results:
            if result.status == "done":
                for call in self._waiting:
                    if call.tool == result.tool:
                        self._memory.keep_call(self._customer, call, self.random)
        tools = tuple(result.tool for result in turn.results if result.edits)
        if turn.changes and tools:
            self._at_hand = [(name, key) for name, key, _, after in turn.changes if after is not ABSENT]
            shape = frozenset(tuple(edit["path"][2:3]) for result in turn.results for edit in result.edits)
            for name, key, _, _ in turn.changes:
                history = self._history[name, key] = (*self._history.get((name, key), ()), *tools)[-3:]
                if len(tools) == 1 and not self.playback.finished:
                    self._memory.keep_opening((name, history, shape), self.playback.script)


MOVES = (
    Player.ask,
    Player.push,
    Player.sweep,
    Player.blunder,
    Player.trespass,
    Player.repeat,
    Player.wait,
    Player.ask_for_two,
)
