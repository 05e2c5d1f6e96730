"""Hypothesis strategies and a state machine, for properties that are easier to state in Python."""

from collections.abc import Callable
from random import Random
from typing import Any

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from charter.base.errors import InputError
from charter.domain import Data
from charter.sessions.session import Session
from charter.testing.analysis import SpecAnalysis
from charter.testing.generation import generate
from charter.testing.harness import Harness
from charter.testing.runner import SpecTarget, domain_of
from charter.testing.script import ScriptCall, example
from charter.testing.search.instrumented import Candidate
from charter.testing.search.local_search import NEVER, LocalSearch
from charter.testing.search.moves import MOVE_GROUPS, MoveGenerator
from charter.testing.search.state import SearchState
from charter.testing.search.values import ValueGenerator
from charter.testing.simulation import Simulation
from charter_dsl.diagnostics import suggest

__all__ = ["calls", "datasets", "sessions", "state_machine"]

_SEEDS = st.integers(0, 2**32)
_MOVES = list(dict.fromkeys(move for group in MOVE_GROUPS.values() for move in group))


def datasets(target: SpecTarget) -> st.SearchStrategy[dict[str, Any]]:
    """Data made from the spec's types, for `domain.session(data)`."""
    analysis = SpecAnalysis(domain_of(target))
    return _SEEDS.map(lambda seed: generate(analysis, Random(seed)))


def sessions(target: SpecTarget, data: Data = None, *, max_moves: int = 12) -> st.SearchStrategy[Session]:
    """Sessions in which a generated conversation has taken place. They shrink towards fewer moves."""
    harness = Harness(domain_of(target), data)

    def play(prefix: int, moves: list[tuple[int, int]]) -> Session:
        simulation = Simulation(harness.domain, harness.sources)
        generator = MoveGenerator(harness.instrumented, SearchState(), simulation, Random(prefix))
        generator.begin()
        for move, seed in moves:
            _make(_MOVES[move], generator, seed)
        return simulation.session

    moves = st.lists(st.tuples(st.integers(0, len(_MOVES) - 1), _SEEDS), max_size=max_moves)
    return st.builds(play, _SEEDS, moves)


def calls(
    target: SpecTarget, data: Data = None, *, tool: str | None = None
) -> Callable[[Session], st.SearchStrategy[ScriptCall]]:
    """A function from a session to a strategy for its next call, as `(tool, arguments)`."""
    harness = Harness(domain_of(target), data)
    tools, dictionary = harness.spec.tools, harness.instrumented.dictionary
    if tool is not None and tool not in tools:
        raise InputError(f"there is no tool `{tool}`; {suggest(tool, tools)}")

    def guess(session: Session, name: str, seed: int) -> ScriptCall:
        gate, random = session.gate, Random(seed)
        own = dictionary.belongings.get(gate.variables.get(dictionary.owners.variable, ""), [])
        generator = ValueGenerator(
            dictionary, gate.store.sources, random, session.now, (), own, awkwardness=0.1
        )
        local_search = LocalSearch(harness.instrumented.evaluator, gate, generator, SearchState(), NEVER)
        execution = local_search.run(
            Candidate(ScriptCall(name, generator.arguments(tools[name])), session.now)
        )
        execution = local_search.repair(execution, random.choice((0, 20, 20, 20)))
        return (local_search.nudge(execution) if random.random() < 0.3 else execution).candidate.call

    return lambda session: st.builds(
        guess, st.just(session), st.sampled_from([tool] if tool else [*tools]), _SEEDS
    )


def state_machine(target: SpecTarget, data: Data = None) -> type[RuleBasedStateMachine]:
    """A state machine that makes the moves of `charter test`, to subclass with invariants on `session`."""
    harness = Harness(domain_of(target), data)

    class ConversationMachine(RuleBasedStateMachine):
        def __init__(self) -> None:
            super().__init__()
            self.simulation = harness.simulate()

        @property
        def session(self) -> Session:
            return self.simulation.session

        @initialize(seed=_SEEDS)
        def begin(self, seed: int) -> None:
            self._generator = MoveGenerator(
                harness.instrumented, SearchState(), self.simulation, Random(seed)
            )
            _make(MoveGenerator.begin, self._generator, seed)

        @rule(group=st.sampled_from(list(MOVE_GROUPS)), seed=_SEEDS)
        def move(self, group: str, seed: int) -> None:
            _make(Random(f"{group} {seed}").choice(MOVE_GROUPS[group]), self._generator, seed)

        @invariant()
        def nothing_is_found(self) -> None:
            for failure, script in self.simulation.failures.items():
                block = example(harness.spec, failure.tool, script, failure.ending)
                raise AssertionError(f"{failure.message}\n\n{block}")

    return ConversationMachine


def _make(move: Callable[[MoveGenerator], None], generator: MoveGenerator, seed: int) -> None:
    """Makes a move that repeats with its seed, so that Hypothesis can drop the moves before it."""
    if generator.spec.tools and not generator.simulation.finished:
        generator.random = Random(seed)
        move(generator)
