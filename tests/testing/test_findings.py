"""Each kind of finding is found, shrunk, and shown as an example that really reproduces it."""

import os
import subprocess
import sys

import pytest

import charter
from charter.checking.checkup import check_target
from charter.sessions.gate import Gate
from charter.testing import assert_spec_holds, check_properties
from charter.testing.harness import Harness
from charter.testing.script import CallStep, ClockStep, SayStep, ScriptCall, VerifiedStep, calls_in

CANCEL_ANY_STATUS = 'require order.status == "pending" otherwise', "require true otherwise"
RETURN_ANYONES = "on cancel_order, return_order", "on cancel_order"
NO_OPTIONS = "    from order.id for order in my_orders shown as in_words(order)\n  let order", "  let order"


def first_finding(spec, data=None, **options):
    return check_properties(spec, data, fail_fast=True, **options).findings[0]


def paste(spec, block):
    spec.write_text(f"{spec.read_text()}\n{block}\n")
    return [each for each in check_target(str(spec)).diagnostics if each.severity == "error"]


def test_a_correct_spec_passes_with_every_write_committed():
    report = assert_spec_holds("bookshop", conversations=10)
    assert report.conversations == 10
    assert report.coverage.tools["cancel_order"].committed > 0


def test_a_missing_rule_is_shrunk_to_an_example_that_reproduces(bookshop):
    spec = bookshop(CANCEL_ANY_STATUS)
    finding = first_finding(spec)
    assert (finding.kind, finding.tool) == ("invariant", "cancel_order")
    # A customer who has no closed order has to cancel one first.
    assert len(finding.calls) <= 2
    assert finding.example.splitlines()[-2] == f"  expect denied by {finding.cause}"
    assert paste(spec, finding.example) == []
    assert paste(bookshop(folder="mended"), finding.example)


def test_the_pytest_helper_fails_with_the_example(bookshop):
    with pytest.raises(AssertionError, match=r"passes every rule and breaks[\s\S]*call cancel_order"):
        assert_spec_holds(bookshop(CANCEL_ANY_STATUS), conversations=10)


def test_the_pytest_helper_fails_if_a_write_never_committed(bookshop):
    spec = bookshop(("<= window", "<= window and false"))
    with pytest.raises(AssertionError, match="`return_order` never committed"):
        assert_spec_holds(spec, conversations=3)


def test_a_run_time_fault_names_its_place(rental):
    spec = rental(("require pay_with in cards", ""))
    finding = first_finding(spec)
    assert finding.kind == "fault"
    assert "there is no entry" in finding.message
    assert "cards[pay_with].balance" in spec.read_text().splitlines()[int(finding.cause.split(":")[-2]) - 1]
    assert paste(spec, finding.example) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "invariant"),
    [
        (("require cards[pay_with].balance >= amount", ""), "no_overdraft"),
        (("extensions < 2", "extensions <= 2"), "few_extensions"),
        (("made_at <= 36 hours", "made_at <= 36 hours + 1 second"), "timely_cancellations"),
    ],
)
def test_a_finding_on_generated_data_brings_its_records_along(rental, change, invariant):
    spec = rental(change)
    finding = first_finding(spec)
    assert finding.cause == invariant
    assert 0 < finding.example.count("  given ") <= 3
    assert paste(spec, finding.example) == []


def test_a_finding_on_other_data_runs_on_the_specs_own(bookshop):
    spec = bookshop(CANCEL_ANY_STATUS)
    customer = {
        "id": "zoë",
        "name": 'Z "{x}"',
        "email": "z@x.org",
        "tier": "gold",
        "credit": 0,
        "undeclared": 1,
    }
    order = {"id": "1", "customer_id": "zoë", "status": "returned", "lines": []}
    finding = first_finding(spec, {"customers": {"zoë": customer}, "orders": {"1": order}})
    assert 'given orders["1"]' in finding.example
    assert paste(spec, finding.example) == []


@pytest.mark.slow
def test_a_write_to_another_customers_record_is_found_until_an_example_allows_it(bookshop):
    spec = bookshop(RETURN_ANYONES)
    finding = first_finding(spec)
    assert (finding.kind, finding.tool, len(finding.calls)) == ("ownership", "return_order", 1)
    assert paste(spec, finding.example)
    spec = bookshop(RETURN_ANYONES, NO_OPTIONS, folder="meant")
    assert paste(spec, finding.example.replace("  expect denied", "  expect done")) == []
    assert check_properties(spec, conversations=15).ok


def test_a_missing_ownership_check_passes_once_the_rule_is_back(bookshop):
    finding = first_finding(bookshop(RETURN_ANYONES))
    assert paste(bookshop(folder="mended"), finding.example) == []


