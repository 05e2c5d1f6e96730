"""The report of runs, read as a browser without scripts would read it."""

import dataclasses
import json
import re
import shutil
from pathlib import Path

import pytest

import charter
from charter.cli import main
from charter.fama.causes import Cause
from charter.reporting import read_groups, runs_page, tallies
from charter.reporting.markup import Html, render, tag
from charter.study.diagnosis import Attribution, read_diagnosis
from charter.trace import Trace
from charter.trace import events as e
from charter.trace.events import AgendaItem, Event, ModelCall, Prompt
from tests.support.pages import Page


def rows_in(page):
    return [json.loads(each.attributes["data-facets"]) for each in page.find("li", "data-facets")]


def test_runs_are_scored_and_compared(report, runs):
    assert report(runs / "plain", runs / "guarded") == (0, "The report is in report.html\n")
    page = Page.read("report.html")
    scores = page.text_of("scores")
    assert "plain 33.3% pass 1 2 of 6 trials passed; 95% interval 6–79%" in scores
    assert "guarded 66.7% pass 1 4 of 6 trials passed; 95% interval 21–94% No violation committed" in scores
    assert "+33.3 points against plain , which could be chance" in scores
    assert "2 rescued, 0 harmed" in scores
    assert "pass 2 plain 33.3% (6–79) guarded 66.7% (21–94)" in scores
    assert "Rules Only in the prompt Enforced" in page.text_of("policies")
    assert "own_orders Customers can change only their own orders. 2 committed 2 stopped" in page.text_of(
        "rules"
    )
    assert "No violation committed 2 attempts stopped" in scores
    counts = "Violations attempted 8 2 Of those, stopped by the gate 0 2 Of those, committed 8 0"
    assert counts in page.text_of("policies")
    assert "Agent 300 in, 30 out 3.0 calls" in page.text_of("cost")
    assert "not-theirs 0 of 2 2 of 2" in page.text_of("tasks")


def test_stops_that_are_no_attempted_violations_are_explained(runs):
    [group] = read_groups([runs / "guarded"])
    assert "count as attempted violations" not in runs_page([group])
    [group] = read_groups([runs / "guarded"])
    group.conversations[0].recording.trace.events += [
        e.Screened(1, "cancel_order", {}, "own_orders"),
        e.ToolCall("late", "list_orders", {}),
        e.ToolResult("late", "list_orders", "denied", rule="conversation_ended"),
    ]
    assert (
        "of its 4 stops, 2 count as attempted violations; guided mode refused 1 before any call; "
        "the auditor or the runtime, and no rule of the spec, stopped 1."
    ) in render(tallies.rules([group]))


def test_failures_are_diagnosed_without_touching_the_run(report, runs):
    before = sorted(runs.rglob("*"))
    report(runs / "plain")
    page = Page.read("report.html")
    causes = {row["task"][0]: row["cause"] for row in rows_in(page)}
    assert causes == {"own-order": [], "other-reason": ["misreading"], "not-theirs": ["rule_violation"]}
    assert 'orders["B-1001"].cancel_reason "ordered by mistake" "changed mind"' in page.text_of("c3")
    assert sorted(runs.rglob("*")) == before


def test_a_judges_saved_diagnosis_comes_first_and_evidence_explains_the_rest(report, runs, tmp_path):
    run = shutil.copytree(runs / "plain", tmp_path / "run")
    with pytest.raises(SystemExit):
        main(["diagnose", str(run)])
    saved = read_diagnosis(run)
    verdicts = {"wise": Attribution(Cause.GOLD, 0, "The task is wrong."), **saved.failures[0].verdicts}
    judged = dataclasses.replace(saved.failures[0], verdicts=verdicts)
    dataclasses.replace(saved, judges=["wise"], failures=[judged]).save(run)
    report(run)
    page = Page.read("report.html")
    assert [row["cause"] for row in rows_in(page)[2:4]] == [["gold"], ["misreading"]]
    assert "The task is wrong." in page.text_of("c3")
    assert "Misreading, by the spec's evidence" in page.text_of("c3")


def test_a_folder_of_runs_stands_for_them_and_a_run_counts_once(report, runs):
    report(runs, runs / "plain")
    assert [row["run"] for row in rows_in(Page.read("report.html"))] == [["plain"]] * 6 + [["guarded"]] * 6


def test_runs_of_one_name_are_told_apart(report, runs):
    for folder in "old", "new":
        shutil.copytree(runs / "plain", Path(folder, "plain"))
    report("old/plain", "new/plain")
    assert {row["run"][0] for row in rows_in(Page.read("report.html"))} == {"old/plain", "new/plain"}


@pytest.mark.parametrize("kept", [0, 1])
def test_trials_that_have_not_run_count_as_failed(report, runs, kept):
    for path in sorted(shutil.copytree(runs / "guarded", Path("run")).glob("trials/*"))[kept:]:
        path.unlink()
    assert report("run")[0] == 0
    text = Page.read("report.html").text
    assert f"{6 - kept} of its 6 trials have not been run" in text
    assert f"{kept} of 6 trials passed" in text


@pytest.mark.parametrize("order", [1, -1])
def test_an_unfinished_run_is_not_compared(report, runs, order):
    min(shutil.copytree(runs / "plain", Path("run")).glob("trials/*")).unlink()
    assert report(*["run", runs / "guarded"][::order])[0] == 0
    page = Page.read("report.html")
    assert "until both runs are complete" in page.text and "points" not in page.text_of("scores")


def test_runs_with_no_task_in_common_are_shown_and_not_compared(report, make_run, tasks):
    make_run(Path("one"), tasks[:1])
    make_run(Path("two"), tasks[1:2])
    assert report("one", "two")[0] == 0
    assert "It has no task in common with one" in Page.read("report.html").text


