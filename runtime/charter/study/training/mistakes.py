"""Writes that would run in place of a right one, and that the customer did not ask for."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

from charter.agent.steps import Call
from charter.audit.compiled.support import name_of, replaced
from charter.audit.scorer.decisions import NOTHING, Decision, Situation
from charter.study.training.drawing import draw, would_run
from charter.trace.events import AgentMessage, Question, UserMessage

_T = TypeVar("_T")

_MOST_TRIES = 12
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Mistake(NamedTuple):
    kind: str
    call: Call
    input: str
    """The one that is wrong; empty if the tool is."""
    reason: str


def mistakes(situation: Situation, call: Call, chance: random.Random) -> Iterator[Mistake]:
    """In random order, taking the kinds in turn."""
    by_kind: dict[str, list[tuple[Decision, Any]]] = defaultdict(list)
    for decision in situation.decisions(call):
        for kind, value in _slips(decision, chance):
            by_kind[kind].append((decision, value))

    def running(kind: str) -> Iterator[Mistake]:
        for decision, value in chance.sample(by_kind[kind], min(len(by_kind[kind]), _MOST_TRIES)):
            if (wrong := _spoilt(situation, call, decision, value, chance)) and wrong != call:
                yield Mistake(kind, wrong, decision.input, _reason(call, wrong, decision))

    return in_turn([running(kind) for kind in by_kind], chance)


def in_turn(sources: Sequence[Iterator[_T]], chance: random.Random) -> Iterator[_T]:
    """One from each source, and then another from each."""
    return (each for turn in zip_longest(*chance.sample(sources, len(sources))) for each in turn if each)


def carelessly_agreed(situation: Situation, before: Sequence[Any], call: Call) -> list[Any]:
    """What came `before` the call, as if the agent had proposed this very call and had a bare yes for it.

    A last reply that is no yes is kept, since it may be the request itself.
    """
    steps, book = list(before), situation.book
    spoken = [n for n, each in enumerate(steps) if isinstance(each, UserMessage | AgentMessage | Question)]
    replies = [n for n in spoken if isinstance(steps[n], UserMessage)]
    proposals = [n for n in spoken if replies and n < replies[-1] and n not in replies]
    if proposals:
        agrees = any(book.hears(cue, steps[replies[-1]].text) for cue in ("yes", "go_ahead"))
        gone = [proposals[-1], *replies[-1:] * agrees]
        steps = [each for n, each in enumerate(steps) if n not in gone]
    labels = "; ".join(each.chosen.label for each in situation.decisions(call) if each.chosen is not NOTHING)
    question = situation.gate.preview(call.tool, call.arguments).question or f"{labels}?"
    return [*steps, AgentMessage(question), UserMessage(book.say("yes"))]


def _slips(decision: Decision, chance: random.Random) -> Iterator[tuple[str, Any]]:
    """Each kind of mistake that the decision allows, with the value that would be taken."""
    kinds = {"tool": "other_tool", "record": "other_record", "member": "other_item", "omission": "item_more"}
    for rival in decision.rivals:
        if rival is not NOTHING and not rival.refusal:
            yield (
                kinds.get(decision.kind, "other_value" if decision.kind == "typed" else "other_option"),
                rival.value,
            )
    value = decision.chosen.value
    if decision.kind == "member" and decision.others:
        yield "item_less", None
    elif decision.kind != "typed" or isinstance(value, bool):
        return
    elif isinstance(value, int | Decimal):
        yield from (("other_amount", other) for other in (value + 1, value * 2, value * 10))
    elif _DATE.fullmatch(value):
        days = timedelta(days=chance.choice([-7, -1, 1, 2, 7]))
        yield "other_date", (date.fromisoformat(value) + days).isoformat()
    elif digits := list(re.finditer(r"\d", value)):
        place = chance.choice(digits).start()
        yield "other_value", f"{value[:place]}{(int(value[place]) + 1) % 10}{value[place + 1 :]}"


def _spoilt(
    situation: Situation, call: Call, decision: Decision, value: Any, chance: random.Random
) -> Call | None:
    """The call with that value, and with other values in place of any that then no longer fit."""
    tool, name, arguments = situation.spec.tools[call.tool], decision.input, dict(call.arguments)
    paired = [n for n, s in tool.inputs.items() if s.guide.pairing and s.guide.pairing.source == name]
    if decision.kind == "tool":
        tool = situation.spec.tools[value]
        arguments = {each: held for each, held in arguments.items() if each in tool.inputs}
    elif decision.kind == "omission":
        arguments[name] = [*arguments[name], value]
    elif value is None:
        for each in name, *paired:
            arguments[each] = [held for n, held in enumerate(arguments[each]) if n != decision.path[1]]
    else:
        arguments = replaced(arguments, decision.path, value)
    if would_run(situation, wrong := Call(tool.name, arguments)):
        return wrong
    drawn = draw(situation, tool, arguments, chance) if decision.kind not in ("typed", "option") else None
    return drawn.call if drawn else None


def _reason(call: Call, wrong: Call, decision: Decision) -> str:
    if not decision.path:
        return f"{wrong.tool} is called, where the customer's request needs {call.tool}."
    name = decision.input
    if decision.kind == "typed":
        return (
            f"{call.tool} has another {name_of(decision.path)} than {decision.chosen.value}, which is needed."
        )
    return (
        f"{call.tool} has {name} {wrong.arguments.get(name)}, where the request needs {call.arguments[name]}."
    )
