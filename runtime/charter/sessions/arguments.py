"""Step 1 of the gate: does the call fit a tool?"""

from collections.abc import Mapping

from charter.stores.feeds import STORED
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import Conformer, Misfit, is_left_out
from charter_dsl.diagnostics import suggest
from charter_dsl.spec import Tool
from charter_dsl.values import Value

MAX_SIZE = 100_000


class InvalidCall(Exception):
    """Its text is written for the model, so that the next attempt can be right."""


def as_json(arguments: object) -> Value:
    """A private copy that a trace can hold. Raises InvalidCall for what is too large, or is not JSON."""
    size, waiting = 0, [arguments]
    while waiting:
        value = waiting.pop()
        size += len(value) + 1 if isinstance(value, str | dict | list | tuple) else 1
        if size > MAX_SIZE:
            raise InvalidCall(f"The arguments are longer than the limit of {MAX_SIZE:,} characters.")
        if isinstance(value, dict | list | tuple):
            waiting += [*value, *value.values()] if isinstance(value, dict) else value
    try:
        return STORED.conform(arguments, t.ANYTHING)
    except Misfit as misfit:
        raise InvalidCall(f"The arguments are not JSON: {misfit}.") from None


def validate(spec: Spec, name: str, arguments: Value) -> tuple[Tool, dict[str, Value]]:
    """The tool, and a value for each of its inputs. Raises InvalidCall."""
    tool = spec.tools.get(name)
    if tool is None:
        raise InvalidCall(f"There is no tool `{name}`; {suggest(name, spec.tools) or 'this domain has none'}")
    if not isinstance(arguments, Mapping):
        raise InvalidCall("The arguments must be a JSON object.")
    conformer = Conformer(keep_undeclared=False, money_places=spec.locale.currency.places, from_a_model=True)
    problems = [
        f"`{name}` has no input `{given[:80]}` ({suggest(given, tool.inputs) or 'it takes none'})"
        for given in [each for each in arguments if each not in tool.inputs][:5]
    ]
    values = {}
    for slot in tool.inputs.values():
        if not slot.required and is_left_out(arguments.get(slot.name), slot.type):
            values[slot.name] = slot.default
        elif slot.name not in arguments:
            problems.append(f"`{slot.name}` is missing")
        else:
            try:
                values[slot.name] = conformer.conform(arguments[slot.name], slot.type, (slot.name,))
            except Misfit as misfit:
                problems.append(str(misfit))
    if problems:
        raise InvalidCall("; ".join(problems))
    return tool, values
