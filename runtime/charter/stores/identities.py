"""An index from who a conversation was with to the conversation, so that finding them reads no trace."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from charter.base import exactjson
from charter.stores.sql import Connection

_BATCH_SIZE = 1_000


def identities_in(variables: Iterable[Mapping[str, Any]]) -> set[tuple[str, str]]:
    """Any session variable that holds a text or a whole number may be the one that names the customer."""
    return {
        (name, digest(value))
        for each in variables
        for name, value in each.items()
        if type(value) in (str, int)
    }


def digest(value: str | int) -> str:
    return hashlib.sha256(exactjson.dumps(str(value)).encode()).hexdigest()[:32]


def index(connection: Connection, stored_id: str, identities: Iterable[tuple[str, str]]) -> None:
    for name, value in identities:
        sql = "INSERT INTO charter_identities VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        connection.execute(sql, name, value, stored_id)


def index_all(connection: Connection) -> None:
    """For a database that was written without the index."""
    sql, last = "SELECT id, header FROM charter_conversations WHERE id > ? ORDER BY id LIMIT ?", ""
    while rows := connection.query(sql, last, _BATCH_SIZE):
        for last, header in rows:
            steps = connection.query("SELECT events FROM charter_steps WHERE conversation = ?", last)
            changes = [event.get("variables", {}) for (step,) in steps for event in exactjson.loads(step)]
            index(connection, last, identities_in([exactjson.loads(header).get("verified", {}), *changes]))
