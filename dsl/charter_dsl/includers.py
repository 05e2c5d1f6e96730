"""Finds the specs that include a file, since such a file means something only as a part of them."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from charter_dsl.diagnostics import Problems, Source
from charter_dsl.includes import Files, Unreadable, gather
from charter_dsl.parser import parse

_MAX_FOLDERS = 5_000
_DOMAIN_LINE = re.compile(r"^[ \t]*domain[ \t]+\w", re.MULTILINE)


def is_part(text: str) -> bool:
    """Whether a file has no `domain` line, going by its look, as it may have mistakes."""
    return not _DOMAIN_LINE.search(text)


def specs_including(part: str, folders: Iterable[Path], files: Files) -> Iterator[str]:
    """The specs that include `part`, under `folders` or under the part's own folder."""
    wanted = files.identity(part)
    paths = (path for folder in [*folders, Path(part).parent] for path in _specs_under(folder))
    for path in {files.identity(path): path for path in paths}.values():
        with contextlib.suppress(Unreadable):
            if "include" in (text := files.read(path)) and not is_part(text):
                problems = Problems(Source(path, text))
                gather(problems, parse(problems), files)
                if any(files.identity(file.path) == wanted for file in problems.source.included):
                    yield path


def _specs_under(root: Path) -> Iterator[str]:
    for folder, inner, names in islice(os.walk(root), _MAX_FOLDERS):
        inner[:] = sorted(name for name in inner if not name.startswith(".") and name != "node_modules")
        yield from (str(Path(folder, name)) for name in sorted(names) if name.lower().endswith(".charter"))
