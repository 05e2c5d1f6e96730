"""What the rules can already say about a call of which only some inputs are known."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import localcontext
from typing import NamedTuple

from charter.sessions.contexts import Reading
from charter_dsl.spec import Arguments, Check, Refusal, Rule, Tool
from charter_dsl.values import ARITHMETIC, FAULTS, Value


class Undecided(Exception):
    """The check needs an input that is not known yet."""


class Known(dict[str, Value]):
    def __missing__(self, name: str) -> Value:
        raise Undecided


class Denial(NamedTuple):
    rule: Rule
    detail: str = ""


def owns(tool: Tool, given: Arguments, reading: Reading) -> bool | None:
    """Whether the records named so far are the customer's. None if no rule can tell yet."""
    verdicts = [passes for _, passes in _ownership(tool, given, reading)]
    return all(verdicts) if verdicts else None


def denial(tool: Tool, given: Arguments, reading: Reading, *, in_order: bool = False) -> Denial | None:
    """The first rule that no further input could satisfy.

    With `in_order`, it stops at a rule that it cannot decide, which may be guarding the record.
    Rules on what was said or looked up are left to the gate, since the conversation can still meet them.
    """
    # Whatever another rule had to say would be about someone else's record.
    for rule, passes in _ownership(tool, given, reading):
        if not passes:
            return Denial(rule)
    is_counted = any(rule.limits for rule in tool.rules)
    for rule in tool.rules:
        if is_counted and rule.reads.inputs and not rule.check_ownership:
            # Answered here, a wrong guess would never reach the gate, which counts it.
            if in_order:
                return None
            continue
        try:
            refusal = _outcome(tool, rule.check, given, reading)
        except Undecided:
            if in_order:
                return None
            continue
        if refusal is not None and (in_order or not rule.reads.conversation):
            return Denial(rule, refusal)
    return None


def _ownership(tool: Tool, given: Arguments, reading: Reading) -> Iterator[tuple[Rule, bool]]:
    for rule in tool.rules:
        if rule.check_ownership:
            with suppress(Undecided):
                yield rule, _outcome(tool, rule.check_ownership, given, reading) is None


def _outcome(tool: Tool, check: Check, given: Arguments, reading: Reading) -> str | None:
    """None if it passes, and otherwise its `otherwise` text."""
    # Only the gate can judge a masked value, since all that is known of it here is its stand-in.
    masked = [name for name, slot in tool.inputs.items() if slot.unmasked]
    given = {name: value for name, value in given.items() if name not in masked or value is None}
    try:
        with localcontext(ARITHMETIC):
            refusal: Refusal | None = check(reading, Known(given))
    except FAULTS:
        return ""
    return refusal.detail if refusal else None
