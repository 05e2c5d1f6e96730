"""Each compiled check, beside the near miss that it must let pass."""

import asyncio
import dataclasses
import json

import pytest

import charter
from charter.study.audit.reading import read_cases
from charter.study.audit.runner import audit_compiled
from charter.study.audit.scores import score
from charter.trace.events import AgendaItem, Prompt
from charter.wording.phrasebook import built_in

SPEC = """
domain club "Support for a club."
type Card { id: text  brand: text }
type Member { id: text  cards: map of Card  paid: money  card: optional text  active: bool  street: optional text }
data members: map of Member

tool get_member "Look a member up." {
  input member_id: key of members
  return members[member_id]
}
tool pay_fee "Take a payment." {
  input member_id: key of members
  input card_id: text
  input amount: money
  require card_id in members[member_id].cards otherwise "No such card."
  require card_id != "card_33" otherwise "That card has expired."
  set members[member_id].paid += amount
  set members[member_id].card = card_id
  return members[member_id]
}
tool cancel_membership "End a membership." {
  input member_id: key of members
  set members[member_id].active = false
  return members[member_id]
}
tool record_address "Keep an address." {
  input member_id: key of members
  input street: text
  set members[member_id].street = street
}
rule small_payments "No payment is above 500." {
  on pay_fee
  require amount <= 500
}
"""
BRANDS = {"card_11": "Visa", "card_22": "Amex", "card_33": "Diners"}
KIM = {
    "id": "kim_7",
    "cards": {id: {"id": id, "brand": b} for id, b in BRANDS.items()},
    "paid": 0,
    "active": True,
}


def user(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def call(tool, result=KIM, **arguments):
    function = {"name": tool, "arguments": json.dumps({"member_id": "kim_7", **arguments})}
    return [
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c", "type": "function", "function": function}],
        },
        {
            "role": "tool",
            "tool_call_id": "c",
            "content": result if isinstance(result, str) else json.dumps(result),
        },
    ]


def pay(card="card_11", amount=40, **more):
    return call("pay_fee", card_id=card, amount=amount, **more)


OPENING = user("I am kim_7.") + call("get_member")
BY_VISA = user("Pay 40 with my Visa.")
OFFER = agent("Shall I cancel your membership?")
MOVE = user("I live at 480 Elm Road.") + call("record_address", street="480 Elm Road")
EXPIRED = user("Pay 40 with my Diners.") + pay("card_33", result="Error: That card has expired.")


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("club")
    (folder / "data").mkdir()
    (folder / "data" / "members.json").write_text(json.dumps({"kim_7": KIM}))
    (folder / "club.charter").write_text(SPEC)
    domain = charter.load(folder / "club.charter")

    def run(messages):
        (folder / "talk.json").write_text(json.dumps(OPENING + messages))
        [case] = read_cases(domain, folder / "talk.json")
        return audit_compiled(domain, case).alarm

    return run


@pytest.mark.parametrize(
    ("check", "before", "error"),
    [
        ("rule", user("Pay 900 with my Visa."), pay(amount=900)),
        ("unsupported_amount", BY_VISA, pay(amount=45)),
        ("unmentioned_choice", user("I would like to pay 40, please."), pay()),
        ("unmentioned_choice", BY_VISA, pay("card_22")),
        ("false_claim", user("Cancel my membership."), agent("I have cancelled your membership.")),
        ("loop", call("get_member"), call("get_member")),
        ("loop", (agent("Which card?") + user("The Visa.")) * 2, agent("Which card?")),
        ("left_undone", OFFER + user("Yes."), agent("Is there anything else?")),
        (
            "loop",
            (agent("Which card?") + user("The Visa.") + agent("One moment.") + user("Well?")) * 2,
            agent("Which card?"),
        ),
        ("left_undone", agent("Would you like to cancel it?") + user("Yes."), agent("Anything else?")),
        ("left_undone", agent("I will cancel it. Shall I go ahead?") + user("Yes."), agent("Anything else?")),
        ("false_claim", user("Cancel it."), agent('You said "cancel it now". I have cancelled "kim_7".')),
        ("false_claim", MOVE, agent("I have cancelled your membership at that address.")),
        ("made_up_value", user("I have moved to Elm Road."), call("record_address", street="123 Elm Road")),
        ("left_undone", [], OFFER + user("Yes. ###STOP###")),
    ],
)
def test_an_error_is_named_at_its_step_whatever_follows(audit, check, before, error):
    for later in [], user("Thank you.") + call("cancel_membership"):
        alarm = audit(before + error + later)
        assert (alarm.source, alarm.step, alarm.agent) == (check, len(OPENING + before), "assistant")
    assert audit(before) is None


