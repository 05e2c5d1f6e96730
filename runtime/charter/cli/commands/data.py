"""`charter data`: move data into a store and out of it, follow a changed spec, and erase conversations."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from charter.base.errors import InputError
from charter.cli.options import DataOption, TargetArgument
from charter.domain import Domain
from charter.stores import backups
from charter.stores.customers import select
from charter.stores.database import Database
from charter.stores.dataset import feeds_of
from charter.stores.feeds import Feed
from charter.stores.files import DataFile, data_files, find, starting_feed
from charter.stores.personal import Erasure
from charter.targets import resolve
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.diagnostics import suggest

_NOBODY = "No conversation names that customer. Give their key as your data spells it, and not their name."

command = typer.Typer(
    no_args_is_help=True, help="Load, export or migrate a store's data, and export or erase conversations."
)

StoreOption = Annotated[
    str, typer.Option(envvar="CHARTER_STORE", metavar="PATH|URL", help="An SQLite file or a PostgreSQL URL.")
]
OutOption = Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")]
CustomerOption = Annotated[str | None, typer.Option(metavar="ID", help="Their id, as the session holds it.")]
ByOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The session variable that holds it, if there are several.")
]
ConversationOption = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="A conversation, by its id. Repeat it for several.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and change nothing.")]


@command.command()
def load(
    target: TargetArgument,
    store: StoreOption,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR|FILE", help="JSON, CSV or Excel files, or a single one.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Load this collection, and keep the others.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Add and change the records that are given, and keep the others.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Discard what is there.")] = False,
) -> None:
    """Check data files against the spec, and put them in the store: all of it, or nothing."""
    domain = resolve(target).domain
    if update and replace:
        raise InputError("give either --update or --replace")
    if data is None and (update or replace) and not only:
        raise InputError(f"say which data to load with --data DIR (the samples are in {domain.data_folder})")
    for name in only or ():
        if name not in domain.spec.data:
            hint = suggest(name, domain.spec.data) or "leave it out"
            raise InputError(f"--only {name}: the spec has no such data; {hint}")
    files = _files(domain.spec, data, only or []) if data else {}
    starts = domain.starts(files if data else None)
    if not (only or update or (data and data.is_file())):
        feeds = domain.feeds(data)
        with Database(store) as database:
            counts = database.load(starts, feeds, replace=replace)
    else:
        some = _some(domain, data, files, only or [], update=update)
        with Database(store, create=not (update or replace)) as database:
            if update or replace or database.is_filled():
                _require_data(database)
                counts = database.amend(starts, some.values(), update=update, replace=replace)
            else:
                counts = database.load(starts, feeds_of(domain.spec, some))
    for name, count in counts.items():
        tally = ", ".join(f"{number:,} {word}" for word, number in sorted(count.items()))
        print(f"{name}: {tally or '0 loaded'}")


@command.command()
def export(store: StoreOption, out: OutOption) -> None:
    """Write the store's data as a folder that `load` and `--data` read."""
    _require_empty(out)
    with Database(store, create=False) as database:
        for path in database.export_to(out):
            print(path)


@command.command()
def migrate(
    target: TargetArgument,
    store: StoreOption,
    dry_run: DryRunOption = False,
    data: DataOption = None,
) -> None:
    """Carry the store's data over to a changed spec, as its `changes` block says: all of it, or nothing."""
    domain = resolve(target).domain
    with Database(store, create=False) as database:
        _require_data(database)
        steps = database.migrate(domain.starts(data), dry_run=dry_run)
    print("\n  ".join(["The plan:", *steps]) if steps else "No stored value needs to change.")
    print(
        "This was a dry run, so nothing was changed."
        if dry_run
        else f"{database.name} now follows {domain.path}"
    )


