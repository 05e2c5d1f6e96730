"""A changed spec is tried on stored conversations, with the data as it was."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import charter
from charter.replay.departures import departures
from charter.stores import watching
from charter.stores.feeds import ValueFeed
from charter.stores.history import History, Period
from charter.trace.events import Screened
from charter_dsl import compile_spec
from tests.safeguards.conftest import ADA, MANAGER, SPEC, held, tell
from tests.services.conftest import shop, variant  # noqa: F401
from tests.support.specs import domain_of
from tests.support.traffic import LONGER_WINDOW, NOW, changed, converse

CANCEL = {"order_id": "B-1001", "reason": "changed mind"}


def edited(domain, *replacements, extra=""):
    text = domain.spec.source.text
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return charter.Domain(compile_spec(text + extra, "changed.charter"), domain.path)


def replayed(domain, location):
    """For each conversation, the kind, tool and rule of each departure."""
    with History(str(location)) as history:
        found = [departures(domain, each) for each in history.conversations(Period(), with_reads=True)]
    return [[(each.kind, each.tool, each.rule) for each in listed] for listed in found]


def rule(condition, tool="cancel_order"):
    return f'\nrule added "A new rule." {{\n on {tool}\n {condition}\n}}\n'


def test_each_conversation_meets_the_data_and_the_clock_of_its_own_steps(bookshop, location):
    with bookshop.open(location) as store:
        first, second = (bookshop.session(store=store, now=NOW, verified=ADA) for _ in range(2))
        second.call("list_orders")
        first.call("cancel_order", CANCEL)
        tell(first, "yes")
        assert second.call("cancel_order", CANCEL).rule == "cancel_pending_only"
        second.set_clock("2026-03-20T12:00:00")
        second.call("return_order", {"order_id": "B-1002"})
        assert tell(second, "yes").status == "done"
        gold = ValueFeed(bookshop.spec, "customers", "data", {"ada": {"tier": "gold", "credit": 0}})
        store.amend(bookshop.starts(), [gold], update=True)
        before = store.export()

        assert replayed(bookshop, location) == [[], []]
        poor = edited(
            bookshop,
            extra=rule("require customers[session.customer_id].credit > 10", "cancel_order, return_order"),
        )
        assert replayed(poor, location) == [[("refused", "cancel_order", "added")], []]
        strict = edited(bookshop, ("else 30 days", "else 18 days"))
        assert replayed(strict, location) == [[], [("refused", "return_order", "return_window")]]
        assert store.export() == before


def test_the_owner_is_told_what_would_go_differently(run, week, spec):
    assert run("replay", spec, week.path).status == 0
    changed(spec, LONGER_WINDOW, ("set order.cancel_reason = reason", 'set order.cancel_reason = "none"'))
    result = run("replay", spec, "--store", week.path)
    assert result.status == 1
    assert 'orders.B-2031.cancel_reason would be "none", and was "changed mind"' in result.out
    assert "      1  return_order would no longer be refused (return_window)" in result.out
    found = run("replay", spec, week.path, "--json").json()
    assert [each["source"] for each in found["conversations"]] == [week.ids["resolved"], week.ids["refused"]]
    assert (found["summary"]["same"], found["summary"]["different"]) == (5, 2)


def test_a_request_that_was_refused_before_any_call_is_replayed(bookshop, tmp_path):
    with bookshop.open(tmp_path / "s.db") as store:
        id = converse(bookshop, store, ["Please cancel B-1002."], verified=ADA)
        assert any(isinstance(each, Screened) for each in store.conversations.events(id))
    assert replayed(bookshop, tmp_path / "s.db") == [[]]
    lax = edited(
        bookshop, ('require order.status == "pending" other', 'require order.status != "returned" other')
    )
    assert replayed(lax, tmp_path / "s.db") == [[("allowed", "cancel_order", "cancel_pending_only")]]


@pytest.mark.parametrize(
    ("change", "extra", "kind"),
    [
        ((), rule('require customers["ben"].tier == "gold"'), "not_known"),
        ((), rule("require count(values(orders)) > 1"), "not_known"),
        (("  credit: money\n}", "  credit: money\n  city: text\n}"), "", "not_known"),
        (
            ("  credit: money\n}", "  credit: money\n  city: text\n}"),
            '\nchanges { fill customers.city with "Ely" }',
            None,
        ),
        ((), rule("needs approval by manager"), "waits"),
    ],
)
def test_what_was_never_read_is_not_guessed(bookshop, tmp_path, change, extra, kind):
    with bookshop.open(tmp_path / "s.db") as store:
        session = bookshop.session(store=store, verified=ADA)
        session.call("cancel_order", CANCEL)
        tell(session, "yes")
    [found] = replayed(edited(bookshop, *filter(None, [change]), extra=extra), tmp_path / "s.db")
    assert [each[0] for each in found] == [kind] * bool(kind)


def test_calls_made_together_with_generated_ids_and_time_stamps_replay_the_same(tmp_path, monkeypatch):
    domain = domain_of("""
        data notes: map of { at: datetime } = {}
        tool add "Add a note." { set notes[next_id(notes, "N", 2)] = {at: now} }
        tool drop "Drop a note." { remove notes["N03"] }
        tool tally "Note how many there are." { set notes["{count(notes)}"] = {at: now} }
    """)
    with domain.open(tmp_path / "s.db") as store:
        monkeypatch.setattr(watching, "MOST_SCANNED", 1)
        for tools in ["add", "add"], ["add", "drop", "add"], ["tally"]:
            session = domain.session(store=store)
            session.call_together([(tool, {}) for tool in tools])
            assert tell(session, "yes").status == "done"
    assert replayed(domain, tmp_path / "s.db") == [[], [], [("not_known", "tally", None)]]


def test_codes_approvals_limits_and_staff_are_not_taken_for_differences(tmp_path, monkeypatch):
    bank = charter.load(SPEC)
    with bank.open(tmp_path / "s.db") as store:
        session = bank.session(store=store, verified=ADA)
        session.call("get_balance")
        assert tell(session, session.passcode).status == "done"
        held(session)
        assert session.decide(approved=True, **MANAGER).status == "done"
        held(session)
        session.decide(approved=False, **MANAGER)
        asyncio.run(session.gate.staff.take_over("Mia"))
        asyncio.run(session.gate.staff.call("pay_out", {"amount": 5}, "Mia"))
        assert asyncio.run(session.gate.staff.confirm("Mia")).status == "done"
        guesser = bank.session(store=store)
        rules = [guesser.call("sign_in", {"name": "ben", "pin": pin}).rule for pin in ["1", "2", "3", "1234"]]
        assert rules[-1] == "few_guesses"

    class NextWeek(datetime):
        @classmethod
        def now(cls, zone=UTC):
            return datetime.now(zone) + timedelta(7)

    monkeypatch.setattr("charter.sessions.questions.datetime", NextWeek)
    assert replayed(bank, tmp_path / "s.db") == [[], []]
    lax = edited(bank, ("amount > 150", "amount > 500"))
    assert replayed(lax, tmp_path / "s.db") == [[("unheld", "pay_out", None)], []]


def test_a_services_records_are_replayed_without_asking_it(shop, variant, tmp_path):  # noqa: F811
    domain = variant()
    shop.data["customers"]["mia"]["name"] = f"Ada {shop.token}"
    with domain.open(tmp_path / "s.db") as store:
        session = domain.session(store=store, live=True)
        session.user(email := shop.data["customers"]["mia"]["email"])
        session.call("find_customer", {"email": email})
        assert session.call("track_order", {"order_id": "T-2"}).result["carrier"] == "Swift Parcels"
        assert session.call("cancel_order", {"order_id": "T-404", "reason": "late"}).rule == "own_orders"
        session.call("cancel_order", {"order_id": "T-1", "reason": "late"})
        assert tell(session, "yes").status == "done"
        session.call("list_orders")
    asked = len(shop.requests)
    assert replayed(domain, tmp_path / "s.db") == [[]]
    small = variant(rule("require orders[order_id].total < 1"))
    assert replayed(small, tmp_path / "s.db") == [[("refused", "cancel_order", "added")]]
    assert len(shop.requests) == asked
    assert shop.token.encode() not in Path(tmp_path / "s.db").read_bytes()


def test_a_masked_value_gives_no_false_difference(tmp_path):
    wallet = charter.load(Path(__file__).parents[1] / "privacy" / "wallet.charter")
    with wallet.open(tmp_path / "s.db") as store:
        session = wallet.session(store=store, verified={"traveller_id": "ida"})
        session.call("top_up", {"card": "4111111111111111", "amount": 5})
        assert tell(session, "yes").status == "done"
        session.call("leave_note", {"note": "Thanks"})
        assert tell(session, "yes").status == "done"
    assert replayed(wallet, tmp_path / "s.db") == [[]]
    picky = edited(wallet, extra=rule('require starts_with(travellers["ida"].passport, "AB")', "leave_note"))
    assert replayed(picky, tmp_path / "s.db") == [[("not_known", "leave_note", None)]]
    thrifty = edited(wallet, extra=rule('require travellers["ida"].balance > 100', "leave_note"))
    assert replayed(thrifty, tmp_path / "s.db") == [[("refused", "leave_note", "added")]]


def test_a_call_whose_masked_value_had_lapsed_is_passed_over(tmp_path):
    wallet = charter.load(Path(__file__).parents[1] / "privacy" / "wallet.charter")
    with wallet.open(tmp_path / "s.db") as store:
        session = wallet.session(store=store, verified={"traveller_id": "ida"})
        assert session.call("top_up", {"card": "[card *1111]", "amount": 5}).status == "invalid"
    assert replayed(wallet, tmp_path / "s.db") == [[]]


def test_an_audit_checks_writes_on_the_data_as_it_was(run, week, spec):
    assert run("audit", spec, week.path, "--json").json() == {
        "conversations": [],
        "summary": {"conversations": 7, "alarms_by_source": {}, "inconclusive": 0, "partly_checked": 0},
    }
    spec.write_text(spec.read_text() + rule("require total(orders[order_id]) < 20"))
    result = run("audit", spec, week.path)
    assert result.status == 1 and week.ids["resolved"] in result.out and "1  rule" in result.out
