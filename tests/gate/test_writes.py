"""Tool bodies and invariants."""

import copy

import pytest

from tests.support.specs import confirmed, domain_of

SHOP = """
type Card { balance: money }
type User { limit: int, tier: text, cards: map of Card, tags: list of text, note: optional text }
type Order { user: key of users, size: int }
data users: map of User
data orders: map of Order
data open: bool = true
"""
DATA = {
    "users": {
        "a": {"limit": 5, "tier": "x", "cards": {"c": {"balance": 1}}, "tags": ["p", "q"], "extra": [1.5]},
        "b": {"limit": 1, "tier": "y", "cards": {}, "tags": []},
    },
    "orders": {"1": {"user": "a", "size": 3}, "wrong": {"user": "b", "size": 9}},
}


def run(body, invariant=""):
    invariant = invariant and f'invariant holds "It holds." {{ {invariant} }}'
    session = domain_of(f'{SHOP} tool t "T" {{ {body} }} {invariant}').session(DATA)
    return confirmed(session, "t"), session


@pytest.mark.parametrize(
    ("body", "path", "value"),
    [
        ('let u = users["a"]  let c = u.cards["c"]  set c.balance += 1', "users/a/cards/c/balance", 2),
        ('for u in values(users) { add "z" to u.tags }', "users/b/tags", ["z"]),
        (
            'let u = first(u for u in values(users) if u.tier == "y")  require u != none  set u.limit = 7',
            "users/b/limit",
            7,
        ),
        ('for tag in users["a"].tags { remove tag from users["a"].tags }', "users/a/tags", []),
        ('remove users["a"].tags[0]', "users/a/tags", ["q"]),
        ('set users["b"].tags = users["a"].tags  add "z" to users["b"].tags', "users/a/tags", ["p", "q"]),
        ('let u = users["a"] with {limit: 0}  add "z" to u.tags', "users/a/tags", ["p", "q"]),
        (
            'set orders["2"] = {user: "b", size: 1}  remove orders["wrong"]  remove orders["1"]',
            "orders",
            {"2": {"user": "b", "size": 1}},
        ),
        ('set users["a"].limit = 0', "users/a/extra", [1.5]),
        ('set users["b"].note = none', "users/b", DATA["users"]["b"]),
        ("set open = false", "open", False),
    ],
)
def test_a_body_changes_what_it_names(body, path, value):
    outcome, session = run(body)
    found = session.data
    for step in path.split("/"):
        found = found[step]
    assert (outcome.status, found) == ("done", value)


def test_a_search_sees_the_calls_own_writes_in_the_order_of_a_scan():
    outcome, _ = run('set users["a"].tier = "y"  return [u.limit for u in values(users) if u.tier == "y"]')
    assert outcome.result == [5, 1]


@pytest.mark.parametrize(
    "ending",
    ["require false", 'set orders["1"].user = "nobody"', 'remove users["a"]', 'return users["nobody"]'],
)
def test_a_body_that_fails_changes_nothing(ending):
    outcome, session = run(f'set users["b"].limit = 0  {ending}')
    assert outcome.status == "failed"
    assert session.data["users"] == DATA["users"]


WITHIN = "each order in orders  require order.size <= users[order.user].limit"
WITHIN_BY_SCAN = "each order in orders  require order.size <= users[trim(order.user)].limit"
NEVER_FALLS = (
    "each user in users  for card in values(user.cards) { require card.balance >= before(card.balance) }"
)
COUNTED = "require [count(changed(orders)), count(created(orders)), count(removed(orders))] == [1, 1, 0]"


@pytest.mark.parametrize(
    ("invariant", "body", "status"),
    [
        *(
            (invariant, body, status)
            for invariant in (WITHIN, WITHIN_BY_SCAN)
            for body, status in [
                ('set orders["1"].size = 6', "denied"),
                ('set users["a"].limit = 2', "denied"),
                ('set users["a"].limit = 4', "done"),
                ('set orders["2"] = {user: "a", size: 6}', "denied"),
            ]
        ),
        (NEVER_FALLS, 'set users["a"].cards["c"].balance = 0', "denied"),
        (NEVER_FALLS, 'set users["a"].cards["c"].balance = 2', "done"),
        (NEVER_FALLS, 'set users["n"] = users["a"]', "done"),
        (
            'let limit = users["a"].limit  require limit == before(limit)',
            'set users["a"].limit = 9',
            "denied",
        ),
        ("require before(count(orders)) == count(orders)", 'remove orders["1"]', "denied"),
        ("require before(sum(o.size for o in changed(orders))) == 3", 'set orders["1"].size = 4', "done"),
        (COUNTED, 'set orders["1"].size = 4  set orders["2"] = orders["1"]', "done"),
    ],
)
def test_an_invariant_covers_what_a_call_touches_and_no_more(invariant, body, status):
    outcome, _ = run(body, invariant)
    assert (outcome.status, outcome.rule) == (status, "holds" if status == "denied" else None)


def test_sessions_do_not_see_each_others_writes(bookshop, ada):
    confirmed(ada, "cancel_order", order_id="B-1001", reason="changed mind")
    assert bookshop.session().data["orders"]["B-1001"]["status"] == "pending"


def test_neither_the_view_nor_a_result_can_change_the_data(ada):
    with pytest.raises(TypeError):
        ada.data["orders"]["B-1001"]["lines"][0]["price"] = 0
    ada.call("list_orders").result[0]["lines"].clear()
    copy.deepcopy(ada.data)["orders"]["B-1001"]["lines"].clear()
    assert len(ada.data["orders"]["B-1001"]["lines"]) == 1


@pytest.mark.parametrize(
    ("choice", "named"),
    [
        ('let some = [orders["1"]]  set some = [orders["wrong"]]', ["wrong"]),
        ('let some = [orders["1"]]  set some += [orders["wrong"]]', ["1", "wrong"]),
        ('let some = values(orders)  remove orders["1"] from some', ["wrong"]),
        ("let some = values(orders)  remove some[1]", ["1"]),
    ],
)
def test_a_question_names_the_records_that_the_body_went_on_to_choose(choice, named):
    tool = f'tool t "T" {{ {choice}  for order in some {{ set order.size = 0 }} }}'
    session = domain_of(SHOP + tool + 'confirm t "Empty {[order.size for order in some]}?"').session(DATA)
    sizes = ", ".join(str(DATA["orders"][id]["size"]) for id in named)
    assert session.call("t").message == f"Empty {sizes}?"
    session.user("yes")
    assert [id for id, order in session.data["orders"].items() if order["size"] == 0] == named


def test_changing_records_that_add_has_copied_gets_a_warning():
    body = 'let some: list of Order = []  add orders["1"] to some  for order in some { set order.size = 0 }'
    [warning] = domain_of(f'{SHOP} tool t "T" {{ {body} }}').spec.warnings
    assert warning.message == "`add` put copies into `some`, so this does not change the data"
