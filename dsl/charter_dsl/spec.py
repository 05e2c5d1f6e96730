"""A compiled spec: plain records and the functions made from its text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from charter_dsl import types as t
from charter_dsl.checker.reads import Reads
from charter_dsl.context import Context, Writing, Written
from charter_dsl.diagnostics import Diagnostic, Source, Span
from charter_dsl.display import Locale
from charter_dsl.indexes import Index, Serial
from charter_dsl.languages import LanguageLines
from charter_dsl.masks import Mask
from charter_dsl.patterns import Form
from charter_dsl.safeguards import Allowance, Need, Passcode
from charter_dsl.services import Service
from charter_dsl.stored import Changes, SheetLines
from charter_dsl.values import Value

Arguments = Mapping[str, Value]


@dataclass(frozen=True, eq=False)
class Condition:
    """One `require` line."""

    owner: str
    span: Span
    text: str


class Refusal(NamedTuple):
    condition: Condition
    detail: str
    """The `otherwise` text, or nothing."""


class Finish(NamedTuple):
    result: Value
    question: Callable[[], str] | None
    """Renders the tool's `confirm` text in the customer's language; None if it has no such line."""
    report: Callable[[], str] | None
    """Renders its `done` text likewise."""


Check = Callable[[Context, Arguments], Refusal | None]

Probe = Callable[[Condition, bool], None]
"""Told each time a condition holds or fails."""


class Options(NamedTuple):
    listed: Callable[[Context, Arguments], list[tuple[Value, str]]]
    """Each value with its label."""
    closed: bool
    """Whether they are the only values, rather than suggestions."""
    several: bool
    """Whether the input is a list of these values, rather than one of them."""


class Pairing(NamedTuple):
    name: str
    """Under this name, the input's other lines are given the item that they are about."""
    source: str


@dataclass(frozen=True)
class Guide:
    """How guided mode gets an input. Each function takes the inputs and details in `needs`."""

    needs: frozenset[str] = frozenset()
    options: Options | None = None
    pairing: Pairing | None = None
    question: Callable[[Context, Arguments], str] | None = None
    when: Callable[[Context, Arguments], bool] | None = None
    usual: Callable[[Context, Arguments], Value] | None = None
    computed: Callable[[Context, Arguments], Value] | None = None


@dataclass(frozen=True)
class Slot:
    """An input, a detail, a `data` declaration or a session variable."""

    name: str
    type: t.Type
    span: Span
    description: str = ""
    has_default: bool = False
    default: Value = None
    guide: Guide = Guide()
    unmasked: Mask | None = None
    """The kind of masked value that this input is given as it is."""

    @property
    def required(self) -> bool:
        return not self.has_default and not isinstance(self.type, t.Optional)


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    sentence: str
    span: Span
    tools: Sequence[str]
    instead: str | None
    conditions: Sequence[Condition]
    reads: Reads
    check: Check
    check_ownership: Check | None
    """The rule's ownership conditions alone, if it has any."""
    ownership_detail: Callable[[Context, Arguments], str] | None
    """What to add to the sentence when they fail: the same for an unknown id as for someone else's."""
    refusal: Callable[[Context, Arguments], str] | None
    """Renders what the customer is told when it denies a call."""
    needs: Callable[[Context, Arguments], list[Need]] | None = None
    """What a call that passes `check` has to wait for."""
    limits: Sequence[Allowance] = ()


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    span: Span
    inputs: Mapping[str, Slot]
    fields: Mapping[str, Slot]
    """The inputs and the details, as they are written."""
    amounts: t.Record
    """Says which numbers among the inputs are stored or sent as money, and so are shown rounded."""
    offer: str | None
    """How the tool is put to customers; None if they cannot ask for it."""
    result: t.Type
    rules: Sequence[Rule]
    conditions: Sequence[Condition]
    reads: Reads
    writes: bool
    """Whether it can change data, or send a request that does."""
    sets: frozenset[str]
    """The session variables that it sets."""
    hands_off: bool
    needs_assent: bool
    has_question: bool
    """Whether the spec words its confirmation question."""
    run: Callable[[Writing, Arguments], Finish | Refusal]


class Dependency(NamedTuple):
    """An invariant reads the entries of `source` whose `by` equals the `field` of a record of `holder`."""

    source: str
    """A collection, or a session variable, which is then its only entry."""
    by: Index
    holder: str
    field: Index
    through: "Dependency | None"
    """How that record was found; None if it is the one under check."""
    matches_none: bool

    @property
    def chain(self) -> list["Dependency"]:
        """The steps from here back to the record under check."""
        return [self, *(self.through.chain if self.through else ())]


