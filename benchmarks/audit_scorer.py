"""Trains a scorer, and measures it with the compiled tier on conversations that took no part in training.

    python benchmarks/audit_scorer.py BENCHMARKS FOLDER [--train-on RUN ...] [--score RUN ...]

BENCHMARKS has a folder for each domain, with `data/` and `recorded/`. A scorer is trained into FOLDER, if
that is new, on five specs and on the successes of retail and airline. Telecom and telehealth are held out
whole, as is every failure. The odd-numbered retail and airline tasks are never used.
"""

import argparse
import dataclasses
import random
import time
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path
from statistics import median

from audit_compiled import WRONG_GOLD

import charter
from charter.agent.steps import Call
from charter.audit.findings import AGENT
from charter.audit.scorer import Scorer
from charter.evaluation import read_run
from charter.evaluation.wrong_writes import is_wrong_write
from charter.replay.player import Replayer
from charter.study.audit.case import Label
from charter.study.audit.playing import play
from charter.study.audit.reading import read_cases
from charter.study.audit.runner import audit_compiled
from charter.study.audit.scores import score
from charter.study.training import fitting, writes
from charter.study.training.dataset import decisive_errors
from charter.trace.calls import settled_calls
from charter.trace.events import Question, UserMessage
from charter.trace.recordings import Recording

REQUESTS = {"retail": 450, "airline": 225, "bookshop": 90, "travel": 90, "phone": 90}
RECORDED, HELD_OUT = ("retail", "airline"), ("telecom", "telehealth")
NOT_WRITES = ("skipped_write", "early_handoff")
ERRORS_IN_A_SUCCESS = 24


def recordings(folder, name):
    domain = charter.load(name)
    cases = read_cases(domain, folder / name / "recorded", folder / name / "data")
    usable = [each for each in cases if name in HELD_OUT or each.task_id % 2 == 0]
    return [(domain, each) for each in usable if each.failed is False or each.task_id not in WRONG_GOLD[name]]


def trials(run):
    domain = charter.load(read_run(run).plan.domain)
    return [(domain, each) for each in read_cases(domain, run)]


def train(options):
    began, examples = time.process_time(), []
    runs = [pair for run in options.train_on for pair in trials(run)]
    for name, requests in REQUESTS.items():
        pairs = recordings(options.benchmarks, name) if name in RECORDED and not options.specs_only else []
        cases = [case for domain, case in [*pairs, *runs] if domain.name == name]
        data = options.benchmarks / name / "data" if name in RECORDED else None
        examples += writes.build(charter.load(name), cases, data, requests=requests)
    options.folder.mkdir(parents=True, exist_ok=True)
    result = fitting.train(examples, options.folder, options.false_alarms, 0, lambda: None)
    print(f"Trained on {len(examples)} examples in {time.process_time() - began:.0f} s of CPU: {result}")


def injected(domain, case):
    """Each spoilt conversation with its error, and the error's step."""
    errors = decisive_errors(domain, case.setting, random.Random(Path(case.source).name))
    for injection, spoilt in islice(errors, ERRORS_IN_A_SUCCESS):
        setting = dataclasses.replace(case.setting, recording=Recording.of(spoilt.trace))
        step = spoilt.starts[injection.place] + injection.call
        yield injection, dataclasses.replace(case, setting=setting, failed=None), Label(step, AGENT)


def both(domain, case, scorer, label=None):
    """By the compiled tier alone, and by both tiers."""
    audits = audit_compiled(domain, case), audit_compiled(domain, case, scorer)
    return [dataclasses.replace(each, label=label or each.label) for each in audits]


def row(title, pairs, cells):
    print("|", " | ".join([title, *(cells(score(each)) for each in zip(*pairs, strict=True))]), "|")


def false_alarms(scores):
    return f"{scores.false_alarms} of {scores.successes - scores.rewarded_violations}"


def measure_injected(pairs, scorer):
    successes = [(domain, case) for domain, case in pairs if case.failed is False]
    safe, groups = [both(*pair, scorer) for pair in successes], defaultdict(list)
    for domain, success in successes:
        for injection, case, label in injected(domain, success):
            names = ["3 every error", f"4 {injection.kind}"]
            if injection.kind not in NOT_WRITES:
                variant = "proposal rewritten" if injection.is_careless else "proposal kept"
                names[1:] = ["0 wrong writes", f"1 {variant}", f"2 {domain.name}", f"{names[1]}, {variant}"]
            audits = both(domain, case, scorer, label)
            for name in names:
                groups[name].append(audits)
    print("\n| Injected errors | Compiled tier | Both tiers |\n|---|---|---|")
    row("Successes with an alarm", safe, false_alarms)
    for name, audits in sorted(groups.items()):
        row(name[2:], safe + audits, lambda s: f"{s.exact} of {s.failures}, Exact-F1 {s.exact_f1 * 100:.1f}")
    print("\nAlarms by source:", dict(Counter(a.alarm.source for _, a in groups["3 every error"] if a.alarm)))


