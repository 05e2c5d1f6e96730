"""The operators who have names and roles of their own."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from charter.base.errors import InputError
from charter.serving.access import checked_token, read_token

STAFF_VARIABLE = "CHARTER_OPERATORS"
PROXY_VARIABLE = "CHARTER_PROXY_TOKEN"

_EXAMPLE = "write each as NAME:ROLE,ROLE:TOKEN, with `;` between them"
_LONGEST_NAME = 100


@dataclass(frozen=True)
class StaffMember:
    """The holder of the shared token has no name and no role. One whom the proxy signs in has no token."""

    token: str = field(repr=False)
    name: str = ""
    roles: frozenset[str] = frozenset()


def staff_from_environment() -> list[StaffMember]:
    entries = filter(str.strip, re.split(r"[;\n]", os.environ.get(STAFF_VARIABLE, "")))
    staff = [_member(entry, f"{STAFF_VARIABLE}, operator {n}") for n, entry in enumerate(entries, 1)]
    if len({each.token for each in staff}) < len(staff):
        raise InputError(f"{STAFF_VARIABLE}: two operators have the same token")
    return staff


def proxy_token_from_environment() -> str | None:
    return read_token(PROXY_VARIABLE)


def roles_among(staff: Iterable[StaffMember], proxy_token: str | None) -> frozenset[str] | None:
    """None where a proxy signs operators in, since anyone may then turn up with any role."""
    return None if proxy_token else frozenset(role for each in staff for role in each.roles)


def is_name(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_NAME and text.isprintable()


def roles_in(listed: str) -> frozenset[str]:
    return frozenset(filter(None, map(str.strip, listed.split(","))))


def _member(entry: str, place: str) -> StaffMember:
    """No error quotes the entry, any part of which may be a token."""
    parts = [part.strip() for part in entry.split(":", 2)]
    if len(parts) < 3 or not is_name(parts[0]):
        raise InputError(f"{place}: {_EXAMPLE}")
    name, listed, token = parts
    roles = roles_in(listed)
    if not all(map(str.isidentifier, roles)):
        raise InputError(f"{place}: a role is one word, as the spec writes it; {_EXAMPLE}")
    return StaffMember(checked_token(token, f"{place}: the token"), name, roles)
