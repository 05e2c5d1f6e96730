"""The model that an option names for a role besides the agent's, such as the judge's."""

import dataclasses
from pathlib import Path

from charter.policy import ModelConfig, Policy
from charter.policy.loader import load_policy


def model_named(name: str | None, agent: Policy) -> ModelConfig:
    """A policy file's model, or the one of that name on the agent's server; by default the agent's own."""
    if name and name.lower().endswith((".yaml", ".yml")):
        return load_policy(Path(name)).model
    return dataclasses.replace(agent.model, name=name or agent.model.name, mode=None)
