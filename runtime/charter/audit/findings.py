"""What either tier reports. A step that may continue has no finding."""

from dataclasses import dataclass

AGENT = "assistant"
"""The name of a support agent among a conversation's roles."""
MODEL = "model"
SCORER = "scorer"
NO_VERDICT = "no_verdict"
BROKEN_RULE = "rule"
"""The one source that cannot be mistaken: the spec itself says that the write is forbidden."""


@dataclass(frozen=True)
class Finding:
    step: int
    agent: str
    reason: str
    source: str
    """A compiled check's name, `MODEL`, `SCORER`, or `NO_VERDICT` if the model gave none that can be used."""
    inputs: tuple[str, ...] = ()
    """Those of the write that are in doubt, where that is known."""
