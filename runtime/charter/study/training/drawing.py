"""Calls drawn at random from a spec's options, as guided mode would fill them in."""

import random
import string
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from charter.agent.steps import Call
from charter.audit.scorer.decisions import Situation
from charter.guided.form import Blank, Form, RequestDenied
from charter.trace.events import AgendaItem
from charter_dsl import types as t
from charter_dsl.spec import Arguments, Tool
from charter_dsl.values import FAULTS

_MOST_BLANKS = 30


class Drawn(NamedTuple):
    call: Call
    answers: list[tuple[Blank, Any]]
    """What had to be asked, each with the value that was drawn for it."""


def draw(situation: Situation, tool: Tool, given: Arguments, chance: random.Random) -> Drawn | None:
    """A call that keeps as much of `given` as still fits. None if this draw led to none that would run."""
    item, answers = AgendaItem(0, tool.name, inputs=dict(given)), list[tuple[Blank, Any]]()
    # As if the customer's words had been searched, so that what the spec can assume is assumed.
    item.sources = {name: "" for name in tool.fields if chance.random() < 0.6}
    form = Form(item, tool, situation.catalogue, situation.records, situation.options)
    for _ in range(_MOST_BLANKS):
        try:
            blank = form.next_blank()
        except (RequestDenied, *FAULTS):
            return None
        if not isinstance(blank, Blank):
            call = Call(tool.name, dict(blank))
            return Drawn(call, answers) if would_run(situation, call) else None
        if (value := _value(situation, blank, chance)) is None:
            return None
        answers.append((blank, value))
        if blank.position is not None:
            value = [*item.inputs.get(blank.name, [])[: blank.position], value]
        item.inputs = {**item.inputs, blank.name: value}
    return None


def would_run(situation: Situation, call: Call) -> bool:
    """Whether it changes something and breaks no rule, other than those on what was said or looked up."""
    prepared, rules = situation.gate.preview(call.tool, call.arguments), situation.spec.tools[call.tool].rules
    excused = {rule.name for rule in rules if rule.reads.conversation and not rule.check_ownership}
    result = prepared.result
    return not prepared.refused and bool(result.edits or result.requests) and excused >= {*result.violations}


def _value(situation: Situation, blank: Blank, chance: random.Random) -> Any:
    if allowed := [each.value for each in blank.allowed]:
        count = min(len(allowed), chance.choice([1, 1, 1, 2, 2, 3, len(allowed)]))
        return chance.sample(allowed, count) if blank.several else chance.choice(allowed)
    today = date.fromisoformat(situation.gate.clock.read().today)
    return None if blank.closed else _made_up(blank.type, today, chance)


def _made_up(kind: t.Type, today: date, chance: random.Random) -> Any:
    match t.required(kind):
        case t.Choice(values):
            return chance.choice(values)
        case t.Record(fields):
            return {name: _made_up(field.type, today, chance) for name, field in fields.items()}
        case t.ListOf(item):
            return [_made_up(item, today, chance)]
        case t.Simple("date"):
            return (today + timedelta(days=chance.randint(1, 14))).isoformat()
        case t.Simple("int"):
            return chance.randint(1, 4)
        case t.Simple("money" | "number"):
            return Decimal(chance.randint(5, 200))
        case t.Simple("text"):
            return "".join(chance.choices(string.ascii_lowercase, k=6)).capitalize()
    return None
