"""A text that is refused must not pass in other letters."""

import re

import pytest

import charter
from charter.testing import check_properties
from charter.testing.analysis import SpecAnalysis
from charter.testing.harness import Harness
from tests.support.specs import domain_of

RECEIPTS = """
domain receipts "Receipts."
data claims: map of { receipt: text } = {c1: {receipt: "R-5502"}}
tool claim "Claim a receipt." {
  input receipt: text
  set claims[next_id(claims, "c", 1)] = {receipt: receipt}
}
rule given "The customer gives it." { on claim  require said(receipt) }
rule once "Once." { on claim  require not any(c.receipt == receipt for c in values(claims)) }
"""
LOWERED = "c.receipt == receipt", "lower(c.receipt) == lower(receipt)"
UNSAID = "said(receipt)", "true"
PATTERNED = [
    ("receipt: text }", 'receipt: text like "R-{4 digits}" }'),
    ("input receipt: text", 'input receipt: text like "R-{4 digits}"'),
]


@pytest.mark.parametrize("changes", [[], [LOWERED], [UNSAID]])
def test_a_receipt_that_is_paid_twice_is_found_with_no_invariant(spec_file, errors_with, changes):
    spec = spec_file(RECEIPTS, *changes)
    [finding] = check_properties(spec, conversations=6, fail_fast=True).findings
    assert (finding.kind, finding.cause) == ("spelling", "once")
    assert errors_with(spec, finding.example)


def test_an_example_says_that_two_spellings_are_two_values(spec_file, errors_with):
    spec = spec_file(RECEIPTS)
    [finding] = check_properties(spec, fail_fast=True).findings
    assert errors_with(spec, finding.example.rpartition("expect")[0] + "expect confirmation }") == []
    assert check_properties(spec, conversations=3).ok


@pytest.mark.parametrize("changes", [[LOWERED, UNSAID], [("not any", "any")], PATTERNED])
def test_a_rule_that_no_spelling_gets_past_is_left_alone(spec_file, changes):
    report = check_properties(spec_file(RECEIPTS, *changes), conversations=3)
    assert report.ok
    assert report.coverage.rules["once"].denied
    assert report.coverage.tools["claim"].committed


def test_generated_data_and_calls_keep_to_their_patterns(spec_file):
    spec = spec_file("""
        domain parcels "Parcels."
        type Code = text like "P-{4 digits}" or "{2 letters}/{digits}"
        data parcels: map of { id: Code  held: bool  slip: optional text like "S{3 to 5 characters}" }
        tool hold "Hold a parcel." {
          input code: Code
          input slip: text like "S{3 to 5 characters}"
          require code in parcels
          set parcels[code].held = true
          set parcels[code].slip = slip
        }
    """)
    parcels = dict(Harness(charter.load(spec)).sources["parcels"].items())
    assert all(
        re.fullmatch(r"P-\d{4}|[A-Z]{2}/\d+", key) and each["id"] == key for key, each in parcels.items()
    )
    report = check_properties(spec, conversations=3)
    outcomes = report.coverage.tools["hold"].outcomes
    assert report.ok
    assert outcomes["done"] > outcomes["invalid"]


def test_a_text_that_passes_once_it_is_said_has_not_passed_by_its_spelling(spec_file):
    spec = spec_file(RECEIPTS, UNSAID, ("require not any", "require said(receipt) or not any"))
    report = check_properties(spec, conversations=3)
    assert report.ok
    assert report.coverage.rules["once"].denied


def test_the_search_plays_the_spec_with_the_safeguards_that_a_session_has():
    domain = domain_of("""
        tool ship "S" { input region: optional text  return 1 }
        rule r "R" { on ship  require region != "north" }
    """)
    assert SpecAnalysis(domain).probed(lambda *_: None).session().call("ship").status == "denied"
