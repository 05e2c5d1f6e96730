"""The tool that fits the request in hand, with its legal arguments."""

from collections.abc import Iterator

from charter.agent.hooks import Context, SendBack
from charter.agent.steps import Call, Step
from charter.base import exactjson
from charter.fama.causes import Symptom
from charter.fama.modules.agenda_module import AgendaModule
from charter.guided.form import Blank
from charter.guided.lookahead import NextMove
from charter_dsl.values import Value

_MOST_SHOWN = 12


class ToolSuggestion(AgendaModule):
    summary = "names the tool that fits now, and the values that its arguments can have"
    treats = (Symptom.WRONG_TOOL, Symptom.INVENTED_VALUE)
    task = "In one line, name the tool or two that fit the agent's next step, or say what it must ask first."

    def apply(self, context: Context, plan: NextMove) -> str:
        if plan.call:
            if plan.item and plan.item.tool == plan.call.tool:
                context.allowed = _legal_values(plan) | context.allowed
            has_planner = "planner" in self.block["modules"]
            return "" if has_planner else f"This call fits now: {Call(*plan.call)}."
        if plan.item and plan.blanks and (blank := plan.blanks[-1]).allowed and not blank.is_filled:
            return f"{plan.item.tool} fits. {_offer(blank)}"
        return ""

    async def review(self, context: Context, step: Step) -> SendBack | None:
        """Sends back, once a turn, a value that is not among an input's options."""
        plan = context.plan
        if not (plan and plan.item) or self.objections(context):
            return None
        for call in step.calls:
            for blank in _misfits(plan, call) if call.tool == plan.item.tool else ():
                return SendBack(self.name, f"{call.tool} was not called. {_offer(blank)}")
        return None


def _legal_values(plan: NextMove) -> dict[str, list[Value]]:
    """An option that the rules deny is among them, so that the gate gets to say why."""
    values: dict[str, list[Value]] = {}
    for blank in plan.blanks:
        if blank.closed:
            values.setdefault(blank.name, []).extend(option.value for option in blank.options)
    return values


def _misfits(plan: NextMove, call: Call) -> Iterator[Blank]:
    """A blank's options hold only for a call that shares the inputs before it."""
    for blank in plan.blanks:
        if any(call.arguments.get(name, value) != value for name, value in blank.given.items()):
            return
        if not (blank.closed and blank.allowed) or (given := call.arguments.get(blank.name)) is None:
            continue
        values = given if isinstance(given, list) and (blank.several or blank.partners) else [given]
        own = values if blank.position is None else values[blank.position : blank.position + 1]
        if any(each not in [option.value for option in blank.options] for each in own):
            yield blank


def _offer(blank: Blank) -> str:
    shown = [
        exactjson.dumps(each.value) + f" ({each.label})" * (each.label != each.value)
        for each in blank.allowed[:_MOST_SHOWN]
    ]
    others = " and others" * bool(blank.allowed[_MOST_SHOWN:] or not blank.closed)
    return f"Its {blank.name} can be: {'; '.join(shown)}{others}."
