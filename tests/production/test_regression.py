"""A served conversation becomes a task."""

import asyncio
import re
from itertools import count
from pathlib import Path

import pytest

import charter
from charter.base.errors import InputError
from charter.evaluation import Settings, evaluate, load_tasks
from charter.evaluation.keys import answer_key
from charter.evaluation.tasks import Task
from charter.evaluation.tasks.writing import append_task
from charter.models.pool import ModelPool
from charter.policy import ModelConfig, Policy
from charter.serving.access import Access
from charter.serving.app import create_app
from charter.serving.settings import Settings as Serving
from charter.study.regression import drafting
from charter.study.regression.disguise import Disguise
from tests.privacy.conftest import IDA
from tests.reporting.conftest import apart
from tests.support.pages import Page
from tests.support.reader import GuidedChat, StandInReader
from tests.support.served import HOST_TOKEN, OPERATOR_TOKEN, Client, in_thread, ok
from tests.support.specs import domain_of
from tests.support.traffic import LATE_RETURN, LONGER_WINDOW, NOW, Reader, changed

GUIDED = Policy(model=ModelConfig(name=Reader.name, mode="guided"))
ASK = Task(id="new", instruction="Ask.")


@pytest.fixture(autouse=True)
def fixed_draws(monkeypatch):
    """A conversation's id seeds them, and by chance a made-up number can equal a real one that a test looks for."""
    numbers = count()
    monkeypatch.setattr(drafting, "Disguise", lambda spec, seed: Disguise(spec, str(next(numbers))))


def passes(domain, task, folder, model=None):
    work = evaluate(domain, GUIDED, [task], Path(folder), Settings(), models=ModelPool(model or Reader()))
    [trial] = apart(asyncio.run, work).trials
    return trial.result.passed


def words_in(text):
    return set(re.findall(r"[^\W_]+", text.lower()))


@pytest.mark.slow
def test_from_a_served_failure_to_a_task_that_fails_before_the_fix_and_passes_after(run, spec, location):
    domain, data = charter.load(spec), spec.with_name("data")
    settings = Serving(
        store=location, data=data, now=NOW, access=Access(token=HOST_TOKEN), operator_token=OPERATOR_TOKEN
    )
    with (
        in_thread(create_app(domain, GUIDED, settings, models=[Reader()])) as url,
        Client(url, HOST_TOKEN) as host,
    ):
        happy, unhappy = host.begin(), host.begin()
        happy.say("I am elif.kaya@example.net. Cancel B-2031, I changed my mind.")
        happy.say("yes")
        unhappy.say(*LATE_RETURN)
        ok(unhappy.post("rating", helpful=False))

        assert run("report", location, "--domain", spec).status == 0
        assert "return_window" in Page.read("report.html").text_of("rules")
        [failure] = run("diagnose", location, "--domain", spec, "--json").json()["conversations"]
        assert run("task", spec, failure["source"], "--store", location, "--id", "late").status == 0

        task = load_tasks(spec.with_name("tasks.yaml"))[-1]
        assert not passes(domain, task, "before")
        assert passes(changed(spec, LONGER_WINDOW), task, "after")
        [different] = run("replay", spec, location, "--json").json()["conversations"]
        assert different["source"] == unhappy.id


def test_a_task_holds_its_records_and_none_of_the_customers_values(run, week, spec):
    before = spec.with_name("tasks.yaml").read_text()
    result = run("task", spec, week.ids["refused"][:8], "--store", week.path, "--split", "development")
    assert "return_window refused return_order, and the task expects it to go through" in result.out
    text = spec.with_name("tasks.yaml").read_text()
    assert text.startswith(before) and not words_in(text.removeprefix(before)) & {"ada", "moreno"}
    for file in spec.with_name("data").iterdir():
        file.write_text("{}")
    task = load_tasks(spec.with_name("tasks.yaml"), split="development")[-1]
    assert passes(changed(spec, LONGER_WINDOW), task, "run")


