import os
from contextlib import ExitStack

import pytest

import charter
from tests.support import postgres


@pytest.fixture(scope="session")
def cluster():
    if not postgres.programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the PostgreSQL server installed")
    with postgres.cluster() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def location(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "shop.db")
    return request.getfixturevalue("cluster").new_database()


@pytest.fixture
def worker(location):
    """Opens the store afresh each time, as another process would."""
    with ExitStack() as opened:
        yield lambda domain, data=None: opened.enter_context(domain.open(location, data))


@pytest.fixture(scope="session")
def bookshop():
    return charter.load("bookshop")
