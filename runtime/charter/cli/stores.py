"""How the commands that read conversations name a store and a period, and print what they find in it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from charter.base import exactjson
from charter.base.bundled import domain_paths
from charter.base.errors import InputError
from charter.base.text import printable
from charter.cli.progress import progress
from charter.domain import Domain, load
from charter.stores.history import History, Period, StoredConversation, names_a_store

STORE_VARIABLE = "CHARTER_STORE"

StoreOption = Annotated[
    str | None,
    typer.Option(
        metavar="PATH|URL", help=f"A served store to read. With no source, {STORE_VARIABLE} names it."
    ),
]
SinceOption = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only stored conversations that began then or later (UTC).")
]
UntilOption = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only those that began by the end of that day.")
]


@dataclass(frozen=True)
class StoredPeriod:
    """The conversations of one store in one period."""

    location: str
    period: Period

    @contextmanager
    def open(self, domain: Domain | None, activity: str, *, with_reads: bool = False) -> Iterator["Served"]:
        """Without `domain`, the conversations must be of a bundled one."""
        with History(self.location) as history:
            first = next(history.conversations(self.period), None)
            if first is None:
                within = " in this period" if self.period != Period() else ""
                raise InputError(f"{history.name}: it holds no conversation{within}")
            domain = domain_for(history, first, domain)
            with progress(activity, history.count(self.period)) as advance:

                def conversations() -> Iterator[StoredConversation]:
                    for each in history.conversations(self.period, with_reads=with_reads):
                        yield each
                        advance()

                yield Served(history.name, domain, conversations())


@dataclass(frozen=True)
class Served:
    name: str
    """The store's, which holds no password."""
    domain: Domain
    conversations: Iterator[StoredConversation]


def select(
    sources: Sequence[str] | None, store: str | None, since: str | None, until: str | None, **others: object
) -> StoredPeriod | None:
    """None if the sources are files. `others` are the options, by name, that only files can have."""
    given = [
        *(sources or ()),
        *filter(None, [store or (None if sources else os.environ.get(STORE_VARIABLE))]),
    ]
    if not given:
        raise InputError("give the files to read, or a store with --store")
    if sources and not store and not any(map(names_a_store, sources)):
        if since or until:
            raise InputError("--since and --until choose among the conversations of a store, not among files")
        return None
    if given[1:]:
        raise InputError("a store is read by itself; give no other source with it")
    for name, value in others.items():
        if value:
            raise InputError(f"--{name.replace('_', '-')} is for files; a store knows its own data and clock")
    return StoredPeriod(given[0], Period.of(since, until))


def domain_for(history: History, stored: StoredConversation, given: Domain | None) -> Domain:
    name = stored.trace.domain
    if given and given.name != name:
        raise InputError(f"{history.name}: its conversations are of the domain `{name}`, not `{given.name}`")
    if not (given or name in domain_paths()):
        raise InputError(f"{history.name}: give the spec of the domain `{name}` with --domain")
    return given or load(name)


class Printer:
    """Prints each conversation's findings as they come, so that none has to be kept."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._opening = '{"conversations": ['
        self.printed = 0

    def conversation(self, values: Any, lines: Iterable[str]) -> None:
        if self._as_json:
            print(f"{',' if self.printed else self._opening}\n{exactjson.dumps(values)}", end="")
        else:
            print(*map(printable, lines), sep="\n", end="\n\n")
        self.printed += 1

    def summary(self, values: Any, lines: Iterable[str]) -> None:
        if self._as_json:
            print(f'{"" if self.printed else self._opening}\n], "summary": {exactjson.dumps(values)}}}')
        else:
            print(*map(printable, lines), sep="\n")
