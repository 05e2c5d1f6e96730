"""Calls that would make a record equal to another, which chance seldom does in two fields at once."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from charter.stores.protocol import Sources
from charter.testing.script import ScriptCall
from charter.testing.search.instrumented import Candidate, Execution
from charter_dsl.values import Value

_COMPARED = 200
_TRIED = 6


def collisions(execution: Execution, sources: Sources) -> Iterator[Candidate]:
    """The call with the arguments that it stores taken from another record, the most alike first."""
    tool, arguments = execution.candidate.call
    for (collection, key), record in _written(execution, sources).items():
        stored = {
            name: field
            for name, argument in arguments.items()
            for field, value in record.items()
            if value == argument != key
        }
        entries = islice(sources[collection].items(), _COMPARED if stored else 0)
        others = [other for other_key, other in entries if other_key != key and isinstance(other, dict)]
        others.sort(key=lambda other: sum(other.get(field) != value for field, value in record.items()))
        for other in others[:_TRIED]:
            copied = {name: other[field] for name, field in stored.items() if other.get(field) is not None}
            yield replace(execution.candidate, call=ScriptCall(tool, arguments | copied))


def _written(execution: Execution, sources: Sources) -> dict[tuple[str, str], dict[str, Value]]:
    """The records that the call writes, with their own fields as it leaves them."""
    records: dict[tuple[str, str], dict[str, Value]] = {}
    for edit in execution.result.edits:
        match edit["path"], edit.get("after"):
            case [str(collection), str(key)], dict(created):
                records[collection, key] = dict(created)
            case [str(collection), str(key), str(field)], value:
                if isinstance(before := sources[collection].get(key), dict):
                    records.setdefault((collection, key), dict(before))[field] = value
    return records
