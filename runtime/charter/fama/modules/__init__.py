"""The mitigation modules. `tool_suggestion` is the class `ToolSuggestion` in tool_suggestion.py.

A module is registered by adding its name to `module` in the policy schema.
"""

import importlib
from collections.abc import Mapping
from typing import Any

from charter.fama.modules.module import Module
from charter.models.pool import ModelPool

__all__ = ["Module", "all_modules", "modules_of"]


def all_modules() -> dict[str, type[Module]]:
    from charter.policy.loader import schema

    return {name: _class_of(name) for name in schema()["$defs"]["module"]["enum"]}


def modules_of(mitigation: Mapping[str, Any] | None, models: ModelPool) -> list[Module]:
    """The hooks that a policy's `mitigation` block names. Conversations can share them."""
    block = mitigation or {}
    return [_class_of(name)(name, block, models) for name in block.get("modules", ())]


def _class_of(name: str) -> type[Module]:
    found: type[Module] = getattr(
        importlib.import_module(f"{__name__}.{name}"), name.title().replace("_", "")
    )
    return found
