import pytest

import charter
from charter.cli import main
from tests.audit.answering import record
from tests.audit.scenes import GYM


@pytest.fixture(scope="session")
def gym():
    return charter.load(GYM)


@pytest.fixture(scope="session")
def bookshop_run(tmp_path_factory):
    """The first three tasks, each a cancellation that succeeds."""
    return record(tmp_path_factory.mktemp("audit") / "run", 3).folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run
