import asyncio
from decimal import Decimal

import pytest

from charter.sessions.outcome import Stopped
from charter.stores.memory import MemoryStore
from charter.trace.events import Pause, ToolCall, ToolResult
from tests.support.specs import confirmed, domain_of

CANCEL = ("cancel_order", {"order_id": "B-1001", "reason": "changed mind"})
RETURN = ("return_order", {"order_id": "B-1002"})

BANK = domain_of("""
    now "2026-01-01T23:55:00"
    type Account { balance: money, touched: optional datetime }
    data accounts: map of Account = { a: {balance: 100} }
    data notes: map of text = {}
    tool withdraw "W" {
      input amount: money
      let account = accounts["a"]
      set account.balance -= amount
      set account.touched = now
      let left = account.balance
    }
    rule funded "Funded." { on withdraw  require amount <= accounts["a"].balance }
    confirm withdraw "Take {amount} from {account.balance}, leaving {left}?"
    tool charge "C" { set accounts["a"].balance -= if time(now) > "23:57" then 9 else 1 }
    tool note "N" { input words: text  set notes[next_id(notes, "N", 1)] = words }
    tool log "L" { set notes["log"] = "{now}" }
    confirm log never
""")


def status_of(session, order):
    return session.data["orders"][order]["status"]


def test_a_write_waits_for_assent_and_runs_once(ada):
    asked = ada.call(*CANCEL)
    assert asked.status == "needs_confirmation"
    assert asked.message == "Cancel order B-1001 (changed mind) for 31.50 in store credit?"
    assert status_of(ada, "B-1001") == "pending"
    assert ada.user("Yes, cancel B-1001").result["status"] == "cancelled"
    assert ada.user("yes") is None
    assert ada.data["customers"]["ada"]["credit"] == Decimal("36.50")


def test_only_the_next_message_can_agree(ada):
    ada.call(*CANCEL)
    assert ada.user("Yes. Is there a fee?").status == "declined"
    assert ada.user("yes") is None
    assert status_of(ada, "B-1001") == "pending"


def test_the_call_is_frozen_when_it_is_asked(ada):
    arguments = dict(CANCEL[1])
    ada.call("cancel_order", arguments)
    arguments["reason"] = "ordered by mistake"
    assert ada.user("yes").result["cancel_reason"] == "changed mind"


@pytest.mark.parametrize(
    "interruption",
    [
        lambda session: session.set_clock("2026-03-10T12:15:01"),
        lambda session: session.call("transfer_to_human", {"summary": ""}),
        lambda session: session.say("Would you like our newsletter?"),
        lambda session: session.call(*RETURN),
        lambda session: setattr(session.gate.question, "real_time", "2020-01-01T00:00:00+00:00"),
    ],
    ids=["time limit", "handoff", "another question", "another write", "real time under a fixed clock"],
)
def test_a_question_lapses(ada, interruption):
    ada.call(*CANCEL)
    interruption(ada)
    ada.user("yes")
    assert status_of(ada, "B-1001") == "pending"
    calls, results = (
        [e.id for e in ada.trace.events if isinstance(e, kind)] for kind in (ToolCall, ToolResult)
    )
    assert sorted(calls) == sorted(results)


def test_relaying_the_question_and_reading_keep_it_open(ada):
    ada.say(f"One moment. {ada.call(*CANCEL).message}")
    ada.call("list_orders")
    assert ada.user("yes").status == "done"


def test_writes_proposed_together_are_one_numbered_question(ada):
    first, _ = ada.call_together([CANCEL, RETURN])
    assert [line[:9] for line in first.message.splitlines()] == ["1. Cancel", "2. Return"]
    assert ada.user("yes").status == "done"
    assert ada.data["customers"]["ada"]["credit"] == Decimal("60.60")


def test_writes_proposed_together_see_each_other_and_run_all_or_none(ada):
    assert [each.status for each in ada.call_together([CANCEL, CANCEL])] == ["declined", "denied"]
    assert ada.user("yes") is None


def test_the_question_shows_data_as_it_is_and_values_as_worked_out():
    assert BANK.session().call("withdraw", {"amount": 30}).message == "Take 30.00 from 100.00, leaving 70.00?"


def test_a_write_without_a_confirm_line_is_asked_about_and_never_is_not():
    session = BANK.session()
    assert session.call("note", {"words": "hi\x1b[2K"}).message == "Note (words: hi [2K)?"
    assert session.call("log").status == "done"


@pytest.mark.parametrize(("taken_meanwhile", "status"), [(10, "needs_confirmation"), (80, "denied")])
def test_assent_is_checked_against_the_data_as_it_is_then(taken_meanwhile, status):
    store = MemoryStore(BANK.dataset().sources)
    one, other = BANK.session(store=store), BANK.session(store=store)
    one.call("withdraw", {"amount": 30})
    confirmed(other, "withdraw", amount=taken_meanwhile)
    assert one.user("yes").status == status
    assert one.data["accounts"]["a"]["balance"] == 100 - taken_meanwhile


def test_a_later_time_stamp_is_no_reason_to_ask_again_but_a_later_price_is():
    for tool, arguments, status in ("withdraw", {"amount": 1}, "done"), ("charge", {}, "needs_confirmation"):
        session = BANK.session()
        session.call(tool, arguments)
        session.set_clock("2026-01-01T23:59:00")
        assert session.user("yes").status == status


def test_an_unshown_generated_id_that_was_taken_meanwhile_is_no_reason_to_ask_again():
    store = MemoryStore(BANK.dataset().sources)
    one, other = BANK.session(store=store), BANK.session(store=store)
    one.call("note", {"words": "mine"})
    confirmed(other, "note", words="theirs")
    assert one.user("yes").status == "done"
    assert one.data["notes"] == {"N1": "theirs", "N2": "mine"}


def reviewed_by(session, verdict):
    async def review(prepared, events):
        return verdict

    session.gate.review = review
    session.call(*CANCEL)
    return session.user("yes")


def test_a_review_can_stop_an_agreed_write(ada):
    assert reviewed_by(ada, Stopped("denied", "No.", rule="auditor")).rule == "auditor"
    assert status_of(ada, "B-1001") == "pending"


@pytest.mark.parametrize(("approved", "status"), [(True, "cancelled"), (False, "pending")])
def test_a_held_write_waits_for_the_operator_and_not_for_another_yes(ada, approved, status):
    reviewed_by(ada, Pause("Looks odd."))
    assert ada.user("yes") is None
    assert ada.call("list_orders").status == "denied"
    asyncio.run(ada.gate.resume(approved=approved))
    assert status_of(ada, "B-1001") == status
