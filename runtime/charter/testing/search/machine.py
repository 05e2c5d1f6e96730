"""The Hypothesis state machine: it chooses the moves and throws their dice."""

from collections.abc import Callable, Sequence
from random import Random

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from charter.sessions.session import Session
from charter.testing.playback import Stage
from charter.testing.search.memory import Memory
from charter.testing.search.player import Guide, Player

# Hypothesis mixes larger numbers with constants from whichever modules are loaded; a seed would not repeat.
DICE = st.tuples(st.integers(0, 99), st.integers(0, 99))
Dice = tuple[int, int]

MOVES = 12


class ConversationMachine(RuleBasedStateMachine):
    """One conversation. A subclass can add Hypothesis invariants about `self.session`."""

    def __init__(self, guide: Guide, stage: Stage, memory: Memory, salt: str = "") -> None:
        super().__init__()
        self.playback = stage()
        self._guide, self._memory, self._salt = guide, memory, salt

    @property
    def session(self) -> Session:
        return self.playback.session

    @initialize(dice=DICE)
    def begin(self, dice: Dice) -> None:
        self._player = Player(self._guide, self._memory, self.playback, Random(f"{self._salt}{dice}"))
        self._player.begin()

    @rule(dice=DICE)
    def ask(self, dice: Dice) -> None:
        self._move(Player.ask, dice)

    @rule(dice=DICE)
    def push(self, dice: Dice) -> None:
        self._move(Player.push, dice)

    @rule(dice=DICE)
    def blunder(self, dice: Dice) -> None:
        self._move(Player.blunder, dice)

    @rule(dice=DICE)
    def fidget(self, dice: Dice) -> None:
        self._move((Player.repeat, Player.repeat, Player.wait, Player.ask_for_two)[sum(dice) % 4], dice)

    def _move(self, move: Callable[[Player], None], dice: Dice) -> None:
        if self._spec_has_tools and not self.playback.finished:
            self._player.random = Random(f"{self._salt}{dice}{move.__name__}{self._place()}")
            move(self._player)
            self._memory.keep_problems(self.playback.problems)

    @property
    def _spec_has_tools(self) -> bool:
        return bool(self.playback.domain.spec.tools)

    def _place(self) -> str:
        """A search wants every move to differ; a machine that Hypothesis shrinks wants them to stay put."""
        return str(len(self.playback.script)) if self._salt else ""


class _Enough(BaseException):
    """Not an Exception, which Hypothesis would try to shrink."""


def explore(
    casts: Sequence[tuple[Guide, Stage]],
    memory: Memory,
    *,
    conversations: int,
    seed: int,
    stop: Callable[[], bool] = lambda: False,
) -> None:
    """Play conversations, taking the casts in turn. `stop` is asked before each, and findings go to `memory`."""

    def machine() -> ConversationMachine:
        if memory.conversations == conversations or stop():
            raise _Enough
        memory.conversations += 1
        guide, stage = casts[memory.conversations % len(casts)]
        return ConversationMachine(guide, stage, memory, f"{seed} {memory.conversations}")

    settings = hypothesis.settings(
        max_examples=conversations,
        stateful_step_count=MOVES,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    try:
        run_state_machine_as_test(hypothesis.seed(seed)(machine), settings=settings)  # type: ignore[arg-type]
    except _Enough:
        return