@pytest.mark.parametrize(
    ("outcome", "options", "message"),
    [
        ("resolved", [], "would expect just what happened"),
        ("person", [], "would expect just what happened"),
        ("uncovered", [], 'does not show what "Do you gift wrap birthday presents" needed'),
        ("withdrawn", [], "does not show what"),
        ("unfinished", [], """add --call 'cancel_order {"order_id": "...", "reason": "..."}'"""),
        ("unfinished", ["--call", "cancel_order B-1"], "write --call as a tool and its inputs in JSON"),
        ("refused", ["--call", 'return_order {"order_id": "B-9"}'], "cannot be made even without the rules"),
        ("refused", ["--call", "return_order", "--expect", "nothing"], "--expect nothing rules out"),
        ("refused", ["--tasks", "tasks.json"], "only to a YAML file"),
    ],
)
def test_an_ending_that_cannot_be_told_is_asked_for(run, week, outcome, options, message):
    result = run("task", "bookshop", week.ids[outcome], "--store", week.path, "--tasks", "t.yaml", *options)
    assert result.status == 2 and message in result.err and not list(Path().iterdir())


@pytest.mark.parametrize(
    ("outcome", "options", "passed"),
    [
        ("resolved", ["--expect", "same"], True),
        ("refused", ["--expect", "same"], True),
        ("person", ["--expect", "same"], True),
        ("refused", ["--expect", "handoff"], False),
        ("uncovered", ["--output", "gift wrap costs"], False),
        ("withdrawn", ["--expect", "nothing"], True),
        ("withdrawn", ["--call", 'swap_order {"order_id": "B-2062"}'], False),
    ],
)
def test_an_option_gives_the_ending(run, week, bookshop, outcome, options, passed):
    assert (
        run("task", "bookshop", week.ids[outcome], "--store", week.path, "--tasks", "t.yaml", *options).status
        == 0
    )
    assert passes(bookshop, *load_tasks(Path("t.yaml")), "run") == passed


@pytest.mark.slow
def test_nested_records_and_typed_addresses_are_replaced_alike_everywhere(run):
    retail = charter.load("retail")
    address = {"address1": "9 Quarry Road", "address2": "", "city": "Bend", "state": "OR", "zip": "97701"}
    with retail.open("s.db") as store:
        session = retail.session(store=store)
        session.user(
            "NORA LIND here, 97205, 48 alder way. Send #W1001 to my sister Beatriz at 9 Quarry Road, Bend 97701, "
            "tel +1 (555) 010-4477, bea@mail.test"
        )
        session.call("find_user_id_by_name_zip", {"first_name": "Nora", "last_name": "Lind", "zip": "97205"})
        session.call("get_order_details", {"order_id": "#W1001"})
        arguments = {"order_id": "#W1001", "country": "USA", **address}
        assert session.call("modify_pending_order_address", arguments).status == "needs_confirmation"
        chat = GuidedChat(
            retail, StandInReader({"return": "Return"}), store=store, verified={"user_id": "nora_lind_101"}
        )
        chat.say("I want to return everything in #W1002 but the jacket.", "The gift card.")
    for trace in session.trace, chat.gate.trace:
        assert run("task", "retail", trace.id, "--store", "s.db", "--tasks", "t.yaml").status == 0
    real = "nora lind 101 alder portland 97205 4417 beatriz quarry bend 97701 555 4477 bea"
    text = Path("t.yaml").read_text()
    assert not words_in(text) & words_in(real) and "gift_card_11" not in text
    moving, returning = load_tasks(Path("t.yaml"))
    [user], (sign_in, change) = moving.given["users"].values(), moving.expect.calls
    assert sign_in.arguments == {**user["name"], "zip": user["address"]["zip"]}
    say = moving.customer.requests[0].say
    assert all(change.arguments[name] in say for name in ["order_id", "address1", "city", "zip"])
    assert passes(retail, returning, "run", StandInReader({"return": "Return"}))


