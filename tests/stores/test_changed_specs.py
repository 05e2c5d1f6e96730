"""A store follows a harmless change of its spec, and refuses any that would misread it until told how."""

import json
import re
from decimal import Decimal

import pytest

import charter
from charter import InputError
from charter.base import exactjson
from charter.cli import main
from charter.cli.live import check_samples
from charter.stores.database import Database
from charter.stores.dataset import DataError
from charter.stores.protocol import ABSENT, CLAIMS, Change, StoreError
from tests.support.specs import confirmed

SPEC = """domain shop
currency "$1,234.56"
type Line { count: int, note: optional text }
type Order {
  status: one of ("paid", "sent")
  price: money
  lines: list of Line
  parent: optional key of orders
  refunded_at: optional datetime
  unused: optional bool
}
data orders: map of Order
data limit: int = 6
session last: optional datetime
tool refund "Refund." { input id: key of orders  set orders[id].refunded_at = now  set session.last = now }
rule once "An order is refunded once." { on refund require orders[id].refunded_at == none }
"""
ORDER = {"status": "paid", "price": 12.5, "lines": [{"count": 2, "note": "gift"}]}
SAMPLES = {"1": ORDER, "2": ORDER | {"parent": "1"}}
ZONE = "currency", 'timezone "America/New_York"\ncurrency'
CONVERT = 'convert times to "America/New_York"'
RENAMES = "rename purchases.refunded_at to refund_time  rename orders to purchases"
FIELD, COLLECTION = ("refunded_at", "refund_time"), ("orders", "purchases")
SERVICE = (
    "session last",
    'service desk "." { http at DESK_URL  look up orders by id with get "/orders/{id}" }\nsession last',
)


class Shop:
    """A store in which order 1 has been refunded."""

    def __init__(self, folder, location, worker):
        self.folder, self.location, self.worker = folder, location, worker
        (folder / "data").mkdir()
        for name in "orders", "purchases", "extras":
            (folder / "data" / f"{name}.json").write_text(json.dumps(SAMPLES))
        self.store = self.open()
        self.session = self.domain.session(store=self.store, now="2026-06-01T12:00:00Z")
        assert confirmed(self.session, "refund", id="1").status == "done"
        self.before = self.store.export()

    def change(self, *changes, saying=""):
        text = SPEC
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        text += f"changes {{ {saying} }}"
        (self.folder / "shop.charter").write_text(text)
        self.domain = charter.load(self.folder / "shop.charter")
        return self.domain

    def open(self, *changes, data=None, saying=""):
        return self.worker(self.change(*changes, saying=saying), data)

    def run(self, command, *options):
        spec = [self.domain.path] * (command != "export")
        with pytest.raises(SystemExit) as exit:
            main([*map(str, ["data", command, *spec, "--store", self.location, *options])])
        return exit.value.code

    def refunds_again(self):
        session = self.domain.session(store=self.worker(self.domain))
        return confirmed(session, "refund", id="1").status != "denied"


@pytest.fixture
def shop(tmp_path, location, worker):
    return Shop(tmp_path, location, worker)


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        ([FIELD], "rename orders.refunded_at to refund_time"),
        ([COLLECTION], "rename orders to purchases"),
        ([("note", "remark")], "rename orders.lines.note to remark"),
        ([("price", "total")], "rename orders.price to total"),
        ([("note: optional text", "wrapped: optional bool")], "retire orders.lines.note"),
        ([(", note: optional text", ""), ("unused", "note")], "retire orders.lines.note"),
        ([("limit", "cap")], "rename limit to cap"),
        ([ZONE], 'convert times to "America/New_York"'),
        ([ZONE], 'keep times as "America/New_York"'),
        ([("$1,234.56", "1.234,56 €")], 'keep amounts as "1.234,56 €"'),
        ([("$1,234.56", "$1,234")], 'keep amounts as "$1,234"'),
        ([("count: int", "count: money")], "keep orders.lines.count as money"),
        (
            [
                ("parent: optional key of orders", "parent: optional key of extras"),
                ("data limit", "data extras: map of Order\ndata limit"),
            ],
            "keep orders.parent as key of extras",
        ),
    ],
)
def test_a_change_that_would_misread_is_refused_with_the_way_on(shop, changes, line):
    with pytest.raises(DataError, match=re.escape(f"`{line}`")):
        shop.open(*changes)
    assert shop.run("migrate") == 2 and shop.store.export() == shop.before
    shop.change(*changes, saying=line)
    assert shop.run("migrate", *["--data", shop.folder / "data"] * ("parent" in line)) == 0
    assert not shop.refunds_again()
    migrated = shop.store.export()
    assert shop.run("migrate") == 0 and shop.store.export() == migrated


