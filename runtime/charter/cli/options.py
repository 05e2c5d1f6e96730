"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

TargetArgument = Annotated[
    str, typer.Argument(metavar="TARGET", help="A bundled name, a spec or a policy.", show_default=False)
]
DataOption = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="Data to use in place of the spec's own.")
]
NowOption = Annotated[str | None, typer.Option("--now", help="Fix the clock, such as 2026-04-15T12:00:00.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
