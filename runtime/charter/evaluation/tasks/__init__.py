"""What an agent is asked to do and how it is judged, in Charter's YAML or a benchmark's own JSON."""

from charter.evaluation.tasks.reading import load_tasks
from charter.evaluation.tasks.task import Customer, Expectation, ExpectedCall, ScriptedRequest, Task
from charter.evaluation.tasks.writing import write_tasks

__all__ = ["Customer", "Expectation", "ExpectedCall", "ScriptedRequest", "Task", "load_tasks", "write_tasks"]
