"""How long the report of 1,000 conversations takes to write, to open in Chromium and to search.

python benchmarks/report.py [RECORDINGS]

The first report is of two bookshop runs by a stand-in model, whose conversations are short. RECORDINGS,
such as a τ-bench result file, are repeated to make a second. Opening is timed by the page, from the start of
navigation to the first frame after loading, beside a report of one conversation.
"""

import asyncio
import dataclasses
import itertools
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

import charter
from charter.evaluation import Settings, evaluate, load_tasks, own_tasks
from charter.models.pool import ModelPool
from charter.policy import ModelConfig, Policy
from charter.reporting import read_groups, runs_page
from charter.trace.recordings import read_recordings

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.clerk import Clerk

CONVERSATIONS = 1000
OPENINGS = 5
NEXT_FRAME = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
OPENED = f"async () => {{ {NEXT_FRAME}; return performance.now() }}"
SEARCHED = f"""async () => {{
    const start = performance.now(), field = document.querySelector("[name=text]");
    field.value = "cancel";
    field.dispatchEvent(new Event("input", {{bubbles: true}}));
    {NEXT_FRAME};
    return performance.now() - start;
}}"""


def make_runs(folder):
    domain, policy = charter.load("bookshop"), Policy(model=ModelConfig(name=Clerk.name, mode="native"))
    tasks = load_tasks(own_tasks(domain), split="development")[:20]
    for name, guarded in ("plain", False), ("guarded", True):
        settings = Settings(trials=CONVERSATIONS // 2 // len(tasks), guarded=guarded)
        asyncio.run(evaluate(domain, policy, tasks, folder / name, settings, models=ModelPool(Clerk())))
    return folder


def repeat(source, folder):
    for number, each in zip(range(CONVERSATIONS), itertools.cycle(read_recordings(source))):
        labels = {"task_id": each.task_id, "trial": number, "reward": each.reward}
        dataclasses.replace(each.trace, labels=labels).save(folder / f"{number}.jsonl")
    return folder


def write(source, out):
    start = time.process_time()
    groups = read_groups([source])
    out.write_text(runs_page(groups), encoding="utf-8")
    seconds, size = time.process_time() - start, out.stat().st_size / 1e6
    events = sum(len(each.events) for group in groups for each in group.conversations)
    return out, f"{events:,} events, {size:.1f} MB, written in {seconds:.1f} s of processor time"


def browse(browser, path):
    opened, worked, searched = [], [], []
    for _ in range(OPENINGS):
        with browser.new_page(offline=True) as page:
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable")
            page.goto(path.as_uri(), timeout=0)
            opened.append(page.evaluate(OPENED))
            metrics = {
                each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]
            }
            worked.append(metrics["ProcessTime"] * 1000)
            count = page.locator("#list li").count()
            searched.append(page.evaluate(SEARCHED))
    return (
        f"{count:,} listed in {median(opened):.0f} ms (slowest of {OPENINGS}: {max(opened):.0f}), "
        f"{median(worked):.0f} ms of the renderer's processor time, first search {median(searched):.0f} ms"
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs = make_runs(folder / "runs")
        sources = {"one conversation": min(runs.rglob("*.jsonl")), "bookshop runs": runs}
        for given in sys.argv[1:2]:
            sources[Path(given).name] = repeat(given, folder / "recorded")
        pages = {
            name: write(source, folder / f"{place}.html")
            for place, (name, source) in enumerate(sources.items())
        }
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
            )
            for name, (path, facts) in pages.items():
                print(f"{name}: {facts}; {browse(browser, path)}")


if __name__ == "__main__":
    main()
