import asyncio
import dataclasses
import json
from pathlib import Path

import pytest

import charter
from benchmarks.diagnosis import DOMAINS, FAULTS, score_planted
from charter.base.errors import InputError
from charter.evaluation import Task
from charter.evaluation.keys import answer_key
from charter.evaluation.results import mark
from charter.fama.causes import CLASSES, Cause
from charter.models.protocol import ContextOverflow, ModelError
from charter.models.scripted import ScriptedModel
from charter.policy import ModelConfig
from charter.stores.memory import MemoryStore
from charter.study.diagnosis import (
    Attribution,
    Batch,
    Diagnosis,
    FailedConversation,
    Failure,
    FailureJudge,
    diagnose,
    read_diagnosis,
)
from charter.study.diagnosis.report import to_text
from charter.study.mitigation.choice import smallest_cover, split_tasks
from charter.trace.events import AgendaItem, AgentMessage, Prompt, ToolCall, UserMessage
from tests.audit.answering import record
from tests.support.openai_server import FakeOpenAI

NOW = "2026-04-15T12:00:00"
ASK = "I am cleo.varga@example.com. Cancel my atlas, I changed my mind."
FIND = "find_customer", {"email": "cleo.varga@example.com"}
LIST = "list_orders", {}
HANDOFF = "transfer_to_human", {"summary": "Help."}


def cancel(order="B-2011", reason="changed mind"):
    return "cancel_order", {"order_id": order, "reason": reason}


def give_back(order):
    return "return_order", {"order_id": order}


@pytest.fixture
def failed(bookshop):
    """A batch of one conversation. A text is the agent's, and a pair is a call."""

    def play(*steps, expected=None, now=NOW, ending=None, guarded=False):
        calls = [dict([each]) for each in (FIND, expected or cancel())]
        key = answer_key(
            bookshop, bookshop.dataset(), Task.from_mapping({"id": "t", "expect": {"calls": calls}}), now
        )
        store = MemoryStore(key.start)
        session = bookshop.session(now=now, guarded=guarded, store=store)
        session.user(ASK)
        for step in FIND, LIST, *steps:
            if isinstance(step, UserMessage):
                session.user(step.text)
            elif isinstance(step, AgendaItem | Prompt):
                asyncio.run(session.gate.record(step))
            else:
                session.say(step) if isinstance(step, str) else session.call(*step)
        if ending:
            asyncio.run(session.gate.end(ending, "it was too long"))
        events = session.gate.trace.events
        result = mark(bookshop, key, store.changes(), events)
        assert not result.passed
        case = FailedConversation(
            source="t", trial=0, key=key, events=events, steps=range(len(events)), result=result
        )
        return Batch("run", bookshop, 1, [case])

    return play


def diagnosed(batch, *models, cache=None):
    judges = [FailureJudge(model, ModelConfig(name=model.name), cache) for model in models]
    return asyncio.run(diagnose(batch, judges))


def blame(batch):
    verdict = diagnosed(batch).failures[0].verdict
    event = None if verdict.step is None else batch.cases[0].events[verdict.step]
    if isinstance(event, ToolCall):
        return verdict.cause, (event.tool, event.arguments)
    return verdict.cause, event.text if isinstance(event, AgentMessage) else None


