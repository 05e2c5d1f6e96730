"""A policy's `auditor` block. `policy.schema.json` describes each setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import read_text
from charter.policy import ModelConfig, Policy
from charter.policy.settings import model_config

DEFAULT_CHECKPOINT = "ZBox008003/AgentForesight-7B"
IMPORTED_TEMPLATE = "agentforesight.txt"
CHECKPOINT_FILE = "config.json"
SCORER_FORMAT = "charter-auditor-scorer"

Action = Literal["log", "replan", "pause", "switch_model", "escalate", "abort"]
When = Literal["alongside", "writes", "every_step"]

_NAMING_A_MODEL = {"checkpoint", "engine", "base_url"}
_FOR_ANY_ALARM = {"on_alarm", "max_replans", "switch_to"}
_FOR_A_SCORER = {"checkpoint", "is_scorer", "on_no_verdict"}


@dataclass(frozen=True, kw_only=True)
class AuditorConfig:
    checkpoint: str | None = None
    """None where only the compiled tier runs."""
    is_scorer: bool = False
    """Whether the checkpoint's folder holds a scorer, and not a generative model."""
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
        if problem := _contradiction(values):
            raise InputError(f"{policy.path or 'the policy'}: {problem}")
        if values.keys() & _NAMING_A_MODEL:
            name = values.setdefault("checkpoint", DEFAULT_CHECKPOINT)
            if "base_url" not in values and (folder / name / CHECKPOINT_FILE).is_file():
                values["checkpoint"] = str((folder / name).resolve())
                values["is_scorer"] = _is_scorer(folder / name)
        if values.get("is_scorer") and (idle := sorted(values.keys() - _FOR_ANY_ALARM - _FOR_A_SCORER)):
            raise InputError(
                f"{policy.path or 'the policy'}: `{idle[0]}` is a setting of a generative auditing model, "
                "and this checkpoint is a scorer; remove it"
            )
        if "template" in values:
            values["template"] = folder / values["template"].replace("\\", "/")
        if "switch_to" in values:
            values["switch_to"] = model_config(values["switch_to"])
        for name in values.keys() & {"startup", "timeout"}:
            values[name] = float(values[name])
        return cls(**values)

    @property
    def template_advice(self) -> str | None:
        """What to do about the published checkpoint, or a copy of it, that lacks its own prompt."""
        if (
            self.template
            or self.is_scorer
            or "agentforesight" not in Path(self.checkpoint or "").name.casefold()
        ):
            return None
        return (
            f"{self.checkpoint} was trained on a prompt that Charter does not ship, and gets another; clone "
            "https://github.com/ZBox1005/AgentForesight, run `charter import agentforesight CHECKOUT` in the "
            f"policy's folder, and add `template: {IMPORTED_TEMPLATE}` under `auditor`"
        )


def _is_scorer(folder: Path) -> bool:
    """A generative model's file is not parsed, since some hold `Infinity`, which is not JSON."""
    return f'"{SCORER_FORMAT}"' in read_text(folder / CHECKPOINT_FILE, limit=exactjson.MAX_FILE_SIZE)


def _contradiction(values: Mapping[str, object]) -> str | None:
    """A setting that would be ignored could leave its author believing that a model is watching."""
    if "engine" in values and "base_url" in values:
        return "`auditor` takes `engine` or `base_url`, not both"
    if "vllm_arguments" in values and values.get("engine") != "vllm":
        return "`vllm_arguments` needs `engine: vllm`"
    if not values.keys() & _NAMING_A_MODEL and (idle := sorted(values.keys() - _FOR_ANY_ALARM)):
        return f"`{idle[0]}` is a setting of the auditing model; name one with `checkpoint` or `engine`"
    return None
