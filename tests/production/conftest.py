import json
from types import SimpleNamespace

import pytest

import charter
from charter.cli import main
from tests.stores.conftest import bookshop, cluster, location  # noqa: F401
from tests.support.traffic import GUIDED, converse, copy_of_the_bookshop


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CHARTER_STORE", raising=False)

    def command(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([*map(str, arguments)])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit.value.code, out=out, err=err, json=lambda: json.loads(out))

    return command


@pytest.fixture(scope="session")
def week(tmp_path_factory):
    """A store with one guided conversation of each outcome, whose ids are in `ids`. Tests only read it."""
    domain, path = charter.load("bookshop"), tmp_path_factory.mktemp("week") / "week.db"
    with domain.open(path) as store:
        ids = {outcome: converse(domain, store, *script) for outcome, script in GUIDED.items()}
    return SimpleNamespace(path=str(path), ids=ids)


@pytest.fixture
def spec(tmp_path):
    return copy_of_the_bookshop(tmp_path / "shop")
