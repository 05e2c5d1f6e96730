"""Mistakes of small models that no rule covers. Each check is an ordinary hook, and none calls a model."""

from charter.agent.checks.choices import Choices
from charter.agent.checks.claims import FalseClaims
from charter.agent.checks.conduct import ClosedTools, NeedlessHandoff, OtherAction, RepeatedCalls
from charter.agent.checks.outdated import OutdatedValues
from charter.agent.checks.stalling import Stalling, UntriedRequests
from charter.agent.checks.values import MadeUpValues

CHECKS = (
    ClosedTools(),
    OutdatedValues(),
    MadeUpValues(),
    OtherAction(),
    Choices(),
    RepeatedCalls(),
    NeedlessHandoff(),
    FalseClaims(),
    Stalling(),
    UntriedRequests(),
)

CHECKS_OF_A_PLANNED_STEP = (RepeatedCalls(), FalseClaims())
"""The others guess at what the customer wants, which the agenda knows better."""
