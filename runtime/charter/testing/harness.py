"""A spec with its data, made ready to be played against."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import localcontext
from functools import cached_property, partial
from random import Random
from typing import Literal

from charter.base.errors import InputError
from charter.base.exactjson import dumps
from charter.checking.examples import ExampleRun, run_example
from charter.domain import Data, Domain
from charter.stores.protocol import Sources
from charter.testing.analysis import SpecAnalysis
from charter.testing.generation import generate
from charter.testing.oracles import CheckedSimulation, Oracles, is_already_broken
from charter.testing.script import (
    CallStep,
    ClockStep,
    GivenStep,
    SayStep,
    Script,
    ScriptCall,
    ScriptStep,
    SpokenStep,
    VerifiedStep,
    calls_in,
)
from charter.testing.search.calls import InstrumentedSpec
from charter.testing.search.state import Focus, SearchState
from charter.testing.shrinking import Swap, already_verified, replay_until, shrink, size
from charter.testing.simulation import (
    PropertyFailure,
    Simulation,
    SimulationFactory,
    Transition,
    last_conversation,
)
from charter.testing.spellings import meant
from charter.trace.events import ToolCall, ToolResult
from charter_dsl import Diagnostic, spec
from charter_dsl import types as t
from charter_dsl.clock import is_date
from charter_dsl.context import WHOLE
from charter_dsl.values import ARITHMETIC

DataOrigin = Literal["own", "given", "generated"]

_SWAPS_TRIED = 12


class Harness:
    def __init__(self, domain: Domain, data: Data = None, *, generated: bool = False, seed: int = 0) -> None:
        self.domain = domain
        self.spec = domain.spec
        self.analysis = SpecAnalysis(domain)
        has_none = not domain.data_folder.exists() and any(slot.required for slot in self.spec.data.values())
        self.origin: DataOrigin = (
            "given" if data is not None else "generated" if generated or has_none else "own"
        )
        if self.origin == "generated":
            data = generate(self.analysis, Random(seed))
        self.dataset = domain.dataset(data)
        self.sources: Sources = self.dataset.sources
        self.oracles = Oracles(self.analysis, self.sources)

    def for_version(self, domain: Domain) -> "Harness":
        """Another version of the spec on the same data. Raises InputError if the data does not fit it."""
        values = {}
        for name, other in domain.spec.data.items():
            if slot := self.spec.data.get(name):
                source = self.sources[name]
                value = dict(source.items()) if isinstance(slot.type, t.MapOf) else source.get(WHOLE)
                # A starting value is a part of its version, and may be the very limit that was changed.
                if not (slot.has_default and other.has_default and value == slot.default):
                    values[name] = value
        harness = Harness(domain, values)
        harness.origin = self.origin
        return harness

    @cached_property
    def instrumented(self) -> InstrumentedSpec:
        return InstrumentedSpec(self.oracles.dictionary, self.oracles.evaluator)

    @cached_property
    def example_data(self) -> Data:
        """The data that `charter check` runs examples on."""
        return self.dataset if self.origin == "given" and not self.domain.data_folder.exists() else None

    @cached_property
    def example_failures(self) -> dict[str, Diagnostic]:
        failures = {
            each.title: run_example(self.domain, each, self.example_data) for each in self.spec.examples
        }
        return {title: failure for title, failure in failures.items() if failure}

    @cached_property
    def example_scripts(self) -> list[Script]:
        return [
            self._script_of(each) for each in self.spec.examples if each.title not in self.example_failures
        ]

    @cached_property
    def excused(self) -> set[PropertyFailure]:
        """The failures that an example says are meant, by reaching another's record or another spelling."""
        excused: set[PropertyFailure] = set()
        for script in self.example_scripts:
            simulation = CheckedSimulation(self.domain, self._own_sources, self.oracles)
            excused.update(meant(simulation.play(script)))
            excused.update(each for each in simulation.failures if each.kind == "ownership")
        return excused

    def prepare(self) -> None:
        """Works out now what every shard needs, so that each worker does not do it again."""
        _ = self.instrumented, self.domain.judge, self.domain.help_centre

    def simulate(self) -> Simulation:
        return self.checked(self.domain)

    def checked(self, domain: Domain) -> CheckedSimulation:
        """A fresh simulation that the oracles watch. `domain` is any compilation of this spec."""
        kind = _GeneratedDataSimulation if self.origin == "generated" else CheckedSimulation
        return kind(domain, self.sources, self.oracles, self.excused)

    def state(self, focus: Focus | None = None) -> SearchState:
        """A fresh search state, which has the calls that the examples make as first guesses."""
        state = SearchState(focus or Focus())
        for script in self.example_scripts if self.origin == "own" else ():
            simulation = Simulation(self.domain, self.sources)
            for transition in simulation.play(script):
                customer = simulation.session.variables.get(self.oracles.owners.variable)
                for call in transition.step.calls if isinstance(transition.step, CallStep) else ():
                    if call.tool in self.spec.tools and not any(
                        each.status == "invalid" for each in transition.results
                    ):
                        state.passing[customer, call.tool].append(call)
        return state

    def shortest(self, failure: PropertyFailure, script: Script, simulate: SimulationFactory) -> Script:
        replay = replay_until(failure, simulate)
        script = shrink(self.spec, script, replay)
        simulation, variable = simulate(), self.oracles.owners.variable
        simulation.play(script)
        customer = simulation.session.variables.get(variable)
        if calls_in(script)[1:]:
            script = shrink(self.spec, script, replay, partial(self._swaps, customer))
        verified = replay(already_verified(simulate().play(script), variable))
        if verified and verified != script:
            # Or an identity would go first, while the call that it replaces is still there.
            kept = [step for step in verified if isinstance(step, VerifiedStep)]
            shrunk = shrink(
                self.spec, verified, lambda each: replay(each) if all(map(each.count, kept)) else None
            )
            script = min(script, shrunk, key=size)
        return script

    def as_example(self, script: Script) -> Script:
        """The steps that an example needs in order to end as the script does."""
        return self.with_records(last_conversation(Simulation(self.domain, self.sources).play(script)))

    def with_records(self, script: Script, *, scanned: bool = False) -> Script:
        """The script after the records that it reads, unless the spec's examples run on them anyway."""
        if self.origin == "own" or self.example_data:
            return script
        simulation = self.simulate()
        simulation.play(script)
        givens = [
            GivenStep(name, key, record)
            for name, each in simulation.sources.items()
            for key, record in (each.source if scanned and each.scanned else each.handed_out).items()
        ]
        return (*givens, *script)

    def portable(self, failure: PropertyFailure, script: Script) -> Script | None:
        """The script with the fewest records that it needs to show the failure as an example, if it can."""
        try:
            simulate = partial(CheckedSimulation, self.domain, self._own_sources, self.oracles, self.excused)
        except InputError:
            return None
        # Without a record, the same line could fault for a reason that is not the spec's.
        replay = replay_until(failure, simulate, word_for_word=True)
        for scanned in (False, True):
            if whole := replay(self.with_records(script, scanned=scanned)):
                return whole if whole == script else shrink(self.spec, whole, replay)
        return None

    def _swaps(self, customer: str | None, call: ScriptCall) -> Iterator[Swap]:
        dictionary = self.instrumented.dictionary
        inputs = self.spec.tools[call.tool].inputs if call.tool in self.spec.tools else {}
        for name, slot in inputs.items():
            collection, key = self.analysis.collection_named(name, slot.type), call.arguments.get(name)
            if collection and isinstance(key, str):
                own = [
                    each
                    for held_in, each in dictionary.belongings.get(customer or "", ())
                    if held_in == collection
                ]
                others = (own or dictionary.keys[collection])[:_SWAPS_TRIED]
                yield from (
                    Swap(key, each, self._days_in(collection, each)) for each in others if each != key
                )

    def _days_in(self, collection: str, key: str) -> list[str]:
        record = self.sources[collection].get(key)
        values = record.values() if isinstance(record, dict) else ()
        return [each for each in values if isinstance(each, str) and is_date(each)]

    @property
    def _own_sources(self) -> Sources:
        return self.domain.dataset(self.example_data).sources

    def _script_of(self, example: spec.Example) -> Script:
        run = ExampleRun(self.domain, self.example_data)
        steps: list[ScriptStep] = [ClockStep(run.session.now)]
        for step in example.steps:
            start = len(run.session.trace.events)
            with localcontext(ARITHMETIC):
                run.take(step)
            match step:
                case spec.SetClock():
                    steps.append(ClockStep(run.session.now))
                case spec.Verify():
                    steps.append(VerifiedStep(run.session.trace.verified))
                case spec.Given():
                    steps += (GivenStep(name, key, after) for name, key, _, after in run.store.changes())
                case spec.Say(text=text):
                    steps.append(SayStep(text))
                case spec.Propose():
                    calls = (each for each in run.session.trace.events[start:] if isinstance(each, ToolCall))
                    steps.append(CallStep(tuple(ScriptCall(each.tool, each.arguments) for each in calls)))
                case spec.Decide(approved=False):
                    place, last = [(n, each) for n, each in enumerate(steps) if isinstance(each, SpokenStep)][
                        -1
                    ]
                    steps[place] = replace(last, approved=False)
        return tuple(steps)


