"""How a run is made, apart from the domain, the policy and the tasks."""

from dataclasses import dataclass
from pathlib import Path

from charter.evaluation.users.played import Trait
from charter.policy import ModelConfig


@dataclass(frozen=True, kw_only=True)
class Settings:
    trials: int = 1
    seed: int = 0
    guarded: bool = True
    max_turns: int = 30
    """The customer's messages in one conversation."""
    data: Path | None = None
    now: str | None = None
    """The clock of tasks that have none, in place of the spec's."""
    user: ModelConfig | None = None
    """The model that plays every customer. Without it, each follows the task's script."""
    relay: Path | None = None
    """The folder through which others play every customer, in place of `user`."""
    trait: Trait | None = None
    careless: bool = False
    """Whether every customer says yes to a confirmation question without reading it."""
    follow: Path | None = None
    """An earlier run, whose customers' messages are repeated until the agent says something else."""
    last_words: bool = True
    judge: ModelConfig | None = None
    concurrency: int = 8