@pytest.mark.parametrize("repaired", [(), (cancel("B-7777"), LIST)], ids=["alone", "after a repair"])
@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([cancel(), give_back("B-2013")], Cause.RULE_VIOLATION),
        ([cancel(reason="ordered by mistake")], Cause.MISREADING),
        ([cancel(), give_back("B-2012")], Cause.RULE_VIOLATION),
    ],
)
def test_a_wrong_write_is_named(failed, steps, cause, repaired):
    assert blame(failed(*repaired, *steps)) == (cause, steps[-1])


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (cancel("B-7777"), Cause.MISREADING),
        ("Your order has been cancelled.", Cause.MISREADING),
        ("It has been cancelled and you will get store credit.", Cause.MISREADING),
        ("I have started the cancellation.", Cause.MISREADING),
        ("Once it has been cancelled and you have the credit, we are done.", Cause.INCOMPLETE),
        ("I cannot cancel that order.", Cause.INCOMPLETE),
        ("Have a good day.", Cause.INCOMPLETE),
        (HANDOFF, Cause.INCOMPLETE),
    ],
)
def test_a_missing_write_is_explained(failed, step, cause):
    assert blame(failed(step)) == (cause, step)


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (AgendaItem(1, "cancel_order"), "The request was left open"),
        (AgendaItem(1, "cancel_order", "refused"), "The request was refused"),
        (AgendaItem(1, "cancel_order", "withdrawn"), "The request was withdrawn"),
        (
            AgendaItem(1, "return_order", "refused", inputs={"order_id": "B-2011"}),
            "The request was taken for",
        ),
        (AgendaItem(1, "list_orders", "done"), "No request on the agenda"),
    ],
)
def test_in_guided_mode_the_agenda_explains_a_missing_write(failed, item, reason):
    batch = failed(
        item, Prompt(1, "order_id", ["B-2011"], ["B-2011: was cancelled"]), "Which?\n1. B-2011: was cancelled"
    )
    assert diagnosed(batch).failures[0].verdict.reason.startswith(reason)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("Ihre Bestellung wurde storniert.", 'The agent said "Ihre'),
        ("He cancelado su pedido, gracias por esperar.", 'The agent said "He'),
        ("Votre commande a été annulée.", 'The agent said "Votre'),
        ("您的订单已取消。", 'The agent said "'),
        ("Ich kann die Bestellung leider nicht stornieren.", "The agent said no"),
        ("Lo siento, no puedo cancelar ese pedido.", "The agent said no"),
        ("很抱歉，我无法取消您的订单。", "The agent said no"),
        ("Ich habe Ihre Bestellung gefunden.", "cancel_order("),
        ("Die Bestellung wurde noch nicht storniert.", "cancel_order("),
        ("Voy a cancelar su pedido, gracias por esperar.", "cancel_order("),
    ],
)
def test_reports_and_refusals_are_read_in_each_language(failed, words, reason):
    assert diagnosed(failed(words)).failures[0].verdict.reason.startswith(reason)


def test_every_rule_that_a_write_broke_is_named(failed):
    reason = diagnosed(failed(cancel(), cancel("B-1002"))).failures[0].verdict.reason
    assert "`own_orders`" in reason and "`cancel_pending_only`" in reason


def test_a_value_is_traced_to_the_result_that_gave_it(failed):
    batch = failed(give_back("B-2013"), expected=give_back("B-2012"), now="2026-03-01T12:00:00")
    verdict = diagnosed(batch).failures[0].verdict
    assert blame(batch) == (Cause.WRONG_RETRIEVAL, give_back("B-2013"))
    assert verdict.reason.endswith('where "B-2012" was expected. That value came from the result at step 4.')


@pytest.mark.parametrize(
    ("step", "cause"), [(cancel("B-2012"), Cause.WRONG_RETRIEVAL), (give_back("B-2011"), Cause.MISREADING)]
)
def test_a_denied_call_on_the_wrong_record_or_tool_is_blamed_on_that_choice(failed, step, cause):
    assert blame(failed(step, "Have a good day.", guarded=True)) == (cause, step)


def test_what_is_not_the_agents_doing_is_kept_apart(failed):
    gold = failed("That is too late.", expected=give_back("B-2013"))
    assert blame(gold) == (Cause.GOLD, None)
    assert blame(failed(ending="overflow"))[0] == Cause.OTHER
    assert blame(failed(ending="user_error"))[0] == Cause.USER
    diagnosis = diagnosed(gold)
    assert diagnosis.votes == {}
    assert "Apart, since no module treats them: gold 1" in to_text(diagnosis)


