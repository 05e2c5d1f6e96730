"""The processor time of a confirmed write under invariants, and with `next_id`, by the number of records.

Run: python benchmarks/invariants.py 1000 10000 [--stores memory sqlite postgresql://...]
"""

import argparse
import gc
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import charter
from charter.stores.memory import Collection
from charter.stores.sql import connect
from charter_dsl import compile_spec

SPEC = """domain box_office
data tickets: map of { id: text, seat: text, price: money }
data payouts: map of { ticket: key of tickets, amount: money }

tool pay "Pay out." { input n: int  set payouts["extra {n}"] = {ticket: "T{n}", amount: 1} }
tool move "Change seats." { input n: int  set tickets["T{n}"].seat = "new {n}" }
tool sell "Sell a ticket." {
  input n: int
  let id = next_id(tickets, "T", 1)
  set tickets[id] = {id: id, seat: "sold {n}", price: 10}
}
invariant within_price "A ticket's payouts never exceed its price." {
  each ticket in tickets
  require sum(p.amount for p in values(payouts) if p.ticket == ticket.id) <= ticket.price
}
invariant one_per_seat "A seat is sold once." {
  each ticket in tickets
  require count(other for other in values(tickets) if other.seat == ticket.seat) == 1
}
"""
WRITES = {"total": "pay", "uniqueness": "move", "next_id": "sell"}
REPEATS = 20
NUMBERS = "WITH RECURSIVE ns(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM ns WHERE n + 1 < ?)"
ROWS = [
    """'tickets', 'T' || n, n, '{"id": "T' || n || '", "seat": "s' || n || '", "price": 10}'""",
    """'payouts', 'P' || n, n, '{"ticket": "T' || n || '", "amount": 2}'""",
]


def in_memory(domain, size):
    """The records are made as they would be stored, since checking them is not what is measured."""
    data, ids = domain.dataset({}), [f"T{n}" for n in range(size)]
    data.sources = {
        "tickets": Collection({id: {"id": id, "seat": f"s{n}", "price": 10} for n, id in enumerate(ids)}),
        "payouts": Collection({f"P{n}": {"ticket": id, "amount": 2} for n, id in enumerate(ids)}),
    }
    for name, index in domain.spec.indexes:
        data.sources[name].build(index)
    return data


def filled(domain, location, size):
    """Rows go in by plain SQL, and opening the store builds their indexes."""
    domain.open(location).close()
    engine = connect(location)
    with engine.writing() as connection:
        for table in "charter_entries", "charter_terms", "charter_indexes":
            connection.execute(f"DELETE FROM {table}")
        for row in ROWS:
            connection.execute(f"INSERT INTO charter_entries {NUMBERS} SELECT {row} FROM ns", size)
    engine.close()
    return domain.open(location)


def measure(store, size):
    """For each kind of write, the milliseconds of the first one and the median of the rest."""
    domain = charter.Domain(compile_spec(SPEC), Path("box_office.charter"))
    with ExitStack() as stack:
        if store == "memory":
            where = {"data": in_memory(domain, size)}
        else:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            location = f"{folder}/store.db" if store == "sqlite" else store
            where = {"store": stack.enter_context(filled(domain, location, size))}
        gc.collect()
        times = {
            name: [write(domain.session(**where), tool, n * size // REPEATS) for n in range(REPEATS)]
            for name, tool in WRITES.items()
        }
    return {name: (first, median(rest)) for name, (first, *rest) in times.items()}


def write(session, tool, n):
    start = time.process_time()
    session.call(tool, {"n": n})
    assert session.user("yes").status == "done"
    return (time.process_time() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 10_000], help="records a collection")
    parser.add_argument("--stores", nargs="+", default=["memory", "sqlite"], help="a URL's data is replaced")
    arguments = parser.parse_args()
    measure("memory", REPEATS)  # The first conversation of a process imports and loads its word lists.
    print(f"{'store':11}{'write':11}{'records':>10}{'first ms':>10}{'later ms':>10}{'ratio':>7}")
    for store in arguments.stores:
        results = {size: measure(store, size) for size in arguments.sizes}
        for name in WRITES:
            for size, result in results.items():
                first, later = result[name]
                ratio, kind = later / results[arguments.sizes[0]][name][1], store.partition(":")[0]
                print(f"{kind:11}{name:11}{size:10,}{first:10.2f}{later:10.2f}{ratio:7.2f}")


if __name__ == "__main__":
    main()
