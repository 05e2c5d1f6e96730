"""Steps that get the customer nowhere: calls that cannot pass, wrong actions, repeats, giving up early."""

from contextlib import suppress

from charter.agent.checks import english
from charter.agent.checks.claims import write_verbs
from charter.agent.checks.evidence import (
    CustomerWords,
    corrections,
    customer_words,
    is_english,
    is_in_english,
)
from charter.agent.history import OVERFLOW, this_turn
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.modes import REPLY
from charter.agent.steps import Call, Step
from charter.services.errors import Unavailable
from charter.sessions.gate import Gate
from charter.trace.events import Answer, Correction, ModelCall
from charter_dsl.spec import Rule
from charter_dsl.values import FAULTS


class ClosedTools(Hook):
    """Where a rule denies tools whatever their arguments, steers towards the tool that opens them."""

    async def before(self, context: Context) -> None:
        spec = context.gate.spec
        missing: set[str] = set()
        for rule in await _closing_rules(context.gate):
            context.withheld.update(rule.tools)
            missing |= rule.reads.variables
        openers = [t for t in spec.tools.values() if t.sets & missing and t.name not in context.withheld]
        turn = this_turn(context.gate.trace.events)
        if not openers or any(isinstance(event, ModelCall) and event.role == "agent" for event in turn):
            return
        words = customer_words(turn)
        if english.PERSON.search(words):
            return
        ways = " or ".join(f"{tool.name} with their {' and '.join(tool.inputs)}" for tool in openers)
        await context.advise("closed_tools", f"First call {ways}. If they have not given that, ask for it.")
        prose = english.VALUE.sub("", words)
        if prose != words and (is_english(context.gate, words) or not any(map(str.isalpha, prose))):
            context.withheld.update([REPLY, *(tool.name for tool in spec.tools.values() if tool.hands_off)])


async def _closing_rules(gate: Gate) -> list[Rule]:
    rules = [rule for rule in gate.spec.rules if not rule.reads.inputs and rule.reads.variables]

    def denying() -> list[Rule]:
        reading, found = gate.reading(), []
        for rule in rules:
            with suppress(*FAULTS, Unavailable):  # the gate reports these
                if rule.check(reading, {}):
                    found.append(rule)
        return found

    return await gate.store.run(denying) if any(rule.reads.records for rule in rules) else denying()


class OtherAction(Hook):
    """Sends back, once, a write that nobody has named while one that the customer named is untried."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        gate = context.gate
        index = gate.trace.index
        writes = [call.tool for call in step.calls if gate.spec.tools[call.tool].writes]
        if not writes or not is_in_english(gate) or corrections(index.of(Correction), "other_action"):
            return None
        words, verbs = gate.trace.projection(CustomerWords).said, write_verbs(gate)
        named = {tool for verb, tools in verbs.items() if verb in words for tool in tools}
        if not named or named & index.tools_called or named.intersection(writes):
            return None
        feedback = f"{writes[0]} was not called: the customer's words point to {' or '.join(sorted(named))}."
        return SendBack("other_action", feedback)


class RepeatedCalls(Hook):
    """Sends back a call that has had its answer since the customer last spoke."""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        trace = context.gate.trace
        turn = this_turn(trace.events)
        if corrections(turn, OVERFLOW):
            return None  # the earlier result may have been left out
        settled = trace.index.settled_since(len(trace.events) - len(turn))
        recent = [(Call(call.tool, call.arguments), result) for call, result, _, _ in settled]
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
        words = customer_words(turn)
        if (
            not handoffs
            or not is_english(context.gate, words)
            or english.PERSON.search(words)
            or corrections(turn, "needless_handoff")
        ):
            return None
        feedback = (
            "The customer has not asked for a person. Help them yourself, or tell them what cannot be done. "
            "Hand over only if the rules call for it."
        )
        # Withheld the first time only, so that a customer who asks in other words still gets through.
        first = not corrections(context.gate.trace.index.of(Correction), "needless_handoff")
        return SendBack("needless_handoff", feedback, withhold=handoffs if first else ())
