import asyncio

import pytest

import charter
from charter.assembly import Agents
from charter.cli import main
from charter.guided.reader import QUESTION
from charter.models.pool import ModelPool
from charter.models.scripted import ScriptedModel
from charter.policy import ModelConfig, Policy
from charter.trace.agenda import requests_in
from charter.trace.events import Advice, Correction
from tests.support.reader import StandInReader


@pytest.fixture(scope="session")
def bookshop():
    return charter.load("bookshop")


class Leader(ScriptedModel):
    """Its steps are scripted, and a stand-in answers the reader's questions."""

    def __init__(self, *answers):
        super().__init__(*answers, name="agent")
        wants = {"cancel": "Cancel", "return": "Return", "?": QUESTION}
        self.reader = StandInReader(wants, {"ada@": {"email": "ada@example.com"}})

    async def complete(self, request):
        return await (self.reader.complete(request) if request.logprobs else super().complete(request))


class Chat:
    """An agent with modules. `helper` holds the answers of the model that then serves all of them."""

    def __init__(self, domain, modules, *answers, helper=None, who="ada", mode="native", k=6, **session):
        self.modules = modules
        self.model = Leader(*answers)
        self.helper = ScriptedModel(*helper or (), name="helper")
        block = {"modules": modules, "memory_k": k}
        if helper is not None:
            block["helpers"] = {name: {"name": "helper"} for name in modules}
        policy = Policy(model=ModelConfig(name="agent", mode=mode), mitigation=block)
        verified = {"customer_id": who} if who else {}
        self.session = domain.session(now="2026-04-15T12:00:00", verified=verified, **session)
        self.gate = self.session.gate
        self.agent = Agents(policy, ModelPool(self.model, self.helper)).start(self.gate)

    def say(self, text):
        return asyncio.run(self.agent.reply(text))

    @property
    def notes(self):
        return [e.text for e in self.gate.trace.events if isinstance(e, Advice) and e.source in self.modules]

    @property
    def corrections(self):
        return [event.kind for event in self.gate.trace.events if isinstance(event, Correction)]

    @property
    def agenda(self):
        return [(each.item.tool, each.item.status) for each in requests_in(self.gate.trace.events)]

    @property
    def last_message(self):
        return self.model.requests[-1].messages[-1]["content"]


@pytest.fixture
def chat(bookshop):
    return lambda *arguments, domain=bookshop, **options: Chat(domain, *arguments, **options)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return run