@pytest.mark.parametrize(
    "change",
    [
        ("Order", "Purchase"),
        ("unused: optional bool", "unused: optional bool  more: optional text"),
        ("unused", "idle"),
        (", note: optional text", ""),
        ("data limit: int = 6", ""),
        ("data limit", "data notes: list of text\ndata limit"),
        ('"sent"', '"sent", "lost"'),
        ("count: int", "count: optional number"),
        ("$1,234.56", "$ 1 234,560"),
        ("currency", 'timezone "Etc/UTC"\ncurrency'),
    ],
)
def test_a_harmless_change_just_works_and_can_be_taken_back(shop, change, caplog):
    assert shop.open(change).export().items() >= shop.before.items()
    assert not shop.refunds_again()
    assert shop.open().export().items() >= shop.before.items()
    assert not caplog.text


@pytest.mark.parametrize("between", ["", "note: optional text, remark: optional text"])
def test_a_renaming_is_seen_across_two_changes(shop, between):
    shop.open((", note: optional text", between and f", {between}"))
    with pytest.raises(DataError, match=r"rename orders\.lines\.note to remark"):
        shop.open(("note", "remark"))


def test_the_plan_is_shown_and_applied_only_by_migrate(shop, capsys):
    changes = FIELD, COLLECTION, ZONE, ("unused:", "channel: text  unused:")
    plan = [
        "rename orders to purchases: 1 collection",
        "rename purchases.refunded_at to refund_time: 1 record",
        "convert times from UTC to America/New_York: 1 value",
        "fill purchases.channel with web: 2 records",
    ]
    with pytest.raises(DataError, match="data migrate(.|\n)*" + "\n  ".join(plan)):
        shop.open(*changes, saying=f'{RENAMES}  fill purchases.channel with "web"  {CONVERT}')
    assert shop.run("migrate", "--dry-run") == 0 and shop.store.export() == shop.before
    assert "\n  ".join(plan) in capsys.readouterr().out
    assert shop.run("migrate") == 0 and "\n  ".join(plan) in capsys.readouterr().out
    migrated = ORDER | {"refund_time": "2026-06-01T08:00:00", "channel": "web"}
    assert shop.store.export()["purchases"]["1"] == migrated


@pytest.mark.parametrize(
    ("change", "line", "message"),
    [
        (("price: money", ""), "rename orders.price to status", "would be lost"),
        (("price: money", "total: text"), "rename orders.price to total", "must be text"),
        (("price: money", "total: money  tax: money"), "rename orders.price to total", "fill orders"),
    ],
)
def test_a_mistaken_migration_changes_nothing(shop, capsys, change, line, message):
    shop.change(change, saying=line)
    assert shop.run("migrate") == 2
    assert message in capsys.readouterr().err and shop.store.export() == shop.before


def test_an_optional_field_is_filled_once(shop):
    tag = "unused:", "tag: optional text  unused:"
    shop.open(tag)
    shop.change(tag, saying='fill orders.tag with "old"')
    assert shop.run("migrate") == 0
    (new := shop.folder / "orders.json").write_text(json.dumps({"3": ORDER}))
    assert shop.run("load", "--data", new, "--update") == 0
    shop.change(tag, ("= 6", "= 6  data more: list of text"), saying='fill orders.tag with "old"')
    assert shop.run("migrate") == 0
    assert [each.get("tag") for each in shop.store.export()["orders"].values()] == ["old", "old", None]


