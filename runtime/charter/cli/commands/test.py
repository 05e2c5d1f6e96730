from pathlib import Path
from typing import Annotated

import typer

from charter import exactjson
from charter.cli.options import DataOption, JsonOption, TargetArgument
from charter.files import replace_file
from charter.testing import check_properties
from charter.testing.runner import CONVERSATIONS


def command(
    target: TargetArgument,
    data: DataOption = None,
    generate: Annotated[bool, typer.Option("--generate", help="Make data from the types.")] = False,
    conversations: Annotated[int, typer.Option(min=1, help="How many to play.")] = CONVERSATIONS,
    seed: Annotated[int, typer.Option(help="The same seed gives the same run.")] = 0,
    fail_fast: Annotated[bool, typer.Option("--fail-fast", help="Stop at the first finding.")] = False,
    as_json: JsonOption = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
) -> None:
    """Play generated conversations against a spec, and report what breaks."""
    report = check_properties(
        target, data, generate=generate, conversations=conversations, seed=seed, fail_fast=fail_fast
    )
    print(exactjson.dumps(report.to_json(), indent=2) if as_json else report.describe())
    if junit:
        replace_file(junit, report.to_junit())
    raise typer.Exit(0 if report.ok else 1)
