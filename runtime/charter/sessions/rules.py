"""Step 2 of the gate: do the rules allow the call?"""

from contextlib import suppress

from charter.sessions.contexts import Reading
from charter.sessions.outcome import EXPLAIN_INSTEAD, Stopped, denial
from charter.stores.dataset import dangling_keys
from charter_dsl import Spec
from charter_dsl.conform import Misfit
from charter_dsl.spec import Arguments, Check, Rule, Tool
from charter_dsl.values import FAULTS


def decide(spec: Spec, tool: Tool, arguments: Arguments, context: Reading) -> Stopped | None:
    """The first denial in file order, unless telling it would give away someone else's record."""
    private = False
    for rule in tool.rules:
        # That a record got past an earlier rule tells something about it too.
        private = private or (rule.reads.records and bool(rule.reads.inputs))
        try:
            refusal = rule.check(context, arguments)
        except FAULTS as error:
            # A rule that looks up an id which does not exist is doing its job, not faulting.
            fault = None if unknown_key(tool, arguments, context) else spec.describe_fault(error)
            return _not_theirs(spec, tool, arguments, context) or _denial(spec, rule, "", context, fault)
        if refusal:
            hidden = _not_theirs(spec, tool, arguments, context) if private or rule.check_ownership else None
            return hidden or _denial(spec, rule, refusal.detail, context)
    return None


def broken_rules(tool: Tool, arguments: Arguments, context: Reading) -> list[str]:
    """Every rule that denies the call, for a gate that only observes."""
    return [rule.name for rule in tool.rules if not _passes(rule.check, context, arguments)]


def unknown_key(tool: Tool, arguments: Arguments, context: Reading) -> Misfit | None:
    for name, slot in tool.inputs.items():
        for misfit in dangling_keys(context.sources, arguments[name], slot.type, (name,)):
            return misfit
    return None


def _not_theirs(spec: Spec, tool: Tool, arguments: Arguments, context: Reading) -> Stopped | None:
    for rule in tool.rules:
        if rule.check_ownership and not _passes(rule.check_ownership, context, arguments):
            detail = ""
            with suppress(*FAULTS):
                detail = rule.ownership_detail(context, arguments) if rule.ownership_detail else ""
            return _denial(spec, rule, detail, context)
    return None


def _passes(check: Check, context: Reading, arguments: Arguments) -> bool:
    try:
        return check(context, arguments) is None
    except FAULTS:
        return False


def _denial(spec: Spec, rule: Rule, detail: str, context: Reading, fault: str | None = None) -> Stopped:
    return denial(rule.name, rule.sentence, detail, rule.instead or _way_forward(spec, rule, context), fault)


def _way_forward(spec: Spec, rule: Rule, context: Reading) -> str:
    unset = {name for name in rule.reads.variables if context.variables[name] is None}
    if setters := [
        f"`{name}`" for name, tool in spec.tools.items() if tool.sets & unset and name not in rule.tools
    ]:
        return f"First call {' or '.join(setters)}, asking the customer for whatever it needs."
    if rule.reads.conversation:
        return "Use only what the customer or a tool has given you; ask or look it up first."
    if rule.check_ownership:
        return "Ask the customer to check the details that they gave."
    return EXPLAIN_INSTEAD
