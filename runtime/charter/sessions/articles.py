"""Fills in the result of `search_help`, which the spec cannot give."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from charter.sessions.steps import PendingCommit
from charter.stores.protocol import Sources
from charter.trace.masks import masked
from charter_dsl import Spec
from charter_dsl.help import HELP_TOOL

if TYPE_CHECKING:
    from charter.help.centre import HelpCentre, Weigh

_Plan = Callable[[Sources], PendingCommit]


class Articles:
    """One conversation's way to the help centre. Its domain sets `centre`, and its agent `weigh`."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.centre: HelpCentre | None = None
        self.weigh: Weigh | None = None

    async def adding_to(
        self, plan: _Plan, calls: Sequence[tuple[str, object]], language: Callable[[], str | None]
    ) -> _Plan:
        """A search may wait for a model, so it comes first. The plan still validates and decides the call."""
        [(tool, arguments), *_] = calls
        if not (self.centre and tool == HELP_TOOL and isinstance(arguments, Mapping)):
            return plan
        question = masked(self._spec, str(arguments.get("question", "")))
        found = await self.centre.search(question, language(), self.weigh)

        def with_findings(data: Sources) -> PendingCommit:
            step = plan(data)
            for each in step.prepared:
                each.result.result = found
            return step

        return with_findings
