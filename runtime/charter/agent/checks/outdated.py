"""Values that a write has changed since the model read them. Left alone, it quotes the old balance."""

from collections.abc import Sequence
from typing import Any

from charter.agent.hooks import Context, Hook
from charter.base import exactjson
from charter.trace.events import Edit, Event, ModelCall, ToolResult


class OutdatedValues(Hook):
    """Gives the new value of a field that an earlier result showed, unless the write's own result does."""

    async def before(self, context: Context) -> None:
        events = context.gate.trace.events
        writes = [
            event for event in _since_last_step(events) if isinstance(event, ToolResult) and event.edits
        ]
        results = context.gate.trace.index.of(ToolResult)
        news = [
            f"The {edit['path'][-1]} of {edit['path'][1]} is now {exactjson.dumps(edit['after'])}."
            for write in writes
            for edit in write.edits
            if _is_plain(edit)
            and not _shows(write.result, edit, edit["after"])
            and any(_shows(each.result, edit, edit["before"]) for each in reversed(results))
        ]
        if news:
            await context.advise("outdated_values", " ".join(news))


def _since_last_step(events: Sequence[Event]) -> Sequence[Event]:
    steps = (
        i for i in reversed(range(len(events))) if isinstance(e := events[i], ModelCall) and e.role == "agent"
    )
    return events[next(steps, 0) :]


def _is_plain(edit: Edit) -> bool:
    is_field = len(edit["path"]) > 2 and "before" in edit and "after" in edit
    return is_field and not isinstance(edit["after"], dict | list | tuple)


def _shows(result: Any, edit: Edit, value: Any) -> bool:
    """Whether `result` holds the edited record, known by its key, with this value in the edited place."""
    if isinstance(result, list | tuple):
        return any(_shows(item, edit, value) for item in result)
    if not isinstance(result, dict):
        return False
    _, key, *fields = edit["path"]
    found: Any = result
    for field in fields:
        found = found.get(field) if isinstance(found, dict) else None
    here = key in result.values() and found is not None and found == value
    return here or _shows(list(result.values()), edit, value)
