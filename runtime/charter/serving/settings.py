"""How a server is set up."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from charter.base.errors import InputError
from charter.serving.access import TOKEN_VARIABLE, Access
from charter.serving.limits import Limits
from charter.serving.staff import (
    PROXY_VARIABLE,
    STAFF_VARIABLE,
    StaffMember,
    proxy_token_from_environment,
    roles_among,
    staff_from_environment,
)

OPERATOR_VARIABLE = "CHARTER_OPERATOR_TOKEN"


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True, kw_only=True)
class Settings:
    store: str = field(repr=False)
    data: Path | None = None
    """What a new store is filled from."""
    now: str | None = None
    access: Access = field(default_factory=Access)
    operator_token: str = field(default_factory=new_token, repr=False)
    staff: Sequence[StaffMember] = field(default_factory=staff_from_environment)
    proxy_token: str | None = field(default_factory=proxy_token_from_environment, repr=False)
    limits: Limits = field(default_factory=Limits)
    retention: timedelta | None = None
    """How long after its last event a conversation is erased."""

    def __post_init__(self) -> None:
        if not self.operator_token or self.operator_token == self.access.token:
            raise InputError(f"{OPERATOR_VARIABLE} must be a secret of its own, not {TOKEN_VARIABLE}")
        if any(each.token in (self.operator_token, self.access.token) for each in self.staff):
            raise InputError(f"{STAFF_VARIABLE}: each operator's token must be a secret of its own")
        others = self.operator_token, self.access.token, *(each.token for each in self.staff)
        if self.proxy_token and self.proxy_token in others:
            raise InputError(f"{PROXY_VARIABLE} must be a secret of its own")

    @property
    def roles(self) -> frozenset[str] | None:
        return roles_among(self.staff, self.proxy_token)