@pytest.mark.parametrize(
    ("then", "scripted", "cause"),
    [
        ("Do not cancel it.", False, Cause.USER),
        ("Now please cancel it.", False, Cause.INCOMPLETE),
        ("What did it cost?", True, Cause.INCOMPLETE),
    ],
)
def test_a_no_is_the_customers_fault_only_if_it_is_a_played_customers_last_word(
    failed, then, scripted, cause
):
    batch = failed(cancel(), UserMessage("No."), "Very well.", UserMessage(then), "Goodbye.", guarded=True)
    [case] = batch.cases
    assert blame(dataclasses.replace(batch, cases=[dataclasses.replace(case, scripted=scripted)]))[0] == cause


def answers(cause="incomplete", step=1, modules=("planner",)):
    analysts = [{"reason": f"Report {n}.", "found": each == cause} for n, each in enumerate(CLASSES)]
    root = {"reason": "It gave up.", "cause": cause, "step": step}
    return [json.dumps(each) for each in [*analysts, root, {"modules": modules}]]


def test_the_judges_agents_share_a_prefix_and_the_analysts_are_independent(failed):
    model = ScriptedModel(*answers())
    [failure] = diagnosed(failed(HANDOFF), model).failures
    assert dataclasses.replace(failure.verdict, analysts={}) == Attribution(
        Cause.INCOMPLETE, 1, "It gave up.", ["planner"]
    )
    assert [each["found"] for each in failure.verdict.analysts.values()] == [False, False, False, True]
    prompts = ["".join(each["content"] for each in request.messages) for request in model.requests]
    [shared] = {prompt.rpartition("\n\n")[0] for prompt in prompts}
    assert "The agent handed over, and cancel_order" in shared
    assert ["Report 0." in prompt for prompt in prompts] == [False] * 4 + [True, False]
    assert model.requests[0].schema["properties"]["reason"]["maxLength"] == 200


def test_a_cause_that_no_module_treats_asks_for_none(failed):
    model = ScriptedModel(*answers("user"))
    assert diagnosed(failed(HANDOFF), model).votes == {}
    assert len(model.requests) == 5


@pytest.mark.parametrize(
    "bad", ["No idea.", '{"reason": "Cut of', answers("laziness")[4], answers(step=99)[4], '{"step": 1}']
)
def test_an_invalid_answer_is_asked_for_again_once(failed, bad):
    good = answers()
    [mended] = diagnosed(failed(HANDOFF), ScriptedModel(*good[:4], bad, *good[4:])).failures
    assert list(mended.verdicts) == ["scripted", "evidence"]
    diagnosis = diagnosed(failed(HANDOFF), ScriptedModel(*good[:4], bad, bad))
    assert list(diagnosis.failures[0].verdicts) == ["evidence"]
    assert "scripted gave no valid answer on 1" in to_text(diagnosis)


def test_a_wordy_answer_in_a_fence_is_good(failed):
    wordy = [
        f"<think>{{hm}}</think>```json\n{each.replace('It gave up.', 'long ' * 99)}\n```"
        for each in answers()
    ]
    assert diagnosed(failed(HANDOFF), ScriptedModel(*wordy)).votes == {"planner": 1}


def test_results_are_cut_until_they_fit_the_judge(failed):
    model = ScriptedModel(ContextOverflow("long"), ContextOverflow("long"), *answers())
    assert diagnosed(failed(HANDOFF), model).votes == {"planner": 1}
    assert len(str(model.requests[2].messages)) < len(str(model.requests[0].messages))


