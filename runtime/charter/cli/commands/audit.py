import asyncio
import dataclasses
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from charter.audit.model import open_tier
from charter.audit.settings import AuditorConfig
from charter.base import exactjson
from charter.base.errors import InputError
from charter.cli.options import DataOption, JsonOption, NowOption, TargetArgument
from charter.cli.progress import progress
from charter.cli.stores import Printer, SinceOption, StoredPeriod, StoreOption, UntilOption, select
from charter.domain import Domain
from charter.models.pool import ModelPool
from charter.stores.history import PAGE_SIZE
from charter.study.audit import report
from charter.study.audit.case import AuditCase
from charter.study.audit.foreign import held_out_ids
from charter.study.audit.reading import read_cases
from charter.study.audit.runner import Audit, audit_all
from charter.study.audit.served import AlarmCounts, stored_case
from charter.targets import resolve


def command(
    target: TargetArgument,
    traces: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TRACES...",
            help="Files or folders of Charter traces or runs, τ-bench recordings, Who&When or AFTraj.",
        ),
    ] = None,
    store: StoreOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    data: DataOption = None,
    now: NowOption = None,
    checkpoint: Annotated[
        str | None, typer.Option(help="The auditing model, in place of the policy's.")
    ] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Only the test split of AFTraj folders.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Audit recorded runs prefix by prefix, and score the alarms."""
    resolved = resolve(target)
    domain, policy = resolved.domain, resolved.policy
    if checkpoint:
        name = str(Path(checkpoint).resolve()) if Path(checkpoint, "config.json").is_file() else checkpoint
        policy = dataclasses.replace(policy, auditor={**(policy.auditor or {}), "checkpoint": name})
    config, cases = AuditorConfig.of(policy), list[AuditCase]()
    if selection := select(traces, store, since, until, data=data, now=now, held_out=held_out):
        raise typer.Exit(asyncio.run(_audit_store(domain, selection, config, Printer(as_json))))
    for path in map(Path, traces or ()):
        ids = held_out_ids(path) if held_out else None
        found = [case for case in read_cases(domain, path, data, now) if ids is None or case.task_id in ids]
        if not found:
            raise InputError(f"{path}: no run is in the test split, so --held-out leaves nothing to audit")
        cases += found
    audits = asyncio.run(_audit(domain, cases, config))
    print(exactjson.dumps(report.to_json(audits), indent=2) if as_json else report.to_text(audits))
    if unplayable := sum(each.playback.unplayable for each in audits):
        _warn(
            f"{unplayable} recorded calls fail here, so rules were not checked on them; see TARGET and --data"
        )
    if config.checkpoint is None and not all(case.setting for case in cases):
        _warn("with no auditing model, runs of other systems are checked for loops only; see --checkpoint")
    raise typer.Exit(1 if any(each.alarm or each.no_verdict for each in audits) else 0)


async def _audit(domain: Domain, cases: Sequence[AuditCase], config: AuditorConfig) -> list[Audit]:
    async with ModelPool() as models, open_tier(config, models) as tier:
        with progress("Auditing", len(cases)) as advance:
            return await audit_all(domain, cases, tier, advance)


async def _audit_store(
    domain: Domain, selection: StoredPeriod, config: AuditorConfig, printer: Printer
) -> int:
    counts = AlarmCounts()
    async with ModelPool() as models, open_tier(config, models) as tier:
        with selection.open(domain, "Auditing", with_reads=True) as served:
            while page := list(islice(served.conversations, PAGE_SIZE)):
                for audit in await audit_all(domain, [stored_case(domain, each) for each in page], tier):
                    counts.add(audit)
                    unchecked = audit.playback.unplayable
                    if audit.alarm or audit.no_verdict or unchecked:
                        note = (
                            f"  calls not checked, as they fail now or their data was not kept: {unchecked}"
                        )
                        values = report.conversation(audit) | {"unchecked": unchecked}
                        printer.conversation(values, [*report.findings(audit), *[note] * bool(unchecked)])
    printer.summary(vars(counts), counts.lines())
    return int(bool(printer.printed))


def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)
