import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

FEW = "--conversations", 8
SHORTER_WINDOW = "else 30 days", "else 29 days"


def test_a_pass_prints_coverage_and_exits_0(run):
    status, output, _ = run("test", "bookshop", *FEW)
    assert status == 0
    assert "return_window" in output
    assert output.splitlines()[-1].startswith("bookshop: ok (8 conversations")


def test_a_finding_exits_1_in_json_and_junit(run, bookshop, tmp_path):
    spec = bookshop(('set order.status = "returned"', ""))
    status, output, _ = run("test", spec, *FEW, "--json", "--junit", tmp_path / "out" / "junit.xml")
    report = json.loads(output)
    assert (status, report["ok"]) == (1, False)
    finding = next(each for each in report["findings"] if each["kind"] == "invariant")
    assert finding["calls"][-1]["tool"] == "return_order"
    assert {"name", "allowed", "denied", "conditions"} <= report["coverage"]["rules"][0].keys()
    [suite] = ElementTree.parse(tmp_path / "out" / "junit.xml").getroot()
    assert int(suite.get("failures")) == len(report["findings"])
    assert any(finding["example"] in each.text for each in suite.iter("failure"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["test", "nowhere"], "neither a bundled name nor a file"),
        (["test", "bookshop", "--data", "nowhere"], "no such folder"),
        (["test", "bookshop", "--data", ".", "--generate"], "not both"),
        (["test", "bookshop", "--model", "any"], "--customers"),
        (["diff", "nowhere.charter", "bookshop"], "nowhere.charter"),
        (["diff", "no-such-revision", "bookshop"], "no-such-revision"),
        (["diff", "HEAD~1", "HEAD"], "REVISION:PATH"),
    ],
)
def test_wrong_usage_exits_2_with_the_cause(run, arguments, cause):
    status, _, errors = run(*arguments)
    assert status == 2
    assert cause in errors


def test_a_spec_with_no_tools_passes(run, tmp_path):
    (tmp_path / "empty.charter").write_text('domain empty "Nothing yet."')
    assert run("test", tmp_path / "empty.charter", *FEW)[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["test", "bookshop", "--generate"], ["diff", "bookshop", "bookshop"]])
def test_a_run_leaves_no_hypothesis_folder_nor_anything_else(tmp_path, arguments):
    command = [sys.executable, "-c", "from charter.cli import main; main()", *arguments]
    subprocess.run([*command, "--conversations", "1"], cwd=tmp_path, check=True)
    assert list(tmp_path.iterdir()) == []


def test_diff_shows_a_new_tool_once(run, bookshop):
    added = ("tool list_orders", 'tool greet "Say hello." { return "Hello." }\ntool list_orders')
    _, output, _ = run("diff", "bookshop", bookshop(added), "--conversations", 15, "--json")
    assert [(each["kind"], each["tool"]) for each in json.loads(output)["differences"]] == [
        ("allowed", "greet")
    ]


def test_diff_finds_nothing_between_a_spec_and_itself(run):
    assert run("diff", "bookshop", "bookshop", *FEW)[:2] == (
        0,
        "no differences found in 8 conversations (seed 0)\n",
    )


@pytest.mark.slow
def test_diff_finds_the_one_day_that_a_window_lost(run, bookshop):
    new = bookshop(SHORTER_WINDOW)
    status, output, _ = run("diff", "bookshop", new, "--conversations", 25, "--json")
    [difference] = json.loads(output)["differences"]
    assert (status, difference["kind"], len(difference["calls"])) == (1, "refused", 1)
    new.write_text(new.read_text() + difference["example"])
    assert run("check", new)[0] == 0
    old = bookshop(folder="old")
    old.write_text(old.read_text() + difference["example"])
    assert run("check", old)[0] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (("on cancel_order, return_order", "on cancel_order"), "allowed"),
        (("set order.cancel_reason = reason", ""), "effect"),
        (("return customer", "return customer.id"), "result"),
        (('"Return order', '"Send back order'), "question"),
        (("Only a pending order", "Only an open order"), "refusal"),
    ],
)
def test_diff_names_the_kind_of_difference(run, bookshop, change, kind):
    _, output, _ = run("diff", "bookshop", bookshop(change), *FEW, "--json")
    assert json.loads(output)["differences"][0]["kind"] == kind


@pytest.mark.slow
def test_diff_reads_git_revisions(run, bookshop):
    spec = bookshop()
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "First"]):
        subprocess.run(["git", *command], cwd=spec.parent, check=True)
    bookshop(("set order.cancel_reason = reason", ""))
    assert run("diff", "HEAD", spec, *FEW)[0] == 1
    assert run("diff", f"HEAD:{spec}", "HEAD", *FEW)[0] == 0
