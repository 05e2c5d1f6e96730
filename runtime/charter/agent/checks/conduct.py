"""Steps that get the customer nowhere: repeating, giving up early, and talking instead of acting."""

import re

from charter.agent.checks.claims import write_verbs
from charter.agent.checks.evidence import corrections, customer_words, settled_calls
from charter.agent.history import OVERFLOW, this_turn
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.modes import REPLY
from charter.agent.steps import Step
from charter.trace.events import Answer, ToolResult

_PERSON = re.compile(
    r"\b(human|person|someone|somebody|agent|representative|rep|manager|supervisor|operator|staff|colleague"
    r"|transfer|escalate)\b"
)
_PROMISE = re.compile(
    r"\b(?:(?:i['’]ll|i will|i['’]m going to|i am going to) (?!be\b|need\b|not\b|have to\b)"
    r"|let me (?!know\b)|one moment|please (?:wait|hold))"
)
_NEEDS_SOMETHING = re.compile(r"\?|\b(?:provide|tell me|give me|if|once)\b")
_ASKS_LEAVE = re.compile(
    r"\b(?:(?:would you like|do you (?:want|wish)|confirm (?:that |if )?you (?:would like|want|wish)"
    r"|are you sure you (?:would like|want))(?: me| us)? to|shall i|should i|confirm the) (?P<verb>\w+)"
)
_WANTS_A_VALUE = re.compile(r"\b(?:which|what|why|provide|or)\b")


class Repeats(Hook):
    """Sends back a call that has had its answer since the customer last spoke."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        events = context.gate.trace.events
        turn = this_turn(events)
        if corrections(turn, OVERFLOW):
            return None  # the earlier result may have been left out
        ids = {event.id for event in turn if isinstance(event, ToolResult)}
        recent = [(call, result) for call, result in settled_calls(events) if result.id in ids]
        declined = [call for call, result in recent if result.status == "declined"]
        # An unclear reply is asked about afresh, and so is a part of what was refused.
        refused = any(isinstance(event, Answer) and event.verdict == "refusal" for event in turn)
        answered = declined if refused and declined == list(step.calls) else []
        for place, (call, result) in enumerate(recent, 1):
            outdated = any(later.edits or later.variables for _, later in recent[place:])
            if result.edits or not (outdated or result.status == "declined"):
                answered.append(call)
        for call in step.calls:
            if call in answered:
                feedback = f"You already have the answer to {call}. Go on, or tell the customer."
                return SendBack("repeated_call", feedback, withhold=[call.tool])
        return None


class NeedlessHandoff(Hook):
    """Questions, once for each of the customer's messages, a handoff that they did not ask for."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        tools = context.gate.spec.tools
        turn = this_turn(context.gate.trace.events)
        handoffs = [call.tool for call in step.calls if tools[call.tool].hands_off]
        if not handoffs or _PERSON.search(customer_words(turn)) or corrections(turn, "needless_handoff"):
            return None
        feedback = (
            "The customer has not asked for a person. Help them yourself, or tell them what cannot be done. "
            "Hand over only if the rules call for it."
        )
        # Withheld the first time only, so that a customer who asks in other words still gets through.
        first = not corrections(context.gate.trace.events, "needless_handoff")
        return SendBack("needless_handoff", feedback, withhold=handoffs if first else ())


class Stalling(Hook):
    """Sends back, once a turn, a promise to act or a request for leave to act. Reads English."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        gate, text = context.gate, step.text.casefold()
        turn = this_turn(gate.trace.events)
        refused = any(
            isinstance(event, ToolResult) and event.status in ("declined", "denied") for event in turn
        )
        if step.calls or corrections(turn, "stalling"):
            return None
        if _PROMISE.search(text) and not _NEEDS_SOMETHING.search(text):
            feedback = "Your message was not sent. Do not say what you will do: call the tool now."
            return SendBack("stalling", feedback, withhold=() if refused else [REPLY])
        asking = _ASKS_LEAVE.search(text)
        if not asking or refused or _WANTS_A_VALUE.search(text):
            return None
        # An offer of something new is a real question. Asking about what was requested is not.
        requested = [verb for verb in write_verbs(gate) if re.search(rf"\b{verb}", customer_words(turn))]
        if asking["verb"] in ("proceed", "go", "continue") or asking["verb"].startswith(tuple(requested)):
            feedback = (
                "Your message was not sent. Do not ask for confirmation: call the tool, and the system asks."
            )
            return SendBack("stalling", feedback, withhold=[REPLY])
        return None
