"""What each thing that happens in a conversation leads to, worked out without doing any of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import dropwhile
from typing import Literal

from charter.assent import Action, Judge, Verdict
from charter.base.errors import InputError
from charter.services.claims import OpenWrite
from charter.services.live import LiveSnapshot
from charter.services.secrets import Secrets
from charter.sessions import codes, limits, previews
from charter.sessions.agreement import same_but_for_the_clock, still_agreed
from charter.sessions.approvals import Approvals, require_approver
from charter.sessions.arguments import InvalidCall, as_json
from charter.sessions.attempts import Attempts, AttemptStore
from charter.sessions.clock import Clock
from charter.sessions.contexts import Moment, Reading
from charter.sessions.conversation import Conversation
from charter.sessions.hiding import for_showing
from charter.sessions.outcome import Outcome, Stopped, denial
from charter.sessions.passcodes import Dispatch, Passcodes
from charter.sessions.prepare import Prepared, Preparer
from charter.sessions.questions import ConversationAsAsked, has_lapsed, question_for
from charter.sessions.repeats import Redeliveries
from charter.sessions.state import State
from charter.sessions.unmasking import MaskedValues
from charter.stores.protocol import Change, Sources, Superseded
from charter.trace.events import (
    OUTCOME_UNKNOWN,
    AgentMessage,
    Answer,
    End,
    Event,
    Notice,
    Pause,
    Question,
    Repeat,
    Resume,
    StaffAction,
    StaffMessage,
    ToolCall,
    ToolResult,
    UserMessage,
)
from charter_dsl import Spec

_HELD = "A member of staff needs to look at this first. Nothing has been changed yet."
_ONE_AT_A_TIME = "These changes cannot be made together, so nothing was changed. Propose one at a time."
_UNSETTLED = (
    "An earlier change to the same thing may or may not have been made, and staff have to check it first."
)
_UNSETTLED_ADVICE = "Do not repeat this call. Tell the customer, and offer to try again later."
_NOT_RUN = {
    "refusal": "The customer declined, so nothing was changed. Do not propose it again unless they ask.",
    "other": "The customer's reply was not a plain yes, so nothing was changed. Attend to what they said.",
    "lapsed": "The question lapsed before the customer agreed, so nothing was changed.",
    "rejected": "A member of staff did not approve this, so nothing was changed.",
    "discarded": "An operator discarded this, so nothing was changed.",
    "together": "Nothing was changed, because a call proposed together with this one was refused.",
}


@dataclass(slots=True)
class PendingCommit:
    """What is committed together."""

    events: list[Event]
    calls: Sequence[ToolCall] = ()
    """The calls whose outcomes the caller is waiting for."""
    prepared: Sequence[Prepared] = ()
    """The calls that are cleared to run. Their results are not yet among the events."""
    basis: Sources | None = None
    """The snapshot on which they were cleared."""
    position: int = 0
    """The number of events that there were then."""
    blockers: Sequence[OpenWrite] = ()
    """Other writes that hold something which the calls need. The events are for if they go on holding it."""
    counts: Sequence[Change] = ()
    """To the counts of attempts. They are committed whatever becomes of the calls."""
    at_stake: Sequence[limits.Count] = ()
    """The counts that the cleared calls add to, if a service refuses them."""
    dispatch: Dispatch | None = None
    announce: Callable[[], list[Event]] | None = None
    """For an operator's calls: tells the customer of them, once their results are known."""

    @property
    def writes(self) -> bool:
        return any(each.writes for each in self.prepared)

    @property
    def senders(self) -> list[Prepared]:
        return [each for each in self.prepared if each.requests]

    @property
    def hands_off(self) -> bool:
        return any(each.hands_off for each in self.prepared)

    @property
    def changes(self) -> list[Change]:
        return [change for each in self.prepared for change in each.changes]

    def conclusion(self) -> list[Event]:
        """The events that follow once the calls have run."""
        closing = self.announce() if self.announce else [End("handoff")] * self.hands_off
        return [*(each.result for each in self.prepared), *closing]

    def overruled(self, verdict: Stopped | Pause) -> "PendingCommit":
        if isinstance(verdict, Stopped):
            results = map(verdict.result_for, self.calls)
            events = [*self.events, *results, *([verdict.end] if verdict.end else [])]
            return PendingCommit(events, self.calls, basis=self.basis, counts=self.counts)
        verdict.call_ids = [call.id for call in self.calls]
        verdict.edits = [edit for each in self.prepared for edit in each.result.edits]
        return PendingCommit([*self.events, verdict], self.calls, basis=self.basis, counts=self.counts)


