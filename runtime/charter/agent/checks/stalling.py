"""Talking where the model should act. Reads English."""

import re
from collections.abc import Sequence

from charter.agent.checks import english
from charter.agent.checks.claims import write_verbs
from charter.agent.checks.evidence import corrections, customer_words
from charter.agent.history import this_turn
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.modes import REPLY
from charter.agent.steps import Step
from charter.sessions.gate import Gate
from charter.trace.events import AgentMessage, Answer, Event, ToolCall, ToolResult


class Stalling(Hook):
    """Sends back, once a turn, a promise to act or a question that the customer has answered."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        gate, text = context.gate, step.text.casefold()
        turn = this_turn(gate.trace.events)
        if step.calls or corrections(turn, "stalling"):
            return None
        refused = any(isinstance(e, ToolResult) and e.status in ("declined", "denied") for e in turn)
        if english.PROMISE.search(text) and not english.NEEDS_SOMETHING.search(text):
            advice = "Do not say what you will do: call the tool now."
        elif refused:
            return None
        elif _asks_leave(gate, turn, text):
            advice = "Do not ask for confirmation: call the tool, and the system asks."
        elif _asks_again(gate, text):
            advice = "The customer has answered that. Use a tool instead of asking."
        else:
            return None
        return SendBack(
            "stalling", f"Your message was not sent. {advice}", withhold=() if refused else [REPLY]
        )


class UntriedRequests(Hook):
    """Sends back, once for each tool, a closing message that leaves a requested write untried.

    Small models forget a second request, and refuse what the rules allow. The gate is the better judge.
    """

    async def review(self, context: Context, step: Step) -> SendBack | None:
        events, tools = context.gate.trace.events, write_verbs(context.gate)
        declined = any(isinstance(event, Answer) and event.verdict != "assent" for event in this_turn(events))
        if step.calls or declined or english.NEEDS_SOMETHING.search(step.text.casefold()):
            return None
        tried = {event.tool for event in events if isinstance(event, ToolCall)} | context.withheld
        reminded = {each.feedback for each in corrections(events, "untried_request")}
        for verb in english.REQUEST.findall(customer_words(events)):
            if verb in tools and not tools[verb] & tried:
                names = " or ".join(sorted(tools[verb]))
                feedback = (
                    f"The customer asked to {verb}, and you have not tried {names}. "
                    "Try it now: the system checks the rules."
                )
                if feedback not in reminded:
                    return SendBack("untried_request", feedback, withhold=[REPLY])
        return None


def _asks_leave(gate: Gate, turn: Sequence[Event], text: str) -> bool:
    asking = english.ASKS_LEAVE.search(text)
    if not asking or english.ASKS_SOMETHING_NEW.search(text):
        return False
    # An offer of something new is a real question. Asking about what was requested is not.
    requested = [verb for verb in write_verbs(gate) if re.search(rf"\b{verb}", customer_words(turn))]
    return asking["verb"] in ("proceed", "go", "continue") or asking["verb"].startswith(tuple(requested))


def _asks_again(gate: Gate, text: str) -> bool:
    earlier = [event.text.casefold() for event in gate.trace.events if isinstance(event, AgentMessage)]
    if not english.ASKS_FOR.search(text):
        return False
    quotes_the_answer = any(map(gate.conversation.said, english.VALUE.findall(text)))
    return earlier[-1:] == [text] or (quotes_the_answer and not english.ASKS_SOMETHING_NEW.search(text))
