"""Changes, questions, ratings and expired tokens on the pages, in headless Chromium."""

import pytest

from charter import Domain
from charter_dsl import compile_spec
from tests.serving.test_operator import paused
from tests.serving.test_pages import assert_only_text, browser, expect, press, send, visit  # noqa: F401
from tests.support.served import OPERATOR_TOKEN, Operator, ok

pytestmark = pytest.mark.slow


def test_an_operator_makes_a_change_and_returns_the_conversation(shop, visit, expect):  # noqa: F811
    host = shop.serve()
    ada = host.begin(customer_id="ada")
    ada.say("I want a person")
    chat, desk = visit(f"{host.url}/#{ada.token}"), visit(f"{host.url}/operator#{OPERATOR_TOKEN}")
    press(desk, ada.id[:8])
    press(desk, "Use a tool")
    desk.get_by_label("Order id").fill("B-3")
    desk.get_by_label("Reason").select_option("changed mind")
    press(desk, "Preview")
    expect(desk.locator("#refusal")).to_contain_text("cannot find B-3")
    desk.get_by_label("Order id").fill("B-1")
    desk.get_by_role("button", name="Preview").dblclick()
    expect(desk.locator(".held")).to_contain_text("Cancel order B-1")
    assert_only_text(desk)
    desk.get_by_role("button", name="Confirm change").dblclick()
    expect(chat.locator(".agent .words").last).to_contain_text("Order B-1 has been cancelled")
    desk.get_by_label("Your reply").fill("Bye")
    press(desk, "Return to agent")
    expect(desk.locator("#error")).to_contain_text("send your reply", ignore_case=True)
    desk.get_by_label("Your reply").fill("")
    press(desk, "Return to agent")
    expect(chat.locator(".agent .words").last).to_have_text("Is there anything else?")
    press(chat, "This did not help")
    expect(desk.locator(".note").last).to_have_text("Rated not helpful")
    chat.reload()
    expect(chat.get_by_role("button", name="This did not help")).to_have_attribute("aria-pressed", "true")
    assert shop.refunds() == 1


def test_the_form_takes_every_kind_of_input(shop, visit, expect):  # noqa: F811
    text = shop.domain.spec.source.text + (
        '\ntool quote "Quote." {\n input price: number\n input gift: bool\n input lines: list of Line\n'
        " input notes: map of text\n input day: optional date\n return price\n}"
    )
    shop.domain = Domain(compile_spec(text), shop.domain.path)
    host = shop.serve()
    ada = host.begin(customer_id="ada")
    ada.say("I want a person")
    desk = visit(f"{host.url}/operator#{OPERATOR_TOKEN}")
    press(desk, ada.id[:8])
    press(desk, "Use a tool")
    desk.locator("#tool").select_option("quote")
    desk.get_by_label("Price").first.fill("0.12345678901234567890")
    desk.get_by_label("Gift").select_option("No")
    desk.get_by_role("button", name="Add another").first.click()
    for label, value in {"Title": "Knots", "Price": "1.10", "Quantity": "2"}.items():
        desk.get_by_role("group", name="Lines 2").get_by_label(label).fill(value)
    desk.get_by_label("Key 1").fill("to")
    desk.get_by_label("Notes 1").fill("Ben")
    press(desk, "Look up")
    expect(desk.locator(".note.done summary").last).to_contain_text(
        'quote(price: 0.12345678901234567890, gift: false, lines: [{"title":"Knots","price":1.10,"quantity":2}], '
        'notes: {"to":"Ben"})'
    )


def test_a_decision_card_follows_the_data_and_the_customer_can_be_asked(shop, visit, expect):  # noqa: F811
    host, ada = paused(shop)
    desk = visit(f"{host.url}/operator#{OPERATOR_TOKEN}")
    press(desk, ada.id[:8])
    credit = desk.locator(".held tr", has_text="credit").locator("td")
    expect(credit).to_contain_text(["credit", "0", "10.1"])
    elsewhere = shop.serve().begin(customer_id="ada")
    elsewhere.say("I changed my mind about B-2")
    elsewhere.say("yes")
    expect(credit).to_contain_text(["credit", "10.1", "20.2"])
    send(desk, "Has it arrived?")
    expect(desk.locator(".staff .words")).to_have_text("Has it arrived?")
    assert ada.read()["status"] == "paused"
    elsewhere.say("I changed my mind about B-1")
    elsewhere.say("yes")
    expect(desk.locator(".held")).to_contain_text("Order B-1 is cancelled")
    expect(credit).to_have_count(0)


def test_an_expired_token_loses_nothing_that_was_typed(shop, visit, expect):  # noqa: F811
    host = shop.serve()
    ada = host.begin(customer_id="ada")
    ada.say("Say one")
    page = visit(f"{host.url}/#{ada.token}")
    expect(page.locator(".agent .words")).to_have_text("one")
    host.delete(f"{ada.path}/token")
    send(page, "Say two")
    expect(page.get_by_role("alert")).to_contain_text("has expired")
    page.keyboard.type(", three")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("has expired")
    page.goto(host.url + ok(host.post(f"{ada.path}/token"))["page"])
    expect(page.locator(".agent .words")).to_have_text("one")
    expect(page.get_by_role("textbox")).to_have_value("Say two, three")


@pytest.mark.parametrize(
    "draft",
    [
        "It is 4111 1111 1111 1111",
        "Sorry, I forgot: the CVV is 737",
        "It is 737",
        "4111/1111/1111/1111",
        "Sorry, I forgot: the ccv is 737",
        "No, I got it wrong, the code is 737",
    ],
)
def test_a_card_that_is_typed_stays_with_its_tab(shop, visit, expect, draft):  # noqa: F811
    host = shop.serve()
    page = visit(f"{host.url}/#{host.begin().token}")
    page.get_by_role("textbox").fill(draft)
    page.reload()
    expect(page.get_by_role("textbox")).to_have_value(draft)
    assert page.evaluate("JSON.parse(localStorage['charter.conversation']).draft") == ""


def test_a_message_sent_while_the_agent_works_is_shown_and_survives_a_reload(shop, visit, expect):  # noqa: F811
    page = visit(shop.serve(token=None).url)
    shop.clerk.free.clear()
    send(page, "Hello, I paid with 4111 1111 1111 1111")
    expect(page.get_by_role("status")).to_contain_text("working")
    send(page, "Say two")
    page.reload()
    expect(page.locator(".customer .words")).to_have_text(["Hello, I paid with [card *1111]", "Say two"])
    assert "4111" not in page.evaluate("JSON.parse(localStorage['charter.conversation']).unsent[0].text")
    shop.clerk.free.set()
    expect(page.locator(".agent .words")).to_have_text(["Is there anything else?", "two"])


def test_staffs_reply_is_there_after_the_tab_was_closed(shop, visit, expect):  # noqa: F811
    host = shop.serve()
    ada = host.begin(customer_id="ada")
    page = visit(f"{host.url}/#{ada.token}")
    send(page, "I want a person")
    expect(page.get_by_role("status")).to_contain_text("A colleague will answer")
    page.close()
    Operator(host, ada.id, OPERATOR_TOKEN).do("messages", text="Here I am")
    expect(visit(host.url).locator(".staff .words")).to_have_text("Here I am")
