"""`charter diagnose`: why each failed conversation failed."""

import asyncio
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from charter.base import exactjson
from charter.base.bundled import domain_paths
from charter.base.errors import InputError
from charter.cli.options import DataOption, JsonOption, NowOption
from charter.cli.progress import progress
from charter.cli.roles import model_named
from charter.cli.stores import Printer, SinceOption, StoredPeriod, StoreOption, UntilOption, select
from charter.domain import Domain, load
from charter.evaluation import is_run, read_run
from charter.models.pool import ModelPool
from charter.policy import ModelConfig, Policy
from charter.policy.loader import with_model
from charter.stores.history import PAGE_SIZE
from charter.study.audit.belonging import check_belonging
from charter.study.diagnosis import (
    Batch,
    Diagnosis,
    FailureJudge,
    batch_of_recordings,
    batch_of_run,
    diagnose,
    report,
)
from charter.study.diagnosis.served import Tally, case_of
from charter.targets import resolve
from charter.trace.recordings import read_recordings


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="RUN...", help="Folders of runs, or τ-bench results and τ² simulations."),
    ] = None,
    store: StoreOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    domain: Annotated[
        str | None, typer.Option(metavar="TARGET", help="The domain of recordings. A run knows its own.")
    ] = None,
    data: DataOption = None,
    now: NowOption = None,
    judge: Annotated[
        list[str] | None,
        typer.Option(help="A policy file or a model's name. Repeat it to compare judges; the first decides."),
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="The server of judges that are given by name.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="Failures being judged at once.")] = 8,
    cache: Annotated[Path, typer.Option(metavar="DIR", help="Keeps the judges' answers.")] = Path(
        "runs/.judged"
    ),
    as_json: JsonOption = False,
) -> None:
    """Name the class, step and reason of each failure, and the modules that would treat it."""
    judges = [model_named(name, with_model(Policy(), base_url=base_url)) for name in judge or ()]
    given = resolve(domain).domain if domain else None
    if selection := select(sources, store, since, until, data=data, now=now):
        asyncio.run(_diagnose_store(given, selection, judges, concurrency, cache, Printer(as_json)))
        return
    runs = [*map(Path, sources or ())]
    batches = [_batch(path, given, data, now) for path in runs]
    diagnoses = asyncio.run(_diagnose_all(batches, judges, concurrency, cache))
    if as_json:
        print(exactjson.dumps({"diagnoses": [each.to_json() for each in diagnoses]}, indent=2))
    else:
        print("\n\n".join(map(report.to_text, diagnoses)))
    for path, diagnosis in zip(runs, diagnoses, strict=True):
        if is_run(path):
            diagnosis.save(path)


def _batch(path: Path, domain: Domain | None, data: Path | None, now: str | None) -> Batch:
    if not is_run(path):
        recordings = read_recordings(path)
        domain = domain or _bundled(path, recordings[0].trace.domain)
        check_belonging(domain.spec, path, (each.trace for each in recordings))
        return batch_of_recordings(domain, path, recordings, data, now)
    if now:
        raise InputError(f"{path}: a run has its own clock; --now is for recordings")
    run = read_run(path)
    spec = Path(run.plan.spec)
    domain = domain or (load(spec) if spec.is_file() else _bundled(path, run.plan.domain))
    check_belonging(domain.spec, path, (trial.trace for trial in run.trials))
    if domain.hash != run.plan.spec_hash:
        print(
            f"warning: {path}: the spec has changed since this run; its present rules are used",
            file=sys.stderr,
        )
    return batch_of_run(domain, run, data)


def _bundled(path: Path, name: str) -> Domain:
    if name not in domain_paths():
        raise InputError(f"{path}: say which domain these conversations belong to, with --domain")
    return load(name)


async def _diagnose_all(
    batches: Sequence[Batch], configs: Sequence[ModelConfig], concurrency: int, cache: Path
) -> list[Diagnosis]:
    async with ModelPool() as models:
        judges = [FailureJudge(models.get(config), config, cache) for config in configs]
        with progress("Diagnosing", sum(len(batch.cases) for batch in batches)) as advance:
            return [
                await diagnose(batch, judges, concurrency=concurrency, advance=advance) for batch in batches
            ]


async def _diagnose_store(
    domain: Domain | None,
    selection: StoredPeriod,
    configs: Sequence[ModelConfig],
    concurrency: int,
    cache: Path,
    printer: Printer,
) -> None:
    tally = Tally()
    async with ModelPool() as models:
        judges = [FailureJudge(models.get(config), config, cache) for config in configs]
        with selection.open(domain, "Diagnosing") as served:
            while page := {each.trace.id: each for each in islice(served.conversations, PAGE_SIZE)}:
                cases = [case for each in page.values() if (case := case_of(served.domain.spec, each.trace))]
                batch = Batch(served.name, served.domain, len(page), cases)
                tally.conversations += len(page)
                for failure in (await diagnose(batch, judges, concurrency=concurrency)).failures:
                    tally.add(failure)
                    lines = report.explanation(page[failure.source].title, failure)
                    printer.conversation(failure.to_json(), lines)
    votes = dict(tally.votes.most_common())
    heading = f"{served.name}: {printer.printed} of {tally.conversations} conversations show signs of trouble"
    printer.summary(vars(tally) | {"votes": votes}, [heading, *report.distribution(tally.causes, votes)])
