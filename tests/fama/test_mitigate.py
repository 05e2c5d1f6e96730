import asyncio
import json
import re
from pathlib import Path

import pytest

from charter.evaluation import Settings, Task, read_run
from charter.fama.modules.memory import NEAR
from charter.models.pool import ModelPool
from charter.models.protocol import Completion
from charter.models.scripted import ScriptedModel
from charter.policy import ModelConfig, Policy
from charter.policy.loader import load_policy
from charter.study.mitigation import Experiment, report
from tests.audit.answering import record
from tests.support.openai_server import FakeOpenAI, Reply, completion
from tests.support.reader import StandInReader

ORDERS = {
    "development": [("ada@example.com", "B-1001"), ("cleo.varga@example.com", "B-2011")],
    "test": [("dev.raman@example.org", "B-2022"), ("hana.sato@example.net", "B-2061")],
}
POLICY = Path("shop.yaml")
HEAD = "\ufeff# Our shop\r\ndomain: bookshop  # ours\r\nmodel: {{name: clerk, base_url: {url}, wait: 0}}\r\n"


def task(split, email, order, *before):
    last = {"say": f"I am {email} and I changed my mind. Cancel {order}.", "agree_to": ["cancel", order]}
    calls = [
        {"find_customer": {"email": email}},
        {"cancel_order": {"order_id": order, "reason": "changed mind"}},
    ]
    requests = [*({"say": text} for text in before), last]
    return {"id": order, "split": split, "customer": {"requests": requests}, "expect": {"calls": calls}}


class Clerk:
    """Cancels an order whenever `able` holds for the conversation so far, and otherwise says it cannot."""

    def __init__(self):
        self.able = lambda text: "By the rules now" in text
        self.conversations = 0
        self.down_after = None

    def __call__(self, request):
        if self.conversations == self.down_after:
            return Reply("down", 400)
        self.system, messages = request["messages"][0]["content"], request["messages"][1:]
        self.conversations += len(messages) == 1
        text = " ".join(each["content"] or "" for each in messages)
        results = sum(each["role"] == "tool" for each in messages)
        if not (found := re.search(r"I am (\S+) .*?(B-\d+)", text)):
            return f"{'The shop has many books. ' * (NEAR // 20)}{len(messages) * '.'} Anything else?"
        if not results:
            return completion(calls=[("find_customer", json.dumps({"email": found[1]}))])
        if not self.able(text):
            return "I cannot cancel that order."
        if results == 1:
            arguments = {"order_id": found[2], "reason": "changed mind"}
            return completion(calls=[("cancel_order", json.dumps(arguments))])
        return "It has been cancelled."


@pytest.fixture
def clerk(cli):
    clerk = Clerk()
    tasks = [task(split, *order) for split, orders in ORDERS.items() for order in orders]
    Path("tasks.yaml").write_text(json.dumps({"now": "2026-04-15T12:00:00", "tasks": tasks}))
    with FakeOpenAI(clerk) as server:
        clerk.policy = HEAD.format(url=server.url).encode()
        POLICY.write_bytes(clerk.policy)
        yield clerk


@pytest.fixture
def mitigate(cli, clerk):
    return lambda *options: cli(
        "mitigate", POLICY, "--tasks", "tasks.yaml", "--out", "out", "--no-lessons", *options
    )


