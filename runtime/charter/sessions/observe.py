"""Calls that were decided elsewhere, such as a recording's or a task's, made on an unguarded session."""

from typing import Any

from charter.sessions.session import Session
from charter.trace.events import ToolResult


def perform(session: Session, name: str, arguments: Any) -> ToolResult:
    """The call's result event. A plain handoff is worked out but not made, so that later calls still run."""
    tool = session.gate.spec.tools.get(name)
    if tool and tool.hands_off and not (tool.writes or tool.sets):
        return session.gate.preview(name, arguments).result
    session.call(name, arguments)
    return next(event for event in reversed(session.trace.events) if isinstance(event, ToolResult))
