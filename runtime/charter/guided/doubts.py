"""A write that the auditor has withdrawn: what it doubts is put to the customer again."""

from charter.guided import menus
from charter.guided.editing import Editor
from charter.guided.filling import Filler
from charter.guided.form import place_of
from charter.guided.scene import Ask, Scene
from charter.trace.events import AgendaItem, Alarm

AUDITOR = "auditor"
"""Stands as the rule of such a write."""


async def ask_again(scene: Scene, item: AgendaItem) -> Ask | None:
    """The request stays open. If the alarm names no input that can be asked for, the customer picks one."""
    alarm = next(each for each in reversed(scene.gate.trace.events) if isinstance(each, Alarm))
    fields, doubted = scene.tool(item).fields, set(alarm.inputs)
    # The customer gives a computed input through the details that it is computed from.
    doubted.update(
        *(fields[name].guide.needs - scene.tool(item).inputs.keys() for name in doubted & fields.keys())
    )
    answered = await Filler(scene, item).answered()
    scene.tell("double_check")
    blanks = [each for each in answered if doubted & {each.name, place_of(each.name, each.position)}]
    for blank in blanks:
        Editor(scene, item).reopen(blank)
    if blanks:
        return None
    # A customer who did not read the question may not know which request this is.
    scene.tell("about", request=scene.title(item.tool))
    return menus.repairs(scene, item, answered, is_allowed=True)
