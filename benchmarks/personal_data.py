"""What masking costs, and how long a customer's erasure takes in a large SQLite store.

python benchmarks/personal_data.py [CONVERSATIONS]
"""

import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import charter
from charter.trace.masks import masked

TEXTS = {
    "a message with no number": "I changed my mind about B-1001, so please cancel it and refund me.",
    "a message with a card": "Please take it from 4242 4242 4242 4242, which runs out in 12/28.",
    "100,000 characters of digits and spaces": "4242 4242 4242 4243 42424" * 4_000,
}


def report(what: str, work: Callable[[], object], times: int = 1) -> None:
    processor, wall = time.process_time(), time.perf_counter()
    for _ in range(times):
        work()
    used, waited = (
        (end - start) * 1000 / times
        for start, end in [(processor, time.process_time()), (wall, time.perf_counter())]
    )
    print(f"{what}: {used:,.3f} ms of processor time, {waited:,.3f} ms in all")


def fill(path: Path, sample: str, count: int) -> None:
    """With copies of one conversation, each for a customer of its own."""
    copies = {
        "charter_conversations": ("?1, header, state, reason, since, began", "id"),
        "charter_steps": ("?1, position, events, reads, made", "conversation"),
        "charter_identities": ("name, ?1, ?1", "conversation"),
    }
    with closing(sqlite3.connect(path)) as connection, connection:
        for table, (columns, key) in copies.items():
            rows = ((f"{number:032x}", sample) for number in range(count))
            connection.executemany(
                f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE {key} = ?2", rows
            )


def main(count: int) -> None:
    domain = charter.load("bookshop")
    for what, text in TEXTS.items():
        masked(domain.spec, text)
        report(f"masking {what}", lambda text=text: masked(domain.spec, text), 100_000 // len(text))
    with tempfile.TemporaryDirectory() as folder, domain.open(path := Path(folder, "shop.db")) as store:
        session = domain.session(store=store, verified={"customer_id": "ada"})
        session.user(TEXTS["a message with no number"])
        session.call("cancel_order", {"order_id": "B-1001", "reason": "changed mind"})
        session.user("yes")
        fill(path, session.trace.id, count)
        print(f"{count:,} conversations, {path.stat().st_size / 1e6:,.0f} MB")
        report("finding a customer's", lambda: store.personal.conversations_of("customer_id", "ada"), 100)
        report("erasing them", lambda: store.personal.erase([session.trace.id]))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