@command.command("export-conversations")
def export_conversations(
    target: TargetArgument,
    store: StoreOption,
    out: OutOption,
    customer: CustomerOption = None,
    by: ByOption = None,
    conversation: ConversationOption = None,
) -> None:
    """Write a customer's conversations as traces, one file each."""
    spec = resolve(target).domain.spec
    _require_empty(out)
    with Database(store, create=False) as database:
        ids = select(spec, database.personal, customer, by, conversation or [])
        traces = list(map(database.conversations.trace, ids))
    for trace in traces:
        trace.save(out / f"{trace.id}.jsonl")
    print(f"Exported {_conversations(len(traces))}" + (f" to {out}." if traces else f".\n{_NOBODY}"))


@command.command()
def erase(
    target: TargetArgument,
    store: StoreOption,
    customer: CustomerOption = None,
    by: ByOption = None,
    conversation: ConversationOption = None,
    dry_run: DryRunOption = False,
) -> None:
    """Erase a customer's conversations for good. The business data stays."""
    spec = resolve(target).domain.spec
    with Database(store, create=False) as database:
        ids = select(spec, database.personal, customer, by, conversation or [])
        erasure = database.personal.erase(ids, dry_run=dry_run)
    _report(erasure, dry_run)
    if not ids:
        print(_NOBODY)
    if erasure.kept_unsettled:
        raise typer.Exit(1)


@command.command()
def expire(
    store: StoreOption,
    retention_days: Annotated[
        int, typer.Option(min=1, max=36_500, help="How long after its last event a conversation is kept.")
    ],
    even_waiting: Annotated[
        bool, typer.Option("--even-waiting", help="Erase those that wait for an operator too.")
    ] = False,
    dry_run: DryRunOption = False,
) -> None:
    """Erase the conversations that are past their retention time."""
    with Database(store, create=False) as database:
        personal = database.personal
        _report(
            personal.expire(timedelta(retention_days), even_waiting=even_waiting, dry_run=dry_run), dry_run
        )
        if not dry_run:
            personal.drop_lapsed_values()
            personal.scrub()


def _report(erasure: Erasure, dry_run: bool) -> None:
    print(f"{'Would erase' if dry_run else 'Erased'} {_conversations(erasure.erased)}.")
    for heading, ids in (
        ("Among them, waiting for an operator:", erasure.were_waiting),
        ("Kept, since they wait for an operator:", erasure.kept_waiting),
        ("Kept until an operator has settled their writes to a service:", erasure.kept_unsettled),
    ):
        if ids:
            print("\n  ".join([heading, *ids]))


def _conversations(count: int) -> str:
    return f"{count:,} conversation{'s' * (count != 1)}"


def _require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: this exists and is not an empty folder; give --out another name")


def _files(spec: Spec, data: Path, only: list[str]) -> dict[str, DataFile]:
    if not data.exists():
        raise InputError(f"{data}: there is no such file or folder")
    if data.is_file() and len(only) == 1:
        return {only[0]: DataFile(spec, only[0], data)}
    files = {name: file for name in only or spec.data if (file := find(spec, name, data))}
    if missing := [name for name in only if name not in files]:
        raise InputError(f"{data}: it has no file or tab for `{missing[0]}`")
    if data.is_file() and not files:
        raise InputError(f"{data}: it is not named after a collection; say which it holds with --only NAME")
    if spec.data and not files:
        raise InputError(f"{data}: it holds none of the spec's data files ({', '.join(spec.data)})")
    used = {file.path for file in files.values()}
    for path in () if only else data_files(data):
        if path not in used:
            print(f"{path.stem}: left out, since the spec declares no such data")
    return files


def _some(
    domain: Domain, data: Path | None, files: dict[str, DataFile], only: list[str], *, update: bool
) -> dict[str, Feed]:
    spec, folder = domain.spec, data or domain.data_folder
    for name in only or files:
        if update and isinstance(t.required(spec.data[name].type), t.ListOf):
            raise InputError(f"`{name}` is a list, and has no keys to update by; use --only {name} --replace")
    if folder.is_dir():
        return backups.read(spec, folder, only or files)
    return {name: files[name].feed() if files else starting_feed(spec, name) for name in only or files}


def _require_data(database: Database) -> None:
    if not database.is_filled():
        raise InputError(f"{database.name}: it holds no data yet; use `charter data load`")