class _GeneratedDataSimulation(CheckedSimulation):
    """A simulation that excuses what is wrong with a made-up record from the start."""

    def inspect(self, transition: Transition) -> Iterator[PropertyFailure]:
        excuses = {"invariant": self._was_broken, "fault": self._quotes_made_up_text}
        return (
            each
            for each in super().inspect(transition)
            if not (each.kind in excuses and excuses[each.kind](each))
        )

    def _was_broken(self, failure: PropertyFailure) -> bool:
        [invariant] = [each for each in self.domain.spec.invariants if each.name == failure.cause]
        reading, name = self.session.gate.reading(), invariant.each
        keys = (
            [key for key in list(self.sources[name].handed_out) if reading.tables[name].has(key)]
            if name
            else [None]
        )
        return any(is_already_broken(self.oracles.analysis, invariant, reading, key) for key in keys)

    def _quotes_made_up_text(self, failure: PropertyFailure) -> bool:
        """Whether a fault is about a made-up text, such as a dangling id that no call gave or removed."""
        quoted = re.search(r'"(.*)"', failure.message)
        if not quoted:
            return False
        events = [event for session in self.sessions.values() for event in session.trace.events]
        edits = [edit for each in events if isinstance(each, ToolResult) for edit in each.edits]
        given = [calls_in(self.script)[-1].arguments, [(edit["path"], edit.get("after")) for edit in edits]]
        made_up = [each.handed_out for each in self.sources.values()]
        return dumps(quoted[1]) in dumps(made_up) and dumps(quoted[1]) not in dumps(given)
