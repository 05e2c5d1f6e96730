"""The customer's requests, as the trace has them."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace

from charter.guided.catalogue import collection_of
from charter.trace import Trace
from charter.trace.agenda import Requests
from charter.trace.events import AgendaItem, Prompt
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
    """The requests of one turn. Open ones are private copies, and `changes` gives what the trace lacks."""

    def __init__(self, trace: Trace) -> None:
        requests = trace.projection(Requests)
        self.prompts = list(trace.index.of(Prompt))
        self._earlier = requests.by_id.copy()
        self._recorded = requests.open.copy()
        self._current = {id: deepcopy(item) for id, item in self._recorded.items()}
        """The items that were open when the trace was read, and those that have been added since."""
        self._count = len(self._earlier)
        self._progress = _progress(self._current.values())

    @property
    def items(self) -> list[AgendaItem]:
        return list(({id: each.item for id, each in self._earlier.items()} | self._current).values())

    @property
    def open(self) -> list[AgendaItem]:
        return [item for item in self._current.values() if item.status == "open"]

    @property
    def has_changed(self) -> bool:
        """Whether a request has been made, closed or given an input since this agenda was read."""
        return _progress(self._current.values()) != self._progress

    def get(self, id: int | None) -> AgendaItem | None:
        """The item with this id, if it is still open."""
        item = self._current.get(id or 0)
        return item if item and item.status == "open" else None

    def add(self, tool: str, words: Sequence[str] = ()) -> AgendaItem:
        self._count += 1
        item = self._current[self._count] = AgendaItem(self._count, tool, words=list(words))
        return item

    def changes(self) -> list[AgendaItem]:
        items = filter(self._is_changed, self._current.values())
        changed = [replace(deepcopy(item), at="") for item in items]
        self._recorded |= {item.id: item for item in changed}
        return changed

    def _is_changed(self, item: AgendaItem) -> bool:
        recorded = self._recorded.get(item.id)
        return recorded is None or replace(recorded, at=item.at) != item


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
