"""Where a conversation stands, worked out from its trace alone, so that it can resume from one."""

from charter.sessions.conversation import Conversation
from charter.trace import Trace
from charter.trace.events import Answer, End, Event, Question, ToolCall, ToolResult
from charter_dsl import Spec


class State:
    def __init__(self, spec: Spec, trace: Trace) -> None:
        self.trace = trace
        self.conversation = Conversation(spec, trace.events)
        self.variables = {
            name: trace.verified.get(name, slot.default) for name, slot in spec.variables.items()
        }
        self.question: Question | None = None
        self.open_calls: dict[str, ToolCall] = {}
        self.calls_made = 0
        self.ended: End | None = None
        for event in trace.events:
            self._follow(event)

    def append(self, event: Event) -> None:
        self.trace.events.append(event)
        self._follow(event)

    def _follow(self, event: Event) -> None:
        match event:
            case ToolCall():
                self.open_calls[event.id] = event
                self.calls_made += 1
            case ToolResult():
                self.open_calls.pop(event.id, None)
                if event.variables:
                    self.variables = {**self.variables, **event.variables}
            case Question():
                self.question = event
            case Answer():
                self.question = None
            case End():
                self.ended = event
