"""The search's outer loop: a run is split into shards, and each plays conversations of random moves."""

from collections.abc import Callable, Sequence
from math import isqrt
from random import Random
from typing import NamedTuple

from charter.testing.search.calls import InstrumentedSpec
from charter.testing.search.moves import MOVE_GROUPS, MoveGenerator
from charter.testing.search.state import SearchState
from charter.testing.simulation import SimulationFactory

_MOVES = 10
_SHARD_UNIT = 50


class Shard(NamedTuple):
    """A part of a run that shares nothing with the others, so that any core can play it at any time."""

    seed: int
    conversations: int
    number: int = 0


def split(conversations: int, seed: int) -> list[Shard]:
    """The shards of a run. Four times the conversations make twice as many, each twice as long."""
    count = isqrt(conversations // _SHARD_UNIT) or 1
    return [Shard(seed, len(range(number, conversations, count)), number) for number in range(count)]


def explore(
    versions: Sequence[tuple[InstrumentedSpec, SimulationFactory]],
    state: SearchState,
    shard: Shard,
    stop: Callable[[], bool] = lambda: False,
) -> None:
    """Plays a shard, led by each version in turn, and asks `stop` before each conversation.

    The failures go to `state`.
    """
    while state.conversations < shard.conversations and not stop():
        state.conversations += 1
        instrumented, simulate = versions[state.conversations % len(versions)]
        if instrumented.dictionary.spec.tools:
            random = Random(f"{shard.seed} {shard.number} {state.conversations}")
            _converse(MoveGenerator(instrumented, state, simulate(), random))


def _converse(generator: MoveGenerator) -> None:
    simulation, random = generator.simulation, generator.random
    # Swarm testing: with some groups left out, the moves of the others follow one another more often.
    groups = random.sample(list(MOVE_GROUPS.values()), random.randint(1, len(MOVE_GROUPS)))
    generator.begin()
    for _ in range(_MOVES):
        generator.state.keep_failures(simulation.failures)
        if not simulation.finished:
            random.choice(random.choice(groups))(generator)
    generator.end()
    generator.state.keep_failures(simulation.failures)
