"""Policies: how one model is run on a domain. `charter.policy.loader` reads them from YAML."""

from charter.policy.settings import AgentConfig, Mode, ModelConfig, Policy

__all__ = ["AgentConfig", "Mode", "ModelConfig", "Policy"]
