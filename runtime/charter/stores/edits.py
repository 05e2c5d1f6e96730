"""Changes to whole entries, told as the places in them that differ."""

from collections.abc import Iterable, Iterator

from charter.stores.protocol import ABSENT, Change
from charter.trace.events import Edit
from charter_dsl.values import Value


def edits_of(changes: Iterable[Change]) -> list[Edit]:
    """A path is the collection, the key (empty if it is not a map), then field names. Lists are whole."""
    return [
        edit for each in changes for edit in differences([each.collection, each.key], each.before, each.after)
    ]


def differences(path: list[str], before: Value, after: Value) -> Iterator[Edit]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            yield from differences([*path, name], before.get(name, ABSENT), after.get(name, ABSENT))
        return
    edit = Edit(path=path)
    if before is not ABSENT:
        edit["before"] = before
    if after is not ABSENT:
        edit["after"] = after
    yield edit
