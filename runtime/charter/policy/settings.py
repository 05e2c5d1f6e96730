"""A policy's settings and their defaults. `policy.schema.json` describes each one."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from charter.base.errors import InputError

Mode = Literal["guided", "native", "react", "constrained"]


@dataclass(frozen=True)
class ModelConfig:
    name: str = "HuggingFaceTB/SmolLM3-3B"
    base_url: str | None = None
    api_key_env: str | None = None
    mode: Mode | None = None
    temperature: float = 0.0
    seed: int | None = None
    max_tokens: int = 512
    context: int = 8192
    template_options: Mapping[str, Any] = field(default_factory=dict)
    timeout: float = 120
    wait: float = 30
    thinking_tokens: int | None = None
    parameters: Mapping[str, Any] | None = None
    headers_env: Mapping[str, str] | None = None

    @property
    def calling_mode(self) -> Mode:
        """How the model calls tools, where it is the one that leads."""
        return (
            self.mode if self.mode and self.mode != "guided" else "native" if self.base_url else "constrained"
        )


@dataclass(frozen=True)
class AgentConfig:
    instructions: str = ""
    max_steps: int = 20
    max_retries: int = 3
    retry_message: str = "Sorry, I could not work that out. Could you tell me again what you need?"
    stop_message: str = "Sorry, I cannot go on with this conversation."
    pause_message: str = "A colleague needs to look at this first. Please wait."
    handoff_message: str = "I am passing you to a colleague, who will take it from here."


@dataclass(frozen=True)
class Lessons:
    """The parts of a `mitigation` block that are learned from failed conversations."""

    examples: Sequence[Mapping[str, Any]] = ()
    wordings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    asks: Literal["seldom", "normally", "readily"] = "normally"


@dataclass(frozen=True)
class Policy:
    domain: str | None = None
    model: ModelConfig = field(default_factory=ModelConfig)
    agent: AgentConfig = field(default_factory=AgentConfig)
    mitigation: Mapping[str, Any] | None = None
    auditor: Mapping[str, Any] | None = None
    embeddings: Mapping[str, Any] | bool | None = field(default=None, kw_only=True)
    path: Path | None = field(default=None, compare=False)
    """The file that the policy was read from."""

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any], path: Path | None = None) -> "Policy":
        """Build a policy from values that fit the schema, such as those in a trace's header."""
        return cls(
            domain=values.get("domain"),
            model=model_config(values.get("model", {})),
            agent=AgentConfig(**values.get("agent", {})),
            mitigation=values.get("mitigation"),
            auditor=values.get("auditor"),
            embeddings=values.get("embeddings"),
            path=path,
        )

    @property
    def lessons(self) -> Lessons:
        block = self.mitigation or {}
        return Lessons(
            **{each.name: block[each.name] for each in dataclasses.fields(Lessons) if each.name in block}
        )

    def mode(self, *, guarded: bool = True) -> Mode:
        """Guided is the default in-process, but it needs the gate and has no prompt for modules to add to."""
        can_guide = guarded and not (self.mitigation or {}).get("modules")
        if self.model.mode == "guided" and not can_guide:
            lacking = "takes no mitigation modules" if guarded else "cannot run unguarded"
            raise InputError(f"guided mode {lacking}; choose the mode `constrained`, `native` or `react`")
        if self.model.mode is None and self.model.base_url is None and can_guide:
            return "guided"
        return self.model.mode or self.model.calling_mode

    def to_mapping(self, *, guarded: bool = True) -> dict[str, Any]:
        """Every setting, defaults included, as a trace records it."""
        values = dataclasses.asdict(
            self, dict_factory=lambda items: {k: v for k, v in items if v is not None}
        )
        values.pop("path", None)
        values["model"]["mode"] = self.mode(guarded=guarded)
        return values


def model_config(values: Mapping[str, Any]) -> ModelConfig:
    """Build the settings of any block that fits the schema's `model`."""
    settings = dict(values)
    for name in settings.keys() & {"temperature", "timeout", "wait"}:
        settings[name] = float(settings[name])
    return ModelConfig(**settings)
