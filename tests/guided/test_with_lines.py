"""The bundled domains, whose specs give options and outcomes."""

import pytest

import charter
from charter.agent import Hook, SendBack, Stop
from charter.trace.agenda import requests_in
from tests.support.reader import GuidedChat, StandInReader

NEW_ADDRESS = {
    "street": "9 Quarry Road",
    "suite": None,
    "city": "Bend",
    "state": "Oregon",
    "zip": "97701",
    "country": "Peru",
}


def test_all_but_one_item(at_shop):
    chat = at_shop()
    chat.say("I want to return everything in #W1002 but the jacket.", "The gift card.")
    assert chat.proposed == {
        "order_id": "#W1002",
        "item_ids": ["7401", "7401"],
        "payment_method_id": "gift_card_11",
    }
    assert chat.say("Yes").startswith(
        "The return from order #W1002 has been requested, for a refund of $32.50"
    )


def test_items_that_the_words_cannot_tell_apart_are_asked_about(at_shop):
    chat = at_shop()
    assert "Which items of #W1002" in chat.say("I want to return a mug.")
    chat.say("1, 3", "1")
    assert chat.proposed["item_ids"] == ["7201", "7401"]


@pytest.mark.parametrize(
    ("wish", "variant"), [("the cheapest one", "7204"), ("size S", "7204"), ("the most expensive", "7202")]
)
def test_a_variant_is_found_from_what_is_to_differ(at_shop, wish, variant):
    chat = at_shop()
    chat.say(f"Please exchange my jacket for {wish}.", "PayPal")
    assert chat.proposed["new_item_ids"] == [variant]


def test_an_item_that_only_tells_which_order_is_not_taken(at_shop):
    assert "Which items" in at_shop().say("Please exchange the grinder in my order with the Reading Lamp.")


def test_a_list_can_be_cut_down_at_the_confirmation(at_shop):
    chat = at_shop()
    chat.say("Please return everything in #W1002.", "1", "No no, only the jacket.")
    assert chat.proposed["item_ids"] == ["7201"]


def test_a_variant_that_is_out_of_stock_is_said_to_be_and_not_replaced(at_shop):
    answer = at_shop().say("Please exchange my jacket for a yellow one.")
    assert "It is out of stock." in answer and "What would you like in place of" in answer


def test_of_two_tools_that_sound_alike_the_rules_pick_one(at_shop):
    chat = at_shop()
    chat.say("Please exchange my lamp.", "brass", "1")
    assert chat.agenda == [("modify_pending_order_items", "open")]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("No, please don't cancel it. I will do that on the website.", "withdrawn"),
        ("I do not want to cancel after all", "withdrawn"),
        ("Wait, not the whole order.", "withdrawn"),
        ("Not yet. Drop this request for now.", "withdrawn"),
        ("Never mind why, it is no longer needed.", "open"),
        ("I don't want the order any more.", "open"),
        ("Number 2. Don't cancel any other order.", "open"),
        ("The first. Do not cancel anything else.", "open"),
        ("Don't cancel my newsletter as well.", "open"),
        ("no I want to cancel because it was a slip", "open"),
        ("Don't cancel it as a mistake, it is no longer needed.", "open"),
    ],
)
def test_turning_a_request_down_is_not_taken_for_an_answer(at_shop, reply, status):
    chat = at_shop(options={reply: "ordered by mistake"})
    assert "reason" in chat.say("Please cancel #W1001.")
    chat.say(reply)
    assert chat.agenda == [("cancel_pending_order", status)]
    assert status == "open" or chat.gate.question is None


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        ("What is in #W1001 and #W1003?", 0),
        ("Can you cancel #W1001 and #W1003?", 2),
        ("#W1001 and #W1003.", 2),
    ],
)
def test_a_question_about_two_records_chooses_neither(retail, reply, requests):
    model = StandInReader({"cancel": "Cancel"})
    chat = GuidedChat(retail, model, verified={"user_id": "nora_lind_101"})
    assert "Which order" in chat.say("Please cancel an order.")
    chat.say(reply)
    items = [each.item for each in requests_in(chat.gate.trace.events)]
    assert sum("order_id" in each.inputs for each in items) == requests


@pytest.mark.parametrize(
    ("typed", "suite"),
    [
        (", Suite 394,", "Suite 394"),
        (" apt. 394", "apt. 394"),
        (", Unit 394,", "Unit 394"),
        (", 394,", "394"),
    ],
)
def test_a_number_keeps_the_word_that_a_model_left_off(at_shop, typed, suite):
    chat = at_shop(values={"Quarry": {"new_address": NEW_ADDRESS | {"suite": "394"}}})
    chat.say("Please ship #W1001 elsewhere.", f"9 Quarry Road{typed} Bend, Oregon 97701")
    assert (chat.proposed["address2"], chat.proposed["zip"]) == (suite, "97701")


