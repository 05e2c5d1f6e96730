"""What the parts of one guided turn share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import ParamSpec, Protocol, TypeVar

from charter.guided.agenda import Agenda
from charter.guided.catalogue import catalogue_of, first_sentence
from charter.guided.describing import Describer
from charter.guided.form import Form
from charter.guided.matching import Matcher
from charter.guided.options import Option, OptionFinder
from charter.guided.reader import MOST_WORDS, Reader
from charter.guided.records import Records
from charter.guided.values import TypedValues
from charter.models.protocol import Completion, Request
from charter.policy import Lessons
from charter.sessions.gate import Gate
from charter.trace.events import AgendaItem, Prompt, Screened, ToolResult
from charter.trace.masks import without_stand_ins
from charter.wording import Mentions, language_for
from charter.wording.phrasebook import phrasebook
from charter_dsl.spec import Arguments, Tool

_P = ParamSpec("_P")
_T = TypeVar("_T")

# What a prompt can be about, besides an input. No input's name has brackets.
CONFIRMATION, IDENTITY, REPAIR, CONFLICT = "(confirmation)", "(identity)", "(repair)", "(conflict)"
OFFERS, ANYTHING_ELSE = "(offers)", "(anything else)"
# The options that are not an input's values.
NONE_OF_THESE, SHOW_MORE, DROP, CARRY_ON = "(none)", "(more)", "(drop)", "(carry on)"


class Host(Protocol):
    """The agent, which passes each step by its hooks."""

    async def complete(self, request: Request) -> Completion: ...

    async def call(self, tool: str, arguments: Arguments) -> ToolResult | None:
        """None if the call now waits for the customer or an operator."""


@dataclass(frozen=True)
class Ask:
    """The end of a turn: a question, and the options that are listed under it."""

    item: AgendaItem | None
    subject: str
    text: str
    options: Sequence[Option] = ()
    several: bool = False

    @property
    def message(self) -> str:
        return "\n".join(
            [self.text, *(f"{number}. {each.label}" for number, each in enumerate(self.options, 1))]
        )

    @property
    def prompt(self) -> Prompt:
        values, labels = [each.value for each in self.options], [each.label for each in self.options]
        return Prompt(self.item.id if self.item else None, self.subject, values, labels, self.several)


class Setting:
    """A domain in the customer's language."""

    def __init__(self, gate: Gate) -> None:
        self.gate, self.spec = gate, gate.spec
        self.catalogue = catalogue_of(gate.spec)
        self.language = language_for(gate.spec, gate.conversation.language)
        self.book = phrasebook(gate.spec, self.language.code)
        self.matcher = Matcher(self.language, self.book, gate.spec.locale.currency)
        self.describer = Describer(gate.spec.locale, self.book)

    def says_something(self, words: str) -> bool:
        """Whether there is more to the words than a yes, a no and courtesies."""
        return bool(self.language.terms(self.book.cue("no").sub(" ", self.book.cue("yes").sub(" ", words))))

    def without_opening_no(self, sentence: str) -> str:
        """The "no" of "No, only the lamp" answers the question, and does not negate the lamp."""
        return re.sub(rf"^(?:\W*{self.book.cue('no').pattern})+\s*[,.!，]", "", sentence, flags=re.IGNORECASE)

    def title(self, tool: str) -> str:
        """A request in the customer's terms: the first sentence of its offer."""
        known = self.spec.tools.get(tool)
        if known is None or known is self.catalogue.handoff:
            return self.book.say("option_person")
        return first_sentence(self.book.translate(known.offer or known.description))


class Scene(Setting):
    def __init__(self, gate: Gate, host: Host, lessons: Lessons) -> None:
        super().__init__(gate)
        self.host = host
        self.asks = lessons.asks
        self.agenda = Agenda(gate.trace)
        wordings = {offer: lessons.wordings.get(name, ()) for offer, name in self.catalogue.by_offer.items()}
        self.reader = Reader(host.complete, gate.spec.description, wordings)
        self.notes: list[str] = []
        """What the customer is to be told before the next question."""
        self.screened: list[Screened] = []
        """The denials that the customer is being told of, which the trace does not have yet."""
        self.questions: list[str] = []
        """The questions that this turn has answered."""
        self.first_option = 0
        """Where a long list goes on, after the customer has asked for more of it."""
        self._data: tuple[Records, OptionFinder] | None = None

    @property
    def records(self) -> Records:
        return self._read()[0]

    @property
    def options(self) -> OptionFinder:
        return self._read()[1]

    def forget_data(self) -> None:
        """After a call, which may have changed the data or who the customer is."""
        self._data = None

    async def run(self, work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Anything that reads records goes through here, since a store or a service may block."""
        return await self.gate.store.run(work, *args, **kwargs)

    def tool(self, item: AgendaItem) -> Tool:
        return self.spec.tools[item.tool]

    def form(self, item: AgendaItem) -> Form:
        return Form(item, self.tool(item), self.catalogue, self.records, self.options)

    def tell(self, name: str, **values: object) -> None:
        if (note := self.book.say(name, **values)) not in self.notes or name == "dropped":
            self.notes.append(note)

    def withdraw(self, item: AgendaItem) -> None:
        item.status = "withdrawn"
        if item.tool in self.spec.tools and self.tool(item).writes:
            self.tell("dropped", request=self.title(item.tool))

    def evidence(self, words: str) -> TypedValues:
        words, today = words[-MOST_WORDS:], date.fromisoformat(self.gate.clock.read().today)
        mentions = Mentions(words, currency=self.spec.locale.currency)
        return TypedValues(words, without_stand_ins(self.spec, words), self.language, today, mentions)

    def _read(self) -> tuple[Records, OptionFinder]:
        if self._data is None:
            records = Records(self.gate, self.catalogue)
            self._data = records, OptionFinder(self.gate, records, self.book)
        return self._data
