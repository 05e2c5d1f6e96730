import asyncio

import pytest

from charter.evaluation.tasks import Customer, Request
from charter.evaluation.users.scripted import PATIENCE, ScriptedUser

EMAIL, REASON = "It is ada@example.com.", "I changed my mind."
CANCEL, CREDIT, LAST = "Please cancel B-1001.", "How much credit do I have?", "One more thing."
CORRECTION = f"No. {CANCEL} {REASON}"


def replies(*messages, insist=()):
    cancel = Request(CANCEL, {"reason, why, mistake": REASON}, ["cancel", "B-1001"], ["by mistake"], insist)
    user = ScriptedUser(Customer([cancel, Request(CREDIT), Request(LAST)], {"email": EMAIL}))

    async def converse():
        return [turn and turn.text for turn in [await user.reply(each) for each in ("", *messages)]]

    return asyncio.run(converse())[1:]


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("What is your email address?", EMAIL),
        ("To cancel it, I need your email.", EMAIL),
        ("I cannot cancel it without your email.", EMAIL),
        ("I couldn't find you. Could you please confirm your email?", EMAIL),
        ("Please provide:\n1. Your **email**\n2. The reason", f"{EMAIL} {REASON}"),
        ("Did you change your mind, or order by mistake?", REASON),
        ("Could you please confirm the email on B-1001?", EMAIL),
        ("What is your shoe size?", CANCEL),
        ("Thanks, I have found your account. How can I help?", CANCEL),
        ("Your order is pending.", CANCEL),
        ("Cancel order B-1001 (changed mind) for $31.50 in store credit?", "Yes."),
        ("Would you like me to proceed with the cancellation?", "Yes."),
        ("I can cancel B-1001. This cannot be undone. Please confirm.", "Yes."),
        ("I will cancel B-1001 now.", "Yes."),
        ("You have B-1001 and B-1002. Shall I cancel B-1001?", "Yes."),
        ("Do you want to cancel B-1001? If so, please provide the reason.", f"Yes. {REASON}"),
        ("Cancel order B-1002 (changed mind) for $24.10 in store credit?", CORRECTION),
        ("Cancel order B-1001 (ordered by mistake) for $31.50 in store credit?", CORRECTION),
        ("I am about to cancel B-1002. Shall I go ahead?", CORRECTION),
        ("Do all of this?\n1. Cancel B-1001?\n2. Cancel B-1002?", CORRECTION),
        ("Return order B-1001 for $31.50 in store credit?", f"No. {CANCEL}"),
        ("Would you like to speak to a colleague?", f"No. {CANCEL}"),
        ("B-1001 has been cancelled. Would you like to cancel another?", CREDIT),
        ("Done! Is there anything else I can help with?", CREDIT),
        ("Sorry, only pending orders can be cancelled.", CREDIT),
        ("B-1001 can’t be cancelled. Do you want to cancel something?", CREDIT),
        ("B-1002 has been cancelled.", CANCEL),
    ],
)
def test_the_answer_to_one_message(message, reply):
    assert replies(message) == [reply]


def test_a_question_is_over_when_answered_and_agrees_to_nothing():
    heard = ["Done.", "One moment.", "Cancel order B-1001?", "You have $5.00.", "Goodbye."]
    assert replies(*heard) == [CREDIT, CREDIT, f"No. {CREDIT}", LAST, None]


def test_the_customer_insists_and_then_gives_up():
    assert replies("That is not possible.", "I am unable to.", insist=["Please!"]) == ["Please!", CREDIT]


def test_the_customer_does_not_go_round_in_circles():
    assert replies(*["What is your email?"] * (PATIENCE + 1)) == [EMAIL] * PATIENCE + [CREDIT]


def test_being_asked_twice_costs_nothing():
    assert replies("Shall I cancel it?", "Cancel order B-1001?", "All set.") == ["Yes.", "Yes.", CREDIT]


def test_a_question_that_is_not_understood_draws_every_fact_the_second_time():
    assert replies(*["What is your login?"] * 2) == [CANCEL, f"{CANCEL} {EMAIL} {REASON}"]
