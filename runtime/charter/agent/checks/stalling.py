"""Talking where the model should act. Reads English."""

import re
from collections.abc import Sequence

from charter.agent.checks import english
from charter.agent.checks.claims import write_verbs
from charter.agent.checks.evidence import CustomerWords, corrections, customer_words, is_in_english
from charter.agent.history import this_turn
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.modes import REPLY
from charter.agent.steps import Step
from charter.sessions.gate import Gate
from charter.trace.events import AgentMessage, Answer, Correction, Event, ToolResult

_LONGEST_PLAIN_NO = 2


class Stalling(Hook):
    """Sends back, once a turn, a promise to act or a question that the customer has answered."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        gate, text = context.gate, step.text.casefold()
        turn = this_turn(gate.trace.events)
        if step.calls or not is_in_english(gate) or corrections(turn, "stalling"):
            return None
        refused = any(isinstance(e, ToolResult) and e.status in ("declined", "denied") for e in turn)
        if english.PROMISE.search(text) and not english.NEEDS_SOMETHING.search(text):
            return _send_back("Do not say what you will do: call the tool now.", must_call=not refused)
        if _asks_leave(gate, turn, text):
            return _send_back("Do not ask for confirmation: call the tool, and the system asks.")
        if not refused and _asks_again(gate, text):
            return _send_back("The customer has answered that. Use a tool instead of asking.")
        return None


class UntriedRequests(Hook):
    """Sends back, once for each tool, a closing message that leaves a requested write untried.

    Small models forget a second request, and refuse what the rules allow. The gate is the better judge.
    """

    async def review(self, context: Context, step: Step) -> SendBack | None:
        trace = context.gate.trace
        events, tools = trace.events, write_verbs(context.gate)
        declined = any(isinstance(event, Answer) and event.verdict != "assent" for event in this_turn(events))
        if not is_in_english(context.gate):
            return None
        if step.calls or declined or english.NEEDS_SOMETHING.search(step.text.casefold()):
            return None
        tried = trace.index.tools_called | context.withheld
        reminded = {each.feedback for each in corrections(trace.index.of(Correction), "untried_request")}
        for verb in trace.projection(CustomerWords).requested:
            if verb in tools and not tools[verb] & tried:
                names = " or ".join(sorted(tools[verb]))
                feedback = (
                    f"The customer asked to {verb}, and you have not tried {names}. "
                    "Try it now: the system checks the rules."
                )
                if feedback not in reminded:
                    return SendBack("untried_request", feedback, withhold=[REPLY])
        return None


def _send_back(advice: str, *, must_call: bool = True) -> SendBack:
    return SendBack("stalling", f"Your message was not sent. {advice}", withhold=[REPLY] if must_call else ())


def _asks_leave(gate: Gate, turn: Sequence[Event], text: str) -> bool:
    asking = english.ASKS_LEAVE.search(text)
    statuses = {event.status for event in turn if isinstance(event, ToolResult)}
    if not asking or "denied" in statuses or english.ASKS_SOMETHING_NEW.search(text):
        return False
    if "declined" in statuses:
        # After a correction, such as "no, the other one", the amended call is for the gate to ask about.
        corrected = len(customer_words(turn).split()) > _LONGEST_PLAIN_NO
        return corrected and asking["verb"] in write_verbs(gate) and bool(english.VALUE.search(text))
    # An offer of something new is a real question. Asking about what was requested is not.
    requested = [verb for verb in write_verbs(gate) if re.search(rf"\b{verb}", customer_words(turn))]
    return asking["verb"] in ("proceed", "go", "continue") or asking["verb"].startswith(tuple(requested))


def _asks_again(gate: Gate, text: str) -> bool:
    earlier = [event.text.casefold() for event in gate.trace.index.of(AgentMessage)[-1:]]
    if not english.ASKS_FOR.search(text):
        return False
    quotes_the_answer = any(map(gate.conversation.said, english.VALUE.findall(text)))
    return earlier == [text] or (quotes_the_answer and not english.ASKS_SOMETHING_NEW.search(text))
