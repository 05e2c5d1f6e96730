"""No message or draft is lost on the pages, in headless Chromium."""

import pytest

from tests.serving.test_pages import browser, expect, press, send, visit  # noqa: F401
from tests.support.served import OPERATOR_TOKEN, bearer, ok

pytestmark = pytest.mark.slow


@pytest.fixture
def handed_over(shop):
    host = shop.serve()
    customers = [host.begin(customer_id=id) for id in ("ada", "ben")]
    for each in customers:
        each.say("I want a person")
    return host, *customers


def test_a_closed_tab_and_a_link_to_a_section_keep_the_conversation(shop, visit, expect):  # noqa: F811
    url = shop.serve(token=None).url
    page = visit(url)
    send(page, "Say one")
    expect(page.locator(".agent .words")).to_have_text("one")
    page.close()
    page = visit(f"{url}/#opening-hours")
    expect(page.locator(".agent .words")).to_have_text("one")
    press(page, "New conversation")
    expect(page.locator("#welcome")).to_be_visible()
    expect(visit(url).locator("#welcome")).to_be_visible()


def test_a_customer_who_came_by_a_link_can_sign_out(handed_over, visit, expect):  # noqa: F811
    host, ada, _ = handed_over
    page = visit(f"{host.url}/#{ada.token}")
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Sign out")
    expect(page.locator("#welcome")).to_be_visible()
    assert ada.token not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_messages_that_cannot_be_sent_yet_are_shown_and_survive_a_reload(shop, visit, expect):  # noqa: F811
    page = visit(shop.serve(token=None).url)
    page.route("**/v1/**", lambda route: route.abort())
    send(page, "Say one")
    send(page, "Say two")
    page.reload()
    expect(page.locator("#unsent .words")).to_have_text(["Say one", "Say two"])
    page.unroute("**/v1/**")
    expect(page.locator("#log .words")).to_have_text(["Say one", "one", "Say two", "two"])
    expect(page.locator("#unsent .words")).to_have_count(0)


def test_an_open_page_finishes_a_turn_whose_worker_died(shop, visit, expect):  # noqa: F811
    host = shop.serve()
    customer = host.begin(customer_id="ada")
    page = visit(host.url)
    idle = f"data: {host.get(customer.path).text}\n\n"
    page.route("**/events?*", lambda route: route.fulfill(body=idle))
    with page.expect_response("**/events?*"):
        page.goto(f"{host.url}/#{customer.token}")
    with shop.domain.open(shop.store) as store:
        shop.domain.resume(store, customer.id).user("Say one")
    page.unroute("**/events?*")
    expect(page.locator(".agent .words")).to_have_text("one")


def test_leaving_a_conversation_that_staff_will_answer_is_asked_about(shop, visit, expect):  # noqa: F811
    page = visit(shop.serve(token=None).url)
    send(page, "I want a person")
    expect(page.get_by_role("status")).to_contain_text("A colleague will answer")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    press(page, "New conversation")
    page.reload()
    expect(page.locator(".customer .words")).to_have_text("I want a person")
    assert len(asked) == 1


def test_a_phone_can_type_a_second_line(shop, browser, expect):  # noqa: F811
    with browser.new_context(has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(shop.serve(token=None).url)
        send(page, "Say one")
        page.keyboard.type("two")
        press(page, "Send")
        expect(page.locator(".agent .words")).to_have_text("one\ntwo")


def test_an_operator_keeps_drafts_and_their_place(handed_over, visit, expect):  # noqa: F811
    host, ada, ben = handed_over
    desk = visit(f"{host.url}/operator#{OPERATOR_TOKEN}")
    entry = desk.locator(".entry", has_text=ada.id[:8])
    expect(entry.locator("span")).to_contain_text(["ada", "I want a person", "Not answered"])
    entry.click()
    reply = desk.get_by_label("Your reply")
    reply.fill("Dear Ada")
    desk.go_back()
    press(desk, ben.id[:8])
    expect(reply).to_have_value("")
    press(desk, "Back")
    entry.click()
    desk.reload()
    expect(reply).to_have_value("Dear Ada")
    press(desk, "Close")
    expect(desk.get_by_role("alert")).to_contain_text("before closing")
    reply.press("Enter")
    desk.keyboard.type("And also")
    expect(desk.locator(".staff .words")).to_have_text("Dear Ada")
    expect(reply).to_have_value("And also")
    expect(entry).to_contain_text("Answered")


def test_closing_waits_for_an_unread_message_and_can_be_undone(handed_over, visit, expect):  # noqa: F811
    host, ada, _ = handed_over
    case, staff = f"/v1/operator/conversations/{ada.id}", bearer(OPERATOR_TOKEN)
    desk = visit(f"{host.url}/operator#{OPERATOR_TOKEN}")
    frozen = host.get(case, headers=staff).text
    desk.route(f"**{case}?*", lambda route: route.fulfill(body=frozen))
    press(desk, ada.id[:8])
    ada.say("One more thing")
    press(desk, "Close")
    expect(desk.get_by_role("alert")).to_contain_text("has written again")
    desk.unroute(f"**{case}?*")
    expect(desk.locator(".customer .words").last).to_have_text("One more thing")
    press(desk, "Close")
    press(desk, "Reopen")
    expect(desk.get_by_label("Your reply")).to_be_visible()
    assert ok(host.get(case, headers=staff))["status"] == ada.say("Thank you")["status"] == "ended"
