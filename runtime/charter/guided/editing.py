"""The changes that an answer makes to a request."""

from collections.abc import Sequence

from charter.guided.agenda import NOT_SAID, TO_ASK, clear, forget, put
from charter.guided.form import Blank, RequestDenied
from charter.guided.options import Option
from charter.guided.scene import Scene
from charter.trace.events import AgendaItem
from charter_dsl import types as t
from charter_dsl.values import Value


class Editor:
    def __init__(self, scene: Scene, item: AgendaItem) -> None:
        self._scene = scene
        self._item = item

    @property
    def words(self) -> str:
        return "\n".join(self._item.words)

    def is_subject(self, blank: Blank) -> bool:
        return blank.slot is self._scene.catalogue.subject(self._scene.tool(self._item))

    def choose(self, blank: Blank, chosen: Sequence[Option], source: str) -> bool:
        """False if the rules deny the choice, which the customer is then told."""
        if self.is_subject(blank):
            for option in chosen[1:]:
                another = self._scene.agenda.add(self._item.tool, self._item.words)
                put(another, blank.name, option.value, source)
        elif denied := [option for option in chosen if option.refusal]:
            if not blank.allowed:
                raise RequestDenied(denied[0].refusal, frozenset(), denied[0].screened)
            self._scene.screened += filter(None, [denied[0].screened])
            self._scene.tell("not_possible", reason=f"{denied[0].label}: {denied[0].refusal}")
            return False
        self.store(blank, [each.value for each in chosen] if blank.several else chosen[0].value, source)
        return True

    def store(self, blank: Blank, value: Value, source: str) -> None:
        item = self._item
        if blank.position is not None:
            items = [*item.inputs.get(blank.name, []), *[None] * len(blank.partners)][: len(blank.partners)]
            value = [*items[: blank.position], value, *items[blank.position + 1 :]]
        for name, slot in self._scene.tool(item).fields.items():
            if slot.guide.pairing and slot.guide.pairing.source == blank.name and name in item.inputs:
                put(item, name, _realigned(item.inputs[name], blank.value or [], value), source)
            elif blank.name in slot.guide.needs and not (name in item.inputs and item.sources[name]):
                # Its options are new: what was said earlier may now fit one, and what was assumed may not.
                forget(item, name)
        put(item, blank.name, value, source)

    def reopen(self, blank: Blank) -> None:
        if blank.position is None:
            clear(self._item, blank.name)
        else:
            self.store(blank, None, NOT_SAID)
            self._item.sources = {**self._item.sources, blank.name: TO_ASK}

    def none_fits(self, blank: Blank) -> None:
        """Leave out the item that it is paired with, or go back to the answer that led to these options."""
        item, pairing = self._item, blank.slot.guide.pairing
        if pairing and blank.closed and len(blank.partners) > 1 and pairing.source in item.inputs:
            source = Blank(
                self._scene.tool(item).fields[pairing.source], t.ANYTHING, {}, item.inputs[pairing.source]
            )
            self.store(
                source, [each for n, each in enumerate(source.value) if n != blank.position], self.words
            )
            self._scene.tell("dropped", request=blank.partners[blank.position or 0])
        elif not blank.slot.required and not blank.closed:
            put(item, blank.name, None, NOT_SAID)
        elif blank.can_be_assumed:
            clear(item, blank.name, NOT_SAID)
        elif not blank.partners and (earlier := self._cause_of(blank)):
            clear(item, earlier)
        else:
            self._scene.withdraw(item)

    def step_back(self, blank: Blank) -> None:
        """There are no options at all, so an earlier answer has to change."""
        reason = self._scene.book.say("nothing_found", thing=self._scene.describer.name(blank.name))
        if not (earlier := self._cause_of(blank)):
            raise RequestDenied(reason, frozenset())
        self._scene.notes.append(reason)
        clear(self._item, earlier)

    def _cause_of(self, blank: Blank) -> str | None:
        """The latest answer that this blank's options follow from."""
        if not blank.slot.guide.options or isinstance(blank.type, t.Choice):
            return None
        tool = self._scene.tool(self._item)
        needs = blank.slot.guide.needs
        causes = [slot.name for slot in self._scene.catalogue.fields(tool) if slot.name in needs]
        return next((name for name in reversed(causes) if name in self._item.inputs), None)


def _realigned(values: Sequence[Value], partners: Sequence[Value], now: Sequence[Value]) -> list[Value]:
    """What each item was paired with, for those that stay."""
    pairs = list(zip(partners, values, strict=False))
    places = (next((n for n, (each, _) in enumerate(pairs) if each == partner), None) for partner in now)
    return [None if place is None else pairs.pop(place)[1] for place in places]
