"""How fast `charter test` and `charter diff` run, and how soon the search finds each planted fault.

python benchmarks/property_testing.py [--seeds N] [--speed | --commands] [NAME ...]
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import charter
from charter import Domain
from charter.base.bundled import domain_paths
from charter.testing import PropertyReport, check_properties
from charter.testing.analysis import SpecAnalysis
from charter.testing.harness import Harness
from charter.testing.oracles import CheckedSimulation
from charter_dsl import compile_spec
from charter_dsl import syntax as s

_DEPOTS = tomllib.loads(Path(__file__).with_name("depots.toml").read_text(encoding="utf-8"))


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

    def unhinted(self) -> Domain:
        """Without the examples, but for those that allow a carer's calls, which would pass for the fault."""
        return without(self.planted(), s.Example, keep=_excusing_examples(self.domain))


def _excusing_examples(name: str) -> list[str]:
    harness = Harness(charter.load(name))
    titles = []
    for example, script in zip(harness.spec.examples, harness.example_scripts, strict=True):
        simulation = CheckedSimulation(harness.domain, harness.sources, harness.oracles)
        simulation.play(script)
        titles += [example.title] if simulation.failures.keys() & harness.excused else []
    return titles


def planted_faults() -> dict[str, Fault]:
    table = tomllib.loads(Path(__file__).with_name("planted_faults.toml").read_text(encoding="utf-8"))
    faults = (Fault(domain, name, **entry) for domain in table for name, entry in table[domain].items())
    return {str(each): each for each in faults}


def without(domain: Domain, kind: type[s.Declaration], keep: Collection[str] = ()) -> Domain:
    """The same spec with every declaration of one kind taken out, but for those whose heading has `keep`."""
    text = domain.spec.source.text
    for each in reversed(SpecAnalysis(domain).model.all(kind)):
        if not any(name in text[each.span.start : each.span.end].partition("\n")[0] for name in keep):
            text = text[: each.span.start] + text[each.span.end :]
    return Domain(compile_spec(text, domain.spec.source.path), domain.path)


def timed(domain: Domain, *, seed: int, fail_fast: bool) -> tuple[PropertyReport, float]:
    started = time.process_time()
    report = check_properties(domain, seed=seed, fail_fast=fail_fast)
    return report, time.process_time() - started


def measure_speed(names: Iterable[str]) -> None:
    _head("Domain", "Findings", "Calls", "Commits", "CPU s", "Calls a CPU second", "Gaps in coverage")
    for name in names:
        report, seconds = timed(charter.load(name), seed=0, fail_fast=False)
        coverage = report.coverage
        commits = sum(tool.committed for tool in coverage.tools.values())
        speed = f"{seconds:.1f}", f"{coverage.calls / seconds:.0f}"
        _row(name, len(report.findings), coverage.calls, commits, *speed, "; ".join(coverage.gaps()))


def measure_commands(wanted: tuple[str, ...]) -> None:
    """Times whole commands, start-up included, on as many cores as they may use."""
    _head("Command", "Wall s", "CPU s", "Found")
    with TemporaryDirectory() as folder:
        for name, arguments in _commands(Path(folder)).items():
            if name.startswith(wanted):
                command = [sys.executable, "-c", "from charter.cli import main; main()", *arguments, "--json"]
                before, started = _children_seconds(), time.perf_counter()
                report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
                seconds = f"{time.perf_counter() - started:.1f}", f"{_children_seconds() - before:.1f}"
                found = report.get("findings", []) + report.get("differences", [])
                _row(name, *seconds, ", ".join(sorted(f"{each['tool']} ({each['kind']})" for each in found)))


def _commands(folder: Path) -> dict[str, list[str]]:
    """Writes the specs into the folder, and gives each command's arguments by its name."""
    bookshop = shutil.copytree(domain_paths()["bookshop"].parent, folder / "bookshop") / "bookshop.charter"
    texts = {
        bookshop: bookshop.read_text(encoding="utf-8").replace("else 30 days", "else 29 days"),
        folder / "sound.charter": _depots({}),
        folder / "faulty.charter": _depots(_DEPOTS["faults"]),
        folder / "changed.charter": _depots(_DEPOTS["changes"]),
    }
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
    shorter, sound, faulty, changed = map(str, texts)
    return {
        "bookshop test": ["test", "bookshop"],
        "bookshop diff": ["diff", "bookshop", shorter],
        "200 tools test": ["test", faulty],
        "200 tools diff": ["diff", sound, changed],
    }


def _depots(edits: Mapping[str, list[str]]) -> str:
    """A spec of 200 tools and a sign-in. `edits` replaces one text in each of some depots."""
    members = (f'"m{n}": {{id: "m{n}", email: "m{n}@example.com", balance: {90 + 35 * n}}}' for n in range(8))
    parts = [_DEPOTS["head"].replace("MEMBERS", ", ".join(members))]
    for depot in "abcdefghijklmnopqrst":
        hires = (
            f'"{depot}-{n}": {{id: "{depot}-{n}", member: "m{n % 8}", state: "{("booked", "out")[n // 8]}",'
            f' due: "2026-03-{10 + n}", paid: {20 + n}, renewals: 0, extras: [], note: ""}}'
            for n in range(16)
        )
        old, new = edits.get(depot, ("", ""))
        if old not in _DEPOTS["depot"]:
            raise LookupError(f"depot {depot}: the spec no longer holds `{old}`")
        parts.append(
            _DEPOTS["depot"].replace(old, new, 1).replace("HIRES", ", ".join(hires)).replace("@", depot)
        )
    return "\n".join(parts)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_faults(faults: list[Fault], seeds: int) -> None:
    """The examples are taken out, so that the search cannot learn from them, unless only they can tell."""
    _head("Fault", "Kind", "Found by", "Seeds", "Calls", "CPU s")
    found: Counter[str] = Counter()
    for fault in faults:
        domain = fault.planted() if fault.kind == "too strict" else fault.unhinted()
        runs = [timed(domain, seed=seed, fail_fast=True) for seed in range(seeds)]
        findings = [report.findings[0] for report, _ in runs if report.findings]
        found.update("example" if each.kind == "example" else "search" for each in findings)
        oracles = {
            f"`{each.cause}`" if each.kind == "invariant" else f"{each.kind} check" for each in findings
        }
        calls = max((len(each.calls) for each in findings), default=0)
        slowest = max(seconds for _, seconds in runs)
        by = ", ".join(sorted(oracles)) or "nothing"
        _row(fault, fault.kind, by, f"{len(findings)}/{seeds}", calls or "", f"{slowest:.1f}")
    print(
        f"\nOf {len(faults) * seeds}, the search found {found['search']} and the examples {found['example']}."
    )


def _head(*titles: str) -> None:
    _row(*titles)
    print("|---" * len(titles) + "|")


def _row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the faults, domains or commands whose names begin so")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--speed", action="store_true", help="time a clean run of each domain instead")
    parser.add_argument("--commands", action="store_true", help="time `test` and `diff` as commands instead")
    options = parser.parse_args()
    wanted = tuple(options.names or [""])
    if options.commands:
        measure_commands(wanted)
    elif options.speed:
        measure_speed(name for name in domain_paths() if name.startswith(wanted))
    else:
        measure_faults(
            [each for name, each in planted_faults().items() if name.startswith(wanted)], options.seeds
        )
