"""An operator's own calls meet approvals and passcodes, and guided mode goes on after staff."""

import asyncio

import pytest

from charter.agent import Agent
from charter.policy import ModelConfig, Policy
from charter.sessions.approvals import NotPermitted
from charter.trace.events import Notice, Preview
from tests.safeguards.conftest import ADA, MANAGER, balance, held, tell
from tests.support.reader import StandInReader

run = asyncio.run


@pytest.fixture
def staff(ada):
    run(ada.gate.staff.take_over("Mia"))
    return ada.gate.staff


def notices(session):
    return [each.text for each in session.trace.events if isinstance(each, Notice)]


def test_nobody_approves_their_own_change(ada, staff):
    assert run(staff.call("pay_out", {"amount": 200}, "Mia")).message == "Pay out £200.00?"
    assert run(staff.confirm("Mia")).waits_for == "manager"
    for name in "Mia", " mia ":
        with pytest.raises(NotPermitted, match="somebody else"):
            ada.decide(approved=True, by=name, roles=["manager"])
    tell(ada, "no")
    assert (balance(ada), notices(ada)) == (1000, [])
    assert ada.decide(approved=True, by="Noor", roles=["manager"]).status == "done"
    assert notices(ada) == ["A colleague has made a change for you.\n£200.00 has been paid out."]
    assert balance(ada) == 800 and ada.gate.ended


def test_the_shared_token_cannot_ask_for_an_approval(staff):
    assert run(staff.call("pay_out", {"amount": 200}, "")).rule == "approval_unavailable"


def test_a_change_that_waits_for_approval_can_be_discarded(ada, staff):
    run(staff.call("pay_out", {"amount": 200}, "Ben"))
    run(staff.confirm("Ben"))
    run(staff.discard("Ben"))
    assert (ada.gate.paused, staff.waiting, balance(ada)) == (None, [], 1000)


def test_the_customer_types_the_code_and_changed_terms_are_previewed_again(bank, store):
    ada, elsewhere = (bank.session(verified=ADA, store=store) for _ in range(2))
    staff = ada.gate.staff
    run(staff.take_over("Ben"))
    assert run(staff.call("close_account", {}, "Ben")).waits_for == "texted"
    assert "£1,000.00" in tell(ada, ada.passcode).message
    held(elsewhere, 100)
    assert ada.gate.outlook().leads_to == "question"
    assert "£900.00" in run(staff.confirm("Ben")).message and isinstance(ada.trace.events[-1], Preview)
    run(staff.confirm("Ben"))
    assert [each.id for each in store.conversations.in_state("paused")] == [ada.trace.id]
    assert ada.decide(approved=True, **MANAGER).status == "done"
    assert [each.id for each in store.conversations.in_state("ended")] == [ada.trace.id]
    assert notices(ada)[-1].endswith("Close the account.")


def test_the_outlook_has_the_present_values(bank, store):
    ada, elsewhere = (bank.session(verified=ADA, store=store) for _ in range(2))
    held(ada, 200)
    held(elsewhere, 100)
    outlook = ada.gate.outlook()
    assert (outlook.leads_to, [(e["before"], e["after"]) for e in outlook.edits]) == ("change", [(900, 700)])


class TestGuided:
    @pytest.fixture
    def agent(self, ada):
        model = StandInReader({"pay": "Pay"}, {"200": {"amount": 200}, "50": {"amount": 50}})
        return Agent(ada.gate, model, Policy(model=ModelConfig(name="stand-in", mode="guided")))

    def hand_back(self, agent):
        run(agent.gate.staff.hand_back("Mia"))
        return run(agent.proceed())

    def test_what_staff_have_done_is_not_asked_again(self, ada, agent):
        assert "Pay out £50.00?" in run(agent.reply("Please pay out £50"))
        run(ada.gate.staff.take_over("Mia"))
        run(ada.gate.staff.call("pay_out", {"amount": 50}, "Mia"))
        run(ada.gate.staff.confirm("Mia"))
        assert self.hand_back(agent).endswith("anything else I can help you with?")
        run(agent.reply("yes"))
        assert balance(ada) == 950

    def test_a_request_that_staff_only_interrupted_is_asked_afresh(self, ada, agent):
        run(agent.reply("Please pay out £50"))
        run(ada.gate.staff.ask("Are you Ada?", "Mia"))
        tell(ada, "yes")
        assert self.hand_back(agent).endswith("Pay out £50.00?") and balance(ada) == 1000
        assert "has been paid out" in run(agent.reply("yes", seen=ada.seen))

    def test_a_held_call_that_staff_dropped_stays_dropped_and_a_new_request_is_heard(self, ada, agent):
        run(agent.reply("Please pay out £200"))
        run(agent.reply("yes"))
        run(ada.gate.staff.take_over("Mia"))
        run(ada.gate.staff.ask("That is too much.", "Mia"))
        tell(ada, "Then pay out £50")
        assert self.hand_back(agent).endswith("Pay out £50.00?")
        assert run(agent.reply("yes", seen=ada.seen)).endswith("anything else I can help you with?")
        assert balance(ada) == 950
