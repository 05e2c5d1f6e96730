"""Personal values that are masked, and the inputs that get them all the same."""

from __future__ import annotations

from charter_dsl.syntax.declarations import GuideLine, Named
from charter_dsl.syntax.expressions import Expression, Name, Text


class Mask(Named):
    forms: list[Text]
    """None for `never`."""
    shown: Expression | None


class Unmasked(GuideLine):
    mask: Name
