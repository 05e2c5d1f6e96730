"""The tasks that an option names."""

from collections.abc import Sequence

from charter.base.errors import InputError
from charter.evaluation import Task


def tasks_named(given: Sequence[str] | None, tasks: list[Task], option: str) -> list[Task]:
    """All of them if none is named. Each value is an id, or a list such as `0,2,4`."""
    known = {task.id for task in tasks}
    ids = [id.strip() for each in given or () for id in ([each] if each in known else each.split(","))]
    for unknown in sorted(set(ids) - known):
        raise InputError(f"{option} {unknown}: there is no such task among those chosen")
    return [task for task in tasks if not ids or task.id in ids]
