"""The one record of a conversation, which grading, diagnosis, auditing, replay and reports all read."""

from charter.trace.log import Trace

__all__ = ["Trace"]
