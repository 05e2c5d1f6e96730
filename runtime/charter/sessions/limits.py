"""A rule's `allow` lines: which counts a call falls under, and whether one of them is used up."""

from contextlib import suppress
from decimal import localcontext
from typing import NamedTuple

from charter.base.text import each_text
from charter.services.errors import Unavailable
from charter.sessions.arguments import InvalidCall, validate
from charter.sessions.attempts import Attempts, key_for
from charter.sessions.contexts import Reading
from charter.sessions.prepare import UNAVAILABLE, outage
from charter.sessions.rules import denied_for
from charter.sessions.vault import keyed
from charter.trace.events import ToolCall, ToolResult
from charter.trace.masks import masked
from charter_dsl import Spec
from charter_dsl.safeguards import Allowance
from charter_dsl.spec import Arguments, Rule
from charter_dsl.values import ARITHMETIC, FAULTS, Value

_USED_UP = "the failures that it allows are used up"


class Count(NamedTuple):
    key: str
    allowance: Allowance


def admit(spec: Spec, call: ToolCall, context: Reading, attempts: Attempts, conversation: str) -> list[Count]:
    """The counts that a failure of the call adds to. Raises Stopped if one is used up.

    This comes before every rule, whose answers would otherwise go on telling right guesses from wrong.
    """
    tool = spec.tools.get(call.tool)
    if not (tool and any(rule.limits for rule in tool.rules)):
        return []
    counts = []
    with suppress(InvalidCall), localcontext(ARITHMETIC):
        _, arguments = validate(spec, call.tool, call.arguments)
        for rule in tool.rules:
            for place, allowance in enumerate(rule.limits):
                key = _key(spec, rule, place, arguments, context)
                key = key or key_for(rule.name, place, conversation, None)
                if attempts.are_used_up(key, allowance):
                    raise denied_for(spec, rule, context, _USED_UP)
                counts.append(Count(key, allowance))
    return counts


def is_failure(result: ToolResult) -> bool:
    return result.status in ("denied", "failed") and result.rule != UNAVAILABLE


def is_locked_out(result: ToolResult) -> bool:
    return (result.condition or "").endswith(f": {_USED_UP}")


def _key(spec: Spec, rule: Rule, place: int, arguments: Arguments, context: Reading) -> str | None:
    """None where the rule names nothing to count by, or nothing that exists."""
    per = rule.limits[place].per
    try:
        subject = per(context, arguments) if per else None
    except Unavailable as error:
        raise outage(error) from None
    except FAULTS:
        return None
    if subject is None:
        return None
    key = key_for(rule.name, place, subject)
    return keyed(key) if _is_secret(spec, rule, rule.limits[place], subject) else key


def _is_secret(spec: Spec, rule: Rule, allowance: Allowance, subject: Value) -> bool:
    """Whether it is worked out from an `unmasked` input, or holds a masked value that a record gave."""
    if any(spec.tools[tool].inputs[name].unmasked for tool in rule.tools for name in allowance.inputs):
        return True
    # As in the key, spaces make no difference.
    joined = each_text(subject, lambda text: "".join(text.split()))
    return bool(masked(spec, joined) != joined)
