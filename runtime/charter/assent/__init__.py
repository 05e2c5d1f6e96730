"""Judges a customer's reply to a confirmation question, without a model."""

from charter.assent.judge import LONGEST_REPLY, Action, Judge, Verdict

__all__ = ["LONGEST_REPLY", "Action", "Judge", "Verdict"]
