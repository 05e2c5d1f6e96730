"""What one release stores, every later one opens whole.

Each sample was written by the release that brought in its version. Never rewrite one: a new version gets a
sample of its own, and a new kind of event or field is appended to the newest trace.
"""

import dataclasses
import re
import sqlite3
from contextlib import closing, nullcontext
from decimal import Decimal
from pathlib import Path

import pytest

import charter
from charter.base import exactjson
from charter.evaluation import read_run, runs, score
from charter.stores import backups
from charter.stores.dataset import DataError
from charter.stores.schema import MIGRATIONS
from charter.study.diagnosis import read_diagnosis, records
from charter.trace import Trace, log
from charter.trace.events import Event
from charter.trace.recordings import read_recordings
from charter_dsl import compile_spec

HERE = Path(__file__).parent


def samples(pattern):
    return pytest.mark.parametrize(
        "path", sorted(HERE.glob(pattern)), ids=lambda path: str(path.relative_to(HERE))
    )


def lines_of(path):
    return [exactjson.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def assert_kept(stored, read):
    """Every stored value is there, digit for digit. A later release may add fields and raise the version."""
    read = exactjson.loads(exactjson.dumps(read))
    if isinstance(stored, dict):
        for name in stored.keys() - {"version"}:
            assert_kept(stored[name], read[name])
    elif isinstance(stored, list):
        for one, other in zip(stored, read, strict=True):
            assert_kept(one, other)
    else:
        assert repr(read) == repr(stored)


def as_lines(trace):
    return [trace.header(), *map(log.encode_event, trace.events)]


@pytest.fixture(scope="module")
def desk():
    return charter.load(HERE / "desk" / "desk.charter")


def test_each_present_version_has_a_sample():
    assert (HERE / f"trace-{log.VERSION}.jsonl").is_file()
    assert (HERE / f"run-{runs.VERSION}").is_dir()
    assert (HERE / f"database-{len(MIGRATIONS)}.sql").is_file()
    assert (HERE / f"export-{backups.VERSION}").is_dir()
    assert records.VERSION in [exactjson.read(path)["version"] for path in HERE.glob(f"run-*/{records.FILE}")]


def test_the_newest_trace_and_the_manual_have_every_event_and_field():
    path = HERE / f"trace-{log.VERSION}.jsonl"
    header, *stored = lines_of(path)
    kinds = {type(event).__name__: line for event, line in zip(Trace.load(path).events, stored, strict=True)}
    manual = (HERE.parents[1] / "docs" / "traces.md").read_text(encoding="utf-8")
    assert [name for name in Trace().header() if name not in header or f"`{name}`" not in manual] == []
    for kind in Event.__subclasses__():
        line, fields = kinds[kind.__name__], [each.name for each in dataclasses.fields(kind)]
        [row] = [each for each in manual.split("\n") if each.startswith(f"| `{line['event']}` |")]
        assert [name for name in fields if name not in line or f"`{name}`" not in f"`at` {row}"] == []


@samples("**/*.jsonl")
def test_a_trace_opens_whole(path):
    assert_kept(lines_of(path), as_lines(Trace.load(path)))
    assert [each.trace for each in read_recordings(path)] == [Trace.load(path)]


@samples("run-*")
def test_a_run_opens_whole(path):
    run = read_run(path)
    plan = vars(run.plan) | {"format": runs.FORMAT, "tasks": [task.to_mapping() for task in run.plan.tasks]}
    assert_kept(exactjson.read(path / "run.json"), plan)
    for file, trial in zip(sorted(path.glob("trials/*")), run.trials, strict=True):
        assert_kept(lines_of(file)[0]["labels"]["result"], dataclasses.asdict(trial.result))
    assert_kept(exactjson.read(path / "diagnosis.json"), read_diagnosis(path).to_json())
    scores = score(run)
    assert (scores.missing, scores.overall.pass_k[1].value, scores.violations_attempted) == (0, 0.5, 1)


def restored(path, folder):
    connection = sqlite3.connect(folder / "desk.sqlite")
    connection.executescript(path.read_text(encoding="utf-8"))
    return closing(connection)


@samples("database-*.sql")
def test_a_database_opens_whole_and_goes_on(path, desk, tmp_path):
    with restored(path, tmp_path) as connection:
        stored = {
            id: [exactjson.loads(header)]
            for id, header in connection.execute("SELECT id, header FROM charter_conversations")
        }
        for id, events in connection.execute(
            "SELECT conversation, events FROM charter_steps ORDER BY position"
        ):
            stored[id] += exactjson.loads(events)

    with desk.open(tmp_path / "desk.sqlite") as store:
        data, conversations = store.export(), store.conversations
        assert list(data["orders"].items()) == [
            (
                "B-2",
                {
                    "customer_id": "zoë",
                    "status": "cancelled",
                    "price": Decimal("12.20"),
                    "reason": "changed mind",
                },
            ),
            ("B-1", {"customer_id": "ben", "status": "pending", "price": Decimal("5.00")}),
        ]
        first = exactjson.read(desk.data_folder / "customers.json")
        assert data["customers"] == first | {"zoë": first["zoë"] | {"credit": Decimal("12.30")}}

        [cancelled], [asked] = (conversations.tagged("sample", name) for name in ("cancelled", "asked"))
        assert_kept(stored, {id: as_lines(conversations.trace(id)) for id in (cancelled, asked)})
        assert [(each.id, each.reason) for each in conversations.in_state("ended")] == [
            (cancelled, "handoff")
        ]

        assert store.personal.conversations_of("customer_id", "zoë") == [cancelled]

        session = desk.resume(store, asked)
        assert session.gate.question.text == "Cancel order B-1?"
        session.user("no")
        assert session.call("cancel_order", {"order_id": "B-2", "reason": "none"}).rule == "own_orders"
        # This search goes through the stored index.
        assert session.call("find_customer", {"email": "ben@example.com"}).status == "done"
        session.call("cancel_order", {"order_id": "B-1", "reason": "too slow"})
        assert session.user("yes").status == "done"
        assert store.export()["customers"]["ben"]["credit"] == 5


@samples("database-*.sql")
@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        ("reason", "cause", "rename orders.reason to cause"),
        ("orders", "purchases", "rename orders to purchases"),
        ("price: money", "price: money  gift: optional bool", None),
    ],
)
def test_a_database_first_opened_by_a_changed_spec_is_not_misread(path, desk, tmp_path, old, new, refusal):
    changed = charter.Domain(compile_spec(desk.spec.source.text.replace(old, new)), desk.path)
    with restored(path, tmp_path), pytest.raises(DataError, match=refusal) if refusal else nullcontext():
        changed.open(tmp_path / "desk.sqlite").close()
    with desk.open(tmp_path / "desk.sqlite") as store:
        assert store.export()["orders"]["B-2"]["reason"] == "changed mind"


@samples("export-*")
def test_an_export_loads_whole(path, desk):
    assert_kept(
        {each.stem: exactjson.read(each) for each in path.glob("*.json")}, desk.dataset(path).values()
    )


def test_the_manuals_trace_is_read_by_its_code(tmp_path, monkeypatch, capsys):
    manual = (HERE.parents[1] / "docs" / "traces.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    Path("traces").mkdir()
    Path("traces/chat.jsonl").write_text(blocks["json"], encoding="utf-8")
    exec(blocks["python"], {})
    assert capsys.readouterr().out == "5 cancel_order declined\n"
