"""What customers asked for and what went wrong, with no task to compare with."""

import asyncio
import json

import pytest

from charter.fama.causes import Symptom
from charter.reporting import Traffic, served_page, traffic
from charter.stores.history import History, Period, StoredConversation
from charter.study.diagnosis.asked import NO_TOOL, asked_in, outcome_of
from charter.study.diagnosis.served import case_of
from charter.trace import Trace
from charter.trace.events import Alarm, Rating, UserMessage
from tests.reporting.conftest import MARKUP, chromium  # noqa: F401
from tests.support.openai_server import FakeOpenAI
from tests.support.pages import Page
from tests.support.reader import GuidedChat
from tests.support.traffic import NOW, Reader

CANCEL = {"order_id": "B-1001", "reason": "changed mind"}


@pytest.fixture
def ada(bookshop):
    return bookshop.session(now=NOW, verified={"customer_id": "ada"})


def fates(session):
    asked = asked_in(session.gate.spec, session.trace.events)
    return outcome_of(asked, session.trace.events), [(each.tool, each.fate, each.rule) for each in asked]


def symptoms(session):
    case = case_of(session.gate.spec, session.trace)
    return [each.symptom for each in case.signs] if case else []


def note(session, event):
    asyncio.run(session.gate.record(event))


def test_each_guided_conversation_has_its_outcome(bookshop, week):
    with History(week.path) as history:
        traces = [each.trace for each in history.conversations(Period())]
    assert {outcome_of(asked_in(bookshop.spec, t.events), t.events): t.id for t in traces} == week.ids


def test_a_vague_opening_is_not_uncovered_once_an_offer_is_picked(bookshop):
    chat = GuidedChat(bookshop, Reader(), now=NOW)
    chat.say("I need help with something", "1")
    assert fates(chat.session) == ("unfinished", [("cancel_order", "open", None)])


def test_a_leading_models_requests_are_its_calls_and_what_it_declines(ada):
    ada.user("Gift wrap my order, please.")
    ada.say("I cannot do that. Is there anything else?")
    ada.user("Return B-1002.")
    ada.call("list_orders")
    for _ in range(2):
        ada.call("return_order", {"order_id": "B-1002"})
    ada.say("I cannot take it back.")
    ada.user("Cancel B-1001.")
    ada.call("cancel_order", CANCEL | {"reason": "ordered by mistake"})
    ada.user("No.")
    ada.call("cancel_order", CANCEL)
    ada.user("Yes.")
    assert fates(ada) == (
        "uncovered",
        [
            (NO_TOOL, "uncovered", None),
            ("return_order", "refused", "return_window"),
            ("cancel_order", "done", None),
        ],
    )
    words = [each.words for each in asked_in(ada.gate.spec, ada.trace.events)]
    assert words == ["Gift wrap my order, please.", "Return B-1002.", "Cancel B-1001."]


def test_what_staff_did_is_not_the_agents_work_nor_left_undone(bookshop):
    chat = GuidedChat(bookshop, Reader(), now=NOW, verified={"customer_id": "ada"})
    chat.say("Please cancel B-1001.")
    staff = chat.gate.staff
    asyncio.run(staff.take_over("Mia"))
    asyncio.run(staff.call("return_order", {"order_id": "B-1002"}, "Mia"))
    asyncio.run(staff.call("cancel_order", CANCEL, "Mia"))
    asyncio.run(staff.confirm("Mia"))
    asyncio.run(staff.hand_back("Mia"))
    assert fates(chat.session) == ("person", [("cancel_order", "by_staff", None)])
    assert symptoms(chat.session) == [Symptom.UNEXPLAINED]
    counts = Traffic("", bookshop)
    counts.add(StoredConversation(chat.gate.trace, NOW))
    assert not counts.denials