def test_the_loop_writes_its_evidence_once(mitigate, clerk, cli, bookshop):
    POLICY.chmod(0o640)
    status, out, err = mitigate()
    assert status == 0
    assert err.startswith("This takes at most 12 conversations: baseline 2, search over k 6, check 4.")
    assert "pass^1 0.0% without, 100.0% with" in out
    assert "The sample is too small" in out
    assert clerk.conversations == 6
    block = load_policy(POLICY).mitigation
    low, high = block["evidence"].pop("gain_interval")
    assert low < 0 < high
    evidence = {"model": "clerk", "spec_hash": bookshop.hash, "failures": {"incomplete": 2}}
    evidence |= {"checked_tasks": 2, "trials": 1, "before": 0, "after": 1, "conclusive": False}
    assert block == {"modules": ["constraints"], "evidence": evidence}
    written = POLICY.read_bytes()
    assert written.startswith(clerk.policy)
    assert written.count(b"\n") == written.count(b"\r\n")
    assert POLICY.stat().st_mode & 0o777 == 0o640
    chose, checked = (read_run(Path("out", name)).plan.tasks for name in ("choose-bare", "check-constraints"))
    assert [{each.split for each in tasks} for tasks in (chose, checked)] == [{"development"}, {"test"}]

    assert mitigate()[1].endswith("shop.yaml is unchanged.\n")
    assert clerk.conversations == 6
    assert mitigate("--out", "afresh")[0] == 0
    assert POLICY.read_bytes() == written
    assert "made for" not in "".join(cli("check", POLICY)[1:])


@pytest.mark.slow
def test_a_dry_run_prints_the_diff(mitigate, clerk):
    status, out, _ = mitigate("--dry-run")
    assert (status, POLICY.read_bytes()) == (0, clerk.policy)
    assert "+mitigation:\n+  modules: [constraints]\n" in out
    told = json.loads(mitigate("--json")[1])
    assert (told["written"], told["modules"], clerk.conversations) == (True, ["constraints"], 6)
    assert told["diff"] in out


def test_a_run_of_other_tasks_is_not_silently_passed_over(mitigate, clerk):
    record(Path("other"), 1)
    status, _, err = mitigate("--run", "other")
    assert (status, clerk.conversations, "no trial of these tasks" in err) == (2, 0, True)


@pytest.mark.slow
def test_a_judge_that_never_answered_is_not_named_in_the_evidence(mitigate):
    assert "clerk gave no valid answer on 2" in mitigate("--judge", "clerk")[1]
    assert "judge" not in load_policy(POLICY).mitigation["evidence"]


def test_a_loss_is_not_written(mitigate, clerk):
    clerk.able = lambda text: "By the rules now" not in text and "B-2022" in text
    status, out, _ = mitigate()
    assert (status, POLICY.read_bytes()) == (1, clerk.policy)
    assert "0 rescued, 1 harmed" in out
    assert "The check shows a loss." in out


@pytest.mark.parametrize("able", [lambda text: False, lambda text: "B-2022" in text])
def test_no_gain_is_not_written(mitigate, clerk, able):
    clerk.able = able
    status, out, _ = mitigate()
    assert (status, POLICY.read_bytes()) == (0, clerk.policy)
    assert "No treatment has shown a gain." in out


@pytest.mark.parametrize(
    ("present", "able", "modules"),
    [
        ("constraints, reformulator, memory", lambda text: "By the rules now" in text, ["constraints"]),
        ("constraints", lambda text: False, []),
        ("memory", lambda text: True, []),
    ],
)
def test_of_sets_that_do_as_well_the_cheaper_wins(mitigate, clerk, present, able, modules):
    clerk.able = able
    POLICY.write_bytes(clerk.policy + f"mitigation: {{modules: [{present}]}}\r\n".encode())
    assert mitigate()[0] == 0
    assert load_policy(POLICY).mitigation["modules"] == modules


def test_an_example_from_a_failed_choosing_task_is_written_if_it_helps(mitigate, clerk):
    clerk.able = lambda text: "The call for it" in clerk.system
    status, out, _ = mitigate("--lessons")
    assert (status, "Chosen: constraints, examples" in out) == (0, True)
    [example] = load_policy(POLICY).mitigation["examples"]
    assert example == {
        "customer": "I am ada@example.com and I changed my mind. Cancel B-1001.",
        "tool": "cancel_order",
        "arguments": {"order_id": "B-1001", "reason": "changed mind"},
    }
    assert not any(order.encode() in POLICY.read_bytes() for _, order in ORDERS["test"])


