"""A check of a proposed write against the customer's words, before it reaches the gate."""

from charter.agent.hooks import Context, SendBack
from charter.agent.steps import Call, Step
from charter.base import exactjson
from charter.fama.answers import REASON, InvalidAnswer, form, read_answer
from charter.fama.causes import Symptom
from charter.fama.modules.agenda_module import AgendaModule
from charter.guided.agenda import Agenda, departures
from charter.guided.lookahead import NextMove, request_behind
from charter.guided.scene import Setting

_FORM = form(reason=REASON, right={"type": "boolean"})


class Verifier(AgendaModule):
    summary = "checks a proposed change against what the customer said before it runs"
    treats = (
        Symptom.BROKEN_RULE,
        Symptom.NO_ASSENT,
        Symptom.WRONG_PICK,
        Symptom.INVENTED_VALUE,
        Symptom.MISHEARD,
        Symptom.WRONG_TOOL,
    )
    task = (
        "The agent now proposes: {step}\n"
        "Is that what the customer wants, with the right values, and within the rules?{assent} "
        'Answer in JSON: {{"reason": "at most 20 words", "right": true or false}}'
    )

    def wants_helper(self, context: Context) -> bool:
        return False

    def apply(self, context: Context, plan: NextMove) -> str:
        """Once it has objected, the call that is due can only have the customer's values."""
        if plan.call and self.objections(context):
            context.required = plan.call.tool
            for name, value in plan.call.arguments.items():
                context.allowed[name] = value if isinstance(value, list) else [value]
        return ""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        """Objects once a turn, so that a misreading cannot keep a right call from the gate."""
        tools = [context.gate.spec.tools[call.tool] for call in step.calls]
        if self.objections(context) or not any(tool.writes or tool.hands_off for tool in tools):
            return None
        if self.is_helped(context):
            reason = await self._helpers_objection(context, step)
        else:
            reason = next(filter(None, (_objection(context, call) for call in step.calls)), None)
        feedback = f"{step} was not called, because a check found: {reason} Correct it, or repeat it."
        return SendBack(self.name, feedback) if reason else None

    async def _helpers_objection(self, context: Context, step: Step) -> str | None:
        guarded = context.gate.trace.guarded
        assent = " The system will ask for their yes." if guarded else " Have they said yes to it?"
        text = await self.ask(context, self.task.format(step=step, assent=assent), _FORM)
        if text is None:
            return None
        try:
            answer = read_answer(text, _FORM)
        except InvalidAnswer as invalid:
            await self.give_up(context, str(invalid))
            return None
        return None if answer["right"] else answer["reason"] or "It is not what the customer wants."


def _objection(context: Context, call: Call) -> str | None:
    gate, plan = context.gate, context.plan
    tool, setting = gate.spec.tools[call.tool], Setting(gate)
    if not plan or tool not in setting.catalogue.changes or plan.call == (call.tool, call.arguments):
        return None
    item = request_behind(setting, Agenda(gate.trace).open, call.tool, call.arguments)
    if item is None:
        wanted = f" What they want is: {'; '.join(plan.requests)}." if plan.requests else ""
        return f"The customer has not asked for that.{wanted}"
    if plan.ask and plan.ask.item and plan.ask.item.id == item.id and plan.ask.subject in tool.inputs:
        return f"The customer has not given the {plan.ask.subject}, so ask for it."
    for name in departures(item, tool, call.arguments):
        return f"The customer's {name} is {exactjson.dumps(item.inputs[name])}."
    return None
