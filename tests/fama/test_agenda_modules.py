"""The planner, the tool suggestions and the verifier, which stand on the agenda and the options."""

from itertools import pairwise

import pytest

from charter.models.scripted import calling
from charter.trace.agenda import is_guided
from charter.trace.events import ToolCall

ALL = ["planner", "tool_suggestion", "verifier"]
ASKED = "Cancel B-1001, I changed my mind."
BOTH = "Cancel B-2011, I changed my mind. Also return B-2012."


def cancel(order="B-1001", reason="changed mind"):
    return calling("cancel_order", order_id=order, reason=reason)


def held_to(request):
    """The tool and the parameters that a request requires, if any."""
    if request.must_call:
        return request.must_call["name"], request.must_call["parameters"]["properties"]
    parts = (request.schema or {}).get("properties")
    return parts and (parts["name"]["enum"][0], parts["arguments"]["properties"])


def calls(talk):
    return [(each.tool, each.arguments) for each in talk.gate.trace.events if isinstance(each, ToolCall)]


@pytest.mark.parametrize("mode", ["native", "react", "constrained"])
def test_the_planner_requires_each_call_that_is_due(chat, mode):
    talk = chat(["planner"], calling("find_customer", email="ada@example.com"), cancel(), who=None, mode=mode)
    assert talk.say(f"I am ada@example.com. {ASKED}").startswith("Cancel order B-1001")
    assert [held_to(each)[0] for each in talk.model.requests] == ["find_customer", "cancel_order"]
    assert talk.notes[-1] == 'Now call cancel_order({"order_id": "B-1001", "reason": "changed mind"}).'
    assert not is_guided(talk.gate.trace.events)


def test_react_takes_a_required_call_without_its_label(chat):
    bare = '{"name": "cancel_order", "arguments": {"order_id": "B-1001", "reason": "changed mind"}}'
    talk = chat(["planner"], bare, mode="react")
    assert (talk.say(ASKED).startswith("Cancel order B-1001"), talk.corrections) == (True, [])


def test_a_server_that_ignores_the_requirement_cannot_close_over_the_request(chat):
    talk = chat(["planner"], "Goodbye!", cancel())
    assert talk.say(ASKED).startswith("Cancel order B-1001")
    assert talk.corrections == ["planner"]
    assert (len(talk.model.reader.requests), len(talk.notes)) == (1, 1)


def test_a_message_ends_with_the_open_question_and_a_number_answers_it(chat):
    talk = chat(["planner"], "Sure.\n1. Something made up", cancel())
    lines = talk.say("Cancel B-1001.").split("\n")
    assert (lines[0], "made up" in str(lines)) == ("Sure.", False)
    [number] = [line[0] for line in lines if line.lower().endswith("changed mind")]
    assert talk.say(number).startswith("Cancel order B-1001")
    assert "None of these" not in str(talk.model.requests[-1].messages)


def test_the_open_question_stands_in_for_a_model_that_only_fails(chat):
    talk = chat(["planner"], *[""] * 4)
    assert talk.say("Cancel B-1001.").endswith("None of these")


def test_a_second_request_is_taken_up_after_the_first_is_reported(chat):
    returning = calling("return_order", order_id="B-2012")
    talk = chat(["planner"], cancel("B-2011"), "It is cancelled.", returning, "Both are done.", who="cleo")
    talk.say(BOTH)
    assert talk.notes[0].startswith("Open requests: Cancel")
    assert talk.say("yes").startswith("It is cancelled.\n\nReturn order B-2012")
    assert talk.say("yes please") == "Both are done."
    assert talk.agenda == [("cancel_order", "done"), ("return_order", "done")]


def test_a_refusal_is_passed_on_and_closes_the_request(chat):
    talk = chat(["planner"], "It has been delivered, so I cannot.")
    assert talk.say("Cancel B-1002, I changed my mind.") == "It has been delivered, so I cannot."
    assert "B-1002 is delivered" in talk.notes[0]
    assert talk.agenda == [("cancel_order", "refused")]


def test_a_correction_amends_the_call_and_a_plain_no_does_not_bring_it_back(chat):
    talk = chat(["planner"], cancel(), cancel(reason="ordered by mistake"), "I see.")
    talk.say(ASKED)
    assert "ordered by mistake" in talk.say("No, I ordered by mistake.")
    assert '"ordered by mistake"' in talk.notes[-1]
    talk.say("No.")
    assert (held_to(talk.model.requests[-1]), talk.gate.question) == (None, None)


