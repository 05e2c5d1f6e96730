"""The report of a spec."""

import re
from pathlib import Path

import pytest

import charter
from charter.reporting import spec_page
from charter.reporting.markup import render
from charter.reporting.masking import masking
from charter.testing import check_properties
from tests.support.pages import Page
from tests.support.specs import domain_of

COUNTER = """
type Tally { count: int }
data tally: Tally
tool look "Show the count." { return tally.count }
tool add "Add to the count." {
  input amount: int
  set tally.count += amount
}
tool reset "Start again." { set tally.count = 0 }
rule small "Add at most five." { on add  require amount <= 5 }
rule idle "The count is the count." { on add  require tally.count == tally.count }
confirm reset never
invariant positive "The count is never negative." { require tally.count >= 0 }
guidance "Be brief."
"""


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    domain, path = domain_of(COUNTER), tmp_path_factory.mktemp("counter") / "report.html"
    tests = check_properties(domain, {"tally": {"count": 1}}, conversations=12)
    path.write_text(spec_page(domain, tests), encoding="utf-8")
    return Page.read(path), tests


def test_each_tool_has_its_own_rules_and_question(report):
    assert report("bookshop", "--conversations", 3)[0] == 0
    page = Page.read("report.html")
    cancel = page.text_of("tool-cancel_order")
    assert "R4 Only a pending order can be cancelled." in cancel
    assert "Returns are taken" not in cancel
    assert "Reason must be “changed mind” or “ordered by mistake”." in cancel
    assert "Can refuse with “No account uses email .”" in page.text_of("tool-find_customer")
    assert "after 30 days R5 Passes" in page.text_of("examples")
    assert charter.load("bookshop").hash in page.text_of("sign-off")
    assert "today - order.delivered_on <= window" in page.text_of("conditions")
    assert not page.find("script")


def test_a_question_and_its_outcome_are_those_of_one_real_call(report):
    report("bookshop", "--conversations", 10)
    cancel = Page.read("report.html").text_of("tool-cancel_order")
    order, amount = re.search(r"such as: Cancel order (B-\d+) .*? for ([\d.]+) in store", cancel).groups()
    assert f"Order {order} has been cancelled, and {amount} has been added" in cancel


def test_limits_inside_lists_and_records_are_shown_and_advice_to_the_model_is_not(tmp_path):
    domain = domain_of(
        """type Rider { fare: one of ("adult", "child")  born: optional date }
        tool book "Book." { input riders: list of Rider  input code: text like "R-{4 digits}"  return 1 }
        rule some "Name a rider." { on book  instead "Call `list_riders`."  require count(riders) > 0 }"""
    )
    (tmp_path / "report.html").write_text(
        spec_page(domain, check_properties(domain, conversations=2)), "utf-8"
    )
    book = Page.read(tmp_path / "report.html").text_of("tool-book")
    assert "The fare of each of the riders must be “adult” or “child”." in book
    assert "Code must look like “R-" in book
    assert "list_riders" not in book


def test_a_condition_is_shown_with_all_that_it_depends_on(tmp_path):
    domain = domain_of(
        """define cap: int = 5
        tool add "Add." { input amounts: list of int  input gold: bool  return 1 }
        rule small "Add little." {
          on add
          let extra = 2
          for n in amounts {
            if gold { require n <= cap + extra } else { require n <= cap }
          }
        }
        data tallies: map of int = {}
        invariant positive "Never negative." { each tally in tallies  require tally >= 0 }"""
    )
    (tmp_path / "report.html").write_text(
        spec_page(domain, check_properties(domain, conversations=2)), "utf-8"
    )
    lines = [" ".join(each.words) for each in Page.read(tmp_path / "report.html").find("code")]
    assert lines[-9:] == [
        "let extra = 2",
        "for n in amounts",
        "if gold",
        "require n <= cap + extra",
        "else",
        "require n <= cap",
        "each tally in tallies",
        "require tally >= 0",
        "define cap: int = 5",
    ]


def test_coverage_is_what_the_tests_counted(counter):
    page, tests = counter
    small = tests.coverage.rules["small"]
    assert f"at most five. Tested stopped {small.denied}, allowed {small.allowed}" in page.text_of("tool-add")
    assert "The count is the count. Never stopped one" in page.text_of("tool-add")
    assert "1 of 2 rules were seen to stop a request" in page.text_of("summary")


def test_only_a_tool_that_asks_is_said_to(counter):
    page, _ = counter
    assert ["must say yes" in page.text_of(f"tool-{name}") for name in ("look", "add", "reset")] == [
        False,
        True,
        False,
    ]


def test_what_a_signer_should_doubt_comes_first(counter):
    page, _ = counter
    summary = page.text_of("summary")
    assert "The tests found 1 problem" in summary
    assert "R2 never stopped a request" in summary
    assert "Reset changes data without asking the customer." in summary
    assert "Reset changes data, and no rule limits it." in summary
    assert "never negative. Had to stop" in page.text_of("invariants")
    assert "Nothing guarantees that it complies. Be brief." in page.text_of("guidance")


def test_a_failing_example_is_reported_and_is_a_finding(report):
    Path("bell.charter").write_text(
        'domain bell\ntool ring "Ring." { return 1 }\nexample "It rings twice" {\n call ring()\n expect result == 2\n}\n'
    )
    assert report("bell.charter", "--conversations", 1)[0] == 1
    page = Page.read("report.html")
    assert "It rings twice Fails" in page.text_of("examples")
    assert 'the example "It rings twice" fails' in page.text_of("summary")


def test_the_owner_sees_what_is_masked_and_who_gets_the_real_value():
    wallet = charter.load(Path(__file__).parents[1] / "privacy" / "wallet.charter")
    text = re.sub("<[^>]+>", "", render(masking(wallet.spec)))
    assert (
        "Card numbers are masked, and appear as [card *4242]. Only these get the real value: card of" in text
    )
    assert re.search(
        r"Pension numbers, such as [\d-]+, are masked, and appear as \[pension]. No tool gets", text
    )
    assert "security codes are masked, and appear as [cvv]. No tool gets" in text
    assert "security codes are not masked" in render(masking(domain_of("mask cvv never").spec))
    assert "Card numbers are not masked" in render(masking(domain_of("mask card never").spec))
