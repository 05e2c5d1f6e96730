"""Types, collections and a service, drafted from a database's tables. No row is read."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from charter.authoring.init import names
from charter.authoring.init.draft import (
    ANYTHING,
    BOOL,
    INT,
    TEXT,
    FieldDraft,
    ServiceDraft,
    Shape,
    SpecDraft,
    ToolDraft,
    decimal,
    one_of,
    quoted,
)
from charter.authoring.init.tools import Wanted
from charter.base.errors import InputError
from charter.services.sql import engine_for

# isort: split
import sqlalchemy as sa  # After the import that says which extra to install.

_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class _Source:
    table: sa.Table
    collection: str
    key: sa.Column[Any]
    is_view: bool


def add_database(draft: SpecDraft, address: str, wanted: Wanted) -> None:
    """Its address stays out of the spec."""
    sources: dict[str, _Source] = {}
    for table, is_view in _reflected(address):
        name = names.snake_case(table.name, "records")
        if not wanted(name) or table.name.startswith("charter_"):
            continue
        if (key := _key_of(table)) is None or "." in table.name:
            draft.note(
                f"`{table.name}` is left out: it needs one column that is its key, and no dot in its name"
            )
            continue
        taken = {*draft.data, *(each.collection for each in sources.values())}
        name = names.unused(f"{name}_records" if names.is_keyword(name) else name, taken)
        sources[table.name] = _Source(table, name, key, is_view)
    if sources:
        service = names.unused("db", draft.services)
        lines = [
            f"sql at {service.upper()}_URL",
            *(_add_table(draft, each, sources) for each in sources.values()),
        ]
        draft.services[service] = ServiceDraft(service, "The database that these tables are in.", lines)
        draft.note("no row of the database is copied; put made-up ones in data/ for examples and tests")


def _reflected(address: str) -> list[tuple[sa.Table, bool]]:
    """Each table and view of the default schema, and whether it is a view."""
    engine, metadata = engine_for(address, "--from", _PATIENCE_SECONDS), sa.MetaData()
    try:
        with (
            engine.connect() as connection,
            warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning),
        ):
            metadata.reflect(connection, views=True, resolve_fks=False)
            tables = sa.inspect(connection).get_table_names()
    except sa.exc.SQLAlchemyError as error:
        # The error's own text, like the address, may hold a secret.
        raise InputError(
            f"the database did not list its tables ({type(error).__name__}); check its address"
        ) from None
    finally:
        engine.dispose()
    return [(table, name not in tables) for name, table in sorted(metadata.tables.items())]


def _key_of(table: sa.Table) -> sa.Column[Any] | None:
    uniques = [each for each in table.constraints if isinstance(each, sa.UniqueConstraint)]
    singles = sorted(
        (each for each in uniques if len(each.columns) == 1), key=lambda each: each.columns[0].name
    )
    if len(table.primary_key.columns) == 1:
        return table.primary_key.columns[0]
    if singles:
        return singles[0].columns[0]
    own = ("id", f"{names.singular(table.name.lower())}_id")
    return (
        None
        if table.primary_key
        else next((each for each in table.columns if each.name.lower() in own), None)
    )


def _add_table(draft: SpecDraft, source: _Source, sources: Mapping[str, _Source]) -> str:
    """Returns its line of the service."""
    name, one = source.collection, names.singular(source.collection)
    fields = list(_fields(draft, source, sources))
    draft.data[name] = draft.record(one, fields).within("map of"), {}
    input = names.unused(f"{one}_id", {*draft.data, *(each.collection for each in sources.values())})
    inputs = [FieldDraft(input, input, Shape(f"key of {name}"))]
    draft.add_tool(
        ToolDraft(f"get_{one}", f"Show one {one.replace('_', ' ')}.", inputs, returns=f"{name}[{input}]")
    )
    [key] = [each.name for each in fields if each.original == source.key.name]
    columns = ", ".join(
        f"{each.name}: {quoted(each.original)}" for each in fields if each.name != each.original
    )
    kind = "view" if source.is_view else "table"
    return f"look up {name} by {key} with {kind} {quoted(source.table.name)}" + f" {{{columns}}}" * bool(
        columns
    )


def _fields(draft: SpecDraft, source: _Source, sources: Mapping[str, _Source]) -> Iterator[FieldDraft]:
    # The key's field also names a value, so it cannot be `today`, say, or be called like a collection.
    reserved = {source.key.name} & {
        *names.NOT_FOR_VALUES,
        *draft.data,
        *(e.collection for e in sources.values()),
    }
    renamed = names.renamed((each.name for each in source.table.columns), reserved)
    # A record's id is its first text.
    for column in sorted(source.table.columns, key=lambda each: each is not source.key):
        if column is source.key:
            shape: Shape | None = TEXT
        elif shape := _reference(column, sources) or _shape(column.type, column.name):
            shape = shape.within("optional") if column.nullable else shape
        if shape:
            yield FieldDraft(renamed[column.name], column.name, shape, column.comment or "")
        else:
            draft.note(f"`{source.table.name}.{column.name}` is left out, since a spec has no type for it")


def _reference(column: sa.Column[Any], sources: Mapping[str, _Source]) -> Shape | None:
    for each in column.foreign_keys:
        table, _, key = each.target_fullname.rpartition(".")
        if table in sources and sources[table].key.name == key:
            return Shape(f"key of {sources[table].collection}")
    return None


def _shape(type: sa.types.TypeEngine[Any], name: str) -> Shape | None:
    match type:
        case sa.Enum(enums=[_, *_] as values):
            return one_of(values)
        case sa.Boolean():
            return BOOL
        case sa.Integer():
            return INT
        case sa.Numeric() | sa.Float():
            return decimal(name)
        case sa.DateTime():
            return Shape("datetime")
        case sa.Date():
            return Shape("date")
        case sa.String() | sa.Uuid() | sa.Time():
            return TEXT
        case sa.ARRAY(item_type=item) if isinstance(item, sa.String | sa.Integer | sa.Numeric | sa.Boolean):
            return (_shape(item, name) or ANYTHING).within("list of")
        case sa.JSON() | sa.types.NullType():
            return ANYTHING
    return None
