"""A second opinion on a write or a handoff, before it reaches the gate."""

from charter.agent.checks.evidence import corrections
from charter.agent.history import this_turn
from charter.agent.hooks import Context, SendBack
from charter.agent.steps import Step
from charter.fama.answers import REASON, InvalidAnswer, form, read_answer
from charter.fama.causes import Symptom
from charter.fama.modules.module import Module

_FORM = form(reason=REASON, right={"type": "boolean"})


class Verifier(Module):
    summary = "checks a proposed change against the request and the rules before it runs"
    treats = (
        Symptom.BROKEN_RULE,
        Symptom.NO_ASSENT,
        Symptom.WRONG_PICK,
        Symptom.INVENTED_VALUE,
        Symptom.MISHEARD,
    )
    needs_model = True
    task = (
        "The agent now proposes: {step}\n"
        "Is that what the customer wants, with the right values, and within the rules?{assent} "
        'Answer in JSON: {{"reason": "at most 20 words", "right": true or false}}'
    )

    def wants_helper(self, context: Context) -> bool:
        return False

    async def review(self, context: Context, step: Step) -> SendBack | None:
        """Objects once a turn, so that a mistaken helper cannot keep a right call from the gate."""
        gate = context.gate
        tools = [gate.spec.tools[call.tool] for call in step.calls]
        if not any(tool.writes or tool.hands_off for tool in tools):
            return None
        if corrections(this_turn(gate.trace.events), self.name):
            return None
        assent = " The system will ask for their yes." if gate.trace.guarded else " Have they said yes to it?"
        text = await self.ask(context, self.task.format(step=step, assent=assent), _FORM)
        if text is None:
            return None
        try:
            answer = read_answer(text, _FORM)
        except InvalidAnswer as invalid:
            await self.give_up(context, str(invalid))
            return None
        if answer["right"]:
            return None
        feedback = (
            f"{step} was not called, because a check found: {answer['reason']} Correct it, or repeat it."
        )
        return SendBack(self.name, feedback)
