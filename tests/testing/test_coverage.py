import pytest

import charter
from charter.testing import check_properties, mutation


@pytest.mark.slow
def test_it_gets_past_pins_lookups_parallel_lists_and_computed_totals(rental):
    report = check_properties(rental(), conversations=25)
    assert report.ok
    assert report.data == "generated"
    assert report.coverage.never_committed == []
    window = report.coverage.rules["cancel_early"].conditions[1]
    assert window.allowed > 0
    assert window.denied > 0


def test_a_rule_that_another_shadows_is_reported(bookshop):
    twin = 'rule twin "Again." {\n  on list_orders\n  require session.customer_id != none\n}\nguidance'
    coverage = check_properties(bookshop(("guidance", twin)), conversations=10).coverage
    assert "the rule `twin` never denied" in coverage.gaps()
    assert coverage.rules["twin"].allowed > 0


def test_a_confirmed_call_is_counted_once():
    coverage = check_properties("bookshop", conversations=10).coverage
    [condition] = coverage.rules["cancel_pending_only"].conditions
    assert coverage.tools["cancel_order"].committed <= condition.allowed
    assert condition.allowed + condition.denied <= coverage.tools["cancel_order"].calls


@pytest.mark.slow
def test_an_unidentified_caller_tells_a_dropped_identity_rule_apart():
    domain = charter.load("bookshop")
    [mutant] = [each for each in mutation.mutants_of(domain) if each.rule == "identify_first"]
    judged = mutation.MutationTester(domain, check_properties(domain, conversations=1)).verdict(mutant)
    assert "call list_orders()" in judged.example


@pytest.fixture
def verdict(rental):
    spec = rental()
    domain = charter.load(spec)
    trials = mutation.MutationTester(domain, check_properties(domain, conversations=1))
    mutants = {(each.rule, each.change): each for each in mutation.mutants_of(domain)}
    return lambda rule, change: (trials.verdict(mutants[rule, change]), spec)


@pytest.mark.slow
def test_a_weakened_rule_is_noticed_by_an_invariant_or_the_checker(verdict):
    change = "`loans[loan_id].extensions < 2` becomes `loans[loan_id].extensions <= 2`"
    assert verdict("two_extensions", change)[0].noticed_by == "the invariant `few_extensions`"
    assert verdict("identify_first", "the rule is dropped")[0].noticed_by == "the type checker"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "change"),
    [
        ("own_email", "the rule is dropped"),
        ("real_pieces", "`length <= 14` becomes `length <= 15`"),
        ("real_pieces", "`length >= 3` becomes `length > 3`"),
    ],
)
def test_a_change_that_nothing_notices_comes_with_an_example_that_does(verdict, run, rule, change):
    mutant, spec = verdict(rule, change)
    assert mutant.noticed_by is None
    spec.write_text(spec.read_text() + mutant.example)
    assert run("check", spec)[0] == 0
    spec.write_text(mutant.text + mutant.example)
    assert run("check", spec)[0] == 1
