"""One recorded run, with what is known about it kept apart from what an auditor may see."""

from dataclasses import dataclass
from typing import NamedTuple

from charter.audit.transcript import Transcript
from charter.stores.protocol import Sources
from charter.trace.gold import Gold
from charter.trace.recordings import Recording


class Label(NamedTuple):
    """The decisive error."""

    step: int
    agent: str
    reason: str = ""


@dataclass(frozen=True)
class ReplaySetup:
    """What it takes to play a conversation again."""

    recording: Recording
    start: Sources
    gold: Gold | None
    now: str | None = None
    """Replaces the recording's clock."""


@dataclass(frozen=True, kw_only=True)
class AuditCase:
    source: str
    task_id: str | int | None
    transcript: Transcript
    failed: bool | None
    """None if the source does not say."""
    label: Label | None = None
    """Given by the source. For a conversation it is derived when it is played."""
    setting: ReplaySetup | None = None
    """None for a run of some other system."""
