"""Tests one spec: its examples, then generated conversations."""

import os
import time
from collections.abc import Callable, Iterator

from charter.base.errors import InputError
from charter.domain import Data, Domain
from charter.targets import resolve
from charter.testing.coverage import CoverageCounter
from charter.testing.harness import Harness
from charter.testing.report import PropertyFinding, PropertyReport
from charter.testing.script import Script, calls_in, example
from charter.testing.search.machine import explore
from charter.testing.simulation import PropertyFailure, Simulation, last_conversation

CONVERSATIONS = 200

SpecTarget = str | os.PathLike[str] | Domain
Progress = Callable[[], object]


def domain_of(target: SpecTarget) -> Domain:
    return target if isinstance(target, Domain) else resolve(os.fspath(target)).domain


def check_properties(
    target: SpecTarget,
    data: Data = None,
    *,
    generate: bool = False,
    conversations: int = CONVERSATIONS,
    seed: int = 0,
    fail_fast: bool = False,
    progress: Progress = lambda: None,
) -> PropertyReport:
    """`progress` is called before each conversation. The same arguments give the same report."""
    if generate and data is not None:
        raise InputError("give data or have it generated, not both")
    started = time.perf_counter()
    harness = Harness(domain_of(target), data, generated=generate, seed=seed)
    findings = [
        PropertyFinding("example", "", title, str(failure))
        for title, failure in harness.example_failures.items()
    ]
    counter, state = CoverageCounter(harness.spec), harness.state()
    probed = harness.analysis.probed(counter.probe)

    def simulate() -> Simulation:
        simulation = harness.checked(probed)
        simulation.after_step = counter.count
        return simulation

    def stop() -> bool:
        progress()
        return fail_fast and bool(findings or state.failures)

    explore([(harness.instrumented, simulate)], state, conversations=conversations, seed=seed, stop=stop)
    findings += _shrunk(harness, state.failures)
    return PropertyReport(
        domain=harness.domain.name,
        file=harness.spec.source.path,
        data=harness.origin,
        seed=seed,
        conversations=state.conversations,
        seconds=time.perf_counter() - started,
        findings=findings,
        coverage=counter.coverage,
    )


def assert_spec_holds(
    target: SpecTarget,
    data: Data = None,
    *,
    generate: bool = False,
    conversations: int = CONVERSATIONS,
    seed: int = 0,
) -> PropertyReport:
    """Makes a spec a test. It fails on a finding, and if a tool that writes never committed."""
    __tracebackhide__ = True
    report = check_properties(target, data, generate=generate, conversations=conversations, seed=seed)
    if not report.ok or report.coverage.never_committed:
        raise AssertionError(report.describe(coverage=False))
    return report


def _shrunk(harness: Harness, failures: dict[PropertyFailure, Script]) -> Iterator[PropertyFinding]:
    scripts = {
        failure: harness.shortest(failure, script, harness.simulate) for failure, script in failures.items()
    }
    for failure, script in sorted(scripts.items(), key=lambda each: len(calls_in(each[1]))):
        simulation = harness.simulate()
        steps = last_conversation(simulation.play(script))
        # The message quotes values, and shrinking may have changed them.
        failure = next((each for each in simulation.failures if each == failure), failure)
        portable = harness.portable(failure, steps)
        caveat = [] if portable else [f"# This needs the {harness.origin} data that it was found with."]
        title = {
            "invariant": f"{failure.tool} breaks {failure.cause}",
            "fault": f"{failure.tool} hits a fault at line {failure.cause.rsplit(':', 2)[-2:][0]}",
            "ownership": f"{failure.tool} {failure.cause} another customer's record",
            "spelling": f"{failure.tool} gets past {failure.cause} in another spelling",
            "leak": f"{failure.tool} shows another customer's data ({failure.cause})",
            "reach": f"{failure.tool} allows more for {failure.cause} than its options offer",
        }.get(failure.kind, f"{failure.tool} gets past the gate")
        block = example(harness.spec, title, portable or steps, [*caveat, *failure.ending])
        yield PropertyFinding(
            failure.kind, failure.tool, failure.cause, failure.message, block, calls_in(script)
        )
