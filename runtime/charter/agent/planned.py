"""How the agenda's plan bears on a step of a model that leads."""

import re

from charter.agent.hooks import Context
from charter.agent.steps import Call, Step
from charter.guided.scene import Ask

_NUMBERED_LINES = re.compile(r"(\n *\d+[.)] .*)+")


def is_planned(context: Context, step: Step) -> bool:
    """Whether it is the call that is due, or a message at a point where the plan has the next move."""
    if not (plan := context.plan):
        return False
    if step.calls:
        return plan.call is not None and list(step.calls) == [Call(*plan.call)]
    return context.follows_plan and bool(plan.ask or plan.has_news or plan.call)


def ask(context: Context) -> Ask | None:
    """The question that is to end the model's message."""
    return context.plan.ask if context.follows_plan and context.plan else None


def with_question(text: str, ask: Ask) -> str:
    """The customer may answer with a number, so the runtime's list must be the only one."""
    own = without_lists(text) if ask.options else text
    return "\n\n".join(filter(None, [own.replace(ask.text, "").strip(), ask.message]))


def without_lists(text: str) -> str:
    return _NUMBERED_LINES.sub("", text)
