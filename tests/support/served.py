"""Servers on loopback for tests, a stand-in for the bookshop's model, and a customer's client."""

import asyncio
import json
import os
import re
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx2
import uvicorn

from charter.models.protocol import Completion, RawCall, Usage
from charter.serving.listening import address_of, listen
from tests.support.openai_server import completion

HOST_TOKEN = "host-token-0123456789"
OPERATOR_TOKEN = "operator-token-0123456789"
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Spares each client loading certificates that it never uses.


def next_step(messages):
    """Text or a call. It cancels each order that the latest message names, and echoes what follows `Say `."""
    start = max(
        place
        for place, each in enumerate(messages)
        if each["role"] == "user" and not each["content"].startswith("[Note")
    )
    text = messages[start]["content"].split("\n\n[Note")[0]
    if messages[-1]["role"] == "user" and "handed the conversation back" in messages[-1]["content"]:
        return "Is there anything else?"
    results = [each["content"] for each in messages[start:] if each["role"] == "tool"]
    if text.startswith("Say "):
        return text[4:]
    calls = [("find_customer", {"email": email}) for email in re.findall(r"\S+@example\.\w+", text)]
    calls += [
        ("cancel_order", {"order_id": id, "reason": "changed mind"}) for id in re.findall(r"B-\d+", text)
    ]
    calls += [("transfer_to_human", {"summary": text})] * ("person" in text)
    return calls[len(results)] if len(results) < len(calls) else "Is there anything else?"


def clerk_reply(request):
    """For FakeOpenAI."""
    step = next_step(request["messages"])
    return step if isinstance(step, str) else completion(calls=[(step[0], json.dumps(step[1]))])


class Clerk:
    """The same model in this process. While `free` is clear, it keeps its callers waiting."""

    name = "clerk"

    def __init__(self):
        self.requests, self.error, self.free = [], None, threading.Event()
        self.free.set()

    async def complete(self, request):
        self.requests.append(request)
        while not self.free.is_set():
            await asyncio.sleep(0.005)
        if self.error:
            raise self.error
        step, usage = next_step(request.messages), Usage(100, 10)
        if isinstance(step, str):
            return Completion(text=step, usage=usage)
        return Completion(calls=[RawCall(*step)], usage=usage)


class Client(httpx2.Client):
    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False, verify=_TLS)
        self.url = url

    def begin(self, **verified):
        return Customer(self, ok(self.post("/v1/conversations", json={"verified": verified})))


class Customer:
    """Sends back the `seen` of the last response, as a client should. `via` picks another worker."""

    def __init__(self, client, view):
        self.client, self.view, self.id, self.token = client, view, view["id"], view["token"]
        self.path, self.headers = f"/v1/conversations/{self.id}", bearer(self.token)

    def post(self, what, via=None, **body):
        return (via or self.client).post(f"{self.path}/{what}", json=body, headers=self.headers)

    def say(self, text):
        self.view = ok(self.post("messages", text=text, seen=self.view["seen"]))
        return self.view

    def read(self):
        self.view = ok(self.client.get(self.path, headers=self.headers))
        return self.view


class Operator:
    """An operator with one conversation open."""

    def __init__(self, client, id, token):
        self.client, self.path, self.headers = client, f"/v1/operator/conversations/{id}", bearer(token)

    def read(self):
        return ok(self.client.get(self.path, headers=self.headers))

    @property
    def seen(self):
        return self.read()["seen"]

    def post(self, what, **body):
        return self.client.post(f"{self.path}/{what}", json=body, headers=self.headers)

    def do(self, what, **body):
        """Having read everything."""
        return ok(self.post(what, seen=self.seen, **body))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def ok(response):
    assert response.is_success, response.text
    return response.json()


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def until(condition, seconds=60, pause=0.005):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return found


@contextmanager
def in_thread(app):
    """Yields the address."""

    class Brisk(uvicorn.Server):
        async def main_loop(self):
            await asyncio.to_thread(stop.wait)

    stop = threading.Event()
    with listen("127.0.0.1", 0) as listener:
        running = Brisk(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        until(lambda: running.started or not thread.is_alive())
        assert running.started
        try:
            yield address_of(listener)
        finally:
            stop.set()
            thread.join()


@contextmanager
def in_process(*arguments, **environment):
    """`charter serve` itself. Yields the process, with its `url`."""
    tokens = {"CHARTER_TOKEN": HOST_TOKEN, "CHARTER_OPERATOR_TOKEN": OPERATOR_TOKEN}
    command = [sys.executable, "-c", "from charter.cli import main; main()", "serve", *map(str, arguments)]
    with subprocess.Popen(
        [*command, "--port", "0"], env=os.environ | tokens | environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.url = process.stdout.readline().split()[-1]
            with Client(process.url) as client:
                ok(client.get("/health"))
            yield process
        finally:
            process.terminate()
