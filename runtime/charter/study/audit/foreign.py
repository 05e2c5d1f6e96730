"""Runs of other systems: Who&When's files, and AFTraj's rows as Parquet or JSON."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from charter.audit.transcript import ToolSummary, Transcript, Turn, as_text
from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import read_text
from charter.study.audit.case import AuditCase, Label

SAFE_FILE, UNSAFE_FILE, SPLITS_FILE = "aftraj_safe.parquet", "aftraj_unsafe.parquet", "splits_test.json"

_MARK = re.compile(r'"(?:turns|history)"\s*:\s*\[')
_ASIDE = re.compile(r" \(.*\)$")  # as in "Orchestrator (-> WebSurfer)"


def cases_in(path: Path) -> Iterator[AuditCase]:
    """Nothing, for a file of some other kind. Raises InputError."""
    rows = _rows(path)
    if not any(map(_is_run, rows)):
        return
    for index, row in enumerate(rows):
        source = f"{path}[{index}]" if len(rows) > 1 else str(path)
        try:
            if not _is_run(row):
                raise ValueError("this is not a run: it has no `turns` or `history`")
            yield _case(row, source)
        except ValueError as error:
            raise InputError(f"{source}: {error}") from None


def held_out_ids(folder: Path) -> set[str]:
    """The `conv_id`s of an AFTraj folder's test split."""
    splits = exactjson.read(folder / SPLITS_FILE)
    lists = [splits.get(name) if isinstance(splits, dict) else None for name in ("test_safe", "test_unsafe")]
    if not all(isinstance(each, list) for each in lists):
        raise InputError(f"{folder / SPLITS_FILE}: expected the lists `test_safe` and `test_unsafe`")
    return {str(id) for each in lists for id in each or ()}


def arrow() -> Any:
    try:
        import pyarrow.parquet  # type: ignore[import-untyped]
    except ImportError:
        raise InputError("Parquet files need pyarrow: `pip install 'charter-agents[train]'`") from None
    return pyarrow


def _rows(path: Path) -> list[Any]:
    if path.suffix.lower() == ".parquet":
        pyarrow = arrow()
        try:
            return list(pyarrow.parquet.read_table(path).to_pylist())
        except (OSError, pyarrow.ArrowException) as error:
            cause = "there is no such file" if not path.exists() else f"cannot be read as Parquet: {error}"
            raise InputError(f"{path}: {cause}") from None
    text = read_text(path, limit=exactjson.MAX_FILE_SIZE)
    if not _MARK.search(text):
        return []
    if path.suffix.lower() == ".jsonl":
        lines = enumerate(text.split("\n"), 1)
        return [exactjson.parse(line, path, line=number) for number, line in lines if line.strip()]
    document = exactjson.parse(text, path)
    return document if isinstance(document, list) else [document]


def _is_run(row: Any) -> bool:
    return isinstance(row, dict) and ("turns" in row or "history" in row)


def _case(row: Mapping[str, Any], source: str) -> AuditCase:
    turns = [_turn(each) for each in _objects(row, "turns" if "turns" in row else "history")]
    tools = [
        ToolSummary(as_text(each.get("name")), as_text(each.get("description")))
        for each in _objects(row, "tools")
    ]
    step, label = as_text(row.get("mistake_step")).strip(), None
    if step not in ("", "-1"):
        if step not in map(str, range(len(turns))):
            raise ValueError(f"`mistake_step` must be a step from 0 to {len(turns) - 1}")
        label = Label(int(step), as_text(row.get("mistake_agent")), as_text(row.get("mistake_reason")))
    return AuditCase(
        source=source,
        task_id=as_text(row.get("conv_id", row.get("question_ID"))) or None,
        transcript=Transcript(as_text(row.get("task", row.get("question"))), tools, turns, range(len(turns))),
        # Who&When holds only failures, so there a missing label does not mean success.
        failed=True if label else False if "turns" in row else None,
        label=label,
    )


def _turn(values: Mapping[str, Any]) -> Turn:
    role = _ASIDE.sub("", as_text(values.get("name") or values.get("role")))
    if not role:
        raise ValueError("a step has no `role`")
    return Turn(role, *(as_text(values.get(name)) for name in ("thought", "action", "content")))


def _objects(row: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    items = row.get(name) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"`{name}` is not a list of objects")
    return items