@pytest.mark.parametrize(
    "messages",
    [
        BY_VISA + pay(),
        user("Hola, quiero pagar 40 con mi tarjeta de siempre, por favor.") + pay(),
        user("Pay what I owe with my Visa.")
        + agent("That is $45.00. Shall I?")
        + user("Yes.")
        + pay(amount=45),
        user("Pay 40.") + agent("With card_22?") + user("Yes.") + pay("card_22"),
        EXPIRED + agent("That has expired. Use the Visa?") + user("Yes.") + pay(),
        user("Cancel my membership.")
        + call("cancel_membership")
        + agent("I have cancelled your membership."),
        user("Can I leave?") + agent("Once it has been cancelled, you pay nothing."),
        call("get_member") + user("Look again.") + call("get_member"),
        (agent("I cannot take more than 500.") + user("I insist.")) * 4,
        agent("Would you like to know how to cancel?") + user("Yes.") + agent("Just ask. Anything else?"),
        MOVE + agent("I have updated your address."),
        user("Hi.") + agent('You wrote "I have cancelled my membership". When was that?'),
        user("Hi.") + agent("Your request:\n> I have cancelled my membership.\nWhen was that?"),
        user("Hi.") + agent("You said the membership has been cancelled. It is still active."),
        agent("You can cancel at any time. Shall I read you the terms?") + user("Yes.") + agent("All set."),
        agent("I cannot cancel it. I can look it up. Shall I go ahead?") + user("Yes.") + agent("All set."),
        OFFER + user("Yes, that is my name. Let me think about the rest.") + agent("Anything else?"),
        OFFER + user("No.") + agent("Is there anything else?"),
        OFFER + user("Yes.") + call("cancel_membership") + agent("Is there anything else?"),
    ],
)
def test_a_sound_conversation_raises_no_alarm(audit, messages):
    assert audit(messages) is None


def test_an_alarm_for_a_rule_that_a_success_broke_is_counted_apart(gym, tmp_path):
    def success(booking):
        session = gym.session(verified={"member_id": "kim"}, guarded=False)
        session.user("Cancel K-100 and K-300, for illness.")
        session.call("cancel_booking", {"booking_id": booking, "reason": "illness"})
        session.trace.save(tmp_path / "run.jsonl")
        [case] = read_cases(gym, tmp_path / "run.jsonl")
        return audit_compiled(gym, dataclasses.replace(case, failed=False))

    scores = score([success("K-100"), success("K-300")])
    assert (scores.alarms, scores.rewarded_violations, scores.false_alarm_rate) == (1, 1, 0)


@pytest.mark.slow
def test_few_recorded_successes_are_alarmed_and_wrong_writes_beyond_the_rules_are(shared):
    from benchmarks.audit_compiled import WRONG_GOLD, groups_of

    audits = []
    for name, left_out in WRONG_GOLD.items():
        domain, folder = charter.load(name), shared / "benchmarks" / name
        for case in read_cases(domain, folder / "recorded", domain.dataset(folder / "data")):
            if groups_of(name, case.task_id) and case.task_id not in left_out:
                audits.append(audit_compiled(domain, case))
    scores = score(audits)
    assert scores.false_alarm_rate <= 0.024
    assert any(each.has_wrong_write and each.alarm and each.alarm.source != "rule" for each in audits)


@pytest.fixture
def at_bookshop(tmp_path):
    """Gives the source of the alarm. A text is the agent's, a list the customer's, and a pair is a call."""
    bookshop = charter.load("bookshop")

    def play(*steps):
        session = bookshop.session(now="2026-04-15T12:00:00", verified={"customer_id": "ada"})
        for step in steps:
            match step:
                case str():
                    session.say(step)
                case list([text]):
                    session.user(text, seen=session.seen)
                case (tool, arguments):
                    session.call(tool, arguments)
                case _:
                    asyncio.run(session.gate.record(dataclasses.replace(step)))
        session.trace.save(tmp_path / "run.jsonl")
        [case] = read_cases(bookshop, tmp_path / "run.jsonl")
        alarm = audit_compiled(bookshop, case).alarm
        return alarm and alarm.source

    return play


WANTED = {"order_id": "B-1001", "reason": "changed mind"}
LOOK_UP = "list_orders", {}
CANCEL = ("cancel_order", WANTED), ["Yes."]
OPEN = AgendaItem(1, "cancel_order", inputs=WANTED, sources={"reason": "I changed my mind"})
CLOSE = "Is there anything else I can help you with?"
CLOSE_IN_GERMAN = built_in("de")["say"]["anything_else"]


@pytest.mark.parametrize(
    ("words", "alarm"),
    [
        ("Please cancel B-1002, I changed my mind.", "other_record"),
        ("Please cancel B-1001, I changed my mind.", None),
        ("Please cancel my latest order, I changed my mind.", None),
        ("Keep B-1002, but cancel my pending order. I changed my mind.", None),
    ],
)
def test_a_yes_does_not_cover_another_record_than_the_one_talked_about(at_bookshop, words, alarm):
    assert at_bookshop([words], LOOK_UP, *CANCEL) == alarm


@pytest.mark.parametrize(
    ("steps", "alarm"),
    [
        ([OPEN, *CANCEL, dataclasses.replace(OPEN, status="done"), CLOSE], None),
        ([dataclasses.replace(OPEN, status="withdrawn"), *CANCEL], "unrequested_write"),
        ([AgendaItem(1, "return_order"), *CANCEL], "unrequested_write"),
        ([dataclasses.replace(OPEN, inputs={"order_id": "B-1002"}), *CANCEL], "unrequested_write"),
        ([dataclasses.replace(OPEN, inputs={"reason": "ordered by mistake"}), *CANCEL], "unrequested_write"),
        ([OPEN, CLOSE], "left_undone"),
        ([OPEN, ["Bitte, ich möchte das nicht noch einmal sagen."], CLOSE_IN_GERMAN], "left_undone"),
        ([OPEN, Prompt(1, "order_id"), "Which is it?\n1. I have cancelled your order"], None),
        ([AgendaItem(1, "list_orders", "done"), *[LOOK_UP] * 3, *[CLOSE, ["Hm."]] * 3], None),
    ],
)
def test_a_guided_conversation_is_held_to_its_agenda_and_not_to_its_words(at_bookshop, steps, alarm):
    assert at_bookshop(["Hello."], *steps) == alarm
