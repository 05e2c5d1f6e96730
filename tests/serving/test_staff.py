"""An operator asks the customer, makes a change, and hands the conversation back."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from charter.stores import conversations
from tests.serving.test_operator import CANCEL, paused, waiting
from tests.support.served import OPERATOR_TOKEN, Operator, ok, refusal

ANA = "ana-token-0123456789"


@pytest.fixture(autouse=True)
def staff(monkeypatch):
    monkeypatch.setenv("CHARTER_OPERATORS", f"Ana::{ANA}")


def handed_over(shop):
    host = shop.serve()
    customer = host.begin(customer_id="ada")
    customer.say("I want a person")
    return host, customer, Operator(host, customer.id, ANA)


def test_a_change_is_previewed_made_once_told_and_known_to_the_agent(either_shop):
    shop = either_shop
    host, customer, ana = handed_over(shop)
    ana.do("messages", text="I will see to B-1.")
    proposal = {**CANCEL, "seen": ana.seen}
    case, again = (ok(ana.post("calls", **proposal)) for _ in range(2))
    assert case == again and case["may_confirm"] and "Cancel order B-1" in case["events"][-1]["text"]
    assert customer.read()["question"] is None and customer.say("yes") and shop.refunds() == 0
    assert refusal(ana.post("confirmation", confirm=True, seen=case["seen"])) == (409, "moved_on")
    assert refusal(ana.post("handback", seen=ana.seen)) == (409, "change_waiting")
    other = Operator(host, customer.id, OPERATOR_TOKEN)
    assert refusal(other.post("confirmation", confirm=True, seen=ana.seen)) == (403, "forbidden")

    workers, seen = [ana, Operator(shop.serve(), customer.id, ANA)] * 2, ana.seen
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda each: ok(each.post("confirmation", confirm=True, seen=seen)), workers))
    assert (shop.refunds(), waiting(host, "ended")) == (1, [customer.id])
    assert "Order B-1 has been cancelled" in customer.read()["events"][-1]["text"]

    seen = ana.seen
    assert ok(ana.post("handback", seen=seen)) == ok(ana.post("handback", seen=seen))
    assert (customer.read()["status"], waiting(host, "ended")) == ("open", [])
    history = shop.clerk.requests[-1].messages[-1]["content"]
    assert history.index("I will see to B-1.") < history.index("staff called cancel_order")
    assert customer.say("Say again")["events"][-1]["text"] == "again"
    acts = [
        (each.get("action", each["event"]), each["by"]) for each in ana.read()["events"] if each.get("by")
    ]
    assert acts == [(each, "Ana") for each in ("staff_message", "tool_call", "confirm", "hand_back")]


def test_the_rules_hold_for_an_operator(shop):
    host = shop.serve()
    ana = Operator(host, host.begin(customer_id="ada").id, ANA)
    assert refusal(ana.post("calls", **CANCEL, seen=0)) == (409, "not_taken_over")
    assert refusal(ana.post("handback", seen=0)) == (409, "not_taken_over")
    assert ana.do("takeover")["events"][0]["by"] == "Ana"
    bens = {"order_id": "B-3", "reason": "changed mind"}
    assert ana.do("calls", tool="cancel_order", arguments=bens)["events"][-1]["rule"] == "own_orders"
    assert ana.do("calls", tool="cancel_order")["events"][-1]["status"] == "invalid"
    assert len(ana.do("calls", tool="list_orders")["events"][-1]["result"]) == 2
    ana.do("calls", **CANCEL)
    assert ana.do("confirmation", confirm=False)["events"][-1]["status"] == "declined"
    assert refusal(ana.post("confirmation", confirm=True, seen=ana.seen)) == (409, "not_previewed")

    ana.do("calls", **CANCEL)
    elsewhere = host.begin(customer_id="ada")
    elsewhere.say("I changed my mind about B-1")
    elsewhere.say("yes")
    assert ana.read()["outlook"]["leads_to"] == "refusal"
    assert ana.do("confirmation", confirm=True)["events"][-1]["rule"] == "cancel_pending_only"
    assert shop.refunds() == 1


def test_a_yes_to_an_operators_question_confirms_nothing(shop):
    host = shop.serve()
    customer = host.begin(customer_id="ada")
    assert customer.say("I changed my mind about B-1")["question"]
    ana, asked = Operator(host, customer.id, ANA), len(shop.clerk.requests)
    ana.do("questions", text="Are you Ada?")
    assert (customer.read()["question"], waiting(host, "paused")) == (None, [customer.id])
    assert customer.say("yes")["status"] == "paused" and len(shop.clerk.requests) == asked
    assert ana.do("handback")["status"] == "open" and shop.refunds() == 0


def test_a_no_to_an_operators_question_leaves_the_write_held_and_has_it_asked_again(shop):
    host, customer = paused(shop)
    ana = Operator(host, customer.id, ANA)
    ana.do("questions", text="Has it arrived?")
    customer.read()
    customer.say("no")
    assert ana.read()["outlook"]["leads_to"] == "question"
    ana.do("decision", approve=True)
    assert customer.read()["question"] and shop.refunds() == 0


def test_a_yes_from_before_a_take_over_is_gone_after_the_hand_back(shop):
    host, customer = paused(shop)
    ana = Operator(host, customer.id, ANA)
    ana.do("takeover")
    ana.do("handback")
    assert shop.refunds() == 0 and ana.read()["outlook"] is None


def test_closing_and_reopening_are_recorded_and_reach_every_worker(shop):
    host, customer, ana = handed_over(shop)
    customer.client = shop.serve()
    for _ in range(2):
        ana.do("close")
    assert (
        customer.read()["status"] == "closed" and refusal(ana.post("handback", seen=ana.seen))[1] == "closed"
    )
    ana.do("reopening")
    assert waiting(host, "ended") == [customer.id]
    actions = [each["action"] for each in ana.do("handback")["events"] if "action" in each]
    assert (actions, customer.read()["status"]) == (["close", "reopen", "hand_back"], "open")


def test_a_poll_of_the_list_reads_only_what_is_new(shop, monkeypatch):
    host, _, ana = handed_over(shop)

    def entry():
        [found] = ok(host.get("/v1/operator/conversations?state=ended", headers=ana.headers))["conversations"]
        return found["customer"], found["last_said"], found["answered"]

    assert entry() == ("ada", "I want a person", False)
    ana.do("messages", text="Hello")
    decoded, decode = [], conversations.decode_event
    monkeypatch.setattr(conversations, "decode_event", lambda each: decoded.append(each) or decode(each))
    assert entry() == entry() == ("ada", "I want a person", True) and len(decoded) == 1


def test_a_rating_is_recorded_once_and_can_be_changed(shop):
    _, customer, ana = handed_over(shop)
    ana.do("close")
    assert customer.read()["helpful"] is None
    for helpful in True, True, False:
        assert ok(customer.post("rating", helpful=helpful))["helpful"] is helpful
    assert refusal(customer.post("rating", helpful="yes")) == (400, "invalid")
    case = ana.read()
    assert [each["helpful"] for each in case["events"] if each["event"] == "rating"] == [True, False]
    assert case["status"] == "closed"
