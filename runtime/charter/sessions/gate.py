"""The one way in which a call reaches the data: validate, decide, prepare, confirm, audit, commit."""

import asyncio
import random
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile

from charter.assent import Judge
from charter.base.errors import InputError
from charter.services.claims import has_passed
from charter.services.live import LiveStore
from charter.sessions import delivery, settlement
from charter.sessions.articles import Articles
from charter.sessions.attempts import AttemptStore
from charter.sessions.clock import Clock
from charter.sessions.contexts import Reading
from charter.sessions.conversation import Conversation
from charter.sessions.outcome import Outcome, Stopped
from charter.sessions.passcodes import Dispatch
from charter.sessions.prepare import Prepared
from charter.sessions.staff import Outlook, Staff
from charter.sessions.state import State
from charter.sessions.steps import PendingCommit, StepPlanner, outcome_of
from charter.stores.protocol import Change, Conflict, Sources, Store, StoreError, Superseded
from charter.trace import Trace
from charter.trace.events import (
    AgentMessage,
    Answer,
    End,
    Event,
    Guess,
    Notice,
    Pause,
    Preview,
    Question,
    Repeat,
    Resume,
    Sending,
    Sent,
    Settled,
    ToolCall,
    ToolResult,
    UserMessage,
)
from charter.trace.staff import is_hand_back
from charter_dsl import Spec
from charter_dsl.values import Value

MAX_MESSAGE_SIZE = 100_000
MAX_ATTEMPTS = 40

Review = Callable[[Sequence[Prepared], list[Event]], Awaitable[Stopped | Pause | None]]
"""The last word before writes commit. It gets the events not yet in the trace, and may add to them."""

_Plan = Callable[[Sources], PendingCommit]

_GATE_EVENTS = (
    UserMessage,
    AgentMessage,
    ToolCall,
    ToolResult,
    Question,
    Preview,
    Answer,
    Guess,
    Notice,
    Pause,
    Resume,
    Sending,
    Sent,
    Settled,
    Repeat,
    End,
)


