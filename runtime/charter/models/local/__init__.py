"""A model that runs inside this process. It needs the `local` extra, but only once it is asked something."""

from charter.models.local.model import DEFAULT_MODEL, LocalModel

__all__ = ["DEFAULT_MODEL", "LocalModel"]