def outcome_of(call: ToolCall, events: Sequence[Event], state: State) -> Outcome:
    """`events` hold its result, unless it is still waiting."""
    for event in reversed(events):
        if isinstance(event, ToolResult) and event.id == call.id:
            return Outcome.of(event)
    waiting = Outcome(call.id, call.tool, "needs_confirmation", message=_HELD)
    if question := state.question:
        return replace(waiting, message=question.text, waits_for=question.passcode or None)
    if call.by_staff:
        terms, role = previews.last_previewed(state.trace.events, [call]), state.paused and state.paused.role
        return replace(waiting, message=terms.text if terms else _HELD, waits_for=role or None)
    if state.paused and state.paused.role:
        notice = next(each for each in reversed(state.trace.events) if isinstance(each, Notice))
        return replace(waiting, message=notice.text, waits_for=state.paused.role)
    return waiting


class StepPlanner:
    def __init__(
        self,
        spec: Spec,
        judge: Judge,
        state: State,
        clock: Clock,
        secrets: Secrets | None,
        tally: AttemptStore,
    ) -> None:
        self._spec = spec
        self._judge = judge
        self._state = state
        self._clock = clock
        self._secrets = secrets
        self._preparer = Preparer(spec, state.trace.guarded, state.trace.verified)
        self._tally = tally
        self._passcodes = Passcodes(spec, state)
        self.masked = MaskedValues(spec, state, clock, tally)
        self.approvals = Approvals(spec, state)
        self.repeats = Redeliveries(state)

    def preview(self, call: ToolCall, data: Sources) -> Prepared:
        """A look-up that has to be approved shows nothing before it has been."""
        prepared, _ = self._prepare(call, context := self.reading(data), data, self._attempts(data), ())
        if prepared.needs and not (prepared.refused or prepared.writes):
            held = Stopped("denied", _HELD, rule=prepared.needs[0].rule)
            return Prepared(call, held.result_for(call), context, needs=prepared.needs)
        return prepared

    def reading(self, data: Sources) -> Reading:
        return self._reading(data, self._state.conversation, self._clock.read())

    def user(self, text: str, seen: int | None, by_agent: bool, data: Sources) -> PendingCommit:
        text, guess = self.masked.heard(text, data), None
        question, calls = self._state.question, self._waiting_calls()
        if question and question.passcode:
            guess = codes.guess_in(text)
        if self._spec.passcodes or guess:
            text = self._passcodes.masked(text, self._attempts(data))
        events: list[Event] = [UserMessage(text)]
        if question is None:
            return self._while_held(text, events, seen)
        if seen is not None and seen <= self._state.asked_at:
            raise Superseded
        if guess:
            return self._guessed(guess, question, events, data)
        if has_lapsed(question, self._clock.read().now, self._spec.locale.zone, self._spec.lapse):
            return PendingCommit(events + self.dropped(), calls)
        verdict = self._verdict(text, question.text, calls)
        if question.passcode and verdict != Verdict.REFUSAL and self._says_nothing_new(text, verdict):
            return PendingCommit([*events, self._passcodes.asked_again(question, "code_awaited")], calls)
        if verdict != Verdict.ASSENT:
            return PendingCommit(
                events + self.dropped("refusal" if verdict == Verdict.REFUSAL else "other"), calls
            )
        if seen is None and self.repeats.may_be_a_copy(text, by_agent=by_agent):
            self.repeats.shown_again = question
            return PendingCommit([Repeat(text, datetime.now(UTC).isoformat(timespec="microseconds"))], calls)
        return self._run(calls, [*events, Answer("assent")], data, agreed=question)

    def propose(
        self, proposed: Sequence[tuple[str, object]], data: Sources, by: str | None = None
    ) -> PendingCommit:
        calls, stop, culprit = [], None, None
        for number, (tool, arguments) in enumerate(proposed, self._state.calls_made + 1):
            # Nine letters and digits is the one form of id that every chat template takes.
            call = ToolCall(f"call{number:05}", str(tool)[:200], None, by)
            calls.append(call)
            try:
                call.arguments = self.masked.given(call.tool, as_json(arguments), data)
            except InvalidCall as invalid:
                stop, culprit = Stopped("invalid", str(invalid)), call
        if by is None and (self._state.ended or self._state.paused):
            state = "ended" if self._state.ended else "paused"
            stop = Stopped("denied", f"The conversation is {state}.", rule=f"conversation_{state}")
            culprit = None
        if stop:
            results = [stop.result_for(call) if culprit in (call, None) else skipped(call) for call in calls]
            return PendingCommit([*calls, *results], calls)
        return self._run(calls, [*calls], data, agreed=None)

    def say(self, text: str) -> PendingCommit:
        question = self._state.question
        relayed = question is None or text.rstrip().endswith(question.text.rstrip())
        return PendingCommit([*([] if relayed else self.dropped()), AgentMessage(text)])

    def pause(self, reason: str) -> PendingCommit:
        return PendingCommit(
            [] if self._state.ended or self._state.paused else [*self.dropped(), Pause(reason)]
        )

    def resume(self, approved: bool, by: str, roles: Collection[str], data: Sources) -> PendingCommit:
        if not (pause := self._state.paused):
            raise InputError("this conversation is not paused")
        calls, events = self.held_calls(), list[Event]([Resume(approved, by)])
        require_approver(pause, calls, by, roles)
        if not calls and self._staff_have_asked():
            events.append(StaffAction("hand_back", by))
        if pause.role and not self._state.ended:
            events.append(self.approvals.notice("approval_given" if approved else "approval_refused"))
        if approved and calls:
            return self.go_on_with(calls, events, data)
        if pause.role:
            return PendingCommit(events, calls).overruled(self.approvals.rejection(pause))
        return PendingCommit([*events, *(skipped(call, "rejected") for call in calls)], calls)

    def go_on_with(self, calls: Sequence[ToolCall], events: list[Event], data: Sources) -> PendingCommit:
        """Calls that have waited for an operator, decided afresh against what was agreed to."""
        state, agreed = self._state, self._state.agreed_to(calls)
        if calls[0].by_staff:
            return self._run(calls, events, data, previews.last_previewed(state.trace.events, calls))
        # The yes itself may have changed the conversation's language.
        as_asked = ConversationAsAsked(self._spec, state.trace.events, state.asked_at) if agreed else None
        return self._run(calls, events, data, agreed, as_asked)

    def end(self, reason: str, detail: str) -> PendingCommit:
        held = [skipped(call, "rejected") for call in self.held_calls()]
        return PendingCommit([] if self._state.ended else [*self.dropped(), *held, End(reason, detail)])

    def _run(
        self,
        calls: Sequence[ToolCall],
        events: list[Event],
        data: Sources,
        agreed: Question | None,
        conversation: Conversation | None = None,
        attempts: Attempts | None = None,
    ) -> PendingCommit:
        conversation, attempts = conversation or self._state.conversation, attempts or self._attempts(data)
        context = self._reading(data, conversation, self._clock.read())
        prepared, at_stake = [], []
        for call in calls:
            last, counts = self._prepare(call, context, data, attempts, events)
            if last.refused:
                step = self._refused(last, counts, PendingCommit(events, calls), attempts)
                break
            prepared.append(last)
            at_stake += counts
            context = last.after
        else:
            cleared = PendingCommit(
                events, calls, prepared, data, len(self._state.trace.events), at_stake=at_stake
            )
            question = question_for(prepared, self._spec, conversation, context.now)
            if agreed and question and question.text != agreed.text:
                as_shown = self._as_shown(cleared, agreed, question, conversation, attempts)
                cleared.prepared, question = as_shown or (prepared, question)
            step = self._unless_waiting(cleared, agreed, question, conversation)
        step.basis, step.counts = data, attempts.changes
        return step

    def _as_shown(
        self,
        cleared: PendingCommit,
        agreed: Question,
        fresh: Question,
        conversation: Conversation,
        attempts: Attempts,
    ) -> tuple[list[Prepared], Question] | None:
        """If only a time in the question has moved: the calls by its clock, so that this time is written.

        Asking again would move it again. The rules have to allow the calls at both times.
        """
        data = cleared.basis
        assert data is not None
        if not same_but_for_the_clock(agreed, fresh, self._own(data), self._spec.locale.zone):
            return None
        context, prepared = self._reading(data, conversation, Moment.at(agreed.at)), []
        for present in cleared.prepared:
            then, _ = self._prepare(present.call, context, data, attempts, cleared.events)
            if then.refused:
                return None
            prepared.append(replace(then, needs=[*then.needs, *present.needs]))
            context = then.after
        shown = question_for(prepared, self._spec, conversation, agreed.at)
        return (prepared, shown) if shown and self._still_agreed(agreed, shown, data) else None

    def _prepare(
        self, call: ToolCall, context: Reading, data: Sources, attempts: Attempts, coming: Sequence[Event]
    ) -> tuple[Prepared, list[limits.Count]]:
        trace, passcodes, counts = self._state.trace, self._passcodes, []
        try:
            real, knowing = self.masked.unmasked(call, context, data)
            counts = limits.admit(self._spec, real, knowing, attempts, trace.id) if trace.guarded else []
        except Stopped as stop:
            prepared = Prepared(call, stop.result_for(call), context)
        else:
            prepared = self._preparer.prepare(
                real, knowing, lambda need, reading: passcodes.has_passed(need, reading, call, coming)
            )
        prepared = self.masked.for_showing(prepared, call, context, data)
        return for_showing(prepared, self._secrets) if self._secrets else prepared, counts

    def _refused(
        self, last: Prepared, counts: Sequence[limits.Count], step: PendingCommit, attempts: Attempts
    ) -> PendingCommit:
        result = last.result
        if last.passcode:
            try:
                question, dispatch = self._passcodes.issue(last.passcode, step.calls, last.after, attempts)
            except Stopped as stop:
                result = stop.result_for(last.call)
            else:
                question.text = self._secrets.hide(question.text) if self._secrets else question.text
                events = [*self._making_way(step.events), *step.events, question]
                return PendingCommit(events, step.calls, dispatch=dispatch)
        elif limits.is_failure(result):
            for count in counts:
                attempts.count(*count)
        results = [result if call is last.call else skipped(call) for call in step.calls]
        return PendingCommit([*step.events, *results], step.calls)

    def _unless_waiting(
        self,
        cleared: PendingCommit,
        agreed: Question | None,
        question: Question | None,
        conversation: Conversation,
    ) -> PendingCommit:
        """The cleared calls, or whatever they have to wait for: another write, a yes, or an approval."""
        calls, events, prepared, data = cleared.calls, cleared.events, cleared.prepared, cleared.basis
        assert data is not None
        if stop := self.approvals.impossible(prepared):
            return cleared.overruled(stop)
        if len(cleared.senders) > 1:
            return cleared.overruled(Stopped("failed", _ONE_AT_A_TIME))
        if blockers := _blockers(cleared):
            fault = f"the write {blockers[0].key} of conversation {blockers[0].conversation} is not settled"
            denied = cleared.overruled(denial(OUTCOME_UNKNOWN, _UNSETTLED, "", _UNSETTLED_ADVICE, fault))
            denied.blockers = blockers
            return denied
        if cleared.writes or cleared.hands_off or any(each.needs for each in prepared):
            events[:0] = self._making_way(events)
        now = prepared[-1].after.now
        if by_staff := calls[0].by_staff:
            question = previews.terms_for(prepared, question, now) if cleared.writes else None
            cleared.announce = partial(previews.announce, self._spec, conversation.language, prepared)
        if question and not (agreed and self._still_agreed(agreed, question, data)):
            return PendingCommit([*events, previews.preview_of(question) if by_staff else question], calls)
        if agreed and not question and cleared.writes:
            # The spec has stopped asking, so nothing shows that this is still what was agreed to.
            return PendingCommit(events + [skipped(call, "lapsed") for call in calls], calls)
        is_same = partial(self._still_agreed, data=data)
        if held := self.approvals.hold(prepared, question, now, events, is_same):
            return PendingCommit([*events, *held], calls)
        return cleared

    def _guessed(self, guess: str, question: Question, events: list[Event], data: Sources) -> PendingCommit:
        calls, attempts = self._waiting_calls(), self._attempts(data)
        verdict, stop = self._passcodes.judge(question.passcode, guess, self._clock.read().now, attempts)
        events.append(verdict)
        if stop or verdict.outcome == "wrong":
            last = Answer("other") if stop else self._passcodes.asked_again(question, "code_wrong")
            step = PendingCommit([*events, last], calls, basis=data, counts=attempts.changes)
            return step.overruled(stop) if stop else step
        events.append(Answer("assent" if verdict.outcome == "right" else "lapsed"))
        step = self._run(calls, events, data, agreed=None, attempts=attempts)
        if verdict.outcome == "expired" and step.dispatch and isinstance(fresh := step.events[-1], Question):
            fresh.text = f"{self._passcodes.asked_again(question, 'code_expired').text} {fresh.text}"
        return step

    def undelivered(self, stop: Stopped) -> PendingCommit:
        calls = self._waiting_calls()
        return PendingCommit([Answer("lapsed")], calls).overruled(stop)

    def _reading(self, data: Sources, conversation: Conversation, moment: Moment) -> Reading:
        return Reading(self._state.watching(data), self._state.variables, conversation, moment)

    def _attempts(self, data: Sources) -> Attempts:
        return self._tally.read(data, self._clock)

    def _making_way(self, events: Sequence[Event]) -> list[Event]:
        """Drops the open question, unless these events are its answer."""
        return [] if any(isinstance(each, Answer) for each in events) else self.dropped()

    def _still_agreed(self, agreed: Question, fresh: Question, data: Sources) -> bool:
        return still_agreed(agreed, fresh, self._own(data), self._spec.locale.zone)

    def _own(self, data: Sources) -> Sources:
        return {name: data[name] for name in self._spec.data if name not in self._spec.remote}

    def _while_held(self, text: str, events: list[Event], seen: int | None) -> PendingCommit:
        """A no drops the calls that wait for an operator. Other words of substance have them asked afresh."""
        if not (calls := self.held_calls()) or calls[0].by_staff:
            return PendingCommit(events)
        agreed = self._state.agreed_to(calls)
        verdict = self._verdict(text, agreed.text if agreed else "", calls)
        for_approval = bool(self._state.paused and self._state.paused.role)
        # A no to what staff have asked is not a no to the calls.
        answers_staff = self._staff_have_asked(seen)
        if verdict == Verdict.REFUSAL and not answers_staff:
            results = [skipped(call, "refusal") for call in calls]
            return PendingCommit(
                [*events, Answer("refusal"), *results, *[Resume(False)] * for_approval], calls
            )
        if agreed and not self._says_nothing_new(text, verdict):
            events.append(Answer("other"))
        if for_approval and not answers_staff:
            events.append(self.approvals.notice("approval_awaited"))
        return PendingCommit(events)

    def _staff_have_asked(self, seen: int | None = None) -> bool:
        """Whether they have written during this pause, in the first `seen` events."""
        since = dropwhile(lambda each: each is not self._state.paused, self._state.trace.events[:seen])
        return any(isinstance(each, StaffMessage) for each in since)

    def _says_nothing_new(self, text: str, verdict: Verdict) -> bool:
        return verdict == Verdict.ASSENT or self._judge.is_courtesy(text)

    def _verdict(self, text: str, question: str, calls: Sequence[ToolCall]) -> Verdict:
        pending = [(call.tool, call.arguments) for call in calls]
        return self._judge.read(text, Action(question, pending, self._state.conversation.detected_language))

    def _waiting_calls(self) -> list[ToolCall]:
        question = self._state.question
        return [self._state.open_calls[id] for id in question.call_ids] if question else []

    def held_calls(self) -> list[ToolCall]:
        pause, open_calls = self._state.paused, self._state.open_calls
        return [open_calls[id] for id in pause.call_ids if id in open_calls] if pause else []

    def dropped(self, why: Literal["refusal", "other", "lapsed"] = "lapsed") -> list[Event]:
        """The events that close the open question without running its calls."""
        results = [skipped(call, why) for call in self._waiting_calls()]
        return [Answer(why), *results] if results else []


def _blockers(step: PendingCommit) -> list[OpenWrite]:
    if not (step.writes and isinstance(step.basis, LiveSnapshot)):
        return []
    for each in step.prepared:
        step.basis.claims.need_for(each.changes, each.requests)
    return list(step.basis.claims.holders.values())


def skipped(call: ToolCall, why: str = "together") -> ToolResult:
    return ToolResult(call.id, call.tool, "declined", message=_NOT_RUN[why])
