"""The customer's open requests, and the next step towards them."""

from dataclasses import replace

from charter.agent.hooks import Context, SendBack
from charter.agent.modes import REPLY
from charter.agent.planned import without_lists
from charter.agent.steps import Call, Step
from charter.fama.causes import Symptom
from charter.fama.modules.agenda_module import AgendaModule
from charter.guided.lookahead import NextMove
from charter.trace.events import AgentMessage, Prompt


class Planner(AgendaModule):
    summary = (
        "keeps the customer's open requests, and holds the agent to the next step, so none is left undone"
    )
    treats = (Symptom.DROPPED_REQUEST, Symptom.STALLED, Symptom.FALSE_CLAIM, Symptom.WRONG_REFUSAL)
    task = (
        "Write the steps that are left to meet all the customer's requests, as a numbered list of four short "
        "lines at most. Name the tool for each. Leave out confirmations and what is already done."
    )

    def wants_helper(self, context: Context) -> bool:
        return self.opens_a_turn(context)

    def apply(self, context: Context, plan: NextMove) -> str:
        context.follows_plan = True
        _hide_lists(context)
        listed = f"Open requests: {'; '.join(plan.requests)}."
        is_new = len(plan.requests) > 1 and not any(note.startswith(listed) for note in self.notes(context))
        lines = [listed] * is_new
        if plan.has_answer:
            lines.append("Answer their question briefly, from the last result.")
        if words := [*plan.notes, *([plan.ask.text] if plan.ask else [])]:
            lines.append(f"{'Then say' if plan.has_answer else 'Reply with'} just this: {' '.join(words)}")
        elif plan.call and not plan.has_answer:
            context.required = plan.call.tool
            lines.append(f"Now call {Call(*plan.call)}.")
        return " ".join(lines)

    async def review(self, context: Context, step: Step) -> SendBack | None:
        """Sends back a message in place of the call that is due, and a handoff over an open request."""
        plan, tools = context.plan, context.gate.spec.tools
        if not (plan and context.follows_plan):
            return None
        if plan.call and not plan.has_news and not step.calls:
            feedback = f"Your message was not sent. Call {plan.call.tool} first."
            return SendBack(self.name, feedback, withhold=[REPLY])
        handoffs = [call.tool for call in step.calls if tools[call.tool].hands_off]
        is_due = plan.call and plan.call.tool in handoffs
        if handoffs and plan.requests and not is_due and not self.objections(context):
            feedback = f"Do not hand over yet. This is still open: {plan.requests[0]}."
            return SendBack(self.name, feedback, withhold=handoffs)
        return None


def _hide_lists(context: Context) -> None:
    """Shown as the model's own words, the runtime's lists would teach it to make up lists too."""
    events = context.events
    context.events = [
        replace(event, text=without_lists(event.text))
        if isinstance(event, AgentMessage) and isinstance(before, Prompt) and before.labels
        else event
        for before, event in zip([None, *events], events, strict=False)
    ]
