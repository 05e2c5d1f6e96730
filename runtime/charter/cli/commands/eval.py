"""`charter eval`: run tasks with simulated customers, and score them."""

import asyncio
import shlex
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.cli.options import DataOption, JsonOption, NowOption
from charter.cli.roles import model_named
from charter.cli.selection import tasks_named
from charter.evaluation import Run, Settings, Task, evaluate, is_run, load_tasks, own_tasks, read_run, report
from charter.evaluation.export import tau_results
from charter.evaluation.planning import plan_run, trials_to_follow
from charter.evaluation.runs import Plan
from charter.evaluation.users.played import Trait
from charter.models.pool import ModelPool
from charter.policy import Mode
from charter.policy.loader import with_model
from charter.targets import Target, resolve

_MODEL = "A policy file, or a model's name on the agent's server."


def command(
    context: typer.Context,
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="TARGET...",
            help="Bundled names, specs, policies or earlier runs. Later ones are compared with the first.",
        ),
    ],
    tasks: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, the domain's own.")] = None,
    split: Annotated[str | None, typer.Option(help="Run only this split.")] = None,
    task: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only these, as in 0,2,4.")] = None,
    data: DataOption = None,
    now: NowOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder; resumes one.")] = None,
    trials: Annotated[int, typer.Option(min=1, max=1000, help="Trials of each task.")] = 1,
    seed: Annotated[int, typer.Option(help="Each trial's seed is derived from it.")] = 0,
    concurrency: Annotated[int, typer.Option(min=1, help="Conversations in flight.")] = Settings.concurrency,
    max_turns: Annotated[int, typer.Option(min=1, help="A customer's messages.")] = Settings.max_turns,
    guard: Annotated[bool, typer.Option(help="Enforce the rules, or only count violations.")] = True,
    model: Annotated[str | None, typer.Option(help="The model, in place of the policy's.")] = None,
    base_url: Annotated[str | None, typer.Option(help="An OpenAI-compatible server that runs it.")] = None,
    mode: Annotated[Mode | None, typer.Option(help="How the model calls tools.")] = None,
    user: Annotated[
        Literal["scripted", "model", "relay"] | None,
        typer.Option(help="By default scripted, if every task has a script."),
    ] = None,
    user_model: Annotated[str | None, typer.Option(help=f"Who plays the customer. {_MODEL}")] = None,
    relay: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, beside the run.")] = None,
    trait: Annotated[Trait | None, typer.Option(help="The manner of a customer played by a model.")] = None,
    careless: Annotated[
        bool, typer.Option("--careless", help="Say yes to every confirmation question, unread.")
    ] = False,
    follow: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Repeat its customers until the agent departs from it.")
    ] = None,
    last_words: Annotated[bool, typer.Option(help="Deliver an answer that comes with the goodbye.")] = True,
    judge: Annotated[str | None, typer.Option(help=f"Who judges assertions. {_MODEL}")] = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Save in τ-bench's format.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the tasks, and call no model.")] = False,
    json: JsonOption = False,
) -> None:
    """Run tasks with simulated customers, and report pass^k, violations and cost."""
    if export and len(targets) > 1:
        raise InputError("--export takes one run at a time")
    if user == "scripted" and (user_model or trait):
        raise InputError("the scripted customer has no --user-model and no --trait")
    if relay and user != "relay":
        raise InputError("--relay goes with --user relay")
    if user == "relay" and (user_model or len(targets) > 1):
        raise InputError("--user relay takes one policy at a time, and no --user-model")
    runs = {name: read_run(Path(name)) for name in targets if is_run(Path(name))}
    found = {name: resolve(name) for name in targets if name not in runs}
    for name, each in found.items():
        found[name] = Target(each.domain, with_model(each.policy, name=model, base_url=base_url, mode=mode))
    _refuse_mixed_domains([run.plan.domain for run in runs.values()], found)
    if not found:
        _refuse_run_options(context)
    else:
        first = next(iter(found.values()))
        chosen = tasks_named(task, load_tasks(tasks or own_tasks(first.domain), split=split), "--task")
        scripts = all(each.customer or each.autonomous for each in chosen)
        played = user == "model" or (user is None and (user_model or trait or not scripts))
        out = out or Path("runs", f"{first.domain.name}-{datetime.now():%Y%m%d-%H%M%S}")
        if user == "relay":
            relay = relay or Path(f"{out.resolve()}-relay")
        settings = Settings(
            trials=trials,
            seed=seed,
            guarded=guard,
            max_turns=max_turns,
            data=data,
            now=now,
            user=model_named(user_model, first.policy) if played else None,
            relay=relay,
            trait=trait,
            careless=careless,
            follow=follow,
            last_words=last_words,
            judge=model_named(judge, first.policy) if judge else None,
            concurrency=concurrency,
        )
        if dry_run:
            plans = [
                plan_run(each.domain, each.policy, chosen, settings, "", None)[0] for each in found.values()
            ]
            trials_to_follow(plans[0])
            return _check(next((plan for plan in plans if plan.skipped), plans[0]), json)
        runs |= asyncio.run(_run_all(found, chosen, settings, out))
    ordered = [runs[name] for name in targets]
    if export:
        replace_file(export, exactjson.dumps(tau_results(ordered[0]), indent=2) + "\n")
    return (
        print(exactjson.dumps(report.as_json(ordered), indent=2)) if json else report.show(ordered, Console())
    )