@dataclass(frozen=True, eq=False)
class Invariant:
    name: str
    sentence: str
    span: Span
    conditions: Sequence[Condition]
    each: str | None
    uses_before: bool
    guards_removal: bool
    """Whether it has to be checked for a record that is removed."""
    variables: frozenset[str]
    """The session variables that it reads."""
    fields: frozenset[str]
    """The names of the fields that it reads."""
    dependencies: Sequence[Dependency]
    """With `each`, how the records that read a changed entry are found."""
    unbounded: frozenset[str]
    """The collections and session variables for a change in which every record has to be checked."""
    check: Callable[[Written, str | None], Refusal | None]
    """Takes the key of the record to check, for an invariant with `each`."""

    @cached_property
    def sources(self) -> frozenset[str]:
        """With `each`, all the collections and session variables whose changes it is checked for."""
        return self.unbounded | {self.each or "", *(each.source for each in self.dependencies)}


@dataclass(frozen=True)
class Step:
    """One line of an example."""

    span: Span


@dataclass(frozen=True)
class SetClock(Step):
    now: str


@dataclass(frozen=True)
class Verify(Step):
    identity: Callable[[Context, Arguments], Arguments]


@dataclass(frozen=True)
class Given(Step):
    run: Callable[[Writing, Arguments], object]


@dataclass(frozen=True)
class Say(Step):
    text: str


@dataclass(frozen=True)
class Propose(Step):
    calls: Callable[[Context, Arguments], list[tuple[str, Arguments]]]


@dataclass(frozen=True)
class ExpectOutcome(Step):
    status: str
    rule: str | None
    waits_for: str | None = None
    """A role or a passcode, where it is not the customer's yes."""


@dataclass(frozen=True)
class Decide(Step):
    approved: bool
    role: str


@dataclass(frozen=True)
class EnterPasscode(Step):
    wrong: bool


@dataclass(frozen=True)
class Expect(Step):
    holds: Callable[[Context, Arguments], bool]
    found: Callable[[Context, Arguments], str] | None
    """For a comparison, describes its left side."""
    reads_result: bool


@dataclass(frozen=True)
class Example:
    title: str
    span: Span
    steps: Sequence[Step]


@dataclass(frozen=True, eq=False)
class Spec:
    source: Source
    name: str
    description: str
    locale: Locale
    now: str | None
    data: Mapping[str, Slot]
    indexes: frozenset[tuple[str, Index | Serial]]
    """The indexes that its calls use, each with its collection. A store builds them in advance."""
    references: Mapping[str, Sequence[tuple[str, Index]]]
    """For each map, the collections that hold a `key of` it, with an index on the place that does."""
    sheets: Mapping[str, SheetLines]
    changes: Changes
    variables: Mapping[str, Slot]
    tools: Mapping[str, Tool]
    rules: Sequence[Rule]
    invariants: Sequence[Invariant]
    services: Mapping[str, Service]
    passcodes: Mapping[str, Passcode]
    roles: Sequence[str]
    """The roles whose approval a rule can need."""
    masks: Mapping[str, Mask]
    patterns: Sequence[Form]
    """The patterns of all its `text like` types."""
    guidance: Sequence[str]
    help: str | None
    """The folder or file of the help centre, from the spec's own folder."""
    phrases: Mapping[str, Sequence[str]]
    """The lists of the `confirmations` block, by their keyword."""
    languages: Mapping[str, LanguageLines]
    """By code. The first is the spec's own."""
    lapse: timedelta
    examples: Sequence[Example]
    warnings: Sequence[Diagnostic]
    describe_fault: Callable[[BaseException], str]
    """Says where in the spec a caught fault arose, and why."""

    def translate(self, text: str, code: str) -> str:
        """A plain text of the spec in that language, or as it is if the spec does not translate it."""
        return self.languages[code].translate(text) if code in self.languages else text

    @cached_property
    def has_translations(self) -> bool:
        return any(each.translations for each in self.languages.values())

    @cached_property
    def policy_text(self) -> str:
        """The rules and the guidance, as a model's prompt gives them."""
        return "\n".join(f"- {line}" for line in [*(rule.sentence for rule in self.rules), *self.guidance])

    @cached_property
    def remote(self) -> frozenset[str]:
        """The collections that a service keeps."""
        return frozenset(name for service in self.services.values() for name in service.data)