def test_an_old_worker_cannot_write_once_records_need_a_new_field(shop):
    shop.change(("unused:", "tax: money  unused:"), saying="fill orders.tax with 0")
    assert shop.run("migrate") == 0
    with pytest.raises(StoreError, match="restart this worker"):
        confirmed(shop.session, "refund", id="2")


def test_files_from_before_a_change_mean_the_same(shop):
    (shop.folder / "data" / "purchases.json").unlink()
    lines = "rename orders to purchases  rename purchases.lines.note to remark  fill purchases.tax with 1"
    domain = shop.change(COLLECTION, ("note", "remark"), ("unused:", "tax: money  unused:"), saying=lines)
    assert domain.dataset().values()["purchases"]["1"] == ORDER | {
        "lines": [{"count": 2, "remark": "gift"}],
        "tax": 1,
    }


def test_an_old_worker_writes_on_only_while_its_spec_still_holds(shop):
    shop.open(("unused: optional bool", "unused: optional bool  more: optional text"))
    shop.session.call("refund", {"id": "2"})
    shop.change(FIELD, saying="rename orders.refunded_at to refund_time")
    assert shop.run("migrate") == 0
    with pytest.raises(StoreError, match="restart this worker"):
        shop.session.user("yes")
    assert shop.store.export()["orders"]["2"] == SAMPLES["2"]


def test_a_new_pattern_respells_what_is_stored_before_any_rule_looks_for_it(shop):
    pattern = "note: optional text", 'note: optional text like "R-{4 digits}"'
    with Database(shop.location) as database:
        data = {"orders": {"1": ORDER | {"lines": [{"count": 1, "note": "r-5502"}]}}}
        database.load(shop.domain.starts(data), shop.domain.feeds(data), replace=True)
    with pytest.raises(DataError, match="rewrite orders in the form"):
        shop.open(pattern)
    assert shop.run("migrate") == 0
    assert shop.open(pattern).export()["orders"]["1"]["lines"][0]["note"] == "R-5502"


def test_an_old_worker_outlives_an_addition(shop):
    shop.open(("data limit", "data notes: list of text\ndata limit"))
    assert confirmed(shop.session, "refund", id="2").status == "done"


def test_a_conversation_is_not_misread_either(shop):
    def resume(*changes):
        store = shop.open(*changes)
        return shop.domain.resume(store, shop.session.trace.id)

    assert resume(("session last", "session other: int = 0\nsession last")).variables["last"]
    with pytest.raises(InputError, match="`last` holds values"):
        resume(("last", "latest"))
    with pytest.raises(InputError, match="made a change with `refund`"):
        resume(("tool refund", "tool repay"), ("on refund", "on repay require not called repay()"))
    shop.change(ZONE, saying=CONVERT)
    shop.run("migrate")
    with pytest.raises(InputError, match="the times in `last`"):
        resume(ZONE)


def test_a_new_collection_takes_no_samples_unasked(shop, caplog):
    extras = "data limit", "data extras: map of Order\ndata limit"
    assert shop.open(extras).export()["extras"] == {}
    assert "--only extras --replace" in caplog.text
    assert shop.run("load", "--only", "extras", "--replace") == 0
    caplog.clear()
    assert shop.open(extras).export() == shop.before | {"extras": SAMPLES} and not caplog.text

    count = "data limit", "data count: int\ndata limit"
    with pytest.raises(DataError, match="`count` needs a first value"):
        shop.open(extras, count)
    assert shop.open(extras, count, data={"count": 3}).export()["count"] == 3


def test_the_sample_of_a_service_does_not_become_the_real_thing(shop):
    reads_only = "set orders[id].refunded_at = now", ""
    shop.open(SERVICE, reads_only)
    with pytest.raises(DataError, match="only a sample"):
        shop.open(reads_only)
    assert shop.open(reads_only, saying="keep orders").export() == shop.before
    shop.open(SERVICE, reads_only)
    shop.change(reads_only)
    assert shop.run("load", "--data", shop.folder / "data", "--only", "orders", "--replace") == 0
    assert shop.open(reads_only).export()["orders"] == SAMPLES