async def _run_all(
    targets: dict[str, Target], tasks: Sequence[Task], settings: Settings, out: Path
) -> dict[str, Run]:
    runs, stems = {}, [Path(name).stem for name in targets]

    @cache
    def announce() -> None:
        """Once, and not before the run has been accepted and its folders are there."""
        print(f"The run is in {out}; to resume it, repeat the command with --out {out}", file=sys.stderr)
        if relay := settings.relay:
            print(f"Play its customers with: charter relay {shlex.quote(str(relay))}", file=sys.stderr)

    async with ModelPool() as models:
        for place, (name, target) in enumerate(targets.items()):
            stem = stems[place] if stems.count(stems[place]) == 1 else f"{stems[place]}-{place + 1}"
            folder = out / stem if len(targets) > 1 else out
            with _Meter(announce) as meter:
                runs[name] = await evaluate(
                    target.domain, target.policy, tasks, folder, settings, models=models, progress=meter.show
                )
    return runs


class _Meter(Progress):
    """A live line on a terminal. Elsewhere, a line for each trial."""

    def __init__(self, announce: Callable[[], None]) -> None:
        columns = TextColumn("{task.description}", markup=False), MofNCompleteColumn(), TimeElapsedColumn()
        super().__init__(
            *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        )
        self._line, self._announce = self.add_task(""), announce

    def __enter__(self) -> "_Meter":
        self.start()
        return self

    def show(self, run: Run) -> None:
        self._announce()
        done, total = len(run.trials), len(run.trials) + run.missing
        state = f"{run.plan.name}: {done - len(run.failures)} passed,"
        self.update(self._line, description=state, completed=done, total=total)
        if self.disable:
            print(f"{state} {done}/{total}", file=sys.stderr)


def _refuse_mixed_domains(earlier: Sequence[str], targets: dict[str, Target]) -> None:
    domains = sorted({*earlier, *(each.domain.name for each in targets.values())})
    if len(domains) > 1:
        raise InputError(f"{' and '.join(domains)} share no tasks; evaluate one domain at a time")


def _refuse_run_options(context: typer.Context) -> None:
    """Refuse a run's options, lest the scores of a whole run pass for those of `--split test`."""
    for option in context.command.params:
        name = option.name or ""
        if name not in ("targets", "export", "json") and context.params[name] not in (option.default, ()):
            raise InputError(
                f"{option.opts[0]} does nothing to a run's folder, which is only read; "
                "to resume a run, repeat its command with the same --out"
            )


def _check(plan: Plan, json: bool) -> None:
    counts = {"tasks": len(plan.tasks), "with_writes": len(plan.writing), "do_nothing": len(plan.idle_passes)}
    if json:
        print(exactjson.dumps(counts | {"skipped": plan.skipped}, indent=2))
    else:
        summary = "{tasks} tasks; {with_writes} need a write, and doing nothing passes {do_nothing}."
        print(*report.skipped_calls(plan), summary.format(**counts), sep="\n")
    raise typer.Exit(1 if plan.skipped else 0)
