"""`charter data load` changes part of a store that is in use, and keeps the rest."""

import hashlib
import tracemalloc
from decimal import Decimal

import pytest

import charter
from charter.base import exactjson, files
from charter.cli import main
from charter.stores import entries
from charter.stores.files import DataFile
from charter_dsl.indexes import Index
from tests.support.specs import confirmed

SPEC = """domain shop
data people: map of { name: text }
data orders: map of { by: key of people, price: money, refunded: optional money, note: optional text }
data notices: list of text = ["open"]
tool refund "." { input id: key of orders  set orders[id].refunded = orders[id].price }
tool named "." { input name: text  return [each for each in values(people) if each.name == name] }
"""
DATA = {
    "people": {"a": {"name": "Ann"}, "b": {"name": "Ben"}},
    "orders": {"1": {"by": "a", "price": 5, "note": "gift"}, "2": {"by": "a", "price": 6}},
    "notices": ["open"],
}


@pytest.fixture
def domain(tmp_path):
    (tmp_path / "shop.charter").write_text(SPEC)
    return charter.load(tmp_path / "shop.charter")


@pytest.fixture
def load(domain, location, tmp_path):
    def load(name, text, *options):
        (tmp_path / name).write_text(text)
        with pytest.raises(SystemExit) as exit:
            main(
                [
                    "data",
                    "load",
                    str(domain.path),
                    "--store",
                    location,
                    "--data",
                    str(tmp_path / name),
                    *options,
                ]
            )
        return exit.value.code

    return load


def test_an_update_keeps_other_records_and_other_fields(domain, worker, load, capsys):
    store = worker(domain, DATA)
    assert confirmed(domain.session(store=store), "refund", id="1").status == "done"
    assert load("new.csv", "id,price,note\n1,7,\n2,6,", "--only", "orders", "--update") == 0
    assert load("orders.json", '{"3": {"by": "b", "price": 1}}', "--update") == 0
    assert capsys.readouterr().out == "orders: 1 changed, 1 unchanged\norders: 1 added\n"
    changed = {"1": {"by": "a", "price": 7, "note": None, "refunded": 5}, "3": {"by": "b", "price": 1}}
    assert store.export() == DATA | {"orders": DATA["orders"] | changed}


def test_a_yes_from_before_an_update_is_decided_on_the_new_data(domain, worker, load):
    session = domain.session(store=worker(domain, DATA))
    session.call("refund", {"id": "1"})
    assert load("orders.csv", "id,price\n1,7", "--update") == 0
    assert session.user("yes").status == "needs_confirmation"


@pytest.mark.parametrize("option", ["--update", "--replace"])
def test_a_running_worker_searches_the_new_data(domain, worker, load, option):
    session = domain.session(store=(store := worker(domain, DATA)))
    assert session.call("named", {"name": "Ann"}).result
    assert load("people.csv", "id,name\na,Anna", option) == 0
    assert [len(session.call("named", {"name": name}).result) for name in ("Ann", "Anna", "Ben")] == [0, 1, option == "--update"]  # fmt: skip
    assert store.export()["orders"] == DATA["orders"]
    assert confirmed(session, "refund", id="1").status == "done"


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("people.csv", "id,name\na,Al", "", "--update"),
        ("people.csv", "id,name\nb,Ben", "--replace", '`orders["1"].by` is "a", which is not in `people`'),
        ("orders.csv", "id,by\n1,b\n2,c", "--update", 'cell B3: `orders["2"].by` is "c"'),
        ("orders.csv", "id,by\n1,b\n3,b", "--update", 'row 3: `orders["3"].price` is missing'),
        ("orders.csv", "id,by\n1,b\n1,a", "--update", "rows 2 and 3"),
        ("orders.csv", "id,cost\n1,2", "--update", 'no field for "cost"'),
        ("notices.csv", "notice\nshut", "--update", "no keys"),
        ("other.csv", "id,name\na,Al", "--update", "--only NAME"),
        ("other.csv", "id,name\na,Al", "--update --only peple", "did you mean `people`"),
    ],
)
def test_a_refused_load_changes_nothing(domain, worker, load, capsys, name, text, options, message):
    store = worker(domain, DATA)
    assert load(name, text, *options.split()) == 2
    assert message in capsys.readouterr().err and store.export() == DATA


def test_a_key_that_lost_its_zeros_makes_no_second_record(domain, worker, load, capsys):
    worker(domain, {"people": {"007": {"name": "Ann"}}})
    assert load("people.csv", "id,name\n7,Anna", "--update") == 2
    assert "leading zero" in capsys.readouterr().err


