"""What it costs to start, run and grade an episode, beside reloading and hashing the data as τ-bench does.

python benchmarks/episodes.py [FOLDER]

FOLDER holds retail/ and airline/, each with data/ and τ-bench's tasks.json. Times are processor time.
"""

import hashlib
import json
import sys
import time
from pathlib import Path
from statistics import fmean, median

import charter
from charter.evaluation import load_tasks
from charter.evaluation.keys import answer_key
from charter.evaluation.results import mark
from charter.sessions.observe import perform
from charter.stores.memory import MemoryStore

NOW = "2024-05-15T15:00:00"


def best_milliseconds(work, repeat):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeat)) * 1000


def read(folder):
    return {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}


def hashable(value):
    if isinstance(value, dict):
        return tuple((key, hashable(item)) for key, item in sorted(value.items()))
    return tuple(map(hashable, value)) if isinstance(value, list) else value


def reload_and_hash(folder):
    """Once for the episode and once for the gold calls. The calls themselves are left out."""
    for _ in range(2):
        hashlib.sha256(str(hashable(read(folder))).encode()).hexdigest()


def trial(domain, key):
    """The gold calls stand in for the agent's, with every rule and invariant evaluated."""
    task, store = key.task, MemoryStore(key.start)
    session = domain.session(now=key.now, guarded=False, store=store)
    session.user(task.instruction)
    for tool, arguments in task.expect.calls:
        perform(session, tool, arguments)
    session.say(" ".join(task.expect.outputs))
    assert mark(domain, key, store.changes(), session.trace.events).passed


def cost(domain, dataset, task):
    """A run works out each task's right ending once, however many trials it has."""
    key = answer_key(domain, dataset, task, NOW)
    each = best_milliseconds(lambda: trial(domain, key), 5)
    once = best_milliseconds(lambda: answer_key(domain, dataset, task, NOW), 5)
    return {"an episode": each, "with its task's answer key": each + once}


def measure(name, folder):
    domain, tasks, data = charter.load(name), load_tasks(folder / "tasks.json"), read(folder / "data")
    tenfold = {
        collection: {key + "x" * copy: record for copy in range(10) for key, record in records.items()}
        for collection, records in data.items()
    }
    datasets = domain.dataset(folder / "data"), domain.dataset(tenfold)
    baseline = best_milliseconds(lambda: reload_and_hash(folder / "data"), 5)
    small, large = zip(*([cost(domain, each, task) for each in datasets] for task in tasks), strict=True)
    print(f"{name}, {len(tasks)} tasks: reloading and hashing takes {baseline:.0f} ms")
    for kind in small[0]:
        for average in (fmean, median):
            ours, grown = (average(each[kind] for each in costs) for costs in (small, large))
            print(
                f"  {kind:26} {average.__name__:6} {ours:5.2f} ms, {baseline / ours:4.0f} times faster;"
                f" {grown / ours:.2f}x at ten times the data"
            )


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2] / "shared" / "benchmarks"
    for name in ("retail", "airline"):
        measure(name, root / name)
