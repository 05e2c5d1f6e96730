"""What rules can ask about the conversation so far."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from charter.sessions.arguments import InvalidCall, validate
from charter.sessions.mentions import Mentions
from charter.trace.events import Event, ToolCall, ToolResult, UserMessage
from charter_dsl import Spec
from charter_dsl.values import Value


@dataclass
class _Calls:
    """The values that one tool has been given for some of its inputs."""

    values: set[Hashable] = field(default_factory=set)
    read: int = 0


class Conversation:
    """Reads the events only when it is asked something, and each of them once."""

    def __init__(self, spec: Spec, events: Sequence[Event]) -> None:
        self._spec = spec
        self._events = events
        self._read = 0
        self._by_user, self._by_tools = Mentions(), Mentions()
        self._unread_results: list[Value] = []
        self._proposed: dict[str, ToolCall] = {}
        self._done: dict[str, list[ToolCall]] = {}
        self._indexes: dict[tuple[str, ...], _Calls] = {}

    def said(self, value: Value) -> bool:
        self._catch_up()
        return value in self._by_user

    def seen(self, value: Value) -> bool:
        if isinstance(value, list):
            return all(map(self.seen, value))
        if self.said(value):
            return True
        while self._unread_results:
            self._by_tools.add(self._unread_results.pop())
        return value in self._by_tools

    def called(self, tool: str, inputs: Mapping[str, Value]) -> bool:
        self._catch_up()
        index, done = self._indexes.setdefault((tool, *inputs), _Calls()), self._done.get(tool, [])
        for call in done[index.read :]:
            try:
                _, given = validate(self._spec, tool, call.arguments)
            except InvalidCall:
                continue  # It was made under an earlier version of the spec.
            index.values.add(_frozen([given[name] for name in inputs]))
        index.read = len(done)
        return _frozen([*inputs.values()]) in index.values

    def _catch_up(self) -> None:
        for event in self._events[self._read :]:
            if isinstance(event, UserMessage):
                self._by_user.add(event.text)
            elif isinstance(event, ToolCall):
                self._proposed[event.id] = event
            elif (
                isinstance(event, ToolResult)
                and (call := self._proposed.pop(event.id, None))
                and event.status == "done"
            ):
                self._done.setdefault(event.tool, []).append(call)
                self._unread_results.append(event.result)
        self._read = len(self._events)


def _frozen(value: Value) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
