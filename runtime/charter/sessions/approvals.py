"""Approval by staff: which role a step still waits for, and what the customer is told of it."""

from collections.abc import Callable, Collection, Iterator, Sequence

from charter.base.errors import InputError
from charter.sessions.outcome import EXPLAIN_INSTEAD, Stopped, denial
from charter.sessions.prepare import Prepared
from charter.sessions.state import State
from charter.trace.events import Event, Notice, Pause, Question, Resume, ToolCall
from charter.wording.phrasebook import phrasebook
from charter_dsl import Spec
from charter_dsl.safeguards import Need

NO_APPROVER = "approval_unavailable"


class NotPermitted(InputError):
    """This person may not make this decision."""


class Approvals:
    def __init__(self, spec: Spec, state: State) -> None:
        self._spec = spec
        self._state = state
        self.roles: Collection[str] | None = None
        """The roles that somebody has. None leaves it to the host to find an approver for any."""

    def impossible(self, prepared: Sequence[Prepared]) -> Stopped | None:
        for need in _needed(prepared):
            if self.roles is not None and need.name not in self.roles:
                fault = f"no operator has the role `{need.name}`"
                return self._denial(NO_APPROVER, need.rule, self._say("approval_unavailable"), fault)
            if prepared[0].call.by == "":
                # Whoever holds the shared token might approve their own request with their own.
                return self._denial(NO_APPROVER, need.rule, "Only a named operator can ask for an approval.")
        return None

    def hold(
        self,
        prepared: Sequence[Prepared],
        question: Question | None,
        now: str,
        coming: Sequence[Event],
        is_same: Callable[[Question, Question], bool],
    ) -> list[Event]:
        """The events that hold the calls, unless every role has approved just what they would now do."""
        for need in _needed(prepared):
            pause = Pause(
                reason=f"For {need.name.replace('_', ' ')}: {self._sentence(need.rule)}",
                call_ids=[each.call.id for each in prepared],
                edits=[edit for each in prepared for edit in each.result.edits],
                role=need.name,
                rule=need.rule,
                question=question.text if question else "",
                requests=[request for each in prepared for request in each.result.requests],
                generated_ids=[generated for each in prepared for generated in each.generated_ids],
                at=now,
            )
            approved = _approved([*self._state.trace.events, *coming], pause)
            if not any(is_same(_terms(each), _terms(pause)) for each in approved):
                notice = Notice(f"{self._told(need.rule)} {self._say('approval_asked')}")
                return [pause] if prepared[0].call.by_staff else [notice, pause]
        return []

    def notice(self, sentence: str) -> Notice:
        return Notice(self._say(sentence))

    def rejection(self, pause: Pause) -> Stopped:
        stop = self._denial(pause.rule, pause.rule, "A member of staff did not approve this.")
        stop.told = self._told(pause.rule)
        return stop

    def _denial(self, name: str, rule: str, detail: str, fault: str | None = None) -> Stopped:
        stop = denial(name, self._sentence(rule), detail, EXPLAIN_INSTEAD, fault)
        stop.told = f"{self._told(rule)} {detail}"
        return stop

    def _sentence(self, rule: str) -> str:
        """Empty for a rule that has left the spec while its call waited."""
        return next((each.sentence for each in self._spec.rules if each.name == rule), "")

    def _told(self, rule: str) -> str:
        return self._spec.translate(self._sentence(rule), self._state.conversation.language)

    def _say(self, sentence: str) -> str:
        return phrasebook(self._spec, self._state.conversation.language).say(sentence)


def require_approver(pause: Pause, held: Sequence[ToolCall], by: str, roles: Collection[str]) -> None:
    if isinstance(roles, str) or not isinstance(by, str):
        raise InputError("`by` is the operator's name, and `roles` a list of their roles")
    if objection := objection_to(pause, held, by, roles):
        raise NotPermitted(objection)


def objection_to(pause: Pause, held: Sequence[ToolCall], by: str, roles: Collection[str]) -> str | None:
    """Why this operator may not decide on the pause, if they may not."""
    if pause.role and not (by.strip() and pause.role in roles):
        return f"only a named operator with the role `{pause.role}` can decide this"
    if any(is_same_person(call.by, by) for call in held):
        return "you asked for this change, so somebody else has to decide it"
    return None


def is_same_person(one: str | None, other: str) -> bool:
    return one is not None and one.casefold().split() == other.casefold().split()


def _needed(prepared: Sequence[Prepared]) -> list[Need]:
    return [need for each in prepared for need in each.needs if need.kind == "approval"]


def _approved(events: Sequence[Event], like: Pause) -> Iterator[Pause]:
    """The pauses about the same calls that the same role has approved."""
    pause = None
    for event in events:
        if isinstance(event, Pause):
            pause = event if (event.role, list(event.call_ids)) == (like.role, like.call_ids) else None
        elif isinstance(event, Resume) and event.approved and pause:
            yield pause


def _terms(pause: Pause) -> Question:
    ids, requests = pause.generated_ids, pause.requests
    return Question(pause.call_ids, pause.question, pause.edits, ids, requests=requests, at=pause.at)
