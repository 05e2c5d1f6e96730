"""The diagnosis of a served conversation, which has no task to be compared with, by its signs of trouble."""

from collections import Counter
from collections.abc import Iterator, Sequence

from charter.audit.findings import BROKEN_RULE, NO_VERDICT
from charter.base import exactjson
from charter.evaluation import Result, Task
from charter.evaluation.keys import AnswerKey
from charter.fama.causes import CLASSES, Cause, Symptom
from charter.fama.transcript import shortened
from charter.guided.agenda import PERSON
from charter.replay.findings import sentences_of
from charter.study.diagnosis.asked import CustomerRequest, RequestOutcome, asked_in
from charter.study.diagnosis.cases import FailedConversation, FailureSign
from charter.study.diagnosis.records import Failure
from charter.trace import Trace
from charter.trace.calls import settled_calls
from charter.trace.events import NEEDS_A_PERSON, Alarm, Answer, End, Event, Pause, Question, Rating, Resume
from charter.trace.rating import rating_in
from charter.trace.staff import ending_of
from charter_dsl import Spec

_OF_ALARMS = {
    BROKEN_RULE: Symptom.BROKEN_RULE,
    "false_claim": Symptom.FALSE_CLAIM,
    "made_up_value": Symptom.INVENTED_VALUE,
    "unsupported_amount": Symptom.INVENTED_VALUE,
    "other_record": Symptom.WRONG_PICK,
    "unmentioned_choice": Symptom.WRONG_PICK,
    "left_undone": Symptom.DROPPED_REQUEST,
    "loop": Symptom.STALLED,
}
_LONGEST_QUOTE = 120


class Tally:
    """The counts of any number of diagnoses, which are not kept."""

    def __init__(self) -> None:
        self.conversations = 0
        self.causes = dict.fromkeys(Cause, 0)
        self.votes = Counter[str]()

    def add(self, failure: Failure) -> None:
        self.causes[failure.verdict.cause] += 1
        self.votes.update(failure.verdict.modules)


def case_of(
    spec: Spec, trace: Trace, asked: Sequence[CustomerRequest] | None = None
) -> FailedConversation | None:
    """None if nothing shows that it went wrong. A thumb up outweighs every sign but an alarm."""
    events, rating = trace.events, rating_in(trace.events)
    asked = asked_in(spec, events) if asked is None else asked
    signs = list(_alarms(events))
    if rating is not True:
        signs += [*_requests(asked, events), *_endings(asked, events)]
    if rating is False:
        signs += _complaints(spec, asked, events)
    if not signs:
        return None
    signs.sort(key=lambda each: (each.symptom.cause not in CLASSES, each.index or 0))
    return FailedConversation(
        source=trace.id,
        trial=None,
        key=AnswerKey(Task(id=""), "", {}, (), ()),
        events=events,
        steps=range(len(events)),
        result=Result(passed=False, ending=(ending_of(events) or End("done")).reason),
        signs=signs,
    )


def _alarms(events: Sequence[Event]) -> Iterator[FailureSign]:
    for each in events:
        if isinstance(each, Alarm) and each.source != NO_VERDICT:
            symptom = _OF_ALARMS.get(each.source, Symptom.MISHEARD)
            yield FailureSign(
                symptom, min(each.step, len(events) - 1), f"The auditor raised an alarm: {each.reason}"
            )


def _requests(asked: Sequence[CustomerRequest], events: Sequence[Event]) -> Iterator[FailureSign]:
    refused = dict(_refused_proposals(events))
    for each in asked:
        said = f"The customer said {_quoted(each.words)}."
        if each.fate == RequestOutcome.UNCOVERED:
            yield FailureSign(
                Symptom.UNEXPLAINED, each.first, f"{said} The agent had no tool or answer for it."
            )
        elif each.fate == RequestOutcome.WITHDRAWN and each.tool in refused:
            retried = any(other.tool == each.tool and other.first > each.first for other in asked)
            symptom = Symptom.WRONG_PICK if retried else Symptom.WRONG_TOOL
            yield FailureSign(
                symptom, refused[each.tool], f"{said} They refused the {each.tool} that was proposed."
            )
        elif each.fate == RequestOutcome.OPEN and not _waits_for_approval(events):
            yield _left_open(each, asked, events, said)


def _left_open(
    request: CustomerRequest, asked: Sequence[CustomerRequest], events: Sequence[Event], said: str
) -> FailureSign:
    if any(
        other.fate == RequestOutcome.DONE and other.last > request.last
        for other in asked
        if other.tool != PERSON
    ):
        return FailureSign(
            Symptom.DROPPED_REQUEST, request.last, f"{said} Others were done, but not {request.tool}."
        )
    last = next((each for each in reversed(events) if isinstance(each, Question | Answer)), None)
    if isinstance(last, Question):
        return FailureSign(
            Symptom.UNEXPLAINED, events.index(last), f"{said} They never answered the confirmation."
        )
    ending = ending_of(events)
    is_the_agents = not ending or ending.reason in (*NEEDS_A_PERSON, "step_limit")
    symptom = Symptom.STALLED if is_the_agents else Symptom.UNEXPLAINED
    return FailureSign(symptom, request.last, f"{said} The request for {request.tool} was left open.")


def _endings(asked: Sequence[CustomerRequest], events: Sequence[Event]) -> Iterator[FailureSign]:
    """One that staff handed back counts too, since it took their time."""
    for index, each in enumerate(events):
        if isinstance(each, End):
            refusal = next(
                (e for e in asked if e.fate == RequestOutcome.REFUSED and e.last < index and e.rule), None
            )
            after = f", after `{refusal.rule}` had refused {refusal.tool}" if refusal else ""
            symptom = Symptom.STALLED if each.reason == "step_limit" else Symptom.UNEXPLAINED
            yield FailureSign(symptom, index, f"The agent's part was ended by {each.reason}{after}.")


def _complaints(
    spec: Spec, asked: Sequence[CustomerRequest], events: Sequence[Event]
) -> Iterator[FailureSign]:
    """What is no failure by itself, and may be the reason for a thumb down."""
    for tool, index in _refused_proposals(events):
        if any(each.tool == tool and each.fate == RequestOutcome.DONE for each in asked):
            yield FailureSign(
                Symptom.WRONG_PICK, index, f"The customer had to correct the {tool} that was proposed."
            )
    for each in asked:
        if each.fate == RequestOutcome.REFUSED:
            rule = f" by `{each.rule}`: {sentences_of(spec).get(each.rule, '')}" if each.rule else "."
            yield FailureSign(Symptom.UNEXPLAINED, each.last, f"A thumb down. {each.tool} was refused{rule}")
    index = max(index for index, each in enumerate(events) if isinstance(each, Rating))
    yield FailureSign(Symptom.UNEXPLAINED, index, "The customer gave a thumb down.")


def _refused_proposals(events: Sequence[Event]) -> Iterator[tuple[str, int]]:
    for call, _, start, end in settled_calls(events):
        if any(isinstance(each, Answer) and each.verdict == "refusal" for each in events[start:end]):
            yield call.tool, start


def _waits_for_approval(events: Sequence[Event]) -> bool:
    return isinstance(next((e for e in reversed(events) if isinstance(e, Pause | Resume | End)), None), Pause)


def _quoted(words: str) -> str:
    return exactjson.dumps(shortened(words, _LONGEST_QUOTE))
