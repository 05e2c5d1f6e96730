"""What a command that serves must not take from a spec unasked: its sample data, and its fixed clock."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from charter.base import bundled
from charter.base.errors import InputError
from charter.domain import Domain
from charter.stores.database import Database
from charter.stores.feeds import Misfits
from charter.stores.files import find

DemoOption = Annotated[bool, typer.Option("--demo", help="Serve a spec whose `now` line fixes the clock.")]


def check_clock(domain: Domain, now: str | None, *, demo: bool) -> None:
    if domain.spec.now and not (now or demo):
        raise InputError(
            f"{domain.path}: its `now` line stops the clock at {domain.spec.now}, so no deadline would ever "
            "pass. Remove that line to serve customers, or pass --demo for a demonstration"
        )


def check_samples(domain: Domain, location: str, data: Path | None, *, exposed: bool) -> None:
    """A spec's sample data may fill a new store for a trial on this machine, but never a live one unasked."""
    if data is not None:
        return
    with Database(location) as database:
        if database.is_filled():
            return
    own = (name for name in domain.spec.data if name not in domain.spec.remote)
    files = filter(None, (find(domain.spec, name, domain.data_folder) for name in own))
    if not any(value not in ([], {}) for file in files for _, value, _ in file.feed().entries(Misfits())):
        return
    is_live = exposed or domain.spec.services or not database.is_file
    # A bundled domain has nothing but samples, so to name one is to ask for them.
    if is_live and domain.path not in bundled.domain_paths().values():
        raise InputError(
            f"{database.name}: this store is new, and a live one is not filled with sample data unasked. "
            f"Check its name, or give it data with --data DIR (the samples are in {domain.data_folder})"
        )
    print(f"{database.name} starts with the sample data in {domain.data_folder}", file=sys.stderr)
