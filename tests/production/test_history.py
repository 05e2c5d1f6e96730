"""A store is read without being disturbed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from charter.base.errors import InputError
from charter.stores import history
from charter.stores.database import Database
from charter.stores.history import History, Period
from tests.support.pages import Page

FORMATS = Path(__file__).parents[1] / "formats"
DESK = FORMATS / "desk" / "desk.charter"


def begin_on(location, domain, days):
    with domain.open(location) as store:
        ids = [domain.session(store=store).trace.id for _ in days]
        with store._engine.appending() as connection:
            for id, day in zip(ids, days, strict=True):
                sql = "UPDATE charter_conversations SET began = ? WHERE id = ?"
                connection.execute(sql, f"2026-04-{day}:00.000000+00:00", id)
    return ids


def test_a_period_holds_whole_days_and_every_page_of_them(location, bookshop, monkeypatch):
    monkeypatch.setattr(history, "PAGE_SIZE", 2)
    ids = begin_on(
        location, bookshop, ["05T23:59", "06T00:00", "06T00:00", "06T00:00", "07T23:59", "08T00:00"]
    )
    with History(location) as store:

        def between(since, until):
            return [each.trace.id for each in store.conversations(Period.of(since, until))]

        assert between("2026-04-06", "2026-04-07") == [*sorted(ids[1:4]), ids[4]]
        assert between(None, "2026-04-06T01:00:00+01:00") == ids[:1]
        assert store.count(Period.of("2026-04-08", None)) == 1
        assert store.conversation(ids[0][:10]).trace.id == ids[0]


def test_reading_waits_for_no_writer_and_holds_none_up(location, bookshop):
    begin_on(location, bookshop, ["06T00:00"] * 2)
    with History(location) as store, Database(location) as served:
        with served._engine.writing():
            conversations = store.conversations(Period())
            next(conversations)
        served.conversations.probe()
        if served.is_file:  # A reader's open transaction would keep the log from being emptied.
            with served._engine.connection() as connection:
                assert connection.query("PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)]
        assert len(list(conversations)) == 1


def test_a_database_of_version_1_is_read_whole_and_left_as_it_is(run, tmp_path):
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript((FORMATS / "database-1.sql").read_text(encoding="utf-8"))
    before = Path("old.db").read_bytes()
    assert run("report", "old.db", "--domain", DESK).status == 0
    assert "2 conversations" in Page.read("report.html").text
    assert run("diagnose", "old.db", "--domain", DESK, "--json").json()["summary"]["conversations"] == 2
    assert run("audit", DESK, "old.db", "--json").json()["summary"]["partly_checked"] == 2
    replayed = run("replay", DESK, "old.db")
    assert replayed.out.count("cannot be replayed: this conversation was stored without the data") == 2
    assert "Would go differently            0" in replayed.out
    with History("old.db") as store:
        traces = [each.trace for each in store.conversations(Period())]
    assert "without the data" in run("task", DESK, traces[0].id, "--store", "old.db", "--expect", "same").err
    assert Path("old.db").read_bytes() == before
    with Database("old.db") as migrated:
        assert traces == [migrated.conversations.trace(each.id) for each in traces]


@pytest.mark.parametrize("command", [["report"], ["diagnose"], ["replay", "bookshop"], ["audit", "bookshop"]])
def test_a_password_is_never_printed(run, tmp_path, monkeypatch, command):
    url = f"postgresql://ann:hunter2@/shop?host={tmp_path}"
    results = [run(*command, url), run(*command, url, "traces"), run(*command, "mysql://ann:hunter2@/shop")]
    monkeypatch.setenv("CHARTER_STORE", url)
    for each in [*results, run(*command)]:
        assert each.status == 2 and "hunter2" not in each.out + each.err
    assert "PostgreSQL database shop" in results[0].err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "last week"], "write it like 2026-04-15"),
        (["--until", "9999-12-31"], "write it like 2026-04-15"),
        (["--since", "2026-04-02", "--until", "2026-04-01"], "is not before"),
        (["--until", "2001-01-01"], "no conversation in this period"),
        (["--data", "data"], "a store knows its own data"),
        (["--domain", DESK], "are of the domain `bookshop`, not `desk`"),
    ],
)
def test_a_wrong_choice_is_explained(run, week, arguments, message):
    result = run("report", week.path, *arguments)
    assert result.status == 2 and message in result.err


def test_what_is_no_store_is_neither_made_nor_altered(tmp_path):
    with closing(sqlite3.connect(other := tmp_path / "other?.db")) as connection:
        connection.execute("CREATE TABLE notes (text)")
    before = other.read_bytes()
    for path, message in (other, "not a Charter store"), (tmp_path / "missing.db", "no such database"):
        with pytest.raises(InputError, match=message):
            History(str(path))
    assert (list(tmp_path.iterdir()), other.read_bytes()) == ([other], before)


def test_findings_go_to_a_file_while_a_terminal_shows_the_progress(run, week, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    result = run("diagnose", week.path, "--json")
    assert len(result.json()["conversations"]) == 5 and "Diagnosing" in result.err
