"""The settings of a training run. Where the paper gives one, it is the default."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Recipe:
    base: str
    pairs_rate: float = 5e-6
    """Both rates are ten times the paper's, which tunes all the weights where this tunes an adapter."""
    grpo_rate: float = 1e-5
    pairs_epochs: int = 3
    grpo_epochs: int = 8
    pairs_beta: float = 0.1
    grpo_beta: float = 0.001
    samples: int = 4
    """The base model's answers to each boundary prompt, from which its pair is taken."""
    rollouts: int = 8
    imitation: float = 0
    """The weight of a plain likelihood loss on the right answers in the first stage. The paper has none."""
    batch: int = 8
    """Prompts for each update."""
    rank: int = 16
    max_prompt_tokens: int = 8000
    max_tokens: int = 4096
    steps: int | None = None
    minutes: float | None = None
    """This and `steps` limit each stage."""
    scored: int | None = None
    """How many held-out runs are scored; by default all."""
    seed: int = 0
