"""A turn reads each event once, and records several in one commit."""

import asyncio
import copy

import pytest

import charter
from charter.agent import Agent, Hook, history
from charter.agent.modes import mode_for
from charter.models.scripted import ScriptedModel
from charter.policy import ModelConfig, Policy
from charter.stores.protocol import Superseded
from charter.trace import Trace
from charter.trace.events import Advice, AgentMessage, ModelCall, ToolCall, ToolResult, UserMessage


@pytest.fixture(scope="module")
def shop():
    return charter.load("bookshop")


class Followed:
    def __init__(self):
        self.events = []

    def follow(self, event):
        self.events.append(event)


def test_a_projection_follows_each_event_once():
    trace = Trace(events=[UserMessage("one")])
    first = trace.projection(Followed)
    trace.events.append(UserMessage("two"))
    assert trace.projection(Followed) is first and first.events == trace.events


@pytest.mark.parametrize("texts", [[], ["other"], ["one", "other"], ["one", "other", "more"]])
def test_a_trace_whose_events_are_replaced_is_read_afresh(texts):
    trace = Trace(events=[UserMessage("one"), UserMessage("two")])
    assert trace.index.customer_messages == ["one", "two"]
    trace.events = list(map(UserMessage, texts))
    assert trace.index.customer_messages == texts


def test_the_index_finds_events_by_place_and_stays_out_of_the_header():
    call, result = ToolCall("1", "look", {}), ToolResult("1", "look", "done")
    trace = Trace(events=[UserMessage("one"), call, UserMessage("two"), result])
    assert [trace.index.last_place(UserMessage, before) for before in range(4)] == [None, 0, 0, 2]
    assert [each.call for each in trace.index.settled_since(3)] == [call]
    assert not trace.index.settled_since(4)
    assert trace.header() == Trace().header() and copy.deepcopy(trace) == trace


def test_deferred_events_are_stored_with_the_next_step(shop, tmp_path):
    with shop.open(tmp_path / "shop.db") as store:
        session = shop.session(store=store)
        session.gate.defer(ModelCall("agent", "m", 1.0))
        assert session.seen == 0
        session.say("Hello")
        session.say("Again")
        stored = store.conversations.events(session.trace.id)
    assert stored == session.trace.events
    assert list(map(type, stored)) == [ModelCall, AgentMessage, AgentMessage]


def test_deferred_events_are_dropped_if_another_worker_goes_on_first(shop, tmp_path):
    with shop.open(tmp_path / "shop.db") as store:
        session = shop.session(store=store)
        session.gate.defer(Advice("test", "stale"))
        shop.resume(store, session.trace.id).say("First")
        with pytest.raises(Superseded):
            session.say("Second")
        session.say("Third")
        assert [each.text for each in store.conversations.events(session.trace.id)] == ["First", "Third"]


def test_what_only_the_gate_records_cannot_be_deferred(shop):
    with pytest.raises(TypeError, match="only the gate"):
        shop.session().gate.defer(UserMessage("yes"))


def test_a_hook_reviews_a_step_with_its_model_call_in_the_trace(shop):
    last = []

    class Watcher(Hook):
        async def review(self, context, step):
            last.append(type(context.gate.trace.events[-1]))

    agent = Agent(
        shop.session().gate, ScriptedModel("Hi"), Policy(model=ModelConfig(mode="native")), [Watcher()]
    )
    asyncio.run(agent.reply("Hello"))
    assert last == [ModelCall]


def test_a_cached_history_is_the_same_as_a_fresh_one_and_leaves_earlier_ones_alone(shop):
    events = [UserMessage("a"), Advice("test", "b"), AgentMessage("c"), AgentMessage("d"), UserMessage("e")]
    views = [*(events[:end] for end in range(6)), events[2:], events]
    cache, mode = history.RenderCache(), mode_for("native", shop.spec)
    assert [cache.render(each, mode) for each in views] == [history.render(each, mode) for each in views]
