import asyncio

import pytest

from charter import InputError
from charter.evaluation import Settings, evaluate
from charter.evaluation.users.relayed import RelayedUser
from charter.models.pool import ModelPool
from charter.models.protocol import Completion
from charter.policy import ModelConfig, Policy
from charter.trace.events import UserMessage
from charter.trace.goodbye import GOODBYE

TASKS = "tasks: [{id: fruit, instruction: Ask for fruit., expect: {outputs: [plums]}}]"


class Voice:
    def __init__(self, name, lines):
        self.name, self.lines, self.prompts = name, list(lines), []

    async def complete(self, request):
        self.prompts.append([each["content"] for each in request.messages[1:]])
        return Completion(self.lines.pop(0))


@pytest.fixture
def converse(bookshop, written, tmp_path):
    """Gives what the customer said, and what their model was shown at each call."""

    def run(name, agent, customer, tasks=TASKS, **settings):
        voices = Voice("agent", agent), Voice("customer", customer)
        policy = Policy(model=ModelConfig(name="agent", mode="native"))
        settings = Settings(**{"user": ModelConfig(name="customer"), "guarded": False} | settings)
        going = evaluate(
            bookshop, policy, written(tasks), tmp_path / name, settings, models=ModelPool(*voices)
        )
        [trial] = asyncio.run(going).trials
        assert trial.result.finished
        return [each.text for each in trial.trace.events if isinstance(each, UserMessage)], voices[1].prompts

    return run


@pytest.mark.parametrize("ending", [["Plums.", GOODBYE], [f"Plums. {GOODBYE}"]])
def test_an_agent_that_says_the_same_meets_the_same_customer_who_is_not_asked(converse, tmp_path, ending):
    converse("first", ["Which?", "Anything else?"], ["Fruit, please.", *ending])
    again = converse("second", ["Which?", "Anything else?"], [], follow=tmp_path / "first")
    assert again == (["Fruit, please.", "Plums."], [])


def test_the_customer_plays_on_from_the_first_difference_and_knows_what_they_said(converse, tmp_path):
    converse("first", ["Which?", "How many?", "Done."], ["Fruit.", "Plums.", "Two.", GOODBYE])
    agent, customer = ["Which?", "Ripe ones?", "Done."], ["Ripe.", GOODBYE]
    said, prompts = converse("second", agent, customer, follow=tmp_path / "first")
    assert said == ["Fruit.", "Plums.", "Ripe."]
    assert prompts[0][1:] == ["Fruit.", "Which?", "Plums.", "Ripe ones?"]


def test_a_customer_who_was_cut_off_is_not_taken_to_have_left(converse, bookshop, written, tmp_path):
    voices = Voice("agent", ["Which?"]), Voice("customer", ["Fruit.", "Plums."])
    settings = Settings(user=ModelConfig(name="customer"), guarded=False, max_turns=1)
    policy = Policy(model=ModelConfig(name="agent", mode="native"))
    folder = tmp_path / "first"
    asyncio.run(evaluate(bookshop, policy, written(TASKS), folder, settings, models=ModelPool(*voices)))
    assert converse("second", ["Which?", "Done."], ["Pears.", GOODBYE], follow=folder)[0] == [
        "Fruit.",
        "Pears.",
    ]


def test_a_masked_value_is_typed_again(converse, tmp_path):
    lines = ["My card is 4242 4242 4242 4242.", GOODBYE]
    converse("first", ["Thanks."], lines)
    assert len(converse("second", ["Thanks."], lines, follow=tmp_path / "first")[1]) == 1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"tasks": TASKS.replace("Ask for fruit", "Ask for nuts")}, "differs in its tasks"),
        ({"tasks": TASKS.replace("id: fruit", "id: nuts")}, "has not played trial 0 of the task `nuts`"),
        ({"trials": 2}, "has not played trial 1 of the task `fruit`"),
        ({"careless": True}, "differs in its use of --careless"),
        ({"trait": "impatient"}, "differs in its trait"),
    ],
)
def test_another_customers_run_is_not_followed(converse, tmp_path, change, named):
    converse("first", ["Done."], ["Fruit.", GOODBYE])
    with pytest.raises(InputError, match=f"cannot be followed; it {named}"):
        converse("second", [], [], follow=tmp_path / "first", **change)
    assert not (tmp_path / "second").exists()


def test_a_relayed_player_is_shown_what_was_said_for_them():
    class Listening:
        async def ask(self, number, instruction, turn, heard):
            return {"say": heard, "leave": False}

    user = RelayedUser(Listening(), 1, "Ask for fruit.", last_words=True)
    user.recall("", "Fruit.")
    user.recall("Which?", "Plums.")
    shown = asyncio.run(user.reply("Ripe ones?")).text
    assert shown == '[You said "Fruit."]\n\nWhich?\n\n[You said "Plums."]\n\nRipe ones?'
