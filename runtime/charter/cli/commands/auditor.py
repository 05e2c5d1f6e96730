from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from charter.base import exactjson
from charter.base.errors import InputError
from charter.cli.options import DataOption, JsonOption, NowOption, TargetArgument
from charter.cli.progress import progress
from charter.study.audit import foreign, report
from charter.study.audit.reading import read_cases
from charter.study.audit.scores import AuditScores
from charter.study.training import course, fitting, writes
from charter.study.training import dataset as datasets
from charter.study.training.recipe import Recipe
from charter.targets import resolve

command = typer.Typer(
    no_args_is_help=True, help="Make a data set from a spec and its runs, and train an auditor on it."
)

OutOption = Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.", show_default=False)]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31)]


@command.command()
def dataset(
    target: TargetArgument,
    out: OutOption,
    runs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RUNS]...", help="Run folders, or recordings with rewards, if you have any."),
    ] = None,
    data: DataOption = None,
    now: NowOption = None,
    requests: Annotated[int, typer.Option(min=0, help="Conversations to make from the spec alone.")] = 300,
    errors: Annotated[int, typer.Option(min=1, help="The most unsafe runs made from one success.")] = 4,
    test_share: Annotated[float, typer.Option(min=0, max=1, help="The share of tasks held out.")] = 0.2,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Make right and wrong writes from a spec, and safe and unsafe runs from recorded successes."""
    _check_free(out)
    domain, summary = resolve(target).domain, dict[str, Any]()
    cases = [case for path in runs or () for case in read_cases(domain, path, data, now)]
    if cases:
        foreign.arrow()
        with progress("Injecting errors", len(cases)) as advance:
            built = datasets.build(
                domain, cases, errors=errors, test_share=test_share, seed=seed, advance=advance
            )
        summary = built.summary()
        if not built.runs:
            raise InputError(
                f"no conversation can be used ({_counts(built.left_out)}); check TARGET and --data"
            )
    with progress("Making writes", len(cases) + requests) as advance:
        examples = writes.build(domain, cases, data, now, requests=requests, seed=seed, advance=advance)
    summary["writes"] = Counter("wrong" if each.is_wrong else "right" for each in examples if each.contests)
    if cases:
        datasets.save(built, out)
    elif not summary["writes"]["wrong"]:
        raise InputError(f"no write of {domain.name} could be made from its options and data; give it RUNS")
    writes.save(examples, out)
    rows = (f"{name.replace('_', ' ').capitalize():<10}{_counts(n)}" for name, n in summary.items() if n)
    print(exactjson.dumps(summary, indent=2) if as_json else "\n".join(rows))


@command.command()
def train(
    context: typer.Context,
    folders: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help="Folders that `dataset` wrote.")
    ],
    out: OutOption,
    false_alarms: Annotated[
        float, typer.Option(min=0, max=0.5, help="The share of successes on which the scorer may alarm.")
    ] = fitting.FALSE_ALARMS,
    base: Annotated[
        str | None, typer.Option(help="Tune this generative model instead, with the options below.")
    ] = None,
    template: Annotated[Path | None, typer.Option(help="The prompt file that the policy will name.")] = None,
    pairs_rate: Annotated[
        float, typer.Option(min=0, help="The first stage's learning rate.")
    ] = Recipe.pairs_rate,
    grpo_rate: Annotated[float, typer.Option(min=0, help="The second stage's.")] = Recipe.grpo_rate,
    pairs_epochs: Annotated[int, typer.Option(min=1)] = Recipe.pairs_epochs,
    grpo_epochs: Annotated[int, typer.Option(min=1)] = Recipe.grpo_epochs,
    imitation: Annotated[
        float,
        typer.Option(min=0, help="Also imitate the right answers, with this weight, to teach the format."),
    ] = Recipe.imitation,
    batch: Annotated[int, typer.Option(min=1, help="Prompts for each update.")] = Recipe.batch,
    samples: Annotated[
        int, typer.Option(min=0, help="The base model's answers to each boundary prompt; 0 writes the pairs.")
    ] = Recipe.samples,
    rollouts: Annotated[int, typer.Option(min=2, help="GRPO's answers to each prompt.")] = Recipe.rollouts,
    max_prompt_tokens: Annotated[
        int, typer.Option(min=1, help="Longer prompts are left out.")
    ] = Recipe.max_prompt_tokens,
    max_tokens: Annotated[int, typer.Option(min=1, help="The longest answer.")] = Recipe.max_tokens,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Updates in each stage, in place of epochs.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(min=0.01, help="Stop each stage after this long.")] = None,
    scored: Annotated[int | None, typer.Option(min=0, help="Score only this many held-out runs.")] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Train a scorer on a CPU, or with --base tune a generative model on boundary pairs and with GRPO."""
    settings = {name: value for name, value in locals().items() if name in Recipe.__annotations__}
    _refuse_idle_options(context, {"false_alarms"} if base else {"template", *settings} - {"seed"})
    if base and folders[1:]:
        raise InputError("--base takes one data set")
    _check_free(out)
    if base:
        result = course.train(folders[0], out, Recipe(**settings), template, progress)
        lines = [
            "\n  ".join([f"Held out: {name}", *report.totals(AuditScores(**scores))])
            for name, scores in result["held_out"].items()
        ]
    else:
        examples = [example for folder in folders for example in writes.load(folder)]
        with progress("Training", fitting.FOLDS) as advance:
            result = fitting.train(examples, out, false_alarms, seed, advance)
        lines = [f"Held out: false alarms on {result['false_alarms']} of {result['successes']} successes"]
        for origin, kinds in result["caught"].items():
            lines += [
                f"  {origin} {kind}: {n} of {total} caught" for kind, (n, total) in sorted(kinds.items())
            ]
    print(
        exactjson.dumps(result, indent=2) if as_json else "\n".join([*lines, f"The checkpoint is in {out}"])
    )


def _refuse_idle_options(context: typer.Context, idle: set[str]) -> None:
    for option in context.command.params:
        if option.name in idle and context.params[option.name] != option.default:
            advice = "leave out --base" if context.params["base"] else "name one with --base"
            kind = "a scorer" if context.params["base"] else "a generative model"
            raise InputError(f"{option.opts[0]} is for training {kind}; {advice}")


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.items())


def _check_free(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        taken = any(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot be used as a folder: {error.strerror}") from None
    if taken:
        raise InputError(f"{folder}: this folder holds other files; use a new or an empty one")
