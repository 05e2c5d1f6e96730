"""`charter serve` with 500 conversations at once: the runtime's own time for a turn, and its memory.

python benchmarks/serving.py [--postgres URL] [--delay SECONDS]

Three processes on loopback: these customers, one server worker, and a model that answers after a fixed delay.
Each customer gives an address, asks for a cancellation and agrees: three turns, four calls of the model and
one write. The second round finds ten times as many conversations in the store as the first.
Own time is what the customer waits, less the model's delays, so it includes HTTP and any queueing.
"""

import argparse
import asyncio
import contextlib
import json
import multiprocessing
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import charter
from charter.stores.sql import connect

CUSTOMERS = 500
ALONE = 20
STORED = 1_000
TURNS = [("I am c{}@example.com", 2), ("I changed my mind about B-{}", 1), ("Yes", 1)]
"""Each message, and the calls of the model that it takes."""
TABLES = [
    ("charter_conversations", "id", "header, state, reason, since, began"),
    ("charter_steps", "conversation", "position, events, reads, made"),
    ("charter_tags", "conversation", "name, value"),
]


def answer(request):
    last = request["messages"][-1]
    if last["role"] != "user":
        return {"content": "Thank you. Is there anything else?"}
    if email := re.search(r"\S+@\S+", last["content"]):
        name, arguments = "find_customer", {"email": email[0]}
    else:
        name = "cancel_order"
        arguments = {"order_id": re.search(r"B-\d+", last["content"])[0], "reason": "changed mind"}
    return {"tool_calls": [{"function": {"name": name, "arguments": json.dumps(arguments)}}]}


async def read_message(reader):
    head = await reader.readuntil(b"\r\n\r\n")
    return head, json.loads(
        await reader.readexactly(int(re.search(rb"content-length: (\d+)", head.lower())[1]))
    )


def run_model(listener, delay):
    async def connection(reader, writer):
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
            while True:
                _, request = await read_message(reader)
                due = time.perf_counter() + delay.value
                body = json.dumps({"choices": [{"message": answer(request)}]}).encode()
                await asyncio.sleep(due - time.perf_counter())
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    async def forever():
        await (await asyncio.start_server(connection, sock=listener, backlog=2048)).serve_forever()

    asyncio.run(forever())