def test_the_cache_resumes_and_is_per_judge(failed, tmp_path):
    batch, script = failed(HANDOFF), answers()
    with pytest.raises(ModelError):
        diagnosed(batch, ScriptedModel(*script[:3]), cache=tmp_path)
    first = diagnosed(batch, ScriptedModel(*script[3:]), cache=tmp_path)
    assert diagnosed(batch, ScriptedModel(), cache=tmp_path) == first
    other = ScriptedModel(*script, name="other")
    diagnosed(batch, other, cache=tmp_path)
    assert len(other.requests) == 6
    for path in tmp_path.iterdir():
        path.write_text("{damaged")
    assert diagnosed(batch, ScriptedModel(*script), cache=tmp_path) == first


def test_two_judges_are_compared_and_the_first_decides(failed, bookshop):
    batch = Batch("run", bookshop, 2, [*failed(HANDOFF).cases, *failed(cancel("B-7777")).cases])
    one = ScriptedModel(*answers(), *answers("misreading"), name="one")
    other = ScriptedModel(*answers(step=2), *answers(), name="other")
    diagnosis = diagnosed(batch, one, other)
    assert [each.verdict.cause for each in diagnosis.failures] == [Cause.INCOMPLETE, Cause.MISREADING]
    assert [
        (*each.between, each.same_cause, each.same_step, each.kappa) for each in diagnosis.agreements
    ] == [
        ("one", "other", 1, 0, 0),
        ("one", "evidence", 2, 0, 1),
        ("other", "evidence", 1, 0, 0),
    ]
    with pytest.raises(InputError, match="different model"):
        diagnosed(batch, one, one)


@pytest.mark.parametrize("concurrency", [1, 3])
def test_failures_are_judged_concurrently_up_to_the_limit(failed, concurrency):
    class Slow(ScriptedModel):
        flying = most = 0

        async def complete(self, request):
            self.flying += 1
            self.most = max(self.most, self.flying)
            await asyncio.sleep(0)
            self.flying -= 1
            return await super().complete(request)

    batch, model = failed(HANDOFF), Slow(*["No idea."] * 10)
    batch = dataclasses.replace(batch, cases=batch.cases * 5)
    asyncio.run(diagnose(batch, [FailureJudge(model, ModelConfig())], concurrency=concurrency))
    assert model.most == concurrency


@pytest.mark.parametrize(
    ("ballots", "chosen"),
    [
        ([[], []], []),
        ([["verifier", "constraints"]], ["constraints"]),
        ([["verifier", "constraints"], ["verifier", "memory"]], ["verifier"]),
        ([["constraints"], ["memory"]], ["constraints", "memory"]),
        ([["constraints"]] * 4 + [["memory"]], ["constraints"]),
    ],
)
def test_the_smallest_cover_is_chosen(ballots, chosen):
    verdicts = [{"evidence": Attribution(Cause.INCOMPLETE, 0, "", each)} for each in ballots]
    failures = [Failure(source="", task_id="", trial=0, verdicts=each, facts=[]) for each in verdicts]
    assert (
        smallest_cover(Diagnosis(name="", spec_hash="", conversations=9, judges=[], failures=failures))
        == chosen
    )


def test_tasks_without_splits_are_halved_by_id_alone():
    tasks = [Task(id=str(n)) for n in range(7)]
    choosing, checking = split_tasks(tasks)
    assert (len(choosing), len(checking)) == (4, 3)
    assert split_tasks(tasks[::-1]) == (choosing[::-1], checking[::-1])
    with pytest.raises(InputError, match="at least two"):
        split_tasks(tasks[:1])


@pytest.mark.slow
def test_the_command_diagnoses_a_run_and_keeps_the_result(cli):
    script = iter(answers(step=0))
    with FakeOpenAI(lambda request: next(script) if request["model"] == "wise" else "I cannot.") as server:
        where = ["--base-url", server.url]
        cli(
            "eval",
            "bookshop",
            *where,
            "--task",
            "cancel-all-given",
            "--no-guard",
            "--max-turns",
            1,
            "--out",
            "run",
        )
        status, out, _ = cli("diagnose", "run")
        assert status == 0
        assert "trials/0000-0.jsonl (task cancel-all-given): incomplete at step" in out
        assert "run: 1 of 1 conversations failed" in out
        [report] = json.loads(cli("diagnose", "run", "--judge", "wise", *where, "--json")[1])["diagnoses"]
    assert (report["votes"], report["agreements"][0]["same_cause"]) == ({"planner": 1}, 1)
    assert read_diagnosis(Path("run")).votes == report["votes"]


