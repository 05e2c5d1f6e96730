"""Customers' tokens expire and are revoked, and a proxy signs operators in."""

from datetime import UTC, datetime, timedelta

import pytest

from charter.base.errors import InputError
from charter.cli.commands import revoke
from charter.serving import tokens
from charter.serving.access import digest
from charter.stores.database import Database
from tests.support.served import HOST_TOKEN, bearer, ok, refusal

EXPIRED = 401, "token_expired"
PROXY = "proxy-token-0123456789"
SIGNED_IN = {"Charter-Proxy-Token": PROXY, "Charter-Operator": "Zoë".encode(), "Charter-Roles": "b, a"}


def test_a_token_lasts_a_day_and_the_host_can_give_another(shop):
    host = shop.serve()
    customer = host.begin()
    left = datetime.fromisoformat(customer.view["expires"]) - datetime.now(UTC)
    assert timedelta(hours=23) < left <= timedelta(days=1)
    with Database(shop.store) as store:
        old = bearer(tokens.issue(store.conversations, customer.id, 0).token)
    for path in customer.path, f"{customer.path}/events", "/v1/models":
        assert refusal(host.get(path, headers=old)) == EXPIRED
    assert refusal(host.post(f"{customer.path}/token", headers=old)) == (401, "unauthorized")
    ok(host.get(customer.path, headers=bearer(ok(host.post(f"{customer.path}/token"))["token"])))
    assert refusal(host.get(customer.path, headers=old)) == (404, "not_found")


@pytest.mark.parametrize("by", ["host", "customer", "command"])
def test_revoking_holds_on_every_worker_and_ends_a_stream(shop, by):
    one, other = shop.serve(), shop.serve()
    customer = one.begin()
    with one.stream("GET", f"{customer.path}/events", headers=customer.headers) as stream:
        lines = stream.iter_lines()
        next(lines)
        if by == "command":
            revoke.command([customer.token], shop.store)
        else:
            headers = bearer(HOST_TOKEN) if by == "host" else customer.headers
            assert other.delete(f"{customer.path}/token", headers=headers).status_code == 204
        ok(one.post(f"{customer.path}/messages", json={"text": "Say a secret", "seen": 0}))
        assert "secret" not in "".join(lines)
    assert refusal(customer.post("messages", text="Hello", seen=0)) == EXPIRED


def test_the_command_names_an_unknown_id(shop):
    shop.serve()
    with pytest.raises(InputError, match="has the id 'nothing'"):
        revoke.command(["nothing"], shop.store)


def test_a_token_from_before_any_expired_is_counted_from_the_first_event(shop):
    customer = shop.serve().begin()
    with Database(shop.store) as store:
        session = shop.domain.resume(store, customer.id)
        session.set_clock((datetime.now(UTC) - timedelta(hours=30)).strftime("%Y-%m-%dT%H:%M:%S"))
        session.say("Hello")
        store.conversations.tag(customer.id, tokens.TOKEN, digest(customer.token))
    assert refusal(shop.serve().get(customer.path, headers=customer.headers)) == EXPIRED
    ok(shop.serve(token_seconds=200_000).get(customer.path, headers=customer.headers))


def test_a_proxys_word_counts_only_with_its_secret_and_from_the_operators_page(shop, monkeypatch):
    assert refusal(shop.serve().get("/v1/operator", headers=SIGNED_IN)) == (401, "unauthorized")
    monkeypatch.setenv("CHARTER_PROXY_TOKEN", PROXY)
    host = shop.serve()
    profile = ok(host.get("/v1/operator", headers=SIGNED_IN))
    assert (profile["name"], profile["roles"]) == ("Zoë", ["a", "b"])
    for headers in (
        {"Charter-Operator": "Ana"},
        SIGNED_IN | {"Charter-Proxy-Token": HOST_TOKEN},
        SIGNED_IN | {"Charter-Operator": ""},
        [*SIGNED_IN.items(), ("Charter-Roles", "manager")],
    ):
        assert refusal(host.get("/v1/operator", headers=headers)) == (401, "unauthorized")
    path = f"/v1/operator/conversations/{host.begin().id}/takeover"
    for site in {}, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}:
        assert refusal(host.post(path, headers=SIGNED_IN | site)) == (403, "foreign_site")
    case = ok(host.post(path, headers=SIGNED_IN | {"Sec-Fetch-Site": "same-origin"}))
    assert case["events"][0]["by"] == "Zoë"
