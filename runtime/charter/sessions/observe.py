"""Calls that were decided elsewhere, such as a recording's or a task's, made on an unguarded session."""

from collections.abc import Mapping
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


def perform_as_asked(session: Session, name: str, arguments: Any, words: str = "") -> ToolResult:
    """An expected call's body may ask what was `said`, so the customer first says `words` and its values."""
    tool = session.gate.spec.tools.get(name)
    if tool and tool.reads.conversation:
        session.user("\n".join([words, *_spoken(arguments)]), seen=session.seen)
    return perform(session, name, arguments)


def _spoken(value: Any) -> list[str]:
    if isinstance(value, Mapping | list):
        items = value.values() if isinstance(value, Mapping) else value
        return [each for item in items for each in _spoken(item)]
    return [] if value is None else [f"{value};"]
