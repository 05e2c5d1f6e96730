"""A conversation as lines for a helper or a judge. Text is quoted, so it cannot pass for another line."""

from collections.abc import Sequence

from charter.base import exactjson
from charter.trace.events import (
    AgentMessage,
    Event,
    Question,
    StaffMessage,
    ToolCall,
    ToolResult,
    UserMessage,
)


def line_of(event: Event, limit: int | None = None) -> str:
    """Empty for an event that is no part of the conversation. Results are cut at `limit` characters."""
    match event:
        case UserMessage():
            return f"Customer: {exactjson.dumps(event.text)}"
        case AgentMessage():
            return f"Agent: {exactjson.dumps(event.text)}"
        case StaffMessage():
            return f"Staff: {exactjson.dumps(event.text)}"
        case Question():
            return f"System asks the customer: {exactjson.dumps(event.text)}"
        case ToolCall():
            caller = "Staff call" if event.by_staff else "Agent calls"
            return f"{caller}: {event.tool}({exactjson.dumps(event.arguments)})"
        case ToolResult(status="done"):
            return f"Result: {shortened(exactjson.dumps(event.result), limit)}"
        case ToolResult():
            return f"Not done: {exactjson.dumps(event.message)}"
    return ""


def transcript(events: Sequence[Event], limit: int | None = None) -> str:
    return "\n".join(filter(None, (line_of(event, limit) for event in events)))


def shortened(text: str, limit: int | None) -> str:
    return text if limit is None or len(text) <= limit else f"{text[:limit]}…"
