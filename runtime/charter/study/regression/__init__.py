"""A served conversation, turned into a task that can go into git."""

from charter.study.regression.drafting import Draft, Ending, Wanted, draft_task

__all__ = ["Draft", "Ending", "Wanted", "draft_task"]
