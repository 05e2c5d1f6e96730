"""`charter task`: a served conversation becomes a regression task."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from charter.base import bundled, exactjson
from charter.base.errors import InputError
from charter.base.text import printable
from charter.cli.options import DataOption, TargetArgument
from charter.cli.stores import STORE_VARIABLE, domain_for
from charter.evaluation import own_tasks
from charter.evaluation.tasks import ExpectedCall
from charter.evaluation.tasks.writing import append_task
from charter.stores.history import History
from charter.study.regression import Ending, Wanted, draft_task
from charter.targets import resolve


def command(
    target: TargetArgument,
    conversation: Annotated[str, typer.Argument(help="Its id, or the start of that.", show_default=False)],
    store: Annotated[
        str, typer.Option(envvar=STORE_VARIABLE, metavar="PATH|URL", help="The store that served it.")
    ],
    tasks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The file to add to; by default the spec's own.")
    ] = None,
    id: Annotated[str | None, typer.Option(help="The task's name.")] = None,
    split: Annotated[str | None, typer.Option(help="The set to put it in, such as development.")] = None,
    expect: Annotated[
        Ending, typer.Option(help="What the customer asked for, what happened, no change, or a handoff.")
    ] = Ending.ASKED,
    call: Annotated[
        list[str] | None, typer.Option(metavar="'TOOL {JSON}'", help="A call that should have been made.")
    ] = None,
    output: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Something that the agent should have said.")
    ] = None,
    data: DataOption = None,
) -> None:
    """Add a served conversation to a file of tasks, with its personal values replaced."""
    domain = resolve(target).domain
    if tasks is None and domain.path in bundled.domain_paths().values():
        raise InputError(f"{target} is bundled with Charter, so name a file of your own with --tasks")
    wanted = Wanted(expect, [*map(_call, call or ())], output or [])
    with History(store) as history:
        stored = history.conversation(conversation)
        domain_for(history, stored, domain)
        draft = draft_task(domain, history, stored, id or f"served-{stored.trace.id[:8]}", wanted, data)
    path = tasks or own_tasks(domain)
    written = append_task(path, replace(draft.task, split=split))
    lines = [
        *written.splitlines(),
        "",
        *draft.notes,
        f"Added {draft.task.id} to {path}, with {draft.replaced} personal values replaced.",
        "Read the customer's words before you commit it: a name that is in no record may not be recognised.",
    ]
    print("\n".join(map(printable, lines)))


def _call(text: str) -> ExpectedCall:
    tool, _, inputs = text.strip().partition(" ")
    try:
        arguments = exactjson.loads(inputs or "{}")
    except ValueError:
        arguments = None
    if not (tool.isidentifier() and isinstance(arguments, dict)):
        raise InputError(
            """write --call as a tool and its inputs in JSON, like 'cancel {"order_id": "B-1"}'"""
        )
    return ExpectedCall(tool, arguments)
