"""The peak memory and processor time of a report on a store of many conversations, and how soon it opens.

python benchmarks/production.py [CONVERSATIONS ...]

A few guided conversations are held with a stand-in model, and their rows are copied. Each copy of the
request that no tool covers gets words of its own, which is the worst case for the report's counts.
With --replay, the replay of each store is timed too.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright
from report import browse

import charter

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.traffic import GUIDED, converse

MAIN = """
import resource, sys
from charter.cli import main
try:
    main()
finally:
    used, status = resource.getrusage(resource.RUSAGE_SELF), open("/proc/self/status").read()
    peak = int(status.split("VmHWM:")[1].split()[0]) / 1000
    print(f"{used.ru_utime + used.ru_stime:.1f} s of processor time, {peak:.0f} MB at peak", file=sys.stderr)
"""
COPY = """
    CREATE TEMP TABLE copies AS
        WITH RECURSIVE numbers(n) AS (SELECT {held} UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {total})
        SELECT n, lower(hex(randomblob(16))) AS id, original.id AS original
        FROM numbers JOIN charter_conversations original ON original.rowid = n % {held} + 1;
    INSERT INTO charter_steps (conversation, position, events, reads)
        SELECT copies.id, position, replace(events, 'birthday', word(n)), reads
        FROM copies JOIN charter_steps ON conversation = original;
    INSERT INTO charter_conversations (id, header, state, reason, since, began)
        SELECT copies.id, header, state, reason, since,
            strftime('%Y-%m-%dT%H:%M:%S.000000+00:00', began, (-5 * n) || ' seconds')
        FROM copies JOIN charter_conversations ON charter_conversations.id = original;
"""


def fill(path, total):
    """Returns the number of events."""
    domain = charter.load("bookshop")
    with domain.open(path) as store:
        for script in GUIDED.values():
            converse(domain, store, *script)
    with closing(sqlite3.connect(path)) as connection:
        connection.create_function("word", 1, lambda n: "".join("bdfgklmnpr"[int(d)] + "o" for d in str(n)))
        connection.executescript(COPY.format(held=len(GUIDED), total=total))
        return connection.execute("SELECT SUM(json_array_length(events)) FROM charter_steps").fetchone()[0]


def measure(*arguments):
    ran = subprocess.run([sys.executable, "-c", MAIN, *arguments], capture_output=True, text=True, check=True)
    return ran.stderr.strip()


def main():
    sizes = [int(each) for each in sys.argv[1:] if each.isdigit()] or [10_000, 100_000]
    for total in sizes:
        with tempfile.TemporaryDirectory() as folder:
            store, page = Path(folder, "shop.db"), Path(folder, "report.html")
            events = fill(store, total)
            print(f"{total:,} conversations, {events:,} events, {store.stat().st_size / 1e6:.0f} MB")
            print(f"  report: {measure('report', store, '--out', page)}; {page.stat().st_size / 1e6:.1f} MB")
            if "--replay" in sys.argv:
                print(f"  replay: {measure('replay', 'bookshop', store)}")
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
                )
                print(f"  opening: {browse(browser, page)}", flush=True)


if __name__ == "__main__":
    main()
