"""`charter revoke`: end customers' tokens before they expire."""

from typing import Annotated

import typer

from charter.base.errors import InputError
from charter.cli.commands.data import StoreOption
from charter.serving import tokens
from charter.stores.database import Database


def command(
    conversations: Annotated[
        list[str], typer.Argument(metavar="ID...", help="A conversation's id, or the token itself.")
    ],
    store: StoreOption,
) -> None:
    """Revoke the tokens of served conversations. Running servers refuse them from the next request on."""
    ids = list(dict.fromkeys(tokens.conversation_of(each) or each for each in conversations))
    with Database(store, create=False) as database:
        unknown = [id for id in ids if not tokens.revoke(database.conversations, id)]
    print(f"Tokens revoked: {len(ids) - len(unknown)}")
    if unknown:
        raise InputError(f"no served conversation has the id {', '.join(repr(id[:40]) for id in unknown)}")