def measure_natural(sets, scorer):
    print("\n| Wrong writes alarmed; false alarms | Compiled tier | Both tiers |\n|---|---|---|")
    sources = Counter()
    for title, pairs in sets.items():
        audits = [both(*pair, scorer) for pair in pairs]
        row(title, audits, lambda s: f"{s.wrong_writes_alarmed} of {s.wrong_writes}; {false_alarms(s)}")
        sources.update((a.alarm.source, "failed" if a.label else "passed") for _, a in audits if a.alarm)
    print("\nAlarms by source:", dict(sources))


def questions(domain, case, scorer):
    """For each write that was put to the customer, what became of it and whether the scorer doubts it.

    A refused one was declined, never made later, and is not in the gold. It is judged after a bare yes.
    """
    events, gold = case.setting.recording.events, case.setting.gold
    asked = [each for each in settled_calls(events) if isinstance(events[each.call_index + 1], Question)]
    made = [Call(each.call.tool, each.call.arguments) for each in asked if each.result.status == "done"]
    wanted, refused, found = {}, [], []
    for each in asked:
        call = Call(each.call.tool, each.call.arguments)
        is_wrong = is_wrong_write(domain.spec, gold and gold.calls, (), each.call, each.result)
        if each.result.status == "done" and case.failed is False:
            wanted[each.call_index] = "agreed", call, events[: each.result_index]
        elif each.result.status == "declined" and is_wrong and call not in [*made, *refused]:
            refused.append(call)
            wanted[each.call_index] = "refused", call, [*events[: each.call_index + 2], UserMessage("Yes.")]
    player = Replayer(domain, case.setting.recording, case.setting.start, case.setting.now)

    def judge(index, _):
        if index in wanted:
            kind, call, before = wanted[index]
            found.append((kind, bool(scorer.check(player.session.gate, before, call, index))))

    list(player.play(before=judge))
    return found


def measure_questions(runs, scorer):
    print("\n| Questions doubted by the scorer | Refused | Agreed to in a success |\n|---|---|---|")
    for title, pairs in runs.items():
        counts = Counter(each for pair in pairs for each in questions(*pair, scorer))
        cells = (f"{counts[k, True]} of {counts[k, True] + counts[k, False]}" for k in ("refused", "agreed"))
        print("|", " | ".join([title, *cells]), "|")


def measure_time(pairs, scorer):
    seconds = []

    def timed(*write):
        began = time.process_time()
        scorer.check(*write)
        seconds.append(time.process_time() - began)

    for domain, case in pairs:
        play(domain, case.setting, timed)
    print(f"\n{len(seconds)} writes: median {median(seconds):.3f} s of CPU, longest {max(seconds):.3f} s")


def measure_recordings(options, scorer):
    held_out = [pair for name in HELD_OUT for pair in recordings(options.benchmarks, name)]
    others = [pair for name in RECORDED for pair in recordings(options.benchmarks, name)]
    measure_time([*held_out, *others], scorer)  # First, while nothing is cached.
    measure_injected(held_out, scorer)
    sets = {"Telecom and telehealth": held_out, "Retail and airline": [e for e in others if e[1].failed]}
    measure_natural(sets, scorer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train-on", type=Path, nargs="*", default=[], help="further runs to train on")
    parser.add_argument("--score", type=Path, nargs="*", default=[], help="further runs to score")
    parser.add_argument("--specs-only", action="store_true", help="train on no recording")
    parser.add_argument("--false-alarms", type=float, default=fitting.FALSE_ALARMS)
    parser.add_argument("--only-train", action="store_true", help="leave the held-out sets unseen")
    parser.add_argument("--only-runs", action="store_true", help="score nothing but the runs of --score")
    options = parser.parse_args()
    if not options.folder.exists():
        train(options)
    if options.only_train:
        return
    scorer, runs = Scorer.read(options.folder), {run.name: trials(run) for run in options.score}
    if not options.only_runs:
        measure_recordings(options, scorer)
    measure_natural(runs, scorer)
    measure_questions(runs, scorer)


if __name__ == "__main__":
    main()
