"""Why something that a task needs was never done or said."""

from collections.abc import Iterator, Sequence

from charter.base import exactjson
from charter.evaluation.report import reasons
from charter.fama.causes import Symptom
from charter.study.diagnosis.calls import ExecutedCall
from charter.study.diagnosis.cases import FailedConversation, FailureSign
from charter.study.diagnosis.wording import Wording
from charter.trace.agenda import requests_in
from charter.trace.events import AgentMessage, Answer, End, Question, ToolCall, UserMessage
from charter.trace.goodbye import CUSTOMER_LEFT
from charter_dsl import Spec


class Omissions:
    def __init__(self, spec: Spec, case: FailedConversation, made: Sequence[ExecutedCall]) -> None:
        self._spec, self._case, self._made = spec, case, made
        events = case.events
        self._messages = {i: event.text for i, event in enumerate(events) if isinstance(event, AgentMessage)}
        done = [each for each in made if each.result.status == "done" and each.call.tool in spec.tools]
        self._handoff = next((each.index for each in done if spec.tools[each.call.tool].hands_off), None)
        acts = [i for i, event in enumerate(events) if isinstance(event, AgentMessage | ToolCall)]
        self._stop = max(acts, default=None) if self._handoff is None else self._handoff
        self._knows_from = 0 if case.key.task.verified else done[0].index if done else len(events)
        self._limit = case.result.ending.replace("_", " ")

    def of_write(self, missing: ExecutedCall) -> FailureSign:
        never = f"{missing.call} was never made"
        wording = Wording(self._spec, self._case.events, missing, self._made)
        if requests_in(self._case.events):
            return (
                self._turned_down(missing, wording)
                or self._customer_left(missing, wording)
                or self._on_agenda(missing)
            )
        # What is still being offered has not been reported as done.
        offered = max((i for i, text in self._messages.items() if wording.is_offered_in(text)), default=-1)
        for index, text in self._messages.items():
            if index > offered and (claim := wording.report_in(text, index)):
                return FailureSign(
                    Symptom.FALSE_CLAIM, index, f"The agent said {exactjson.dumps(claim)}, but {never}."
                )
        if finding := self._turned_down(missing, wording) or self._customer_left(missing, wording):
            return finding
        if self._handoff is not None:
            return FailureSign(Symptom.WRONG_REFUSAL, self._stop, f"The agent handed over, and {never}.")
        if (refused := self._refused_at(wording)) is not None:
            return FailureSign(Symptom.WRONG_REFUSAL, refused, f"The agent said no, and {never}.")
        if not self._case.result.finished:
            return FailureSign(Symptom.STALLED, self._stop, f"The {self._limit} was reached, and {never}.")
        if any(each.result.edits for each in self._made):
            return FailureSign(Symptom.DROPPED_REQUEST, self._stop, f"Other changes were made, but {never}.")
        return FailureSign(Symptom.STALLED, self._stop, f"{never}.")

    def others(self, *, explained: bool) -> Iterator[FailureSign]:
        """What is wrong besides the data, and a last word if nothing else explains the failure."""
        result = self._case.result
        if result.missing_outputs:
            unsaid = ", ".join(map(exactjson.dumps, result.missing_outputs))
            yield FailureSign(Symptom.DROPPED_REQUEST, self._stop, f"The agent never said {unsaid}.")
        elif result.wrong_handoff and self._handoff is None:
            yield FailureSign(Symptom.STALLED, self._stop, "The agent did not hand over to a person.")
        elif result.wrong_handoff:
            yield FailureSign(Symptom.WRONG_REFUSAL, self._stop, "The agent handed over without need.")
        elif result.untried:
            reason = (
                f"The task expects a call of {result.untried[0]} that cannot be made, and it was never tried."
            )
            yield FailureSign(Symptom.WRONG_GOLD, None, reason)
        elif not explained and not result.finished:
            yield FailureSign(
                Symptom.STALLED, self._stop, f"The conversation was not over at the {self._limit}."
            )
        elif not explained:
            reason = next(reasons(result), "by this spec, the conversation did its task")
            yield FailureSign(Symptom.UNEXPLAINED, None, f"No call accounts for the failure: {reason}.")

    def _on_agenda(self, missing: ExecutedCall) -> FailureSign:
        """In guided mode the trace says what became of each request, so no wording has to be read."""
        never, requests = f"{missing.call} was never made", requests_in(self._case.events)
        undone = [each for each in requests if each.item.status != "done"]
        own = [each for each in undone if each.item.tool == missing.call.tool]
        about_it = [each for each in undone if missing.keys & set(map(str, each.item.inputs.values()))]
        found = next(iter([each for each in own if each in about_it] or own or about_it), None)
        if not found:
            return FailureSign(
                Symptom.DROPPED_REQUEST, self._stop, f"No request on the agenda stood for it, so {never}."
            )
        item, first, last = found
        if item.tool != missing.call.tool:
            return FailureSign(
                Symptom.WRONG_TOOL, first, f"The request was taken for {item.tool}, and {never}."
            )
        symptom = {"refused": Symptom.WRONG_REFUSAL, "withdrawn": Symptom.DROPPED_REQUEST}.get(item.status)
        fate = item.status if symptom else "left open"
        return FailureSign(symptom or Symptom.STALLED, last, f"The request was {fate}, and {never}.")

    def _turned_down(self, missing: ExecutedCall, wording: Wording) -> FailureSign | None:
        """A no to a write that came too soon is not the customer's last word, if they then ask for it."""
        events = self._case.events
        for each in () if self._case.scripted else reversed(self._made):
            answers = [e.verdict for e in events[each.index : each.settled] if isinstance(e, Answer)]
            later = (e.text for e in events[each.settled :] if isinstance(e, UserMessage))
            refused = each.call == missing.call and answers[-1:] == ["refusal"]
            if refused and not any(map(wording.is_asked_for_in, later)):
                reason = f"The customer said no to {missing.call}, which their task asks for."
                return FailureSign(Symptom.STRAYING_USER, each.settled, reason)
        return None

    def _customer_left(self, missing: ExecutedCall, wording: Wording) -> FailureSign | None:
        events = self._case.events
        spoken = [(i, e) for i, e in enumerate(events) if isinstance(e, AgentMessage | Question)]
        if self._case.scripted or self._handoff is not None or not spoken:
            return None
        index, last = spoken[-1]
        if isinstance(last, Question) and not any(isinstance(e, UserMessage) for e in events[index:]):
            asked = [
                event.tool for event in events if isinstance(event, ToolCall) and event.id in last.call_ids
            ]
            left = missing.call.tool in asked
        else:
            index, end = len(events) - 1, events[-1]
            left = isinstance(end, End) and end.reason == CUSTOMER_LEFT and wording.is_offered_in(last.text)
        reason = f"The customer left while being asked to confirm {missing.call.tool}."
        return FailureSign(Symptom.STRAYING_USER, index, reason) if left else None

    def _refused_at(self, wording: Wording) -> int | None:
        """The agent's last word on it, if that was a no. Before any lookup, a no only asks who they are."""
        for index, text in reversed(self._messages.items()):
            if index < self._knows_from or wording.is_offered_in(text):
                break
            if wording.is_refused_in(text):
                return index
        return None
