"""The statements that read and write one collection's table. Every value in them is bound."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, TypeVar

import sqlalchemy as sa

from charter.services.columns import SqlColumn
from charter.services.errors import Refused, Unavailable
from charter.services.overwriting import WouldLose, over, time_like
from charter.services.searching import could_match, resembles
from charter.stores.feeds import STORED
from charter.stores.protocol import ABSENT, Change, Conflict
from charter_dsl import types as t
from charter_dsl.conform import Misfit
from charter_dsl.diagnostics import suggest
from charter_dsl.sameness import comparable
from charter_dsl.services import Table, as_text
from charter_dsl.values import Value

MAX_FOUND = 1000

_SQL_TIME = "2000-01-01 00:00:00"
_Write = TypeVar("_Write", sa.Insert, sa.Update)


class Held(dict[str, Value]):
    """A record as a table held it. A change from one to another writes the very cells."""

    def __init__(self, record: Mapping[str, Value], cells: Mapping[str, Any]) -> None:
        super().__init__(record)
        self.cells = cells


class Rows:
    def __init__(self, mapping: Table, connection: sa.Connection) -> None:
        """Looks the columns up, and changes nothing."""
        self.mapping = mapping
        schema, _, name = mapping.name.rpartition(".")
        try:
            described = sa.inspect(connection).get_columns(name, schema or None)
        except sa.exc.NoSuchTableError:
            raise Refused(f"has no table or view `{mapping.name}`") from None
        declared = {each["name"]: each["type"] for each in described}
        for column in (each for each in mapping.columns.values() if each not in declared):
            raise Refused(f"has no column `{column}` in `{mapping.name}`; {suggest(column, declared)}")
        types = {mapping.key: t.TEXT} | {name: each.type for name, each in mapping.record.fields.items()}
        is_raw = connection.dialect.name == "sqlite"
        self._columns = {
            field: SqlColumn(column, declared[column], t.required(types[field]), mapping.zone, is_raw)
            for field, column in mapping.columns.items()
        }
        self.table = sa.table(name, *(each.clause for each in self._columns.values()), schema=schema or None)

    def get(self, connection: sa.Connection, key: str, *, lock: bool = False) -> Value:
        """The record as the table has it, not yet checked against its type; None if there is none."""
        query = sa.select(self.table).where(self._equals(self.mapping.key, key)).limit(2)
        rows = connection.execute(query.with_for_update() if lock else query).all()
        if len(rows) > 1:
            raise Unavailable(f"has several rows of `{self.mapping.name}` with one `{self.mapping.key}`")
        for row in rows:
            values = {
                field: each.read(v) for (field, each), v in zip(self._columns.items(), row, strict=True)
            }
            # A database may take `07` for `7`, or ignore case; a second spelling would slip past a hold.
            if as_text(values[self.mapping.key]) == key:
                return {field: values[field] for field in self.mapping.record.fields}
        return None

    def record(self, connection: sa.Connection, key: str, *, lock: bool = False) -> Value:
        """Raises Misfit."""
        return STORED.conform(self.get(connection, key, lock=lock), t.optional(self.mapping.record))

    def find(self, connection: sa.Connection, field: str, value: Value, *, in_any_case: bool) -> list[str]:
        """The keys of the candidates, which may be more than really match."""
        key, clause, column = self._clause(self.mapping.key), self._clause(field), self._columns[field]
        plainly = resembles(clause, value) if in_any_case else self._equals(field, value)
        if isinstance(column.declared, sa.JSON):
            plainly = sa.false()
        elif column.type == t.DATE and (column.is_raw or isinstance(column.declared, sa.String)):
            # That day with a time does not fit the type, which has to deny the call and not hide the row.
            plainly = clause.between(value, f"{value}T99")
        respelt = could_match(column, clause, value)
        query = sa.select(key, clause, sa.case((plainly, 1), else_=0)).where(plainly | respelt)
        with connection.execute(query.order_by(key)) as rows:
            keys = (
                key for key, cell, is_plain in rows if is_plain or _reads_as(column, cell, value, in_any_case)
            )
            found = list(islice(keys, MAX_FOUND + 1))
        if len(found) > MAX_FOUND:
            raise Unavailable(f"has more than {MAX_FOUND:,} rows of `{self.mapping.name}` for this search")
        if None in found:
            raise Unavailable(f"has a row of `{self.mapping.name}` with no `{self.mapping.key}`")
        return [as_text(self._columns[self.mapping.key].read(each)) for each in found]

    def apply(self, connection: sa.Connection, change: Change) -> Change:
        """Only the columns that change are written. Returns the change that would undo this one."""
        _, key, before, after = change
        own, was = self._equals(self.mapping.key, key), self._held(connection, key)
        values = {} if after is ABSENT else {field: after.get(field) for field in self.mapping.record.fields}
        if isinstance(before, Held) and isinstance(after, Held):
            values = {field: v for field, v in values.items() if after.cells[field] != before.cells[field]}
            if any(was.cells[field] != before.cells[field] for field in values):
                raise Conflict
            bound = {self._columns[f].name: self._columns[f].restored(after.cells[f]) for f in values}
        else:
            earlier = {} if before is ABSENT else before
            values = {field: value for field, value in values.items() if value != earlier.get(field)}
            bound = self._bound(
                connection, key, {self.mapping.key: key} | values if before is ABSENT else values
            )
        if after is ABSENT:
            connection.execute(sa.delete(self.table).where(own))
        elif before is ABSENT:
            connection.execute(_never_replacing(sa.insert(self.table)).values(bound))
        elif bound:
            connection.execute(_never_replacing(sa.update(self.table)).where(own).values(bound))
        stored = self._held(connection, key)
        if (stored is ABSENT) != (after is ABSENT):
            raise Refused(f"did not keep the row of `{self.mapping.name}` as it was written")
        for field, value in values.items():
            same = comparable(self._columns[field].type, self.mapping.zone)
            if same(stored[field]) != same(value):
                raise Refused(f"would round, shorten or alter `{field}` of `{self.mapping.name}`")
        return change._replace(before=stored, after=was)

    def _held(self, connection: sa.Connection, key: str) -> Value:
        if (record := self.record(connection, key)) is None:
            return ABSENT
        cells = (column.exactly(self._clause(field)) for field, column in self._columns.items())
        row = connection.execute(sa.select(*cells).where(self._equals(self.mapping.key, key))).one()
        return Held(record, dict(zip(self._columns, row, strict=True)))

    def _bound(self, connection: sa.Connection, key: str, values: Mapping[str, Value]) -> dict[str, Any]:
        bound, held, zone = {}, self.get(connection, key) or {}, self.mapping.zone
        for field, value in values.items():
            column = self._columns[field]
            try:
                if column.holds_times_as_text and value is not None:
                    fitted = time_like(held.get(field) or self._sample_time(connection, field), value, zone)
                else:
                    fitted = over(held.get(field), value, column.type, zone)
                bound[column.name] = column.written(fitted)
            except ValueError:
                raise Refused(f"cannot hold this `{field}` in `{self.mapping.name}`") from None
            except WouldLose:
                cause = f"has undeclared fields in an item of `{field}`, which replacing the item would lose"
                raise Refused(f"{cause}; set its fields one by one") from None
        return bound

    def _sample_time(self, connection: sa.Connection, field: str) -> Value:
        """One that shows how the column's times are written."""
        clause, column = self._clause(field), self._columns[field]
        sample = connection.scalar(sa.select(clause).where(clause.is_not(None)).limit(1))
        return column.read(sample) or (_SQL_TIME if isinstance(column.declared, sa.DateTime) else None)

    def _clause(self, field: str) -> sa.ColumnClause[Any]:
        return self.table.c[self._columns[field].name]

    def _equals(self, field: str, value: Value) -> sa.ColumnElement[bool]:
        return self._clause(field).in_(self._columns[field].spellings(value))


def _reads_as(column: SqlColumn, cell: Any, value: Value, in_any_case: bool) -> bool:
    try:
        read = STORED.conform(column.read(cell), column.type)
    except Misfit:
        return False
    return bool((read.lower() if in_any_case else read) == value)


def _never_replacing(statement: _Write) -> _Write:
    """An SQLite column with ON CONFLICT REPLACE would have another row deleted, which nobody agreed to."""
    return statement.prefix_with("OR ABORT", dialect="sqlite")
