"""How fast `charter test` runs, and how soon it finds each planted fault.

python benchmarks/property_testing.py [--seeds N] [--speed] [NAME ...]
"""

import argparse
import time
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import charter
from charter import Domain
from charter.bundled import domain_paths
from charter.examples import run_example
from charter.testing import Report, check_properties
from charter.testing.blueprint import Blueprint
from charter_dsl import compile_spec
from charter_dsl import syntax as s


@dataclass(frozen=True)
class Fault:
    domain: str
    name: str
    kind: str
    change: list[list[str]]

    def __str__(self) -> str:
        return f"{self.domain}.{self.name}"

    def text(self) -> str:
        text = domain_paths()[self.domain].read_text(encoding="utf-8")
        for old, new in self.change:
            if old not in text:
                raise LookupError(f"{self}: the spec no longer holds `{old}`")
            text = text.replace(old, new, 1)
        return text

    def planted(self) -> Domain:
        path = domain_paths()[self.domain]
        return Domain(compile_spec(self.text(), str(path)), path)


def planted_faults() -> dict[str, Fault]:
    table = tomllib.loads(Path(__file__).with_name("planted_faults.toml").read_text(encoding="utf-8"))
    faults = (Fault(domain, name, **entry) for domain in table for name, entry in table[domain].items())
    return {str(each): each for each in faults}


def without(domain: Domain, kind: type[s.Declaration], keep: Iterable[str] = ()) -> Domain:
    """The same spec with every declaration of one kind taken out, but for those named."""
    text = domain.spec.source.text
    for each in reversed(Blueprint(domain).model.all(kind)):
        if not (isinstance(each, s.Named) and each.name.text in keep):
            text = text[: each.span.start] + text[each.span.end :]
    return Domain(compile_spec(text, domain.spec.source.path), domain.path)


def timed(domain: Domain, *, seed: int, fail_fast: bool) -> tuple[Report, float]:
    started = time.process_time()
    report = check_properties(domain, seed=seed, fail_fast=fail_fast)
    return report, time.process_time() - started


def measure_speed() -> None:
    print(
        "| Domain | Calls | Commits | CPU s | Wall s | Calls a CPU second | Never denied |\n"
        + "|---" * 7
        + "|"
    )
    for name in domain_paths():
        report, seconds = timed(charter.load(name), seed=0, fail_fast=False)
        calls, tools = report.coverage.calls, report.coverage.tools.values()
        cells = [
            name,
            calls,
            sum(tool.committed for tool in tools),
            f"{seconds:.1f}",
            f"{report.seconds:.1f}",
        ]
        print(_row(*cells, f"{calls / seconds:.0f}", ", ".join(report.coverage.never_denied)), flush=True)


def measure_faults(faults: list[Fault], seeds: int) -> None:
    """The search runs with the examples taken out, so that it cannot learn from them."""
    print(
        "| Fault | Kind | Search finds it by | Seeds | Calls | CPU s | Wall s | An example fails |\n"
        + "|---" * 8
        + "|"
    )
    searched = either = 0
    for fault in faults:
        domain = fault.planted()
        by_example = any(run_example(domain, each) for each in domain.spec.examples)
        bare = without(domain, s.Example)
        runs = [timed(bare, seed=seed, fail_fast=True) for seed in range(seeds)]
        findings = [report.findings[0] for report, _ in runs if report.findings]
        oracles = {
            f"`{each.cause}`" if each.kind == "invariant" else f"{each.kind} check" for each in findings
        }
        searched += len(findings)
        either += seeds if by_example else len(findings)
        cells = [fault, fault.kind, ", ".join(sorted(oracles)) or "nothing", f"{len(findings)}/{seeds}"]
        calls = max((len(each.calls) for each in findings), default="")
        slowest = [
            f"{max(times):.1f}" for times in zip(*((cpu, each.seconds) for each, cpu in runs), strict=True)
        ]
        print(_row(*cells, calls, *slowest, "yes" if by_example else "no"), flush=True)
    total = len(faults) * seeds
    print(f"\nOf {total}, the search alone found {searched}, and with the examples {either}.")


def _row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the faults whose names begin so")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--speed", action="store_true", help="time a clean run of each domain instead")
    options = parser.parse_args()
    if options.speed:
        measure_speed()
    else:
        chosen = [
            each for name, each in planted_faults().items() if name.startswith(tuple(options.names or [""]))
        ]
        measure_faults(chosen, options.seeds)
