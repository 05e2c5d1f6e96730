"""A spec with none of guided mode's lines, led from its keys, choices, ownership rules and rule sentences."""

import asyncio

import pytest

from charter.agent import Agent
from charter.guided.reader import QUESTION
from charter.policy import Policy
from charter.trace.agenda import requests_in
from tests.support.reader import GuidedChat, StandInReader
from tests.support.specs import domain_of


def test_identity_is_asked_for_once_and_the_request_is_kept(at_station):
    chat = at_station(verified=False)
    assert "your email" in chat.say("Please refund my Glasgow ticket.")
    chat.say("ida@example.com")
    assert chat.proposed == {"ticket_id": "T-1003"}


def test_a_number_that_picks_from_a_list_is_not_tried_as_an_identity(at_station):
    chat = at_station(verified=False, values={"2": {"email": "2"}})
    assert "2. Refund a ticket" in chat.say("Hello there, I need a hand.")
    assert "your email" in chat.say("2")
    assert not chat.gate.trace.index.settled_calls


@pytest.mark.parametrize(
    ("talk", "total"),
    [
        (["Hello there, I need a hand.", "2, for the trip", "south"], None),
        (["Add bags.", "2, the south one"], None),
        (["Add bags.", "2, with 2 bags"], 2),
    ],
)
def test_a_number_that_picks_from_a_list_is_not_taken_for_a_quantity(talk, total):
    domain = domain_of("""
        data bags: int = 0
        tool cancel "Cancel a trip." { set bags = 0 }
        tool pack "Add bags." { input trip: one of ("north", "south")  input total: int  set bags = total }
    """)
    chat = GuidedChat(domain, StandInReader({"Add": "Add"}, {"": {"total": 2}}))
    chat.say(*talk)
    [request] = requests_in(chat.gate.trace.events)
    assert (request.item.inputs["trip"], request.item.inputs.get("total")) == ("south", total)


def test_a_tool_that_needs_no_identity_asks_for_none(at_station):
    chat = at_station(verified=False, sources={"bike": "Say whether bicycles"})
    assert chat.say("Can I bring my bike?").startswith("Folding bicycles travel free.")


def test_a_question_about_policy_is_answered_by_the_rules(at_station):
    answer = at_station(verified=False).say("What is your policy on unused tickets?")
    assert answer.startswith("Only an unused ticket can be refunded.")


def test_a_question_about_a_change_is_followed_by_the_offer_of_it(railway):
    model = StandInReader({"?": QUESTION}, sources={"late": "Only an unused"})
    chat = GuidedChat(railway, model, verified={"passenger_id": "ida"})
    assert chat.say("Is it too late to refund my Glasgow ticket?").endswith(
        "1. Refund a ticket\n2. Nothing for now"
    )
    chat.say("Yes, please.")
    assert chat.proposed == {"ticket_id": "T-1003"}


def test_a_question_with_a_negation_is_not_narrowed_to_what_it_names(at_station):
    chat = at_station(sources={"York": "Find trains"}, values={"York": {"destination": "York"}})
    assert "Leeds" not in chat.say("Which York trains come from Hull?")
    assert "Leeds" in chat.say("Which York trains do not come from Hull?")


def test_a_question_does_not_wait_behind_one_that_needs_identity(at_station):
    chat = at_station(verified=False, sources={"bike": "Say whether bicycles", "cost": "Look a ticket up"})
    assert "your email" in chat.say("What did it cost?")
    assert chat.say("Can I bring my bike?").startswith("Folding bicycles travel free.")


def test_a_generated_question_comes_after_what_its_ids_stand_for(at_station):
    assert at_station().say("Please refund T-1003.").split("\n") == [
        "Your request: Refund a ticket.",
        "- T-1003: Leeds to Glasgow, day 2026-04-02, £72.00, valid",
        "",
        "Refund ticket (ticket id: T-1003)?",
    ]


