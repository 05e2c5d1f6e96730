"""An operator's acts on a served conversation. Each is tied to what they had seen, and is safe to repeat."""

from collections.abc import Callable

from charter.serving.conversation import ServedConversation
from charter.serving.problems import conflict
from charter.serving.staff import StaffMember
from charter.sessions.masking import is_record_of
from charter.trace.events import (
    Event,
    Pause,
    Preview,
    Resume,
    Settled,
    StaffAction,
    StaffMessage,
    ToolCall,
    UserMessage,
)


class Operating:
    def __init__(self, conversation: ServedConversation, operator: StaffMember) -> None:
        self.conversation, self.operator = conversation, operator
        self._gate, self._staff, self._name = conversation.gate, conversation.gate.staff, operator.name

    async def decide(self, seen: int, *, approved: bool) -> None:
        async def opening() -> None:
            if not self._gate.paused:
                raise conflict("not_paused", "this conversation is not waiting for a decision")
            self._require_fit()
            self._require_seen(seen, Pause, Resume)
            await self._gate.resume(approved=approved, by=self._name, roles=self.operator.roles)

        await self.conversation.take(opening)

    async def take_over(self) -> None:
        await self.conversation.take(lambda: self._staff.take_over(self._name))

    async def hand_back(self, seen: int) -> None:
        async def opening() -> None:
            if not self._has_done("hand_back", seen):
                self.conversation.require_open()
                self._require_fit()
                self._require_seen(seen, Pause, StaffAction)
                await self._staff.hand_back(self._name)

        await self.conversation.take(opening)

    async def ask(self, text: str, seen: int) -> None:
        async def opening() -> None:
            if not self._has_written(text, seen):
                self.conversation.require_open()
                await self._staff.ask(text, self._name)

        await self.conversation.take(opening)

    async def write(self, text: str, seen: int) -> None:
        async def opening() -> None:
            if not self._has_written(text, seen):
                self._staff.require_taken_over()
                self.conversation.require_open()
                await self._gate.record(StaffMessage(text, self._name))

        await self.conversation.take(opening)

    async def call(self, tool: str, arguments: object, seen: int) -> None:
        def is_the_same(event: Event) -> bool:
            return (
                isinstance(event, ToolCall)
                and (event.tool, event.by) == (tool, self._name)
                and is_record_of(self._gate.spec, event.arguments, arguments)
            )

        async def opening() -> None:
            if not self._has_happened(is_the_same, seen):
                self.conversation.require_open()
                self._require_fit()
                await self._staff.call(tool, arguments, self._name)

        await self.conversation.take(opening)

    async def confirm(self, seen: int) -> None:
        async def opening() -> None:
            if not self._has_done("confirm", seen):
                self._require_fit()
                self._require_seen(seen, Preview)
                await self._staff.confirm(self._name)

        await self.conversation.take(opening)

    async def discard(self, seen: int) -> None:
        async def opening() -> None:
            if not self._has_done("discard", seen):
                self._require_seen(seen, ToolCall)
                await self._staff.discard(self._name)

        await self.conversation.take(opening)

    async def settle(self, *, made: bool | None) -> None:
        async def opening() -> None:
            if self._gate.unsettled:
                await self._gate.record(StaffAction("settle", self._name))
                await self._gate.settle(made=made)
            if self._gate.unsettled:
                raise conflict("unsettled", "the service does not say what became of the write")
            events = reversed(self.conversation.events)
            if not (settled := next((each for each in events if isinstance(each, Settled)), None)):
                raise conflict("not_unknown", "this conversation has no write whose outcome is unknown")
            if made not in (None, settled.made):
                raise conflict("settled", "this write has been settled the other way already")

        await self.conversation.take(opening)

    async def close(self, seen: int | None) -> None:
        async def opening() -> None:
            if not self.conversation.closed:
                self._staff.require_taken_over()
                if seen is not None:
                    self._require_seen(seen)
                self._staff.require_nothing_open()
                await self._gate.record(StaffAction("close", self._name))
                self.conversation.closed = True

        await self.conversation.take(opening)

    async def reopen(self) -> None:
        async def opening() -> None:
            if self.conversation.closed:
                await self._gate.record(StaffAction("reopen", self._name))
                self.conversation.closed = False

        await self.conversation.take(opening)

    def _has_happened(self, is_it: Callable[[Event], bool], seen: int) -> bool:
        return any(map(is_it, self.conversation.since(seen)))

    def _has_done(self, action: str, seen: int) -> bool:
        wanted = action, self._name
        return self._has_happened(lambda e: isinstance(e, StaffAction) and (e.action, e.by) == wanted, seen)

    def _has_written(self, text: str, seen: int) -> bool:
        own = (e for e in self.conversation.since(seen) if isinstance(e, StaffMessage) and e.by == self._name)
        return any(is_record_of(self._gate.spec, each.text, text) for each in own)

    def _require_seen(self, seen: int, *kinds: type[Event]) -> None:
        """Every message of the customer's, and every event of these kinds."""
        if self._has_happened(lambda event: isinstance(event, UserMessage), seen):
            raise conflict("moved_on", "the customer has written again; read that first")
        if self._has_happened(lambda event: isinstance(event, kinds), seen):
            raise conflict("moved_on", "the conversation has moved on; read what is new, and decide again")

    def _require_fit(self) -> None:
        if not self.conversation.fits_spec:
            message = "this conversation does not fit the changed spec; take it over, and answer it yourself"
            raise conflict("spec_changed", message)
