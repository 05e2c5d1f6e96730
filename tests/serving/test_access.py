"""Who can reach what."""

import pytest

from charter.base.errors import InputError
from charter.cli import main
from charter.serving.access import Access, read_token
from tests.support.served import HOST_TOKEN, OPERATOR_TOKEN, Client, bearer, ok, refusal


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example", "127.0.0.1.example"])
def test_only_loopback_may_go_without_a_token(host):
    with pytest.raises(InputError, match="needs a token"):
        Access(host)
    assert HOST_TOKEN not in repr(Access(host, HOST_TOKEN))


@pytest.mark.parametrize("value", ["short", "long enough but spaced", "é" * 20])
def test_a_weak_token_is_refused(monkeypatch, value):
    monkeypatch.setenv("CHARTER_TOKEN", value)
    with pytest.raises(InputError, match="at least 16"):
        read_token("CHARTER_TOKEN")


@pytest.mark.parametrize("token", [HOST_TOKEN, None])
def test_a_customer_reaches_nothing_but_their_own_conversation(shop, token):
    host = shop.serve(token)
    mine, theirs = host.begin(), host.begin()
    theirs.say("I am ada@example.com and I changed my mind about B-1")
    before = theirs.read()
    forged = mine.token.replace(mine.id, theirs.id)
    bodies = {
        "messages": {"text": "yes", "seen": before["seen"]},
        "answers": {"question": before["question"], "confirm": True},
        "decision": {"approve": True, "seen": 0},
        "rating": {"helpful": False},
    }
    routes = [
        (method, path) for path, item in ok(host.get("/openapi.json"))["paths"].items() for method in item
    ]
    for method, path in routes:
        if path in ("/health", "/v1/models", "/v1/chat/completions"):
            continue
        for headers in bearer(mine.token), bearer(forged):
            body = bodies.get(path.split("/")[-1], {}) if method == "post" else None
            response = host.request(method, path.format(id=theirs.id), json=body, headers=headers)
            assert response.status_code in (401, 404), (method, path)
    chat = {"messages": [{"role": "user", "content": "yes"}]}
    assert refusal(host.post("/v1/chat/completions", json=chat, headers=bearer(forged))) == (404, "not_found")
    unknown = host.get(f"/v1/conversations/{'0' * 32}", headers=mine.headers)
    assert unknown.text == host.get(theirs.path, headers=mine.headers).text
    with Client(host.url) as stranger:
        assert refusal(stranger.get(theirs.path)) == (401, "unauthorized")
        assert refusal(stranger.get("/v1/operator/conversations")) == (401, "unauthorized")
        assert stranger.get(f"/v1/gate/conversations/{theirs.id}").status_code in (401, 404)
    assert theirs.read() == before


def test_the_host_and_the_operators_have_different_powers(shop):
    host = shop.serve()
    customer = host.begin()
    assert refusal(host.get("/v1/operator/conversations")) == (401, "unauthorized")
    for headers in bearer(OPERATOR_TOKEN), {"Authorization": ""}, bearer(HOST_TOKEN[:-1]):
        assert refusal(host.post("/v1/conversations", headers=headers)) == (401, "unauthorized")
        assert refusal(host.get("/metrics", headers=headers)) == (401, "unauthorized")
        assert refusal(host.get("/v1/models", headers=headers)) == (401, "unauthorized")
    assert refusal(host.get(customer.path, headers=bearer(OPERATOR_TOKEN))) == (404, "not_found")


def test_without_the_hosts_token_nobody_can_vouch_for_an_identity(shop):
    anyone = shop.serve(token=None)
    identity = {"verified": {"customer_id": "ada"}}
    for path in "/v1/conversations", "/v1/gate/conversations":
        assert refusal(anyone.post(path, json=identity)) == (403, "forbidden")
        assert refusal(anyone.post(path, json=identity, headers=bearer("None"))) == (403, "forbidden")
    customer = anyone.begin()
    assert refusal(customer.post("messages", text="Hello", seen=0, **identity)) == (400, "invalid")
    assert customer.say("I changed my mind about B-1")["question"] is None


def test_without_a_token_other_sites_are_turned_away(shop):
    anyone = shop.serve(token=None)
    assert anyone.post("/v1/conversations", headers={"Host": "shop.example"}).status_code == 421
    for origin in "https://shop.example", "null":
        assert anyone.post("/v1/conversations", headers={"Origin": origin}).status_code == 403
    assert anyone.post("/v1/conversations", headers={"Origin": anyone.url}).status_code == 201


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--limit", "mesages=3"], "messages"),
        (["--limit", "turns=0"], "above 0"),
        (["--now", "soon"], "not a date"),
        (["--workers", "2"], "own copy of the model"),
        (["--store", "mysql://shop"], "SQLite file"),
    ],
)
def test_the_command_refuses_bad_settings_before_it_serves(arguments, message, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(["serve", "bookshop", "--port", "0", *arguments])
    assert message in capsys.readouterr().err