@pytest.mark.parametrize(("line", "limit"), [("keep limit", 6), ("", 10)])
def test_a_starting_value_that_the_store_overrides_is_reported(shop, caplog, line, limit):
    for _ in range(2):
        caplog.clear()
        assert shop.open(("= 6", "= 10")).export()["limit"] == 6
        assert "keeps its own `limit`" in caplog.text and "shop.charter:13" in caplog.text
    assert line or shop.run("load", "--only", "limit", "--replace") == 0
    caplog.clear()
    assert (
        shop.open(("= 6", "= 10"), saying=line).export() == shop.before | {"limit": limit} and not caplog.text
    )


def test_so_is_data_that_it_does_not_use(shop, caplog):
    shop.open(data=shop.folder / "data")
    assert not caplog.text
    shop.open(data={"orders": {}})
    assert "does not use the data that was given" in caplog.text
    (shop.folder / "data" / "orders.json").write_text("not even JSON")
    assert shop.open().export() == shop.before and "orders.json" in caplog.text


def test_a_live_store_is_not_filled_with_samples(shop, capsys):
    new = str(shop.folder / "mistyped.db")
    with pytest.raises(InputError, match="--data DIR"):
        check_samples(shop.domain, new, None, exposed=True)
    with Database(new) as database:
        assert not database.is_filled()
    check_samples(shop.domain, shop.location, None, exposed=True)
    check_samples(shop.domain, new, shop.folder / "data", exposed=True)
    assert not capsys.readouterr().err
    check_samples(shop.domain, new, None, exposed=False)
    assert "starts with the sample data" in capsys.readouterr().err
    assert shop.run("load", "--replace") == 2 and shop.store.export() == shop.before


def test_an_export_is_held_to_its_meaning_too(shop, capsys):
    backup = shop.folder / "backup"
    assert shop.run("export", "--out", backup) == 0
    shop.change(FIELD, COLLECTION)
    load = "load", "--data", backup, "--replace"
    assert shop.run(*load) == 2 and "rename orders to purchases" in capsys.readouterr().err
    shop.change(FIELD, COLLECTION, saying=RENAMES)
    assert shop.run(*load) == 0
    assert not shop.refunds_again()


def test_an_export_loads_whatever_its_size(shop, monkeypatch):
    monkeypatch.setattr(exactjson, "MAX_FILE_SIZE", 20)
    assert shop.run("export", "--out", shop.folder / "backup") == 0
    assert shop.run("load", "--data", shop.folder / "backup", "--replace") == 0
    assert shop.store.export() == shop.before and shop.before["orders"]["1"]["price"] == Decimal("12.5")
    assert shop.run("load", "--data", shop.folder / "data", "--replace") == 2


def test_an_export_that_was_cut_short_does_not_load(shop, capsys):
    next(shop.store.export_to(shop.folder / "backup"))
    assert shop.run("load", "--data", shop.folder / "backup", "--replace") == 2
    assert "did not finish" in capsys.readouterr().err


def test_a_hold_outlasts_new_data_and_is_not_lost_to_a_new_name(shop, capsys):
    write = {"conversation": "c1", "service": "desk", "deadline": "2026-06-01T12:00:00Z", "changes": []}
    shop.store.commit(shop.session.trace, [], [Change(CLAIMS, "key", ABSENT, write)])
    assert shop.run("load", "--data", shop.folder / "data", "--replace") == 0
    shop.change(COLLECTION, saying="rename orders to purchases")
    assert shop.run("migrate") == 2
    assert "conversation c1 is not settled" in capsys.readouterr().err
    other = shop.change().session(store=shop.store).trace
    shop.store.commit(other, [], [Change(CLAIMS, "key", write, ABSENT)])
    shop.change(COLLECTION, saying="rename orders to purchases")
    assert shop.run("migrate") == 0
