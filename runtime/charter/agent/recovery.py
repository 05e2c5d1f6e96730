"""Keeps a conversation that the model leads from going round in circles, or losing a call to a question."""

from collections.abc import Sequence

from charter.assent import Action
from charter.guided import menus
from charter.guided.requests import last_words
from charter.guided.scene import OFFERS, Ask, Setting
from charter.sessions.gate import Gate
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
from charter_dsl import types as t

Proposal = tuple[str, object]


def is_stuck(events: Sequence[Event], text: str, giving_up: str) -> bool:
    """Whether saying `text` would make this the second turn in a row that gets nowhere."""
    starts = [index for index, event in enumerate(events) if isinstance(event, UserMessage)]
    said = [(index, event.text) for index, event in enumerate(events) if isinstance(event, AgentMessage)]
    if len(starts) < 2 or not said or said[-1][0] < starts[-2]:
        return False
    before = [each for _, each in said]
    idle = all(
        now == giving_up or now in earlier for now, earlier in ((text, before), (before[-1], before[:-1]))
    )
    written = any(each.result.edits or each.result.variables for each in settled_calls(events[starts[-2] :]))
    return idle and not written


def way_out(gate: Gate) -> Ask:
    scene = Setting(gate)
    return menus.offers(scene, scene.book.say("stuck"))


def chosen_person(gate: Gate) -> Proposal | None:
    """The handoff, if the customer's message picks it from the ways out."""
    match [each for each in gate.trace.events if not isinstance(each, Rating)][-3:]:
        case [Prompt(subject=subject) as prompt, AgentMessage(), UserMessage(text=text)] if subject == OFFERS:
            scene = Setting(gate)
            tool, numbers = scene.catalogue.handoff, scene.matcher.bare_numbers(text, len(prompt.values))
            if tool and [prompt.values[number - 1] for number in numbers] == [tool.name]:
                words = " ".join(each.text for each in gate.trace.events if isinstance(each, UserMessage))
                return tool.name, {
                    name: words[-1000:] for name, slot in tool.inputs.items() if slot.type == t.TEXT
                }
    return None


def kept_calls(gate: Gate) -> list[Proposal]:
    """The calls that the last message agreed to while asking something, unless a write has followed."""
    events = gate.trace.events
    heard = max((index for index, event in enumerate(events) if isinstance(event, UserMessage)), default=0)
    match events[heard : heard + 2]:
        case [UserMessage(text=reply), Answer(verdict="other")]:
            question = next(event for event in reversed(events[:heard]) if isinstance(event, Question))
            calls = [
                (each.tool, each.arguments)
                for each in events
                if isinstance(each, ToolCall) and each.id in question.call_ids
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
