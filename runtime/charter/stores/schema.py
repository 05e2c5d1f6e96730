"""The tables, and the steps that bring an older database up to date."""

from charter.base import exactjson
from charter.base.errors import InputError
from charter.stores import identities
from charter.stores.sql import Connection, SqlEngine

# A database's version is the number of steps that it has had. Add steps; never edit one that is released.
MIGRATIONS = [
    """
    CREATE TABLE charter_collections (name TEXT PRIMARY KEY, is_map INTEGER NOT NULL);
    CREATE TABLE charter_entries (
        collection TEXT NOT NULL, key TEXT NOT NULL, position BIGINT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (collection, key)
    );
    CREATE INDEX charter_entries_in_order ON charter_entries (collection, position);
    CREATE TABLE charter_indexes (
        collection TEXT NOT NULL, field TEXT NOT NULL, PRIMARY KEY (collection, field)
    );
    CREATE TABLE charter_terms (term TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (term, key));
    CREATE TABLE charter_conversations (
        id TEXT PRIMARY KEY, header TEXT NOT NULL,
        state TEXT NOT NULL, reason TEXT NOT NULL, since TEXT NOT NULL
    );
    CREATE INDEX charter_conversations_by_state ON charter_conversations (state, since);
    CREATE TABLE charter_steps (
        conversation TEXT NOT NULL, position INTEGER NOT NULL, events TEXT NOT NULL,
        PRIMARY KEY (conversation, position)
    );
    CREATE TABLE charter_tags (
        conversation TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (conversation, name)
    );
    CREATE INDEX charter_tags_by_value ON charter_tags (name, value)
    """,
    """
    CREATE TABLE charter_layouts (name TEXT PRIMARY KEY, layout TEXT NOT NULL);
    ALTER TABLE charter_steps ADD COLUMN reads TEXT NOT NULL DEFAULT '';
    ALTER TABLE charter_conversations ADD COLUMN began TEXT NOT NULL DEFAULT '';
    UPDATE charter_conversations SET began = since;
    CREATE INDEX charter_conversations_by_start ON charter_conversations (began, id);
    ALTER TABLE charter_steps ADD COLUMN made TEXT NOT NULL DEFAULT '';
    CREATE TABLE charter_identities (
        name TEXT NOT NULL, value TEXT NOT NULL, conversation TEXT NOT NULL,
        PRIMARY KEY (name, value, conversation)
    );
    CREATE INDEX charter_identities_by_conversation ON charter_identities (conversation)
    """,
]
_FILLINGS = {2: identities.index_all}
"""By version, what follows its statements."""


def migrate(engine: SqlEngine, *, create: bool = True) -> None:
    """All the missing steps are taken or none, and by one worker only."""
    with engine.writing() as connection:
        connection.execute(
            "CREATE TABLE IF NOT EXISTS charter_settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)"
        )
        version = int(setting(connection, "version") or 0)
        if not (version or create):
            raise InputError(f"{engine.name}: this is not a Charter store")
        if version > len(MIGRATIONS):
            raise InputError(f"{engine.name}: the schema has version {version}; upgrade Charter to use it")
        for number, step in enumerate(MIGRATIONS[version:], version + 1):
            for statement in step.split(";"):
                connection.execute(statement)
            if number in _FILLINGS:
                _FILLINGS[number](connection)
            set_setting(connection, "version", str(number))


def setting(connection: Connection, name: str) -> str | None:
    rows = connection.query("SELECT value FROM charter_settings WHERE name = ?", name)
    return rows[0][0] if rows else None


def set_setting(connection: Connection, name: str, value: str) -> None:
    connection.execute(
        "INSERT INTO charter_settings VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        name,
        value,
    )


def escaped(text: str) -> str:
    """Text as JSON writes it between its quotes, since PostgreSQL cannot hold every character."""
    is_plain = text.isprintable() and '"' not in text and "\\" not in text
    return text if is_plain else exactjson.dumps(text)[1:-1]


def unescaped(stored: str) -> str:
    text: str = exactjson.loads(f'"{stored}"') if "\\" in stored else stored
    return text
