"""Both pages in headless Chromium."""

import os
import shutil

import pytest

from tests.support.served import OPERATOR_TOKEN

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b> &amp;'


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def visit(browser, shop):
    errors = []
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:

        def open_page(url):
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(url)
            return page

        yield open_page
    assert not errors


def send(page, text):
    page.get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name).click()


def assert_only_text(page):
    assert page.locator("body img, body script, body b").count() == 0
    assert page.evaluate(
        "[...document.querySelectorAll('html, #scroll')].every(e => e.scrollWidth <= e.clientWidth)"
    )


def test_a_customer_confirms_and_declines(shop, visit, expect):
    page = visit(shop.serve(token=None).url)
    send(page, f"Say {MARKUP}{'W' * 80}")
    expect(page.locator(".agent .words")).to_have_text(f"{MARKUP}{'W' * 80}")
    expect(page.locator(".customer .words")).to_contain_text(MARKUP)
    assert_only_text(page)
    send(page, "I am ada@example.com and I changed my mind about B-1 and B-2")
    expect(page.locator(".card")).to_contain_text("Cancel order B-1")
    page.reload()
    page.get_by_role("button", name="Confirm").dblclick()
    expect(page.locator(".card").nth(1)).to_contain_text("Cancel order B-2")
    press(page, "Decline")
    expect(page.locator(".outcome")).to_have_text(["Done", "Not done"])
    expect(page.locator(".card button")).to_have_count(0)
    assert shop.refunds() == 1
    press(page, "New conversation")
    expect(page.locator(".card")).to_have_count(0)


def test_the_button_of_a_stale_page_does_nothing(shop, visit, expect):
    host = shop.serve()
    customer = host.begin(customer_id="ada")
    customer.say("I changed my mind about B-1 and B-2")
    page = visit(host.url)
    send(page, "Hello")
    expect(page.get_by_role("alert")).to_contain_text("by the link")
    frozen = f"data: {host.get(customer.path).text}\n\n"
    page.route("**/events?*", lambda route: route.fulfill(body=frozen))
    page.goto(host.url + "/#" + customer.token)
    expect(page.locator(".card")).to_contain_text("B-1")
    assert customer.token not in page.url
    expect(page.get_by_role("button", name="New conversation")).to_be_hidden()
    customer.say("no")
    press(page, "Confirm")
    expect(page.get_by_role("alert")).to_contain_text("no longer open")
    assert shop.refunds() == 0 and customer.read()["question"]


def test_an_operator_approves_rejects_and_takes_over(shop, visit, expect):
    host = shop.serve_audited("pause", MARKUP)
    customer = host.begin(customer_id="ada")
    customer.say(f"Say {MARKUP}")
    customer.say("I changed my mind about B-1 and B-2")
    chat, desk = visit(f"{host.url}/#{customer.token}"), visit(f"{host.url}/operator")
    send(desk, customer.token)
    expect(desk.get_by_role("alert")).to_contain_text("not the operators' token")
    send(desk, OPERATOR_TOKEN)
    press(chat, "Confirm")
    press(desk, customer.id[:8])
    expect(desk.locator(".held")).to_contain_text(MARKUP)
    expect(desk.locator(".held tr", has_text="credit")).to_contain_text("10.1")
    expect(desk.locator(".agent .words").first).to_have_text(MARKUP)
    assert_only_text(desk)
    press(desk, "Approve")
    expect(chat.locator(".outcome")).to_have_text(["Done"])
    press(chat, "Confirm")
    expect(desk.locator(".held")).to_contain_text("B-2")
    press(desk, "Reject")
    expect(chat.locator(".outcome")).to_have_text(["Done", "Not done"])
    press(desk, "Take over")
    send(desk, MARKUP)
    expect(chat.locator(".staff .words")).to_have_text(MARKUP)
    assert_only_text(chat)
    send(chat, "Thank you")
    expect(desk.locator(".customer .words").last).to_have_text("Thank you")
    press(desk, "Close")
    expect(chat.get_by_role("textbox")).to_be_disabled()
    assert shop.refunds() == 1