def test_the_answer_for_a_missing_field_overwrites_no_other(at_shop):
    chat = at_shop(
        values={
            "Quarry": {"new_address": NEW_ADDRESS | {"state": None}},
            "OR": {"new_address": {"street": "OR"}},
        }
    )
    assert "state" in chat.say("Please ship #W1001 elsewhere.", "9 Quarry Road, Bend, 97701")
    chat.say("OR.")
    assert (chat.proposed["address1"], chat.proposed["state"]) == ("9 Quarry Road", "OR")


def test_a_request_that_would_block_another_waits_for_it(at_shop):
    chat = at_shop(values={"Quarry": {"new_address": NEW_ADDRESS}})
    chat.say(
        "Please exchange my lamp. Also ship that order elsewhere.",
        "brass",
        "1",
        "9 Quarry Road, Bend, Oregon 97701",
    )
    assert chat.proposed == {
        "order_id": "#W1001",
        "address1": "9 Quarry Road",
        "address2": "",
        "city": "Bend",
        "state": "OR",
        "country": "USA",
        "zip": "97701",
    }
    chat.say("Yes", "Yes")
    assert [status for _, status in chat.agenda] == ["done", "done"]


def test_of_two_requests_that_block_each_other_the_customer_keeps_one(at_shop):
    chat = at_shop()
    answer = chat.say("Please return my jacket. Also exchange the jacket for size S.", "1", "1")
    assert "Only one of these can be done." in answer
    chat.say("2", "Yes")
    assert chat.agenda == [
        ("return_delivered_order_items", "withdrawn"),
        ("exchange_delivered_order_items", "done"),
    ]


def test_a_change_of_mind_keeps_the_record(at_shop):
    chat = at_shop()
    chat.say("Please exchange my jacket.", "I would rather return the jacket.", "1")
    assert chat.proposed["item_ids"] == ["7201"]
    assert chat.agenda == [
        ("exchange_delivered_order_items", "withdrawn"),
        ("return_delivered_order_items", "open"),
    ]


def test_another_payment_method_amends_the_call(at_shop):
    chat = at_shop()
    chat.say("Please return my jacket.", "The gift card.", "No, use the Visa instead.")
    assert chat.proposed["payment_method_id"] == "credit_card_12"


@pytest.mark.parametrize(("logprob", "is_taken"), [(-0.001, True), (-0.2, False), (None, False)])
def test_a_choice_that_only_the_model_sees_needs_it_to_be_sure(at_shop, logprob, is_taken):
    chat = at_shop(options={"accident": "ordered by mistake"}, logprob=logprob)
    chat.say("Please cancel #W1001, it was an accident.")
    assert bool(chat.gate.question) == is_taken


def test_a_reply_is_understood_without_log_probabilities(at_shop):
    chat = at_shop(options={"accident": "ordered by mistake"}, logprob=None)
    chat.say("Please cancel #W1001.", "It was an accident.")
    assert chat.proposed["reason"] == "ordered by mistake"


@pytest.mark.parametrize("options", [{"mosses": "B-1002"}, {}])
def test_one_word_of_a_long_label_picks_a_record_if_the_model_agrees(options):
    model = StandInReader({"return": "Return"}, options=options)
    chat = GuidedChat(
        charter.load("bookshop"), model, verified={"customer_id": "ada"}, now="2026-03-10T09:00:00"
    )
    assert ("Which order" in chat.say("Please return the book on mosses.")) == (not options)


def test_hooks_see_each_step(at_shop):
    class Guard(Hook):
        async def review(self, context, step):
            if any(call.tool == "cancel_pending_order" for call in step.calls):
                return SendBack("frozen", "No cancellations today.")
            return Stop("aborted") if "Rain Jacket" in step.text else None

    chat = at_shop(hooks=[Guard()])
    assert "nothing has been changed" in chat.say("Please cancel #W1001.", "1")
    assert "Rain Jacket" not in chat.say("I want to return something.")
    assert chat.gate.ended.reason == "aborted"


def test_a_booking_with_lists_and_nested_records():
    airline = charter.load("airline")
    friend = {"first_name": "Kai", "last_name": "Moss", "dob": "2001-04-12"}
    model = StandInReader({"book": "Book"}, {"Kai": {"passengers": friend}})
    chat = GuidedChat(airline, model, verified={"user_id": "ravi_menon_5530"})
    flights = chat.session.data["flights"]
    number, day = next(
        (n, d) for n, f in flights.items() for d, each in f["dates"].items() if each["status"] == "available"
    )
    route = [flights[number]["origin"], flights[number]["destination"], "one way", "economy", day, number]
    chat.say(
        "I want to book.",
        *route,
        "1",
        "Kai Moss, born 12 April 2001",
        "5 bags",
        "No, thanks.",
        "The credit card.",
    )
    booked = chat.proposed
    assert (booked["flights"], booked["passengers"]) == ([{"flight_number": number, "date": day}], [friend])
    assert (booked["total_baggages"], booked["insurance"]) == (5, "no")
    assert chat.say("Yes").startswith("Your trip has been booked")


def test_part_of_an_email_address_is_not_taken_for_an_unknown_id(at_shop):
    chat = at_shop()
    chat.say("I am n1234@example.com. Please cancel #W1001, as it is no longer needed.")
    assert chat.proposed["order_id"] == "#W1001"
