"""`charter report`: runs, conversations or a spec's rules as one HTML file."""

import os
from pathlib import Path
from typing import Annotated

import typer

from charter.base.bundled import domain_paths
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.cli.options import DataOption
from charter.cli.progress import progress
from charter.cli.stores import SinceOption, StoreOption, UntilOption, select
from charter.evaluation import is_run
from charter.reporting import Traffic, is_report, read_groups, runs_page, served_page, spec_page
from charter.targets import resolve
from charter.testing import check_properties
from charter.testing.runner import CONVERSATIONS


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...",
            help="Runs or saved conversations; later runs are compared with the first. Or one spec or store.",
        ),
    ] = None,
    store: StoreOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")] = Path("report.html"),
    domain: Annotated[
        str | None, typer.Option(metavar="TARGET", help="The spec to diagnose with. A run knows its own.")
    ] = None,
    data: DataOption = None,
    conversations: Annotated[int, typer.Option(min=1, help="How many to test a spec with.")] = CONVERSATIONS,
    seed: Annotated[int, typer.Option(help="The seed of a spec's tests.")] = 0,
) -> None:
    """Write one HTML page: how runs or served conversations went, or a spec's rules for sign-off."""
    if os.path.exists(out) and not is_report(out):  # noqa: PTH110 - Path.exists raises on a very long name
        raise InputError(f"{out}: this exists and is not a Charter report; give --out another name")
    ok, sources = True, sources or []
    if selection := select(sources, store, since, until, data=data):
        with selection.open(resolve(domain).domain if domain else None, "Reading") as served:
            traffic = Traffic(served.name, served.domain)
            for stored in served.conversations:
                traffic.add(stored)
        page = served_page(traffic)
    elif spec := next(filter(_names_a_spec, sources), None):
        found = resolve(spec).domain
        if len(sources) > 1 or domain:
            raise InputError(f"{spec}: a spec has a report of its own; give it alone")
        with progress("Testing the rules", conversations) as advance:
            tests = check_properties(found, data, conversations=conversations, seed=seed, progress=advance)
        page, ok = spec_page(found, tests), tests.ok
    else:
        page = runs_page(read_groups([*map(Path, sources)], resolve(domain).domain if domain else None, data))
    replace_file(out, page)
    print(f"The report is in {out}" + ("" if ok else "; the tests found problems, which it lists"))
    raise typer.Exit(0 if ok else 1)


def _names_a_spec(source: str) -> bool:
    """A bare name that is nothing on disk counts too, so that a slip in it gets a suggestion."""
    path = Path(source)
    if source in domain_paths():
        return not is_run(path)
    bare = source.replace("-", "_").isidentifier() and not os.path.exists(path)  # noqa: PTH110
    return bare or path.suffix.lower() in (".charter", ".yaml", ".yml")
