"""What rules can ask about the conversation so far."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from charter.sessions.arguments import InvalidCall, validate
from charter.trace.calls import Pairing
from charter.trace.events import AgendaItem, Event, Prompt, ToolCall, ToolResult, UserMessage
from charter.trace.masks import without_stand_ins
from charter.wording import Mentions, languages_of
from charter.wording.detection import detect
from charter_dsl import Spec
from charter_dsl.display import Currency
from charter_dsl.help import HELP_TOOL
from charter_dsl.sameness import comparable
from charter_dsl.values import Value


@dataclass
class _Calls:
    """The values that one tool has been given for some of its inputs."""

    values: set[Hashable] = field(default_factory=set)
    read: int = 0


class _ToolMentions:
    """The values that results have given, other than those that only came back from the model's calls."""

    def __init__(self, currency: Currency) -> None:
        self._currency = currency
        self._calls: list[tuple[ToolCall, ToolResult]] = []
        self._read = 0
        self._returned, self._passed = Mentions(currency=currency), Mentions(currency=currency)
        self._by_call: list[tuple[Mentions, Mentions]] = []
        """What each call was passed and what it returned. Made only for a value that went both ways."""

    def add(self, call: ToolCall, result: ToolResult) -> None:
        self._calls.append((call, result))

    def __contains__(self, value: Value) -> bool:
        for call, result in self._calls[self._read :]:
            self._passed.add(list(call.arguments.values()))
            self._returned.add(result.result)
        self._read = len(self._calls)
        return value in self._returned and (value not in self._passed or self._came_from_a_tool(value))

    def _came_from_a_tool(self, value: Value) -> bool:
        for index, (call, result) in enumerate(self._calls):
            if index == len(self._by_call):
                passed = Mentions(*call.arguments.values(), currency=self._currency)
                self._by_call.append((passed, Mentions(result.result, currency=self._currency)))
            passed, returned = self._by_call[index]
            if value not in passed and value in returned:
                return True
            if value in passed and (result.edits or result.variables):
                return False  # It may have been stored, so any later result could be an echo.
        return False


class Conversation:
    """Reads the events only when it is asked something, and each of them once."""

    def __init__(self, spec: Spec, events: Sequence[Event]) -> None:
        self._spec = spec
        self._events = events
        self._read = 0
        self._by_user = Mentions(currency=spec.locale.currency)
        self._unindexed: list[Value] = []
        """What the customer has said or picked since a rule last asked."""
        self._by_tools = _ToolMentions(spec.locale.currency)
        self._language: str | None = None
        self._undetected: list[str] = []
        self._listed: Sequence[Value] = ()
        self._pairing = Pairing()
        self._done: dict[str, list[ToolCall]] = {}
        self._indexes: dict[tuple[str, ...], _Calls] = {}

    @property
    def language(self) -> str:
        """The code of the language that the customer writes in. It is the spec's own until that is clear."""
        return self.detected_language or next(iter(self._spec.languages))

    @property
    def detected_language(self) -> str | None:
        """The same, but None until a message has shown it."""
        self._catch_up()
        languages = languages_of(self._spec)
        for text in self._undetected:
            self._language = detect(text, languages.values(), self._language)
        self._undetected.clear()
        return self._language

    def said(self, value: Value) -> bool:
        self._catch_up()
        self._by_user.add(self._unindexed)
        self._unindexed.clear()
        return value in self._by_user

    def seen(self, value: Value) -> bool:
        if isinstance(value, list):
            return all(map(self.seen, value))
        return self.said(value) or value in self._by_tools

    def called(self, tool: str, inputs: Mapping[str, Value]) -> bool:
        self._catch_up()
        index, done = self._indexes.setdefault((tool, *inputs), _Calls()), self._done.get(tool, [])
        slots, zone = self._spec.tools[tool].inputs, self._spec.locale.zone
        keys = {name: comparable(slots[name].type, zone) for name in inputs}
        for call in done[index.read :]:
            try:
                _, given = validate(self._spec, tool, call.arguments)
            except InvalidCall:
                continue  # It was made under an earlier version of the spec.
            index.values.add(tuple(key(given[name]) for name, key in keys.items()))
        index.read = len(done)
        return tuple(key(inputs[name]) for name, key in keys.items()) in index.values

    def _catch_up(self) -> None:
        for event in self._events[self._read :]:
            settled = self._pairing.follow(event)
            if isinstance(event, UserMessage):
                self._unindexed.append(event.text)
                self._undetected.append(without_stand_ins(self._spec, event.text))
            elif isinstance(event, Prompt):
                self._listed = event.values
            elif isinstance(event, AgendaItem):
                self._unindexed += _picked(event, self._listed)
            elif settled and settled.result.status == "done":
                self._done.setdefault(settled.call.tool, []).append(settled.call)
                # Whoever writes an article must not be able to make `seen` hold.
                if not (self._spec.help and settled.call.tool == HELP_TOOL):
                    self._by_tools.add(settled.call, settled.result)
        self._read = len(self._events)


def _picked(item: AgendaItem, listed: Sequence[Value]) -> list[Value]:
    """The options of the latest list that the customer chose. To pick one is to say it."""
    given = [value for name, value in item.inputs.items() if item.sources.get(name)]
    return [
        each for value in given for each in (value if isinstance(value, list) else [value]) if each in listed
    ]
