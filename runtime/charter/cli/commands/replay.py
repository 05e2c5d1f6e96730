from dataclasses import asdict
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from charter.base import exactjson
from charter.cli.options import DataOption, JsonOption, NowOption, TargetArgument
from charter.cli.stores import Printer, SinceOption, StoredPeriod, StoreOption, UntilOption, select
from charter.domain import Domain
from charter.replay import replay, report
from charter.replay.departures import departures
from charter.replay.outlook import ChangeImpact, describe
from charter.targets import resolve
from charter.trace.recordings import read_recordings


def command(
    target: TargetArgument,
    traces: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TRACES...",
            help="Files or folders of Charter traces, τ-bench results, τ² simulations or OpenAI messages.",
        ),
    ] = None,
    store: StoreOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    data: DataOption = None,
    now: NowOption = None,
    as_json: JsonOption = False,
) -> None:
    """Re-run recorded conversations, and show what the rules would have stopped or now allow."""
    domain = resolve(target).domain
    if selection := select(traces, store, since, until, data=data, now=now):
        raise typer.Exit(_replay_store(domain, selection, Printer(as_json)))
    dataset = domain.dataset(data)
    recordings = [recording for path in traces or () for recording in read_recordings(path)]
    console = Console(stderr=True)
    progress = track(
        recordings, "Replaying", console=console, transient=True, disable=not console.is_terminal
    )
    replays = [replay(domain, recording, dataset, now) for recording in progress]
    print(
        exactjson.dumps(report.to_json(replays), indent=2)
        if as_json
        else report.to_text(replays, domain.spec)
    )
    raise typer.Exit(1 if any(each.has_findings for each in replays) else 0)


def _replay_store(domain: Domain, selection: StoredPeriod, printer: Printer) -> int:
    outlook = ChangeImpact()
    with selection.open(domain, "Replaying", with_reads=True) as served:
        for stored in served.conversations:
            outlook.add(found := departures(domain, stored))
            if found:
                values = {
                    "source": stored.trace.id,
                    "began": stored.began,
                    "departures": [*map(asdict, found)],
                }
                printer.conversation(values, describe(stored, found))
    printer.summary(outlook.to_json(), outlook.lines())
    return int(outlook.same < outlook.conversations)
