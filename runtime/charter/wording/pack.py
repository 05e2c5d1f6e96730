"""Loads what Charter knows of a language from its file in `packs/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).with_name("packs")


@dataclass(frozen=True)
class Pack:
    """A language's data. `packs/en.yaml` explains each entry."""

    words: Mapping[str, str] = field(default_factory=dict)
    not_a_number: str = "(?!)"
    not_a_name: str = "(?!)"
    day_alone: str = "(?!)"
    clock: Mapping[str, int] = field(default_factory=dict)

    def listed(self, name: str) -> Sequence[str]:
        return [word.strip() for word in self.words.get(name, "").split(",") if word.strip()]


def base_code(code: str) -> str:
    """The language without its region: "pt" for "pt_BR"."""
    return code.replace("-", "_").partition("_")[0].lower()


@cache
def pack_for(code: str) -> Pack:
    """The pack of a built-in language, or an empty one."""
    return Pack(**read_pack(_FOLDER, code))


def read_pack(folder: Path, code: str) -> Mapping[str, Any]:
    """The entries of the language's file in `folder`, or none if it has no file."""
    import yaml  # Only a conversation needs it, and it would slow every command.

    path = folder / f"{base_code(code)}.yaml"
    return yaml.safe_load(path.read_text(encoding="utf-8")) if path.is_file() else {}
