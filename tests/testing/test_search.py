"""Kinds of fault that chance alone would seldom reach."""

import pytest

import charter
from charter.testing import check_properties
from charter.testing.harness import Harness


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "cause", "calls"),
    [
        pytest.param(("tab) < 8", "tab) <= 8"), "sound_stays", 10, id="a cap reached by repeating"),
        pytest.param(('>= "15:00"', '>= "14:59"'), "afternoon_check_in", 1, id="the clock's time of day"),
        pytest.param(
            ('time(at) < "20:00"', 'time(at) <= "20:00"'), "spa_open", 1, id="an input's time of day"
        ),
        pytest.param(('require weekday(date(at)) != "monday"', ""), "spa_open", 1, id="a weekday"),
        pytest.param(
            ("require lower(code) not in", "require code not in"), "one_welcome", 2, id="other letters"
        ),
        pytest.param(("check_out, book_spa", "check_out"), "changes", 1, id="a record that another lists"),
        pytest.param(("on get_stay, get_tab", "on get_stay"), "shows", 1, id="a field of another's record"),
    ],
)
def test_a_fault_is_found_and_shrunk(hotel, change, cause, calls):
    findings = check_properties(hotel(change), fail_fast=True).findings
    assert {each.cause: len(each.calls) for each in findings}[cause] <= calls


@pytest.mark.slow
def test_a_position_shrinks_together_with_its_list(hotel):
    [finding] = check_properties(hotel(("line < count", "line <= count")), fail_fast=True).findings
    assert [call.tool for call in finding.calls] == ["check_in", "void"]


@pytest.mark.slow
def test_the_hotel_itself_holds(hotel):
    report = check_properties(hotel(), conversations=40)
    assert (report.findings, report.coverage.gaps()) == ([], [])


DEBTS = """
domain debts "Support for a lender."
type Client { name: text }
type Loan { holder: text  owed: money  open: bool }
data clients: map of Client = {"ada": {name: "Ada"}, "ben": {name: "Ben"}}
data loans: map of Loan = {
  "L1": {holder: "ada", owed: 731.19, open: true}, "L2": {holder: "ben", owed: 86.02, open: true},
}
session who: optional text
tool profile "See the client." {
  require session.who != none
  return clients[session.who]
}
tool pay "Pay." {
  input loan: text
  input amount: money
  require loan in loans and amount > 0
  set loans[loan].owed -= amount
}
tool close "Close." {
  input loan: text
  require loan in loans and loans[loan].owed == 0
  set loans[loan].open = false
}
"""


@pytest.fixture
def debts(tmp_path):
    (tmp_path / "debts.charter").write_text(DEBTS)
    return charter.load(tmp_path / "debts.charter")


def test_a_debt_is_paid_off_so_that_a_loan_can_close(debts):
    assert check_properties(debts, conversations=2).coverage.tools["close"].committed > 0


def test_owners_are_known_though_ids_are_plain_text(debts):
    harness = Harness(debts)
    assert harness.oracles.owners.of(harness.sources, "loans", "L2", harness.sources["loans"].get("L2")) == {
        "ben"
    }


def test_what_several_customers_list_is_nobodys(hotel):
    data = {name: dict(source.items()) for name, source in Harness(charter.load(hotel())).sources.items()}
    del data["menu"]
    assert Harness(charter.load(hotel()), data).oracles.owners.lists == {"stays": "stays"}
    data["guests"]["g1"] = data["guests"]["g1"] | {"stays": ["S01", "S02"]}
    assert Harness(charter.load(hotel()), data).oracles.owners.lists == {}
