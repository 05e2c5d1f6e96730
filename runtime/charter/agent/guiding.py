"""Guided mode's turn, with each of its steps passed by the agent's hooks."""

from collections.abc import Awaitable, Callable

from charter.agent.hooks import Context, SendBack, Stop, Verdict
from charter.agent.steps import Call, Step
from charter.guided.scene import Scene
from charter.guided.turn import RuntimeLedTurn
from charter.models.protocol import Completion, Request
from charter.trace.calls import settled_calls
from charter.trace.events import Prompt, ToolResult
from charter_dsl.spec import Arguments

Review = Callable[[Context, Step], Awaitable[Verdict | None]]


class _Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class GuidedTurn:
    def __init__(self, context: Context, review: Review, fallback: str) -> None:
        """`fallback` is said in place of a message that a hook will not have."""
        self._context, self._gate = context, context.gate
        self._review = review
        self._fallback = fallback
        self.said: list[str] = []

    async def take(self, will_retry: bool) -> Stop | None:
        try:
            await RuntimeLedTurn(Scene(self._gate, self, self._context.lessons), self._say).take(will_retry)
        except _Stopped as stopped:
            return stopped.stop
        return None

    async def complete(self, request: Request) -> Completion:
        return await self._context.read(request, role="agent", defer=True)

    async def call(self, tool: str, arguments: Arguments) -> ToolResult | None:
        if not await self._passes(Step(calls=[Call(tool, arguments)])):
            return None if self._gate.paused else ToolResult("", tool, "declined")
        start = len(self._gate.trace.events)
        await self._gate.call([(tool, dict(arguments))])
        return next((each.result for each in settled_calls(self._gate.trace.events[start:])), None)

    async def _say(self, text: str, prompt: Prompt | None) -> None:
        if not await self._passes(Step(text)):
            text, prompt = self._fallback, prompt and Prompt(prompt.item, prompt.subject)
        if prompt:
            self._gate.defer(prompt)
        await self._gate.say(text)
        self.said.append(text)

    async def _passes(self, step: Step) -> bool:
        """No model can be asked for another step, so one that is sent back twice is given up."""
        for _ in range(2):
            verdict = await self._review(self._context, step)
            if isinstance(verdict, Stop):
                raise _Stopped(verdict)
            if not isinstance(verdict, SendBack):
                return True
        return False
