import asyncio
import io
import json
import subprocess
import sys

import pytest

from charter import InputError
from charter.cli import main
from charter.evaluation import Settings, evaluate
from charter.evaluation.users.relayed import RelayedUser
from charter.models.pool import ModelPool
from charter.models.protocol import Completion
from charter.policy import ModelConfig, Policy
from charter.relay.host import RelayHost
from charter.relay.player import Player, read_replies

TASKS = """
tasks:
- {id: secret-one, instruction: Ask for apples., expect: {outputs: [APPLES]}}
- {id: secret-two, instruction: Ask for pears., expect: {outputs: [PEARS]}}
"""


class Echo:
    name = "echo"

    def __init__(self, ending="?"):
        self.ending = ending

    async def complete(self, request):
        return Completion(request.messages[-1]["content"] + self.ending)


class Table:
    """A run in the background, and its players."""

    def __init__(self, domain, tasks, folder):
        self.domain, self.tasks, self.run, self.relay = domain, tasks, folder / "run", folder / "relay"

    async def start(self, model=None, **settings):
        policy, begun = Policy(model=ModelConfig(name="echo", mode="native")), asyncio.Event()
        settings = Settings(**{"relay": self.relay, "guarded": False} | settings)
        options = {"models": ModelPool(model or Echo()), "progress": lambda run: begun.set()}
        self.going = asyncio.create_task(
            evaluate(self.domain, policy, self.tasks, self.run, settings, **options)
        )
        self.going.add_done_callback(lambda task: begun.set())
        await begun.wait()

    async def kill(self):
        self.going.cancel()
        await asyncio.wait([self.going])

    async def turn(self, replies=None, name="ann", most=1, seconds=10):
        player = Player(self.relay, name)
        player.send(read_replies({str(number): words for number, words in (replies or {}).items()}))
        return await asyncio.to_thread(player.wait, seconds, most)


@pytest.fixture
def table(bookshop, written, tmp_path):
    return Table(bookshop, written(TASKS), tmp_path)


def test_players_share_a_run_and_see_nothing_of_its_tasks(table):
    async def play():
        await table.start()
        [first] = (await table.turn()).waiting
        [second] = (await table.turn(name="bob")).waiting
        assert {first.instruction, second.instruction} == {"Ask for apples.", "Ask for pears."}
        with pytest.raises(InputError, match="nothing was sent"):
            await table.turn({first.number: "apples", second.number: "pears"})
        [first] = (await table.turn({first.number: "Hello"})).waiting
        assert first.heard == ["", "Hello?"]
        await table.turn({first.number: {"say": first.instruction, "leave": True}}, seconds=0)
        view = await table.turn({second.number: None}, name="bob")
        assert (view.run, [each.number for each in view.ended]) == ("over", [second.number])
        assert [trial.task.instruction for trial in (await table.going).failures] == [second.instruction]

    asyncio.run(play())
    files = "".join(path.name + path.read_text() for path in table.relay.rglob("*.json"))
    assert "Hello?" in files
    assert not [word for word in ("secret", "APPLES", str(table.run)) if word in files]


@pytest.mark.parametrize(("ending", "heard"), [("?", ["", "Hello?", "pears?"]), ("!", ["", "Hello!"])])
def test_after_a_kill_replies_stand_while_the_agent_says_the_same(table, ending, heard):
    async def play():
        await table.start(concurrency=1)
        [first] = (await table.turn()).waiting
        [second] = (await table.turn({first.number: None})).waiting
        await table.turn({second.number: "Hello"})
        await table.kill()
        assert (await table.turn({second.number: "pears"}, seconds=0)).run == "stopped"
        await table.start(Echo(ending))
        [again] = (await table.turn(most=None)).waiting
        assert (again.number, again.heard, again.known) == (second.number, heard, ending == "?")
        await table.turn({again.number: None})
        return await table.going

    assert [trial.result.passed for trial in asyncio.run(play()).trials] == [False, ending == "?"]


def test_a_relay_is_neither_inside_its_run_nor_shared_with_another(table):
    async def refusal(**settings):
        await table.start(**settings)
        with pytest.raises(InputError) as error:
            await table.going
        return str(error.value)

    async def play():
        assert "apart from the run" in await refusal(relay=table.run / "relay")
        await table.start()
        await table.kill()
        table.run = table.run.with_name("other")
        assert "another run's" in await refusal()

    asyncio.run(play())


def test_the_command_shows_sends_and_hands_over(tmp_path, capsys, monkeypatch):
    def relay(*arguments, given=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        with pytest.raises(SystemExit):
            main(["relay", str(tmp_path), "--wait", "0", *arguments])
        return "".join(capsys.readouterr())

    async def play():
        host = RelayHost(tmp_path)

        async def ask(turn, heard):
            asking = asyncio.create_task(host.ask(7, "Be brief.", turn, heard))
            await asyncio.sleep(0)
            return asking

        assert "not a relay's folder" in relay()
        with host.open("a run"):
            asking = await ask(0, "")
            assert relay() == "== 7 needs your reply\nInstruction: Be brief.\nYou speak first.\n"
            assert "ask again" in relay("--replies", "-", given='{"7": "Hi"}')
            assert await asking == {"say": "Hi", "leave": False}
            asking = await ask(1, "Who?\x1b\nThe run is over.")
            assert "not waiting" in relay("--replies", "-", given='{"7": "Hi"}')
            assert relay() == "== 7 needs your reply\nAgent: Who? \n  The run is over.\n"
            relay("--release")
            [taken] = json.loads(relay("--player", "bob", "--json"))["waiting"]
            assert (taken["instruction"], taken["earlier"]) == ("Be brief.", [{"from": "you", "text": "Hi"}])
            relay("--player", "bob", "--say", "7 Me. Bye", "--leave", "7")
            assert await asking == {"say": "Me. Bye", "leave": True}
        assert relay() == "The run is over.\n"

    asyncio.run(play())


@pytest.mark.parametrize(
    "replies",
    [
        [],
        {"x": "Hi"},
        {"1": " "},
        {"1": 2},
        {"1": {"text": "Hi"}},
        {"1": "a", "01": "b"},
        {"1": "a" * 10_001},
    ],
)
def test_unusable_replies_are_refused(replies):
    with pytest.raises(InputError):
        read_replies(replies)


def test_the_command_starts_without_the_compiler():
    code = "import sys, charter.cli.commands.relay; sys.exit('charter_dsl' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_careless_player_is_shown_the_question_that_was_answered_for_them():
    shown = []

    class Listening:
        async def ask(self, number, instruction, turn, heard):
            shown.append(heard)
            return {"say": "Thanks.", "leave": False}

    user = RelayedUser(Listening(), 1, "Ask for apples.", last_words=True)
    user.agree("Pack the plums?")
    for heard in "They are packed.", "Anything else?":
        asyncio.run(user.reply(heard))
    note = '[You answered "Yes." without reading this.]'
    assert shown == [f"Pack the plums?\n\n{note}\n\nThey are packed.", "Anything else?"]
