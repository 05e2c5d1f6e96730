"""The system message. It stays the same for a whole conversation."""

from collections.abc import Mapping, Sequence
from typing import Any

from charter.agent.modes import Native
from charter.base import exactjson
from charter.sessions.gate import Gate
from charter_dsl import Spec

_METHOD = """\
How to work:
- You know nothing about the customer or their records until a tool tells you.
- Pass a tool only values that the customer gave or that a tool returned. If one is missing and no tool \
can find it, ask the customer for it.
- {changes}
- Say that something is done only after its tool has done it. If it is not allowed, tell the customer why.
- Hand over to a person only if the customer asks for one, or the rules tell you to.
- Keep messages to one or two sentences."""

_GUARDED = (
    "When the customer wants a change and you have the values, call the tool at once. "
    "Never ask for confirmation: the system checks the rules and asks the customer."
)
_UNGUARDED = (
    "Check the rules yourself before each call. "
    "Before any call that changes something, tell the customer what you will do and wait for their yes."
)
_EXAMPLES = "Examples from other customers. Their values are not this customer's."


def rules_text(spec: Spec) -> str:
    return f"Rules:\n{spec.policy_text}".strip()


def system_prompt(
    gate: Gate, mode: Native, instructions: str, examples: Sequence[Mapping[str, Any]] = ()
) -> str:
    trace = gate.trace
    began = trace.events[0].at
    # A running clock is given by its date alone, so that conversations share a cached prefix.
    facts = [f"The time is {began}." if trace.now else f"Today is {began[:10]}."]
    if trace.verified:
        facts.append(f"The customer is already identified: {exactjson.dumps(trace.verified)}.")
    parts = [
        f"You are a support agent, chatting with one customer. {gate.spec.description}",
        rules_text(gate.spec),
        _METHOD.format(changes=_GUARDED if trace.guarded else _UNGUARDED),
        instructions,
        mode.instructions(),
        "\n".join([_EXAMPLES, *map(_worked, examples)]) if examples else "",
        " ".join(facts),
    ]
    return "\n\n".join(part.strip() for part in parts if part)


def _worked(example: Mapping[str, Any]) -> str:
    call = {"name": example["tool"], "arguments": example["arguments"]}
    return f"Customer: {exactjson.dumps(example['customer'])}\nThe call for it: {exactjson.dumps(call)}"
