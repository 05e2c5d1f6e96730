"""What the checks look up in a trace."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from charter.agent.checks import english
from charter.sessions.conversation import Conversation
from charter.trace import Trace
from charter.trace.events import Correction, Event, UserMessage
from charter.trace.index import customer_messages
from charter.wording import languages_of
from charter.wording.detection import detect
from charter.wording.pack import base_code
from charter_dsl import Spec
from charter_dsl.values import Value


class ConversationSoFar(Protocol):
    """A conversation so far: a gate, or the beginning of a recording."""

    @property
    def spec(self) -> Spec: ...
    @property
    def trace(self) -> Trace: ...
    @property
    def conversation(self) -> Conversation: ...
    @property
    def variables(self) -> Mapping[str, Value]: ...


class CustomerWords:
    """The case-folded words of all the customer's messages."""

    def __init__(self) -> None:
        self.said: set[str] = set()
        self.requested: dict[str, None] = {}
        """In order, those that stand where the verb of an English request would."""

    def follow(self, event: Event) -> None:
        if isinstance(event, UserMessage):
            text = event.text.casefold()
            self.said.update(re.findall(r"\w+", text))
            self.requested |= dict.fromkeys(english.REQUEST.findall(text))


def customer_words(events: Sequence[Event]) -> str:
    return "\n".join(customer_messages(events)).casefold()


def corrections(events: Sequence[Event], kind: str) -> list[Correction]:
    return [event for event in events if isinstance(event, Correction) and event.kind == kind]


def is_in_english(scene: ConversationSoFar) -> bool:
    """Whether the customer has shown that they write English. A check that reads it acts only then."""
    return base_code(scene.conversation.detected_language or "") == "en"


def is_english(scene: ConversationSoFar, words: str) -> bool:
    """Whether these words alone show it, as they must before a check acts on what they do not say."""
    return base_code(detect(words, languages_of(scene.spec).values(), None) or "") == "en"
