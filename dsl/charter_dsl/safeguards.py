"""Compiled approvals, passcodes and limits on failed attempts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Literal, NamedTuple

from charter_dsl.context import Context, Writing
from charter_dsl.values import Value

if TYPE_CHECKING:
    from charter_dsl.spec import Refusal

CODE = "code"
"""The name under which a passcode's request is given the code."""


class Need(NamedTuple):
    """What a call has to wait for, although a rule allows it."""

    kind: Literal["approval", "passcode"]
    name: str
    """The name of the role, or of the passcode."""
    rule: str


class Allowance(NamedTuple):
    most: int
    window: timedelta
    per: Callable[[Context, Mapping[str, Value]], Value] | None = None
    """What a rule keeps its count by. Without it, each conversation has its own."""
    inputs: frozenset[str] = frozenset()
    """Those that `per` reads."""


_USUAL = Allowance(5, timedelta(hours=1))


@dataclass(frozen=True)
class Passcode:
    name: str
    subject: Callable[[Context, Mapping[str, Value]], Value]
    """Whose code it is; None while that is not known."""
    question: Callable[[Context, Mapping[str, Value]], str]
    send: Callable[[Writing, Mapping[str, Value]], "Refusal | None"]
    expires: timedelta = timedelta(minutes=5)
    lasts: timedelta = timedelta(minutes=15)
    """For how long a right code is not asked for again."""
    failures: Allowance = _USUAL
    codes: Allowance = _USUAL
