"""Mistakes of small models that no rule covers. Each check is an ordinary hook, and none calls a model."""

from charter.agent.checks.claims import FalseClaims
from charter.agent.checks.conduct import NeedlessHandoff, Repeats, Stalling
from charter.agent.checks.values import MadeUpValues, UnaskedChoices

CHECKS = (MadeUpValues(), UnaskedChoices(), Repeats(), NeedlessHandoff(), FalseClaims(), Stalling())
