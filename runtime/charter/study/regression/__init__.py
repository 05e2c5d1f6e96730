"""A served conversation, turned into a task that can go into git."""

from charter.study.regression.drafting import Ending, TaskDraft, Wanted, draft_task

__all__ = ["Ending", "TaskDraft", "Wanted", "draft_task"]
