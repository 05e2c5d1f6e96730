"""`charter serve` as a real process: restarts, several workers, live services, spans and the examples."""

import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx2
import pytest

from examples.rest_shop.server import Shop as RestShop
from tests.support.openai_server import FakeOpenAI
from tests.support.served import HOST_TOKEN, Client, clerk_reply, in_process, ok, until

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.fixture
def model():
    with FakeOpenAI(clerk_reply) as server:
        yield server


def bookshop_on(shop, model_url):
    return "bookshop", "--store", shop.store, "--data", shop.data, "--base-url", model_url


def test_a_question_and_an_unfinished_turn_survive_a_kill(either_shop):
    release = threading.Event()

    def reply(request):
        if "Say later" in str(request["messages"]):
            release.wait(60)
        return clerk_reply(request)

    with FakeOpenAI(reply) as model, ThreadPoolExecutor() as pool:
        with (
            in_process(*bookshop_on(either_shop, model.url)) as process,
            Client(process.url, HOST_TOKEN) as host,
        ):
            asked, waiting = host.begin(customer_id="ada"), host.begin()
            question = asked.say("I changed my mind about B-1")["question"]
            lost = pool.submit(waiting.say, "Say later")
            until(lambda: len(model.requests) == 2)
            process.kill()
            assert isinstance(lost.exception(), httpx2.TransportError)
        release.set()
        with in_process(*bookshop_on(either_shop, model.url)) as process, Client(process.url) as client:
            asked.client = waiting.client = client
            assert asked.read()["question"] == question
            ok(asked.post("answers", question=question, confirm=True))
            assert [each["text"] for each in waiting.say("Say later")["events"]] == ["Say later", "later"]
    assert either_shop.refunds() == 1


def test_a_doubled_yes_commits_once_across_worker_processes(either_shop, model):
    """Two servers, so that each copy is sure to reach a different process."""
    arguments = bookshop_on(either_shop, model.url)
    with (
        in_process(*arguments) as single,
        in_process(*arguments, "--workers", 2) as pair,
        Client(single.url, HOST_TOKEN) as one,
        Client(pair.url, HOST_TOKEN) as other,
        ThreadPoolExecutor(8) as pool,
    ):
        customer = one.begin(customer_id="ada")
        seen = customer.say("I changed my mind about B-1 and B-2")["seen"]
        views = pool.map(
            lambda via: ok(customer.post("messages", via, text="yes", seen=seen)), [one, other] * 4
        )
        assert len({view["question"] for view in views} - {None}) == 1
        assert either_shop.refunds() == 1
        list(pool.map(lambda _: other.begin(), range(16)))
        assert "charter_conversations_total 16.0" in other.get("/metrics").text


def test_a_served_domain_uses_its_live_services(tmp_path):
    with RestShop("a-token") as shop:
        threading.Thread(target=shop.serve_forever, daemon=True).start()
        spec = ROOT / "examples" / "rest_shop" / "shop.charter"
        with (
            in_process(
                spec, "--store", tmp_path / "s.db", SHOP_URL=shop.url, SHOP_TOKEN=shop.token
            ) as process,
            Client(process.url, HOST_TOKEN) as host,
        ):
            id = ok(host.post("/v1/gate/conversations", json={"verified": {"customer_id": "mia"}}))["id"]
            call = {"tool": "cancel_order", "arguments": {"order_id": "T-1", "reason": "ordered twice"}}
            view = ok(host.post(f"/v1/gate/conversations/{id}/calls", json={"calls": [call], "seen": 0}))
            assert shop.data["orders"]["T-1"]["status"] == "pending"
            for _ in range(2):
                ok(
                    host.post(
                        f"/v1/gate/conversations/{id}/messages", json={"text": "yes", "seen": view["seen"]}
                    )
                )
        shop.shutdown()
    assert shop.data["customers"]["mia"]["credit"] == Decimal("18.40")


def test_spans_reach_a_collector_and_hold_no_words(shop, model):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        endpoint = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
        with (
            in_process(*bookshop_on(shop, model.url), **endpoint) as process,
            Client(process.url, HOST_TOKEN) as host,
        ):
            customer = host.begin()
            customer.say("I am ada@example.com")
        collector.shutdown()
    spans = b"".join(received)
    assert all(name in spans for name in (b"charter.turn", b"chat ", b"find_customer", b"/messages"))
    assert b"ada@" not in spans and customer.token.encode() not in spans


@pytest.mark.parametrize("script", ["in_process.py", "over_http.py"])
def test_the_own_loop_examples(script, shop, model):
    shop.data = None
    arguments = [model.url, "clerk", *([shop.serve(token=None).url] if script == "over_http.py" else [])]
    lines = ["Cancel B-1001", "I am ada@example.com", "B-2011", "B-1001", "yes, but later", "B-1001", "yes"]
    run = subprocess.run(
        [sys.executable, ROOT / "examples" / "own_loop" / script, *arguments],
        input="\n".join(lines),
        capture_output=True,
        text=True,
    )
    statuses = re.findall(r"  \w+: (\w+)", run.stdout)
    assert (run.returncode, statuses) == (0, ["denied", "done", "denied", "declined", "done"]), run.stderr
    assert run.stdout.count("agent> Cancel order B-1001 (changed mind) for 31.50 in store credit?") == 2


def test_the_manuals_examples_run(shop, monkeypatch):
    shop.data = None
    url = shop.serve().url
    monkeypatch.setenv("CHARTER_TOKEN", HOST_TOKEN)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "serving.md").read_text(), re.DOTALL)
    for code in examples:
        exec(code.replace("http://127.0.0.1:8080", url), {})
    assert len(examples) == 2 and str(shop.clerk.requests).count("The customer confirmed") == 2


def test_an_auditor_that_cannot_start_is_a_plain_error(tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("domain: bookshop\nauditor:\n  engine: vllm\n")
    (tmp_path / "vllm").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "vllm").chmod(0o755)
    command = [sys.executable, "-c", "from charter.cli import main; main()", "serve", policy, "--port", "0"]
    run = subprocess.run(command, cwd=tmp_path, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert run.returncode == 2 and "Traceback" not in run.stderr, run.stderr
    assert "the server could not start" in run.stderr