def test_a_record_that_is_denied_is_not_passed_over_for_another_that_is_named(at_station):
    assert "Which ticket" in at_station().say("Please refund my Norwich ticket and the Glasgow one.")


def test_a_whole_message_is_not_taken_for_a_note(at_station):
    message = "No, make that 50 whole minutes"
    chat = at_station(values={"50": {"minutes": 50, "note": message}})
    chat.say("There was a delay on T-1002.", "40", "yesterday", message)
    assert chat.proposed == {"ticket_id": "T-1002", "minutes": 50, "day": "2026-03-01"}


def test_correcting_one_entry_of_a_list_keeps_the_others():
    domain = domain_of("""
        data people: list of {name: text, phone: text} = []
        tool add_people "Add people." { input new: list of {name: text, phone: text}  set people += new }""")
    both = [{"name": "Mia Ruiz", "phone": "0199"}, {"name": "Tom Reed", "phone": "0177"}]
    model = StandInReader(
        {"add": "Add"}, {"0199": {"new": both}, "0178": {"new": [{"name": "Tom", "phone": "0178"}]}}
    )
    chat = GuidedChat(domain, model)
    chat.say("Add Mia Ruiz 0199 and Tom Reed 0177.", "No, Tom's number is 0178.")
    assert chat.proposed == {"new": [both[0], {"name": "Tom Reed", "phone": "0178"}]}


def test_the_customers_own_records_are_listed_with_the_reasons_against_them(at_station):
    assert at_station().say("I want a refund.").split("\n")[1:] == [
        "1. T-1001: Leeds to Bristol, day 2026-03-20, £48.00, valid",
        "2. T-1003: Leeds to Glasgow, day 2026-04-02, £72.00, valid",
        "3. T-1002: Derby to Norwich, day 2026-02-27, £31.00, used "
        "[not possible: Only an unused ticket can be refunded. This one is used]",
        "4. None of these",
    ]


@pytest.mark.parametrize("reply", ["2", "Option 2, please.", "#2", "T-1003", "t1003", "Glasgow"])
def test_a_choice_and_a_yes_need_no_model(at_station, reply):
    chat = at_station()
    chat.say("I want a refund.", reply)
    assert chat.say("That is correct.").startswith("That has been done.")
    assert chat.session.data["tickets"]["T-1003"]["status"] == "refunded"
    assert len(chat.model.requests) == 1


@pytest.mark.parametrize("reply", ["The second one.", "I'll take 2, thanks", "Not Bristol: number 2"])
def test_a_choice_among_other_words(at_station, reply):
    chat = at_station()
    chat.say("I want a refund.", reply)
    assert chat.proposed == {"ticket_id": "T-1003"}


def test_a_refusal_does_not_move_on_to_the_next_best_record(at_station):
    chat = at_station()
    answer = chat.say("Please refund the Norwich ticket.")
    assert "Only an unused ticket can be refunded." in answer and "Claim for a delay" in answer
    assert chat.agenda == [("refund_ticket", "refused")] and not chat.gate.question


def test_someone_elses_id_is_answered_like_one_that_does_not_exist(at_station):
    theirs, nobodys = (
        at_station().say(f"Please refund {id}.").replace(id, "") for id in ("T-2001", "T-9999")
    )
    assert theirs == nobodys and "cannot find" in theirs


def test_nothing_is_told_of_a_record_before_its_pin(at_station):
    def answers(id):
        chat = at_station(values={id: {"parcel_id": id}, "1111": {"pin": "1111"}})
        return [chat.say(text).replace(id, "") for text in (f"I want my parcel {id}.", "1111")]

    assert answers("P-5001") == answers("P-5999")


def test_two_records_in_one_message_are_two_requests(at_station):
    chat = at_station()
    assert "T-1003" in chat.say("Please refund T-1001 and T-1003.", "Yes")
    chat.say("Yes")
    assert chat.agenda == [("refund_ticket", "done")] * 2


