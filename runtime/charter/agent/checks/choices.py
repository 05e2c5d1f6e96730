"""A write's `one of` inputs, where small models take the first choice whatever the customer said."""

import re
from collections.abc import Iterator

from charter.agent.checks.evidence import corrections
from charter.agent.history import this_turn
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.steps import Step
from charter.sessions.gate import Gate
from charter.trace.events import AgentMessage, UserMessage
from charter_dsl import types

_STEM_LENGTH = 4
# The customer may answer in words that share nothing with any choice, or in another language.
_MOST_REMINDERS = 2


class Choices(Hook):
    """Has the model ask about a choice that nobody raised, and rethink one that the customer did not name."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        gate = context.gate
        for tool, name, chosen, choices in _choices(gate, step):
            named = _named_by_customer(gate, tool, choices)
            if (
                named
                and chosen not in named
                and not corrections(this_turn(gate.trace.events), "other_choice")
            ):
                feedback = (
                    f"{tool} was not called: for {name}, the customer spoke of {named[0]!r}. Call it again."
                )
                return SendBack("other_choice", feedback)
            feedback = f"{tool} was not called. Ask the customer for the {name}: {' or '.join(choices)}?"
            reminders = [each.feedback for each in corrections(gate.trace.events, "unasked_choice")]
            if not (
                named or _was_raised(gate, name, choices) or reminders.count(feedback) >= _MOST_REMINDERS
            ):
                return SendBack("unasked_choice", feedback, withhold=gate.spec.tools)
        return None


def _choices(gate: Gate, step: Step) -> Iterator[tuple[str, str, object, tuple[str, ...]]]:
    for call in step.calls:
        tool = gate.spec.tools[call.tool]
        for name, slot in tool.inputs.items():
            kind = slot.type
            if tool.writes and name in call.arguments and isinstance(kind, types.Choice) and kind.values[1:]:
                yield call.tool, name, call.arguments[name], kind.values


def _named_by_customer(gate: Gate, tool: str, choices: tuple[str, ...]) -> list[str]:
    """The choices that the customer's latest word on the matter touches."""
    for event in reversed(gate.trace.events):
        if isinstance(event, UserMessage):
            # "Cancel my order" says nothing about "ordered by mistake".
            words = _stems(event.text) - _stems(tool)
            if named := [choice for choice in choices if _stems(choice) & words]:
                return named
    return []


def _was_raised(gate: Gate, name: str, choices: tuple[str, ...]) -> bool:
    """Whether the value was in a result, or somebody has brought the matter up."""
    topic = _stems(f"{name} {' '.join(choices)}") - _stems(" ".join(gate.spec.tools))
    messages = (event.text for event in gate.trace.events if isinstance(event, UserMessage | AgentMessage))
    return any(map(gate.conversation.seen, choices)) or any(topic & _stems(text) for text in messages)


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in re.findall(rf"[^\W\d_]{{{_STEM_LENGTH},}}", text.casefold())}
