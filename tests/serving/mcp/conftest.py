import asyncio
from contextlib import ExitStack

import pytest
from mcp import Client

import charter
from charter.serving.mcp import ToolServer


class Served:
    def __init__(self, domain, store, **options):
        self.domain, self.store, self.server = domain, store, ToolServer(domain, store, **options)

    def client(self, person=None, mode="auto"):
        return Client(self.server.sdk, elicitation_callback=person, mode=mode)

    def run(self, script, person=None, mode="auto"):
        async def connected():
            async with self.server, self.client(person, mode) as client:
                return await script(client)

        return asyncio.run(connected())

    @property
    def credit(self):
        return float(self.store.export()["customers"]["ada"]["credit"])


@pytest.fixture(scope="module")
def bookshop():
    return charter.load("bookshop")


@pytest.fixture
def serve(bookshop, tmp_path):
    with ExitStack() as stack:

        def start(domain=bookshop, **options):
            return Served(domain, stack.enter_context(domain.open(tmp_path / f"{domain.name}.db")), **options)

        yield start


@pytest.fixture
def ada(serve):
    return serve(verified={"customer_id": "ada"})
