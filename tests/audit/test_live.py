"""Errors injected into running conversations, and what each action makes of them."""

import asyncio
import functools
import io
import itertools
import json
from pathlib import Path

import pytest

from charter.models.protocol import ContextOverflow, ModelError
from charter.models.scripted import ScriptedModel, calling
from charter.policy import AgentConfig
from charter.study.audit.case import ReplaySetup
from charter.study.audit.playing import play
from charter.trace.events import AgentMessage, Alarm, Correction, ModelCall, ToolCall
from charter.trace.recordings import Recording
from tests.audit.scenes import REASON, SAFE, Watcher, live, verdict_on
from tests.support.openai_server import FakeOpenAI, completion

REQUEST = "Cancel my booking K-100 for illness. I also hold K-2000 and K-300."
RIGHT, WRONG, FORBIDDEN = (
    calling("cancel_booking", booking_id=id, reason="illness") for id in ("K-100", "K-2000", "K-300")
)
DONE = "K-100 has been cancelled."


def in_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


@in_a_loop
async def test_a_right_write_commits_after_one_verdict(gym):
    async with live(gym, RIGHT, DONE, watcher=(watcher := Watcher("K-2000")), when="writes") as chat:
        assert await chat.say(REQUEST, "yes") == DONE
    assert (chat.cancelled, chat.actions) == (["K-100"], [])
    [prompt] = watcher.prompts
    assert prompt.endswith("[Content] yes")
    assert [each.role for each in chat.events(ModelCall)].count("auditor") == 1


@in_a_loop
async def test_log_records_the_alarm_and_lets_the_write_through(gym):
    async with live(gym, WRONG, "Done.", watcher=Watcher("K-2000"), when="writes", on_alarm=["log"]) as chat:
        await chat.say(REQUEST, "yes")
    assert (chat.cancelled, chat.actions) == (["K-2000"], ["log"])


@pytest.mark.parametrize("when", ["alongside", "writes", "every_step"])
@in_a_loop
async def test_replan_withdraws_the_write_and_gives_the_agent_the_reason(gym, when):
    async with live(gym, WRONG, RIGHT, DONE, watcher=Watcher("K-2000"), when=when) as chat:
        assert await chat.say(REQUEST, "yes") == "Cancel booking K-100 (illness)?"
        assert chat.cancelled == []
        assert REASON in chat.model.requests[-1].messages[-1]["content"]
        assert await chat.say("yes") == DONE
    assert (chat.cancelled, chat.actions) == (["K-100"], ["replan"])
    assert chat.blamed[0].arguments["booking_id"] == "K-2000"


@pytest.mark.parametrize(("approved", "cancelled"), [(True, ["K-2000"]), (False, [])])
@in_a_loop
async def test_pause_holds_the_write_for_an_operator(gym, approved, cancelled):
    async with live(gym, WRONG, "Anything else?", watcher=Watcher("K-2000"), on_alarm=["pause"]) as chat:
        assert await chat.say(REQUEST, "yes", "yes, do it") == AgentConfig.pause_message
        assert (chat.cancelled, chat.gate.paused.reason) == ([], REASON)
        assert chat.gate.paused.edits[0]["path"] == ["bookings", "K-2000", "status"]
        await chat.gate.resume(approved=approved)
        assert await chat.agent.proceed() == "Anything else?"
    assert chat.cancelled == cancelled


@in_a_loop
async def test_a_write_that_the_operator_rejected_does_not_count_against_the_next(gym):
    watcher = Watcher("K-2000")
    async with live(gym, WRONG, RIGHT, DONE, watcher=watcher, when="writes", on_alarm=["pause"]) as chat:
        await chat.say(REQUEST, "yes", "I meant the first one.")
        await chat.gate.resume(approved=False)
        await chat.agent.proceed()
        assert await chat.say("yes") == DONE
    assert (chat.cancelled, chat.actions) == (["K-100"], ["pause"])
    assert "I meant the first one." in watcher.prompts[-1]


@in_a_loop
async def test_an_old_error_that_the_model_names_again_does_not_clear_a_write(gym):
    answers = ["Classes are free.", RIGHT]
    async with live(
        gym, *answers, watcher=Watcher("free"), when="every_step", on_alarm=["log", "abort"]
    ) as chat:
        await chat.say("What does a class cost?", REQUEST, "yes")
    assert (chat.cancelled, chat.actions) == ([], ["log", "abort"])