def test_the_last_thumb_counts_and_only_an_alarm_outweighs_it(ada):
    ada.user("Cancel B-1001.")
    ada.call("cancel_order", CANCEL | {"reason": "ordered by mistake"})
    ada.user("No.")
    assert symptoms(ada) == [Symptom.WRONG_TOOL]
    ada.call("cancel_order", CANCEL)
    ada.user("Yes.")
    assert symptoms(ada) == []
    note(ada, Rating(False))
    assert symptoms(ada) == [Symptom.WRONG_PICK, Symptom.UNEXPLAINED]
    note(ada, Rating(True))
    assert symptoms(ada) == []
    note(ada, Alarm(1, "assistant", "Nobody gave that.", "made_up_value", "log"))
    assert symptoms(ada) == [Symptom.INVENTED_VALUE]


def test_diagnose_gives_classes_and_votes(run, week):
    found = run("diagnose", week.path, "--json").json()
    causes = {each["source"]: each["cause"] for each in found["conversations"]}
    assert {name: causes.get(id) for name, id in week.ids.items()} == {
        "resolved": None,
        "no_request": None,
        "withdrawn": "misreading",
        "unfinished": "incomplete",
        **dict.fromkeys(["refused", "uncovered", "person"], "other"),
    }
    assert found["summary"]["votes"] and found["summary"]["causes"]["other"] == 3
    assert "5 of 7 conversations show signs of trouble" in run("diagnose", week.path).out


@pytest.mark.slow
def test_a_judge_reads_served_conversations_too(run, week):
    def answer(request):
        asks_for_the_cause = "root cause" in request["messages"][-1]["content"]
        verdict = {"cause": "other", "step": 0} if asks_for_the_cause else {"found": False}
        return json.dumps({"reason": "By the judge.", **verdict})

    with FakeOpenAI(answer) as server:
        found = run("diagnose", week.path, "--judge", "wise", "--base-url", server.url, "--json").json()
    assert [each["reason"] for each in found["conversations"]] == ["By the judge."] * 5


def test_the_report_shows_requests_outcomes_rules_and_gaps(run, week):
    assert run("report", week.path).status == 0
    page = Page.read("report.html")
    text = {id: " ".join(page.text_of(id).split()) for id in ["outcomes", "requests", "rules", "uncovered"]}
    assert "Resolved 17% 1 of the 6 with a request" in text["outcomes"]
    assert "Cancel an order cancel_order 2 1 0 0 1 0" in text["requests"]
    assert "return_window 1 1 1" in text["rules"]
    assert "Do you gift wrap birthday presents" in text["uncovered"]
    assert "Swap B-2062 for the hardback. Return a delivered order" in text["uncovered"]
    assert len(page.find("noscript")) == 7 and "This is a sample" not in page.text


def test_a_report_keeps_a_bounded_sample_and_customers_words_stay_text(bookshop, monkeypatch, tmp_path):
    monkeypatch.setattr(traffic, "MOST_PHRASES", 30)
    counts = Traffic("shop.db", bookshop)
    for number in range(100):
        session = bookshop.session()
        session.user(MARKUP if number % 2 else f"wrap {'x' * number}")
        session.say("I cannot do that.")
        counts.add(StoredConversation(session.trace, NOW))
    counts.add(StoredConversation(Trace(), NOW))
    counts.add(StoredConversation(Trace(events=[UserMessage("Hello")]), NOW))
    requests = counts.uncovered.requests.commonest(99)
    assert len(requests) <= 30 and requests[0].count == 50
    (tmp_path / "report.html").write_text(served_page(counts), encoding="utf-8")
    page = Page.read(tmp_path / "report.html")
    assert "This is a sample of 31 of the 101 conversations" in page.text and "At least" in page.text
    assert "wrap 50" in " ".join(page.text_of("uncovered").split())
    assert "It leaves out 1 conversation with no message" in page.text
    assert not page.find("img") and len(page.find("script")) == 1


@pytest.mark.slow
def test_the_page_fits_a_phone_and_its_figures_lead_to_the_conversations(run, week, chromium, tmp_path):  # noqa: F811
    run("report", week.path)
    with chromium.new_page(offline=True, viewport={"width": 360, "height": 700}) as page:
        page.goto((tmp_path / "report.html").as_uri())
        overflowing = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
        assert page.locator("html, section > .scroll").evaluate_all(overflowing) == 0
        page.locator("#rules a").click()
        [title] = page.locator("#list li:not([hidden]) .title b").all_text_contents()
        assert week.ids["refused"][:8] in title
