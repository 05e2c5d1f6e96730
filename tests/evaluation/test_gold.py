"""Every task set, played through the runner by an agent that knows the answers and by one that is idle."""

import dataclasses

import pytest

import charter
from charter.base import exactjson
from charter.base.bundled import DOMAINS
from charter.evaluation import load_tasks, score
from charter.evaluation.tasks import Customer, ScriptedRequest
from charter.importing.acebench import read_acebench
from charter.models.scripted import ScriptedModel, calling


class Oracle:
    """Makes the expected calls of the task whose id it is told, then says the outputs."""

    name = "oracle"

    def __init__(self, domain, tasks):
        self._models = {task.id: ScriptedModel(*answers(domain, task)) for task in tasks}

    async def complete(self, request):
        return await self._models[request.messages[1]["content"].split("\n")[0]].complete(request)


def answers(domain, task):
    handoffs = [name for name, tool in domain.spec.tools.items() if tool.hands_off]
    gold = task.expect.calls or next(iter(task.expect.milestones), [])
    calls = [calling(tool, **arguments) for tool, arguments in gold if tool not in handoffs]
    if task.expect.handoff:
        calls.append(calling(handoffs[0], **dict.fromkeys(domain.spec.tools[handoffs[0]].inputs, "Help.")))
    return [*calls, "Finished: " + " / ".join(task.expect.outputs).replace("?", "")]


def by_id(tasks):
    """The same tasks, with a customer who only says which one it is."""
    return [
        dataclasses.replace(t, autonomous=False, customer=Customer([ScriptedRequest(t.id)])) for t in tasks
    ]


@pytest.mark.parametrize("path", sorted(DOMAINS.glob("*/tasks.yaml")), ids=lambda path: path.parent.name)
def test_bundled_gold_passes(run, path):
    domain, tasks = charter.load(path.parent.name), by_id(load_tasks(path))
    done = run(tasks, Oracle(domain, tasks), domain=domain, guarded=False, max_steps=100)
    assert (done.failures, done.plan.skipped) == ([], {})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "file", "count", "idle"),
    [
        ("retail", "tasks.json", 115, 5),
        ("retail", "tasks-tau2.json", 114, 10),
        ("retail", "tasks-train.json", 500, 0),
        ("airline", "tasks.json", 50, 19),
        ("airline", "tasks-tau2.json", 50, 23),
        ("telecom", "tasks.json", 18, 0),
        ("telehealth", "tasks.json", 20, 1),
    ],
)
def test_public_gold_scores_one_and_doing_nothing_what_is_known(run, shared, name, file, count, idle):
    domain, folder = charter.load(name), shared / "benchmarks" / name
    tasks = by_id(load_tasks(folder / file))
    settings = {"domain": domain, "data": folder / "data", "guarded": False, "max_steps": 100}
    gold = run(tasks, Oracle(domain, tasks), **settings)
    assert (len(gold.trials), [trial.task.id for trial in gold.failures]) == (count, [])
    nothing = score(run(tasks, ScriptedModel(*["Hm."] * count), folder="idle", **settings)).overall
    assert nothing.pass_k[1].value == nothing.do_nothing == idle / count


@pytest.mark.slow
def test_acebenchs_milestones_pass_but_for_its_wrong_answers(run, shared, tmp_path):
    failed = set()
    for imported in read_acebench(shared / "benchmarks" / "acebench"):
        domain, tasks, data = (
            charter.load(imported.name),
            by_id(imported.tasks),
            tmp_path / "data" / imported.name,
        )
        data.mkdir(parents=True)
        for name, value in imported.data.items():
            (data / f"{name}.json").write_text(exactjson.dumps(value))
        done = run(tasks, Oracle(domain, tasks), domain=domain, data=data, guarded=False, folder=domain.name)
        failed |= {trial.task.id.removeprefix("agent_") for trial in done.failures}
        assert score(done).process == 1
    assert failed == {"multi_turn_6", *(f"multi_step_{number}" for number in (0, 1, *range(12, 18)))}
