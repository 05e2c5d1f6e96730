"""The inputs that take a masked value. The agenda holds only its stand-in, which needs no model to find."""

from charter.guided.agenda import clear
from charter.guided.form import Blank
from charter.guided.scene import Scene
from charter.trace.events import AgendaItem
from charter.trace.masks import stand_ins_in
from charter_dsl import types as t
from charter_dsl.masks import CARD
from charter_dsl.spec import Tool


def is_masked(blank: Blank) -> bool:
    return bool(blank.slot.unmasked) and blank.type == t.TEXT


async def stand_in_for(scene: Scene, tool: Tool, blank: Blank, words: str, *, is_asked: bool) -> str | None:
    """None where the words give several, or the tool takes several and this one was not asked for."""
    mask = blank.slot.unmasked
    given = {each.text for each in stand_ins_in(scene.spec, words) if each.mask == mask}
    if len(given) > 1:
        given -= {blank.value}  # "It is 737, not 773" repeats what it corrects.
    rivals = [slot for slot in tool.inputs.values() if slot.unmasked == mask and slot.name != blank.name]
    if len(given) != 1 or (rivals and not is_asked):
        return None
    if (stand_in := given.pop()) in await _at_hand(scene):
        return stand_in
    # An answer or a correction has had no time to lapse, so the gate did not keep it.
    if mask and mask.name == CARD and (is_asked or blank.value not in (None, stand_in)):
        scene.tell("mistyped_card")
    return None


async def reopen_lapsed(scene: Scene, item: AgendaItem) -> bool:
    """Have the values that are no longer kept asked for again. False if there are none."""
    names = [name for name, slot in scene.tool(item).inputs.items() if slot.unmasked]
    at_hand = await _at_hand(scene) if names else set()
    lapsed = [
        name
        for name in names
        if any(each.text not in at_hand for each in stand_ins_in(scene.spec, item.inputs.get(name)))
    ]
    for name in lapsed:
        clear(item, name)
    if lapsed:
        scene.tell("type_again")
    return bool(lapsed)


async def _at_hand(scene: Scene) -> set[str]:
    return await scene.run(lambda: set(scene.gate.masked.at_hand(scene.gate.store.sources)))