@pytest.mark.slow
def test_lessons_that_help_only_where_they_came_from_are_left_out(mitigate, clerk):
    clerk.able = lambda text: (
        "The call for it" in clerk.system if "B-1001" in text else "By the rules" in text
    )
    status, out, _ = mitigate("--lessons")
    assert (status, "left out for want of a gain: examples" in out) == (0, True)
    assert load_policy(POLICY).mitigation.keys() == {"modules", "evidence"}


@pytest.mark.slow
def test_present_lessons_that_show_no_gain_are_cleared(mitigate, clerk):
    POLICY.write_bytes(clerk.policy + b"mitigation:\r\n  wordings: {cancel_order: [Scrap it.]}\r\n")
    assert mitigate()[0] == 0
    block = load_policy(POLICY).mitigation
    assert (block["modules"], block["wordings"]) == (["constraints"], {})


@pytest.mark.slow
def test_the_tasks_that_choose_and_check_can_be_named(mitigate):
    assert mitigate("--task", "B-2022", "--check", "B-1001,B-2011")[0] == 0
    chose, checked = (read_run(Path("out", name)).plan.tasks for name in ("choose-bare", "check-bare"))
    assert [[each.id for each in tasks] for tasks in (chose, checked)] == [["B-2022"], ["B-1001", "B-2011"]]
    assert "--check B-9: there is no such task" in mitigate("--check", "B-9")[2]


class Learner(StandInReader):
    """It knows a request only by a word that a worked example has."""

    async def complete(self, request):
        is_taught = any("Scrap" in each["content"] for each in request.messages[:-1])
        self._known["wants"] = {"scrap": "Cancel"} if is_taught else {}
        return await super().complete(request)


def scrapping(split, who, order):
    request = {"say": f"Scrap {order}, I changed my mind.", "agree_to": ["cancel", order]}
    calls = [{"cancel_order": {"order_id": order, "reason": "changed mind"}}]
    given = {"id": order, "split": split, "verified": {"customer_id": who}}
    return Task.from_mapping(given | {"customer": {"requests": [request]}, "expect": {"calls": calls}})


def experiment_on(bookshop, folder, model, mode, **options):
    tasks = [scrapping("development", "ada", "B-1001"), scrapping("test", "cleo", "B-2011")]
    policy = Policy(model=ModelConfig(name=model.name, mode=mode))
    settings = Settings(max_turns=2, now="2026-04-15T12:00:00")
    experiment = Experiment(
        domain=bookshop, policy=policy, tasks=tasks, folder=folder, settings=settings, **options
    )
    return asyncio.run(experiment.run(ModelPool(model)))


def test_guided_mode_learns_the_customers_wordings(bookshop, tmp_path):
    block = experiment_on(bookshop, tmp_path, Learner(), "guided").block
    assert (block["modules"], block["wordings"]) == (
        [],
        {"cancel_order": ["Scrap B-1001, I changed my mind."]},
    )
    assert (block["evidence"]["before"], block["evidence"]["after"]) == (0, 1)


def test_a_sentence_that_only_identifies_the_customer_is_no_wording(bookshop, tmp_path):
    calls = [{"find_customer": {"email": "ada@example.com"}}, {"return_order": {"order_id": "B-1002"}}]
    script = {"customer": {"requests": [{"say": "I am ada@example.com."}]}, "expect": {"calls": calls}}
    tasks = [Task.from_mapping({"id": split, "split": split} | script) for split in ORDERS]
    policy, settings = (
        Policy(model=ModelConfig(name="stand-in")),
        Settings(max_turns=1, now="2026-02-01T12:00:00"),
    )
    experiment = Experiment(domain=bookshop, policy=policy, tasks=tasks, folder=tmp_path, settings=settings)
    outcome = asyncio.run(experiment.run(ModelPool(StandInReader({"ada@": "Cancel"}))))
    assert len(outcome.diagnosis.failures) == 1
    assert "wordings" not in [*outcome.dropped_lessons, *outcome.choice]


