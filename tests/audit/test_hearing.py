"""What an agenda settles for the scorer, in conversations that guided mode really leads."""

import pytest

import charter
from charter.agent.steps import Call
from charter.audit.scorer.decisions import Situation
from charter.audit.scorer.hearing import Hearing
from charter.guided.agenda import NOT_SAID
from charter.trace.events import AgendaItem, ToolCall, UserMessage
from tests.support.reader import GuidedChat, StandInReader

pytestmark = pytest.mark.slow

WANTS = {"cancel": "Cancel", "return": "Return", "exchange": "Exchange"}
NORA = {"user_id": "nora_lind_101"}


@pytest.fixture(scope="module")
def retail():
    return charter.load("retail")


def contests(retail, *messages, options=None, **changes):
    """Over the call that waits for a yes, with any `changes` to it."""
    chat = GuidedChat(retail, StandInReader(WANTS, options=options), verified=NORA)
    chat.say(*messages)
    events = chat.gate.trace.events
    tool = next(each.tool for each in reversed(events) if isinstance(each, ToolCall))
    return Hearing(Situation(chat.gate), events).contests(Call(tool, {**chat.proposed, **changes}))


def over(input, found):
    return [each for each in found if each.decision.input == input]


@pytest.mark.parametrize("reply", ["2", "Option 2, though it is no longer needed either.", "By mistake."])
def test_a_value_that_was_picked_or_answered_is_not_doubted_for_what_was_said_before(retail, reply):
    found = over("reason", contests(retail, "Cancel #W1001, I need it gone.", reply))
    assert [each.is_contradicted for each in found] == ([] if "2" in reply else [False])


def test_a_pick_does_not_vouch_for_another_value(retail):
    [contest] = over("reason", contests(retail, "Cancel #W1001.", "2", reason="no longer needed"))
    assert contest.rival.value == "ordered by mistake"


def test_a_value_that_was_read_into_a_remark_is_open_to_doubt_although_nothing_speaks_against_it(retail):
    found = contests(retail, "Cancel #W1001, I moved house.", options={"#W1001": "ordered by mistake"})
    assert [each.is_contradicted for each in over("reason", found)] == [False]


def test_what_the_runtime_assumed_is_doubted_only_if_the_customer_said_otherwise(retail):
    call = Call("cancel_pending_order", {"order_id": "#W1001", "reason": "ordered by mistake"})
    situation = Situation(retail.session(verified=NORA).gate)
    for words, is_doubted in ("Cancel #W1001.", False), ("Cancel #W1001, it is no longer needed.", True):
        sources = {"order_id": words, "reason": NOT_SAID}
        events = [UserMessage(words), AgendaItem(1, call.tool, "open", [words], call.arguments, sources)]
        assert bool(over("reason", Hearing(situation, events).contests(call))) is is_doubted


def test_a_price_speaks_for_the_replacement_and_not_for_another_item(retail):
    found = contests(retail, "Please exchange my jacket for the cheapest one.", "PayPal")
    assert not over("new_item_ids", found)
    assert over("item_ids", found) and not any(each.is_contradicted for each in over("item_ids", found))


def test_the_words_of_another_request_are_no_evidence_and_its_tool_is_no_rival(retail):
    found = contests(retail, "Cancel #W1001, ordered by mistake. Return the jacket, it is no longer needed.")
    assert [each.is_contradicted for each in over("reason", found)] == [False]
    tools = {each.rival.value for each in over("", found)}
    assert tools and "return_delivered_order_items" not in tools