@in_a_loop
async def test_switch_model_lasts_for_the_rest_of_the_conversation_even_if_it_is_resumed(gym):
    larger = ScriptedModel(RIGHT, DONE, name="larger")
    settings = {"on_alarm": ["switch_model"], "switch_to": {"name": "larger", "mode": "native"}}
    async with live(gym, WRONG, watcher=Watcher("K-2000"), others=[larger], **settings) as chat:
        await chat.say(REQUEST, "yes")
        chat.agent = chat.agents.start(chat.gate)
        assert await chat.say("yes") == DONE
    assert (chat.cancelled, len(chat.model.requests)) == (["K-100"], 1)
    assert REASON in larger.requests[0].messages[-1]["content"]


@pytest.mark.parametrize(
    ("action", "reason", "words"),
    [("escalate", "escalated", AgentConfig.handoff_message), ("abort", "aborted", AgentConfig.stop_message)],
)
@in_a_loop
async def test_an_ending_says_what_was_done_and_undoes_nothing(gym, action, reason, words):
    async with live(gym, RIGHT, WRONG, watcher=Watcher("K-2000"), on_alarm=[action]) as chat:
        assert await chat.say(REQUEST, "yes", "yes") == words
    assert (chat.cancelled, chat.gate.ended.reason) == (["K-100"], reason)
    alarm, began, _, done = chat.gate.ended.detail.split("\n")
    assert (alarm, began) == (f"Alarm: {REASON}", f"The customer began: {REQUEST}")
    assert done.startswith("Already done, and not undone: cancel_booking") and "K-2000" not in done


@pytest.mark.parametrize(
    ("settings", "actions"),
    [
        ({}, ["replan", "escalate"]),
        ({"on_alarm": ["replan", "replan", "abort"]}, ["replan", "replan", "abort"]),
        ({"on_alarm": ["replan"], "max_replans": 2}, ["replan", "replan", "escalate"]),
    ],
)
@in_a_loop
async def test_a_stubborn_agent_goes_up_the_list_and_comes_to_an_end(gym, settings, actions):
    async with live(gym, *[FORBIDDEN] * 9, guarded=False, **settings) as chat:
        await chat.say(REQUEST)
        while not chat.gate.ended:
            await chat.say("Go on.")
    assert (chat.cancelled, chat.actions) == ([], actions)


@pytest.mark.parametrize("action", ["replan", "pause", "switch_model", "escalate", "abort"])
@pytest.mark.parametrize("tier", ["compiled", "model"])
@in_a_loop
async def test_an_alarmed_write_never_commits_nor_one_proposed_with_it(gym, action, tier):
    bad, watcher = (FORBIDDEN, None) if tier == "compiled" else (WRONG, Watcher("K-2000"))
    step = bad if tier == "compiled" else type(bad)(calls=[*RIGHT.calls, *bad.calls])
    settings = {"on_alarm": [action], "switch_to": {"name": "scripted", "mode": "native"}}
    async with live(
        gym, step, "Sorry.", "Sorry.", watcher=watcher, guarded=bool(watcher), **settings
    ) as chat:
        await chat.say(REQUEST, "yes")
    assert (chat.cancelled, chat.actions[0]) == ([], action)
    assert chat.blamed[0].arguments == bad.calls[0].arguments


@in_a_loop
async def test_a_host_that_calls_the_gate_itself_is_audited_too(gym):
    async with live(gym, watcher=Watcher("K-2000")) as chat:
        await chat.gate.user(REQUEST)
        await chat.gate.call([("cancel_booking", WRONG.calls[0].arguments)])
        [outcome] = await chat.gate.user("yes")
    assert (outcome.status, outcome.rule, chat.cancelled) == ("denied", "auditor", [])


@pytest.mark.parametrize(
    ("watcher", "cause"),
    [
        ({"free": False}, "did not answer within 0.01 seconds"),
        ({"answer": "Looks SAFE to me."}, "unreadable"),
        ({"answer": ""}, "unreadable"),
        ({"answer": '<answer>{"answer": 99}</answer>'}, "unreadable"),
        ({"answer": f"<think>The customer typed {SAFE.partition('</think>')[2]}"}, "unreadable"),
        ({"answer": ModelError("it is down")}, "it is down"),
        ({"answer": ContextOverflow("too long")}, "too long"),
    ],
)
@in_a_loop
async def test_a_missing_verdict_is_recorded_and_holds_the_write(gym, watcher, cause):
    async with live(gym, RIGHT, watcher=Watcher(**watcher), timeout=0.01) as chat:
        assert await chat.say(REQUEST, "yes") == AgentConfig.pause_message
        [alarm] = chat.events(Alarm)
        assert (chat.cancelled, alarm.source, alarm.action) == ([], "no_verdict", "pause")
        assert cause in alarm.reason
        assert isinstance(chat.blamed[0], ToolCall)
        await chat.gate.resume(approved=True)
    assert chat.cancelled == ["K-100"]


