"""A new domain: a small working one, or a draft made from what its author already has."""

from charter.authoring.init.project import Project, drafted, starter
from charter.authoring.init.saving import save

__all__ = ["Project", "drafted", "save", "starter"]
