"""The parts of interfaces.py that import Charter. That script runs each in a process of its own.

python benchmarks/workloads.py NAME FOLDER SIZE

Each prints a line of JSON for each step: its name, its processor time and its peak memory.
"""

import asyncio
import json
import multiprocessing
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import invariants
import loading
import psutil
from serving import client, dithering, processor_time, serving, shop_data, start_model, turn_costs

import charter
from charter.agent import Agent
from charter.policy import ModelConfig, Policy
from charter.trace.events import AgentMessage, End, UserMessage

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.traffic import Reader

REPEATS = 16
WAITING = 50
OPERATOR = "an-operator-of-the-benchmark"


def show(step, seconds, process=None):
    status = Path(f"/proc/{(process or psutil.Process()).pid}/status").read_text()
    print(json.dumps([step, [seconds, int(status.split("VmHWM:")[1].split()[0]) / 1024]]))


async def median_cost(work, clock=time.process_time):
    """`work` is given the number of each repeat."""
    costs = []
    for number in range(REPEATS):
        before = clock()
        await work(number)
        costs.append(clock() - before)
    return statistics.median(costs)


def shop_of_a_regular(customers, orders):
    """The first orders all belong to the customer c0."""
    data = shop_data(max(customers, orders))
    for number in range(orders):
        data["orders"][f"B-{number}"]["customer_id"] = "c0"
    return data


def cancellation(number):
    return {"order_id": f"B-{number}", "reason": "changed mind"}


def fill(folder, conversations):
    import production

    production.fill(folder / "shop.db", conversations)
    with charter.load("bookshop").open(folder / "shop.db") as store:
        [sample] = store.personal.conversations_of("customer_id", "elif")
    (folder / "sample").write_text(sample)


def evaluation(folder, count):
    tasks = [
        {
            "id": f"cancel-{n}",
            "customer": {
                "requests": [
                    {
                        "say": f"I am c{n}@example.com. Cancel B-{n}, I changed my mind.",
                        "agree_to": [f"B-{n}"],
                    }
                ]
            },
            "expect": {"calls": [{"cancel_order": cancellation(n)}]},
        }
        for n in range(count)
    ]
    (folder / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))
    (folder / "data").mkdir()
    for name, records in shop_data(count).items():
        (folder / "data" / f"{name}.json").write_text(json.dumps(records))
    inputs = "--tasks", folder / "tasks.yaml", "--data", folder / "data", "--out", folder / "run"
    model = "--mode", "guided", "--base-url", start_model(multiprocessing.Value("d", 0))
    printed, cost = loading.run("sh", "-c", 'charter "$@" 2>&1', "sh", "eval", "bookshop", *inputs, *model)
    assert f"{count} passed" in printed, printed
    print(json.dumps(["eval", cost]))


def http(folder, messages):
    domain, location = charter.load("bookshop"), str(folder / "shop.db")
    with domain.open(location, shop_of_a_regular(100, REPEATS)) as store:
        for _ in range(WAITING):
            talk = [UserMessage("Where is my order?"), AgentMessage("It is on its way.")] * messages
            store.commit(domain.session(store=store).trace, [*talk, End("handoff")], [])
    model_url = start_model(multiprocessing.Value("d", 0))
    with serving(location, model_url, "guided", CHARTER_OPERATOR_TOKEN=OPERATOR) as (server, port):
        costs = asyncio.run(turn_costs(server, port, dithering(99, messages + REPEATS)))
        show("a guided turn", statistics.fmean(costs[messages:]), server)
        asyncio.run(other_routes(server, port, messages))


async def other_routes(server, port, messages):
    async with client(port) as send:
        view = await send("POST", "/v1/gate/conversations")

        async def post(route, **fields):
            nonlocal view
            view = await send(
                "POST", f"/v1/gate/conversations/{view['id']}/{route}", seen=view["seen"], **fields
            )

        async def cancel(number):
            await post("calls", calls=[{"tool": "cancel_order", "arguments": cancellation(number)}])
            await post("messages", text="Yes")
            assert view["outcomes"][0]["status"] == "done", view

        async def poll(_):
            listing = await send("GET", "/v1/operator/conversations?state=ended", OPERATOR)
            assert len(listing["conversations"]) == WAITING

        for _ in range(messages):
            await post("messages", text="I am c0@example.com")
            await post("calls", calls=[{"tool": "find_customer", "arguments": {"email": "c0@example.com"}}])
        show("the gate routes", await median_cost(cancel, partial(processor_time, server)), server)
        show("the operators' list", await median_cost(poll, partial(processor_time, server)), server)


def mcp(folder, calls):
    """The client is in the same process, so its time is included."""
    from mcp import Client

    from charter.serving.mcp import ToolServer
    from tests.support.mcp import Person, call

    async def converse(server):
        async with server, Client(server.sdk, elicitation_callback=Person(), mode="legacy") as connected:

            async def cancel(number):
                assert (await call(connected, "cancel_order", **cancellation(number)))["status"] == "done"

            for _ in range(calls):
                await call(connected, "list_orders")
            show("a call and its confirmation", await median_cost(cancel))

    domain = charter.load("bookshop")
    with domain.open(folder / "shop.db", shop_of_a_regular(100, REPEATS)) as store:
        asyncio.run(converse(ToolServer(domain, store, verified={"customer_id": "c0"})))


def gate(folder, customers):
    async def cancel(number):
        session = domain.session(store=store, verified={"customer_id": f"c{number}"})
        session.call("cancel_order", cancellation(number))
        assert session.user("Yes").status == "done"

    domain = charter.load("bookshop")
    # Another process fills the store, so that this one's memory holds none of the records.
    filling = multiprocessing.Process(
        target=lambda: domain.open(folder / "shop.db", shop_data(customers)).close()
    )
    filling.start()
    filling.join()
    with domain.open(folder / "shop.db") as store:
        show("a call and its confirmation", asyncio.run(median_cost(cancel)))


def writes(_, records):
    invariants.measure("memory", 20)
    for name, (_, later) in invariants.measure("sqlite", records).items():
        show(name, later / 1000)


def guided(folder, orders):
    async def ask_to_cancel(_):
        session = domain.session(store=store, verified={"customer_id": "c0"})
        agent = Agent(session.gate, Reader(), Policy(model=ModelConfig(mode="guided")))
        assert "1. B-0" in await agent.reply("Please cancel one of my orders")

    domain = charter.load("bookshop")
    with domain.open(folder / "shop.db", shop_of_a_regular(100, orders)) as store:
        show("a turn that lists them", asyncio.run(median_cost(ask_to_cancel)))


if __name__ == "__main__":
    name, folder, size = sys.argv[1:]
    workloads = {each.__name__: each for each in (fill, evaluation, http, mcp, gate, writes, guided)}
    workloads[name](Path(folder), int(size))
