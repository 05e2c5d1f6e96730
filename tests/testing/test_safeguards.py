"""`charter test` and `charter diff` play the customer's phone and the staff."""

from pathlib import Path

import pytest

from charter import load
from charter.testing import check_properties, compare
from charter.testing.mutation import MutationTester, mutants_of

BANK = (Path(__file__).parents[1] / "safeguards" / "bank.charter").read_text()
WITHOUT_EXAMPLES = BANK[: BANK.index("example ")]


def test_the_search_gets_past_codes_and_approvals_and_reaches_a_lockout(spec_file):
    report = check_properties(spec_file(BANK), conversations=12)
    assert not report.findings
    assert report.coverage.tools["close_account"].committed
    assert all(report.coverage.rules[name].held for name in ("step_up", "large_payments", "closing"))
    assert not {"step_up", "large_payments", "closing", "few_guesses"} & {*report.coverage.never_denied}


def test_a_finding_behind_a_code_and_an_approval_is_an_example_that_plays_them(spec_file, errors_with):
    robbery = "set customers[session.customer_id].frozen = true", 'set customers["ben"].frozen = true'
    spec = spec_file(WITHOUT_EXAMPLES, robbery)
    [finding] = check_properties(spec, conversations=12, fail_fast=True).findings
    steps = [line.strip() for line in finding.example.splitlines()]
    played = steps[steps.index("call close_account()") + 1 :][:3]
    assert played == ["enter passcode", 'user "yes"', "approve as manager"]
    assert errors_with(spec, finding.example.replace("expect denied", "expect done")) == []


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (("amount > 150", "amount > 151"), "approval by manager", "no approval or code"),
        (("on get_balance, close", "on pay_out, get_balance, close"), "", "the passcode texted"),
    ],
)
def test_diff_shows_what_a_call_now_waits_for(spec_file, errors_with, change, old, new):
    before, after = spec_file(WITHOUT_EXAMPLES, name="old"), spec_file(WITHOUT_EXAMPLES, change, name="new")
    [found] = [each for each in compare(before, after, conversations=8) if each.kind == "safeguard"]
    assert (found.tool, old in found.old, new in found.new) == ("pay_out", True, True)
    assert errors_with(before, found.example)
    assert not errors_with(after, found.example)


def test_diff_shows_a_changed_request(spec_file):
    text = WITHOUT_EXAMPLES + 'tool ping "Ping." { send post "/ping" {urgent: false} to texts }'
    versions = spec_file(text, name="old"), spec_file(text, ("urgent: false", "urgent: true"), name="new")
    [found] = compare(*versions, conversations=4)
    assert (found.kind, '"urgent":true' in found.new.replace(" ", "")) == ("request", True)


def test_dropping_an_approval_is_a_mutant_that_an_example_can_notice(spec_file):
    domain = load(spec_file(WITHOUT_EXAMPLES))
    mutants = [each for each in mutants_of(domain) if each.rule == "large_payments"]
    assert "`amount > 150` becomes `amount > 151`" in [each.change for each in mutants]
    verdict = MutationTester(domain, check_properties(domain, conversations=2)).verdict(mutants[0])
    assert (verdict.change, "approve as manager" in verdict.example) == ("the rule is dropped", True)


def test_the_search_steers_by_the_rules_that_stand_behind_a_code(spec_file):
    text = WITHOUT_EXAMPLES.replace("on get_balance, close", "on pay_out, get_balance, close")
    change = "amount > 150", "amount * 7 > 1057"
    versions = spec_file(text, name="old"), spec_file(text, change, name="new")
    [found] = compare(*versions, conversations=4)
    assert (found.kind, found.new) == ("safeguard", "waits for the passcode texted")
