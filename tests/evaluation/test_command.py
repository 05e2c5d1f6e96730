import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from charter.cli import main
from charter.evaluation import read_run
from tests.support.openai_server import FakeOpenAI


@pytest.fixture
def charter_eval(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["eval", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_policies_are_compared_and_runs_can_be_read_again(charter_eval):
    with FakeOpenAI(
        lambda request: {"right": "You have $3.25.", "wrong": "[red]None."}[request["model"]]
    ) as server:
        for name in ("wrong", "right"):
            Path(f"{name}.yaml").write_text(
                f"domain: bookshop\nmodel: {{name: {name}, base_url: {server.url}}}"
            )
        status, out, err = charter_eval(
            "wrong.yaml", "right.yaml", "--task", "ask-credit", "--trials", 2, "--no-guard", "--out", "both"
        )
    assert status == 0
    assert 'never said "3.25"' in out
    assert "right against wrong on 1 tasks: +100.0 points" in out
    assert "right: 2 passed, 2/2" in err
    report = json.loads(charter_eval("both/wrong", "both/right", "--json")[1])
    assert [run["scores"]["overall"]["pass_k"]["2"]["value"] for run in report["runs"]] == [0, 1]
    assert report["runs"][0]["scores"]["endings"] == {"done": 2}
    assert report["comparisons"][0]["rescued"] == [["ask-credit", 0], ["ask-credit", 1]]
    charter_eval("both/right", "--export", "tau.json")
    assert [(each["task_id"], each["reward"]) for each in json.loads(Path("tau.json").read_text())] == [
        (0, 1)
    ] * 2


def test_tasks_without_scripts_are_played_by_the_agents_model(charter_eval):
    Path("tasks.json").write_text('[{"instruction": "You are Ada.", "actions": [], "outputs": ["hello"]}]')
    with FakeOpenAI("Hi.", "Hello.", "###STOP###") as server:
        _, out, _ = charter_eval("bookshop", "--tasks", "tasks.json", "--base-url", server.url, "--json")
    scores = json.loads(out)["runs"][0]["scores"]
    assert (scores["overall"]["pass_k"]["1"]["value"], scores["costs"]["user"]["calls"]) == (1, 2)


def test_a_runs_folder_is_never_read_as_something_that_it_is_not(charter_eval):
    with FakeOpenAI("You have $3.25.") as server:
        charter_eval(
            "bookshop", "--task", "ask-credit", "--trials", 2, "--base-url", server.url, "--out", "run"
        )
    for option in (["--split", "test"], ["--task", "ask-credit"], ["--trials", 3], ["--dry-run"]):
        status, _, err = charter_eval("run", *option)
        assert (status, f"{option[0]} does nothing" in err) == (2, True)
    Path("run/trials/0000-1.jsonl").unlink()
    status, _, err = charter_eval("run", "--export", "tau.json")
    assert (status, "resume the run" in err, Path("tau.json").exists()) == (2, True, False)
    status, _, err = charter_eval("run", "run")
    assert (status, "resume it before comparing" in err) == (2, True)


def test_a_dry_run_calls_no_model_and_writes_nothing(charter_eval, tmp_path):
    status, out, _ = charter_eval("bookshop", "--dry-run")
    assert (status, out) == (0, "44 tasks; 33 need a write, and doing nothing passes 8.\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task", "nope"], "no such task"),
        (["--tasks", "gone.yaml"], "gone.yaml: No such file"),
        (["--user", "scripted", "--trait", "confused"], "scripted customer has no"),
        (["retail"], "one domain at a time"),
        (["--now", "soon"], "not a date and time"),
    ],
)
def test_wrong_usage_is_explained(charter_eval, tmp_path, arguments, message):
    status, _, err = charter_eval("bookshop", *arguments)
    assert (status, message in err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.slow
def test_a_killed_run_resumes_without_repeating_or_losing_a_trial(tmp_path):
    enough, killed = threading.Event(), threading.Event()

    def answer(request):
        if len(server.requests) > 15:
            enough.set()
            killed.wait(60)
        return "You have $3.25."

    with FakeOpenAI(answer) as server:
        command = [Path(sys.executable).with_name("charter"), "eval", "bookshop", "--task", "ask-credit"]
        command += ["--no-guard", "--trials", "40", "--base-url", server.url, "--out", tmp_path]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            assert enough.wait(120)
            process.kill()
        killed.set()
        kept = {trial.number: trial.trace.id for trial in read_run(tmp_path).trials}
        assert 8 <= len(kept) <= 15
    with FakeOpenAI("You have $3.25.") as second:
        command[command.index(server.url)] = second.url
        subprocess.run(command, check=True, capture_output=True)
    trials = read_run(tmp_path).trials
    assert [trial.number for trial in trials if trial.result.passed] == list(range(40))
    assert all(trials[number].trace.id == id for number, id in kept.items())
    assert len({request["seed"] for request in second.requests}) == len(second.requests) == 40 - len(kept)
