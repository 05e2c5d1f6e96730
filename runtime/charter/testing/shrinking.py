"""Makes a conversation as short and plain as it can be while it still shows the same thing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import combinations
from typing import NamedTuple

from charter.base.errors import InputError
from charter.testing.places import ValuePlace, argument_places, replaced
from charter.testing.script import (
    CallStep,
    ClockStep,
    GivenStep,
    Script,
    ScriptCall,
    ScriptStep,
    SwitchStep,
    VerifiedStep,
    calls_in,
)
from charter.testing.simulation import PropertyFailure, SimulationFactory, Transition
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.values import Value

Reproducer = Callable[[Script], Script | None]
"""A function that replays a script, and gives its steps up to the failure, or None if that is gone."""


class Swap(NamedTuple):
    """A key that a call names, and another that it could name."""

    key: str
    other: str
    days: Sequence[str]
    """The dates in the other record, since a call may be allowed only on one of them."""


Swaps = Callable[[ScriptCall], Iterable[Swap]]

_MAX_REPLAYS = 1_500
_DROPS_TRIED = 4


def replay_until(
    failure: PropertyFailure, simulate: SimulationFactory, *, word_for_word: bool = False
) -> Reproducer:
    def replay(script: Script) -> Script | None:
        simulation = simulate()
        # It raises if the steps no longer give the customer who is verified.
        with suppress(InputError):
            for step in script:
                simulation.take(step)
                if found := next((each for each in simulation.failures if each == failure), None):
                    return None if word_for_word and found.message != failure.message else simulation.script
        return None

    return replay


def shrink(spec: Spec, script: Script, replay: Reproducer, swaps: Swaps = lambda call: ()) -> Script:
    """Simplifies a script until no pass helps. It edits the steps, and not the random choices behind them."""
    budget = _MAX_REPLAYS
    passes: tuple[Callable[[Spec, Script], Iterator[Script]], ...] = (
        _without_runs,
        _without_pairs,
        _merged_amounts,
        _counted_down,
        partial(_on_other_records, swaps),
        _one_call_at_a_time,
        _plainer_arguments,
    )
    while True:
        start = script
        for simplify in passes:
            position = 0
            while budget:
                candidates = list(simplify(spec, script))[position : position + budget]
                found = next(((n, s) for n, each in enumerate(candidates) if (s := replay(each))), None)
                budget -= found[0] + 1 if found else len(candidates)
                if not found:
                    break
                position, script = position + found[0], found[1]
        if script == start:
            return script


def already_verified(transitions: Sequence[Transition], variable: str) -> Script:
    """The same conversations with identities from the host, so that no call has to establish one."""
    steps: list[ScriptStep] = []
    met = set()
    for transition in transitions:
        session = transition.session
        if session not in met and not isinstance(transition.step, SwitchStep):
            met.add(session)
            if (customer := session.variables.get(variable)) and not session.trace.verified:
                steps.append(VerifiedStep({variable: customer}))
        steps.append(transition.step)
    return tuple(steps)


def size(script: Script) -> tuple[int, int]:
    return len(calls_in(script)), len(script)


def _starts_with_clock(script: Script) -> bool:
    """An example must fix its clock before anything is said, or it would change with the day."""
    steps = (step for step in script if not isinstance(step, GivenStep | VerifiedStep | SwitchStep))
    return isinstance(next(steps, None), ClockStep)


def _without_runs(spec: Spec, script: Script) -> Iterator[Script]:
    lengths = sorted({len(script) >> n for n in range(1, 12)} | {3, 2, 1}, reverse=True)
    for length in filter(None, lengths):
        for start in range(0, len(script) - length, length if length > 3 else 1):
            if _starts_with_clock(candidate := script[:start] + script[start + length :]):
                yield candidate


def _without_pairs(spec: Spec, script: Script) -> Iterator[Script]:
    """The script less two calls, which may undo each other; or with one time for every step."""
    calls = [position for position, step in enumerate(script[:-1]) if isinstance(step, CallStep)]
    for first in calls if len(calls) < 10 else ():
        for second in (each for each in calls if each > first + 1):
            yield script[:first] + script[first + 2 : second] + script[second + 2 :]
    clocks = [step for step in script if isinstance(step, ClockStep)]
    for clock in clocks[::-1] if len(clocks) > 1 else ():
        yield (clock, *(step for step in script if not isinstance(step, ClockStep)))


def _merged_amounts(spec: Spec, script: Script) -> Iterator[Script]:
    """The script with two amounts merged, since two payments may do as one."""
    calls = [
        (n, step.calls[0])
        for n, step in enumerate(script)
        if isinstance(step, CallStep) and not step.calls[1:]
    ]
    for (first, earlier), (second, later) in combinations(calls, 2):
        if earlier.tool == later.tool and second > first + 1:
            sums = {
                name: value + earlier.arguments.get(name, 0)
                for name, value in later.arguments.items()
                if type(value) in (int, Decimal)
            }
            merged = _with(script, second, CallStep((ScriptCall(later.tool, later.arguments | sums),)))
            yield merged[:first] + merged[first + 2 :]


def _counted_down(spec: Spec, script: Script) -> Iterator[Script]:
    """The script with a lower position in its last call, and an earlier step dropped to shorten the list."""
    *earlier, last = [n for n, step in enumerate(script) if isinstance(step, CallStep)] or [0]
    for tool, arguments in calls_in(script[last:])[:1]:
        for name in (name for name, value in arguments.items() if type(value) is int and value > 0):
            lower = _with(
                script, last, CallStep((ScriptCall(tool, arguments | {name: arguments[name] - 1}),))
            )
            yield from (
                lower[:position] + lower[position + 2 :] for position in earlier if position + 1 < last
            )


def _on_other_records(swaps: Swaps, spec: Spec, script: Script) -> Iterator[Script]:
    """The script on another record, which may already be as an earlier call made this one."""
    *earlier, last = [n for n, step in enumerate(script) if isinstance(step, CallStep)] or [0]
    for key, other, days in (swap for call in calls_in(script[last:]) for swap in swaps(call)):
        swapped = tuple(_swapped(step, {key: other, other: key}) for step in script)
        yield from (swapped[:position] + swapped[position + 1 :] for position in earlier[-_DROPS_TRIED:])
        for moved in (_on_day(swapped, day) for day in days):
            yield from (moved[:position] + moved[position + 1 :] for position in earlier[:_DROPS_TRIED])


def _on_day(script: Script, day: str) -> Script:
    return tuple(
        ClockStep(day + step.now[len(day) :]) if isinstance(step, ClockStep) else step for step in script
    )


def _swapped(step: ScriptStep, keys: dict[str, str]) -> ScriptStep:
    if not isinstance(step, CallStep):
        return step
    return CallStep(
        tuple(
            ScriptCall(
                tool,
                {
                    name: keys.get(each, each) if isinstance(each, str) else each
                    for name, each in given.items()
                },
            )
            for tool, given in step.calls
        )
    )


def _one_call_at_a_time(spec: Spec, script: Script) -> Iterator[Script]:
    for position, step in enumerate(script):
        if isinstance(step, CallStep) and len(step.calls) > 1:
            yield from (_with(script, position, CallStep((call,))) for call in step.calls)
            before, reply, after = (
                script[:position],
                script[position + 1 : position + 2],
                script[position + 1 :],
            )
            # The gate runs reads first, wherever they stand.
            for first, *rest in (step.calls, step.calls[::-1]):
                yield (*before, CallStep((first,)), *reply, CallStep(tuple(rest)), *after)


def _plainer_arguments(spec: Spec, script: Script) -> Iterator[Script]:
    for position, step in enumerate(script):
        for number, (tool, arguments) in enumerate(step.calls if isinstance(step, CallStep) else ()):
            assert isinstance(step, CallStep)
            places = argument_places(spec.tools[tool], arguments) if tool in spec.tools else []
            versions = [replaced(arguments, place.path, each) for place in places for each in _plainer(place)]
            for plainer in [*_shorter_side_by_side(arguments), *versions]:
                calls = (*step.calls[:number], ScriptCall(tool, plainer), *step.calls[number + 1 :])
                yield _with(script, position, replace(step, calls=calls))


def _shorter_side_by_side(arguments: dict[str, Value]) -> Iterator[dict[str, Value]]:
    lists = {name: value for name, value in arguments.items() if isinstance(value, list) and len(value) > 1}
    for position in range(min(map(len, lists.values()))) if len(lists) > 1 else ():
        yield arguments | {name: items[:position] + items[position + 1 :] for name, items in lists.items()}


def _plainer(place: ValuePlace) -> Iterator[Value]:
    value = place.value
    if value is None:
        return
    if isinstance(place.type, t.Optional):
        yield None
    if isinstance(value, list) and len(value) > 1:
        yield from (value[:position] + value[position + 1 :] for position in range(len(value)))
    elif t.required(place.type) in t.NUMERIC:
        sign = -1 if value < 0 else 1
        yield from (sign * each for each in (1, 2, 10, 100, 1000, abs(int(value))) if 0 < each < abs(value))


def _with(script: Script, position: int, step: ScriptStep) -> Script:
    return (*script[:position], step, *script[position + 1 :])
