"""Policies: how one model is run on a domain. `charter.policy.loader` reads them from YAML."""

from charter.policy.settings import AgentConfig, Lessons, Mode, ModelConfig, Policy

__all__ = ["AgentConfig", "Lessons", "Mode", "ModelConfig", "Policy"]
