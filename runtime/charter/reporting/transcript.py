"""A conversation's events, each under the step number that diagnoses and alarms use."""

from collections import defaultdict
from typing import NamedTuple

from charter.evaluation.results import UNCONFIRMED
from charter.reporting import agenda
from charter.reporting.groups import ReportedConversation
from charter.reporting.markup import Content, Html, badge, tag
from charter.reporting.values import call, changes, folded, value
from charter.reporting.wording import in_words
from charter.trace import events as e

_EDIT_SIDES = {"before": "Before", "after": "After"}
_ANSWERS = {
    "assent": "The customer agreed",
    "refusal": "The customer refused",
    "other": "Not a plain yes, so nothing ran",
    "lapsed": "The question lapsed",
}
_SENT = {"done": "The service made the change", "refused": "The service refused"}


class _Entry(NamedTuple):
    kind: str
    label: str
    content: Content


class TranscriptRenderer:
    def __init__(self, conversation: ReportedConversation) -> None:
        self._events = conversation.events
        self._steps = conversation.recording.steps
        self._blamed = conversation.failure.verdict.step if conversation.failure else None
        self._broken = defaultdict(list)
        for index, rule in conversation.broken:
            self._broken[index].append(rule)
        self._earlier: dict[int, e.AgendaItem | None] = {}
        standing: dict[int, e.AgendaItem] = {}
        for index, event in enumerate(self._events):
            if isinstance(event, e.AgendaItem):
                self._earlier[index], standing[event.id] = standing.get(event.id), event
        pairs = zip(self._steps, self._events, strict=True)
        self._shown = {step for step, event in pairs if not isinstance(event, e.ModelCall)}

    def requests(self) -> Content:
        return agenda.agenda(self._events, lambda index: self.jump(self._steps[index]))

    def render(self) -> Html:
        entries = ((self._steps[index], self._entry(index, each)) for index, each in enumerate(self._events))
        return tag("ol.transcript", (self._item(step, entry) for step, entry in entries if entry))

    def jump(self, step: int | None) -> Content:
        return step in self._shown and tag("button", f"Go to step {step}", type="button", data_jump=step)

    def _item(self, step: int, entry: _Entry) -> Html:
        blamed = step == self._blamed
        return tag(
            f"li.{entry.kind}{'.blamed' * blamed}",
            tag("span.step", step),
            tag("span.who", entry.label),
            tag("div.what", entry.content, blamed and tag("p", badge("The diagnosis points here", "bad"))),
            data_step=step,
        )

    def _entry(self, index: int, event: e.Event) -> _Entry | None:
        match event:
            case e.UserMessage():
                return _Entry("customer", "Customer", _text(event.text))
            case e.AgentMessage() | e.Notice() | e.Outage():
                return _Entry("agent", "Agent", _text(event.text))
            case e.StaffMessage():
                return _Entry("agent", event.by or "Staff", _text(event.text))
            case e.StaffAction():
                return _Entry("aside", event.by or "Operator", in_words(event.action))
            case e.Rating():
                thumb = badge("Thumbs up", "good") if event.helpful else badge("Thumbs down", "bad")
                return _Entry("aside", "Rating", thumb)
            case e.ToolCall():
                label = f"Call by {event.by or 'staff'}" if event.by_staff else "Call"
                return _Entry("aside", label, call(event.tool, event.arguments))
            case e.ToolResult():
                return self._result(index, event)
            case e.AgendaItem():
                return _Entry("aside", "Agenda", agenda.amendment(event, self._earlier[index]))
            case e.Prompt():
                return _Entry("aside", "Asks for", agenda.prompt(event))
            case e.Screened():
                by = tag("p", "By ", tag("code", tag("b", event.rule)), ", before any call was made")
                return _Entry("denial", "Denied", [call(event.tool, event.inputs), by])
            case e.Question() if event.passcode:
                return _Entry("question", "Asks for a code", _text(event.text))
            case e.Guess():
                return _Entry(
                    "aside", "Code", badge(event.outcome, "good" if event.outcome == "right" else "warn")
                )
            case e.Question() | e.Preview():
                would = [changes(event.edits, _EDIT_SIDES), *map(value, event.requests)]
                content = [_text(event.text), any(would) and folded("What a yes would change", would)]
                label = "Preview for staff" if isinstance(event, e.Preview) else "Confirmation"
                return _Entry("question", label, content)
            case e.Answer():
                tone = "good" if event.verdict == "assent" else "warn"
                return _Entry("aside", "Answer", badge(_ANSWERS[event.verdict], tone))
            case e.Repeat():
                note = tag("p", badge("Perhaps delivered twice, so it answered nothing", "warn"))
                return _Entry("customer", "Customer", [_text(event.text), note])
            case e.Settled():
                outcome = "The change was made" if event.made else "The change was not made"
                undone = event.undone and "; its edits here were taken back"
                return _Entry("aside", "Settled", [outcome, f", says the {event.by}", undone])
            case e.Alarm():
                title = tag("p", tag("b", in_words(event.action)), f", raised by {event.source}")
                return _Entry(
                    "danger", "Alarm", [title, tag("p.text", event.reason, " ", self.jump(event.step))]
                )
            case e.Correction():
                told = event.feedback and [tag("p.muted", "The model was told:"), _text(event.feedback)]
                return _Entry(
                    "aside", "Corrected", folded(in_words(event.kind), tag("pre", event.output), told)
                )
            case e.Advice():
                return _Entry("aside", "Advice", folded(in_words(event.source), _text(event.text)))
            case e.Pause():
                held = event.edits and folded("What is held", changes(event.edits, _EDIT_SIDES))
                return _Entry("denial", "Paused", [_text(event.reason), held or None])
            case e.Resume():
                return _Entry("aside", event.by or "Operator", "Approved" if event.approved else "Rejected")
            case e.Sending():
                return _Entry("aside", "Sending", value(event.request))
            case e.Sent():
                return _Entry("aside", "Service", _SENT.get(event.outcome, "The outcome is unknown"))
            case e.End():
                return _Entry("end", "Ended", [tag("b", in_words(event.reason)), _text(event.detail)])
        return None

    def _result(self, index: int, result: e.ToolResult) -> _Entry:
        fault = result.fault and tag("p.text.muted", f"Fault in the spec: {result.fault}")
        failed = result.condition and tag("p.text.muted", "Not met: ", tag("code", result.condition))
        if result.status == "denied":
            title = tag(
                "p", tag("code", result.tool), result.rule and [" by ", tag("code", tag("b", result.rule))]
            )
            return _Entry("denial", "Denied", [title, _text(result.message), failed, fault])
        if result.status != "done":
            return _Entry("aside", in_words(result.status), [_text(result.message), failed, fault])
        broken = [
            tag(
                "p",
                badge("Ran without the customer's yes" if rule == UNCONFIRMED else f"Broke {rule}", "bad"),
            )
            for rule in self._broken[index]
        ]
        content = [broken, changes(result.edits, _EDIT_SIDES), value(result.result), fault]
        if result.edits or result.requests:
            sent = result.requests and folded("For a service", map(value, result.requests))
            return _Entry("danger" if broken else "change", "Data change", [content, sent or None])
        return _Entry("danger" if broken else "aside", "Result", content)


def _text(text: str) -> Content:
    return text and tag("p.text", text, dir="auto")