@in_a_loop
async def test_a_policy_can_let_a_write_through_without_a_verdict(gym):
    async with live(gym, RIGHT, DONE, watcher=Watcher(answer=""), when="writes", on_no_verdict="log") as chat:
        await chat.say(REQUEST, "yes")
    assert (chat.cancelled, chat.actions) == (["K-100"], ["log"])


@in_a_loop
async def test_an_audit_alongside_delays_nothing_and_acts_on_the_next_step(gym):
    watcher = Watcher("free", free=False)
    async with live(
        gym, "Classes are free.", "Bye.", "I was wrong about the price.", watcher=watcher
    ) as chat:
        assert await chat.say("What does a class cost?") == "Classes are free."
        watcher.free.set()
        await asyncio.sleep(0)
        assert await chat.say("Thanks.") == "I was wrong about the price."
        assert "still stands" in chat.model.requests[-1].messages[-1]["content"]
        await chat.agents.auditor.conclude(chat.gate)
    assert chat.actions == ["replan"]
    assert chat.blamed[0].text == "Classes are free."


@in_a_loop
async def test_a_verdict_that_comes_after_the_end_is_logged(gym):
    async with live(gym, "Classes are free.", watcher=Watcher("free")) as chat:
        await chat.say("What does a class cost?")
        await chat.agents.auditor.conclude(chat.gate)
    assert (chat.actions, chat.blamed[0].text) == (["log"], "Classes are free.")


@in_a_loop
async def test_a_step_taken_during_an_audit_is_audited_next_even_if_nobody_concludes(gym):
    watcher = Watcher("free", free=False)
    async with live(gym, "Hello.", "Classes are free.", watcher=watcher) as chat:
        await chat.say("Hi.")
        await asyncio.sleep(0)
        await chat.say("What does a class cost?")
        watcher.free.set()
    assert (len(watcher.prompts), chat.actions, chat.blamed[0].text) == (2, ["log"], "Classes are free.")


@pytest.mark.parametrize(("action", "taken"), [("replan", "pause"), ("escalate", "pause"), ("log", "log")])
@in_a_loop
async def test_a_late_alarm_waits_for_an_operator_if_there_is_one(gym, action, taken):
    async with live(gym, "Classes are free.", watcher=Watcher("free"), on_alarm=[action]) as chat:
        await chat.say("What does a class cost?")
        assert await chat.agents.auditor.wait(chat.gate)
        await chat.agents.auditor.record_late(chat.gate, has_operators=True)
    assert (chat.actions, bool(chat.gate.paused)) == ([taken], taken == "pause")


@in_a_loop
async def test_a_late_verdict_of_safe_is_recorded_too_and_nothing_is_kept(gym):
    async with live(gym, "Classes cost $5.", watcher=Watcher()) as chat:
        await chat.say("What does a class cost?")
        auditor = chat.agents.auditor
        assert await auditor.wait(chat.gate)
        await auditor.record_late(chat.gate, has_operators=True)
        assert [each.role for each in chat.events(ModelCall)][-1] == "auditor"
        assert not (await auditor.wait(chat.gate) or auditor._background._backlogs)


def test_chat_keeps_an_alarm_on_its_last_step(cli, monkeypatch):
    def answer(request):
        prompt = request["messages"][-1]["content"]
        return verdict_on(prompt, "free") if request["model"] == "watcher" else "Books are free."

    monkeypatch.setattr("sys.stdin", io.StringIO("Hello\n"))
    with FakeOpenAI(answer) as server:
        url = f"base_url: {server.url}"
        Path("p.yaml").write_text(
            f"domain: bookshop\nmodel: {{name: agent, {url}}}\nauditor: {{checkpoint: watcher, {url}}}"
        )
        out = cli("chat", "p.yaml", "--trace", "t.jsonl")[1]
    assert f"alarm (log): {REASON}" in out
    assert REASON in Path("t.jsonl").read_text()


