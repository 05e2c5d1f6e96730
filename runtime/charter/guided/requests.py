"""Takes one request through the gate, and tells the customer what became of it."""

from collections.abc import Sequence
from typing import NamedTuple

from charter.guided import menus, screening
from charter.guided.agenda import PERSON, QUESTION, put
from charter.guided.answering import find_source, report
from charter.guided.catalogue import collection_of
from charter.guided.doubts import AUDITOR, ask_again
from charter.guided.editing import Editor
from charter.guided.filling import Filler
from charter.guided.form import RequestDenied
from charter.guided.identity import setters, sign_in, ways_in
from charter.guided.masked import reopen_lapsed
from charter.guided.scene import Ask, Scene
from charter.services.errors import Unavailable
from charter.trace.events import OUTCOME_UNKNOWN, PARTLY_DONE, AgendaItem, End, ToolResult
from charter.wording.phrasebook import Phrasebook
from charter_dsl import types as t
from charter_dsl.spec import Arguments, Tool
from charter_dsl.values import FAULTS

_LONGEST_SUMMARY = 1000


class Ready(NamedTuple):
    item: AgendaItem
    arguments: Arguments


async def prepare(scene: Scene, item: AgendaItem) -> Ask | Ready | None:
    """None if it has been closed, or has become something else."""
    if item.tool == QUESTION:
        await find_source(scene, item)
        return None
    if item.tool == PERSON and scene.catalogue.handoff:
        return menus.person(scene, item, scene.catalogue.handoff.name)
    if item.tool not in scene.spec.tools:
        item.status = "refused"
        scene.tell("no_person" if item.tool == PERSON else "cannot_do_that")
        return None
    try:
        return await _fill(scene, item)
    except RequestDenied as refused:
        scene.screened += filter(None, [refused.screened])
        return await refuse(scene, item, str(refused), refused.inputs)
    except (*FAULTS, Unavailable) as error:
        item.status = "refused"
        scene.tell("unavailable" if isinstance(error, Unavailable) else "not_done")
        return None


async def open_records(scene: Scene, ready: Ready) -> None:
    """Make the look-ups that the choices came from, so that the trace has them and `seen` holds."""
    for tool, arguments in await scene.run(_look_ups_behind, scene, ready):
        await scene.host.call(tool.name, arguments)


async def settle(scene: Scene, ready: Ready, result: ToolResult) -> Ask | None:
    """A call that the customer did not agree to stays on the agenda."""
    item = ready.item
    scene.forget_data()
    if result.status == "done":
        item.status = "done"
        report(scene, item, result)
        return None
    if scene.gate.ended:
        item.status = "refused"
        scene.notes.append(last_words(scene.book, result, scene.gate.ended))
        return None
    if result.status == "invalid" and await reopen_lapsed(scene, item):
        return None
    if result.rule == AUDITOR and not scene.gate.paused:
        return await ask_again(scene, item)
    rule = next((each for each in scene.tool(item).rules if each.name == result.rule), None)
    if rule and not rule.check_ownership and (ways := await scene.run(setters, scene, rule.reads.variables)):
        return await sign_in(scene, item, ways)
    if result.told:
        return await refuse(
            scene, item, result.told, rule.reads.inputs if rule else frozenset(ready.arguments)
        )
    if result.status == "invalid" or (result.status == "failed" and not result.requests):
        return await refuse(scene, item, "", frozenset(ready.arguments))
    item.status = "refused"
    scene.tell("unavailable" if result.rule == "service_unavailable" else "not_done")
    return None


def last_words(book: Phrasebook, result: ToolResult, end: End) -> str:
    """What can truly be said of a write that ended the conversation without being done."""
    if result.requests and end.reason in (PARTLY_DONE, OUTCOME_UNKNOWN):
        return book.say("partly_done", done=result.told).strip()
    return book.say("not_known" if end.reason in (OUTCOME_UNKNOWN, "not_undone") else "not_done")


