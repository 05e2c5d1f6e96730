"""Finds out who the customer is, when a request needs that."""

import re
from collections.abc import Collection, Sequence

from charter.guided import screening
from charter.guided.catalogue import collection_of
from charter.guided.form import Blank
from charter.guided.scene import IDENTITY, Ask, Scene
from charter.guided.typing_in import typed_values
from charter.sessions.limits import is_locked_out
from charter.trace.events import AgendaItem
from charter_dsl import types as t
from charter_dsl.spec import Tool
from charter_dsl.values import Value

_MESSAGES_READ = 3
# Names alone identify nobody, so a message with no address, number or stand-in is not worth a model's time.
_MAY_IDENTIFY = re.compile(r"[@\d\[]")


def ways_in(scene: Scene, tool: Tool) -> list[Tool]:
    """The tools of which one must succeed before the rules can allow this one. It may block."""
    variables, needed = scene.gate.variables, set[str]()
    for rule in tool.rules:
        if rule.check_ownership:
            needed |= {name for name in rule.reads.variables if variables[name] is None}
    if denied := screening.denial(tool, {}, scene.options.reading):
        needed |= denied.rule.reads.variables
    return setters(scene, needed)


def setters(scene: Scene, variables: Collection[str]) -> list[Tool]:
    """The tools that set any of these session variables which is still as it began, and can be called now."""
    unset = {name for name in variables if scene.gate.variables[name] == scene.spec.variables[name].default}
    tools = [tool for tool in scene.catalogue.sign_ins if tool.sets & unset]
    return [tool for tool in tools if not screening.denial(tool, {}, scene.options.reading)]


async def sign_in(scene: Scene, item: AgendaItem, ways: Sequence[Tool]) -> Ask | None:
    """Try what the customer has said. None once a way has succeeded."""
    index, prompts = scene.gate.trace.index, scene.agenda.prompts
    was_asked = bool(prompts) and prompts[-1].subject == IDENTITY
    messages = index.customer_messages[-_MESSAGES_READ:]
    # What a limit kept out may be right, so it is tried again.
    tried = [
        (call.tool, call.arguments) for call, result, *_ in index.settled_calls if not is_locked_out(result)
    ]
    slots = {name: slot for tool in ways for name, slot in tool.inputs.items()}
    # As plain text, so that nothing is looked up to mend a key before the rules have been asked.
    blanks = [
        Blank(slot, t.TEXT if collection_of(slot) else t.required(slot.type), {}) for slot in slots.values()
    ]
    values: dict[str, Value] = {}
    failed = repeated = False
    longest_list = max((len(each.labels) for each in prompts[-_MESSAGES_READ:]), default=0)
    for age, message in enumerate(reversed(messages)):
        is_a_pick = scene.matcher.bare_numbers(message, longest_list)
        if (_MAY_IDENTIFY.search(message) and not is_a_pick) or (was_asked and (age == 0 or values)):
            values = await typed_values(scene, ways[0], blanks, message) | values
        for tool in ways:
            arguments = {name: values[name] for name in tool.inputs if name in values}
            complete = all(name in arguments for name, slot in tool.inputs.items() if slot.required)
            if complete and (tool.name, arguments) in tried:
                repeated |= age == 0
            elif complete:
                tried.append((tool.name, arguments))
                result = await scene.host.call(tool.name, arguments)
                scene.forget_data()
                if result is None or (result.status == "done" and result.variables):
                    return None
                if is_locked_out(result):
                    item.status = "refused"
                    scene.notes.append(result.told)
                    return None
                failed = True
        if failed:
            break
    if (failed or repeated) and any(each.subject == IDENTITY for each in prompts):
        scene.tell("not_identified")
    book = scene.book
    listed = [book.listing([scene.describer.name(name, ids=True) for name in tool.inputs]) for tool in ways]
    text = book.say(
        "identify_again" if was_asked else "identify", ways=book.say("or").join(filter(None, listed))
    )
    return Ask(item, IDENTITY, text)
