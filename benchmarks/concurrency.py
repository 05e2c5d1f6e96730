"""How near one process comes to the ideal rate with 256 conversations in flight, and its memory.

python benchmarks/concurrency.py [DELAY]

The server is a second process on loopback. It answers every request after DELAY seconds (1 by default).
"""

import asyncio
import contextlib
import gc
import json
import multiprocessing
import re
import resource
import socket
import sys
import tempfile
import time
from pathlib import Path

import charter
from charter.cli import GC_THRESHOLD
from charter.evaluation import Settings, evaluate, load_tasks, own_tasks, score
from charter.models import open_model
from charter.models.protocol import Request
from charter.policy import ModelConfig, Policy

IN_FLIGHT = 256
CONVERSATIONS = 10 * IN_FLIGHT
CALLS = [
    ("find_customer", {"email": "cleo.varga@example.com"}),
    ("list_orders", {}),
    ("cancel_order", {"order_id": "B-2011", "reason": "changed mind"}),
]


def answer(request):
    made = sum(message["role"] == "tool" for message in request["messages"])
    calls = [{"function": {"name": name, "arguments": json.dumps(given)}} for name, given in CALLS[made:][:1]]
    message = {"content": "" if calls else "It has been cancelled.", "tool_calls": calls}
    return json.dumps({"choices": [{"message": message}]}).encode()


def serve(listener, delay, most_waiting):
    waiting = 0

    async def connection(reader, writer):
        nonlocal waiting
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
            while head := await reader.readuntil(b"\r\n\r\n"):
                size = int(re.search(rb"content-length: (\d+)", head.lower())[1])
                body = answer(json.loads(await reader.readexactly(size)))
                waiting += 1
                most_waiting.value = max(most_waiting.value, waiting)
                await asyncio.sleep(delay)
                waiting -= 1
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    async def forever():
        server = await asyncio.start_server(connection, sock=listener, backlog=4 * IN_FLIGHT)
        await server.serve_forever()

    asyncio.run(forever())


async def cost_of_the_client(config):
    """The processor time of a call alone, with no conversation around it."""
    request = Request(messages=[{"role": "user", "content": "Please cancel my order. " * 200}])
    async with contextlib.aclosing(open_model(config)) as model:
        await asyncio.gather(*(model.complete(request) for _ in range(IN_FLIGHT)))
        before = time.process_time()
        for _ in range(2):
            await asyncio.gather(*(model.complete(request) for _ in range(IN_FLIGHT)))
        return (time.process_time() - before) / (2 * IN_FLIGHT)


def main(delay):
    gc.set_threshold(GC_THRESHOLD)
    listener = socket.create_server(("127.0.0.1", 0), backlog=4 * IN_FLIGHT)
    most_waiting = multiprocessing.Value("i", 0)
    multiprocessing.Process(target=serve, args=(listener, delay, most_waiting), daemon=True).start()
    domain = charter.load("bookshop")
    tasks = [task for task in load_tasks(own_tasks(domain)) if task.id == "cancel-all-given"]
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    policy = Policy(model=ModelConfig(name="delay", base_url=url, mode="native"))
    settings = Settings(trials=CONVERSATIONS, concurrency=IN_FLIGHT)
    with tempfile.TemporaryDirectory() as folder:
        # Imports and patterns are paid for once.
        asyncio.run(evaluate(domain, policy, tasks, Path(folder, "first"), Settings()))
        start, cpu = time.perf_counter(), time.process_time()
        run = asyncio.run(evaluate(domain, policy, tasks, Path(folder, "run"), settings))
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    assert not run.failures
    calls = score(run).costs["agent"].calls
    ideal = calls * delay / IN_FLIGHT
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    print(f"{CONVERSATIONS:,} conversations, {calls:,} model calls of {delay:g} s each")
    print(f"  most requests in flight  {most_waiting.value}")
    print(f"  time                     {seconds:.1f} s; ideal {ideal:.1f} s")
    print(f"  share of the ideal rate  {ideal / seconds:.1%}")
    print(f"  processor time           {cpu / calls * 1000:.2f} ms a call")
    print(f"  one core's limit         {calls / cpu:,.0f} calls a second")
    print(
        f"  with the client alone    {1 / asyncio.run(cost_of_the_client(policy.model)):,.0f} calls a second"
    )
    print(f"  peak memory              {megabytes:.0f} MB")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0)
