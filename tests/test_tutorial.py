"""The tutorial, followed to the letter in an empty folder, with a stand-in for the model's server."""

import io
import json
import re
import shlex
from pathlib import Path

import pytest

from charter.cli import main
from charter.targets import resolve
from tests.support.manual import blocks
from tests.support.openai_server import FakeOpenAI, completion
from tests.support.pages import Page


def librarian(request):
    """Stops early, unless a module's note tells it which loans can be renewed."""
    messages = request["messages"]
    said = " ".join(each["content"] for each in messages if each["role"] == "user")
    called = [call["function"]["name"] for each in messages for call in each.get("tool_calls") or ()]
    if not (email := re.search(r"\w+@example\.com", said)):
        return "What is your email address?"
    for tool, arguments in [("find_member", {"email": email[0]}), ("list_loans", {})]:
        if tool not in called:
            return completion(calls=[(tool, json.dumps(arguments))])
    noted = re.search(r"(L-\d+): open to renew_loan|renew_loan\W+(L-\d+)", str(messages[1:]))
    if noted and "renew_loan" not in called and "L-102" not in said:
        return completion(calls=[("renew_loan", json.dumps({"loan_id": noted[1] or noted[2]}))])
    return "Your loan has been renewed." if "renew_loan" in called else "I cannot renew that loan."


def run(line, capsys):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "charter"
    with pytest.raises(SystemExit) as exit:
        main(arguments)
    return exit.value.code, *capsys.readouterr()


@pytest.mark.slow
def test_the_tutorial_ends_with_a_mitigated_policy(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("I am ana@example.com. Please renew L-101.\n"))
    Path("data").mkdir()
    with FakeOpenAI(librarian) as server:
        for block in blocks(page="tutorial.md"):
            if block.language == "sh":
                for line in block.text.splitlines():
                    status, out, err = run(line, capsys)
                    assert status == 0, f"{block}\n{out}{err}"
            elif block.language == "console":
                line, _, shown = block.text.partition("\n")
                _, out, err = run(line.removeprefix("$ "), capsys)
                pattern = ".*".join(map(re.escape, shown.split("...\n")))
                assert re.fullmatch(pattern, out, re.DOTALL), f"{block}\n{out}{err}"
            else:
                verb, name = re.search(r"(Save this as|Add this to) `(\S+)`:$", block.lead).groups()
                earlier = Path(name).read_text() + "\n" if verb == "Add this to" else ""
                Path(name).write_text(earlier + block.text.replace("http://localhost:8000/v1", server.url))

    evidence = resolve("policy.yaml").policy.mitigation["evidence"]
    assert (evidence["before"], evidence["after"]) == (0, 1)
    assert "A loan can be renewed twice." in Page.read("rules.html").text
    assert "Can I keep Clouds for longer?" in Path("first.html").read_text()
