"""Folders laid out as the benchmarks' repositories are, from values that a test gives."""

import json


def lay_out(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return folder


def tau_tasks(tasks, package="tau_bench", name="TASKS_TEST"):
    def action(each):
        return f"Action(name={each['name']!r}, kwargs={each['kwargs']!r})"

    entries = (
        f"    Task(\n        annotator='0',\n        user_id={task['user_id']!r},\n"
        f"        instruction={task['instruction']!r},\n"
        f"        actions=[{', '.join(map(action, task['actions']))}],\n"
        f"        outputs={task['outputs']!r},\n    ),\n"
        for task in tasks
    )
    return f"from {package}.types import Task, Action\n\n{name} = [\n{''.join(entries)}]\n"


SCENARIOS = "model_inference/multi_turn/scenariosen"
_MODULES = {
    "BaseApi": "phone_platform/base_api",
    "MessageApi": "phone_platform/message",
    "ReminderApi": "phone_platform/reminder",
    "FoodPlatform": "phone_platform/food_services",
    "Travel": "travel",
}


def acebench_files(state, questions, answers):
    """`questions` and `answers` hold a list for `multi_turn` and one for `multi_step`."""
    files = {f"{SCENARIOS}/{_MODULES[name]}.py": _scenario(name, values) for name, values in state.items()}
    for folder, splits in [("data_all/data_en", questions), ("data_all/data_en/possible_answer", answers)]:
        for split, entries in splits.items():
            files[f"{folder}/data_agent_{split}.json"] = "\n".join(map(json.dumps, entries))
    return files


def _scenario(name, attributes):
    lines = [
        "from typing import Dict",
        "from .base_api import BaseApi",
        f"class {name}(BaseApi):",
        "    def __init__(self):",
        "        super().__init__()",
        '        """Start."""',
    ]
    for attribute, value in attributes.items():
        if isinstance(value, dict):
            numbered = {int(key) if key.isdecimal() else key: item for key, item in value.items()}
            lines.append(f"        self.{attribute}: Dict[int, dict] = {numbered!r}")
        else:
            lines.append(f"        self.{attribute} = {value!r}")
    lines += ["    def _load_scenario(self, scenario):", "        self.wifi = scenario.get('wifi', False)"]
    return "\n".join(lines) + "\n"
