"""What an operator can do in a conversation, besides deciding on a pause. The host vouches for their name."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from charter.base.errors import InputError
from charter.sessions.approvals import NotPermitted, is_same_person
from charter.sessions.outcome import Outcome
from charter.sessions.settlement import unsettled_in
from charter.sessions.state import State
from charter.sessions.steps import PendingCommit, StepPlanner, skipped
from charter.stores.protocol import Sources
from charter.trace.events import (
    Event,
    Pause,
    Preview,
    Question,
    Resume,
    StaffAction,
    StaffMessage,
    ToolCall,
    ToolResult,
)


class NotNow(InputError):
    """The conversation's state rules this out. `code` says which state, for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Outlook:
    """What would come of approving or confirming the calls that wait, on the present data."""

    leads_to: Literal["change", "question", "approval", "refusal"]
    """With `question`, whoever agreed to them is asked again. With `approval`, they wait for a role."""
    text: str = ""
    """That question, the reason for that approval, or why they would be refused."""
    edits: Sequence[Any] = ()
    requests: Sequence[Any] = ()


class Staff:
    """Each method raises NotNow, and does nothing, if the conversation is in the wrong state for it."""

    def __init__(
        self,
        planner: StepPlanner,
        state: State,
        take: Callable[[Callable[[Sources], PendingCommit]], Awaitable[list[Outcome]]],
    ) -> None:
        self._planner, self._state, self._take = planner, state, take

    @property
    def waiting(self) -> list[ToolCall]:
        """An operator's calls that wait for a code, their confirmation or an approval."""
        return [call for call in list(self._state.open_calls.values()) if call.by_staff]

    @property
    def previewed(self) -> list[ToolCall]:
        """The calls that wait for their confirmation."""
        state = self._state
        return [] if state.paused or state.question or state.sending else self.waiting

    async def take_over(self, by: str) -> None:
        def plan(_: Sources) -> PendingCommit:
            ending = self._planner.end("escalated", f"{by or 'An operator'} took over.").events
            return PendingCommit(ending and [StaffAction("take_over", by), *ending])

        await self._take(plan)

    async def ask(self, text: str, by: str) -> None:
        """Write to the customer. The agent is paused, so that it does not take the answer for its own."""
        reason = f"{by or 'An operator'} has asked the customer something."
        await self._take(
            lambda _: PendingCommit([*self._planner.pause(reason).events, StaffMessage(text, by)])
        )

    async def hand_back(self, by: str) -> None:
        """Give the conversation back to the agent. Whatever is held is dropped."""

        def plan(_: Sources) -> PendingCommit:
            if not (self._state.ended or self._state.paused):
                raise NotNow("not_taken_over", "the agent already has this conversation")
            self.require_nothing_open()
            held = [skipped(call, "rejected") for call in self._planner.held_calls()]
            return PendingCommit(
                [StaffAction("hand_back", by), *held, self._planner.approvals.notice("handed_back")]
            )

        await self._take(plan)

    async def call(self, tool: str, arguments: object, by: str) -> Outcome:
        """A call under the customer's identity and the same rules. A write waits for `confirm`."""

        def plan(data: Sources) -> PendingCommit:
            self.require_taken_over()
            self.require_nothing_open()
            return self._planner.propose([(tool, arguments)], data, by)

        return (await self._take(plan))[0]

    async def confirm(self, by: str) -> Outcome:
        """The call is decided afresh, and previewed again if it would now do something else."""

        def plan(data: Sources) -> PendingCommit:
            if not (calls := self.previewed):
                raise NotNow("not_previewed", "no change is waiting to be confirmed")
            if not is_same_person(calls[0].by, by):
                raise NotPermitted("only the operator who proposed this change can confirm it")
            return self._planner.go_on_with(calls, [StaffAction("confirm", by)], data)

        return (await self._take(plan))[0]

    async def discard(self, by: str) -> None:
        """Drop an operator's call, whatever it waits for."""

        def plan(_: Sources) -> PendingCommit:
            if not (calls := self.waiting):
                raise NotNow("not_previewed", "no change is waiting")
            results = self._planner.dropped() or [skipped(call, "discarded") for call in calls]
            unpaused = [Resume(False, by)] * bool(self._state.paused)
            return PendingCommit([StaffAction("discard", by), *results, *unpaused])

        await self._take(plan)

    def outlook(self, data: Sources) -> Outlook | None:
        held = self._planner.held_calls()
        if not (calls := held or self.previewed):
            return None
        approval: list[Event] = [Resume(True)] if held else []
        step = self._planner.go_on_with(calls, approval, data)
        for event in step.events:
            match event:
                case Question() | Preview():
                    return Outlook("question", event.text, event.edits, event.requests)
                case Pause():
                    return Outlook("approval", event.reason, event.edits, event.requests)
                case ToolResult() if event.status != "declined":
                    return Outlook("refusal", event.told or event.message)
        results = [each.result for each in step.prepared]
        edits = [edit for each in results for edit in each.edits]
        requests = [request for each in results for request in each.requests]
        return Outlook("change" if results else "refusal", "", edits, requests)

    def require_taken_over(self) -> None:
        if not self._state.ended:
            raise NotNow("not_taken_over", "the agent still has this conversation; take it over first")

    def require_nothing_open(self) -> None:
        if unsettled_in(self._state.trace.events):
            raise NotNow("unsettled", "first say whether the change was made; until then it is held")
        if self.waiting:
            raise NotNow(
                "change_waiting", "an operator's change is still waiting; finish or discard it first"
            )
