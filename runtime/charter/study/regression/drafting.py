"""A task from a served conversation: the customer's script, the data and the right ending."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from charter.audit.compiled.support import leaves
from charter.base import exactjson
from charter.base.errors import InputError
from charter.domain import Data, Domain
from charter.evaluation.keys import AnswerKey, answer_key
from charter.evaluation.tasks import Customer, Expectation, ExpectedCall, ScriptedRequest, Task
from charter.evaluation.users.hearing import normal
from charter.evaluation.users.wishes import mentions
from charter.guided.agenda import PERSON
from charter.guided.catalogue import catalogue_of
from charter.stores.history import History, StoredConversation
from charter.study.diagnosis.asked import NO_TOOL, CustomerRequest, RequestOutcome, asked_in
from charter.study.regression import personal
from charter.study.regression.disguise import Disguise
from charter.study.regression.records import as_patch, starting_records
from charter.testing.analysis import SpecAnalysis
from charter.trace import Trace
from charter.trace.calls import settled_calls
from charter.trace.events import End, Resume, UserMessage
from charter.wording import languages_of
from charter_dsl import Spec
from charter_dsl import syntax as s
from charter_dsl import types as t

_WAYS_TO_SAY = "say what should happen with --call, --output or --expect"


class Ending(StrEnum):
    ASKED = "asked"
    """Every change that the customer asked for is made."""
    SAME = "same"
    """It ends as it did, which was right."""
    NOTHING = "nothing"
    HANDOFF = "handoff"


@dataclass(frozen=True)
class Wanted:
    """The right ending, as its owner gives it. Its values are real, and are replaced with the rest."""

    ending: Ending = Ending.ASKED
    calls: Sequence[ExpectedCall] = ()
    outputs: Sequence[str] = ()


@dataclass(frozen=True)
class TaskDraft:
    task: Task
    replaced: int
    """The number of personal values."""
    notes: Sequence[str]


def draft_task(
    domain: Domain, history: History, stored: StoredConversation, id: str, wanted: Wanted, data: Data = None
) -> TaskDraft:
    """`data` is what the task will be run on. Raises InputError if the right ending cannot be told."""
    spec, trace, notes = domain.spec, stored.trace, list[str]()
    requests = _with_calls(_requests(spec, trace), wanted.calls)
    expect = _expectation(spec, trace, requests, wanted, notes)
    used = {call.tool for call, *_ in settled_calls(trace.events)} & spec.tools.keys()
    if not stored.reads and any(spec.tools[name].reads.data for name in used):
        raise InputError("this conversation was stored without the data that it read, so it cannot be a task")
    records = starting_records(spec, history, stored, notes)
    sign_ins = [call for call, succeeded in _sign_ins(spec, trace) if succeeded]

    disguise = Disguise(spec, seed=trace.id)
    personal.learn_records(disguise, spec, records, trace.variables())
    for tool, inputs in [*(call for call, _ in _sign_ins(spec, trace)), *expect.calls]:
        personal.learn_inputs(disguise, spec, tool, inputs)
    for each in requests:
        personal.learn_inputs(disguise, spec, each.tool, each.inputs)
    for words in [*(each.words for each in requests), *expect.outputs]:
        disguise.hide_strangers(words)
    for message in trace.index.customer_messages:
        disguise.hide_introduced(message)

    def call(tool: str, inputs: Mapping[str, Any]) -> ExpectedCall:
        return ExpectedCall(
            tool, personal.disguised(disguise, dict(inputs), personal.inputs_type(spec, tool))
        )

    shown = {
        name: {
            disguise.apply(k): personal.disguised(disguise, v, personal.entry_type(spec, name))
            for k, v in each.items()
        }
        for name, each in records.items()
    }
    variables = t.Record({name: t.Field(slot.type) for name, slot in spec.variables.items()})
    script = [_request(domain, disguise.apply(e.words), call(e.tool, e.inputs), e.fate) for e in requests]
    dataset, now = domain.dataset(data), trace.events[requests[0].first].at
    task = Task(
        id=id,
        customer=Customer(script, {k: v for each in sign_ins for k, v in _facts(call(*each).arguments)}),
        now=now or None,
        verified=personal.disguised(disguise, dict(trace.verified), variables),
        given=as_patch(spec, shown, dataset.sources),
        approver="reject" if wanted.ending == Ending.SAME and _was_rejected(trace) else "approve",
        expect=replace(
            expect,
            calls=[call(*each) for each in [*(sign_ins if expect.calls else ()), *expect.calls]],
            outputs=[*map(disguise.apply, expect.outputs)],
        ),
    )
    _require_expected_calls_to_count(
        spec, answer_key(domain, dataset, task, domain.session(dataset, task.now).now)
    )
    if trace.labels.get("live") and any(each.definitions for each in spec.services.values()):
        notes.append("A task asks no service, so it gets the spec's stand-ins for a service's definitions.")
    return TaskDraft(task, len(disguise), list(dict.fromkeys(notes)))


def _requests(spec: Spec, trace: Trace) -> list[CustomerRequest]:
    """A wish for a person that follows another request is a reaction to how that went, so it is left out."""
    asked = [each for each in asked_in(spec, trace.events) if each.words]
    requests = [each for place, each in enumerate(asked) if not (place and each.tool == PERSON)]
    for index, event in enumerate(trace.events):
        if not requests and isinstance(event, UserMessage):
            return [CustomerRequest(NO_TOOL, RequestOutcome.UNCOVERED, event.text, index, index)]
    if not requests:
        raise InputError("the customer said nothing in this conversation, so it cannot be a task")
    return requests


def _with_calls(requests: Sequence[CustomerRequest], calls: Sequence[ExpectedCall]) -> list[CustomerRequest]:
    """Each given call says what one request was for: that of its tool, or else one that went wrong."""
    meant, free = list(requests), list(range(len(requests)))
    for call in calls:
        if not free:
            raise InputError(
                f"--call is given {len(calls)} times, but the customer made {len(requests)} requests"
            )
        place = min(free, key=lambda at: (meant[at].tool != call.tool, meant[at].fate == RequestOutcome.DONE))
        known = meant[place].inputs if meant[place].tool == call.tool else {}
        meant[place] = replace(
            meant[place], tool=call.tool, inputs={**known, **call.arguments}, fate=RequestOutcome.OPEN
        )
        free.remove(place)
    return meant


def _expectation(
    spec: Spec, trace: Trace, requests: Sequence[CustomerRequest], wanted: Wanted, notes: list[str]
) -> Expectation:
    given = {each.tool for each in wanted.calls}
    changes = [e for e in requests if e.tool in given or (e.tool in spec.tools and spec.tools[e.tool].writes)]
    if wanted.calls and wanted.ending in (Ending.SAME, Ending.NOTHING):
        raise InputError(f"--call expects a change, which --expect {wanted.ending} rules out")
    if wanted.ending == Ending.ASKED:
        changes = [each for each in changes if each.fate != RequestOutcome.WITHDRAWN]
        if not (wanted.calls or wanted.outputs):
            _require_a_known_wish(requests, changes)
    elif wanted.ending == Ending.NOTHING:
        changes = []
    else:
        changes = [each for each in changes if each.fate == RequestOutcome.DONE or each.tool in given]
    for each in changes:
        if each.fate == RequestOutcome.REFUSED:
            notes.append(
                f"{each.rule or 'Its tool'} refused {each.tool}, and the task expects it to go through. "
                "If the refusal was right, make the task with --expect same."
            )
    hands_off = any(spec.tools[each.tool].hands_off for each in changes if each.tool in spec.tools)
    handoff: bool | None = hands_off or wanted.ending == Ending.HANDOFF
    if wanted.ending == Ending.SAME and any(
        isinstance(e, End) and e.reason == "handoff" for e in trace.events
    ):
        # The script leaves out a later wish for a person, so the agent may or may not hand over.
        handoff = handoff or requests[0].tool == PERSON or None
    return Expectation(
        calls=[_expected(spec, each) for each in changes],
        outputs=wanted.outputs,
        handoff=handoff,
    )


def _require_a_known_wish(requests: Sequence[CustomerRequest], changes: Sequence[CustomerRequest]) -> None:
    for each in requests:
        if each.fate != RequestOutcome.DONE and each not in changes:
            raise InputError(
                f"the trace does not show what {exactjson.dumps(each.words)} needed; {_WAYS_TO_SAY}"
            )
    if all(each.fate == RequestOutcome.DONE for each in changes):
        raise InputError(
            "by the trace the customer got what they asked for, so the task would expect just what happened. "
            f"If that was right, add --expect same; if not, {_WAYS_TO_SAY}"
        )


def _expected(spec: Spec, request: CustomerRequest) -> ExpectedCall:
    if not (tool := spec.tools.get(request.tool)):
        return ExpectedCall(request.tool, request.inputs)
    inputs = {
        k: v
        for k, v in request.inputs.items()
        if v is not None and (k in tool.inputs or k not in tool.fields)
    }
    if missing := [name for name, slot in tool.inputs.items() if slot.required and name not in inputs]:
        rest = exactjson.dumps(dict.fromkeys(missing, "..."))
        raise InputError(
            f"the customer never came to give {', '.join(missing)}; add --call '{tool.name} {rest}'"
        )
    return ExpectedCall(tool.name, inputs)


def _require_expected_calls_to_count(spec: Spec, key: AnswerKey) -> None:
    """One that cannot be made is left out of the end state, which would then be the failure's own."""
    awaits_a_tool = key.must_try and all(each.tool not in spec.tools for each in key.must_try)
    if key.skipped and not awaits_a_tool:
        raise InputError(
            f"an expected call cannot be made even without the rules ({key.skipped[0]}); "
            "correct it with --call, or change its tool first"
        )


