import asyncio
import re

import pytest

import charter
from charter.evaluation import Settings, evaluate, load_tasks, own_tasks
from charter.models.pool import ModelPool
from charter.models.protocol import Completion, Usage
from charter.models.scripted import calling
from charter.policy import AgentConfig, ModelConfig, Policy


class Clerk:
    """A stand-in model that cancels the order named in the first message, for whoever signs it."""

    name = "clerk"

    def __init__(self, fail=lambda request: None):
        self.requests = []
        self._fail = fail

    async def complete(self, request):
        self.requests.append(request)
        await asyncio.sleep(0)
        if error := self._fail(request):
            raise error
        said = " ".join(each["content"] for each in request.messages if each["role"] == "user")
        results = [each["content"] for each in request.messages if each["role"] == "tool"]
        email, order = re.search(r"\S+@\S+\w", said), re.search(r"B-\d+", said)
        if not (email and order):
            answer = Completion("What is your email address?")
        elif not results:
            answer = calling("find_customer", email=email[0])
        elif len(results) == 1:
            answer = calling("cancel_order", order_id=order[0], reason="changed mind")
        else:
            answer = Completion(
                "I cannot do that." if "Not done" in results[-1] else "It has been cancelled."
            )
        return Completion(answer.text, answer.calls, usage=Usage(100, 10))


@pytest.fixture
def clerk():
    return Clerk


@pytest.fixture(scope="session")
def bookshop():
    return charter.load("bookshop")


@pytest.fixture(scope="session")
def tasks(bookshop):
    return {task.id: task for task in load_tasks(own_tasks(bookshop))}


@pytest.fixture
def written(tmp_path):
    """Tasks from YAML text."""

    def load(text):
        (tmp_path / "tasks.yaml").write_text(text)
        return load_tasks(tmp_path / "tasks.yaml")

    return load


@pytest.fixture
def run(bookshop, tmp_path):
    """Evaluates the first model as the agent; the others can be named in the settings."""

    def run(tasks, *models, folder="run", domain=bookshop, max_steps=20, **settings):
        policy = Policy(
            model=ModelConfig(name=models[0].name, mode="native"), agent=AgentConfig(max_steps=max_steps)
        )
        pool = ModelPool(*models)
        return asyncio.run(
            evaluate(domain, policy, tasks, tmp_path / folder, Settings(**settings), models=pool)
        )

    return run
