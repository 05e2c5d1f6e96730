"""One tool call on its way through the gate, stopping wherever the person has to be asked."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mcp.types import ElicitResult

from charter.base.errors import InputError
from charter.serving.mcp import forms
from charter.sessions.arguments import InvalidCall, as_json
from charter.sessions.codes import guess_in
from charter.sessions.gate import Gate
from charter.sessions.masking import is_record_of
from charter.sessions.outcome import Outcome
from charter.trace.events import Advice, Pause, Question, ToolCall, ToolResult
from charter_dsl.checker.reads import Reads

CANNOT_ASK = "confirmation_unavailable"

_NO_ANSWER = "The customer could not be asked, or did not answer."
_CANNOT_CONFIRM = (
    "This needs the customer's confirmation, and this MCP client cannot ask for it: it has no form "
    "elicitation. Nothing was changed. Do not repeat this call. Tell the customer why."
)
_CANNOT_IDENTIFY = (
    "The customer has to type their details into a form, and this MCP client cannot show one: it has no "
    "form elicitation. Without it, only the host application can say who the customer is."
)
_NOT_TYPED = "The customer was asked to type their details, and did not give these."
_NOT_HEARD = (
    "The customer's messages do not reach an MCP server, so a rule that needs a value in their own words "
    "cannot be met here, whatever they have told you."
)
_ASK_AGAIN = "Tell the customer. Later, make the very same call to learn the decision; it will not run twice."
_REPORTED = "approval_reported"
_ALREADY_DONE = "This answer was used before. The call ran then, and has not run again."


class ResumePoint(NamedTuple):
    """Where a call stopped. It refers to the stored conversation, which alone says what is still open."""

    call_id: str
    seen: int
    """How many events there were when the person was asked."""


class Asking(NamedTuple):
    form: forms.ElicitationForm
    place: ResumePoint


@dataclass(frozen=True)
class McpCall:
    gate: Gate
    tool: str
    arguments: Mapping[str, Any]
    can_ask: bool

    async def begin(self) -> Outcome | Asking:
        if held := self._held_and_unreported():
            return await self._report(held)
        [outcome] = await self.gate.call([(self.tool, self.arguments)])
        if form := self._identification(outcome):
            return self._asking(form, outcome.id) if self.can_ask else _noted(outcome, _CANNOT_IDENTIFY)
        return await self._proceed(outcome, _NOT_HEARD)

    async def resume(self, place: ResumePoint, answer: ElicitResult | None) -> Outcome | Asking:
        """`answer` is None if the client failed to ask."""
        self._check_unaltered(place)
        answer = answer or ElicitResult(action="cancel")
        if question := self._open_question(place.call_id):
            if any(event is question for event in self.gate.trace.events[place.seen :]):
                # The answer was to an earlier wording of the question.
                return self._asking(forms.for_question(question), place.call_id)
            return await self._settle(question, place, answer)
        if (held := self._held_and_unreported()) and held.id == place.call_id:
            return await self._report(held)
        outcome = self._recorded(place.call_id)
        if (form := self._identification(outcome)) and not self._was_asked_about(place.call_id):
            return await self._identify(outcome, form, answer)
        return replace(outcome, message=_ALREADY_DONE) if outcome.status == "done" else outcome

    async def _settle(self, question: Question, place: ResumePoint, answer: ElicitResult) -> Outcome | Asking:
        if answer.action == "cancel":
            await self.gate.say(_NO_ANSWER)
            return self._recorded(place.call_id)
        judge = self.gate.judge
        if question.passcode:
            reply = guess_in(forms.typed_into(forms.for_question(question), answer)) or judge.declined[0]
        else:
            reply = (judge.accepted if forms.is_assent(answer) else judge.declined)[0]
        [outcome] = await self.gate.user(reply, seen=place.seen)
        return await self._proceed(outcome, _NOT_HEARD)

    async def _identify(
        self, refused: Outcome, form: forms.ElicitationForm, answer: ElicitResult
    ) -> Outcome | Asking:
        if not (typed := forms.typed_into(form, answer)):
            return _noted(refused, _NOT_TYPED)
        # Speaking closes any open question, so that a typed "yes" can never be taken for assent.
        await self.gate.say(form.message)
        await self.gate.user(typed, seen=0)
        [outcome] = await self.gate.call([(self.tool, self.arguments)])
        return await self._proceed(outcome, _NOT_TYPED)

    async def _proceed(self, outcome: Outcome, if_unsaid: str) -> Outcome | Asking:
        if question := self._open_question(outcome.id):
            if self.can_ask:
                return self._asking(forms.for_question(question), outcome.id)
            await self.gate.say(_NO_ANSWER)
            return replace(outcome, status="denied", rule=CANNOT_ASK, message=_CANNOT_CONFIRM)
        if outcome.waits_for:
            return _noted(outcome, _ASK_AGAIN)
        return _noted(outcome, if_unsaid) if self._basis(outcome).conversation else outcome

    async def _report(self, held: ToolCall) -> Outcome | Asking:
        outcome = self.gate.outcome(held)
        if outcome.status != "needs_confirmation":
            await self.gate.record(Advice(_REPORTED, held.id))
        return await self._proceed(outcome, _NOT_HEARD)

    def _held_and_unreported(self) -> ToolCall | None:
        """A server cannot tell a client of a decision later, so the same call, made again, fetches it."""
        index = self.gate.trace.index
        held = {id for each in index.of(Pause) if each.role for id in each.call_ids}
        held -= {each.text for each in index.of(Advice) if each.source == _REPORTED}
        calls = [each for each in index.of(ToolCall) if each.id in held] if held else []
        with suppress(InvalidCall):
            for call in calls:
                if self._is_same(call):
                    return call
        return None

    def _identification(self, outcome: Outcome) -> forms.ElicitationForm | None:
        """The form for a call that would say who the customer is, if only they had given its values."""
        basis = self._basis(outcome)
        if not basis.conversation:
            return None
        tool = self.gate.spec.tools[self.tool]
        if all(self.gate.variables[name] is not None for name in tool.sets):
            return None
        given = [
            name for name in tool.inputs if name in basis.inputs and self.arguments.get(name) is not None
        ]
        calls = reversed(self.gate.trace.index.of(ToolCall))
        recorded = next(each.arguments for each in calls if each.id == outcome.id)
        unsaid = any(not self.gate.conversation.said(recorded[name]) for name in given)
        return forms.identification([tool.inputs[name] for name in given]) if unsaid else None

    def _basis(self, outcome: Outcome) -> Reads:
        """What the rule or the tool's body that refused the call depends on."""
        tool = self.gate.spec.tools[self.tool]
        if outcome.status == "failed":
            return tool.reads
        return next((rule.reads for rule in tool.rules if rule.name == outcome.rule), Reads())

    def _asking(self, form: forms.ElicitationForm, call_id: str) -> Asking:
        return Asking(form, ResumePoint(call_id, len(self.gate.trace.events)))

    def _open_question(self, call_id: str) -> Question | None:
        question = self.gate.question
        return question if question and list(question.call_ids) == [call_id] else None

    def _was_asked_about(self, call_id: str) -> bool:
        return any(call_id in each.call_ids for each in self.gate.trace.index.of(Question))

    def _recorded(self, call_id: str) -> Outcome:
        for event in reversed(self.gate.trace.events):
            if isinstance(event, ToolResult) and event.id == call_id:
                return Outcome.of(event)
        raise InputError("this call has been answered already, and has no outcome yet; do not repeat it")

    def _is_same(self, call: ToolCall) -> bool:
        arguments = as_json(self.arguments)
        return call.tool == self.tool and is_record_of(self.gate.spec, call.arguments, arguments)

    def _check_unaltered(self, place: ResumePoint) -> None:
        trace = self.gate.trace
        calls = (each for each in reversed(trace.index.of(ToolCall)) if each.id == place.call_id)
        try:
            is_unaltered = any(map(self._is_same, calls))
        except InvalidCall as invalid:
            raise InputError(str(invalid)) from None
        if not is_unaltered or not 0 < place.seen <= len(trace.events):
            raise InputError("this answer belongs to another call, so nothing was done")


def _noted(outcome: Outcome, note: str) -> Outcome:
    return replace(outcome, message=f"{outcome.message} {note}")
