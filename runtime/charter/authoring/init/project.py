"""The files of a new domain."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import quote

from charter.authoring.init import documents, names
from charter.authoring.init.data import add_data
from charter.authoring.init.draft import SpecDraft
from charter.authoring.init.openapi import add_api, is_openapi
from charter.authoring.init.tools import add_server, add_tools, listed_tools
from charter.authoring.init.writing import one_line, spec_of
from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.tables import ENDINGS, tables_in
from charter.domain import Domain
from charter.services.endpoint import STDIO
from charter.stores.files import data_files
from charter_dsl import SpecError, compile_spec
from charter_dsl.formatter import format_spec
from charter_dsl.parser import MAX_SPEC_SIZE

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_FOR_TOOLS = 32_000
"""In bytes, some 8,000 tokens: a quarter of a small model's window, and sent again with every message."""
_SQLITE_HEADER = b"SQLite format 3\0"
_SHARED = {"policy.yaml": "common/policy.yaml", ".github/workflows/charter.yml": "common/workflow.yml"}


@dataclass(frozen=True)
class Project:
    spec: str
    """The name of the spec's file."""
    files: Mapping[str, str | Path]
    """The text of each, or the file that it is a copy of."""
    closed: Sequence[str] = ()
    """The tools that refuse every call until their author finishes them."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


def starter(title: str) -> Project:
    name = _domain_name(title)
    data = {
        f"data/{each.name}": f"starter/data/{each.name}" for each in sorted(_TEMPLATES.glob("starter/data/*"))
    }
    own = {f"{name}.charter": "starter/spec.charter", **data, "tasks.yaml": "starter/tasks.yaml"}
    return Project(f"{name}.charter", _filled(own | _SHARED, name))


def drafted(
    title: str, sources: Sequence[str], *, only: Sequence[str] = (), token_variable: str | None = None
) -> Project:
    """A source is a file, a folder, a database or an MCP server. `only` picks tools and tables."""
    name, draft = _domain_name(title), _read(sources, only, token_variable)
    text = spec_of(draft, name)
    if len(text.encode()) > MAX_SPEC_SIZE or len((text := format_spec(text)).encode()) > MAX_SPEC_SIZE:
        raise InputError(
            "the draft would pass a spec's limit of 1 MB; pick some tools with --only, or give less"
        )
    files: dict[str, str | Path] = {f"{name}.charter": text}
    files |= {f"data/{each}": path for each, path in draft.copies.items()}
    files |= {
        f"data/{each}.json": exactjson.dumps(value, indent=2) + "\n"
        for each, (_, value) in draft.data.items()
        if each not in draft.sheets
    }
    files |= _filled({"tasks.yaml": "drafted/tasks.yaml"} | _SHARED, name)
    notes, warnings = list(map(one_line, draft.notes)), list(_size_warnings(text))
    return Project(f"{name}.charter", files, list(draft.tools), notes, warnings)


def _size_warnings(text: str) -> Iterator[str]:
    # A draft's mistakes are reported when it is saved.
    with suppress(SpecError):
        schemas = Domain(compile_spec(text, "draft.charter"), Path()).tool_schemas
        sizes = Counter({each["function"]["name"]: len(exactjson.dumps(each).encode()) for each in schemas})
        if sizes.total() > _MOST_FOR_TOOLS:
            largest = ", ".join(f"`{name}` ({size / 1000:.1f} KB)" for name, size in sizes.most_common(3))
            yield (
                f"the tools come to {sizes.total() / 1000:,.0f} KB, and over {_MOST_FOR_TOOLS // 1000} KB "
                f"is too much to put before a small model. The largest: {largest}. "
                "Delete the inputs and fields that customers do not need, or pick fewer tools with --only"
            )


def _read(sources: Sequence[str], only: Sequence[str], token_variable: str | None) -> SpecDraft:
    if token_variable is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", token_variable):
        raise InputError("--token-env takes the name of an environment variable, such as SHOP_TOKEN")
    draft, matched = SpecDraft(), set()
    data: list[tuple[Path, Any]] = []

    def wanted(tool: str) -> bool:
        matched.update(matching := [pattern for pattern in only if fnmatchcase(tool, pattern)])
        return bool(matching) or not only

    databases = {source: address for source in sources if (address := _database_at(source))}
    for source in (each for each in dict.fromkeys(sources) if each not in databases):
        if source.startswith((STDIO, "http://", "https://")):
            add_server(draft, source, token_variable, wanted)
            continue
        for path in _files(source):
            if path.suffix.lower() in ENDINGS:
                data.append((path, tables_in(path)))
            elif is_openapi(document := documents.read(path)):
                add_api(draft, document, path, wanted)
            elif entries := listed_tools(document):
                add_tools(draft, entries, wanted)
            else:
                data.append((path, document))
    add_data(draft, data)
    for address in databases.values():
        from charter.authoring.init.database import add_database

        add_database(draft, address, wanted)
    if unmatched := [pattern for pattern in only if pattern not in matched]:
        raise InputError(
            f"--only {unmatched[0]}: no tool of an API, a list or a server, and no table, has such a name"
        )
    if not draft.tools and not draft.types:
        raise InputError("the source has no tools, types or data to draft from")
    return draft


def _database_at(source: str) -> str | None:
    """A database's URL, or that of an SQLite file."""
    if re.match(r"(?!https?://)[a-z0-9+]+://", source):
        return source
    with suppress(OSError, ValueError):
        if (path := Path(source)).is_file():
            with path.open("rb") as file:
                return (
                    f"sqlite:///{quote(source)}" if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER else None
                )
    return None


def _files(source: str) -> Iterator[Path]:
    if not source:
        raise InputError("--from needs a file, a folder or an MCP server")
    path = Path(source)
    try:
        found = sorted(path.iterdir()) if path.is_dir() else None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if found is None:
        yield path
    elif files := data_files(path):
        yield from files
    else:
        raise InputError(f"{path}: there is no .json, .csv or .xlsx file in this folder")


def _domain_name(title: str) -> str:
    name = names.snake_case(title, "agent")
    return f"{name}_agent" if names.is_keyword(name) else name


def _filled(templates: Mapping[str, str], name: str) -> dict[str, str]:
    return {
        path: (_TEMPLATES / template).read_text(encoding="utf-8").replace("$name", name)
        for path, template in templates.items()
    }