def test_a_yes_that_is_delivered_twice_does_not_answer_the_next_question(at_station):
    chat = at_station()
    chat.say("Please refund T-1001 and T-1003.")
    for _ in range(2):
        asyncio.run(Agent(chat.gate, chat.model, Policy()).reply("Yes"))
    assert [chat.session.data["tickets"][id]["status"] for id in ("T-1001", "T-1003")] == [
        "refunded",
        "valid",
    ]


def test_a_record_that_is_nobodys_is_searched_for(at_station):
    chat = at_station(values={"York": {"destination": "York"}})
    assert "IC-803" not in chat.say("I want to buy a ticket to York.")
    chat.say("The cheapest.")
    assert chat.proposed == {"train_id": "IC-802"}


def test_dates_and_numbers_come_from_the_customers_words(at_station):
    chat = at_station(values={"late": {"minutes": 45, "day": "2026-03-01", "note": "The driver was rude"}})
    chat.say("There was a delay on T-1002: forty-five minutes late, yesterday.")
    assert chat.proposed == {"ticket_id": "T-1002", "minutes": 45, "day": "2026-03-01"}


def test_the_digits_of_a_date_are_not_a_number(at_station):
    chat = at_station()
    chat.say("There was a delay on T-1002.", "It was 40, on February 27 2026 at 11 am.", "yesterday")
    assert chat.proposed["minutes"] == 40


def test_a_date_with_no_year_is_in_the_past_where_the_rules_want_that(at_station):
    chat = at_station()
    chat.say("There was a delay on T-1002.", "40", "February 27th")
    assert chat.proposed["day"] == "2026-02-27"


def test_a_correction_amends_the_call(at_station):
    chat = at_station(values={"50": {"minutes": 50}})
    chat.say("There was a delay on T-1002.", "40", "yesterday", "No, it was 50 minutes.")
    assert chat.proposed == {"ticket_id": "T-1002", "minutes": 50, "day": "2026-03-01"}


def test_a_denied_detail_can_be_put_right(at_station):
    chat = at_station()
    assert "A delay counts from 30 minutes" in chat.say("There was a delay on T-1002.", "20")
    chat.say("35", "yesterday")
    assert chat.proposed["minutes"] == 35


def test_a_yes_with_a_question_gets_its_answer_and_the_same_question(at_station):
    chat = at_station(sources={"bike": "Say whether bicycles"})
    question = chat.say("Please refund T-1001.")
    answer = chat.say("Yes. Can I bring my bike?")
    assert answer.startswith("Folding bicycles travel free.") and answer.endswith(question)
    assert chat.session.data["tickets"]["T-1001"]["status"] == "valid"
    chat.say("Yes")
    assert chat.session.data["tickets"]["T-1001"]["status"] == "refunded"


def test_a_refused_proposal_is_not_made_again(at_station):
    chat = at_station()
    assert "What should be different?" in chat.say("Please refund T-1001.", "No.")
    chat.say("1", "Glasgow")
    assert chat.proposed == {"ticket_id": "T-1003"}


def test_a_request_can_be_taken_back(at_station):
    chat = at_station()
    assert "will not go on" in chat.say("I want a refund.", "Oh, forget it.")
    assert chat.agenda == [("refund_ticket", "withdrawn")]


def test_two_turns_with_no_progress_lead_to_the_ways_out(at_station):
    chat = at_station()
    answers = [chat.say(text) for text in ("I want a refund.", "Hmm.", "Hmm.")]
    assert len(set(answers)) == 3 and answers[2].endswith("Talk to a person")
    chat.say(answers[2].rpartition("\n")[2].partition(".")[0])
    assert chat.gate.ended.reason == "handoff"


def test_the_conversation_follows_the_customers_language(at_station):
    chat = at_station()
    assert "Ninguna de estas" in chat.say("Hola, quiero el reembolso de mi billete, por favor.")
    assert chat.say("1", "¡Sí!").startswith("Ya está hecho.")
    assert "Mitarbeiter" in chat.say("Ich möchte bitte mit einem Mitarbeiter sprechen.")
    assert chat.gate.ended.reason == "handoff"
