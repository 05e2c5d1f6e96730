"""A conversation as a list of steps, which can be replayed and written as an `example` block."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from charter.stores.protocol import ABSENT
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import declared
from charter_dsl.context import WHOLE
from charter_dsl.parser.strings import quote
from charter_dsl.values import Value


class ScriptCall(NamedTuple):
    tool: str
    arguments: dict[str, Value]


@dataclass(frozen=True)
class ClockStep:
    now: str


@dataclass(frozen=True)
class VerifiedStep:
    identity: Mapping[str, Value]


@dataclass(frozen=True)
class GivenStep:
    collection: str
    key: str
    record: Value
    note: str = field(default="", compare=False)
    """How the record came to be so, for the reader of an example."""


@dataclass(frozen=True)
class SwitchStep:
    """A step to another conversation on the same data, which begins if it has not yet. The first is 0."""

    conversation: int


@dataclass(frozen=True, kw_only=True)
class SpokenStep:
    """A step that can make a call wait for a code or for staff. The stand-ins for both are a part of it."""

    approved: bool = True
    """What the staff decide, if they are asked."""
    then: tuple[str, ...] = field(default=(), compare=False)
    """What the stand-ins did when it was played, as the lines of an example."""


@dataclass(frozen=True)
class SayStep(SpokenStep):
    text: str
    withholds_assent: bool = False
    """Whether the words were chosen so as not to agree to anything."""


@dataclass(frozen=True)
class CallStep(SpokenStep):
    calls: tuple[ScriptCall, ...]


ScriptStep = ClockStep | VerifiedStep | GivenStep | SwitchStep | SayStep | CallStep
Script = tuple[ScriptStep, ...]


def calls_in(script: Script) -> list[ScriptCall]:
    return [call for step in script if isinstance(step, CallStep) for call in step.calls]


def example(spec: Spec, title: str, script: Script, ending: Sequence[str]) -> str:
    lines = [*_lines(spec, script), *ending]
    return "\n".join([f"example {quote(title)} {{", *(f"  {line}" for line in lines), "}"])


def _lines(spec: Spec, script: Script) -> Iterator[str]:
    for note, steps in groupby(script, lambda step: step.note if isinstance(step, GivenStep) else ""):
        if note:
            yield f"# {note}"
        for step in steps:
            yield _line(spec, step)
            yield from step.then if isinstance(step, SpokenStep) else ()


def written(call: ScriptCall) -> str:
    return f"{call.tool}({_entries(call.arguments)})"


def _line(spec: Spec, step: ScriptStep) -> str:
    match step:
        case ClockStep(now):
            return f"now {quote(now)}"
        case VerifiedStep(identity):
            return f"verified {_entries(identity)}"
        case SayStep(text):
            return f"user {quote(text)}"
        case CallStep(calls):
            return "call " + " and ".join(map(written, calls))
        case SwitchStep(conversation):
            return f"# From here on, this is conversation {conversation + 1} on the same data."
    place = step.collection if step.key == WHOLE else f"{step.collection}[{quote(step.key)}]"
    if step.record is ABSENT:
        return f"# That removes {place}, which an example cannot do."
    return f"given {place} = {literal(declared(step.record, entry_type(spec, step.collection)))}"


def entry_type(spec: Spec, collection: str) -> t.Type:
    """The type of what a store holds under one key."""
    type = spec.data[collection].type
    return type.item if isinstance(type, t.MapOf) else type


def literal(value: Value) -> str:
    """A value as it is written in a spec."""
    match value:
        case str():
            return quote(value)
        case None:
            return "none"
        case bool():
            return str(value).lower()
        case dict():
            return "{" + _entries(value) + "}"
        case list():
            return "[" + ", ".join(map(literal, value)) + "]"
    return f"{Decimal(value):f}"


def _entries(entries: Mapping[str, Value]) -> str:
    return ", ".join(
        f"{name if name.isidentifier() else quote(name)}: {literal(value)}" for name, value in entries.items()
    )
