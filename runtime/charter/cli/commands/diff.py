from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from charter.base import exactjson
from charter.cli.options import DataOption, JsonOption
from charter.cli.progress import progress
from charter.testing import review
from charter.testing.parallel import usable_cores
from charter.testing.report import FORMAT_VERSION
from charter.testing.revisions import open_versions
from charter.testing.runner import CONVERSATIONS

_VERSION = "A target, REVISION:PATH, or a git revision of the other."


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help=_VERSION)],
    new: Annotated[str, typer.Argument(metavar="NEW", help=_VERSION)],
    data: DataOption = None,
    conversations: Annotated[int, typer.Option(min=1, help="How many to play.")] = CONVERSATIONS,
    seed: Annotated[int, typer.Option(help="The same seed gives the same run.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """List what differs between two versions of a spec, with the shortest conversations that show it."""
    with TemporaryDirectory() as scratch, progress("Playing conversations", conversations) as advance:
        versions = open_versions(old, new, Path(scratch))
        found = review(
            *versions, data, conversations=conversations, seed=seed, workers=usable_cores(), progress=advance
        )
    if as_json:
        document = {"version": FORMAT_VERSION, "old": old, "new": new}
        print(exactjson.dumps(document | found.to_json(), indent=2))
    else:
        print(found.describe())
    raise typer.Exit(0 if found.ok else 1)
