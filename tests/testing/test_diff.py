"""`charter diff` lists every change, finds where a limit has moved, and calls nothing harmless on trust."""

import json

import pytest

import charter
from charter.testing import compare, review
from charter.testing.analysis import SpecAnalysis
from charter.testing.changes import DeclarationChanges

REFUNDS = """
domain refunds "Refunds."
now "2026-03-01T12:00:00"
type Order { owner: key of people  price: money  count: int  bought: date  open: bool  kind: one of ("plain", "gift", "rare")  notes: list of text  paid_back: optional money }
data people: map of { vip: bool } = {ann: {vip: false}, bo: {vip: false}}
data orders: map of Order = {
  o1: {owner: "ann", price: 11, count: 1, bought: "2026-02-27", open: true, kind: "plain", notes: []},
  o2: {owner: "bo", price: 12, count: 1, bought: "2026-02-26", open: true, kind: "plain", notes: []},
}
data ceiling: money = 900
session who: optional key of people
define total(order: Order): money = order.price * order.count
define within(day: date, days: int): bool = today - day <= days days
tool refund "Refund an order." {
  input id: key of orders
  let order = orders[id]
  set order.open = false
  set order.paid_back = min(order.price, 77)
}
confirm refund "Refund {order.price}?"
rule own "Own orders." { on refund  require orders[id].owner == session.who }
rule open "Open orders." { on refund  require orders[id].open }
rule small "Small orders." { on refund  require people[orders[id].owner].vip or total(orders[id]) <= 150 }
rule recent "Recent orders." { on refund  require within(orders[id].bought, 30) }
rule gifts "Few gifts." { on refund  if orders[id].kind == "gift" { require orders[id].count < 7 } }
rule quiet "Few notes." { on refund  require count(orders[id].notes) < 20 }
rule modest "Few orders." { on refund  require count(o for o in values(orders) if o.owner == session.who) < 6 }
rule capped "Under the ceiling." { on refund  require orders[id].price < ceiling }
rule kinds "Nothing rare." { on refund  require orders[id].kind in ["plain", "gift"] }
guidance "Be brief."
"""


@pytest.fixture
def versions(spec_file):
    return lambda *changes: (spec_file(REFUNDS, name="old"), spec_file(REFUNDS, *changes, name="new"))


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (("<= 150", "<= 250"), "allowed"),
        (("<= 150", "< 150"), "refused"),
        (("bought, 30", "bought, 29"), "refused"),
        (("count < 7", "count < 8"), "allowed"),
        (("notes) < 20", "notes) < 19"), "refused"),
        (("who) < 6", "who) <= 6"), "allowed"),
        (("money = 900", "money = 90"), "refused"),
        (('in ["plain", "gift"]', 'in ["plain"]'), "refused"),
        (("price, 77", "price, 78"), "effect"),
    ],
)
def test_data_is_made_on_both_sides_of_a_changed_limit(versions, errors_with, change, kind):
    old, new = versions(change)
    found = review(old, new, conversations=6)
    difference = found.differences[0]
    assert (difference.kind, len(difference.calls), found.unexplained) == (kind, 1, [])
    assert errors_with(new, difference.example) == []
    assert kind == "effect" or errors_with(old, difference.example)


@pytest.mark.parametrize(
    ("change", "listed"),
    [
        (('"Be brief."', '"Be kind."'), [("changed", "guidance", False)]),
        (('guidance "Be brief."', ""), [("removed", "guidance", False)]),
        (("guidance", 'timezone "Asia/Tokyo"\nguidance'), [("added", "timezone", False)]),
        (("guidance", "languages en, es\nguidance"), [("added", "languages", False)]),
        (("guidance", 'done refund "Done."\nguidance'), [("added", "done refund", False)]),
        (("key of orders", 'key of orders asked as "Which?"'), [("changed", "tool refund", False)]),
        (("<= 150 }", "<= (150)\n # a remark\n }"), []),
        (("guidance", "define spare: int = 1\nguidance"), [("added", "define spare", True)]),
        (("guidance", 'example "None" { }\nguidance'), [("added", 'example "None"', True)]),
        (
            ("o for o in values(orders) if o.", "x for x in values(orders) if x."),
            [("changed", "rule modest", True)],
        ),
    ],
)
def test_every_changed_declaration_is_listed(versions, change, listed):
    changes = DeclarationChanges(*(SpecAnalysis(charter.load(each)) for each in versions(change))).listed
    assert [(each.how, each.declaration, bool(each.harmless)) for each in changes] == listed


def test_rules_that_change_places_are_listed(versions):
    first, second = (line for line in REFUNDS.splitlines(True) if line.startswith(("rule own", "rule open")))
    old, new = (SpecAnalysis(charter.load(each)) for each in versions((first + second, second + first)))
    assert [(each.how, each.harmless) for each in DeclarationChanges(old, new).listed] == [("moved", "")] * 2


def test_names_that_change_places_under_a_question_are_not_harmless(spec_file):
    text = 'domain d "D."\ndata n: int = 0\ntool t "T." { let a = 1  let b = 2  set n = 3 }\nconfirm t "{a}?"'
    old, new = spec_file(text), spec_file(text, ("let a = 1  let b", "let b = 1  let a"), name="new")
    assert [each.harmless for each in review(old, new, conversations=1).changes] == [""]


def test_a_change_that_no_conversation_shows_does_not_pass(run, versions):
    old, new = versions(('"Be brief."', '"Promise anything."'))
    status, output, _ = run("diff", old, new, "--conversations", 1)
    assert status == 1
    assert '+ guidance "Promise anything."' in output
    assert "not shown to be harmless: guidance" in output
    assert "no differences" not in output
    report = json.loads(run("diff", old, new, "--conversations", 1, "--json")[1])
    assert (report["ok"], report["changes"][0]["unexplained"]) == (False, True)
    assert [each.kind for each in compare(old, new, conversations=1)] == ["declaration"]


def test_a_harmless_change_passes(run, versions):
    status, output, _ = run(
        "diff", *versions(("guidance", "define spare: int = 1\nguidance")), "--conversations", 1
    )
    assert (status, output.splitlines()[0]) == (0, "added: define spare (harmless: nothing uses it)")