def test_a_call_of_the_models_own_settles_the_request_only_if_it_is_done(chat):
    talk = chat(["planner"], cancel(), "It is cancelled.")
    talk.say("Cancel my order, as I have had second thoughts about B-1001. Let us say: changed.")
    talk.say("yes")
    assert talk.agenda == [("cancel_order", "done")]


def test_a_handoff_over_an_open_request_is_sent_back_once(chat):
    handoff = calling("transfer_to_human", summary="Too hard.")
    talk = chat(["planner"], *[handoff] * 3)
    talk.say("Cancel B-1001.")
    assert ("planner" in talk.corrections, talk.gate.ended.reason) == (True, "handoff")


def test_suggestions_name_the_legal_values_of_the_next_input(chat):
    talk = chat(["tool_suggestion"], "Which one?")
    assert talk.say("Cancel an order.") == "Which one?"
    [note] = talk.notes
    assert note.startswith('cancel_order fits. Its order_id can be: "B-1001" (')
    assert "B-1002" not in note


def test_without_the_planner_an_answer_in_words_still_reaches_the_agenda(chat):
    talk = chat(["tool_suggestion"], "Why?", cancel())
    talk.say("Cancel B-1001.")
    talk.say("I changed my mind.")
    assert talk.notes[-1].startswith("This call fits now: cancel_order(")


def test_a_value_that_is_no_option_is_sent_back(chat):
    talk = chat(["tool_suggestion"], cancel("B-2011"), "Which one?")
    talk.say("My friend has B-2011. Cancel mine, I changed my mind.")
    assert (talk.corrections, calls(talk)) == (["tool_suggestion"], [])


def test_suggestions_narrow_the_call_that_the_planner_requires(chat):
    talk = chat(["tool_suggestion", "planner"], cancel())
    talk.say(ASKED)
    orders = held_to(talk.model.requests[0])[1]["order_id"]["enum"]
    assert ("B-1001" in orders, "B-2011" in orders) == (True, False)


def test_the_verifier_holds_a_write_to_the_customers_record(chat):
    talk = chat(["verifier"], calling("list_orders"), cancel("B-2012"), cancel("B-2011"), who="cleo")
    assert talk.say("Cancel B-2011, I changed my mind.").startswith("Cancel order B-2011")
    assert talk.corrections == ["verifier"]
    assert held_to(talk.model.requests[-1])[1]["order_id"]["enum"] == ["B-2011"]


def test_the_verifier_has_a_guess_asked_about_but_objects_only_once(chat):
    talk = chat(["verifier"], *[cancel()] * 4)
    assert talk.say("Cancel B-1001.").startswith("Cancel order B-1001")
    assert talk.corrections.count("verifier") == 1
    assert "has not given the reason" in str(talk.model.requests[-1].messages)


def test_the_verifier_passes_what_the_customer_asked_for(chat):
    talk = chat(["verifier"], cancel())
    assert (talk.say(ASKED).startswith("Cancel order B-1001"), talk.corrections) == (True, [])


@pytest.mark.parametrize("who", ["ada", None])
def test_anothers_record_looks_like_an_unknown_one(chat, who):
    seen = set()
    for order in "B-1003", "B-2011", "B-9999":
        talk = chat(ALL, "I see.", who=who)
        reply = talk.say(f"Cancel {order}, I changed my mind.")
        seen.add(f"{talk.model.requests[0].messages} {reply}".replace(order, "ORDER"))
    assert len(seen) == 1


def test_each_prompt_begins_with_the_one_before(chat):
    steps = "Who are you?", calling("find_customer", email="ada@example.com"), "Why?", cancel(), "It is done."
    talk = chat(ALL, *steps, who=None)
    for text in "Cancel B-1001.", "ada@example.com", "I changed my mind.", "yes":
        talk.say(text)
    assert (talk.agenda, talk.corrections) == ([("cancel_order", "done")], [])
    for before, after in pairwise(request.messages for request in talk.model.requests):
        assert after[: len(before)] == before


def test_a_note_that_the_model_repeats_does_not_reach_the_customer(chat):
    talk = chat([], "One book.\n\n[Note to the agent, hidden from the customer: Call f(['x']).]")
    assert (talk.say("Hello."), talk.corrections) == ("One book.", ["echoed_note"])
