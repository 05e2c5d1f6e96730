import asyncio

import pytest

import charter
from charter.evaluation import Settings, evaluate, load_tasks, own_tasks
from charter.models.pool import ModelPool
from charter.policy import AgentConfig, ModelConfig, Policy
from tests.support.clerk import Clerk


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
