"""Changes a candidate, one comparison at a time, until the rules let it pass or it is on a boundary."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import ClassVar

from charter.sessions.gate import Gate
from charter.testing.oracles import spec_failure
from charter.testing.places import ValuePlace, argument_places
from charter.testing.search.collisions import collisions
from charter.testing.search.distances import (
    CALENDAR,
    SearchVariable,
    clock_variable,
    distance,
    holds,
    is_number,
    minutes,
    offsets_around,
    offsets_round_calendar,
    variables,
    with_part,
)
from charter.testing.search.instrumented import (
    Candidate,
    CollectionEntries,
    Execution,
    InstrumentedEvaluator,
    RecordedComparison,
)
from charter.testing.search.state import SearchState
from charter.testing.search.values import ValueGenerator
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.values import Value

NEVER = "9999"
"""The value of `earliest` that leaves the clock alone."""

_LIMITS = ("<", "<=", ">", ">=")
_OFTEN = 5
_COLLISIONS = 10
_MISSES = 8
"""A variable that has this often had no effect on a comparison is not tried on it again."""


@dataclass
class LocalSearch:
    evaluator: InstrumentedEvaluator
    gate: Gate
    generator: ValueGenerator
    state: SearchState
    earliest: str | None
    """The clock is not turned back past this."""
    fixed: Collection[str] = ()
    """Inputs to leave as they are."""
    variables_tried: ClassVar[int] = 3

    def __post_init__(self) -> None:
        self._random = self.generator.random
        self._analysis = self.generator.dictionary.analysis
        self._executions: list[Execution] = []
        self._places_of: tuple[Candidate | None, list[ValuePlace]] = None, []

    def run(self, candidate: Candidate) -> Execution:
        if not (execution := next((each for each in self._executions if each.candidate == candidate), None)):
            self._executions.append(execution := self.evaluator.run(candidate, self.gate))
        return execution

    def rare_denial(self) -> Candidate | None:
        """One of the candidates tried so far that fails a condition which calls have seldom failed."""
        for execution in self._executions:
            if (
                execution.failed
                and self.state.shown[execution.failed] < _OFTEN
                and execution.candidate.now == self.generator.now
            ):
                self.state.count_denial(execution.failed)
                return replace(execution.candidate, called=())
        return None

    def is_new_failure(self, execution: Execution) -> bool:
        failure = spec_failure(self.evaluator.spec, execution.result)
        return failure is not None and failure not in self.state.failures

    def repair(self, execution: Execution, patience: int) -> Execution:
        """Climbs to the first execution that passes or shows a new failure, or else gives the furthest."""
        best, stalled = execution, 0
        while not (execution.result.status == "done" or self.is_new_failure(execution)):
            if stalled == patience or (self._is_hopeless(execution) and self._random.random() < 0.5):
                return best
            other = self.run(self._guided_neighbour(execution))
            stalled += 1
            if len(other.passed) > len(best.passed):
                best, stalled = other, 0
            # A step back is taken now and then, since the way on may be through another record.
            onward = len(other.passed) >= len(execution.passed) or self._random.random() < 0.2
            if other.result.status == "done" or self.is_new_failure(other) or (onward and other.comparisons):
                execution = other
        return execution

    def nudge(self, execution: Execution) -> Execution:
        """The same call, with one of its comparisons turned or brought to its boundary."""
        nudged, tool = self.state.nudged, execution.candidate.call.tool
        comparisons = self._one_for_each_node(execution.comparisons)
        comparisons.sort(key=lambda comparison: (1 + nudged[comparison.node, tool]) * self._random.random())
        for comparison in comparisons[:6]:
            nudged[comparison.node, tool] += 1
            if candidate := self._solved(execution, comparison, turning=False) or self._swapped(
                execution, comparison
            ):
                other = self.run(candidate)
                return execution if other.result.status == "invalid" else other
        return self.run(self._random_neighbour(execution))

    def sweep(self, execution: Execution, among: Collection[s.Node] | None = None) -> list[Execution]:
        """The same call just short of one limit, just past it and on it. Every limit gets its turn."""
        swept, tool = self.state.swept, execution.candidate.call.tool
        comparisons = [
            each
            for each in self._one_for_each_node(execution.comparisons)
            if (each.operator in _LIMITS if among is None else each.node in among)
        ]
        for comparison in sorted(
            comparisons, key=lambda comparison: swept[comparison.node, tool] * self._random.random()
        ):
            swept[comparison.node, tool] += 1
            for variable, options in self._boundaries(execution, comparison):
                holding = replace(self, fixed=variable.name[:1], earliest=NEVER)
                nearest = [
                    self.run(candidate) for offset, _ in options if (candidate := variable.moved(offset))
                ]
                # One more passenger also changes what has to be paid.
                nearest = [
                    each if _stopped_at(each, comparison) else holding.repair(each, 4) for each in nearest
                ]
                return [*nearest[::2], *nearest[1::2]] if variable.name else nearest
        return []

    def attack(self, execution: Execution, spent: Collection[object] = ()) -> Execution:
        """A call like this one that breaks an invariant, if turning one of its comparisons gives one."""
        wanted = self._analysis.in_invariants
        comparisons = self._one_for_each_node(
            [each for each in execution.comparisons if each.node in wanted and each.node not in spent]
        )
        comparisons = [each for each in comparisons if each.operator in _LIMITS or self._calendar_in(each)]
        for comparison in self._random.sample(comparisons, min(len(comparisons), 2)):
            candidates = self._rescheduled(execution, comparison) or filter(
                None, [self._solved(execution, comparison, turning=True)]
            )
            for other in map(self.run, candidates):
                # Past one side of an `or` stands another comparison to turn.
                if other.result.status == "done" and not spent:
                    other = self.attack(other, {each.node for each in execution.comparisons})
                if self.is_new_failure(other):
                    return other
        return execution if spent else self._collided(execution)

    def _collided(self, execution: Execution) -> Execution:
        """A call like this one that fails by colliding with another record, or else this one."""
        tool = execution.candidate.call.tool
        self.state.collided[tool] += 1
        if self.state.collided[tool] > _COLLISIONS or self.is_new_failure(execution):
            return execution
        others = (
            self.evaluator.run(each, self.gate) for each in collisions(execution, self.gate.store.sources)
        )
        return next(filter(self.is_new_failure, others), execution)

    def nearing(self, earlier: Execution, later: Execution, repeats: int) -> list[object]:
        """The limits that so many more of the same call would reach, going by these two."""
        zone = self.evaluator.spec.locale.zone
        then, now = (
            {
                comparison.node: distance(comparison, zone)
                for comparison in execution.comparisons
                if comparison.operator in _LIMITS
            }
            for execution in (earlier, later)
        )
        return [
            node
            for node, left in now.items()
            if left is not None and (was := then.get(node)) is not None and was != left
            if 0 <= left / (was - left) <= repeats
        ]

    def _is_hopeless(self, execution: Execution) -> bool:
        if not execution.candidate.call.arguments and not execution.comparisons:
            return True
        reads = execution.failed and self._analysis.reads_for(execution.failed)
        return bool(reads and not (reads.inputs or reads.clock or reads.conversation))

    def _guided_neighbour(self, execution: Execution) -> Candidate:
        candidate, chance = execution.candidate, self._random.random
        recent = execution.comparisons[execution.latest :]
        if missing := [comparison for comparison in recent if comparison.node is None]:
            comparison = self._random.choice(missing)
            if comparison.operator == "said":
                return replace(candidate, said=(*candidate.said, comparison.left))
            return replace(candidate, called=(*candidate.called, comparison.left))
        among = recent if chance() < 0.85 else execution.comparisons
        comparisons = self._one_for_each_node(among)
        # What was compared last is the likeliest cause, since `and` stops at the first part that fails.
        comparisons.sort(
            key=lambda comparison: chance() + (chance() < 0.6 and comparison.node is among[-1].node),
            reverse=True,
        )
        for comparison in comparisons[:4] if chance() < 0.85 else ():
            if mended := self._swapped(execution, comparison) or self._solved(
                execution, comparison, turning=True
            ):
                return mended
        return self._random_neighbour(execution)

    def _one_for_each_node(self, comparisons: Sequence[RecordedComparison]) -> list[RecordedComparison]:
        groups: dict[object, list[RecordedComparison]] = {}
        for comparison in comparisons:
            if comparison.node:
                groups.setdefault(comparison.node, []).append(comparison)
        random = self._random
        return [group[-1] if random.random() < 0.4 else random.choice(group) for group in groups.values()]

    def _places(self, candidate: Candidate) -> list[ValuePlace]:
        if self._places_of[0] is not candidate:
            self._places_of = (
                candidate,
                [each for each in self._find_places(candidate) if each.path[0] not in self.fixed],
            )
        return self._places_of[1]

    def _find_places(self, candidate: Candidate) -> list[ValuePlace]:
        return argument_places(self.evaluator.spec.tools[candidate.call.tool], candidate.call.arguments)

    def _is_read(self, place: ValuePlace, *nodes: s.Node) -> bool:
        return any(place.path[0] in self._analysis.reads(node).inputs for node in nodes)

    def _swapped(self, execution: Execution, comparison: RecordedComparison) -> Candidate | None:
        """The candidate with an argument that was one side of the comparison replaced by the other side."""
        assert comparison.node
        sides = [(comparison.left, comparison.right), (comparison.right, comparison.left)]
        is_match = comparison.operator in ("==", "!=") and not is_number(comparison.left)
        if not (is_match or "in" in comparison.operator or minutes(comparison.left) is not None):
            return None
        named = self._analysis.reads(comparison.node).inputs
        matches = [
            (place, side is comparison.left, other)
            for place in self._places(execution.candidate)
            for side, other in sides
            if _same(place.value, side)
            and (self._is_read(place, comparison.node) or (side is not None and not named))
        ]
        if not matches:
            return None
        place, on_left, other = self._random.choice(matches)
        value = other
        if "in" in comparison.operator and on_left:
            value = self._member(other)
        elif "in" in comparison.operator and isinstance(place.value, list):
            value = [*place.value, other]
        value = None if _same(value, place.value) else self.generator.conformed(value, place.type)
        if value is None and not (
            other is None and place.value is not None and isinstance(place.type, t.Optional)
        ):
            value = self.generator.value(place.name, t.required(place.type))
        return with_part(execution.candidate, place, value)

    def _member(self, container: Value) -> Value:
        if not isinstance(container, CollectionEntries):
            return self._random.choice(list(container)) if container else None
        key = self.generator.value("", t.Key(container.collection))
        source = self.gate.store.sources[container.collection]
        if container.field is None:
            return key
        found = container.field.values(key, record) if isinstance(record := source.get(key), dict) else []
        return found[0] if found else None

    def _calendar_in(self, comparison: RecordedComparison) -> Collection[str]:
        return CALENDAR & self._analysis.functions_in(comparison.node) if comparison.node else ()

    def _rescheduled(self, execution: Execution, comparison: RecordedComparison) -> list[Candidate]:
        """The call at other times, if the comparison is of weekdays, months or times of day."""
        if not (functions := self._calendar_in(comparison)):
            return []
        variable = next(
            (each for each in self._variables(execution.candidate, comparison) if each.is_time), None
        )
        return (
            list(filter(None, map(variable.moved, offsets_round_calendar(functions, comparison, variable))))
            if variable
            else []
        )

    def _variables(self, candidate: Candidate, comparison: RecordedComparison) -> list[SearchVariable]:
        """The candidate's search variables, with those that the comparison reads first."""
        assert comparison.node
        reads = self._analysis.reads(comparison.node)
        choices = list(variables(candidate, self._places(candidate), comparison, self.generator))
        if reads.clock or not (is_number(comparison.left) or reads.inputs):
            choices.append(clock_variable(candidate, self.evaluator.spec.locale.zone, self.earliest))
        return sorted(
            choices,
            key=lambda variable: (
                self._random.random() - (not variable.name or variable.name[0] in reads.inputs)
            ),
        )

    def _solved(
        self, execution: Execution, comparison: RecordedComparison, *, turning: bool
    ) -> Candidate | None:
        random = self._random
        if candidates := self._rescheduled(execution, comparison):
            return random.choice(candidates)
        for variable, options in self._boundaries(execution, comparison):
            turns = [offset for offset, turned in options if turned]
            offset = random.choice(turns if turning and turns else [offset for offset, _ in options])
            if comparison.operator not in ("==", "!=") and random.random() < 0.3:
                offset += (1 if offset > 0 else -1) * variable.stride * random.choice((1, 1, 2, 5))
            if solved := variable.moved(offset):
                return solved
        return None

    def _boundaries(
        self, execution: Execution, comparison: RecordedComparison
    ) -> Iterator[tuple[SearchVariable, list[tuple[int, bool]]]]:
        """Variables that move the comparison, each with offsets near its boundary, and which turn it.

        The comparison is taken to be linear in the variable.
        """
        if (
            comparison.node is None
            or (before := distance(comparison, self.evaluator.spec.locale.zone)) is None
        ):
            return
        misses, tool = self.state.misses, execution.candidate.call.tool
        choices = [
            variable
            for variable in self._variables(execution.candidate, comparison)
            if misses[comparison.node, tool, variable.name] < _MISSES
        ]
        for variable in choices[: self.variables_tried]:
            slope = self._slope(execution, comparison, variable, before)
            misses[comparison.node, tool, variable.name] += -10 * _MISSES if slope else 1
            if slope:
                held = holds(comparison.operator, before)
                options = offsets_around(before, slope, variable)
                yield (
                    variable,
                    [(offset, holds(comparison.operator, then) != held) for offset, then in options],
                )

    def _slope(
        self, execution: Execution, comparison: RecordedComparison, variable: SearchVariable, before: Fraction
    ) -> Fraction:
        """How much the branch distance changes with each unit of the variable."""
        position = [
            each is comparison for each in execution.comparisons if each.node is comparison.node
        ].index(True)

        def slope_to(offset: int) -> Fraction | None:
            moved = variable.moved(offset) if offset else None
            again = (
                [each for each in self.run(moved).comparisons if each.node is comparison.node]
                if moved
                else []
            )
            after = distance(again[position], self.evaluator.spec.locale.zone) if again[position:] else None
            return None if after is None else (after - before) / offset

        # If a stride up fails an earlier condition, a stride down tells as much.
        slope = next(
            (each for each in map(slope_to, (variable.stride, -variable.stride)) if each is not None), None
        )
        # Rounding makes a single stride misleading, so measure again over the whole way.
        return (slope_to(round(-before / slope)) or slope) if slope else Fraction()

    def _random_neighbour(self, execution: Execution) -> Candidate:
        """The candidate with a random change to something that the failed condition reads."""
        places, random = self._places(execution.candidate), self._random
        tests = [self._analysis.test_of(execution.failed)] if execution.failed else []
        suspects = [place for place in places if self._is_read(place, *tests)]
        if not places:
            return execution.candidate
        place = random.choice(suspects if suspects and random.random() < 0.85 else places)
        lookups = [
            comparison
            for comparison in execution.comparisons
            if "in" in comparison.operator and _same(place.value, comparison.left)
        ]
        value = None
        if lookups and random.random() < 0.7:
            value = self.generator.conformed(self._member(random.choice(lookups).right), place.type)
        if value is None or value == place.value:
            value = replace(self.generator, at_hand=()).value(place.name, place.type)
        return with_part(execution.candidate, place, value)


def _stopped_at(execution: Execution, comparison: RecordedComparison) -> bool:
    return any(each.node is comparison.node for each in execution.comparisons[execution.latest :])


def _same(one: Value, other: Value) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        return one == other or one.strip().lower() == other.strip().lower()
    return bool(one == other)
