"""Tests one spec: its examples, then generated conversations."""

import os
import time
from contextlib import closing

from charter.base.errors import InputError
from charter.domain import Data, Domain
from charter.targets import resolve
from charter.testing.coverage import CoverageCounter, SpecCoverage
from charter.testing.harness import Harness
from charter.testing.parallel import Progress, map_in_order
from charter.testing.report import PropertyFinding, PropertyReport
from charter.testing.script import Script, calls_in, example
from charter.testing.search.loop import Shard, explore, split
from charter.testing.search.state import SearchState
from charter.testing.simulation import PropertyFailure, Simulation, last_conversation

CONVERSATIONS = 200

SpecTarget = str | os.PathLike[str] | Domain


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
    workers: int = 1,
    progress: Progress = lambda: None,
) -> PropertyReport:
    """Tests a spec. The same arguments give the same report, however many `workers` are forked.

    `progress` is called before each conversation.
    """
    if generate and data is not None:
        raise InputError("give data or have it generated, not both")
    started = time.perf_counter()
    harness = Harness(domain_of(target), data, generated=generate, seed=seed)
    findings = [
        PropertyFinding("example", "", title, str(failure))
        for title, failure in harness.example_failures.items()
    ]
    counter, total = CoverageCounter(harness.spec), SearchState()
    coverage, probed = counter.coverage, harness.analysis.probed(counter.probe)
    harness.prepare()

    def simulate() -> Simulation:
        simulation = harness.checked(probed)
        simulation.after_step = counter.count
        return simulation

    def play(shard: Shard, advance: Progress) -> tuple[int, dict[PropertyFailure, Script], SpecCoverage]:
        def stop() -> bool:
            advance()
            return fail_fast and bool(findings or state.failures)

        state = harness.state()
        harness.oracles.forget()
        counter.reset()
        explore([(harness.instrumented, simulate)], state, shard, stop)
        return state.conversations, state.failures, counter.coverage

    shards = split(conversations, seed)
    workers = min(workers, len(shards))
    with closing(map_in_order(play, shards, workers, progress)) as results:
        for played, failures, covered in results:
            total.conversations += played
            total.keep_failures(failures)
            coverage.add(covered)
            if fail_fast and failures:
                break
    shrunk = map_in_order(lambda each, _: _finding(harness, *each), list(total.failures.items()), workers)
    findings += sorted(shrunk, key=lambda finding: len(finding.calls))
    return PropertyReport(
        domain=harness.domain.name,
        file=harness.spec.source.path,
        data=harness.origin,
        seed=seed,
        conversations=total.conversations,
        seconds=time.perf_counter() - started,
        findings=findings,
        coverage=coverage,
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


def _finding(harness: Harness, failure: PropertyFailure, script: Script) -> PropertyFinding:
    """Shrinks a failure's script, and writes it as an example."""
    harness.oracles.forget()
    script = harness.shortest(failure, script, harness.simulate)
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
    return PropertyFinding(
        failure.kind, failure.tool, failure.cause, failure.message, block, calls_in(script)
    )
