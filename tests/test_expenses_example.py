"""The domain in `examples/expenses` passes what its README tells the reader to run."""

from pathlib import Path

import pytest

from charter.cli import main
from charter.testing import check_properties

EXAMPLE = Path(__file__).parents[1] / "examples" / "expenses"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["check", "policy.yaml"], "ok (8 tools, 12 rules, 4 invariants, 12 examples)"),
        (["eval", "policy.yaml", "--dry-run"], "8 tasks; 6 need a write, and doing nothing passes 2."),
    ],
)
def test_the_spec_and_its_tasks_check(command, said, monkeypatch, capsys):
    monkeypatch.chdir(EXAMPLE)
    with pytest.raises(SystemExit) as exit:
        main(command)
    assert not exit.value.code and said in capsys.readouterr().out


@pytest.mark.slow
def test_generated_conversations_meet_every_rule_and_break_nothing():
    report = check_properties(EXAMPLE / "expenses.charter", conversations=100)
    assert not report.findings
    assert not report.coverage.gaps()
