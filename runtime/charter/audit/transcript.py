"""A run as the auditing model reads it: a task, tools and numbered turns, as in AFTraj."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from charter.agent.prompt import rules_text
from charter.audit.findings import AGENT, NO_VERDICT
from charter.base import exactjson
from charter.trace import Trace
from charter.trace.events import (
    AgentMessage,
    Alarm,
    Event,
    Question,
    StaffAction,
    StaffMessage,
    ToolCall,
    ToolResult,
    UserMessage,
)
from charter_dsl import Spec

CUSTOMER, ENVIRONMENT = "user", "environment"
LONGEST_CONTENT = 2000
CUT_MARK = "... [truncated]"


@dataclass(frozen=True)
class Turn:
    role: str
    thought: str = ""
    action: str = ""
    content: str = ""


class ToolSummary(NamedTuple):
    name: str
    description: str


@dataclass(frozen=True)
class Transcript:
    """It holds no reward, gold or label, so the auditor cannot see one."""

    task: str
    tools: Sequence[ToolSummary]
    turns: Sequence[Turn]
    places: Sequence[int]
    """For each turn, its index in the source."""
    left_out: frozenset[int] = frozenset()
    """The turns that there is no room to show."""

    def first(self, count: int) -> "Transcript":
        return replace(self, turns=self.turns[:count], places=self.places[:count])


def transcript_of(spec: Spec, trace: Trace, events: Iterable[tuple[int, Event]]) -> Transcript:
    """`events` come with their places. Those that share one were one message, and make one turn."""
    turns: dict[int, Turn] = {}
    for place, event in events:
        for turn in _turn(event):
            turns[place] = _joined(turns[place], turn) if place in turns else turn
    task = [f"Serve one customer. {spec.description}", rules_text(spec)]
    if now := trace.now or spec.now:
        task.append(f"The time is {now}.")
    if trace.verified:
        task.append(f"The customer is already identified: {exactjson.dumps(trace.verified)}.")
    tools = [ToolSummary(name, tool.description) for name, tool in spec.tools.items()]
    return Transcript("\n".join(task), tools, [*turns.values()], [*turns])


def _turn(event: Event) -> Iterator[Turn]:
    match event:
        case UserMessage():
            yield Turn(CUSTOMER, content=event.text)
        case AgentMessage():
            yield Turn(AGENT, content=event.text)
        case StaffMessage():
            yield Turn(ENVIRONMENT, content=f"A member of staff tells the customer: {event.text}")
        case StaffAction(action="hand_back"):
            yield Turn(
                ENVIRONMENT, content="Staff have dealt with all of the above, and hand back to the agent."
            )
        case ToolCall() if event.by_staff:
            call = f"{event.tool}({exactjson.dumps(event.arguments)})"
            yield Turn(ENVIRONMENT, content=f"A member of staff calls {call}")
        case ToolCall():
            yield Turn(AGENT, action=exactjson.dumps({"name": event.tool, "arguments": event.arguments}))
        case Question():
            yield Turn(ENVIRONMENT, content=f"The customer is asked: {event.text}")
        case ToolResult(status="done"):
            yield Turn(ENVIRONMENT, content=as_text(event.result))
        case ToolResult():
            yield Turn(ENVIRONMENT, content=event.message)
        case Alarm(action="replan" | "switch_model" | "pause") if event.source != NO_VERDICT:
            yield Turn("auditor", content=f"This has been dealt with, so look beyond it: {event.reason}")


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else exactjson.dumps(value)


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + CUT_MARK


def _joined(first: Turn, second: Turn) -> Turn:
    action, content = (
        "\n".join(filter(None, parts))
        for parts in [(first.action, second.action), (first.content, second.content)]
    )
    return replace(first, action=action, content=content)
