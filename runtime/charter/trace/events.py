"""The typed events of a conversation. Their fields are JSON values and are the stored format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict

Status = Literal["done", "needs_confirmation", "declined", "denied", "invalid", "failed"]

OUTCOME_UNKNOWN = "outcome_unknown"
"""The reason of the End after a write that a service may or may not have made."""

PARTLY_DONE = "partly_done"
"""The reason of the End after a call of which some requests were made, and the rest were not."""

NEEDS_A_PERSON = ("handoff", "escalated", "outcome_unknown", "not_undone", "partly_done")
"""The reasons for an End that leave something for a member of staff to do."""


class Edit(TypedDict):
    """One altered place in the data. A new place has no `before`; a removed one has no `after`."""

    path: list[str]
    before: NotRequired[Any]
    after: NotRequired[Any]


@dataclass(kw_only=True, slots=True)
class Event:
    at: str = ""
    """The session's clock when the event was recorded; empty in recordings that have none."""


@dataclass(slots=True)
class UserMessage(Event):
    text: str


@dataclass(slots=True)
class AgentMessage(Event):
    text: str


@dataclass(slots=True)
class StaffMessage(Event):
    """An operator's words to the customer, while the conversation is paused or the agent's part has ended."""

    text: str
    by: str = ""
    """Their name, if they have one."""


@dataclass(slots=True)
class StaffAction(Event):
    """An operator's act. What it led to follows it. After `hand_back`, no earlier End or Pause stands."""

    action: Literal["take_over", "hand_back", "confirm", "discard", "settle", "close", "reopen"]
    by: str = ""


@dataclass(slots=True)
class Rating(Event):
    """The customer's thumbs up or down for the conversation. It replaces any earlier one."""

    helpful: bool


@dataclass(slots=True)
class ToolCall(Event):
    """A proposed call. Exactly one ToolResult with its id follows, unless its question is still open."""

    id: str
    tool: str
    arguments: Any
    by: str | None = None
    """The operator who made it, whose name may be empty. None for a call of the agent's."""

    @property
    def by_staff(self) -> bool:
        return self.by is not None


@dataclass(slots=True)
class Question(Event):
    """The runtime asked the customer to confirm these calls, which would make these edits."""

    call_ids: Sequence[str]
    text: str
    edits: Sequence[Edit]
    generated_ids: Sequence[str] = ()
    real_time: str = ""
    """When it was asked, so that it lapses even if the session's clock is fixed."""
    requests: Sequence[Any] = field(default_factory=list)
    """What they would send to a service."""
    passcode: str = ""
    """Its name, where the customer is asked for a one-time code and not for a yes."""


@dataclass(slots=True)
class Preview(Event):
    """What an operator's calls would do. It is put to them, as a Question is to the customer."""

    call_ids: Sequence[str]
    text: str
    edits: Sequence[Edit]
    generated_ids: Sequence[str] = ()
    requests: Sequence[Any] = field(default_factory=list)


@dataclass(slots=True)
class Guess(Event):
    """What came of the code in the customer's message, which is recorded without it."""

    passcode: str
    subject: Any
    """Whose code it is."""
    outcome: Literal["right", "wrong", "expired", "unread"]
    """It is `unread` where no more guesses were allowed."""
    real_time: str = ""


@dataclass(slots=True)
class Notice(Event):
    """The runtime tells the customer how an approval stands, or what staff have done."""

    text: str


@dataclass(slots=True)
class Outage(Event):
    """The runtime tells the customer that the model is away. The agent's turn is still to be finished."""

    text: str


@dataclass(slots=True)
class Answer(Event):
    """How the open question was closed. A second one takes back a yes whose calls wait for an operator."""

    verdict: Literal["assent", "refusal", "other", "lapsed"]


@dataclass(slots=True)
class Repeat(Event):
    """A yes that may be a second delivery of the last message. It answers nothing."""

    text: str
    real_time: str