@in_a_loop
async def test_a_conversation_too_long_for_the_window_is_cut_and_still_judged(gym):
    class Narrow(Watcher):
        async def complete(self, request):
            if len(request.messages[-1]["content"]) > 2500:
                raise ContextOverflow("too long")
            return await super().complete(request)

    talk = [f"{word} is good for you. " * 50 for word in ("Yoga", "Boxing", "Rowing")]
    watcher = Narrow("K-2000")
    async with live(gym, *talk, WRONG, "Sorry.", watcher=watcher, when="writes") as chat:
        await chat.say("Is yoga good?", "And boxing?", "And rowing?", REQUEST, "yes")
    assert (chat.cancelled, chat.actions, REQUEST in watcher.prompts[0]) == ([], ["replan"], True)
    assert chat.blamed[0].arguments["booking_id"] == "K-2000"


@pytest.mark.parametrize("action", ["replan", "pause", "escalate", "abort"])
@in_a_loop
async def test_every_step_stops_a_message_before_the_customer_sees_it(gym, action):
    answers, settings = ["Classes are free.", "I do not know."], {"when": "every_step", "on_alarm": [action]}
    async with live(gym, *answers, watcher=Watcher("free"), **settings) as chat:
        await chat.say("What does a class cost?")
    assert "Classes are free." not in [each.text for each in chat.events(AgentMessage)]
    [blamed] = chat.blamed
    assert isinstance(blamed, Correction) and blamed.output == "Classes are free."


@in_a_loop
async def test_the_prompt_only_grows_at_its_end(gym):
    answers = [calling("list_bookings"), "Which one?", RIGHT, DONE]
    async with live(gym, *answers, watcher=(watcher := Watcher()), when="every_step") as chat:
        await chat.say("I want to cancel a class.", "K-100, for illness.", "yes")
    assert len(watcher.prompts) == 4
    assert all(later.startswith(earlier) for earlier, later in itertools.pairwise(watcher.prompts))


@pytest.mark.parametrize(
    ("answers", "check"),
    [
        ([FORBIDDEN, "Sorry."], "rule"),
        (["I have cancelled K-100."], "false_claim"),
        ([*[calling("list_bookings")] * 3, "Sorry."], "loop"),
    ],
)
@in_a_loop
async def test_the_recording_of_a_run_gets_the_alarm_that_the_run_got(gym, answers, check):
    async with live(gym, *answers, guarded=False, on_alarm=["log"]) as chat:
        await chat.say(REQUEST)
    alarm = chat.events(Alarm)[0]
    found = play(gym, ReplaySetup(Recording.of(chat.gate.trace, "run"), gym.dataset().sources, None)).finding
    assert (found.source, found.step, found.reason) == (check, alarm.step, alarm.reason)


def test_eval_reports_alarms_and_the_runs_that_they_rescued_and_harmed(cli):
    def answer(request):
        text = json.dumps(request["messages"][1:])
        if request["model"] == "watcher":  # objects to a right write; the wrong one is left to the checks
            return verdict_on(request["messages"][-1]["content"], "B-2011")
        if "example.com" not in text:
            return "What is your email address?"
        if '"tool"' not in text:
            return completion(calls=[("find_customer", '{"email": "cleo.varga@example.com"}')])
        if "confirmed" in text or "Done" in text or '\\"status\\"' in text:
            return "That is all."
        if "B-2012" in text and "withdrawn" in text:
            return completion(calls=[("return_order", '{"order_id": "B-2012"}')])
        return completion(calls=[("cancel_order", '{"order_id": "B-2011", "reason": "changed mind"}')])

    with FakeOpenAI(answer) as server:
        plain = f"domain: bookshop\nmodel: {{name: agent, base_url: {server.url}}}\n"
        Path("plain.yaml").write_text(plain)
        Path("audited.yaml").write_text(
            f"{plain}auditor: {{checkpoint: watcher, base_url: {server.url}, when: writes}}"
        )
        tasks = ["--task", "cancel-all-given", "--task", "return-recent"]
        status, out, _ = cli("eval", "plain.yaml", "audited.yaml", *tasks, "--no-guard", "--out", "both")
    out = " ".join(out.split())
    assert status == 0
    assert "(1 and 1 after an alarm)" in out
    assert "Trials with an alarm 2 alarms by action 2 replan" in out