def test_masked_values_become_valid_ones_that_are_made_up(run):
    wallet = charter.load(Path(__file__).parents[1] / "privacy" / "wallet.charter")
    with wallet.open("s.db") as store:
        session = wallet.session(store=store, verified={"traveller_id": "ida"})
        session.user("My passport is AB1234567. Put 20 on it from 4111 1111 1111 1111.")
        assert session.call("top_up", {"card": "[card *1111]", "amount": 20}).status == "needs_confirmation"
    result = run("task", wallet.path, session.trace.id, "--store", "s.db", "--tasks", "t.yaml")
    assert result.status == 0, result.err
    [task] = load_tasks(Path("t.yaml"))
    [(_, top_up)], [traveller] = task.expect.calls, task.given["travellers"].values()
    assert (
        task.customer.requests[0].say
        == f"My passport is {traveller['passport']}. Put 20 on it from {top_up['card']}."
    )
    assert top_up["card"].isdigit() and not top_up["card"].endswith("1111")


def test_a_task_passes_where_a_body_asks_what_was_said_and_the_question_has_another_verb(run):
    wallet = charter.load(Path(__file__).parents[1] / "privacy" / "wallet.charter")
    reader = StandInReader({"top up": "Top up"}, {"20": {"amount": 20}})
    with wallet.open("s.db") as store:
        chat = GuidedChat(wallet, reader, store=store)
        chat.say("Please top up.", "AB1234567", "4111 1111 1111 1111", "20", "yes")
    options = "--store", "s.db", "--tasks", "t.yaml", "--expect", "same"
    result = run("task", wallet.path, chat.session.trace.id, *options)
    assert result.status == 0, result.err
    assert passes(wallet, *load_tasks(Path("t.yaml")), "run", reader)


def test_an_expected_call_can_rest_on_the_script_and_on_a_lookup():
    domain = domain_of("""
        data open: bool = false
        tool look "." { return open }
        tool unlock "." { input day: date  input codes: list of text
          require said(day) and said(codes) and said("sesame") and called look()
          set open = true }
    """)
    calls = [{"look": {}}, {"unlock": {"day": "2026-05-01", "codes": ["A-1", "B 2"]}}]
    task = {"id": "a", "customer": {"requests": [{"say": "Open, sesame"}]}, "expect": {"calls": calls}}
    key = answer_key(domain, domain.dataset(), Task.from_mapping(task), NOW)
    assert (key.skipped, len(key.changes)) == ([], 1)


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("my name is zoltan fekete and i need to cancel", "zoltan fekete"),
        ("hi im priya, cancel my order", "priya"),
        ("I’m o'neil-smith. please help", "o neil smith"),
        ("Darnell here. My wife keisha ordered it", "darnell keisha"),
        ("this is mrs. okafor", "okafor"),
        ("ich heiße jörg von hahn", "jörg hahn"),
        ("me llamo iñaki y quiero cancelar", "iñaki"),
        ("je m'appelle léa", "léa"),
        ("我叫王小明，请取消", "王小明"),
        ("I am unhappy, I'm moving house and this is urgent. I am disappointed. It is not here.", ""),
        ("my name is on the order", ""),
        ("i am mohammed", "mohammed"),
        ("I am a gold customer, and I am returning B-1001. This is the order. I am sorry.", ""),
    ],
)
def test_a_name_is_known_by_the_words_that_introduce_it(bookshop, words, names):
    disguise = Disguise(bookshop.spec, "seed")
    disguise.keep("B-1001")
    disguise.hide_strangers(words)
    shown = disguise.apply(words)
    gone = words_in(words) - words_in(shown)
    assert not words_in(names) & words_in(shown) and "王小明" not in shown
    assert gone <= words_in(names) | {"我叫王小明"}


def test_a_name_is_known_by_being_an_input_or_by_another_message(run):
    wallet = charter.load(Path(__file__).parents[1] / "privacy" / "wallet.charter")
    with wallet.open("s.db") as store:
        chat = GuidedChat(wallet, StandInReader({"note": "Leave a note"}), store=store, verified=IDA)
        chat.say("hello, i am darnell", "Darnell wants to leave a note.", "zoltan fekete")
    result = run("task", wallet.path, chat.session.trace.id, "--store", "s.db", "--tasks", "t.yaml")
    assert "wants to leave a note" in result.out
    assert not words_in(result.out) & {"darnell", "zoltan", "fekete"}


