"""The scorer: a small trained model that weighs each value of a write against the customer's words."""

from charter.audit.scorer.scorer import Scorer

__all__ = ["Scorer"]
