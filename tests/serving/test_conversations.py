"""The conversation API, and that a yes counts once and only for its own question."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from charter.models.protocol import ModelError
from charter.stores.database import Database
from charter.stores.protocol import StoreError
from tests.support.served import ok, refusal, until


def texts(view):
    return [item.get("text") or item["outcome"] for item in view["events"]]


def test_a_cancellation_from_start_to_end(either_shop):
    customer = either_shop.serve().begin()
    asked = customer.say("I am ada@example.com and I changed my mind about B-1")
    assert texts(asked)[1] == "Cancel order B-1 (changed mind) for 10.10 in store credit?"
    assert (asked["status"], asked["question"]) == ("open", asked["events"][1]["id"])
    assert either_shop.refunds() == 0
    assert texts(customer.say("Yes, please")) == ["Yes, please", "done", "Is there anything else?"]
    assert either_shop.refunds() == 1


def test_a_repeated_yes_is_not_spent_on_the_next_question(shop):
    customer = shop.serve().begin(customer_id="ada")
    first = customer.say("I changed my mind about B-1 and B-2")
    second = customer.say("yes")
    assert "B-2" in texts(second)[-1]
    assert ok(customer.post("messages", text="yes", seen=first["seen"])) == second
    assert ok(customer.post("answers", question=first["question"], confirm=True)) == second
    assert refusal(customer.post("messages", text="go ahead", seen=first["seen"])) == (409, "question_unseen")
    assert refusal(customer.post("messages", text="yes", seen=10**6)) == (400, "invalid")
    assert refusal(customer.post("messages", text="yes")) == (400, "invalid")
    assert shop.refunds() == 1


def test_a_button_answers_only_its_own_question(shop):
    customer = shop.serve().begin(customer_id="ada")
    first = customer.say("I changed my mind about B-1 and B-2")["question"]
    second = ok(customer.post("answers", question=first, confirm=False))
    assert texts(second)[:2] == ["no", "not_done"]
    for other in first, 0, second["question"] - 1, second["question"] + 1, 10**30:
        assert refusal(customer.post("answers", question=other, confirm=True)) == (409, "question_closed")
    assert shop.refunds() == 0
    assert "done" in texts(ok(customer.post("answers", question=second["question"], confirm=True)))
    assert shop.refunds() == 1


def test_a_yes_sent_to_two_workers_at_once_commits_once(either_shop):
    workers = [either_shop.serve(), either_shop.serve()]
    customer = workers[0].begin(customer_id="ada")
    seen = customer.say("I changed my mind about B-1 and B-2")["seen"]
    with ThreadPoolExecutor(6) as pool:
        views = list(
            pool.map(lambda via: ok(customer.post("messages", via, text="yes", seen=seen)), workers * 3)
        )
    assert all(texts(view) == texts(views[0]) and "B-2" in texts(view)[-1] for view in views)
    assert either_shop.refunds() == 1


def test_a_turn_is_finished_when_its_client_hangs_up(shop):
    host = shop.serve()
    customer = host.begin()
    shop.clerk.free.clear()
    with pytest.raises(httpx2.ReadTimeout):
        body = {"text": "Say hello", "seen": 0}
        host.post(f"{customer.path}/messages", json=body, timeout=httpx2.Timeout(10, read=0.1))
    until(lambda: customer.read()["status"] == "working")
    shop.clerk.free.set()
    until(lambda: texts(customer.read()) == ["Say hello", "hello"])


def test_events_stream_as_they_happen_and_resume(shop):
    host = shop.serve()
    customer = host.begin()

    def views(response):
        return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))

    shop.clerk.free.clear()
    with host.stream("GET", f"{customer.path}/events") as response, ThreadPoolExecutor() as pool:
        stream = views(response)
        assert next(stream)["events"] == []
        pool.submit(customer.say, "Say one\ntwo")
        working = next(stream)
        shop.clerk.free.set()
        assert (working["status"], texts(working)) == ("working", ["Say one\ntwo"])
        assert texts(next(stream)) == ["one\ntwo"]
    with host.stream(
        "GET", f"{customer.path}/events", headers={"Last-Event-ID": str(working["seen"])}
    ) as again:
        assert texts(next(views(again))) == ["one\ntwo"]


def test_a_customer_sees_no_results_denials_or_faults(shop):
    customer = shop.serve().begin(customer_id="ada")
    assert texts(customer.say("I changed my mind about B-3"))[1:] == ["Is there anything else?"]
    shop.clerk.error = ModelError("the server at a private address is down")
    view = customer.say("Hello?")
    assert (view["status"], texts(view)[1:]) == ("ended", ["Sorry, I cannot go on with this conversation."])


def test_bad_requests_get_plain_errors_and_change_nothing(shop):
    host = shop.serve(body_bytes=5000, message_characters=50)
    customer = host.begin()
    for body, expected in {
        b"{": (400, "invalid"),
        b"[]": (400, "invalid"),
        b"\xff\xfe": (400, "invalid"),
        b"[" * 4000: (400, "invalid"),
        b'{"text": " ", "seen": 0}': (400, "invalid"),
        b'{"text": "a", "text": "b", "seen": 0}': (400, "invalid"),
        b'{"text": "\\ud800", "seen": 0}': (400, "invalid"),
        b'{"text": "a", "seen": -1}': (400, "invalid"),
        b'{"text": "%b", "seen": 0}' % (b"a" * 51): (413, "too_large"),
    }.items():
        response = host.post(
            f"{customer.path}/messages", content=body, headers={"Content-Type": "application/json"}
        )
        assert refusal(response) == expected, body[:40]
    assert refusal(host.post(f"{customer.path}/messages", data={"text": "a"})) == (415, "invalid")
    assert refusal(customer.post("messages", text="a", seen=0, padding="a" * 6000)) == (413, "too_large")
    assert host.post(f"{customer.path}/messages", content=iter([b" " * 3000] * 2)).status_code == 413
    assert refusal(host.get("/v1/conversations/%00")) == (404, "not_found")
    assert "nobody" in host.post("/v1/conversations", json={"verified": {"customer_id": "nobody"}}).text
    assert customer.read()["seen"] == 0
    assert texts(customer.say("Say 可以 \0 🙂"))[1] == "可以 \0 🙂"


def test_rates_and_lengths_are_limited(shop):
    host = shop.serve(conversations_a_minute=2, messages_a_minute=2, messages=1, turns=1, streams=1)
    first, second = host.begin(), host.begin()
    assert refusal(host.post("/v1/conversations")) == (429, "rate_limited")
    with host.stream("GET", f"{first.path}/events") as stream:
        next(lines := stream.iter_lines())
        assert refusal(host.get(f"{first.path}/events")) == (429, "rate_limited")
        lines.close()
    shop.clerk.free.clear()
    with ThreadPoolExecutor() as pool:
        pool.submit(first.say, "Hello")
        until(lambda: shop.clerk.requests)
        busy = second.post("messages", text="Hello", seen=0)
        shop.clerk.free.set()
    assert refusal(busy) == (503, "busy")
    assert refusal(first.post("messages", text="More", seen=0)) == (409, "too_long")
    limited = first.post("messages", text="More", seen=0)
    assert refusal(limited) == (429, "rate_limited") and 0 < int(limited.headers["Retry-After"]) <= 30
    assert second.say("Hello")["status"] == "open"


def test_health_metrics_and_the_openapi_document(shop):
    host = shop.serve()
    host.begin(customer_id="ada").say("I changed my mind about B-3")
    assert ok(host.get("/health", headers={"Authorization": ""})) == {"status": "ok"}
    metrics = host.get("/metrics").text
    assert 'charter_calls_total{rule="own_orders",status="denied",tool="cancel_order"} 1.0' in metrics
    assert "charter_turn_own_seconds_count 1.0" in metrics and "charter_model_seconds_count 2.0" in metrics
    paths = ok(host.get("/openapi.json"))["paths"]
    unguarded = [path for path, item in paths.items() for each in item.values() if not each.get("security")]
    assert unguarded == ["/health"] and "/v1/chat/completions" in paths


def test_a_stream_ends_cleanly_when_the_store_fails(shop, monkeypatch):
    def fail(*_):
        raise StoreError("gone")

    host = shop.serve()
    customer = host.begin()
    monkeypatch.setattr(Database, "newer_events", fail)
    assert host.get(f"{customer.path}/events").text == ""
    assert refusal(host.get(customer.path)) == (503, "store_unavailable")