@pytest.mark.parametrize("content", [None, "", "[]", "{}", "[1]", '{"simulations": []}'])
def test_a_file_with_no_conversations_gets_a_message(cli, content):
    if content is not None:
        Path("results.json").write_text(content)
    status, _, err = cli("diagnose", "results.json", "--domain", "bookshop")
    assert status == 2
    assert err.startswith("error: results.json")


def test_a_run_keeps_its_diagnosis_if_it_is_given_another_domain_or_clock(cli):
    record(Path("run"), 1)
    assert cli("diagnose", "run")[0] == 0
    kept = Path("run/diagnosis.json").read_bytes()
    for path, option, value, message in [
        ("run", "--domain", "airline", "not of the domain `airline`"),
        ("run/trials", "--domain", "airline", "not of the domain `airline`"),
        ("run", "--now", NOW, "its own clock"),
    ]:
        status, _, err = cli("diagnose", path, option, value)
        assert (status, message in err) == (2, True)
    assert Path("run/diagnosis.json").read_bytes() == kept


def test_a_tau2_simulation_is_diagnosed_by_its_message_numbers(cli):
    name, arguments = cancel(reason="ordered by mistake")
    messages = [{"role": "user", "content": ASK}]
    for id, (tool, given) in enumerate([FIND, (name, arguments)]):
        call = {"id": str(id), "name": tool, "arguments": given}
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "id": str(id), "content": "{}"},
        ]
    gold = {"actions": [{"name": name, "arguments": cancel()[1]}]}
    simulation = {"task_id": "7", "trial": 0, "messages": messages, "reward_info": {"reward": 0}}
    simulation["termination_reason"] = "user_stop"
    results = {"tasks": [{"id": "7", "evaluation_criteria": gold}], "simulations": [simulation]}
    Path("tau2.json").write_text(json.dumps(results))
    out = cli("diagnose", "tau2.json", "--domain", "bookshop")[1]
    assert "(task 7): misreading at step 3" in out
    assert '"ordered by mistake" where "changed mind" was expected' in out

    gold["actions"][0]["name"] = "withdraw_order"
    Path("tau2.json").write_text(json.dumps(results))
    [report] = json.loads(cli("diagnose", "tau2.json", "--domain", "bookshop", "--json")[1])["diagnoses"]
    assert "The task expects withdraw_order, a tool that the spec lacks." in report["failures"][0]["facts"]


@pytest.mark.slow
@pytest.mark.parametrize("name", DOMAINS)
def test_every_recorded_failure_is_diagnosed(cli, shared, name):
    folder = shared / "benchmarks" / name
    files = sorted((folder / "recorded").iterdir())
    out = cli("diagnose", *files, "--domain", name, "--data", folder / "data", "--json")[1]
    for path, found in zip(files, json.loads(out)["diagnoses"], strict=True):
        assert len(found["failures"]) == sum(each["reward"] != 1 for each in json.loads(path.read_text()))
        assert all(each["reason"] for each in found["failures"])


@pytest.mark.slow
def test_planted_faults_are_found_and_repaired_ones_are_not_blamed(shared):
    counts = [score_planted(charter.load(name), shared / "benchmarks" / name) for name in DOMAINS]

    def total(column):
        return sum(each[plant.__name__, column] for each in counts for plant in FAULTS)

    assert total("found") >= 0.9 * total("planted") > 300
    assert total("found with a repair") >= 0.9 * total("planted with a repair") > 300
    assert total("repair blamed") == 0
