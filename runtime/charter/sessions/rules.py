"""Step 2 of the gate: do the rules allow the call?"""

from collections.abc import Callable, Sequence
from contextlib import suppress

from charter.sessions.contexts import Reading
from charter.sessions.denials import denied_by, describe
from charter.sessions.outcome import EXPLAIN_INSTEAD, Stopped
from charter.stores.dataset import dangling_keys
from charter_dsl import Spec
from charter_dsl.conform import Misfit
from charter_dsl.safeguards import Need
from charter_dsl.spec import Arguments, Check, Rule, Tool
from charter_dsl.values import FAULTS

Passed = Callable[[Need, Reading], bool]
"""Whether the customer has given a passcode."""


def decide(
    spec: Spec,
    tool: Tool,
    arguments: Arguments,
    context: Reading,
    needs: list[Need],
    passed: Passed,
) -> Stopped | None:
    """The first denial in file order, unless telling it would give away someone else's record.

    What the call has to wait for is added to `needs`. A passcode stops it like a denial, so that later
    rules tell nothing to someone who lacks the code.
    """
    private = False
    for rule in tool.rules:
        # That a record got past an earlier rule tells something about it too.
        private = private or (rule.reads.records and bool(rule.reads.inputs))
        try:
            refusal = rule.check(context, arguments)
            if not (refusal or rule.needs):
                continue
            found = rule.needs(context, arguments) if rule.needs and not refusal else []
            code = _missing_passcode(found, passed, context)
        except FAULTS as error:
            # A rule that looks up an id which does not exist is doing its job, not faulting.
            place = spec.describe_fault(error)
            fault = None if unknown_key(tool, arguments, context) else place
            stop = _denial(spec, rule, context, "", place, fault)
            return _not_theirs(spec, tool, arguments, context) or _worded(stop, rule, arguments, context)
        if refusal:
            secret = private or rule.check_ownership
            hidden = _not_theirs(spec, tool, arguments, context) if secret or rule.refusal else None
            if hidden and secret:
                return hidden
            stop = _denial(spec, rule, context, refusal.detail, describe(spec, refusal.condition))
            # A `refusal` line can show a record that its rule never read.
            return stop if hidden else _worded(stop, rule, arguments, context)
        if code and (hidden := _not_theirs(spec, tool, arguments, context)):
            return hidden
        if code:
            needs.append(code)
            return denied_for(spec, rule, context, f"needs passcode {code.name}")
        needs += [each for each in found if each.kind == "approval"]
    return None


def _missing_passcode(needs: Sequence[Need], passed: Passed, context: Reading) -> Need | None:
    return next((each for each in needs if each.kind == "passcode" and not passed(each, context)), None)


def denied_for(spec: Spec, rule: Rule, context: Reading, unmet: str) -> Stopped:
    """A denial that no `require` is behind. Its `refusal` line is left out: it could show anyone's record."""
    condition = f"{spec.source.place(rule.span)}: {unmet}"
    return denied_by(spec, rule, context, rule.instead or EXPLAIN_INSTEAD, "", condition)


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
        try:
            refusal = rule.check_ownership and rule.check_ownership(context, arguments)
            failed = refusal and describe(spec, refusal.condition)
        except FAULTS as error:
            failed = spec.describe_fault(error)
        if failed:
            detail = _text(rule.ownership_detail, arguments, context)
            return _worded(_denial(spec, rule, context, detail, failed), rule, arguments, context)
    return None


def _worded(stop: Stopped, rule: Rule, arguments: Arguments, context: Reading) -> Stopped:
    stop.told = _text(rule.refusal, arguments, context) or stop.told
    return stop


def _text(render: Callable[[Reading, Arguments], str] | None, arguments: Arguments, context: Reading) -> str:
    """A text that cannot be worked out is left unsaid; the denial stands."""
    with suppress(*FAULTS):
        return render(context, arguments) if render else ""
    return ""


def _passes(check: Check, context: Reading, arguments: Arguments) -> bool:
    try:
        return check(context, arguments) is None
    except FAULTS:
        return False


def _denial(
    spec: Spec, rule: Rule, context: Reading, detail: str, condition: str, fault: str | None = None
) -> Stopped:
    instead = rule.instead or _way_forward(spec, rule, context)
    return denied_by(spec, rule, context, instead, detail, condition, fault)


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
