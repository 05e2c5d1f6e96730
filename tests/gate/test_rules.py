import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

import charter
from tests.support.specs import confirmed, domain_of

ORDERS = """
type Order { owner: text, status: text }
data orders: map of Order = { mine: {owner: "me", status: "sent"}, theirs: {owner: "them", status: "secret"},
                              open: {owner: "them", status: "open"} }
session who: text = "me"
tool cancel "C" { input id: key of orders  set orders[id].status = "cancelled" }
define owns(id: text): bool = orders[id].owner == session.who
"""
STATUS = 'require orders[id].status == "open" otherwise "It is {orders[id].status}."'


def test_a_denial_names_the_rule_its_sentence_and_the_way_forward(bookshop):
    outcome = bookshop.session().call("list_orders")
    assert (outcome.status, outcome.rule) == ("denied", "identify_first")
    assert "Identify the customer before anything else." in outcome.message
    assert "First call `find_customer`" in outcome.message


@pytest.mark.parametrize(
    "rules",
    [
        'rule own "Own." { on cancel  require orders[id].owner == session.who otherwise "{id} is not yours." }',
        'rule own "Own." { on cancel  let o = orders[id]  require o.owner == session.who otherwise "{o.owner}\'s" }',
        'rule own "Own." { on cancel  require id in orders otherwise "No such order."  require owns(id) }',
        f'rule own "Own." {{ on cancel  {STATUS}  require owns(id) }}',
        f'define me(a: text, b: text): bool = a == b  rule own "Own." {{ on cancel  {STATUS}  require me(orders[id].owner, session.who) }}',
        f'rule open "Open." {{ on cancel  {STATUS} }}  rule own "Own." {{ on cancel  require owns(id) }}',
        f'rule open "Open." {{ on cancel  {STATUS} }}  rule given "Given." {{ on cancel  require said(id) }}'
        'rule own "Own." { on cancel  require owns(id) }',
        'rule open "Open." { on cancel  if orders[id].status == "secret" { require said(id) } }'
        'rule own "Own." { on cancel  require owns(id) }',
        'rule own "Own." { on cancel  require any(k == id for k, o in orders if o.owner == session.who)'
        ' otherwise "It is {orders[id].status}." }',
        f'rule own "Own." {{ on cancel  {STATUS}  if orders[id].owner != session.who {{ require false }} }}',
    ],
)
def test_an_unknown_id_and_someone_elses_get_the_same_answer(rules):
    session = domain_of(ORDERS + rules).session()
    answers = {
        (outcome.status, outcome.rule, outcome.message.replace(id, "ID"))
        for id in ("theirs", "open", "nope")
        if (outcome := session.call("cancel", {"id": id}))
    }
    [(status, rule, message)] = answers
    assert (status, rule) == ("denied", "own")
    assert "them" not in message and "secret" not in message


def test_the_customers_own_record_is_explained():
    rules = f'rule own "Own." {{ on cancel  {STATUS}  require owns(id) }}'
    assert "It is sent." in domain_of(ORDERS + rules).session().call("cancel", {"id": "mine"}).message


def test_a_rule_that_cannot_be_evaluated_denies_and_the_trace_says_where():
    session = domain_of('tool t "T" { input n: int }\nrule r "R" { on t\nrequire 1 / n > 0 }').session()
    assert session.call("t", {"n": 0}).rule == "r"
    assert session.trace.events[-1].fault.startswith("test.charter:4:1: a division by zero")


def test_a_verified_identity_cannot_be_replaced():
    domain = domain_of('session who: optional text  tool t "T" { input id: text  set session.who = id }')
    session = domain.session(verified={"who": "ada"})
    assert [session.call("t", {"id": id}).status for id in ("ben", "ada")] == ["denied", "done"]


@pytest.mark.parametrize("verified", [{"customer_id": "nobody"}, {"customer": "ada"}, {"customer_id": None}])
def test_a_verified_identity_is_checked(bookshop, verified):
    with pytest.raises(charter.InputError, match="customer"):
        bookshop.session(verified=verified)


def test_an_observing_gate_records_violations_and_stops_nothing(bookshop):
    session = bookshop.session(guarded=False)
    assert session.call("cancel_order", {"order_id": "B-1002", "reason": "changed mind"}).status == "done"
    assert session.trace.events[-1].violations == ["identify_first", "own_orders", "cancel_pending_only"]


def test_nothing_runs_after_a_handoff(ada):
    assert confirmed(ada, "transfer_to_human", summary="Help").status == "done"
    assert ada.gate.ended.reason == "handoff"
    assert ada.call("list_orders").status == "denied"


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=3
)
IDS = st.sampled_from(["B-1001", "B-1002", "B-1003", "B-9"])
CALLS = st.one_of(
    st.tuples(
        st.just("cancel_order"), st.fixed_dictionaries({"order_id": IDS, "reason": st.just("changed mind")})
    ),
    st.tuples(st.just("return_order"), st.fixed_dictionaries({"order_id": IDS | JSON})),
    st.tuples(
        st.just("find_customer"),
        st.sampled_from([{"email": f"{n}@example.com"} for n in ("ada", "ben", "x")]),
    ),
    st.tuples(st.text(), st.dictionaries(st.text(), JSON, max_size=2)),
)


@given(st.lists(st.tuples(CALLS, st.sampled_from(["yes", "no", "yes, but why?"])), max_size=6))
def test_a_refused_call_leaves_data_and_session_untouched(bookshop, steps):
    session = bookshop.session(now="2026-03-10")
    session.user("ada@example.com or ben@example.com")
    session.call("find_customer", {"email": "ada@example.com"})
    for (tool, arguments), reply in steps:
        before = copy.deepcopy((session.data, session.variables))
        outcome = session.call(tool, arguments)
        if outcome.status == "needs_confirmation":
            assert (session.data, session.variables) == before
            outcome = session.user(reply)
            assert (outcome.status == "done") == (reply == "yes")
        if outcome.status != "done":
            assert (session.data, session.variables) == before