def test_a_new_store_is_filled_a_file_at_a_time(domain, worker, load):
    assert load("people.csv", "id,name\na,Ann\nb,Ben") == 0
    assert load("orders.csv", "id,by,price,note\n1,a,5,gift\n2,a,6,") == 0
    assert worker(domain).export() == DATA


def test_the_shortest_stored_key_with_zeros_is_named_in_any_batch(domain, worker, load, capsys, monkeypatch):
    monkeypatch.setattr(entries, "BATCH_SIZE", 2)
    worker(domain, {"people": {key: {"name": "Ann"} for key in ("0007", "07", "0a")}})
    assert load("people.csv", "id,name\n1,A\n2,B\na,C\n7,D", "--update") == 2
    [line] = capsys.readouterr().err.splitlines()
    assert 'row 5 has the new key "7", and "07" is stored' in line


def test_mistakes_are_listed_in_the_order_of_the_file(domain, worker, load, capsys, monkeypatch):
    monkeypatch.setattr(entries, "BATCH_SIZE", 2)
    worker(domain, DATA)
    assert load("orders.csv", "id,by,price\n1,a,1\n1,a,1\n2,a,x\n3,a,1\n4,a,1\n3,a,1", "--replace") == 2
    first, second, third = capsys.readouterr().err.splitlines()
    assert "rows 2 and 3" in first and "cell C4" in second and "rows 5 and 7" in third


def test_a_json_key_that_comes_again_much_later_is_refused(domain, worker, load, capsys, monkeypatch):
    monkeypatch.setattr(files, "PIECE_LENGTH", 50)
    store = worker(domain, DATA)
    people = ",\n".join(f'"{key}": {{"name": "N"}}' for key in "abcdefghbij")
    assert load("people.json", f"{{{people}}}", "--replace") == 2
    assert 'people.json:9: the key "b" is given twice' in capsys.readouterr().err and store.export() == DATA


def test_an_export_is_the_same_text_in_batches_of_any_size(domain, worker, tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "BATCH_SIZE", 2)
    odd = {"name": 'é\t"\\\0', "more": [Decimal("1.50"), Decimal("1E+3"), 10**30, {}, [], None]}
    data = DATA | {"people": dict.fromkeys(["b", 'a"\\\n\0', "ü"], odd), "orders": {}}
    written = {
        path.stem: path.read_text("utf-8") for path in worker(domain, data).export_to(tmp_path / "out")
    }
    assert written == {name: exactjson.dumps(value, indent=2) + "\n" for name, value in data.items()}


def test_a_data_file_is_read_again_at_opening_only_if_it_has_changed(domain, worker, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    for name, value in DATA.items():
        (tmp_path / "data" / f"{name}.json").write_text(exactjson.dumps(value))
    worker(domain)
    read, digest = [], hashlib.file_digest
    monkeypatch.setattr(
        hashlib, "file_digest", lambda file, kind: read.append(file.name) or digest(file, kind)
    )
    (changed := tmp_path / "data" / "orders.json").write_text("{}")
    worker(domain)
    worker(domain)
    assert read == [str(changed)]


def test_no_search_has_to_build_its_index(domain, worker, tmp_path, monkeypatch):
    """Neither those of a new store, nor those that a changed spec brings, nor those in memory."""
    searches = [("people", Index(("name",)), "Ann", ["a"]), ("orders", Index(("by",)), "a", ["1", "2"])]
    first = worker(domain, DATA)
    domain.path.write_text(SPEC + "session person: optional key of people")
    guided = charter.load(domain.path)
    second, in_memory = worker(guided), guided.dataset(DATA)
    monkeypatch.delattr(entries, "build_index")
    monkeypatch.delattr(Index, "values")
    for store, count in (first, 1), (second, 2), (in_memory, 2):
        for name, index, value, keys in searches[:count]:
            assert store.sources[name].find(index, value) == keys


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["csv", "json"])
def test_memory_does_not_grow_with_the_file(domain, worker, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(entries, "BATCH_SIZE", 50)
    monkeypatch.setattr(files, "PIECE_LENGTH", 1_000)
    store, path, peaks = worker(domain), tmp_path / f"people.{kind}", []
    for rows in 3_000, 300, 3_000:  # The first round fills the caches.
        people = {str(n): {"name": f"Person {n}"} for n in range(rows)}
        lines = "id,name\n" + "".join(f"{key},{each['name']}\n" for key, each in people.items())
        path.write_text(lines if kind == "csv" else exactjson.dumps(people))
        tracemalloc.start()
        store.amend(domain.starts(), [DataFile(domain.spec, "people", path).feed()], replace=True)
        list(store.export_to(backup := tmp_path / str(len(peaks))))
        store.load(domain.starts(backup), domain.feeds(backup), replace=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1] and store.export()["people"] == people