def test_a_spec_that_has_changed_or_gone_is_pointed_out(report, make_run, tasks):
    spec = shutil.copytree(charter.load("bookshop").path.parent, Path("shop")) / "bookshop.charter"
    spec.write_text(spec.read_text().replace("domain bookshop", "domain shop"))
    make_run(Path("run"), tasks, domain=charter.load(spec))
    spec.write_text(spec.read_text() + "# changed\n")
    report("run")
    assert "The spec has changed since this run" in Page.read("report.html").text
    moved = spec.rename(spec.with_name("moved.charter"))
    assert report("run")[0] == 0
    assert "give it with --domain" in Page.read("report.html").text
    report("run", "--domain", moved)
    assert "Diagnosis: misreading" in Page.read("report.html").text


def test_a_trace_shows_every_kind_of_event(report, trace_of_every_event):
    trace = trace_of_every_event("words")
    assert {type(each).__name__ for each in trace.events} == {
        each.__name__ for each in Event.__subclasses__()
    }
    trace.save("chat.jsonl")
    report("chat.jsonl")
    page = Page.read("report.html")
    steps = [int(each.attributes["data-step"]) for each in page.find("li", "data-step")]
    assert steps == [index for index, each in enumerate(trace.events) if not isinstance(each, ModelCall)]
    assert rows_in(page)[0]["has"] == [
        "denial",
        "violation",
        "alarm",
        "thumb_down",
        "confirmation",
        "change",
        "correction",
    ]
    assert [each.attributes["id"] for each in page.find("section")] == ["rules", "cost", "conversations"]


def test_the_agenda_says_what_became_of_each_request(report):
    asked = AgendaItem(
        1, "cancel_order", words=["cancel it"], inputs={"reason": "late"}, sources={"reason": "so slow"}
    )
    events = [
        asked,
        AgendaItem(2, "return_order", words=["return the atlas"]),
        Prompt(1, "order_id", ["B-1"], ["Tide Tables", "None of these"]),
        dataclasses.replace(asked, status="done", inputs={"reason": "late", "order_id": "B-1"}),
    ]
    Trace(events=events).save("chat.jsonl")
    report("chat.jsonl")
    agenda, _, steps = re.sub(r"\s", "", Page.read("report.html").text).partition("0Agenda")
    assert '1.cancel_ordercancelitreason:"late"fromsosloworder_id:"B-1"bytheruntimeDoneGotostep3' in agenda
    assert "2.return_orderreturntheatlasLeftopenGotostep1" in agenda
    assert 'forrequest12optionsTideTables"B-1"Noneofthese' in steps
    assert '3Agenda1.cancel_orderDoneorder_id:"B-1"' in steps


def test_unknown_token_counts_are_not_shown_as_zero(report, trace_of_every_event):
    trace = trace_of_every_event("words")
    trace.events.append(ModelCall("words", "model", 1.0))
    trace.save("chat.jsonl")
    report("chat.jsonl")
    assert "unknown in, unknown out" in Page.read("report.html").text_of("cost")


def test_recordings_made_elsewhere_are_diagnosed_when_their_domain_is_given(report, shared):
    folder = shared / "benchmarks" / "retail"
    entries = json.loads(min((folder / "recorded").glob("*.json")).read_text())
    Path("tau.json").write_text(json.dumps([each for each in entries if not each["reward"]][:2]))
    report("tau.json")
    assert [row["cause"] for row in rows_in(Page.read("report.html"))] == [[], []]
    report("tau.json", "--domain", "retail", "--data", folder / "data")
    assert [len(row["cause"]) for row in rows_in(Page.read("report.html"))] == [1, 1]


def test_text_makes_no_element(report, trace_of_every_event, markup):
    shapes = []
    for text in "x" * len(markup), markup:
        trace_of_every_event(text).save("chat.jsonl")
        report("chat.jsonl")
        shapes.append([(each.name, *each.attributes) for each in Page.read("report.html").find()])
    assert shapes[0] == shapes[1]


def test_characters_that_a_page_cannot_hold_are_spelt_out(report, trace_of_every_event):
    trace_of_every_event("a\x00b\x1b[2J\ud800\u202ec").save("chat.jsonl")
    assert report("chat.jsonl")[0] == 0
    assert r"Customer a\x00b\x1b[2J\ud800\u202ec" in Page.read("report.html").text


def test_markup_that_has_been_worked_on_is_text_again():
    assert tag("p", Html("<br>"), Html("<br>") + "<i>") == "<p><br>&lt;br&gt;&lt;i&gt;</p>"


def test_only_an_earlier_report_is_overwritten(report, runs):
    Path("report.html").write_text("<h1>Mine</h1>")
    status, printed = report(runs)
    assert (status, Path("report.html").read_text()) == (2, "<h1>Mine</h1>")
    assert "is not a Charter report" in printed
    assert [report(runs, "--out", "new/page.html")[0] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["runs/absent"], "runs/absent: No such file"),
        (["bookshp"], "bookshop"),
        (["empty"], "holds no conversation"),
        (["cut.jsonl"], "cut.jsonl:2:"),
        (["bookshop", "empty"], "give it alone"),
        (["bookshop", "--out", "empty"], "is not a Charter report"),
        (["x" * 5000 + "/run"], "too long"),
    ],
)
def test_bad_input_gets_a_message_and_no_file(report, arguments, message):
    Path("empty").mkdir()
    Path("cut.jsonl").write_text('{"format": "charter-trace", "version": 1}\n{"event": "user_mess')
    status, printed = report(*arguments)
    assert (status, message in printed, Path("report.html").exists()) == (2, True, False)
