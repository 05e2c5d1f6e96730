"""Judges a customer's reply to a confirmation question, without a model."""

from charter.assent.judge import Action, Judge, Verdict

__all__ = ["Action", "Judge", "Verdict"]
