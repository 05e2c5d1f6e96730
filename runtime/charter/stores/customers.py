"""Which conversations a request to export or to erase is about."""

from collections.abc import Sequence

from charter.base.errors import InputError
from charter.stores.personal import PersonalData
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.diagnostics import suggest


def identity_variables(spec: Spec) -> list[str]:
    """The session variables that name a record, as the one for the customer does."""
    return [name for name, slot in spec.variables.items() if isinstance(t.required(slot.type), t.Key)]


def select(
    spec: Spec, personal: PersonalData, customer: str | None, by: str | None, conversations: Sequence[str]
) -> list[str]:
    """The ids of a customer's conversations, and those that are named. `by` is a session variable."""
    if customer is None:
        if by or not conversations:
            raise InputError("name a customer, or at least one conversation")
        return list(dict.fromkeys(conversations))
    variable = by or _only_identity(spec)
    if slot := spec.variables.get(variable):
        type = t.required(slot.type)
        customer = (isinstance(type, t.Pattern) and type.canonical(customer)) or customer
    elif not personal.knows(variable):
        hint = suggest(variable, spec.variables) or "it has no variables"
        raise InputError(f"the session has no `{variable[:80]}`; {hint}")
    return list(dict.fromkeys([*personal.conversations_of(variable, customer), *conversations]))


def _only_identity(spec: Spec) -> str:
    if not spec.variables:
        raise InputError("this spec identifies nobody, so name the conversations by their ids")
    names = identity_variables(spec) or list(spec.variables)
    if len(names) > 1:
        raise InputError(f"say with `by` which session variable names the customer: {' or '.join(names)}")
    return names[0]
