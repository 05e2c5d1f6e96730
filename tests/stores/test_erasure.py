"""Exporting, erasing and expiring conversations."""

import sqlite3
import subprocess
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest

from charter import InputError
from charter.cli import main
from charter.stores import conversations, personal, sql
from charter.stores.conversations import UnknownConversation
from charter.stores.customers import select
from charter.stores.protocol import StoreError
from charter.trace import Trace
from tests.services.mock import Api
from tests.support import postgres
from tests.support.specs import confirmed, domain_of

MONTH = timedelta(days=30)


def everything_in(location):
    if not location.startswith("postgresql:"):
        return b"".join(path.read_bytes() for path in Path(location).parent.glob(f"{Path(location).name}*"))
    return subprocess.run([postgres.programs() / "pg_dump", location], check=True, capture_output=True).stdout


def talk(domain, store, words, **verified):
    session = domain.session(store=store, verified=verified)
    session.user(words)
    return session


def signed_in_as_ada(bookshop, store, words):
    email = bookshop.dataset().values()["customers"]["ada"]["email"]
    session = talk(bookshop, store, f"{words} I am {email}")
    assert session.call("find_customer", {"email": email}).status == "done"
    return session


def long_ago():
    """While it is entered, whatever is stored is dated two months back."""
    then = (datetime.now(UTC) - 2 * MONTH).isoformat(timespec="microseconds")
    return mock.patch.object(conversations, "_now", lambda: then)


def test_erasure_leaves_no_word_of_the_customer_and_all_the_business_data(bookshop, worker, location):
    store, other = worker(bookshop), worker(bookshop)
    bens = []
    for _ in range(5):
        vouched = talk(bookshop, store, "zebra " * 2000, customer_id="ada")
        bens.append(talk(bookshop, store, "walrus", customer_id="ben").trace.id)
        store.conversations.tag(vouched.trace.id, "note", "zebra tag")
    late = signed_in_as_ada(bookshop, other, "zebra: cancel B-1001.")
    assert confirmed(late, "cancel_order", order_id="B-1001", reason="changed mind").status == "done"
    data, ids = store.export(), select(bookshop.spec, store.personal, "ada", None, [])
    assert len(ids) == 6
    assert b"zebra" in everything_in(location)

    assert store.personal.erase(ids).erased == 6

    remains = everything_in(location)
    assert [each for each in ["zebra", *ids] if each.encode() in remains] == []
    assert b"walrus" in remains
    assert store.export() == data
    assert store.personal.conversations_of("customer_id", "ben") == bens
    assert store.personal.erase(ids).erased == 0


def test_a_worker_that_holds_an_erased_conversation_can_neither_write_nor_read_it(bookshop, worker, location):
    store = worker(bookshop)
    held = talk(bookshop, store, "Cancel B-1001, zebra.", customer_id="ada")
    held.call("cancel_order", {"order_id": "B-1001", "reason": "changed mind"})
    data = store.export()
    worker(bookshop).personal.erase([held.trace.id])

    for attempt in (
        lambda: held.user("yes"),
        lambda: held.say("zebra"),
        lambda: store.newer_events(held.trace),
    ):
        with pytest.raises(UnknownConversation):
            attempt()
    store.conversations.tag(held.trace.id, "note", "zebra")
    assert b"zebra" not in everything_in(location)
    assert store.export() == data


@pytest.mark.slow
def test_a_step_that_races_an_erasure_is_not_left_behind(bookshop, worker, location):
    store, other = worker(bookshop), worker(bookshop)

    def chatter(session):
        with pytest.raises(UnknownConversation):
            [session.say("zebra") for _ in range(100_000)]

    for _ in range(15):
        session = talk(bookshop, store, "zebra")
        (thread := threading.Thread(target=chatter, args=[session])).start()
        other.personal.erase([session.trace.id])
        thread.join()
    assert b"zebra" not in everything_in(location)


def test_text_that_an_earlier_release_left_in_free_pages_goes_too(bookshop, tmp_path):
    with bookshop.open(path := tmp_path / "shop.db") as store:
        id = talk(bookshop, store, "Hello").trace.id
        with closing(sqlite3.connect(path, isolation_level=None)) as old:
            old.execute("PRAGMA secure_delete = OFF")
            old.execute("INSERT INTO charter_tags VALUES (?, 'note', ?)", [id, "zebra " * 9000])
            old.execute("DELETE FROM charter_tags")
        store.personal.erase([id])
        assert b"zebra" not in everything_in(str(path))