@dataclass(slots=True)
class ToolResult(Event):
    id: str
    tool: str
    status: Status
    result: Any = None
    rule: str | None = None
    message: str = ""
    edits: Sequence[Edit] = ()
    variables: Mapping[str, Any] = field(default_factory=dict)
    """The session variables that the call set."""
    violations: Sequence[str] = ()
    """Rules and invariants that would have denied the call, where the gate only observes."""
    fault: str | None = None
    """What could not be evaluated, and where in the spec. For the author; never shown to a model."""
    requests: Sequence[Any] = field(default_factory=list)
    """What the call sent to a service, or would have sent in a live conversation."""
    told: str = ""
    """The spec's words for the customer: the tool's `done` text, or why its body refused."""
    condition: str | None = None
    """The `require` that failed: its place in the spec, and its text. Like `fault`, for the author."""


@dataclass(slots=True)
class Sending(Event):
    """A write is about to go to a service. Exactly one Sent follows, before anything else."""

    call_ids: Sequence[str]
    request: Any
    key: str
    """The idempotency key that it carries."""
    deadline: str
    """The real time after which its sender is taken to have died."""
    edits: Sequence[Edit]
    """Made to the store's own data, with this event."""
    following: Sequence[Any] = field(default_factory=list)
    """The call's requests that are still to go after this one."""
    told: str = ""
    """The spec's words for the customer about those that have been made before it."""


@dataclass(slots=True)
class Sent(Event):
    outcome: Literal["done", "refused", "unknown"]


@dataclass(slots=True)
class Settled(Event):
    """What became of a write whose outcome was unknown."""

    key: str
    made: bool
    by: Literal["person", "service"]
    undone: bool = False
    """Whether the edits that went with it to the store's own data were taken back."""


@dataclass(slots=True)
class AgendaItem(Event):
    """One thing that the customer wants, as it now stands. It replaces the last event with its `id`."""

    id: int
    tool: str
    status: Literal["open", "done", "refused", "withdrawn"] = "open"
    words: Sequence[str] = ()
    """What the customer said about it, oldest first."""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    sources: Mapping[str, Any] = field(default_factory=dict)
    """By input, the customer's words that gave it; empty where the runtime supplied it."""


@dataclass(slots=True)
class Prompt(Event):
    """What the agent's next message asks for, with the numbered options that it shows."""

    item: int | None
    """The agenda item that it is about, if any."""
    subject: str
    values: Sequence[Any] = ()
    labels: Sequence[str] = ()
    several: bool = False


@dataclass(slots=True)
class Screened(Event):
    """A rule denied an agenda item on the inputs known so far, so that no call was made."""

    item: int
    tool: str
    inputs: Mapping[str, Any]
    rule: str


@dataclass(slots=True)
class ModelCall(Event):
    role: str
    model: str
    seconds: float
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None


@dataclass(slots=True)
class Correction(Event):
    """A model's output was repaired or sent back before it reached the gate or the customer."""

    kind: str
    output: str
    feedback: str = ""


@dataclass(slots=True)
class Advice(Event):
    """Text that a mitigation module or the auditor added to the model's context."""

    source: str
    text: str


@dataclass(slots=True)
class Alarm(Event):
    """The auditor's finding about the event at index `step`, and what was done about it."""

    step: int
    agent: str
    reason: str
    source: str
    action: str
    inputs: Sequence[str] = ()
    """The inputs of the write that are in doubt, where the auditor can tell."""


@dataclass(slots=True)
class Pause(Event):
    """The conversation waits for an operator, with any calls that are held and the edits they would make."""

    reason: str
    call_ids: Sequence[str] = ()
    edits: Sequence[Edit] = ()
    role: str = ""
    """Who alone can decide, where a `rule` holds the calls for approval."""
    rule: str = ""
    question: str = ""
    """What the customer agreed to. With the edits and the fields below, it is what an approval covers."""
    requests: Sequence[Any] = field(default_factory=list)
    generated_ids: Sequence[str] = ()


@dataclass(slots=True)
class Resume(Event):
    """The operator's decision. It also follows a customer's no to calls that waited for approval."""

    approved: bool
    by: str = ""
    """Their name, if they have one."""


@dataclass(slots=True)
class End(Event):
    """The agent's part is over, unless staff hand it back: `handoff`, `step_limit` and so on."""

    reason: str
    detail: str = ""