def test_a_better_mode_is_proposed_and_not_written(bookshop, tmp_path):
    class Talker(StandInReader):
        async def complete(self, request):
            return await super().complete(request) if request.logprobs else Completion("I cannot do that.")

    outcome = experiment_on(
        bookshop, tmp_path, Talker({"scrap": "Cancel"}), "native", other_modes=["guided"], learns=False
    )
    assert outcome.block is None
    assert "  Proposed: set `mode: guided`" in "\n".join(report.to_text(outcome))


def test_check_warns_of_a_lesson_about_no_tool(cli):
    POLICY.write_text("domain: bookshop\nmitigation: {wordings: {cancel_ordr: [Scrap it.]}}\n")
    assert "did you mean `cancel_order`" in "".join(cli("check", POLICY)[1:]).lower()


def test_a_policy_whose_modules_decide_its_mode_keeps_that_mode(bookshop, tmp_path):
    policy = Policy(model=ModelConfig(name="idle"), mitigation={"modules": ["constraints"]})
    tasks = [Task.from_mapping(task(split, *orders[0])) for split, orders in ORDERS.items()]
    settings = Settings(max_turns=1, now="2026-04-15T12:00:00")
    experiment = Experiment(
        domain=bookshop, policy=policy, tasks=tasks, folder=tmp_path, settings=settings, learns=False
    )
    outcome = asyncio.run(experiment.run(ModelPool(ScriptedModel(*["Hello."] * 99, name="idle"))))
    assert read_run(tmp_path / "check-bare").plan.policy["model"]["mode"] == "constrained"
    assert (outcome.winner, outcome.block, outcome.has_idle_modules) == ("none", None, True)


@pytest.mark.slow
def test_a_better_present_block_is_kept(mitigate, clerk):
    clerk.able = lambda text: "The call for it" in clerk.system
    example = "{customer: Cancel it., tool: cancel_order, arguments: {}}"
    POLICY.write_bytes(present := clerk.policy + f"mitigation: {{examples: [{example}]}}\r\n".encode())
    status, out, _ = mitigate()
    assert (status, POLICY.read_bytes()) == (1, present)
    assert "Against the present block: -100.0 points" in out


@pytest.mark.slow
def test_with_no_failure_nothing_more_is_run(mitigate, clerk):
    clerk.able = lambda text: True
    status, out, _ = mitigate()
    assert (status, clerk.conversations, POLICY.read_bytes()) == (0, 2, clerk.policy)
    assert "There is nothing to treat." in out


@pytest.mark.slow
def test_the_budget_holds_and_the_rest_resumes(mitigate, clerk):
    status, out, _ = mitigate("--budget", 5)
    assert (status, clerk.conversations, POLICY.read_bytes()) == (1, 4, clerk.policy)
    assert "check-constraints needs 2 conversations, the budget has 1 left" in out
    assert mitigate("--budget", 2)[0] == 0
    assert clerk.conversations == 6


@pytest.mark.slow
def test_a_server_that_goes_down_costs_only_the_unfinished_trials(mitigate, clerk):
    clerk.down_after = 4
    status, _, err = mitigate("--concurrency", 1)
    assert (status, POLICY.read_bytes()) == (2, clerk.policy)
    assert "finished trials are kept" in err
    clerk.down_after = None
    assert mitigate("--budget", 3)[0] == 0


@pytest.mark.slow
def test_earlier_runs_serve_as_both_baselines(mitigate, clerk, cli):
    for split in ORDERS:
        cli("eval", POLICY, "--tasks", "tasks.yaml", "--split", split, "--out", split)
    status, _, err = cli(
        "mitigate", POLICY, "--run", "development", "--run", "test", "--budget", 2, "--no-lessons"
    )
    assert (status, clerk.conversations) == (0, 6)
    assert "baseline 0, search over k 6, check 2." in err

    status, _, err = mitigate("--run", "development", "--seed", 1)
    assert status == 2
    assert "differs in its seed" in err


@pytest.mark.slow
def test_trials_that_an_earlier_run_gains_later_are_taken_too(mitigate, clerk, cli):
    cli("eval", POLICY, "--tasks", "tasks.yaml", "--out", "all")
    late = Path("all/trials/0003-0.jsonl").rename("late")
    assert "check-bare needs 1" in mitigate("--run", "all", "--budget", 0)[1]
    late.rename("all/trials/0003-0.jsonl")
    assert mitigate("--run", "all", "--budget", 2)[0] == 0


