"""The processor time and peak memory of checking, loading and exporting data, by its format and length.

Run: python benchmarks/loading.py json:100000 json:1000000 csv:100000 csv:1000000 xlsx:100000

Each step is a process of its own, so its figures include starting Python. The exception is the time of
the first search, which is that of the first customer's call alone, on a store that is already open.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

STEPS = ("check", "load", "first search", "export", "update")
SPEC = """domain shop
data customers: map of { name: text }
data orders: map of { customer: key of customers, postcode: text, placed: date, price: money }
tool orders_of "List a customer's orders." {
  input id: key of customers
  return [order for order in values(orders) if order.customer == id]
}
"""
FIRST_SEARCH = """
import sys, time, charter
domain = charter.load(sys.argv[1])
with domain.open(sys.argv[2]) as store:
    session = domain.session(store=store)
    start = time.process_time()
    assert session.call("orders_of", {"id": "C-7"}).result
    print(time.process_time() - start)
"""
ORDERS_EACH = 10


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def orders(numbers, customers, day="{2:02}.{1:02}.{0}"):
    yield "Order ID", "Customer", "Postcode", "Placed", "Price"
    for n in numbers:
        placed = day.format(2020 + n % 5, n % 12 + 1, n % 27 + 1)
        yield str(n), f"C-{n * 7_919 % customers}", f"{n % 99_991:05}", placed, n / 100


def write_orders(path, numbers, customers):
    rows = partial(orders, numbers, customers)
    if path.suffix == ".xlsx":
        from tests.support.workbooks import write_shared

        write_shared(path, lambda: ([f"<t>{c}</t>" if isinstance(c, str) else c for c in r] for r in rows()))
        return
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file, delimiter=";").writerows(rows())
            return
        for position, (key, *values) in enumerate(islice(rows("{}-{:02}-{:02}"), 1, None)):
            record = dict(zip(("customer", "postcode", "placed", "price"), values, strict=True))
            file.write(f'{"," if position else "{"}\n"{key}": {json.dumps(record)}')
        file.write("\n}\n")


def run(*command):
    """Returns what the command printed, and what it cost."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, printed
    return printed, Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(folder, kind, count, steps=STEPS):
    """Yields each step with its cost, for `count` orders in a file of this `kind`. `folder` must be empty.

    Every step after `load` needs it. The update adds a tenth as many orders.
    """
    spec, store, data = folder / "shop.charter", folder / "shop.db", folder / "data"
    customers = count // ORDERS_EACH
    spec.write_text(SPEC)
    data.mkdir()
    with (data / "customers.json").open("w") as file:
        file.writelines(f'{"," if n else "{"}\n"C-{n}": {{"name": "Name {n}"}}' for n in range(customers))
        file.write("\n}\n")
    write_orders(data / f"orders.{kind}", range(count), customers)
    write_orders(more := folder / f"orders.{kind}", range(count, count + count // 10), customers)
    load = "charter", "data", "load", spec, "--store", store, "--data"
    commands = {
        "check": (("charter", "check", spec), "ok"),
        "load": ((*load, data), f"orders: {count:,} loaded"),
        "first search": ((sys.executable, "-c", FIRST_SEARCH, spec, store), ""),
        "export": (("charter", "data", "export", "--store", store, "--out", folder / "out"), "orders.json"),
        "update": ((*load, more, "--update"), f"orders: {count // 10:,} added"),
    }
    for step in steps:
        command, expected = commands[step]
        printed, cost = run(*command)
        assert expected in printed, printed
        yield step, cost._replace(seconds=float(printed)) if step == "first search" else cost


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="json|csv|xlsx:COUNT")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    options = parser.parse_args()
    for case in options.cases:
        kind, count = case.split(":")
        with tempfile.TemporaryDirectory() as folder:
            for step, cost in measure(Path(folder), kind, int(count), options.steps):
                print(
                    f"{kind:4} {int(count):>9,} {step:12} {cost.seconds:7.3f} s {cost.megabytes:5.0f} MB",
                    flush=True,
                )
