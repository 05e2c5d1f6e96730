"""Makes the calls, and the data for them, that stand on both sides of what a new version has changed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product

from charter.stores.protocol import ABSENT
from charter.testing.places import ValuePlace, places
from charter.testing.script import GivenStep, entry_type
from charter.testing.search.distances import SearchVariable, is_number, with_part
from charter.testing.search.instrumented import Candidate, Execution, RecordedComparison
from charter.testing.search.local_search import NEVER, LocalSearch
from charter.testing.search.state import Focus
from charter.testing.simulation import WatchedSource
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.context import WHOLE

_PATIENCE = 10
_RECORDS = 12
_SAMPLED = 3
_MOST_COPIES = 100


class BoundarySearch(LocalSearch):
    """A local search that changes the records which a call reads as freely as its arguments."""

    variables_tried = 40

    def around(self, execution: Execution, focus: Focus) -> Iterator[Candidate]:
        execution = self._reaching(self.repair(execution, _PATIENCE), focus)
        yield from (each.candidate for each in self.sweep(execution, focus.limits))
        for comparison in self._one_for_each_node(
            [each for each in execution.comparisons if each.node in focus.limits]
        )[:4]:
            yield from self._rescheduled(execution, comparison) or filter(
                None, [self._swapped(execution, comparison)]
            )
        yield from self._with_constants(execution, focus)
        yield execution.candidate

    def _reaching(self, execution: Execution, focus: Focus) -> Execution:
        """Looks for a call that reaches a changed line, which may lie under an `if` that no record meets."""
        for _ in range(_PATIENCE if focus.limits else self._random.randint(0, 2)):
            if any(comparison.node in focus.limits for comparison in execution.comparisons):
                break
            other = (
                self.nudge(execution)
                if self._random.random() < 0.6
                else self.run(self._random_neighbour(execution))
            )
            if len(other.passed) >= len(execution.passed) or any(
                c.node in focus.limits for c in other.comparisons
            ):
                execution = other
        return execution

    def _with_constants(self, execution: Execution, focus: Focus) -> Iterator[Candidate]:
        """The call with each changed constant put in, since `min(amount, 150)` is a limit too."""
        random, tool = self._random, self._analysis.tool(execution.candidate.call.tool)
        candidates = [each for each in self._places(execution.candidate) if self._is_read(each, *tool)]
        for constant, beside in random.sample(focus.values, min(len(focus.values), _SAMPLED)):
            fitting = [
                each for each in candidates if self.generator.conformed(constant, each.type) is not None
            ]
            fitting.sort(key=lambda place: random.random() - (place.name in beside))
            values = [constant - 1, constant + 1, constant] if is_number(constant) else [constant]
            for place, value in product(fitting[:2], values):
                holding = replace(self, fixed=[str(place.path[0])], earliest=NEVER)
                yield holding.repair(self.run(with_part(execution.candidate, place, value)), 2).candidate

    def _is_hopeless(self, execution: Execution) -> bool:
        return False

    def _is_read(self, place: ValuePlace, *nodes: s.Node) -> bool:
        if place.record is None:
            return super()._is_read(place, *nodes)
        return any(place.name in self._analysis.names_in(node) for node in nodes)

    def _find_places(self, candidate: Candidate) -> list[ValuePlace]:
        """The places in the arguments and the records, less ids and owners, which hold the data together."""
        found, links = super()._find_places(candidate), self.generator.dictionary.owners.links
        for given in self._records_read(candidate):
            name = given.collection
            found += [
                place._replace(record=given)
                for place in places(given.record, entry_type(self.evaluator.spec, name), name, (name,))
                if not isinstance(place.value, dict) and not isinstance(t.required(place.type), t.Key)
                if place.value != given.key and place.name not in links.get(name, ())
            ]
        return found

    def _variables(self, candidate: Candidate, comparison: RecordedComparison) -> list[SearchVariable]:
        """The variables, those that the comparison names first. A count of records grows by copying one."""
        assert comparison.node
        names = self._analysis.names_in(comparison.node)
        variables = super()._variables(candidate, comparison)
        for given in self._records_read(candidate):
            if given.key != WHOLE and given.collection in names and is_number(comparison.left):
                variables.append(
                    SearchVariable((given.collection, given.collection), partial(_copied, candidate, given))
                )
        return sorted(
            variables,
            key=lambda variable: self._random.random() - (not variable.name or variable.name[1] in names),
        )

    def _records_read(self, candidate: Candidate) -> list[GivenStep]:
        watched = {name: WatchedSource(source) for name, source in self.gate.store.sources.items()}
        self.evaluator.run(candidate, self.gate, watched)
        records = {(each.collection, each.key): each.record for each in candidate.given}
        for name, each in watched.items():
            keys = [*each.handed_out]
            if each.scanned:
                keys += [key for held_in, key in self.generator.own if held_in == name]
                keys += [key for key, _ in islice(each.source.items(), _SAMPLED)]
            for key in keys[:_RECORDS]:
                records.setdefault((name, key), each.source.get(key))
        return [GivenStep(*address, record) for address, record in records.items() if record is not ABSENT]


def _copied(candidate: Candidate, original: GivenStep, count: int) -> Candidate | None:
    def copy(key: str) -> GivenStep:
        record = original.record
        if isinstance(record, dict):
            record = {name: key if value == original.key else value for name, value in record.items()}
        return GivenStep(original.collection, key, record)

    if not 0 <= count <= _MOST_COPIES:
        return None
    return replace(
        candidate, given=(*candidate.given, *(copy(f"{original.key}-{n + 1}") for n in range(count)))
    )