def test_a_reader_in_the_way_is_reported_and_the_next_erasure_finishes(bookshop, tmp_path, monkeypatch):
    monkeypatch.setattr(sql, "READER_WAIT_SECONDS", 0)
    with bookshop.open(path := tmp_path / "shop.db") as store:
        id = talk(bookshop, store, "zebra").trace.id
        with closing(sqlite3.connect(path, isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM charter_steps").fetchall()
            with pytest.raises(StoreError, match="still in its files"):
                store.personal.erase([id])
        assert store.personal.erase([id]).erased == 0
        assert b"zebra" not in everything_in(str(path))


def test_no_table_is_scanned_to_find_or_erase_a_customer(bookshop, tmp_path, monkeypatch):
    with bookshop.open(tmp_path / "shop.db") as store:
        talk(bookshop, store, "Hello", customer_id="ada")
        plans = []

        def explained(run):
            def explain(self, statement, *values):
                if statement.split()[0] in ("SELECT", "DELETE"):
                    plans.extend(
                        row[-1] for row in self.driver.execute(f"EXPLAIN QUERY PLAN {statement}", values)
                    )
                return run(self, statement, *values)

            return explain

        for name in "query", "execute":
            monkeypatch.setattr(sql.Connection, name, explained(getattr(sql.Connection, name)))
        assert store.personal.erase(store.personal.conversations_of("customer_id", "ada")).erased == 1
    assert plans
    assert [each for each in plans if each.startswith("SCAN")] == []


@pytest.mark.slow
def test_a_conversation_with_an_unsettled_write_is_kept_until_it_is_settled(worker, location, monkeypatch):
    domain = domain_of("""
        service api "." { http at API }
        tool order "." { input note: text  send post "/orders" {note: note} to api }
    """)
    with Api(lambda _: (500, {})) as api:
        monkeypatch.setenv("API", api.url)
        store = worker(domain)
        session = domain.session(store=store, live=True)
        confirmed(session, "order", note="zebra")
        ids = [session.trace.id]
        assert store.personal.erase(ids) == personal.Erasure(kept_unsettled=ids)
        session.settle(made=False)
        assert store.personal.erase(ids) == personal.Erasure(erased=1, were_waiting=ids)
    domain.disconnect()
    assert b"zebra" not in everything_in(location)


def test_retention_counts_from_the_last_event_and_spares_those_who_wait(
    bookshop, worker, location, monkeypatch
):
    store = worker(bookshop)
    with long_ago():
        for _ in range(3):
            talk(bookshop, store, "zebra")
        returning, waiting = talk(bookshop, store, "walrus"), talk(bookshop, store, "A person, please.")
        confirmed(waiting, "transfer_to_human", summary="Wants a person.")
    monkeypatch.setattr(personal, "_BATCH_SIZE", 2)
    returning.user("Are you still there?")
    ids, outcome = [waiting.trace.id], personal.Erasure(erased=3, kept_waiting=[waiting.trace.id])

    assert store.personal.expire(3 * MONTH) == personal.Erasure()
    assert store.personal.expire(MONTH, dry_run=True) == outcome
    assert store.personal.expire(MONTH) == outcome
    assert b"zebra" not in everything_in(location)
    assert store.personal.expire(MONTH, even_waiting=True) == personal.Erasure(erased=1, were_waiting=ids)
    assert len(store.conversations.events(returning.trace.id)) == 2


def test_the_commands(bookshop, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["data", *map(str, arguments), "--store", str(path)])
        return exit.value.code, "".join(capsys.readouterr())

    with bookshop.open(path := tmp_path / "shop.db") as store:
        ada, nobody = signed_in_as_ada(bookshop, store, "zebra"), talk(bookshop, store, "zebra")
        with long_ago():
            talk(bookshop, store, "zebra")
    chosen = "bookshop", "--customer", "ada", "--conversation", nobody.trace.id

    assert run("export-conversations", *chosen, "--out", tmp_path / "out")[0] == 0
    exported = {each.stem: Trace.load(each) for each in (tmp_path / "out").iterdir()}
    assert {id: len(each.events) for id, each in exported.items()} == {ada.trace.id: 3, nobody.trace.id: 1}
    assert run("erase", *chosen, "--dry-run") == (0, "Would erase 2 conversations.\n")
    assert run("erase", *chosen) == (0, "Erased 2 conversations.\n")
    assert "No conversation names that customer" in run("erase", *chosen[:3])[1]
    assert run("expire", "--retention-days", 30) == (0, "Erased 1 conversation.\n")
    assert b"zebra" not in everything_in(str(path))
    for wrong, advice in ([], "name a customer"), (["--customer", "ada", "--by", "customer"], "customer_id"):
        code, said = run("erase", "bookshop", *wrong)
        assert code != 0
        assert advice in said


def test_where_two_variables_name_records_the_request_says_which(tmp_path):
    domain = domain_of("""
        data people: map of text = {"1": "Ada"}
        data orders: map of text = {"1": "Knots"}
        session person: optional key of people
        session order: optional key of orders
    """)
    with domain.open(tmp_path / "shop.db") as store:
        ids = [talk(domain, store, "Hello", **{name: "1"}).trace.id for name in ("person", "order")]
        with pytest.raises(InputError, match="person or order"):
            select(domain.spec, store.personal, "1", None, [])
        assert select(domain.spec, store.personal, "1", "person", []) == ids[:1]
        assert select(domain_of("").spec, store.personal, "1", "order", []) == ids[1:]
