"""Checks on a guided conversation. Its agenda says what was asked for, so they hold in any language."""

from collections.abc import Sequence

from charter.agent.checks.evidence import ConversationSoFar
from charter.agent.steps import Call
from charter.audit.compiled.support import Flaw
from charter.guided.agenda import departures
from charter.trace.agenda import requests_in
from charter.trace.events import AgendaItem, Event
from charter.wording.phrasebook import phrasebook
from charter_dsl.spec import Tool


def unrequested_write(tool: Tool, call: Call, events: Sequence[Event]) -> Flaw | None:
    """The runtime signs a customer in unasked. Any other write needs an open request."""
    requests = [item for item in _open(events) if item.tool == tool.name]
    if tool.sets or any(not departures(item, tool, call.arguments) for item in requests):
        return None
    if not requests:
        return Flaw("unrequested_write", f"No open request of the customer's asks for {tool.name}.")
    name = departures(requests[0], tool, call.arguments)[0]
    given, wanted = call.arguments[name], requests[0].inputs[name]
    return Flaw("unrequested_write", f"{tool.name} has {name} {given!r}, but the request has {wanted!r}.")


def request_left_open(scene: ConversationSoFar, text: str) -> Flaw | None:
    """Whether the runtime closes with `text` over a request for a write."""
    book, tools = phrasebook(scene.spec, scene.conversation.language), scene.spec.tools
    closes = text.endswith((book.say("anything_else"), book.say("goodbye")))
    for item in _open(scene.trace.events) if closes else ():
        if item.tool in tools and tools[item.tool].writes:
            return Flaw("left_undone", f"The conversation closes with the request for {item.tool} open.")
    return None


def _open(events: Sequence[Event]) -> list[AgendaItem]:
    return [each.item for each in requests_in(events) if each.item.status == "open"]
