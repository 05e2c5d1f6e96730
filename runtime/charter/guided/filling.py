"""Brings one request as far as the customer's words take it."""

from datetime import date, timedelta

from charter.guided import screening
from charter.guided.agenda import NOT_SAID, TO_ASK, clear, forget, put
from charter.guided.asking import ask_for, question_for
from charter.guided.catalogue import collection_of, is_owned
from charter.guided.choosing import Chooser
from charter.guided.editing import Editor
from charter.guided.form import Blank
from charter.guided.scene import Ask, Scene
from charter.guided.subjects import take_subject
from charter.guided.typing_in import typed_blanks, typed_values
from charter.guided.values import missing_fields
from charter.trace.events import AgendaItem
from charter_dsl import types as t
from charter_dsl.spec import Arguments


class Filler:
    def __init__(self, scene: Scene, item: AgendaItem) -> None:
        self._scene = scene
        self._item = item
        self._editor = Editor(scene, item)

    async def next_blank(self) -> Blank | Arguments:
        return await self._scene.run(self._next_blank)

    async def answered(self) -> list[Blank]:
        return await self._scene.run(lambda: self._scene.form(self._item).answered())

    async def fill(self) -> Ask | Arguments | None:
        """What to ask, or the call's arguments. None if another request has to come first. Raises Refused."""
        item = self._item
        while isinstance(blank := await self.next_blank(), Blank):
            unread = blank.name not in item.sources or (
                blank.position is not None and item.sources[blank.name]
            )
            if unread and await self._take_from_words(blank):
                continue
            if blank.can_be_assumed and blank.name not in item.sources:
                clear(item, blank.name, NOT_SAID)
            elif blank.closed and not blank.options:
                self._editor.step_back(blank)
            elif self._needs_no_asking(blank):
                self._editor.choose(blank, blank.allowed or blank.options, NOT_SAID)
            elif self._search_first(blank):
                return None
            else:
                item.sources = {blank.name: NOT_SAID if blank.position is None else TO_ASK, **item.sources}
                return ask_for(self._scene, item, blank)
        return blank

    async def _take_from_words(self, blank: Blank) -> bool:
        if not self._item.words:
            return False
        if self._editor.is_subject(blank) and blank.options:
            return await take_subject(self._scene, self._item, blank)
        if blank.closed or (blank.options and not blank.is_typed_first):
            chosen = await Chooser(self._scene, self._item, blank).from_remarks(
                self._editor.words, question_for(self._scene, blank)
            )
            if chosen or blank.closed or blank.several:
                return bool(chosen) and self._editor.choose(blank, chosen, self._editor.words)
        return blank.position is None and await self._take_typed(blank)

    async def _take_typed(self, blank: Blank) -> bool:
        """One reading serves all the inputs that are typed."""
        item = self._item
        others = [each for each in typed_blanks(self._scene.tool(item)) if each.name not in item.sources]
        blanks = list({each.name: each for each in [*others, blank]}.values())
        values = await typed_values(self._scene, self._scene.tool(item), blanks, self._editor.words)
        for each in blanks:
            value = values.get(each.name)
            # Part of a record may only be a way of pointing at one of the options.
            if value is None or (each.options and missing_fields(value, each.type)):
                clear(item, each.name, NOT_SAID)
            else:
                self._editor.store(each, value, self._editor.words)
        return True

    def _next_blank(self) -> Blank | Arguments:
        self._use_twin()
        self._prefer_past_dates()
        return self._scene.form(self._item).next_blank()

    def _needs_no_asking(self, blank: Blank) -> bool:
        """The only option does, unless the customer may have meant something else."""
        if not blank.closed or self._item.sources.get(blank.name, NOT_SAID) is TO_ASK:
            return False
        rules = self._scene.tool(self._item).rules
        if any(
            rule.reads.conversation and not rule.check_ownership and blank.name in rule.reads.inputs
            for rule in rules
        ):
            return False  # The rule wants to hear it from the customer.
        if self._editor.is_subject(blank):
            return len(blank.options) == 1
        return len(blank.allowed) <= 1 and not (blank.partners or blank.slot.guide.when)

    def _search_first(self, blank: Blank) -> bool:
        """A record that is nobody's own, such as a train, may have to be searched for."""
        scene, collection = self._scene, collection_of(blank.slot)
        if blank.options or not collection or is_owned(scene.tool(self._item), blank.name):
            return False
        tried = {each.tool for each in scene.agenda.items if each.id >= self._item.id}
        for tool in scene.catalogue.look_ups:
            finds = collection in tool.reads.data and isinstance(t.required(tool.result), t.ListOf)
            if finds and tool.inputs and tool.name not in tried and scene.tool(self._item).writes:
                scene.agenda.add(tool.name, self._item.words)
                forget(self._item, blank.name)
                return True
        return False

    def _prefer_past_dates(self) -> None:
        """A date with no year is its next occurrence, unless the rules only allow its last."""
        scene, item, tool = self._scene, self._item, self._scene.tool(self._item)
        # A day short of a year, so that "tomorrow" and "on Friday" do not fall on the same date.
        then = date.fromisoformat(scene.gate.clock.read().today) - timedelta(days=364)
        for name, value in item.inputs.items():
            if value is None or name not in tool.inputs or t.required(tool.inputs[name].type) != t.DATE:
                continue
            days = (day.isoformat() for day in scene.language.dates(item.sources[name] or "", then))
            if (past := next((day for day in days if day < value and day[4:] == value[4:]), None)) and (
                scene.options.is_vouched_for(tool, item.inputs)
                and screening.denial(tool, item.inputs, scene.options.reading)
                and not screening.denial(tool, {**item.inputs, name: past}, scene.options.reading)
            ):
                put(item, name, past, item.sources[name])

    def _use_twin(self) -> None:
        """Of tools that are asked for in the same words, take the one that the rules allow here."""
        scene, item = self._scene, self._item
        twins, subject = scene.catalogue.twins(scene.tool(item)), scene.catalogue.subject(scene.tool(item))
        if subject and twins[1:] and subject.name in item.inputs:
            given = {subject.name: item.inputs[subject.name]}
            allowed = (each for each in twins if not screening.denial(each, given, scene.options.reading))
            item.tool = next(allowed, twins[0]).name
