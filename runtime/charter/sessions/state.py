"""Where a conversation stands, worked out from its trace alone, so that it can resume from one."""

from collections.abc import Sequence

from charter.services.secrets import Secrets
from charter.sessions.conversation import Conversation
from charter.sessions.masking import Masker
from charter.stores.protocol import Sources
from charter.stores.watching import watched
from charter.trace import Trace
from charter.trace.events import (
    Answer,
    End,
    Event,
    Pause,
    Question,
    Repeat,
    Resume,
    Sending,
    Sent,
    StaffAction,
    ToolCall,
    ToolResult,
    UserMessage,
)
from charter_dsl import Spec
from charter_dsl.values import Value


class State:
    def __init__(self, spec: Spec, trace: Trace, secrets: Secrets | None = None) -> None:
        self.trace = trace
        self._secrets = secrets
        self.masker = Masker(spec, trace.events)
        self.conversation = Conversation(spec, trace.events)
        self.variables = {
            name: trace.verified.get(name, slot.default) for name, slot in spec.variables.items()
        }
        self.question: Question | None = None
        self.asked_at = 0
        """The index of the latest question among the events."""
        self.asked_again = False
        """Whether the question before it was about the same calls."""
        self.repeat: Repeat | None = None
        """The first that has come since it was asked."""
        self.last_said: str | None = None
        self.open_calls: dict[str, ToolCall] = {}
        self.calls_made = 0
        self.paused: Pause | None = None
        self.sending: Sending | None = None
        self.ended: End | None = None
        self._agreed: Question | None = None
        self._asked_about: list[str] = []
        self._yeses: dict[tuple[str | None, str], set[str]] = {}
        """By their words and a tool, the questions that yeses have answered."""
        for index, event in enumerate(trace.events):
            self._follow(event, index)

    def append(self, event: Event) -> None:
        self.trace.events.append(event)
        self._follow(event, len(self.trace.events) - 1)

    def watching(self, data: Sources) -> Sources:
        """What is read through these is stored with the conversation's next step."""

        def hide(value: Value) -> Value:
            return self.masker.hide(self._secrets.hide(value) if self._secrets else value, data)

        return watched(data, self.trace.reads, hide)

    def agreed_to(self, calls: Sequence[ToolCall]) -> Question | None:
        """The question to which the customer said yes, if it was about exactly these calls."""
        ids = [call.id for call in calls]
        return self._agreed if self._agreed and list(self._agreed.call_ids) == ids else None

    def has_agreed_to_other_terms(self, text: str) -> bool:
        """Whether these words have already said yes to another question about a tool that is now waiting."""
        asked = self.question
        return asked is not None and any(
            self._yeses.get((text, tool), set()) - {asked.text} for tool in self._tools_in(asked)
        )

    def _tools_in(self, question: Question) -> list[str]:
        return [self.open_calls[id].tool for id in question.call_ids if id in self.open_calls]

    def _follow(self, event: Event, index: int) -> None:
        match event:
            case ToolCall():
                self.open_calls[event.id] = event
                self.calls_made += 1
            case ToolResult():
                self.open_calls.pop(event.id, None)
                if event.variables:
                    given = self._secrets.reveal(event.variables) if self._secrets else event.variables
                    self.variables = {**self.variables, **given}
            case Question():
                self.question, self.asked_at, self.repeat = event, index, None
                self.asked_again = self._asked_about == list(event.call_ids)
                self._asked_about = [] if event.passcode else list(event.call_ids)
            case UserMessage():
                self.last_said = event.text
            case Repeat():
                self.repeat = self.repeat or event
            case Answer():
                is_yes = event.verdict == "assent" and self.question and not self.question.passcode
                self._agreed = self.question if is_yes else None
                self.question = None
                if agreed := self._agreed:
                    for tool in self._tools_in(agreed):
                        self._yeses.setdefault((self.last_said, tool), set()).add(agreed.text)
            case Pause():
                self.paused = event
            case Resume():
                self.paused = None
            case Sending():
                self.sending = event
            case Sent():
                self.sending = None
            case End():
                self.ended, self.paused = event, None
            case StaffAction(action="hand_back"):
                self.ended = self.paused = None
