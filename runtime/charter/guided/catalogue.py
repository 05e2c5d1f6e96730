"""What a spec's tools are to a customer: changes, look-ups, ways to sign in and a way to a person."""

from collections.abc import Sequence
from functools import lru_cache
from graphlib import TopologicalSorter

from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.spec import Slot, Tool

# With fewer, tools look alike by accident: cancelling and returning both take an order and a reason.
_INPUTS_OF_TWINS = 3
_LONGEST_OFFER = 120


class Catalogue:
    def __init__(self, spec: Spec) -> None:
        tools = list(spec.tools.values())
        self._identities = {collection_of(slot) for slot in spec.variables.values()} - {None}
        self.sign_ins = [tool for tool in tools if tool.sets and not (tool.writes and tool.needs_assent)]
        self.handoff = min((tool for tool in tools if tool.hands_off), key=_handoff_rank, default=None)
        offered = [tool for tool in tools if tool.offer and tool is not self.handoff]
        self.changes = [tool for tool in offered if tool.writes and tool not in self.sign_ins]
        self.by_offer: dict[str, str] = {}
        """The names of the changes, each by a phrase of its own."""
        for tool in self.changes:
            phrase = first_sentence(tool.offer or "")[:_LONGEST_OFFER]
            self.by_offer[f"{phrase} ({tool.name})" if phrase in self.by_offer else phrase] = tool.name
        self.readers = [tool for tool in tools if not (tool.writes or tool.hands_off)]
        """Every tool that only reads, whether or not customers can ask for it."""
        self.look_ups = [tool for tool in offered if tool in self.readers and _reads_anything(tool)]
        self._order = {tool.name: _in_asking_order(tool) for tool in tools}
        self._by_shape: dict[frozenset[tuple[str, str]], list[Tool]] = {}
        self._shapes = {tool.name: _shape(tool) for tool in tools}
        for tool in self.changes:
            self._by_shape.setdefault(self._shapes[tool.name], []).append(tool)

    def fields(self, tool: Tool) -> Sequence[Slot]:
        return self._order[tool.name]

    def subject(self, tool: Tool) -> Slot | None:
        """The input that names the record which a request is about."""
        keys = (slot for slot in self.fields(tool) if collection_of(slot) and not slot.guide.computed)
        return next((slot for slot in keys if collection_of(slot) not in self._identities), None)

    def twins(self, tool: Tool) -> list[Tool]:
        """The changes that take the same inputs, itself first. Customers ask for them in the same words."""
        if len(tool.inputs) < _INPUTS_OF_TWINS or not self.subject(tool):
            return [tool]
        return [tool, *(each for each in self._by_shape.get(self._shapes[tool.name], ()) if each is not tool)]


@lru_cache(maxsize=16)
def catalogue_of(spec: Spec) -> Catalogue:
    return Catalogue(spec)


def collection_of(slot: Slot) -> str | None:
    return key.collection if isinstance(key := t.required(slot.type), t.Key) else None


def is_owned(tool: Tool, name: str) -> bool:
    """Whether an ownership rule ties this input to the customer."""
    return any(rule.check_ownership and name in rule.reads.inputs for rule in tool.rules)


def first_sentence(text: str) -> str:
    return text.split(". ")[0].rstrip(".。")


def _handoff_rank(tool: Tool) -> tuple[bool, int]:
    return tool.writes, len(tool.inputs)


def _reads_anything(tool: Tool) -> bool:
    """A calculator or a notepad turns text into text, and is no answer to a customer's question."""
    only_text = bool(tool.inputs) and all(slot.type == t.TEXT for slot in tool.inputs.values())
    return tool.reads.records or not only_text or tool.offer != tool.description


def _shape(tool: Tool) -> frozenset[tuple[str, str]]:
    return frozenset((name, str(slot.type)) for name, slot in tool.fields.items())


def _in_asking_order(tool: Tool) -> list[Slot]:
    """The tool's fields as written, but each after those that it needs."""
    names = list(tool.fields)
    if any(collection_of(slot) and not is_owned(tool, name) for name, slot in tool.fields.items()):
        # A PIN or a surname may guard that record, so nothing is shown from it before they are given.
        names.sort(key=lambda name: bool(tool.fields[name].guide.needs))
    sorter = TopologicalSorter({name: tool.fields[name].guide.needs for name in names})
    sorter.prepare()
    ready: set[str] = set()
    ordered = []
    while sorter.is_active():
        ready.update(sorter.get_ready())
        ready.remove(name := min(ready, key=names.index))
        sorter.done(name)
        ordered.append(tool.fields[name])
    return ordered
