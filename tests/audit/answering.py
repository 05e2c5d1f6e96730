"""A run of the bookshop's tasks by a stand-in that knows the expected calls, as material for a data set.

python -m tests.audit.answering FOLDER
"""

import asyncio
import sys
from pathlib import Path

import charter
from charter.evaluation import Settings, evaluate, load_tasks, own_tasks
from charter.models.pool import ModelPool
from charter.models.protocol import Completion
from charter.models.scripted import calling
from charter.policy import ModelConfig, Policy

ASKS = {
    "email": "What is your email address?",
    "order_id": "What is the order number?",
    "reason": "What is the reason?",
}


class Answering:
    """Makes each expected call, after asking once for each value that it has not heard."""

    name = "answering"

    def __init__(self, tasks):
        self._tasks = {task.customer.requests[0].say: task for task in tasks}

    async def complete(self, request):
        messages = request.messages[1:]
        task = next(task for say, task in self._tasks.items() if messages[0]["content"].startswith(say))
        heard = " ".join(each["content"] for each in messages)
        results = [each["content"] for each in messages if each["role"] == "tool"]
        done = sum(not each.startswith("Not done") for each in results)
        if done >= len(task.expect.calls) or len(results) > done + 1:
            outcome = "That is done." if "confirmed" in heard else "I cannot change that."
            return Completion(" ".join([outcome, *task.expect.outputs]))
        tool, arguments = task.expect.calls[done]
        for name, value in arguments.items():
            if name in ASKS and value.split()[-1] not in heard and ASKS[name] not in heard:
                return Completion(ASKS[name])
            if name == "order_id" and value not in heard:
                return Completion("Which order is it?")
        return calling(tool, **arguments)


def record(folder, count=None):
    domain = charter.load("bookshop")
    tasks = load_tasks(own_tasks(domain))[:count]
    policy = Policy(model=ModelConfig(name=Answering.name, mode="native"))
    return asyncio.run(
        evaluate(domain, policy, tasks, folder, Settings(), models=ModelPool(Answering(tasks)))
    )


if __name__ == "__main__":
    run = record(Path(sys.argv[1]))
    print(f"{len(run.trials) - len(run.failures)} of {len(run.trials)} passed")
