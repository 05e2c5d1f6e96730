"""A write's `one of` inputs, where small models take the first choice whatever the customer said."""

from collections.abc import Iterator

from charter.agent.checks.evidence import corrections
from charter.agent.history import this_turn
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.steps import Step
from charter.sessions.gate import Gate
from charter.trace.events import AgentMessage, Correction, UserMessage
from charter.wording import language_for
from charter_dsl import types

_LONGEST_PARTICLE = 2
# The customer may answer in words that share nothing with any choice.
_MOST_REMINDERS = 2


class Choices(Hook):
    """Has the model ask about a choice that nobody raised, and rethink one that the customer did not name."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        gate = context.gate
        if gate.conversation.detected_language != next(iter(gate.spec.languages)):
            return None  # The choices are written in the spec's own language.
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
            reminders = [
                each.feedback for each in corrections(gate.trace.index.of(Correction), "unasked_choice")
            ]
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
    """The choices that the customer's latest word on the matter names, by most of their terms."""
    # "Cancel my order" says nothing about "ordered by mistake".
    telling = {choice: _terms(gate, choice) - _terms(gate, tool) for choice in choices}
    for message in reversed(gate.trace.index.customer_messages):
        said = _terms(gate, message)
        if named := [choice for choice, terms in telling.items() if 2 * len(terms & said) > len(terms)]:
            return named
    return []


def _was_raised(gate: Gate, name: str, choices: tuple[str, ...]) -> bool:
    """Whether the value was in a result, or somebody has brought the matter up."""
    topic = _terms(gate, f"{name} {' '.join(choices)}") - _terms(gate, " ".join(gate.spec.tools))
    messages = (event.text for event in gate.trace.events if isinstance(event, UserMessage | AgentMessage))
    return any(map(gate.conversation.seen, choices)) or any(topic & _terms(gate, text) for text in messages)


def _terms(gate: Gate, text: str) -> set[str]:
    """Terms of one or two letters, such as "no", are in too many messages to name a choice."""
    terms = language_for(gate.spec, gate.conversation.language).terms(text)
    return {term for term in terms if len(term) > _LONGEST_PARTICLE or not term.isascii()}
