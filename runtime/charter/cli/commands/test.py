import asyncio
from pathlib import Path
from typing import Annotated

import typer

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.cli.options import DataOption, JsonOption, TargetArgument
from charter.cli.progress import progress
from charter.targets import resolve
from charter.testing import check_properties, mutation
from charter.testing.parallel import usable_cores
from charter.testing.runner import CONVERSATIONS


def command(
    target: TargetArgument,
    data: DataOption = None,
    generate: Annotated[bool, typer.Option("--generate", help="Make data from the spec's types.")] = False,
    conversations: Annotated[int, typer.Option(min=1, help="How many to play.")] = CONVERSATIONS,
    seed: Annotated[int, typer.Option(help="The same seed gives the same run.")] = 0,
    fail_fast: Annotated[bool, typer.Option("--fail-fast", help="Stop at the first finding.")] = False,
    mutate: Annotated[
        bool, typer.Option("--mutate", help="Also weaken each rule, and list those that nothing misses.")
    ] = False,
    awkward: Annotated[
        int, typer.Option("--customers", min=0, help="Also send this many awkward customers to the model.")
    ] = 0,
    model: Annotated[str | None, typer.Option(help="The model, in place of the policy's.")] = None,
    base_url: Annotated[str | None, typer.Option(help="An OpenAI-compatible server that runs it.")] = None,
    as_json: JsonOption = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
) -> None:
    """Play generated conversations against a spec, and report what breaks."""
    if (model or base_url) and not awkward:
        raise InputError("only --customers uses a model; add it, as in --customers 10")
    found = resolve(target)
    with progress("Playing conversations", conversations) as advance:
        report = check_properties(
            found.domain,
            data,
            generate=generate,
            conversations=conversations,
            seed=seed,
            fail_fast=fail_fast,
            workers=usable_cores(),
            progress=advance,
        )
    document = report.to_json()

    def show(text: str) -> None:
        if not as_json:
            print(text, flush=True)

    show(report.describe())
    if junit:
        replace_file(junit, report.to_junit())
    if mutate:
        mutants = _judged(
            mutation.mutants_of(found.domain), mutation.MutationTester(found.domain, report, data)
        )
        document["mutants"] = [each.to_json() for each in mutants]
        show("\n" + mutation.describe(mutants))
    if awkward:
        # The agent, its models and the policy loader would slow the start of every other run.
        from charter.policy.loader import with_model
        from charter.testing import customers

        crowd = customers.AwkwardCustomers(found.domain, data, generate=generate, seed=seed)
        policy = with_model(found.policy, name=model, base_url=base_url)
        with progress("Talking to the model", awkward) as advance:
            encounters = asyncio.run(crowd.meet_all(awkward, policy, advance))
        document["customers"] = [each.to_json() for each in encounters]
        show("\n" + customers.describe(encounters))
    if as_json:
        print(exactjson.dumps(document, indent=2))
    raise typer.Exit(0 if report.ok else 1)


def _judged(mutants: list[mutation.Mutant], trials: mutation.MutationTester) -> list[mutation.Mutant]:
    judged = []
    with progress("Weakening rules", len(mutants)) as advance:
        for mutant in mutants:
            judged.append(trials.verdict(mutant))
            advance()
    return judged
