"""`charter mitigate`: treat a model's failures, check the treatment, and write it into the policy."""

import asyncio
import dataclasses
import difflib
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.cli.options import DataOption, JsonOption, NowOption
from charter.cli.roles import model_named
from charter.cli.selection import tasks_named
from charter.evaluation import Run, Settings, load_tasks, read_run
from charter.evaluation.runs import RELAY
from charter.models.pool import ModelPool
from charter.policy import Mode
from charter.policy.loader import load_policy
from charter.study.mitigation import BudgetSpent, Experiment, ExperimentResult, report, rewritten
from charter.study.mitigation.choice import CHECK_SPLIT
from charter.study.mitigation.reuse import settings_of, tasks_around
from charter.targets import resolve

_MODEL = "A policy file, or a model's name on the agent's server."


def command(
    path: Annotated[Path, typer.Argument(metavar="POLICY", help="The policy file to improve.")],
    tasks: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, the domain's own.")] = None,
    run: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Earlier runs with no modules, as the baseline.")
    ] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Only these tasks choose. Repeat it, or give a list."),
    ] = None,
    check: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="These tasks check, in place of the `test` split.")
    ] = None,
    lessons: Annotated[bool, typer.Option(help="Try examples and wordings from the failures.")] = True,
    try_mode: Annotated[
        list[str] | None, typer.Option(metavar="MODE", help="Check this mode too, and propose it if it wins.")
    ] = None,
    relay: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Have others play the customers, in a folder for each run."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds the runs; resumes them.")] = None,
    budget: Annotated[int | None, typer.Option(min=0, help="The most conversations to hold.")] = None,
    max_tasks: Annotated[
        int | None, typer.Option(min=1, help="The most tasks in the search over k, and in the check.")
    ] = None,
    judge: Annotated[str | None, typer.Option(help=f"Who diagnoses the failures. {_MODEL}")] = None,
    user_model: Annotated[str | None, typer.Option(help=f"Who plays the customer. {_MODEL}")] = None,
    data: DataOption = None,
    now: NowOption = None,
    trials: Annotated[int | None, typer.Option(min=1, max=1000, help="Trials of each task.")] = None,
    seed: Annotated[int | None, typer.Option(help="Each trial's seed is derived from it.")] = None,
    max_turns: Annotated[int | None, typer.Option(min=1, help="A customer's messages.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="Conversations in flight.")] = Settings.concurrency,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Run it all, and only print the diff.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Diagnose a model's failures, and write what treats them into its policy."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(
            f"{path}: give the path of a policy file (.yaml), since the result is written into it"
        )
    target = resolve(str(path))
    domain, policy = target.domain, target.policy
    # A file that cannot take the block is refused before anything is spent.
    _edit(path, {"modules": ["memory"], "memory_k": 1})
    earlier = [read_run(folder) for folder in run or ()]
    chosen = load_tasks(tasks) if tasks else tasks_around(domain, earlier)
    checking = [each.id for each in tasks_named(check, chosen, "--check")] if check else []
    if task:
        kept = checking or [each.id for each in chosen if each.split == CHECK_SPLIT]
        chosen = tasks_named([*task, *kept], chosen, "--task")
    for mode in set(try_mode or ()) - set(get_args(Mode)):
        raise InputError(f"--try-mode {mode}: the modes are {', '.join(get_args(Mode))}")
    if relay and user_model:
        raise InputError("the customers are played through --relay or by --user-model, and not both")
    if earlier and earlier[0].plan.user == RELAY and not relay:
        raise InputError(f"{earlier[0].folder}: its customers were played through a relay, so give --relay")
    settings = settings_of(earlier[0].plan) if earlier else Settings()
    given: dict[str, Any] = {"data": data, "now": now, "trials": trials, "seed": seed, "max_turns": max_turns}
    given["relay"] = relay
    if user_model or not (relay or settings.user or all(each.customer or each.autonomous for each in chosen)):
        given["user"] = model_named(user_model, policy)
    given = {name: value for name, value in given.items() if value is not None}
    digest = f"{domain.hash[:8]}-{Path(policy.model.name).name}"
    experiment = Experiment(
        domain=domain,
        policy=policy,
        tasks=chosen,
        folder=out or Path("runs", f"mitigate-{path.stem}-{digest}"),
        settings=dataclasses.replace(settings, concurrency=concurrency, **given),
        judge=model_named(judge, policy) if judge else None,
        earlier=earlier,
        budget=budget,
        max_tasks=max_tasks,
        checking=checking,
        learns=lessons,
        other_modes=cast(list[Mode], try_mode or []),
        progress=partial(_show, relay),
    )
    print(*report.cost(experiment), f"The runs are in {experiment.folder}.", sep="\n", file=sys.stderr)
    try:
        outcome = asyncio.run(_conduct(experiment))
    except BudgetSpent as spent:
        message = (
            f"Stopped: {spent}. Nothing was written; to go on, repeat it with a budget that allows that."
        )
        print(exactjson.dumps({"written": False, "stopped": message}) if as_json else message)
        raise typer.Exit(1) from None
    _conclude(path, outcome, dry_run, as_json)


async def _conduct(experiment: Experiment) -> ExperimentResult:
    async with ModelPool() as models:
        return await experiment.run(models)


def _conclude(path: Path, outcome: ExperimentResult, dry_run: bool, as_json: bool) -> None:
    old, new = _edit(path, dict(outcome.block or {}))
    diff = "\n".join(
        difflib.unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), lineterm="")
    )
    if written := old != new and not dry_run:
        replace_file(path, new)
    lost = bool(outcome.check and not outcome.block) and outcome.shows_a_loss
    if as_json:
        print(exactjson.dumps({"written": written, "diff": diff} | report.to_json(outcome), indent=2))
    else:
        fate = f"Wrote {path}." if written else f"{path} is unchanged."
        print(
            *report.to_text(outcome),
            *filter(None, [diff]),
            "The check shows a loss. " * lost + fate,
            sep="\n",
        )
    raise typer.Exit(int(lost))


def _edit(path: Path, members: dict[str, Any]) -> tuple[str, str]:
    """The file as it is now, which may not be as it was hours ago, and as it would be."""
    load_policy(path)
    old = path.read_bytes().decode()
    return old, rewritten(old, path, members)


def _show(relay: Path | None, run: Run) -> None:
    done = len(run.trials)
    if relay and not done:
        print(
            f"Play its customers with: charter relay {shlex.quote(str(relay / run.plan.name))}",
            file=sys.stderr,
        )
    print(f"{run.plan.name}: {done - len(run.failures)} passed, {done}/{done + run.missing}", file=sys.stderr)
