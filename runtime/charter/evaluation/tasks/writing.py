"""Writing tasks as YAML that reads back the same."""

import re
import textwrap
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from charter.base import yamlfile
from charter.base.errors import InputError
from charter.base.files import read_text, replace_file
from charter.evaluation.tasks.reading import schema, tasks_from_document
from charter.evaluation.tasks.task import Task

VERSION = 1

_BOM = "\ufeff"
_COMMENTS_AT_THE_END = re.compile(r"^(?:(?:#[^\n]*|\r?)\n)*+\Z", re.MULTILINE)
_NOT_READ_AS_TEXT = re.compile(r"true|false|null|[-0-9.]+", re.IGNORECASE)


def write_tasks(path: Path, tasks: Sequence[Task]) -> None:
    """Raises InputError, and leaves the file alone, if `load_tasks` would refuse the tasks."""
    document = {"version": VERSION, "tasks": [task.to_mapping() for task in tasks]}
    text = _dumped(document)
    tasks_from_document(yamlfile.parse(text, path, schema()))
    replace_file(path, text)


def append_task(path: Path, task: Task) -> str:
    """Adds it after the file's last task, and leaves every other character alone. Returns its text."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path}: a task can be added only to a YAML file")
    added = _dumped([task.to_mapping()])
    if not path.exists():
        write_tasks(path, [task])
        return added
    whole = read_text(path, limit=yamlfile.MAX_FILE_SIZE, exact=True)
    text = whole.removeprefix(_BOM)
    before = yamlfile.parse(text, path, schema()).value
    if any(each["id"] == task.id for each in before["tasks"]):
        raise InputError(f"{path}: it has a task `{task.id}` already; name this one with --id")
    try:
        longer = _with_item(text, added)
        after = yamlfile.parse(longer, path, schema())
        intact = len(tasks_from_document(after)) == len(before["tasks"]) + 1
    except (InputError, yaml.YAMLError):
        intact = False
    if not (intact and {**after.value, "tasks": after.value["tasks"][:-1]} == before):
        raise InputError(
            f"{path}: no task can be added without harm; start each of its tasks on a line with `- `"
        )
    replace_file(path, whole.removesuffix(text) + longer)
    return added


def _with_item(text: str, item: str) -> str:
    root: Any = yaml.compose(text, yaml.SafeLoader)
    tasks = next(value for key, value in root.value if key.value == "tasks")
    head, tail = text[: tasks.end_mark.index], text[tasks.end_mark.index :]
    if tail and (above := _COMMENTS_AT_THE_END.search(head)):
        # They are about the key that follows.
        head, tail = head[: above.start()], above[0] + tail
    indented = textwrap.indent(item, " " * tasks.start_mark.column)
    new = "\n" * (not head.endswith("\n")) + indented
    return head + new.replace("\n", "\r\n" if "\r\n" in text else "\n") + tail


def _dumped(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: Any, text: str) -> Any:
    style = '"' if _NOT_READ_AS_TEXT.fullmatch(text) else "|" if "\n" in text.strip() else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _number(dumper: Any, number: Decimal | float) -> Any:
    digits = format(Decimal(str(number)), "f")
    return dumper.represent_scalar(f"tag:yaml.org,2002:{'float' if '.' in digits else 'int'}", digits)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(Decimal, _number)
_Dumper.add_representer(float, _number)
