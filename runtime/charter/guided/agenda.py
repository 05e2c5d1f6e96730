"""The customer's requests, as the trace has them."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace

from charter.guided.catalogue import collection_of
from charter.trace.events import AgendaItem, Event, Prompt
from charter_dsl.spec import Arguments, Tool
from charter_dsl.values import Value

QUESTION = "(question)"
"""The tool of a question until a look-up has been found for it."""
PERSON = "(person)"
"""The tool of a wish for a person that is not certain, or that no tool can grant."""

NOT_SAID = ""
"""The source of an input that the customer's words were searched for, and did not give."""
TO_ASK = None
"""The source of an input that must be asked for, whatever was said before."""


class Agenda:
    """Its items are private copies. `changes` gives what the trace does not have yet."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._recorded: dict[int, AgendaItem] = {}
        self.prompts: list[Prompt] = []
        for event in events:
            if isinstance(event, AgendaItem):
                self._recorded[event.id] = event
            elif isinstance(event, Prompt):
                self.prompts.append(event)
        self._items = {
            id: deepcopy(item) if item.status == "open" else item for id, item in self._recorded.items()
        }
        self._progress = _progress(self.items)

    @property
    def items(self) -> list[AgendaItem]:
        return list(self._items.values())

    @property
    def open(self) -> list[AgendaItem]:
        return [item for item in self._items.values() if item.status == "open"]

    @property
    def has_changed(self) -> bool:
        """Whether a request has been made, closed or given an input since this agenda was read."""
        return _progress(self.items) != self._progress

    def get(self, id: int | None) -> AgendaItem | None:
        """The item with this id, if it is still open."""
        item = self._items.get(id or 0)
        return item if item and item.status == "open" else None

    def add(self, tool: str, words: Sequence[str] = ()) -> AgendaItem:
        item = AgendaItem(len(self._items) + 1, tool, words=list(words))
        self._items[item.id] = item
        return item

    def changes(self) -> list[AgendaItem]:
        changed = [replace(deepcopy(item), at="") for item in self.items if self._is_changed(item)]
        self._recorded |= {item.id: item for item in changed}
        return changed

    def _is_changed(self, item: AgendaItem) -> bool:
        recorded = self._recorded.get(item.id)
        return recorded is not item and (recorded is None or replace(recorded, at=item.at) != item)


def _progress(items: Iterable[AgendaItem]) -> list[object]:
    return [(item.tool, item.status, item.inputs) for item in items]


def departures(item: AgendaItem, tool: Tool, arguments: Arguments) -> list[str]:
    """The inputs in which a call has another record, or another text, than the customer gave the request.

    Amounts and dates are not compared, since an agenda may hold them in another form than a call does.
    """
    return [
        name
        for name, slot in tool.inputs.items()
        if name in item.inputs and name in arguments and (collection_of(slot) or item.sources.get(name))
        if (wanted := _texts(item.inputs[name])) and wanted != _texts(arguments[name])
    ]


def _texts(value: Value) -> list[str]:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return sorted(text for part in parts for text in _texts(part))
    return [value] if isinstance(value, str) else []


def put(item: AgendaItem, name: str, value: Value, source: str) -> None:
    item.inputs, item.sources = {**item.inputs, name: value}, {**item.sources, name: source}


def clear(item: AgendaItem, name: str, source: str | None = TO_ASK) -> None:
    item.inputs = {each: value for each, value in item.inputs.items() if each != name}
    item.sources = {**item.sources, name: source}


def forget(item: AgendaItem, name: str) -> None:
    """Have the customer's words searched for this input again."""
    clear(item, name)
    item.sources = {each: words for each, words in item.sources.items() if each != name}
