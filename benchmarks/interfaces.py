"""Each interface's processor time and peak memory, at its usual size and at ten times that.

python benchmarks/interfaces.py [--hundred] [NAME ...]

A NAME is one of the groups in BENCHMARKS; without any, all are run. Every input is generated. A row is
flagged, and the exit status is 1, if its time or its memory grows faster than its job: more than ten
times for a job that is ten times as large, or at all for one that has not changed, with a margin for noise.

A command's figures include starting Python, which can hide growth at the usual size. `--hundred` adds a
third size, and compares it with the second. The other rows give the time of one request. It needs Linux.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import loading
from loading import Cost

MARGIN = 1.5
UNCHANGED_JOBS = {
    "data: first search",
    "conversations: task",
    "conversations: data export-conversations",
    "http: a guided turn",
    "http: the gate routes",
    "http: the operators' list",
    "mcp: a call and its confirmation",
    "gate: a call and its confirmation",
    "writes: total",
    "writes: uniqueness",
    "writes: next_id",
}
"""The rows whose job is the same at every size. Any other's grows with its input."""
CUSTOMERS = """domain tickets
data customers: map of { name: text }
session customer_id: optional key of customers
"""
DEPARTMENT = """
data tickets_{n}: map of {{ owner: key of customers, price: money, state: one of ("open", "refunded") }}
tool show_{n} "Show a ticket of kind {n}." {{
  input id: key of tickets_{n}
  return tickets_{n}[id]
}}
tool refund_{n} "Refund a ticket of kind {n}." {{
  input id: key of tickets_{n}
  set tickets_{n}[id].state = "refunded"
}}
rule own_{n} "Customers can use only their own tickets of kind {n}." {{
  on show_{n}, refund_{n}
  require tickets_{n}[id].owner == session.customer_id
}}
rule limit_{n} "Only an open ticket of kind {n} is refunded, up to a limit." {{
  on refund_{n}
  require tickets_{n}[id].state == "open" and tickets_{n}[id].price <= {limit}
}}
"""


def charter(*arguments):
    return loading.run("charter", *arguments)[1]


def charter_with_findings(*arguments):
    """A command that has found something exits with 1."""
    printed, cost = loading.run("sh", "-c", 'charter "$@" || test $? = 1', "sh", *arguments)
    assert printed
    return cost


def workload(name):
    """Runs in a process of its own, since a command inherits the peak memory of the one that starts it."""

    def measure(folder, size):
        script = Path(__file__).with_name("workloads.py")
        printed, _ = loading.run(sys.executable, script, name, folder, str(size))
        return [(step, Cost(*cost)) for step, cost in map(json.loads, printed.splitlines())]

    return measure


def spec_commands(folder, tools):
    spec, changed, kinds = folder / "tickets.charter", folder / "changed.charter", range(tools // 2)
    text = CUSTOMERS + "".join(DEPARTMENT.format(n=n, limit=50 + n) for n in kinds)
    spec.write_text(text)
    changed.write_text(text.replace("<= 50\n", "<= 40\n"))
    (data := folder / "data").mkdir()
    (data / "customers.json").write_text(json.dumps({f"c{n}": {"name": f"Name {n}"} for n in range(3)}))
    for kind in kinds:
        tickets = {
            f"T-{kind}-{n}": {"owner": f"c{n % 3}", "price": 15 * n, "state": "open"} for n in range(9)
        }
        (data / f"tickets_{kind}.json").write_text(json.dumps(tickets))
    yield "check", charter("check", spec)
    yield "fmt", charter("fmt", spec)
    yield "test", charter("test", spec, "--conversations", "50")
    yield "diff", charter_with_findings("diff", spec, changed, "--conversations", "50")


def data_commands(folder, records):
    yield from loading.measure(folder, "csv", records)
    yield "init", charter("init", folder / "drafted", "--from", folder / "data")


def conversation_commands(folder, conversations):
    workload("fill")(folder, conversations)
    store, sample = folder / "shop.db", (folder / "sample").read_text()
    tasks = folder / "tasks.yaml"
    yield "replay", charter("replay", "bookshop", store)
    yield "audit", charter_with_findings("audit", "bookshop", store)
    yield "diagnose", charter("diagnose", store, "--domain", "bookshop")
    yield "report", charter("report", store, "--out", folder / "report.html")
    yield "task", charter("task", "bookshop", sample, "--store", store, "--tasks", tasks, "--expect", "same")
    whose = "bookshop", "--store", store, "--conversation", sample
    yield (
        "data export-conversations",
        charter("data", "export-conversations", *whose, "--out", folder / "out"),
    )
    yield "data erase", charter("data", "erase", *whose)


class Benchmark(NamedTuple):
    usual: int
    unit: str
    measure: Callable
    """Takes an empty folder and a size, and yields each step with its cost."""


BENCHMARKS = {
    "spec": Benchmark(6, "tools", spec_commands),
    "data": Benchmark(2_000, "records", data_commands),
    "eval": Benchmark(20, "tasks", workload("evaluation")),
    "conversations": Benchmark(100, "stored conversations", conversation_commands),
    "http": Benchmark(20, "earlier messages", workload("http")),
    "mcp": Benchmark(20, "earlier calls", workload("mcp")),
    "gate": Benchmark(1_000, "customers", workload("gate")),
    "writes": Benchmark(1_000, "records under invariants", workload("writes")),
    "guided": Benchmark(5, "orders of one customer", workload("guided")),
}


def report(name, factors):
    """Prints a group's rows, and returns how many were flagged."""
    usual, unit, measure = BENCHMARKS[name]
    print(f"{name}, with {' and '.join(f'{usual * factor:,}' for factor in factors)} {unit}", flush=True)
    rows, flagged = {}, 0
    for factor in factors:
        with tempfile.TemporaryDirectory() as folder:
            for step, cost in measure(Path(folder), usual * factor):
                rows.setdefault(step, []).append(cost)
    for step, costs in rows.items():
        most = MARGIN * (1 if f"{name}: {step}" in UNCHANGED_JOBS else 10)
        ratios = [(b.seconds / a.seconds, b.megabytes / a.megabytes) for a, b in pairwise(costs)]
        figures = "".join(f"{cost.seconds * 1000:10,.1f} ms {cost.megabytes:5.0f} MB" for cost in costs)
        growth = "".join(f"   time {time:4.1f}x, memory {memory:3.1f}x" for time, memory in ratios)
        flagged += (is_steep := max(map(max, ratios)) > most)
        print(f"  {step:30}{figures}{growth}{'   GROWS FASTER THAN ITS JOB' * is_steep}", flush=True)
    return flagged


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of {', '.join(BENCHMARKS)}.")
    parser.add_argument("--hundred", action="store_true", help="Also measure at a hundred times the size.")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    factors = (1, 10, 100) if options.hundred else (1, 10)
    sys.exit(sum(report(name, factors) for name in options.names or BENCHMARKS) > 0)
