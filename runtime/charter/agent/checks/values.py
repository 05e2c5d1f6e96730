"""Arguments that neither the customer nor a tool supplied."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from charter.agent.checks.evidence import ConversationSoFar
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.prompt import rules_text
from charter.agent.steps import Call, Step
from charter.wording import Mentions
from charter_dsl import types
from charter_dsl.spec import Tool

_IDENTIFIER = re.compile(r"\S+@\S+|[#+]?\d{4,}|#?(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{4,}", re.A)
_PLACEHOLDER = re.compile(
    r"<[^<>]*>|\[[^][]*\]|\{[^{}]*\}|(your|example)[-_]\S*|unknown|placeholder|\.+|\?+", re.I
)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT.*")


class MadeUpValues(Hook):
    """Sends back a key, an identifier or a placeholder that the conversation does not hold."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        for call in step.calls:
            for name, value in made_up_values(context.gate, call):
                feedback = f"{call.tool} was not called: nobody gave {name} {value!r}. "
                slot = context.gate.spec.tools[call.tool].inputs.get(name)
                if slot and isinstance(slot.type, types.Optional):
                    feedback += f"It is optional: call {call.tool} again without {name}."
                    return SendBack("made_up_value", feedback)
                feedback += f"Find the real {name} with a tool, or ask the customer for it."
                # With one tool taken away, a model reaches for the nearest, so only lookups are left.
                tools = context.gate.spec.tools.values()
                acting = [tool.name for tool in tools if tool.writes or tool.hands_off]
                return SendBack("made_up_value", feedback, withhold=[call.tool, *acting])
        return None


def made_up_values(scene: ConversationSoFar, call: Call) -> Iterator[tuple[str, str]]:
    """The name and value of each argument that has to come from the conversation, and does not."""
    for name, value, kind in typed_leaves(scene.spec.tools[call.tool], call.arguments):
        if isinstance(value, str) and _needs_source(name, value, kind) and not has_source(scene, value):
            yield name, value


def typed_leaves(tool: Tool, arguments: Mapping[str, Any]) -> Iterator[tuple[str, Any, types.Type]]:
    """The name, value and declared type of each text and number among a call's arguments."""
    for name, declared in tool.inputs.items():
        yield from _leaves(name, arguments.get(name), declared.type)


def has_source(scene: ConversationSoFar, value: str) -> bool:
    """Whether the customer, a tool, the host or the rules gave this value."""
    return scene.conversation.seen(value) or value in Mentions(
        *scene.variables.values(), rules_text(scene.spec)
    )


def _leaves(name: str, value: Any, kind: types.Type) -> Iterator[tuple[str, Any, types.Type]]:
    match value, types.required(kind):
        case "", _ if isinstance(kind, types.Optional):
            return
        case str() | int() | Decimal(), inner:
            yield name, value, inner
        case list(), types.ListOf(item):
            for each in value:
                yield from _leaves(name, each, item)
        case dict(), types.MapOf(item):
            for each in value.values():
                yield from _leaves(name, each, item)
        case dict(), types.Record(fields):
            for field_name, field in fields.items():
                yield from _leaves(field_name, value.get(field_name), field.type)


def _needs_source(name: str, value: str, kind: types.Type) -> bool:
    if isinstance(kind, types.Key):
        return True
    if kind != types.TEXT or _TIMESTAMP.fullmatch(value):
        return False
    if name == "id" or name.endswith(("_id", "_ids", "email")):
        return True
    # An empty second address line is no invention.
    return bool(value and (value == name or _PLACEHOLDER.fullmatch(value) or _IDENTIFIER.fullmatch(value)))
