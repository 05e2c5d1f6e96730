"""The one way in which a call reaches the data: validate, decide, prepare, confirm, audit, commit."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from charter.assent import Action, Judge, Verdict
from charter.errors import InputError
from charter.sessions.arguments import InvalidCall, as_json
from charter.sessions.clock import Clock
from charter.sessions.contexts import Reading
from charter.sessions.conversation import Conversation
from charter.sessions.outcome import Outcome, Stopped
from charter.sessions.prepare import Prepared, Preparer
from charter.sessions.questions import has_lapsed, is_same_question, question_for
from charter.sessions.state import State
from charter.stores.protocol import Change, Store
from charter.trace import Trace
from charter.trace.events import (
    AgentMessage,
    Answer,
    End,
    Event,
    Pause,
    Question,
    Resume,
    ToolCall,
    ToolResult,
    UserMessage,
)
from charter_dsl import Spec
from charter_dsl.values import Value

MAX_MESSAGE_SIZE = 100_000

Review = Callable[[Sequence[Prepared], list[Event]], Awaitable[Stopped | Pause | None]]
"""The last word before writes commit. It gets the events not yet in the trace, and may add to them."""

_GATE_EVENTS = (UserMessage, AgentMessage, ToolCall, ToolResult, Question, Answer, Pause, Resume, End)
_HELD = "A member of staff needs to look at this first. Nothing has been changed yet."
_NOT_RUN = {
    "refusal": "The customer declined, so nothing was changed. Do not propose it again unless they ask.",
    "other": "The customer's reply was not a plain yes, so nothing was changed. Attend to what they said.",
    "lapsed": "The question lapsed before the customer agreed, so nothing was changed.",
    "rejected": "A member of staff did not approve this, so nothing was changed.",
    "together": "Nothing was changed, because a call proposed together with this one was refused.",
}


class Gate:
    def __init__(self, spec: Spec, judge: Judge, store: Store, trace: Trace) -> None:
        """Starts from wherever `trace` leaves off."""
        self.spec = spec
        self.store = store
        self.trace = trace
        self.clock = Clock(spec.locale.zone, trace.now)
        self.review: Review | None = None
        self._judge = judge
        self._preparer = Preparer(spec, trace.guarded, trace.verified)
        self._state = State(spec, trace)
        self._lock = asyncio.Lock()

    @property
    def now(self) -> str:
        return self.clock.read().now

    @property
    def question(self) -> Question | None:
        return self._state.question

    @property
    def ended(self) -> End | None:
        return self._state.ended

    @property
    def paused(self) -> Pause | None:
        return self._state.paused

    @property
    def variables(self) -> dict[str, Value]:
        return self._state.variables

    @property
    def conversation(self) -> Conversation:
        return self._state.conversation

    def reading(self) -> Reading:
        """The present data and session, as a rule sees them."""
        return Reading(self.store.sources, self.variables, self.conversation, self.clock.read())

    def preview(self, tool: str, arguments: Value) -> Prepared:
        """What a call would do now. Nothing is changed or recorded."""
        return self._preparer.prepare(ToolCall("", tool, arguments), self.reading())

    async def user(self, text: str) -> list[Outcome]:
        """Take the customer's message, and settle the calls that were waiting for it."""
        if not isinstance(text, str) or len(text) > MAX_MESSAGE_SIZE:
            raise InputError(f"a message must be text of at most {MAX_MESSAGE_SIZE:,} characters")
        async with self._lock:
            events: list[Event] = [UserMessage(text)]
            question, calls = self.question, self._waiting_calls()
            if question is None:
                await self._commit(events)
                return []
            if has_lapsed(question, self.now, self.spec.locale.zone, self.spec.lapse):
                return await self._settle(calls, events + self._dropped(Answer("lapsed")))
            verdict = self._judge.read(
                text, Action(question.text, [(call.tool, call.arguments) for call in calls])
            )
            if verdict == Verdict.ASSENT:
                return await self._run(calls, [*events, Answer("assent")], agreed=question)
            answer = Answer("refusal" if verdict == Verdict.REFUSAL else "other")
            return await self._settle(calls, events + self._dropped(answer))

    async def call(self, proposed: Sequence[tuple[str, object]]) -> list[Outcome]:
        """Calls that only read run at once. The rest are asked about as one, and run all or none."""
        async with self._lock:
            outcomes: dict[int, Outcome] = {}
            writes = [place for place, (tool, _) in enumerate(proposed) if self._waits_for_others(tool)]
            groups = [[place] for place in range(len(proposed)) if place not in writes] + [writes] * bool(
                writes
            )
            for group in groups:
                outcomes.update(
                    zip(group, await self._propose([proposed[place] for place in group]), strict=True)
                )
            return [outcomes[place] for place in range(len(proposed))]

    async def say(self, text: str) -> None:
        """Record the agent's words. Unless they end with the open question, it lapses."""
        async with self._lock:
            relayed = self.question is None or text.rstrip().endswith(self.question.text.rstrip())
            await self._commit([*([] if relayed else self._dropped(Answer("lapsed"))), AgentMessage(text)])

    async def record(self, event: Event) -> None:
        """Add an event that has no bearing on calls, such as a model's usage."""
        if isinstance(event, _GATE_EVENTS):
            raise TypeError(f"only the gate records a {type(event).__name__}")
        async with self._lock:
            await self._commit([event])

    async def pause(self, reason: str) -> None:
        """Run no call until an operator resumes the conversation."""
        async with self._lock:
            if not self.ended and not self.paused:
                await self._commit([*self._dropped(Answer("lapsed")), Pause(reason)])

    async def resume(self, *, approved: bool) -> list[Outcome]:
        """The operator's decision. Approved calls are decided and prepared afresh, as on assent."""
        async with self._lock:
            if not self.paused:
                raise InputError("this conversation is not paused")
            calls, events = self._held_calls(), list[Event]([Resume(approved)])
            if approved and calls:
                return await self._run(calls, events, agreed=self._state.agreed_to(calls), reviewed=True)
            return await self._settle(calls, events + [_skipped(call, "rejected") for call in calls])

    async def end(self, reason: str, detail: str = "") -> None:
        async with self._lock:
            if not self.ended:
                held = [_skipped(call, "rejected") for call in self._held_calls()]
                await self._commit([*self._dropped(Answer("lapsed")), *held, End(reason, detail)])

    def _waits_for_others(self, name: str) -> bool:
        tool = self.spec.tools.get(name) if isinstance(name, str) else None
        return self.trace.guarded and tool is not None and (tool.writes or tool.hands_off)

    async def _propose(self, proposed: Sequence[tuple[str, object]]) -> list[Outcome]:
        calls, stop, culprit = [], None, None
        for number, (tool, arguments) in enumerate(proposed, self._state.calls_made + 1):
            # Nine letters and digits is the one form of id that every chat template takes.
            call = ToolCall(f"call{number:05}", str(tool)[:200], None)
            calls.append(call)
            try:
                call.arguments = as_json(arguments)
            except InvalidCall as invalid:
                stop, culprit = Stopped("invalid", str(invalid)), call
        if self.ended or self.paused:
            state = "ended" if self.ended else "paused"
            stop = Stopped("denied", f"The conversation is {state}.", rule=f"conversation_{state}")
            culprit = None
        if stop:
            results = [stop.result_for(call) if culprit in (call, None) else _skipped(call) for call in calls]
            return await self._settle(calls, [*calls, *results])
        return await self._run(calls, [*calls], agreed=None)

    async def _run(
        self,
        calls: Sequence[ToolCall],
        events: list[Event],
        agreed: Question | None,
        *,
        reviewed: bool = False,
    ) -> list[Outcome]:
        context, prepared = self.reading(), []
        for call in calls:
            prepared.append(last := self._preparer.prepare(call, context))
            if last.refused:
                return await self._settle(
                    calls, events + [last.result if c is call else _skipped(c) for c in calls]
                )
            context = last.after

        question = question_for(prepared, context.now)
        changes = [change for each in prepared for change in each.changes]
        hands_off = any(each.hands_off for each in prepared)
        if not agreed and (changes or hands_off):
            events = self._dropped(Answer("lapsed")) + events
        if question and not (agreed and is_same_question(agreed, question, self.spec.locale.zone)):
            await self._commit([*events, question])
            return [
                Outcome(call.id, call.tool, "needs_confirmation", message=question.text) for call in calls
            ]

        verdict = await self.review(prepared, events) if changes and self.review and not reviewed else None
        if isinstance(verdict, Pause):
            verdict.call_ids = [call.id for call in calls]
            verdict.edits = [edit for each in prepared for edit in each.result.edits]
            await self._commit([*events, verdict])
            return [Outcome(call.id, call.tool, "needs_confirmation", message=_HELD) for call in calls]
        if verdict:
            return await self._settle(calls, events + [verdict.result_for(call) for call in calls])
        events += [each.result for each in prepared]
        return await self._settle(calls, events + [End("handoff")] * hands_off, changes)

    def _waiting_calls(self) -> list[ToolCall]:
        return [self._state.open_calls[id] for id in self.question.call_ids] if self.question else []

    def _held_calls(self) -> list[ToolCall]:
        return [self._state.open_calls[id] for id in self.paused.call_ids] if self.paused else []

    def _dropped(self, answer: Answer) -> list[Event]:
        """The events that close the open question without running its calls."""
        results = [_skipped(call, answer.verdict) for call in self._waiting_calls()]
        return [answer, *results] if results else []

    async def _settle(
        self, calls: Sequence[ToolCall], events: list[Event], changes: Sequence[Change] = ()
    ) -> list[Outcome]:
        await self._commit(events, changes)
        results = {event.id: event for event in events if isinstance(event, ToolResult)}
        return [Outcome.of(results[call.id]) for call in calls]

    async def _commit(self, events: Sequence[Event], changes: Sequence[Change] = ()) -> None:
        now = self.now
        for event in events:
            event.at = event.at or now
        await self.store.commit(self.trace, events, changes)
        for event in events:
            self._state.append(event)


def _skipped(call: ToolCall, why: str = "together") -> ToolResult:
    return ToolResult(call.id, call.tool, "declined", message=_NOT_RUN[why])
