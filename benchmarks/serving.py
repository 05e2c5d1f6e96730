"""`charter serve` with 500 conversations at once: the runtime's own time for a turn, and its memory.

python benchmarks/serving.py [--mode MODE ...] [--postgres URL] [--delay SECONDS] [--stored N]

Three processes on loopback: these customers, one server worker, and a model that answers after a fixed delay.
Each customer gives an address, asks for a cancellation and agrees: three turns and one write.
Own time is what the customer waits, less the model's delays, so it includes HTTP and any queueing.
A few more customers then write 200 messages each, to show what the length of a conversation costs.
"""

import argparse
import asyncio
import contextlib
import itertools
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

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.traffic import Reader

CUSTOMERS = 500
ALONE = 20
TALKERS = 3
MESSAGES = 200
COMPARED = 20
"""So many messages at the start of a long conversation are compared with as many at its end."""
TURNS = ["I am c{}@example.com", "Please cancel B-{}, I changed my mind", "Yes"]
MODEL_CALLS = {"guided": [0, 3, 0], "native": [2, 1, 1]}
"""For each of those turns."""
DITHERING = [TURNS[1], "No", "Oh, forget it", "Can you list my orders?"]
CHARTER = [sys.executable, "-c", "from charter.cli import main; main()"]
TABLES = [
    ("charter_conversations", "id", "header, state, reason, since, began"),
    ("charter_steps", "conversation", "position, events, reads, made"),
    ("charter_tags", "conversation", "name, value"),
]


def dithering(number, count):
    """The messages of a customer who keeps asking for a cancellation, and never agrees to it."""
    texts = itertools.chain(TURNS[:1], itertools.cycle(DITHERING))
    return [text.format(number) for text in itertools.islice(texts, count)]


def answer(request):
    """As a model would, in guided mode or in native mode."""
    last = request["messages"][-1]
    if held := request.get("response_format"):
        fields = held["json_schema"]["schema"]["properties"]
        return {"content": json.dumps(Reader()._answer(last["content"], fields))}
    said = last["content"].partition("[Note")[0] if last["role"] == "user" else ""
    if email := re.search(r"\S+@\S+\w", said):
        name, arguments = "find_customer", {"email": email[0]}
    elif order := re.search(r"B-\d+", said):
        name, arguments = "cancel_order", {"order_id": order[0], "reason": "changed mind"}
    elif "list my orders" in said:
        name, arguments = "list_orders", {}
    else:
        return {"content": f"Thank you for message {len(request['messages'])}. Is there anything else?"}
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
                usage = {"prompt_tokens": len(str(request)) // 3, "completion_tokens": 10}
                body = json.dumps({"choices": [{"message": answer(request)}], "usage": usage}).encode()
                await asyncio.sleep(due - time.perf_counter())
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    async def forever():
        await (await asyncio.start_server(connection, sock=listener, backlog=2048)).serve_forever()

    asyncio.run(forever())


def start_model(delay):
    """Returns its `base_url`. It stops with this process."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    multiprocessing.Process(target=run_model, args=(listener, delay), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


@contextlib.asynccontextmanager
async def client(port):
    """A bare connection, so that next to none of the time measured is the client's."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def send(method, path, token="none", **fields):
        body = json.dumps(fields) if method == "POST" else ""
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head, view = await read_message(reader)
        assert head.startswith(b"HTTP/1.1 20"), view
        return view

    with contextlib.closing(writer):
        yield send


@contextlib.asynccontextmanager
async def customer(port):
    """Begins a conversation, and yields a function that sends a message in it."""
    async with client(port) as send:
        begun = view = await send("POST", "/v1/conversations")

        async def say(text):
            nonlocal view
            path = f"/v1/conversations/{begun['id']}/messages"
            return (view := await send("POST", path, begun["token"], text=text, seen=view["seen"]))

        yield say


def processor_time(process):
    """To the nanosecond, where psutil counts in hundredths of a second. This is Linux's id for its clock."""
    return time.clock_gettime(~process.pid << 3 | 2)


class Round:
    def __init__(self, server, port, mode, delay):
        self.server, self.port, self.model_calls, self.delay = server, port, MODEL_CALLS[mode], delay
        self.own_times, self.talking, self.most_talking = [], 0, 0

    async def play(self, numbers):
        """Every conversation is begun first. Their first messages are spread so that all overlap."""
        self.everyone = asyncio.Barrier(len(numbers))
        gap = (sum(self.model_calls) - 0.5) * self.delay / len(numbers)
        await asyncio.gather(*(self.converse(number, place * gap) for place, number in enumerate(numbers)))
        self.processor_time = processor_time(self.server) - self.used_before

    async def converse(self, number, wait):
        async with customer(self.port) as say:
            if await self.everyone.wait() == 0:
                self.used_before = processor_time(self.server)
            await asyncio.sleep(wait)
            self.talking += 1
            self.most_talking = max(self.most_talking, self.talking)
            for text, calls in zip(TURNS, self.model_calls, strict=True):
                began = time.perf_counter()
                view = await say(text.format(number))
                self.own_times.append(time.perf_counter() - began - calls * self.delay)
            assert (view["status"], view["events"][1]["outcome"]) == ("open", "done"), view
            self.talking -= 1


async def turn_costs(server, port, messages):
    """The server's processor time for each message of one conversation."""
    costs = []
    async with customer(port) as say:
        for text in messages:
            before = processor_time(server)
            assert (await say(text))["status"] == "open"
            costs.append(processor_time(server) - before)
    return costs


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
def serving(location, model_url, mode, **variables):
    """Yields the server's process and its port."""
    policy = {"domain": "bookshop", "model": {"name": "stand-in", "base_url": model_url, "mode": mode}}
    environment = {name: value for name, value in os.environ.items() if name != "CHARTER_TOKEN"} | variables
    limits = ["--limit", "messages_a_minute=100000", "--limit", "messages=100000"]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "policy.yaml")).write_text(json.dumps(policy))
        command = [*CHARTER, "serve", path, "--port", "0", "--store", location, *limits]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                yield psutil.Process(process.pid), int(process.stdout.readline().rpartition(":")[2])
            finally:
                process.terminate()