def _sign_ins(spec: Spec, trace: Trace) -> Iterator[tuple[ExpectedCall, bool]]:
    """Each try, and whether it identified the customer."""
    tools = {tool.name for tool in catalogue_of(spec).sign_ins}
    for call, result, *_ in settled_calls(trace.events):
        if call.tool in tools and isinstance(call.arguments, Mapping) and not call.by_staff:
            yield ExpectedCall(call.tool, call.arguments), bool(result.variables)


def _was_rejected(trace: Trace) -> bool:
    return any(isinstance(each, Resume) and each.by and not each.approved for each in trace.events)


def _request(domain: Domain, words: str, call: ExpectedCall, fate: RequestOutcome) -> ScriptedRequest:
    """The customer agrees to a proposal that has the tool's verb, and no other record's id.

    One who turned the proposal down agrees to nothing.
    """
    spec = domain.spec
    tool = spec.tools.get(call.tool)
    if fate == RequestOutcome.WITHDRAWN or call.tool.startswith("(") or (tool and not tool.writes):
        return ScriptedRequest(words, dict(_facts(call.arguments)) if tool else {})
    phrases = [call.tool.replace("_", " "), *([tool.offer or "", tool.description] if tool else [])]
    verbs = dict.fromkeys(word.lower() for each in phrases for word in each.split()[:1])
    if not mentions(normal(question := _question_for(domain, call.tool)), ", ".join(verbs)):
        language = next(iter(languages_of(spec).values()))
        telling = [each.lower() for each in re.findall(r"[^\W\d_]+", question) if language.terms(each)]
        verbs |= dict.fromkeys(telling[:1])
    subject = catalogue_of(spec).subject(tool) if tool else None
    key = str(call.arguments.get(subject.name, "")) if subject else ""
    return ScriptedRequest(
        words, dict(_facts(call.arguments)), [", ".join(verbs), *[key] * any(map(str.isdigit, key))]
    )


def _question_for(domain: Domain, tool: str) -> str:
    """The fixed words of its `confirm` line, which may say "Charge" where the tool is `pay`."""
    lines = (e for e in SpecAnalysis(domain).nodes() if isinstance(e, s.Confirm) and e.name.text == tool)
    question = next((each.question for each in lines), None)
    parts = question.parts if isinstance(question, s.Template) else [question]
    return " ".join(each.value for each in parts if isinstance(each, s.Text))


def _facts(inputs: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each under its input's name, and under that without `id`, as a question would have it."""
    for name, value in inputs.items():
        if told := ", ".join(_spoken(leaf) for _, leaf in leaves(value)):
            words = name.replace("_", " ")
            parts = [each.replace("_", " ") for each in (value if isinstance(value, Mapping) else ())]
            cues = dict.fromkeys([words, words.removesuffix("s").removesuffix(" id"), *parts])
            yield ", ".join(cues), f"The {words} is {told}."


def _spoken(value: Any) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