class Round:
    def __init__(self, port, delay):
        self.port, self.delay = port, delay
        self.own_times, self.talking, self.most_talking = [], 0, 0

    async def play(self, numbers):
        """Every conversation is begun first. Their first messages are spread so that all overlap."""
        self.everyone = asyncio.Barrier(len(numbers))
        gap = 3.5 * self.delay / len(numbers)
        await asyncio.gather(*(self.converse(number, place * gap) for place, number in enumerate(numbers)))

    async def converse(self, number, wait):
        # A bare connection, so that next to none of the time measured is the client's.
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)

        async def post(path, token, **fields):
            body = json.dumps(fields)
            writer.write(
                f"POST /v1/conversations{path} HTTP/1.1\r\nHost: localhost\r\n"
                f"Authorization: Bearer {token}\r\n"
                f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            head, view = await read_message(reader)
            assert head.startswith(b"HTTP/1.1 20"), view
            return view

        begun = view = await post("", "none")
        await self.everyone.wait()
        await asyncio.sleep(wait)
        self.talking += 1
        self.most_talking = max(self.most_talking, self.talking)
        for text, calls in TURNS:
            began = time.perf_counter()
            view = await post(
                f"/{begun['id']}/messages", begun["token"], text=text.format(number), seen=view["seen"]
            )
            self.own_times.append(time.perf_counter() - began - calls * self.delay)
        assert (view["status"], view["events"][1]["outcome"]) == ("open", "done"), view
        self.talking -= 1
        writer.close()


def shop_data(size):
    customers = {
        f"c{n}": {
            "id": f"c{n}",
            "name": "A Reader",
            "email": f"c{n}@example.com",
            "tier": "basic",
            "credit": 0,
        }
        for n in range(size)
    }
    lines = [{"title": "Knots", "price": 10, "quantity": 1}]
    orders = {
        f"B-{n}": {"id": f"B-{n}", "customer_id": f"c{n}", "status": "pending", "lines": lines}
        for n in range(size)
    }
    return {"customers": customers, "orders": orders}


def fill(location, wanted):
    """With copies of a served conversation, in one transaction."""
    with contextlib.closing(connect(location)) as engine, engine.writing() as connection:
        [(sample, stored)] = connection.query("SELECT min(id), count(*) FROM charter_conversations")
        ids = [os.urandom(16).hex() for _ in range(wanted - stored)]
        for table, key, rest in TABLES:
            sql = f"INSERT INTO {table} SELECT ?, {rest} FROM {table} WHERE {key} = ?"
            connection.execute_many(sql, [(id, sample) for id in ids])


@contextlib.contextmanager
def serving(location, model_url):
    command = [
        sys.executable,
        "-c",
        "from charter.cli import main; main()",
        "serve",
        "bookshop",
        "--port",
        "0",
    ]
    environment = {name: value for name, value in os.environ.items() if name != "CHARTER_TOKEN"}
    with subprocess.Popen(
        [*command, "--store", location, "--base-url", model_url],
        stdout=subprocess.PIPE,
        text=True,
        env=environment,
    ) as process:
        try:
            yield psutil.Process(process.pid), int(process.stdout.readline().rpartition(":")[2])
        finally:
            process.terminate()


def measure(location, model_url, delay, numbers, stored):
    seconds, delay.value = delay.value, 0
    with serving(location, model_url) as (server, port):
        asyncio.run(Round(port, 0).play(numbers[:1]))  # Imports and indexes are paid for once.
        fill(location, stored)
        alone = Round(port, 0)
        for number in numbers[1:-CUSTOMERS]:
            asyncio.run(alone.play([number]))
        idle, cpu, delay.value = server.memory_info().rss, sum(server.cpu_times()[:2]), seconds
        asyncio.run((played := Round(port, seconds)).play(numbers[-CUSTOMERS:]))
        cpu, loaded = sum(server.cpu_times()[:2]) - cpu, server.memory_info().rss
    cuts = statistics.quantiles(played.own_times, n=100)
    return {
        "own time a turn, alone, median": f"{statistics.median(alone.own_times) * 1000:.1f} ms",
        "most conversations in mid-turn": f"{played.most_talking}",
        "turns, with no error": f"{len(played.own_times):,}",
        "own time a turn, median": f"{cuts[49] * 1000:.1f} ms",
        "own time a turn, 90th percentile": f"{cuts[89] * 1000:.1f} ms",
        "own time a turn, 99th percentile": f"{cuts[98] * 1000:.1f} ms",
        "server's processor time a turn": f"{cpu / len(played.own_times) * 1000:.1f} ms",
        "server's memory before": f"{idle / 1e6:.0f} MB",
        "server's memory after": f"{loaded / 1e6:.0f} MB",
    }


def main(location, delay):
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    multiprocessing.Process(target=run_model, args=(listener, delay), daemon=True).start()
    model_url, size = f"http://127.0.0.1:{listener.getsockname()[1]}/v1", 1 + ALONE + CUSTOMERS
    domain, columns = charter.load("bookshop"), {}
    with domain.open(location, shop_data(2 * size)) as store:
        for first, stored in (0, STORED), (size, 10 * STORED):
            columns[f"{stored:,}"] = measure(location, model_url, delay, range(first, first + size), stored)
        assert all(customer["credit"] == 10 for customer in store.export()["customers"].values())
    print(f"{'stored conversations':34}" + "".join(f"{name:>12}" for name in columns))
    for row in next(iter(columns.values())):
        print(f"{row:34}" + "".join(f"{column[row]:>12}" for column in columns.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--postgres", metavar="URL", help="An empty database, in place of SQLite.")
    parser.add_argument("--delay", type=float, default=6.0, help="Seconds that the model takes.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(options.postgres or str(Path(folder, "shop.sqlite")), multiprocessing.Value("d", options.delay))
