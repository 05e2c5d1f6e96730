"""Arguments that neither the customer nor a tool supplied."""

import re
from collections.abc import Iterator
from typing import Any

from charter.agent.checks.evidence import corrections, customer_words
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.prompt import rules_text
from charter.agent.steps import Call, Step
from charter.sessions.gate import Gate
from charter_dsl import types

_IDENTIFIER = re.compile(r"\S+@\S+|[#+]?\d{4,}|#?(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{4,}", re.A)
_PLACEHOLDER = re.compile(
    r"<[^<>]*>|\[[^][]*\]|\{[^{}]*\}|(your|example)[-_]\S*|unknown|placeholder|\.+|\?+", re.I
)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT.*")
_STEM_LENGTH = 4


class MadeUpValues(Hook):
    """Sends back a key, an identifier or a placeholder that the conversation does not hold."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        for call in step.calls:
            for name, value in made_up_values(context.gate, call):
                feedback = (
                    f"{call.tool} was not called: nobody gave {name} {value!r}. "
                    f"Find the real {name} with a tool, or ask the customer for it."
                )
                # With one tool taken away, a model reaches for the nearest, so only lookups are left.
                tools = context.gate.spec.tools.values()
                acting = [tool.name for tool in tools if tool.writes or tool.hands_off]
                return SendBack("made_up_value", feedback, withhold=[call.tool, *acting])
        return None


class UnaskedChoices(Hook):
    """Has the model ask, once, before it picks one of a write's choices that nobody has mentioned."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        gate = context.gate
        asked = {each.feedback for each in corrections(gate.trace.events, "unasked_choice")}
        for call in step.calls:
            tool = gate.spec.tools[call.tool]
            for name, declared in tool.inputs.items() if tool.writes else ():
                choice = declared.type
                if (
                    not isinstance(choice, types.Choice)
                    or name not in call.arguments
                    or len(choice.values) < 2
                ):
                    continue
                feedback = (
                    f"{call.tool} was not called: the customer has not given the {name} "
                    f"({' or '.join(choice.values)}). Ask them."
                )
                if feedback not in asked and not _was_raised(gate, call.tool, name, choice.values):
                    return SendBack("unasked_choice", feedback, withhold=gate.spec.tools)
        return None


def made_up_values(gate: Gate, call: Call) -> Iterator[tuple[str, str]]:
    """The name and value of each argument that has to come from the conversation, and does not."""
    for input_name, declared in gate.spec.tools[call.tool].inputs.items():
        for name, value, kind in _texts(input_name, call.arguments.get(input_name), declared.type):
            if _needs_source(name, value, kind) and not has_source(gate, value):
                yield name, value


def has_source(gate: Gate, value: str) -> bool:
    """Whether the customer, a tool, the host or the rules gave this value."""
    if not value.strip():
        return False
    if gate.conversation.seen(value) or value in gate.variables.values():
        return True
    if re.search(rf"(?<![\w@.]){re.escape(value)}(?![\w@])", rules_text(gate.spec)):
        return True
    if "@" in value:
        return False
    # People type "b1001" or just "1001" for B-1001.
    spellings = [value, *re.findall(r"^\D+(\d{4,})$", value)]
    loose = (r"[\W_]{0,2}".join(filter(str.isalnum, each.casefold())) for each in spellings)
    words = customer_words(gate.trace.events)
    return any(each and re.search(rf"(?<![a-z0-9]){each}(?![a-z0-9])", words) for each in loose)


def _texts(name: str, value: Any, kind: types.Type) -> Iterator[tuple[str, str, types.Type]]:
    match value, types.required(kind):
        case "", _ if isinstance(kind, types.Optional):
            return
        case str(), inner:
            yield name, value, inner
        case list(), types.ListOf(item):
            for each in value:
                yield from _texts(name, each, item)
        case dict(), types.MapOf(item):
            for each in value.values():
                yield from _texts(name, each, item)
        case dict(), types.Record(fields):
            for field_name, field in fields.items():
                yield from _texts(field_name, value.get(field_name), field.type)


def _needs_source(name: str, value: str, kind: types.Type) -> bool:
    if isinstance(kind, types.Key):
        return True
    if kind != types.TEXT or _TIMESTAMP.fullmatch(value):
        return False
    if name == "id" or name.endswith(("_id", "_ids", "email")):
        return True
    # An empty second address line is no invention.
    return bool(value and (value == name or _PLACEHOLDER.fullmatch(value) or _IDENTIFIER.fullmatch(value)))


def _was_raised(gate: Gate, tool: str, name: str, choices: tuple[str, ...]) -> bool:
    if any(map(gate.conversation.seen, choices)):
        return True
    # "Cancel my order" says nothing about "ordered by mistake".
    topic = _stems(" ".join([name, *choices])) - _stems(tool)
    return bool(topic & _stems(customer_words(gate.trace.events)))


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in re.findall(rf"[^\W\d_]{{{_STEM_LENGTH},}}", text.casefold())}
