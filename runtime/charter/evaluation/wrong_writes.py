"""Which committed writes a task did not call for."""

from collections.abc import Mapping, Sequence
from typing import Any

from charter.base import exactjson
from charter.sessions.arguments import InvalidCall, validate
from charter.sessions.masking import is_record_of
from charter.trace.events import ToolCall, ToolResult
from charter_dsl import Spec

GoldCalls = Sequence[tuple[str, Any]]


def is_wrong_write(
    spec: Spec,
    gold: GoldCalls | None,
    differences: Sequence[Mapping[str, Any]],
    call: ToolCall,
    result: ToolResult,
) -> bool:
    """Whether the gold lacks the call. A task that gives no calls has only the places that ended up wrong."""
    if gold is not None:
        made = _normal(spec, call.tool, call.arguments)
        wanted = (_normal(spec, tool, arguments) for tool, arguments in gold if tool == call.tool)
        return not any(is_record_of(spec, made, each) for each in wanted)
    return any(
        all(a == b for a, b in zip(edit["path"], wrong["path"], strict=False))
        for edit in result.edits
        for wrong in differences
    )


def _normal(spec: Spec, tool: str, arguments: Any) -> Any:
    """The call with defaults filled in and lists in one order, so that two spellings of it are equal."""
    try:
        values = dict(validate(spec, tool, arguments)[1])
    except InvalidCall:
        return arguments
    lists = [name for name, value in values.items() if isinstance(value, list)]
    for length in {len(values[name]) for name in lists}:
        # Lists of one length may be paired item by item, so they are sorted together.
        names = [name for name in lists if len(values[name]) == length]
        rows = sorted(zip(*(values[name] for name in names), strict=True), key=exactjson.dumps)
        values |= {name: [row[place] for row in rows] for place, name in enumerate(names)}
    return values
