import asyncio
from pathlib import Path

import pytest

import charter
from charter.agent import Agent
from charter.models.scripted import ScriptedModel
from charter.policy import AgentConfig, ModelConfig, Policy
from charter.trace.events import Correction


@pytest.fixture(scope="session")
def gym_path():
    return Path(__file__).parent / "gym" / "gym.charter"


@pytest.fixture(scope="session")
def gym(gym_path):
    return charter.load(gym_path)


class Chat:
    """An agent on a scripted model, with an identified member unless `verified` says otherwise."""

    def __init__(self, domain, *answers, mode="native", hooks=(), guarded=True, verified=True, **settings):
        identity = {"member_id": "kim"} if verified is True else verified or {}
        self.session = domain.session(verified=identity, guarded=guarded)
        self.gate = self.session.gate
        self.model = ScriptedModel(*answers)
        self.policy = Policy(model=ModelConfig(mode=mode), agent=AgentConfig(**settings))
        self.agent = Agent(self.gate, self.model, self.policy, hooks)

    def say(self, text):
        return asyncio.run(self.agent.reply(text))

    def events(self, kind):
        return [event for event in self.gate.trace.events if isinstance(event, kind)]

    def status(self, booking):
        return self.session.data["bookings"][booking]["status"]

    @property
    def corrections(self):
        return [event.kind for event in self.events(Correction)]

    @property
    def last_message(self):
        return self.model.requests[-1].messages[-1]["content"]


@pytest.fixture
def chat_on():
    return Chat


@pytest.fixture
def chat(gym):
    return lambda *answers, **options: Chat(gym, *answers, **options)
