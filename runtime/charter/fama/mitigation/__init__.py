"""From a model's failures to a checked `mitigation` block in its policy."""

from charter.fama.mitigation.experiment import BudgetSpent, Experiment, Outcome
from charter.fama.mitigation.rewrite import rewritten

__all__ = ["BudgetSpent", "Experiment", "Outcome", "rewritten"]
