"""The online auditor: finds the decisive error while a conversation runs, and acts on the alarm."""

from charter.audit.live import Auditor

__all__ = ["Auditor"]
