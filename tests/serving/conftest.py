import json
from contextlib import ExitStack
from decimal import Decimal

import pytest

from charter.policy import ModelConfig, Policy
from charter.serving.access import Access
from charter.serving.app import create_app
from charter.serving.limits import Limits
from charter.serving.settings import Settings
from charter.stores.database import Database
from tests.stores.conftest import bookshop, cluster, location  # noqa: F401
from tests.support.openai_server import FakeOpenAI
from tests.support.served import HOST_TOKEN, OPERATOR_TOKEN, Clerk, Client, in_thread


class Shop:
    """A bookshop in which Ada has the pending orders B-1 and B-2, and Ben has B-3, each worth 10.10."""

    def __init__(self, domain, folder, stack):
        self.domain, self.clerk, self._stack = domain, Clerk(), stack
        self.store, self.data = str(folder / "shop.db"), folder / "data"
        self.data.mkdir()
        customers = {
            id: {"id": id, "name": id.title(), "email": f"{id}@example.com", "tier": "basic", "credit": 0}
            for id in ("ada", "ben")
        }
        lines = [{"title": "Knots", "price": 10.10, "quantity": 1}]
        orders = {
            id: {"id": id, "customer_id": owner, "status": "pending", "lines": lines}
            for id, owner in {"B-1": "ada", "B-2": "ada", "B-3": "ben"}.items()
        }
        (self.data / "customers.json").write_text(json.dumps(customers))
        (self.data / "orders.json").write_text(json.dumps(orders))

    def serve(self, token=HOST_TOKEN, auditor=None, **limits):
        """Starts a worker, and returns the host's client for it."""
        settings = Settings(
            store=self.store,
            data=self.data,
            access=Access(token=token),
            operator_token=OPERATOR_TOKEN,
            limits=Limits(**limits),
        )
        policy = Policy(model=ModelConfig(name="clerk", mode="native"), auditor=auditor)
        url = self._stack.enter_context(
            in_thread(create_app(self.domain, policy, settings, models=[self.clerk]))
        )
        return self._stack.enter_context(Client(url, token))

    def serve_audited(self, action, reason="The customer may have meant another order."):
        """With an auditing model that objects to every write."""
        verdict = json.dumps({"answer": 1, "agent": "assistant", "reason": reason})
        auditing = self._stack.enter_context(FakeOpenAI(f"<answer>{verdict}</answer>"))
        return self.serve(auditor={"base_url": auditing.url, "when": "writes", "on_alarm": [action]})

    def refunds(self):
        """How many Ada has had."""
        with Database(self.store) as database:
            return database.export()["customers"]["ada"]["credit"] / Decimal("10.10")


@pytest.fixture
def shop(bookshop, tmp_path):  # noqa: F811
    with ExitStack() as stack:
        yield Shop(bookshop, tmp_path, stack)


@pytest.fixture
def either_shop(location, shop):  # noqa: F811
    """On each kind of store."""
    shop.store = location
    return shop