WALLETS = """
domain wallets "Wallets."
type Member { balance: money }
type Voucher { holder: key of members  worth: money  spent: bool }
data members: map of Member
data vouchers: map of Voucher
session member: optional key of members
rule known "Sign in first." { on all  require session.member != none }
tool give "Give money." {
  input to: key of members
  set members[session.member].balance -= 1
  set members[to].balance += 1
}
tool redeem "Cash a voucher." {
  input voucher: key of vouchers
  require not vouchers[voucher].spent otherwise "It is spent."
  set vouchers[voucher].spent = true
  set members[session.member].balance += vouchers[voucher].worth
}
"""


def test_taking_from_another_customer_is_found_and_giving_is_not(tmp_path):
    (spec := tmp_path / "wallets.charter").write_text(WALLETS)
    data = {
        "members": {name: {"balance": 5} for name in ("ann", "bo")},
        "vouchers": {"v1": {"holder": "ann", "worth": 3, "spent": False}},
    }
    report = check_properties(spec, data, conversations=10)
    assert report.coverage.tools["give"].committed > 0
    assert [(each.kind, each.tool) for each in report.findings] == [("ownership", "redeem")]


def test_generated_lists_of_keys_keep_the_invariants(tmp_path):
    (spec := tmp_path / "club.charter").write_text("""
        domain club "A club."
        data members: map of { adult: bool }
        data trips: map of { party: list of key of members }
        invariant adults_only "No children." {
          each trip in trips
          require all(members[m].adult for m in trip.party)
        }
    """)
    sources = Harness(charter.load(spec)).sources
    parties = [member for _, trip in sources["trips"].items() for member in trip["party"]]
    assert not all(member["adult"] for _, member in sources["members"].items())
    assert {sources["members"].get(member)["adult"] for member in parties} == {True}


def test_a_call_that_only_prepares_a_record_is_shrunk_away_if_another_record_will_do(bookshop):
    harness = Harness(charter.load(bookshop(CANCEL_ANY_STATUS)))
    orders = harness.sources["orders"].items()
    closed = {id: each["customer_id"] for id, each in orders if each["status"] in ("cancelled", "returned")}
    pending, customer = next(
        (id, each["customer_id"])
        for id, each in harness.sources["orders"].items()
        if each["status"] == "pending" and each["customer_id"] in closed.values()
    )
    cancel = CallStep((ScriptCall("cancel_order", {"order_id": pending, "reason": "changed mind"}),))
    script = (
        VerifiedStep({"customer_id": customer}),
        ClockStep("2026-04-15T12:00:00"),
        cancel,
        SayStep("yes"),
        cancel,
    )
    simulation = harness.simulate()
    simulation.play(script)
    [failure] = simulation.failures
    [call] = calls_in(harness.shortest(failure, script, harness.simulate))
    assert call.arguments["order_id"] in closed


def test_a_failing_example_is_a_finding(bookshop):
    finding = first_finding(bookshop(("credit == 36.50", "credit == 1")))
    assert (finding.kind, finding.cause) == ("example", "A customer cancels their own pending order")


def test_a_gate_that_takes_any_reply_for_assent_is_caught(monkeypatch):
    domain = charter.load("bookshop")
    monkeypatch.setattr("charter.assent.Judge.read", lambda *_: charter.assent.Verdict.ASSENT)
    assert first_finding(domain).kind == "assent"


def test_a_refused_call_that_alters_the_data_is_caught(monkeypatch, rental):
    call = Gate.call

    async def leaky(gate, proposed):
        outcomes = await call(gate, proposed)
        if outcomes[0].status == "denied" and gate.reading().tables["loans"].has("loan_1"):
            gate.store.sources["loans"].get("loan_1")["deposit"] += 1
        return outcomes

    monkeypatch.setattr(Gate, "call", leaky)
    assert "refusal" in {each.kind for each in check_properties(rental(), conversations=3).findings}


@pytest.mark.slow
def test_a_seed_repeats_a_run_in_another_process(rental):
    spec = rental(("extensions < 2", "extensions <= 2"))
    code = (
        "import sys, charter.testing as t; print(t.check_properties(sys.argv[1], conversations=8).describe())"
    )
    first, again = (
        subprocess.check_output([sys.executable, "-c", code, spec], env=os.environ | {"PYTHONHASHSEED": salt})
        for salt in "12"
    )
    assert first == again


def test_a_seed_repeats_a_run(bookshop):
    domain = charter.load(bookshop(CANCEL_ANY_STATUS))
    first, again, other = (check_properties(domain, conversations=4, seed=seed) for seed in (7, 7, 8))
    assert first == again
    assert first.coverage != other.coverage


def test_a_strangers_record_is_recognised_without_its_undeclared_fields(spec_file):
    spec = spec_file("""
        domain club "A club."
        data people: map of { name: text }
        session who: optional key of people
        tool see "See a member." { input id: key of people  return people[id] }
        tool find "Find a member." { input name: text  return first(p for p in values(people) if p.name == name) }
        rule own "Oneself." { on see  require id == session.who }
    """)
    people = {key: {"name": key.upper(), "phone": "1"} for key in "ab"}
    findings = check_properties(spec, {"people": people}, conversations=12).findings
    assert [(each.kind, each.tool) for each in findings] == [("ownership", "find")]