def measure(location, model_url, delay, mode, numbers, stored):
    seconds, delay.value, numbers = delay.value, 0, iter(numbers)
    with serving(location, model_url, mode) as (server, port):
        # Imports and indexes are paid for once.
        asyncio.run(turn_costs(server, port, dithering(next(numbers), 5)))
        fill(location, stored)
        alone = Round(server, port, mode, 0)
        for _ in range(ALONE):
            asyncio.run(alone.play([next(numbers)]))
        long = [
            asyncio.run(turn_costs(server, port, dithering(next(numbers), MESSAGES))) for _ in range(TALKERS)
        ]
        idle, delay.value = server.memory_info().rss, seconds
        asyncio.run((played := Round(server, port, mode, seconds)).play(list(numbers)))
        loaded = server.memory_info().rss
    cuts = statistics.quantiles(played.own_times, n=100)
    early, late = (
        statistics.fmean(cost for costs in long for cost in costs[start : start + COMPARED])
        for start in (1, MESSAGES - COMPARED)
    )
    return {
        "own time a turn, alone, median": f"{statistics.median(alone.own_times) * 1000:.1f} ms",
        "most conversations in mid-turn": f"{played.most_talking}",
        "turns, with no error": f"{len(played.own_times):,}",
        "own time a turn, median": f"{cuts[49] * 1000:.1f} ms",
        "own time a turn, 90th percentile": f"{cuts[89] * 1000:.1f} ms",
        "own time a turn, 99th percentile": f"{cuts[98] * 1000:.1f} ms",
        "server's processor time a turn": f"{played.processor_time / len(played.own_times) * 1000:.1f} ms",
        f"  in messages 2 to {COMPARED + 1}": f"{early * 1000:.1f} ms",
        f"  in messages {MESSAGES - COMPARED + 1} to {MESSAGES}": f"{late * 1000:.1f} ms",
        "server's memory before": f"{idle / 1e6:.0f} MB",
        "server's memory after": f"{loaded / 1e6:.0f} MB",
    }


def main(location, delay, modes, stored):
    model_url, size, columns = start_model(delay), 1 + ALONE + TALKERS + CUSTOMERS, {}
    with charter.load("bookshop").open(location, shop_data(len(modes) * size)) as store:
        for place, mode in enumerate(modes):
            numbers = range(place * size, (place + 1) * size)
            columns[mode] = measure(location, model_url, delay, mode, numbers, stored)
        credit = sum(each["credit"] for each in store.export()["customers"].values())
        assert credit == 10 * len(modes) * (ALONE + CUSTOMERS)
    print(f"{f'{stored:,} stored conversations':34}" + "".join(f"{name:>12}" for name in columns))
    for row in next(iter(columns.values())):
        print(f"{row:34}" + "".join(f"{column[row]:>12}" for column in columns.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mode", nargs="+", choices=MODEL_CALLS, default=list(MODEL_CALLS))
    parser.add_argument("--postgres", metavar="URL", help="An empty database, in place of SQLite.")
    parser.add_argument("--delay", type=float, default=6.0, help="Seconds that the model takes.")
    parser.add_argument("--stored", type=int, default=1_000, help="Conversations in the store beforehand.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        location = options.postgres or str(Path(folder, "shop.sqlite"))
        main(location, multiprocessing.Value("d", options.delay), options.mode, options.stored)
