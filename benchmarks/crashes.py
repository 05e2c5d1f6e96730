"""Kills busy workers with SIGKILL at random moments, and then audits the store that they shared.

    python benchmarks/crashes.py shop.db --kills 250
    python benchmarks/crashes.py postgresql://user@host/an_empty_database

Each worker runs conversations that move money between a few accounts, and notes each yes before it is given
and each payment after it is acknowledged. A worker that replaces a dead one first gives that one's unanswered
yeses again, twice at once, as a client would that heard nothing.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from charter import Domain
from charter.sessions.gate import Gate
from charter.stores.database import Database
from charter.stores.protocol import Superseded
from charter.trace.events import ToolResult
from charter_dsl import compile_spec

SPEC = """
domain bank
data accounts: map of money
data payments: map of {payer: text, payee: text, times: int} = {}
tool pay "Move 0.10." {
  input reference: text
  input payer: key of accounts
  input payee: key of accounts
  let earlier = if reference in payments then payments[reference].times else 0
  set payments[reference] = {payer: payer, payee: payee, times: earlier + 1}
  set accounts[payer] -= 0.10
  set accounts[payee] += 0.10
}
rule funded "No overdrafts." { on pay  require accounts[payer] >= 0.10 }
"""
BANK = Domain(compile_spec(SPEC), Path("bank.charter"))
ACCOUNTS = {f"account{number}": 1000 for number in range(40)}
WORKERS, CONVERSATIONS = 3, 4


class Journal:
    """What the customers know. A line is one write to a file, which outlives the process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def note(self, what: str, id: str, seen: int = 0) -> None:
        os.write(self._file, f"{what} {id} {seen} {os.getpid()}\n".encode())

    def lines(self) -> list[list[str]]:
        return [line.split() for line in self.path.read_text().split("\n")[:-1]]

    def has_heard_from(self, pid: int) -> bool:
        return f" {pid}\n" in self.path.read_text()

    def unanswered(self, pid: int) -> dict[str, int]:
        latest = {id: (what, int(seen)) for what, id, seen, writer in self.lines() if int(writer) == pid}
        return {id: seen for id, (what, seen) in latest.items() if what == "yes"}


async def agree(gate: Gate, journal: Journal, seen: int) -> None:
    """Say yes, and again whenever a changed balance brings the question back."""
    with suppress(Superseded):
        while True:
            journal.note("yes", gate.trace.id, seen)
            outcomes = await gate.user("yes", seen=seen)
            if not gate.question:
                journal.note("paid" if outcomes and outcomes[0].status == "done" else "over", gate.trace.id)
                return
            seen = len(gate.trace.events)


async def converse(store: Database, journal: Journal) -> None:
    while True:
        gate = (await store.run(BANK.session, store=store)).gate
        payer, payee = random.sample(list(ACCOUNTS), 2)
        await gate.call([("pay", {"reference": gate.trace.id, "payer": payer, "payee": payee})])
        await agree(gate, journal, len(gate.trace.events))


async def serve(location: str, journal: Journal, retries: dict[str, int]) -> None:
    store = BANK.open(location)
    again = [agree(BANK.resume(store, id).gate, journal, seen) for id, seen in [*retries.items()] * 2]
    await asyncio.gather(*again, *(converse(store, journal) for _ in range(CONVERSATIONS)))


def audit(store: Database, journal: Journal) -> dict[str, int]:
    data, lines = store.export(), journal.lines()
    payments, expected = data["payments"], Counter(ACCOUNTS)
    for payment in payments.values():
        expected[payment["payer"]] -= Decimal("0.10")
        expected[payment["payee"]] += Decimal("0.10")
    acknowledged = Counter(id for what, id, *_ in lines if what == "paid")
    traced = Counter(
        id
        for id in {id for _, id, *_ in lines}
        for event in store.conversations.events(id)
        if isinstance(event, ToolResult) and event.status == "done"
    )
    return {
        "acknowledged": len(acknowledged),
        "committed_unacknowledged": len(payments.keys() - acknowledged),
        "lost": len(acknowledged.keys() - payments),
        "doubled": sum(max(each["times"], acknowledged[id], traced[id]) > 1 for id, each in payments.items()),
        "wrong_balances": sum(data["accounts"][name] != expected[name] for name in ACCOUNTS),
        "traces_at_odds_with_data": len(traced.keys() ^ payments.keys()),
    }


def run(location: str, kills: int) -> dict[str, int]:
    BANK.open(location, {"accounts": ACCOUNTS}).close()
    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder, "journal"))

        def start(retries: dict[str, int]) -> multiprocessing.process.BaseProcess:
            worker = multiprocessing.get_context("fork").Process(
                target=lambda: asyncio.run(serve(location, journal, retries)), daemon=True
            )
            worker.start()
            return worker

        workers, retried, crashed = [start({}) for _ in range(WORKERS)], 0, 0
        for kill in range(kills):
            victim = workers.pop(random.randrange(len(workers)))
            # Most die at work, however slow the machine; one in ten may still be starting up.
            while kill % 10 and victim.is_alive() and not journal.has_heard_from(victim.pid or 0):
                time.sleep(0.02)
            time.sleep(random.uniform(0, 0.2))
            victim.kill()
            victim.join()
            crashed += victim.exitcode != -signal.SIGKILL
            retries = journal.unanswered(victim.pid or 0)
            retried += len(retries)
            if kill < kills - WORKERS:
                workers.append(start(retries))
            print(f"\r{kill + 1}/{kills} killed", end="", file=sys.stderr)
        print(file=sys.stderr)
        with BANK.open(location) as store:
            return {
                "kills": kills,
                "yeses_cut_off": retried,
                **audit(store, journal),
                "worker_errors": crashed,
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store", help="a new SQLite file, or the URL of an empty PostgreSQL database")
    parser.add_argument("--kills", type=int, default=250)
    options = parser.parse_args()
    report = run(options.store, max(options.kills, WORKERS))
    print(json.dumps(report, indent=2))
    faults = "lost", "doubled", "wrong_balances", "traces_at_odds_with_data", "worker_errors"
    sys.exit(any(report[name] for name in faults))
