"""The Hypothesis state machine: it chooses the moves and throws their dice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from tempfile import TemporaryDirectory

import hypothesis
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from charter.sessions.session import Session
from charter.testing.search.calls import InstrumentedSpec
from charter.testing.search.moves import MoveGenerator
from charter.testing.search.state import SearchState
from charter.testing.simulation import SimulationFactory

# Hypothesis mixes larger numbers with constants from whichever modules are loaded; a seed would not repeat.
_DICE = st.integers(0, 99)
_MOVES = 12
_ROUND = 25


class ConversationMachine(RuleBasedStateMachine):
    """One conversation. A subclass can add Hypothesis invariants about `self.session`."""

    def __init__(
        self,
        instrumented: InstrumentedSpec,
        simulate: SimulationFactory,
        state: SearchState,
        *,
        idle: bool = False,
    ) -> None:
        super().__init__()
        self.simulation = simulate()
        self._instrumented, self._state, self._idle = (
            instrumented,
            state,
            idle or not instrumented.dictionary.spec.tools,
        )

    @property
    def session(self) -> Session:
        return self.simulation.session

    @initialize(dice=st.tuples(_DICE, _DICE))
    def begin(self, dice: tuple[int, int]) -> None:
        self._moves = MoveGenerator(self._instrumented, self._state, self.simulation, self._random(dice))
        self._move(dice, MoveGenerator.begin)

    @rule(dice=_DICE)
    def ask(self, dice: int) -> None:
        self._move(dice, MoveGenerator.ask, MoveGenerator.ask, MoveGenerator.insist)

    @rule(dice=_DICE)
    def push(self, dice: int) -> None:
        self._move(dice, MoveGenerator.push, MoveGenerator.sweep)

    @rule(dice=_DICE)
    def blunder(self, dice: int) -> None:
        self._move(dice, MoveGenerator.blunder, MoveGenerator.blunder, MoveGenerator.trespass)

    @rule(dice=_DICE)
    def fidget(self, dice: int) -> None:
        self._move(
            dice, MoveGenerator.repeat, MoveGenerator.insist, MoveGenerator.wait, MoveGenerator.ask_for_two
        )

    def _random(self, dice: object) -> Random:
        """Moves repeat with their dice, so that Hypothesis can shrink them."""
        return Random(str(dice))

    def _move(self, dice: object, *moves: Callable[[MoveGenerator], None]) -> None:
        if not self._idle and not self.simulation.finished:
            self._moves.random = random = self._random((dice, moves[0].__name__))
            random.choice(moves)(self._moves)
            self._state.keep_failures(self.simulation.failures)


@contextmanager
def _scratch_folder() -> Iterator[None]:
    """Hypothesis keeps caches even with no database, and would leave them in the working directory."""
    with TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


@_scratch_folder()
def explore(
    casts: Sequence[tuple[InstrumentedSpec, SimulationFactory]],
    state: SearchState,
    *,
    conversations: int,
    seed: int,
    stop: Callable[[], bool] = lambda: False,
) -> None:
    """Play conversations, taking the casts in turn and asking `stop` before each. Findings go to `state`."""
    stopped = False

    class Explorer(ConversationMachine):
        def __init__(self) -> None:
            nonlocal stopped
            stopped = stopped or state.conversations == conversations or stop()
            state.conversations += not stopped
            super().__init__(*casts[state.conversations % len(casts)], state, idle=stopped)

        def _random(self, dice: object) -> Random:
            """Hypothesis likes to repeat itself, and a search has no use for that."""
            return Random(f"{seed} {state.conversations} {len(self.simulation.script)} {dice}")

    settings = hypothesis.settings(
        max_examples=min(_ROUND, conversations),
        stateful_step_count=_MOVES,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    # Hypothesis cannot be stopped short of a failure, so it is run in rounds.
    while not stopped and state.conversations < conversations:
        seeded = hypothesis.seed(f"{seed} {state.conversations}")(Explorer)
        run_state_machine_as_test(seeded, settings=settings)