class Gate:
    """Any operation raises Superseded, and does nothing, if another worker has moved the conversation on."""

    def __init__(self, spec: Spec, judge: Judge, store: Store, trace: Trace) -> None:
        """Starts from wherever `trace` leaves off."""
        self.spec = spec
        self.judge = judge
        self.store = store
        self.trace = trace
        self.clock = Clock(spec.locale.zone, trace.now)
        self.review: Review | None = None
        self.articles = Articles(spec)
        self._secrets = store.links.secrets if isinstance(store, LiveStore) else None
        self._state = State(spec, trace, self._secrets)
        self._tally = AttemptStore(store)
        self._planner = StepPlanner(spec, judge, self._state, self.clock, self._secrets, self._tally)
        self.approvals = self._planner.approvals
        self.masked = self._planner.masked
        self.staff = Staff(self._planner, self._state, self._take_in_turn)
        self.passcode: str | None = None
        """Where the conversation is not live: the latest code that would have been sent."""
        self._deferred: list[Event] = []
        self._turn = asyncio.Lock()
        # A cancelled task gives up its turn while its work is still running in a thread.
        self._working = threading.RLock()

    @property
    def now(self) -> str:
        return self.clock.read().now

    @property
    def question(self) -> Question | None:
        return self._state.question

    @property
    def asked_at(self) -> int:
        """The place of the latest question among the events."""
        return self._state.asked_at

    @property
    def ended(self) -> End | None:
        return self._state.ended

    @property
    def paused(self) -> Pause | None:
        return self._state.paused

    @property
    def notices(self) -> list[str]:
        """What the runtime has told the customer since their last message, or an operator's decision."""
        recent = takewhile(
            lambda each: not isinstance(each, UserMessage | Resume), reversed(self.trace.events)
        )
        return [each.text for each in recent if isinstance(each, Notice)][::-1]

    @property
    def unsettled(self) -> Sending | None:
        """The write whose outcome is unknown, until it is settled."""
        return settlement.unsettled_in(self.trace.events)

    @property
    def variables(self) -> dict[str, Value]:
        return self._state.variables

    @property
    def conversation(self) -> Conversation:
        return self._state.conversation

    def reading(self) -> Reading:
        """The present data and session, as a rule sees them."""
        return self._planner.reading(self.store.sources)

    def preview(self, tool: str, arguments: Value) -> Prepared:
        """What a call would do now. Nothing is changed or recorded. In async code, hand it to `store.run`."""
        with self.store.snapshot() as data:
            return self._planner.preview(ToolCall("", tool, arguments), data)

    def outlook(self) -> Outlook | None:
        """What would now come of the calls that wait for an operator. It blocks, as `preview` does."""
        with self._working, self.store.snapshot() as data:
            return self.staff.outlook(data)

    def outcome(self, call: ToolCall) -> Outcome:
        """What has become of a call so far."""
        return outcome_of(call, () if call.id in self._state.open_calls else self.trace.events, self._state)

    def hide(self, value: Value) -> Value:
        """Something from `reading()`, fit to be shown: without a service's secrets or a masked value."""
        value = self._state.masker.hide(value, self.store.sources)
        return self._secrets.hide(value) if self._secrets else value

    async def user(self, text: str, *, seen: int | None = None, by_agent: bool = False) -> list[Outcome]:
        """Take the customer's message, and settle the calls that were waiting for it.

        `seen` is how many events there were when they wrote it; it cannot answer a question asked since.
        Without it, a yes that repeats the last message leaves the question open, unless the caller's own
        `call` raised that. `by_agent` says that the calls were an agent's, which the caller did not see.
        """
        if not isinstance(text, str) or len(text) > MAX_MESSAGE_SIZE:
            raise InputError(f"a message must be text of at most {MAX_MESSAGE_SIZE:,} characters")
        arrived = len(self.trace.events)

        def plan(data: Sources) -> PendingCommit:
            if self.question and seen is None and arrived <= self._state.asked_at:
                raise Superseded
            return self._planner.user(text, seen, by_agent, data)

        async with self._turn:
            return await self._take(plan, self.review)

    async def call(self, proposed: Sequence[tuple[str, object]]) -> list[Outcome]:
        """Calls that only read run at once. The rest are asked about as one, and run all or none."""
        writes = [place for place, (tool, _) in enumerate(proposed) if self._waits_for_others(tool)]
        reads = [[place] for place in range(len(proposed)) if place not in writes]
        outcomes: dict[int, Outcome] = {}
        async with self._turn:
            for group in filter(None, [*reads, writes]):
                calls = [proposed[place] for place in group]
                plan = await self.articles.adding_to(
                    partial(self._planner.propose, calls), calls, lambda: self.conversation.detected_language
                )
                outcomes.update(zip(group, await self._take(plan, self.review), strict=True))
            if any(outcome.status == "needs_confirmation" for outcome in outcomes.values()):
                self._planner.repeats.raised = self.question
        return [outcomes[place] for place in range(len(proposed))]

    async def say(self, text: str) -> None:
        """Record the agent's words. Unless they end with the open question, it lapses."""
        if not isinstance(text, str):
            raise InputError("a message must be text")
        await self._take_in_turn(lambda _: self._planner.say(text))

    async def record(self, *events: Event) -> None:
        """Add events that have no bearing on calls, such as a model's usage, after any that were deferred."""
        _require_recordable(events)
        if events or self._deferred:
            await self._take_in_turn(lambda _: PendingCommit([*events]))

    def defer(self, *events: Event) -> None:
        """Have the next step record these events before its own, which saves a commit.

        Until then the trace does not show them, and they are dropped if another worker goes on first.
        """
        _require_recordable(events)
        self._deferred += events

    async def pause(self, reason: str) -> None:
        """Run no call until an operator resumes the conversation."""
        await self._take_in_turn(lambda _: self._planner.pause(reason))

    async def resume(self, *, approved: bool, by: str = "", roles: Collection[str] = ()) -> list[Outcome]:
        """The operator's decision. Approved calls are decided and prepared afresh, as on assent.

        Raises NotPermitted if a rule holds them for a role, and this is not a named operator who has it,
        or is the operator who made them.
        """
        if not isinstance(approved, bool):
            raise InputError("`approved` must be True or False")
        async with self._turn:
            # Calls that a rule held have not come before the auditor yet. It judges only the agent's.
            review = self.review if self.paused and self.paused.role and not self.ended else None
            return await self._take(partial(self._planner.resume, approved, by, roles), review)

    async def settle(self, *, made: bool | None) -> None:
        """Say whether the `unsettled` write was made, which frees what it holds. None asks the service."""
        if made is not None and not isinstance(made, bool):
            raise InputError("`made` must be True, False or None")
        async with self._turn:
            await self.store.run(self._settle, made)

    async def end(self, reason: str, detail: str = "") -> None:
        await self._take_in_turn(lambda _: self._planner.end(reason, detail))

    async def refresh(self) -> None:
        """Take in whatever other workers have added to the conversation."""
        async with self._turn:
            await self.store.run(self._catch_up)

    def _waits_for_others(self, name: str) -> bool:
        tool = self.spec.tools.get(name) if isinstance(name, str) else None
        if not (tool and self.trace.guarded):
            return False
        return tool.writes or tool.hands_off or any(rule.needs for rule in tool.rules)

    async def _take_in_turn(self, plan: _Plan) -> list[Outcome]:
        async with self._turn:
            return await self._take(plan)

    async def _take(self, plan: _Plan, review: Review | None = None) -> list[Outcome]:
        """Plan a step and commit it, planning afresh whenever the data that it rests on has changed."""
        for attempt in range(MAX_ATTEMPTS):
            with suppress(Conflict):
                taken = await self.store.run(self._attempt, plan, attempt, review is not None)
                if not isinstance(taken, PendingCommit):
                    return taken
                assert review
                verdict = await review(taken.prepared, taken.events)
                return await self.store.run(self._complete, taken.overruled(verdict) if verdict else taken)
        raise StoreError("other conversations keep changing the same data; nothing was done, so try again")

    def _attempt(self, plan: _Plan, attempt: int, reviewed: bool) -> PendingCommit | list[Outcome]:
        """Returns the step itself, not yet committed, if it is to be reviewed."""
        if attempt > 1:
            time.sleep(random.uniform(0, 0.002 * attempt))
        with self._working:
            while self._state.sending:
                time.sleep(settlement.POLL_SECONDS)
                self._catch_up()
            step = self._plan(plan)
            return step if reviewed and step.writes else self._complete(step)

    def _plan(self, plan: _Plan) -> PendingCommit:
        """Afresh after each write that was in the way."""
        store = self.store
        while True:
            with store.snapshot() as data:
                step = plan(data)
            if not (step.blockers and isinstance(store, LiveStore)):
                return step
            if not settlement.outwait(store, step.blockers, self.now):
                return step

    def _settle(self, made: bool | None) -> None:
        with self._working:
            self._catch_up()
            sending, store = self.unsettled, self.store
            if not (sending and isinstance(store, LiveStore)):
                raise InputError("this conversation has no write whose outcome is unknown")
            write = settlement.held_by(store, sending, self.trace.events)
            if write is None:
                # It was sent before writes held anything, or someone else is settling it at this moment.
                if made is not None:
                    self._commit([Settled(sending.key, made, "person")], (), None)
            elif made is not None:
                settlement.settle(store, write, made, "person", self.now)
            elif (answer := settlement.inquire(store, write)) is not None:
                settlement.settle(store, write, answer, "service", self.now)
            self._catch_up()

    def _complete(self, step: PendingCommit) -> list[Outcome]:
        with self._working:
            if step.prepared and step.position != len(self.trace.events):
                raise Conflict
            if step.senders and isinstance(self.store, LiveStore):
                events = delivery.deliver(
                    step, self.store, self.trace.id, partial(self._commit_sending, step)
                )
            elif (events := step.events + step.conclusion()) or self._deferred:
                self._commit(events, step.changes, step.basis, step.counts)
            if step.dispatch and (stop := self._send_code(step.dispatch)):
                return self._complete(self._planner.undelivered(stop))
            return [outcome_of(call, events, self._state) for call in step.calls]

    def _send_code(self, dispatch: Dispatch) -> Stopped | None:
        if isinstance(self.store, LiveStore):
            return dispatch.send(self.store)
        self.passcode = dispatch.code
        return None

    def _commit_sending(
        self, step: PendingCommit, events: Sequence[Event], changes: Sequence[Change], basis: Sources | None
    ) -> None:
        """Until the service has accepted it, a limited call counts as failed."""
        is_done = any(isinstance(each, ToolResult) and each.status == "done" for each in events)
        is_first = step.position == len(self.trace.events)
        counts = step.counts if is_first else ()
        if step.at_stake and (is_first or is_done):
            attempts = self._tally.read(basis or self.store.sources, self.clock)
            for key, allowance in step.at_stake:
                if is_done:
                    attempts.forgive(key)
                else:
                    attempts.count(key, allowance)
            counts = [*counts, *attempts.changes]
        self._commit(events, changes, basis, counts)

    def _commit(
        self,
        events: Sequence[Event],
        changes: Sequence[Change],
        basis: Sources | None,
        counts: Sequence[Change] = (),
    ) -> None:
        now, deferred = self.now, len(self._deferred)
        events = [*self._deferred[:deferred], *events]
        for event in events:
            event.at = event.at or now
        counts = [*counts, *self.masked.before_commit(events, self.store.sources)]
        try:
            if counts:
                self._tally.commit(self.trace, events, changes, basis, counts)
            else:
                self.store.commit(self.trace, events, changes, basis)
        except Superseded:
            self._catch_up()
            raise
        del self._deferred[:deferred]
        for event in events:
            self._state.append(event)

    def _catch_up(self) -> None:
        with self._working:
            for event in self.store.newer_events(self.trace):
                self._deferred.clear()
                self._state.append(event)
            if (sending := self._state.sending) and has_passed(sending.deadline):
                with suppress(Superseded):
                    self._commit(settlement.abandoned(sending, self.trace.events), (), None)


def _require_recordable(events: Sequence[Event]) -> None:
    for event in events:
        if isinstance(event, _GATE_EVENTS) or is_hand_back(event):
            raise TypeError(f"only the gate records a {type(event).__name__}")
