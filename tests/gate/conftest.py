import pytest

import charter


@pytest.fixture(scope="session")
def bookshop():
    return charter.load("bookshop")


@pytest.fixture
def ada(bookshop):
    return bookshop.session(now="2026-03-10T12:00:00", verified={"customer_id": "ada"})
