"""A request as a form: which of its inputs are known, and which comes next. Its methods may block."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from charter.guided import screening
from charter.guided.agenda import TO_ASK
from charter.guided.catalogue import Catalogue, collection_of, is_owned
from charter.guided.options import Offering, Option, OptionFinder
from charter.guided.records import Records
from charter.guided.values import missing_fields
from charter.trace.events import AgendaItem, Screened
from charter_dsl import types as t
from charter_dsl.spec import Arguments, Slot, Tool
from charter_dsl.values import FAULTS, Value


@dataclass(frozen=True)
class Blank:
    """One thing to be had from the customer: an input, or one item of a paired input."""

    slot: Slot
    type: t.Type
    given: Arguments
    """The inputs before it."""
    value: Value = None
    """What it holds so far."""
    position: int | None = None
    options: Sequence[Option] = ()
    closed: bool = False
    several: bool = False
    question: str = ""
    partners: Sequence[str] = ()
    """For a paired input, the labels of the items that it is paired with."""

    @property
    def name(self) -> str:
        return self.slot.name

    @property
    def allowed(self) -> list[Option]:
        return [option for option in self.options if not option.refusal]

    @property
    def is_filled(self) -> bool:
        return self.value is not None and not missing_fields(self.value, self.type)

    @property
    def is_typed_first(self) -> bool:
        """A record that is typed out whole is meant as typed, whichever option it resembles."""
        return not self.closed and not self.several and t.is_container(self.type)

    @property
    def can_be_assumed(self) -> bool:
        guide = self.slot.guide
        return bool(guide.usual) or not (self.slot.required or guide.when)


class RequestDenied(Exception):
    """The rules deny the request as it stands. Its text is for the customer."""

    def __init__(self, reason: str, inputs: frozenset[str], screened: Screened | None = None) -> None:
        super().__init__(reason)
        self.screened = screened
        self.inputs = inputs
        """The inputs that the denial depends on."""


class Form:
    def __init__(
        self, item: AgendaItem, tool: Tool, catalogue: Catalogue, records: Records, options: OptionFinder
    ) -> None:
        self._item = item
        self._tool = tool
        self._catalogue = catalogue
        self._records = records
        self._options = options
        self._given: dict[str, Value] = {}

    def next_blank(self) -> Blank | Arguments:
        """The first thing that is missing, or else the call's arguments. Raises RequestDenied."""
        for blank in self._blanks():
            if not blank.is_filled and not self._is_assumed(blank):
                self._screen(blank)
                return self._completed(blank)
        return {name: self._given[name] for name in self._tool.inputs if self._given[name] is not None}

    def answered(self) -> list[Blank]:
        """What is settled so far, and could be changed."""
        settled: list[Blank] = []
        with suppress(RequestDenied, *FAULTS):
            for blank in self._blanks():
                if not blank.is_filled and not self._is_assumed(blank):
                    break
                settled.append(self._completed(blank))
        return settled

    def _is_assumed(self, blank: Blank) -> bool:
        left_out = self._item.inputs.get(blank.name, "") is None
        return left_out or (blank.can_be_assumed and self._item.sources.get(blank.name, TO_ASK) is not TO_ASK)

    def _blanks(self) -> Iterator[Blank]:
        """Each is taken as settled when the next is asked for."""
        given = self._given = {}
        for slot in self._catalogue.fields(self._tool):
            guide, name, value = slot.guide, slot.name, self._item.inputs.get(slot.name)
            wanted = t.required(slot.type)
            if guide.computed:
                value = self._options.evaluate(guide.computed, given)
            elif guide.when and not self._options.evaluate(guide.when, given):
                value = slot.default
            elif (
                is_owned(self._tool, name)
                and not guide.options
                and (own := self._records.own_key(collection_of(slot)))
            ):
                value = own
            elif guide.pairing and isinstance(wanted, t.ListOf):
                partners, items = given[guide.pairing.source] or [], value or []
                value = [items[place] if place < len(items) else None for place in range(len(partners))]
                for place, partner in enumerate(partners):
                    scope = {**given, guide.pairing.name: partner}
                    yield self._current(Blank(slot, t.required(wanted.item), scope, value[place], place))
            else:
                yield (blank := self._current(Blank(slot, wanted, dict(given), value)))
                if not blank.is_filled:
                    value = self._options.evaluate(guide.usual, given) if guide.usual else slot.default
            given[name] = value
            if screening.owns(self._tool, given, self._options.reading) is False:
                self._refuse(screening.denial(self._tool, given, self._options.reading))

    def _current(self, blank: Blank) -> Blank:
        """A choice lapses when an earlier answer changes, and it is no longer among the options."""
        lines = blank.slot.guide.options
        if blank.value is None or not (lines and lines.closed and blank.slot.guide.needs):
            return blank
        offered = [value for value, _ in self._options.evaluate(lines.listed, blank.given)]
        chosen = blank.value if lines.several else [blank.value]
        return blank if all(each in offered for each in chosen) else replace(blank, value=None)

    def _screen(self, blank: Blank) -> None:
        """Refuse as soon as the rules do, but tell nothing of a record that may be someone else's."""
        vouched = self._options.is_vouched_for(self._tool, self._given)
        if vouched or blank.slot.guide.needs:
            self._refuse(
                screening.denial(self._tool, self._given, self._options.reading, in_order=not vouched)
            )

    def _refuse(self, denial: screening.Denial | None) -> None:
        if denial:
            screened = self._screened(denial, self._given)
            raise RequestDenied(self._options.reason(denial, self._given), denial.rule.reads.inputs, screened)

    def _screened(self, denial: screening.Denial, given: Arguments) -> Screened:
        inputs = {name: value for name, value in given.items() if name in self._tool.inputs}
        return Screened(self._item.id, self._tool.name, inputs, denial.rule.name)

    def _completed(self, blank: Blank) -> Blank:
        offering = self._options.offered(self._tool, blank.slot, blank.type, blank.given)
        options = offering.options
        if self._options.is_vouched_for(self._tool, blank.given):
            judged = [self._judged(blank, each, offering) for each in options]
            # A rule on a list as a whole, such as its length, denies each item that is taken alone.
            if not (offering.several and all(each.refusal for each in judged)):
                options = judged
        return replace(
            blank,
            options=options,
            closed=offering.closed,
            several=offering.several,
            question=self._options.text(blank.slot.guide.question, blank.given),
            partners=self._partners(blank),
        )

    def _judged(self, blank: Blank, option: Option, offering: Offering) -> Option:
        given = {**blank.given, blank.name: [option.value] if offering.several else option.value}
        if (pairing := blank.slot.guide.pairing) and blank.position is not None:
            given |= {pairing.source: [given[pairing.name]], blank.name: [given[blank.name]]}
        else:
            self._compute_rest(given)
        is_subject = blank.slot is self._catalogue.subject(self._tool)
        tools = self._catalogue.twins(self._tool) if is_subject else [self._tool]
        denials = [screening.denial(tool, given, self._options.reading) for tool in tools]
        if not (denials[0] and all(denials)):
            return option
        reason = self._options.reason(denials[0], given)
        return replace(option, refusal=reason, screened=self._screened(denials[0], given))

    def _compute_rest(self, given: dict[str, Value]) -> None:
        for slot in self._catalogue.fields(self._tool):
            if slot.guide.computed and slot.name not in given:
                with suppress(screening.Undecided, *FAULTS):
                    given[slot.name] = self._options.evaluate(slot.guide.computed, given)

    def _partners(self, blank: Blank) -> list[str]:
        if not (pairing := blank.slot.guide.pairing):
            return []
        source = self._tool.fields[pairing.source]
        options = self._options.offered(self._tool, source, t.required(source.type), blank.given).options
        return [
            next((option.label for option in options if option.value == value), "")
            for value in blank.given[pairing.source]
        ]


def place_of(name: str, position: object) -> str:
    """How an alarm names one place in a paired list."""
    return f"{name}[{position}]"
