"""From a model's failures to a checked `mitigation` block in its policy."""

from charter.study.mitigation.experiment import BudgetSpent, Experiment, ExperimentResult
from charter.study.mitigation.rewrite import rewritten

__all__ = ["BudgetSpent", "Experiment", "ExperimentResult", "rewritten"]