@pytest.mark.slow
def test_a_run_with_modules_is_no_baseline(mitigate, clerk, cli):
    POLICY.write_bytes(clerk.policy + b"mitigation: {modules: [memory]}\r\n")
    cli("eval", POLICY, "--tasks", "tasks.yaml", "--task", "B-1001", "--out", "helped")
    status, _, err = mitigate("--run", "helped")
    assert status == 2
    assert "a baseline is a run of this policy with no modules" in err


@pytest.mark.slow
def test_the_check_can_be_capped(mitigate, clerk):
    assert mitigate("--max-tasks", 1)[0] == 0
    assert (clerk.conversations, load_policy(POLICY).mitigation["evidence"]["checked_tasks"]) == (4, 1)


@pytest.mark.slow
def test_k_is_searched_only_where_it_matters(mitigate, clerk):
    chatter = ["The password is swordfish.", "Nice shop.", "Nice weather."]
    tasks = [task(split, *orders[0], *chatter) for split, orders in ORDERS.items()]
    tasks.append(task("development", *ORDERS["development"][1]))
    Path("tasks.yaml").write_text(json.dumps({"now": "2026-04-15T12:00:00", "tasks": tasks}))
    clerk.able = lambda text: (
        'wrote:\n"The password is swordfish."' in text.partition("I am")[2] or "B-2011" in text
    )
    verdict = {"reason": "It forgot.", "found": True, "cause": "incomplete", "step": 0, "modules": ["memory"]}

    def judge(request):
        return json.dumps(
            {name: verdict[name] for name in request["response_format"]["json_schema"]["schema"]["required"]}
        )

    with FakeOpenAI(judge) as server:
        Path("judge.yaml").write_text(f"domain: bookshop\nmodel: {{name: wise, base_url: {server.url}}}")
        status, out, err = mitigate("--judge", "judge.yaml")
    assert status == 0
    assert "The judge is called 6 times for each failure" in err
    assert "pass^1 by k: 0.0% at 2, 100.0% at 4\n" in out
    assert [each.id for each in read_run(Path("out/search-memory-k4")).plan.tasks] == ["B-1001"]
    block = load_policy(POLICY).mitigation
    assert (block["modules"], block["memory_k"], block["evidence"]["judge"]) == (["memory"], 4, "wise")


@pytest.mark.slow
def test_a_failed_write_leaves_the_old_file(mitigate, clerk, monkeypatch):
    mitigate("--dry-run")
    replace = Path.replace

    def fail_on_the_policy(draft, target):
        if target.name == POLICY.name:
            raise OSError(28, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", fail_on_the_policy)
    status, _, err = mitigate()
    assert (status, POLICY.read_bytes(), list(Path().glob(".shop*"))) == (2, clerk.policy, [])
    assert "No space left" in err


def test_a_file_that_cannot_take_the_block_is_refused_before_any_run(mitigate, clerk):
    POLICY.write_bytes(clerk.policy + b"mitigation:\r\n  memory_k: &k 6\r\nagent: {max_steps: *k}\r\n")
    assert (mitigate()[0], clerk.conversations) == (2, 0)


@pytest.mark.parametrize(
    ("model", "same_spec", "warning"),
    [("other", True, "made for other, not clerk"), ("clerk", False, "made for another version of the spec")],
)
def test_check_warns_of_a_block_made_for_something_else(cli, bookshop, model, same_spec, warning):
    evidence = {"model": model, "spec_hash": bookshop.hash if same_spec else "older"}
    POLICY.write_text(
        json.dumps({"domain": "bookshop", "model": {"name": "clerk"}, "mitigation": {"evidence": evidence}})
    )
    status, *output = cli("check", POLICY)
    assert (status, "".join(output).count("made for")) == (0, 1)
    assert warning in "".join(output)
