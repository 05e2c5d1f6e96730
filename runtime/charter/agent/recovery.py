"""Keeps a conversation that the model leads from going round in circles, or losing a call to a question."""

from collections import Counter
from itertools import islice

from charter.assent import Action
from charter.guided import menus
from charter.guided.requests import handoff_summary, last_words
from charter.guided.scene import OFFERS, Ask, Setting
from charter.sessions.gate import Gate
from charter.trace import Trace
from charter.trace.calls import settled_calls
from charter.trace.events import (
    AgentMessage,
    Answer,
    End,
    Event,
    Prompt,
    Question,
    Rating,
    ToolCall,
    ToolResult,
    UserMessage,
)
from charter.wording.phrasebook import phrasebook

Proposal = tuple[str, object]


class _AgentMessages:
    """How often the agent has said each thing."""

    def __init__(self) -> None:
        self.times = Counter[str]()

    def follow(self, event: Event) -> None:
        if isinstance(event, AgentMessage):
            self.times[event.text] += 1


def is_stuck(trace: Trace, text: str, giving_up: str) -> bool:
    """Whether saying `text` would make this the second turn in a row that gets nowhere."""
    index = trace.index
    starts, said_at = index.places(UserMessage), index.places(AgentMessage)
    if len(starts) < 2 or not said_at or said_at[-1] < starts[-2]:
        return False
    said, last = trace.projection(_AgentMessages).times, index.of(AgentMessage)[-1].text
    idle = (text == giving_up or said[text] > 0) and (last == giving_up or said[last] > 1)
    results = (each.result for each in settled_calls(trace.events[starts[-2] :]))
    return idle and not any(each.edits or each.variables for each in results)


def way_out(gate: Gate) -> Ask:
    scene = Setting(gate)
    return menus.offers(scene, scene.book.say("stuck"))


def chosen_person(gate: Gate) -> Proposal | None:
    """The handoff, if the customer's message picks it from the ways out."""
    latest_first = (each for each in reversed(gate.trace.events) if not isinstance(each, Rating))
    match list(islice(latest_first, 3)):
        case [UserMessage(text=text), AgentMessage(), Prompt(subject=subject) as prompt] if subject == OFFERS:
            scene = Setting(gate)
            tool, numbers = scene.catalogue.handoff, scene.matcher.bare_numbers(text, len(prompt.values))
            if tool and [prompt.values[number - 1] for number in numbers] == [tool.name]:
                return tool.name, handoff_summary(tool, gate.trace.index.customer_messages)
    return None


def kept_calls(gate: Gate) -> list[Proposal]:
    """The calls that the last message agreed to while asking something, unless a write has followed."""
    events, index = gate.trace.events, gate.trace.index
    heard = index.last_place(UserMessage, len(events)) or 0
    match events[heard : heard + 2]:
        case [UserMessage(text=reply), Answer(verdict="other")]:
            question = next(event for event in reversed(events[:heard]) if isinstance(event, Question))
            calls = [
                (each.tool, each.arguments)
                for each, *_ in index.settled_since(heard)
                if each.id in question.call_ids
            ]
            since = (gate.spec.tools.get(each.tool) for each in events[heard:] if isinstance(each, ToolCall))
            if not any(tool and tool.writes for tool in since) and gate.judge.agrees_but_asks(
                reply, Action(question.text, calls)
            ):
                return calls
    return []


def unfinished_write(gate: Gate) -> list[str]:
    """What to tell of a write that has just ended the conversation, since the model will not be asked."""
    match gate.trace.events[-2:]:
        case [ToolResult(status="failed") as result, End() as end]:
            return [last_words(phrasebook(gate.spec, gate.conversation.language), result, end)]
    return []
