"""A write as the decisions that went into it: each value that was taken, and its rivals. It may block."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from charter.agent.checks.values import typed_leaves
from charter.agent.steps import Call
from charter.audit.compiled.support import Path, leaves, name_of
from charter.guided import screening
from charter.guided.catalogue import collection_of
from charter.guided.form import place_of
from charter.guided.options import Offering, Option, OptionFinder
from charter.guided.records import Records
from charter.guided.scene import Setting
from charter.sessions.gate import Gate
from charter.trace.events import ToolResult
from charter_dsl import types as t
from charter_dsl.spec import Arguments, Slot, Tool
from charter_dsl.values import FAULTS

Kind = Literal["tool", "record", "option", "member", "omission", "typed"]

NOTHING = Option(None, "")
"""The rival of a value that could have been left out, and what was taken in place of one that was."""

_LONGEST_VALUE = 60
_MOST_RIVALS = 40


@dataclass(frozen=True)
class Decision:
    kind: Kind
    path: Path
    """Where the value is among the call's arguments. The choice of the tool has none."""
    chosen: Option
    rivals: Sequence[Option]
    """One that the rules deny has a `refusal`."""
    others: Sequence[Option] = ()
    """The rest of a list's members."""
    partner: str = ""
    """The label of the item that the value is paired with."""
    usual: Any = None
    """What the spec assumes if the customer says nothing."""
    is_computed: bool = False
    is_looked_up: bool = False
    """Whether a look-up has shown this typed value."""

    @property
    def input(self) -> str:
        return str(self.path[0]) if self.path else ""

    @property
    def subject(self) -> str:
        """What the customer would be asked for again: the input, or one place in a paired list."""
        return place_of(self.input, self.path[1]) if self.partner else self.input