async def refuse(scene: Scene, item: AgendaItem, reason: str, inputs: frozenset[str]) -> Ask | None:
    """Tell why. If other details could get round it, the customer may change them."""
    scene.tell("not_possible" if reason else "not_done", reason=reason)
    subject = scene.catalogue.subject(scene.tool(item))
    answered = await Filler(scene, item).answered()
    details = [
        blank
        for blank in answered
        if blank.slot is not subject
        and (not blank.closed or any(each.value != blank.value for each in blank.allowed))
    ]
    if len(at_fault := [blank for blank in details if blank.name in inputs]) == 1:
        Editor(scene, item).reopen(at_fault[0])
        return None
    if details and inputs - {subject.name if subject else ""}:
        return menus.repairs(scene, item, answered, is_allowed=False)
    item.status = "refused"
    if others := await scene.run(_possible_instead, scene, item):
        scene.tell("possible_instead", requests="; ".join(scene.title(tool.name) for tool in others))
    return None


def blocked_by(scene: Scene, ready: Ready) -> list[AgendaItem]:
    """The other requests that the rules would deny once this one is done. It may block."""
    item, tool = ready.item, scene.tool(ready.item)
    subject = scene.catalogue.subject(tool)
    others = [each for each in scene.agenda.open if each is not item and each.tool in scene.spec.tools]
    if not (subject and others and subject.name in ready.arguments):
        return []
    prepared, key = scene.gate.preview(tool.name, dict(ready.arguments)), ready.arguments[subject.name]

    def is_blocked(other: AgendaItem) -> bool:
        theirs, its = scene.tool(other), scene.catalogue.subject(scene.tool(other))
        if not its or its.type != subject.type or theirs in scene.catalogue.twins(tool) or not theirs.writes:
            return False
        now, then = (
            screening.denial(theirs, {its.name: key}, each)
            for each in (scene.options.reading, prepared.after)
        )
        return other.inputs.get(its.name, key) == key and bool(then) and not now

    return [] if prepared.refused else list(filter(is_blocked, others))


async def _fill(scene: Scene, item: AgendaItem) -> Ask | Ready | None:
    tool = scene.tool(item)
    if ways := await scene.run(ways_in, scene, tool):
        return await sign_in(scene, item, ways)
    if tool in scene.catalogue.sign_ins:
        if (arguments := scene.records.standing(tool)) is not None:
            return Ready(item, arguments)
        if ways := await scene.run(setters, scene, tool.sets):
            return await sign_in(scene, item, ways)
    if tool is scene.catalogue.handoff:
        _fill_summary(scene, item)
    filled = await Filler(scene, item).fill()
    return filled if filled is None or isinstance(filled, Ask) else Ready(item, filled)


def handoff_summary(tool: Tool, words: Sequence[str]) -> dict[str, str]:
    """Each text input of a handoff gets the customer's own words, so they are not asked for a summary."""
    summary = " ".join(dict.fromkeys(words))[-_LONGEST_SUMMARY:]
    return {name: summary for name, slot in tool.inputs.items() if slot.type == t.TEXT}


def _fill_summary(scene: Scene, item: AgendaItem) -> None:
    tool = scene.tool(item)
    words = [words for each in scene.agenda.items if each.status != "done" for words in each.words]
    for name, summary in handoff_summary(tool, words or scene.gate.trace.index.customer_messages).items():
        guide = tool.inputs[name].guide
        if name not in item.inputs and not (guide.question or guide.options):
            put(item, name, summary, summary)


def _possible_instead(scene: Scene, item: AgendaItem) -> list[Tool]:
    subject, options = scene.catalogue.subject(scene.tool(item)), scene.options
    key = item.inputs.get(subject.name) if subject else None
    if not subject or key is None or not options.is_vouched_for(scene.tool(item), {subject.name: key}):
        return []
    return [
        tool
        for tool in scene.catalogue.changes
        if tool.name != item.tool and (its := scene.catalogue.subject(tool)) and its.type == subject.type
        if not screening.denial(tool, {its.name: key}, options.reading)
    ][:5]


def _look_ups_behind(scene: Scene, ready: Ready) -> list[tuple[Tool, Arguments]]:
    records, tool = scene.records, scene.tool(ready.item)
    calls = [
        (reader, arguments)
        for reader in scene.catalogue.readers
        if reader.reads.data & tool.reads.data and not reader.sets
        if (arguments := records.standing(reader)) is not None
    ]
    for name, slot in tool.inputs.items():
        if (collection := collection_of(slot)) and name in ready.arguments:
            calls += records.openers(collection, ready.arguments[name])
    for reader, arguments in list(calls):
        calls += records.further(reader, arguments, ready.arguments)
    fresh: list[tuple[Tool, Arguments]] = []
    for call in calls:
        if call not in [*records.made, *fresh] and records.result(*call):
            fresh.append(call)
    return fresh
