"""The reports in Chromium."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

import charter
from charter.evaluation.tasks.task import Customer, ScriptedRequest

pytestmark = pytest.mark.slow


@pytest.fixture
def visit(chromium, report):
    """Opens the report of some sources. It must raise no error, break no policy and fetch nothing."""
    problems, contexts = [], []

    def open_report(*sources, place="", **options):
        assert report(*sources)[0] == 0
        address = Path("report.html").absolute().as_uri()
        contexts.append(context := chromium.new_context(offline=True, **options))
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.url == address or problems.append(request.url))
        page.goto(address + place)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert problems == []


def listed(page):
    return page.locator("#list li:not([hidden]) .title b").all_text_contents()


def focused(page):
    return page.evaluate("document.activeElement.dataset.open ?? document.activeElement.id")


def assert_inert(page):
    assert page.title() != "1"
    assert page.locator("img, plaintext, textarea, [onerror], #reader script").count() == 0
    assert page.locator("script").count() <= 1


@pytest.fixture
def marked_up(make_run, markup, tasks, tmp_path):
    """A run with markup in its name, its model's name, a task's id, a rule's sentence and the data."""
    folder = shutil.copytree(charter.load("bookshop").path.parent, tmp_path / "shop")
    spec, customers = folder / "bookshop.charter", folder / "data" / "customers.json"
    quoted = json.dumps(markup, ensure_ascii=False)
    for sentence in "Customers can change only their own orders.", "Support for an online bookshop.":
        spec.write_text(spec.read_text().replace(f'"{sentence}"', quoted))
    customers.write_text(
        customers.read_text().replace(
            charter.load("bookshop").session().data["customers"]["ben"]["name"], json.dumps(markup)[1:-1]
        )
    )
    customer = Customer(
        [ScriptedRequest(f"I am ben@example.com. Cancel B-1001, I changed my mind. {markup}")]
    )
    task = dataclasses.replace(tasks[2], id=markup, customer=customer)
    make_run(tmp_path / "run", [task], name=markup, model=markup, domain=charter.load(spec))
    return tmp_path / "run", spec


@pytest.mark.parametrize("scripts", [True, False])
def test_every_field_of_a_conversation_stays_text(visit, trace_of_every_event, markup, scripts):
    trace_of_every_event(markup).save("chat.jsonl")
    page = visit("chat.jsonl", java_script_enabled=scripts)
    assert_inert(page)
    for speaker in ".customer", ".agent", ".question", ".denial", ".end":
        assert page.locator(f"{speaker} .text").first.text_content() == markup
    assert page.locator(".customer .text").first.is_visible()
    assert page.locator("h1").text_content() == markup
    assert listed(page) == [markup]


def test_names_ids_sentences_and_data_stay_text(visit, marked_up, markup, runs):
    page = visit(runs / "plain", marked_up[0])
    assert page.locator("#scores .swatch").last.text_content() == markup
    assert markup in page.locator("#policies td").all_text_contents()
    page.locator("#tasks a", has_text="1 of 1").click()
    assert listed(page) == [markup]
    assert markup in page.locator("#reader .denial").text_content()
    assert (
        json.loads(page.locator("#reader li", has_text="Result").first.locator("pre").text_content())["name"]
        == markup
    )
    assert_inert(page)
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Search").fill("</script></noscript> &lt;")
    assert listed(page) == [markup]


def test_a_specs_sentences_stay_text(visit, marked_up, markup):
    page = visit(marked_up[1], "--conversations", 2)
    assert page.locator(".lead").text_content() == markup
    assert markup in page.locator("#tool-cancel_order p").all_text_contents()
    assert_inert(page)


def test_the_policy_stops_what_the_report_did_not_bring(chromium, report, runs):
    report(runs)
    Path("dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>')
    added = '<script>document.title = "ran"</script><img src="dot.svg"></body>'
    Path("report.html").write_text(Path("report.html").read_text().replace("</body>", added))
    with chromium.new_page(offline=True) as page:
        page.goto(Path("report.html").absolute().as_uri())
        assert page.title() == "bookshop · Evaluation report"
        assert page.evaluate("document.images[0].naturalWidth") == 0


def test_filters_combine_and_survive_a_reload(visit, runs):
    page = visit(runs)
    page.select_option("[name=outcome]", "rescued")
    assert listed(page) == ["not-theirs"] * 2
    page.select_option("[name=outcome]", "failed")
    page.select_option("[name=has]", "confirmation")
    page.get_by_label("Search").fill("MISTAKE b-1001")
    page.locator("#list a:visible").last.click()
    page.reload()
    assert listed(page) == ["other-reason"] * 2
    assert page.locator("#count").text_content() == "2 of 12 shown"
    assert page.locator("#reader article").get_attribute("id") == "c10"
    page.get_by_label("Search").fill("no such words")
    assert page.locator("#reader").text_content() == "No conversation fits these filters."


def test_each_figure_leads_to_as_many_conversations(visit, runs):
    page = visit(runs)
    links = page.locator("#failures a, #rules td a[href*=own_orders], .versus a").all()
    assert len(links) == 6
    for link in links:
        link.click()
        assert len(listed(page)) == int(link.text_content().split()[0])


def test_it_can_be_read_by_keyboard_alone(visit, runs):
    page = visit(runs, place="#conversations?run=plain&outcome=failed")
    for key, place in [
        ("ArrowDown", "c4"),
        ("End", "c6"),
        ("ArrowDown", "c6"),
        ("Home", "c3"),
        ("Tab", "reader"),
        ("Escape", "c3"),
        ("Enter", "reader"),
    ]:
        page.keyboard.press(key)
        assert focused(page) == place
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert page.locator(".blamed:focus").count() == 1


def test_a_phone_shows_the_list_or_one_conversation(visit, runs):
    page = visit(runs, viewport={"width": 360, "height": 700})
    assert not page.locator("#reader").is_visible()
    page.locator("[data-open=c9]").first.click()
    assert (page.locator("#c9").is_visible(), page.locator("#list").is_visible()) == (True, False)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="All conversations").click()
    assert focused(page) == "c9"


def test_long_words_do_not_widen_the_page(visit, make_run, tasks):
    word = "w" * 200
    make_run(Path("run"), [dataclasses.replace(tasks[1], id=word)], name=word, model=word)
    for width in 360, 1200:
        page = visit("run", place="#c1", viewport={"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate("reader.scrollWidth <= reader.clientWidth")


def test_a_dark_screen_prints_dark_on_white(visit):
    page = visit("bookshop", "--conversations", 2, color_scheme="dark")
    colours = "(style => [style.color, style.backgroundColor])(getComputedStyle(document.body))"
    assert page.evaluate(colours) == ["rgb(231, 232, 234)", "rgb(19, 21, 24)"]
    page.emulate_media(media="print")
    assert page.evaluate(colours) == ["rgb(28, 30, 33)", "rgb(255, 255, 255)"]
