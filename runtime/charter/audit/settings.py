"""A policy's `auditor` block. `policy.schema.json` describes each setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from charter.errors import InputError
from charter.policy import ModelConfig, Policy
from charter.policy.settings import model_config

DEFAULT_CHECKPOINT = "ZBox008003/AgentForesight-7B"

Action = Literal["log", "replan", "pause", "switch_model", "escalate", "abort"]
When = Literal["alongside", "writes", "every_step"]


@dataclass(frozen=True, kw_only=True)
class AuditorConfig:
    checkpoint: str | None = None
    """None where only the compiled tier runs."""
    engine: Literal["vllm", "local"] | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    vllm_arguments: Sequence[str] = ()
    startup: float = 900
    template: Path | None = None
    max_tokens: int = 2048
    context: int = 8192
    timeout: float = 120
    when: When = "alongside"
    on_alarm: Sequence[Action] = ("replan", "escalate")
    on_no_verdict: Action = "pause"
    max_replans: int = 3
    switch_to: ModelConfig | None = None

    @classmethod
    def of(cls, policy: Policy) -> "AuditorConfig":
        values, folder = dict(policy.auditor or {}), policy.path.parent if policy.path else Path()
        if "engine" in values and "base_url" in values:
            raise InputError(
                f"{policy.path or 'the policy'}: `auditor` takes `engine` or `base_url`, not both"
            )
        if values.keys() & {"checkpoint", "engine", "base_url"}:
            name = values.setdefault("checkpoint", DEFAULT_CHECKPOINT)
            if "base_url" not in values and (folder / name / "config.json").is_file():
                values["checkpoint"] = str((folder / name).resolve())
        if "template" in values:
            values["template"] = folder / values["template"].replace("\\", "/")
        if "switch_to" in values:
            values["switch_to"] = model_config(values["switch_to"])
        for name in values.keys() & {"startup", "timeout"}:
            values[name] = float(values[name])
        return cls(**values)
