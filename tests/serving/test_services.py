"""Both servers in front of a service that is slow or down."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client as McpClient

from charter.policy import ModelConfig, Policy
from charter.serving.access import Access
from charter.serving.app import create_app
from charter.serving.mcp import ToolServer
from charter.serving.settings import Settings
from charter.stores.sql import MAX_CONNECTIONS
from tests.services.conftest import shop, variant  # noqa: F401
from tests.serving.test_pages import browser, expect, press, send, visit  # noqa: F401
from tests.support.mcp import call
from tests.support.served import (
    HOST_TOKEN,
    OPERATOR_TOKEN,
    Clerk,
    Client,
    Operator,
    in_thread,
    ok,
    refusal,
    until,
)
from tests.support.specs import confirmed

MIA = {"customer_id": "mia"}


@pytest.fixture
def domain(shop, variant):  # noqa: F811
    return variant(patient=("timeout 5 seconds", "timeout 2 minutes"))


@pytest.fixture
def host(domain, tmp_path):
    settings = Settings(
        store=str(tmp_path / "shop.db"), access=Access(token=HOST_TOKEN), operator_token=OPERATOR_TOKEN
    )
    app = create_app(domain, Policy(model=ModelConfig(name="clerk")), settings, models=[Clerk()])
    with in_thread(app) as url, Client(url, HOST_TOKEN) as client:
        yield client


def test_an_identity_that_cannot_be_looked_up_is_to_be_tried_again(shop, host):  # noqa: F811
    shop.on["GET"] = lambda _: (500, {}, {})
    response = host.post("/v1/conversations", json={"verified": MIA})
    assert refusal(response) == (503, "service_unavailable") and response.headers["Retry-After"]


def test_nor_is_it_the_fault_of_an_mcp_client(shop, domain, tmp_path):  # noqa: F811
    async def list_orders(server):
        async with server, McpClient(server.sdk) as client:
            return await call(client, "list_orders")

    shop.on["GET"] = lambda _: (500, {}, {})
    with domain.open(tmp_path / "shop.db") as store:
        assert asyncio.run(list_orders(ToolServer(domain, store, verified=MIA)))["status"] == "failed"


def test_a_slow_service_does_not_hold_up_the_store(shop, host):  # noqa: F811
    released = threading.Event()
    shop.on["GET"] = lambda honest: released.wait() and honest()
    with ThreadPoolExecutor(MAX_CONNECTIONS) as pool:
        begun = [pool.submit(host.begin, **MIA) for _ in range(MAX_CONNECTIONS)]
        try:
            until(lambda: len(shop.requests) == MAX_CONNECTIONS)
            ok(host.get("/health"))
        finally:
            released.set()
    assert len({each.result().id for each in begun}) == MAX_CONNECTIONS


def test_an_operator_settles_an_unknown_outcome(shop, host):  # noqa: F811
    def cancel():
        path = (
            f"/v1/gate/conversations/{ok(host.post('/v1/gate/conversations', json={'verified': MIA}))['id']}"
        )
        calls = [{"tool": "cancel_order", "arguments": {"order_id": "T-1", "reason": "late"}}]
        view = ok(host.post(f"{path}/calls", json={"calls": calls, "seen": 0}))
        if view["ask"]:
            view = ok(host.post(f"{path}/messages", json={"text": "yes", "seen": view["seen"]}))
        return view

    shop.on["POST"] = lambda _: (504, {}, {})
    case = f"/v1/operator/conversations/{cancel()['id']}"
    del shop.on["POST"]
    assert cancel()["outcomes"][0]["rule"] == "outcome_unknown"
    with Client(str(host.base_url), OPERATOR_TOKEN) as operator:
        assert ok(operator.get(case))["unsettled"] == shop.posts[0][2]["Idempotency-Key"]
        assert refusal(operator.post(f"{case}/close")) == (409, "unsettled")
        assert refusal(operator.post(f"{case}/settlement", json={"made": None})) == (409, "unsettled")
        for _ in range(2):
            assert ok(operator.post(f"{case}/settlement", json={"made": False}))["unsettled"] is None
        assert refusal(operator.post(f"{case}/settlement", json={"made": True})) == (409, "settled")
        ok(operator.post(f"{case}/close"))
    assert cancel()["outcomes"][0]["status"] == "done"


def test_an_operators_write_is_sent_once_and_an_unknown_outcome_stays_with_them(shop, host):  # noqa: F811
    customer = host.begin(**MIA)
    operator = Operator(host, customer.id, OPERATOR_TOKEN)
    operator.do("takeover")

    def cancel():
        seen = operator.do("calls", tool="cancel_order", arguments={"order_id": "T-1", "reason": "late"})[
            "seen"
        ]
        return [ok(operator.post("confirmation", confirm=True, seen=seen)) for _ in range(2)][-1]

    shop.on["POST"] = lambda _: (504, {}, {})
    assert cancel()["unsettled"] and customer.read()["events"] == []
    assert refusal(operator.post("handback", seen=operator.seen)) == (409, "unsettled")
    del shop.on["POST"]
    assert ok(operator.post("settlement", made=False))["events"][-2]["action"] == "settle"
    assert cancel()["unsettled"] is None and len(shop.posts) == 2
    assert "made a change for you" in customer.read()["events"][-1]["text"]
    listing = ok(host.get("/v1/operator/conversations?state=ended", headers=operator.headers))
    assert [each["id"] for each in listing["conversations"]] == [customer.id]


@pytest.mark.slow
def test_the_operators_page_settles_it(shop, domain, host, tmp_path, visit, expect):  # noqa: F811
    shop.on["POST"] = lambda _: (504, {}, {})
    with domain.open(tmp_path / "shop.db") as store:
        session = domain.session(store=store, verified=MIA, live=True)
        confirmed(session, "cancel_order", order_id="T-1", reason="late")
    desk = visit(str(host.base_url.join("/operator")))
    send(desk, OPERATOR_TOKEN)
    press(desk, session.trace.id[:8])
    expect(desk.locator(".held")).to_contain_text(session.gate.unsettled.key)
    press(desk, "It was not made")
    expect(desk.get_by_role("log")).to_contain_text("Not made, says an operator")
    expect(desk.locator("#made")).to_be_hidden()
