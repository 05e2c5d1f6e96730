"""Running agents on tasks with simulated customers, and scoring the runs."""

from charter.evaluation.planning import own_tasks
from charter.evaluation.results import Result
from charter.evaluation.runner import evaluate
from charter.evaluation.runs import Run, Trial, is_run, read_run
from charter.evaluation.scores import Comparison, Scores, compare, score
from charter.evaluation.settings import Settings
from charter.evaluation.tasks import Task, load_tasks

__all__ = [
    "Comparison",
    "Result",
    "Run",
    "Scores",
    "Settings",
    "Task",
    "Trial",
    "compare",
    "evaluate",
    "is_run",
    "load_tasks",
    "own_tasks",
    "read_run",
    "score",
]
