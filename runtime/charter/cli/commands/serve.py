"""`charter serve`: a domain's agent and gate over HTTP."""

from datetime import timedelta
from typing import Annotated

import typer

from charter.base.errors import InputError
from charter.cli.live import DemoOption, check_clock, check_samples
from charter.cli.options import DataOption, NowOption, TargetArgument
from charter.policy import Mode
from charter.policy.loader import with_model
from charter.serving.access import LOOPBACK, TOKEN_VARIABLE, Access, is_loopback, read_token
from charter.serving.limits import Limits
from charter.serving.listening import address_of, listen
from charter.serving.settings import OPERATOR_VARIABLE, Settings, new_token
from charter.targets import resolve


def command(
    target: TargetArgument,
    host: Annotated[str, typer.Option(help=f"Any address but loopback needs {TOKEN_VARIABLE}.")] = LOOPBACK,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8080,
    store: Annotated[
        str | None,
        typer.Option(
            envvar="CHARTER_STORE",
            metavar="PATH|URL",
            help="An SQLite file or a PostgreSQL URL; by default DOMAIN.sqlite here.",
        ),
    ] = None,
    data: DataOption = None,
    now: NowOption = None,
    demo: DemoOption = False,
    model: Annotated[str | None, typer.Option(help="The model, in place of the policy's.")] = None,
    base_url: Annotated[str | None, typer.Option(help="An OpenAI-compatible server that runs it.")] = None,
    mode: Annotated[Mode | None, typer.Option(help="How the model calls tools.")] = None,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes that share the port.")] = 1,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="NAME=NUMBER", help="Change a limit, such as messages=50.")
    ] = None,
    retention_days: Annotated[
        int | None,
        typer.Option(min=1, max=36_500, help="Erase conversations that are idle this long."),
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log each request.")] = False,
) -> None:
    """Serve the agent, with its pages and HTTP APIs. The spec's services are used for real."""
    access, operator_token = Access.from_environment(host), read_token(OPERATOR_VARIABLE)
    try:
        from charter.serving import server
    except ModuleNotFoundError:
        raise InputError("serving needs an extra: pip install 'charter-agents[serve]'") from None
    found = resolve(target)
    check_clock(found.domain, now, demo=demo)
    policy = with_model(found.policy, name=model, base_url=base_url, mode=mode)
    settings = Settings(
        store=store or f"{found.domain.name}.sqlite",
        data=data,
        now=now,
        access=access,
        operator_token=operator_token or new_token(),
        limits=Limits.parse(limit or []),
        retention=timedelta(retention_days) if retention_days else None,
    )
    with listen(host, port) as listener:
        check_samples(found.domain, settings.store, data, exposed=not is_loopback(host))
        server.check(found.domain, policy, settings, workers)
        url = address_of(listener)
        lines = [
            f"Serving {found.domain.name} at {url}",
            f"  chat       {url}/" + (" (with a conversation's link)" if access.token else ""),
            f"  operators  {url}/operator" + ("" if operator_token else f"#{settings.operator_token}"),
            f"  OpenAPI    {url}/openapi.json",
        ]
        print("\n".join(lines), flush=True)
        server.run(found.domain, policy, settings, listener, workers, verbose)