class Situation(Setting):
    """The data and the rules just before a write. It serves until the write is made."""

    def __init__(self, gate: Gate) -> None:
        super().__init__(gate)
        self.records = Records(gate, self.catalogue)
        self.options = OptionFinder(gate, self.records, self.book)

    def decisions(self, call: Call) -> list[Decision]:
        tool, given = self.spec.tools[call.tool], dict[str, Any]()
        found = [self._tool(tool, call.arguments)]
        for slot in self.catalogue.fields(tool):
            if (value := call.arguments.get(slot.name)) is not None:
                made = list(self._chosen(tool, slot, value, given)) or self._typed(tool, slot, value)
                usual = self._usual(slot, given)
                found += [replace(each, usual=usual, is_computed=bool(slot.guide.computed)) for each in made]
                given[slot.name] = value
        return [each for each in found if each.rivals]

    def standing(self, call: Call) -> set[tuple[str, Any]]:
        """The fields and values that the write's record has now, or else the customer's own records."""
        subject = self.catalogue.subject(self.spec.tools[call.tool])
        if subject and (key := call.arguments.get(subject.name)):
            records = [self.records.opened(collection_of(subject) or "", key)]
        else:
            records = [*self.records.at_hand()]
        return set(_fields([each.value for each in records if each]))

    def _tool(self, tool: Tool, arguments: Arguments) -> Decision:
        def label(each: Tool) -> str:
            return f"{each.name}: {self.title(each.name)}"

        def option(each: Tool) -> Option:
            subject, its = self.catalogue.subject(tool), self.catalogue.subject(each)
            same = subject and its and its.type == subject.type and subject.name in arguments
            given = {its.name: arguments[subject.name]} if subject and its and same else {}
            return Option(each.name, label(each), self._refusal(each, given))

        rivals = [option(each) for each in self.catalogue.changes if each is not tool]
        return Decision("tool", (), Option(tool.name, label(tool)), rivals)

    def _chosen(self, tool: Tool, slot: Slot, value: Any, given: Arguments) -> Iterator[Decision]:
        """Nothing, unless the value is among options that can be listed from the call's other inputs."""
        wanted, name = t.required(slot.type), slot.name
        if (pairing := slot.guide.pairing) and isinstance(wanted, t.ListOf):
            source = tool.fields[pairing.source]
            partners = self._offered(tool, source, t.required(source.type), given).options
            for place, (old, new) in enumerate(zip(given.get(source.name, ()), value, strict=False)):
                scope = {**given, pairing.name: old}
                options = self._offered(tool, slot, t.required(wanted.item), scope).options
                if chosen := _holding(options, new):
                    rivals = self._rivals(tool, name, options, [new], {**given, source.name: [old]}, True)
                    partner = _holding(partners, old) or NOTHING
                    yield Decision("option", (name, place), chosen, rivals, partner=partner.label)
            return
        options, _, several = self._offered(tool, slot, wanted, given)
        values = value if several else [value]
        members = [option for each in values if (option := _holding(options, each))]
        if len(members) < len(values):
            return
        rivals = self._rivals(tool, name, options, values, given, several)
        if not several:
            kind: Kind = "record" if slot is self.catalogue.subject(tool) else "option"
            chosen, *rivals = (self._worded(name, each) for each in [*members, *rivals])
            yield Decision(kind, (name,), chosen, rivals)
            return
        for place, member in enumerate(members):
            others = [each for each in members if each is not member]
            yield Decision("member", (name, place), member, rivals + [NOTHING] * bool(others), others)
        yield Decision("omission", (name,), NOTHING, rivals, members)

    def _typed(self, tool: Tool, slot: Slot, value: Any) -> list[Decision]:
        """Each text or number in the value, against what look-ups have shown under the same name."""
        kinds = {name: kind for name, _, kind in typed_leaves(tool, {slot.name: value})}
        found = []
        for path, leaf in leaves(value, (slot.name,)):
            name, held = name_of(path), [each for _, each in leaves(value)]
            if 0 < len(str(leaf)) <= _LONGEST_VALUE and leaf not in self.gate.variables.values():
                kind = kinds.get(name)
                seen = [each for field, each in self._seen if field == name and each not in held]
                values = kind.values if isinstance(kind, t.Choice) else seen[-_MOST_RIVALS:]
                chosen, *rivals = (
                    self._worded(name, Option(each, str(each))) for each in dict.fromkeys([leaf, *values])
                )
                shown = any(each == leaf for _, each in self._seen)
                found.append(Decision("typed", path, chosen, [*rivals, NOTHING], is_looked_up=shown))
        return found

    def _offered(self, tool: Tool, slot: Slot, wanted: t.Type, given: Arguments) -> Offering:
        with suppress(screening.Undecided, *FAULTS):
            return self.options.offered(tool, slot, wanted, given)
        return Offering([], closed=False)

    def _rivals(
        self,
        tool: Tool,
        name: str,
        options: Sequence[Option],
        taken: Sequence[Any],
        given: Arguments,
        in_list: bool,
    ) -> list[Option]:
        return [
            replace(
                each, refusal=self._refusal(tool, {**given, name: [each.value] if in_list else each.value})
            )
            for each in options
            if each.value not in taken
        ]

    def _refusal(self, tool: Tool, given: Arguments) -> str:
        denial = screening.denial(tool, given, self.options.reading)
        return denial.rule.name if denial else ""

    def _usual(self, slot: Slot, given: Arguments) -> Any:
        with suppress(screening.Undecided, *FAULTS):
            return self.options.evaluate(slot.guide.usual, given) if slot.guide.usual else slot.default
        return None

    def _worded(self, name: str, option: Option) -> Option:
        """A yes or a no means nothing without the name of what it answers."""
        if not is_yes_or_no(option):
            return option
        answer = self.book.say("yes" if option.value in (True, "yes") else "no")
        return replace(option, label=f"{self.describer.name(name)}: {answer}")

    @cached_property
    def _seen(self) -> list[tuple[str, Any]]:
        results = [event.result for event in self.gate.trace.events if isinstance(event, ToolResult)]
        return list(dict.fromkeys(_fields(results)))


def is_yes_or_no(option: Option) -> bool:
    return isinstance(option.value, bool) or option.value in ("yes", "no")


def _holding(options: Sequence[Option], value: Any) -> Option | None:
    return next((each for each in options if each.value == value), None)


def _fields(records: list[Any]) -> Iterator[tuple[str, Any]]:
    return ((name_of(("", *path)), leaf) for path, leaf in leaves(records))