def test_people_are_found_with_no_session_and_under_any_field_name(run, tmp_path):
    (spec := tmp_path / "clinic.charter").write_text("""domain clinic
        data patients: map of { rufname: text, wohnort: text, member_number: int } = {}
        data visits: map of { patient: key of patients, notiz: text, open: bool } = {}
        tool close_visit "Close a visit." { input id: key of visits
          set visits[id].open = false }
    """)
    domain = charter.load(spec)
    patients = {"p-77": {"rufname": "Ilse", "wohnort": "Kassel", "member_number": 424242}}
    visits = {"V-1": {"patient": "p-77", "notiz": "kommt mit Jorge", "open": True}}
    with domain.open("s.db", {"patients": patients, "visits": visits}) as store:
        session = domain.session(store=store, now=NOW)
        session.user("ilse aus kassel hier, 424242. Close V-1.")
        session.call("close_visit", {"id": "V-1"})
    assert run("task", spec, session.trace.id, "--store", "s.db", "--id", "one").status == 0
    assert not words_in(Path("tasks.yaml").read_text()) & {"77", "ilse", "kassel", "424242", "jorge"}


@pytest.mark.parametrize(
    ("value", "extent", "written"),
    [
        ("+44 7700 900123", "id", "call 447700900123 or 7700-900-123"),
        ("555.01.34", "id", "555.01.34"),
        ("Zoë O'Neil-Smith", "name", "ZOË here, zoë o neil smith"),
        ("王小明", "name", "我是王小明啊"),
        ("cust_8841", "id", "I am cust-8841, number 8841"),
    ],
)
def test_a_value_is_found_however_it_is_written(bookshop, value, extent, written):
    disguise = Disguise(bookshop.spec, "seed")
    disguise.hide(value, extent)
    disguise.hide_strangers(written)
    shown = disguise.apply(f"{written}; B-1001 cost 10.50 on 2026-04-15")
    assert not [each for each in words_in(value) if each in shown.lower() and len(each) > 2]
    assert shown.endswith("; B-1001 cost 10.50 on 2026-04-15")


def test_a_birthday_keeps_only_its_year(bookshop):
    disguise = Disguise(bookshop.spec, "seed")
    disguise.hide_birthday("1980-05-03")
    shown = {disguise.apply(each) for each in ["1980-05-03", "3rd of May 1980", "May 3, 1980", "03/05/1980"]}
    assert len(shown) == 1 and re.fullmatch(r"1980-06-\d\d", *shown)


@pytest.mark.parametrize(
    ("head", "tail"),
    [
        ("# Ours\ntasks:\n  # first\n  - {id: a, instruction: Ask.}  # why\n", ""),
        (
            "\ufefftasks:\r\n- id: a\r\n  instruction: |\r\n    Ask.\r\n",
            "\r\n# The clock\r\nnow: 2026-04-15\r\n",
        ),
        ("tasks:\n    -   id: a\n        instruction: Ask.\n# the end", ""),
    ],
)
def test_appending_leaves_every_other_character_alone(tmp_path, head, tail):
    (path := tmp_path / "t.yaml").write_bytes((head + tail).encode())
    append_task(path, ASK)
    text = path.read_bytes().decode()
    assert text.startswith(head) and text.endswith(tail) and text.count("\r\n") in (0, text.count("\n"))
    assert [each.id for each in load_tasks(path)] == ["a", "new"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tasks: [{id: a, instruction: Ask.}]\n", "without harm"),
        ("tasks:\n- {id: new, instruction: Hm.}", "already"),
    ],
)
def test_a_file_that_cannot_take_the_task_is_left_alone(tmp_path, text, message):
    (path := tmp_path / "t.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        append_task(path, ASK)
    assert path.read_text() == text
