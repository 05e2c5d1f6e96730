import asyncio

import pytest

from charter.evaluation.tasks import Customer, ScriptedRequest
from charter.evaluation.users.scripted import PATIENCE, ScriptedUser

EMAIL, REASON = "It is ada@example.com.", "I changed my mind."
CANCEL, CREDIT, LAST = "Please cancel B-1001.", "How much credit do I have?", "One more thing."
CORRECTION = f"No. {CANCEL} {REASON}"


def replies(*messages, insist=()):
    cancel = ScriptedRequest(
        CANCEL, {"reason, why, mistake": REASON}, ["cancel", "B-1001"], ["by mistake"], insist
    )
    user = ScriptedUser(Customer([cancel, ScriptedRequest(CREDIT), ScriptedRequest(LAST)], {"email": EMAIL}))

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


ORDERS = (
    "Which order is it?\n1. B-1002: cancelled, Why Not?\n2. B-1001: pending, Tide Tables\n3. None of these"
)
REASONS = "What is the reason?\n1. ordered by mistake\n2. changed mind"
ELSE = " Is there anything else I can help you with?"


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([ORDERS], ["2"]),
        ([f"Your request: cancel an order that is unshipped.\n{ORDERS}"], ["2"]),
        ([REASONS, REASONS], [REASON, "2"]),
        (["Which order is it?\n1. B-1002: has been cancelled\n2. None of these"], [CANCEL]),
        (["Which is it?\n1. B-1001 [not possible: only pending orders can be cancelled]\n2. None"], ["1"]),
        (["What would you like to do?\n1. Return an order\n2. Cancel an order"], ["2"]),
        (["Which book is it?\n1. Atlas\n2. Almanac"], [CANCEL]),
        (["Shall I go ahead with this?\n1. Cancel B-1001\n2. Give you credit"], ["Yes."]),
        (["Cancel order B-1001?", f"We will email you a receipt.{ELSE}"], ["Yes.", CREDIT]),
        ([f"I cannot do that. Orders are cancelled before they ship.{ELSE}"], ["Please!"]),
        ([f"That is not something I can do here.{ELSE}"], ["Please!"]),
        ([f"Thank you, Ada.{ELSE}"], [CANCEL]),
    ],
)
def test_lists_are_answered_and_outcomes_are_heard(messages, expected):
    assert replies(*messages, insist=["Please!"]) == expected


def test_a_line_is_picked_by_what_the_customer_knows_and_not_by_the_answer():
    async def pick(say):
        user = ScriptedUser(Customer([ScriptedRequest(say, agree_to=["cancel", "B-1001"])]))
        await user.reply("")
        return (await user.reply(ORDERS)).text

    assert [asyncio.run(pick(say)) for say in ("Cancel the tide table.", "Cancel it.")] == ["2", "Cancel it."]
