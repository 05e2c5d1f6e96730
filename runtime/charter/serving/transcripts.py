"""Which stored conversation an OpenAI-style list of messages goes on with.

That protocol has no conversation ids. A list is matched on what the customer wrote and was last shown.
Nothing in it is believed: the agent and the rules read only the stored trace.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from charter.base import exactjson
from charter.serving.access import digest
from charter.serving.conversation import ServedConversation
from charter.serving.problems import Problem, conflict
from charter.serving.tokens import TOKEN
from charter.serving.views import OutcomeShown, shown
from charter.serving.worker import ServerWorker
from charter.sessions.codes import without_codes
from charter.sessions.masking import is_record_of
from charter.trace import Trace
from charter.trace.events import Answer, Event, Resume, StaffAction, StaffMessage, UserMessage
from charter.trace.masks import masked_as_an_answer

_SAID = "said"
"""The tag that holds the digest of all that the customer has written."""
_MOST_TWINS = 64
_MOST_SEARCHES = 10
_AMBIGUOUS = (
    "a conversation with the very same messages has had this answer, and this may be a repeat of it; "
    "give each conversation its own `user`, or use a conversation's token as the API key"
)
_TOO_LITTLE_HISTORY = (
    "an earlier question in the same words has had this answer, and this may be a repeat of it; "
    "send more of the history, or answer in other words"
)


class _Reply(NamedTuple):
    text: str
    from_staff: bool
    """Written by staff, or set off by them. No request was waiting for it."""


class _Taken(Exception):
    """Another request has gone on with this conversation."""


@dataclass(frozen=True)
class ChatHistory:
    user: str
    said: list[str]
    """The customer's messages. The last is the new one."""
    last_shown: str

    def is_next(self, conversation: ServedConversation) -> bool:
        return self._matches(conversation, self.said[:-1])

    def is_repeat(self, conversation: ServedConversation) -> bool:
        return self._matches(conversation, self.said)

    def follows(self, conversation: ServedConversation) -> bool:
        """Whether it was written in view of the latest reply, however its history was trimmed or edited."""
        in_common, shows = self._fit(conversation, len(_said(conversation)))
        return shows and (in_common > 0 or len(self.said) == 1)

    def repeated(self, conversation: ServedConversation) -> int | None:
        """The place of the customer's message that it repeats, unless it fits better as a new one."""
        said = _said(conversation)
        fits = {
            place: self._fit(conversation, place)
            for place, text in enumerate(said)
            if is_record_of(conversation.gate.spec, text, self.said[-1])
        }
        latest = len(said) - 1
        places = [place for place, (_, shows) in fits.items() if shows or place == latest]
        place = max(reversed(places), key=fits.__getitem__, default=None)
        if place is None or not self.follows(conversation):
            return place
        if self._fit(conversation, len(said)) > fits[place]:
            return None
        if place != latest and conversation.gate.question:
            raise conflict("ambiguous", _TOO_LITTLE_HISTORY)
        return place if place == latest else None

    def reply(self, conversation: ServedConversation, place: int) -> str:
        """The answer to the message at `place`, after anything that came before it and was not shown."""
        trace = conversation.gate.trace
        _, shows = self._fit(conversation, place)
        missed = [
            each.text
            for each in _replies(trace, place)
            if (shows or each.from_staff) and each.text not in self.last_shown
        ]
        return "\n\n".join([*missed, *(each.text for each in _replies(trace, place + 1))])

    def _matches(self, conversation: ServedConversation, said: list[str]) -> bool:
        recorded, is_same = _said(conversation), partial(is_record_of, conversation.gate.spec)
        if len(recorded) != len(said) or not all(map(is_same, recorded, said)):
            return False
        return len(self.said) == 1 or self._fit(conversation, len(self.said) - 1)[1]

    def _fit(self, conversation: ServedConversation, place: int) -> tuple[int, bool]:
        """If the new message were at `place`: how many before it agree, and whether the last reply does."""
        pairs = zip(reversed(self.said[:-1]), reversed(_said(conversation)[:place]), strict=False)
        agreeing = (is_record_of(conversation.gate.spec, recorded, typed) for typed, recorded in pairs)
        in_common = sum(takewhile(bool, agreeing))
        replies = _replies(conversation.gate.trace, place)
        if agents := [each.text for each in replies if not each.from_staff]:
            return in_common, agents[0] in self.last_shown
        # With no reply yet, it is another customer's; with none to come, staff have it.
        return in_common, bool(place and self.last_shown) and conversation.status != "working"


async def go_on_in(conversation: ServedConversation, transcript: ChatHistory) -> int:
    """Take the transcript's turn in the conversation of a token. Returns the place of its message there."""
    place = 0

    async def opening() -> None:
        nonlocal place
        if (repeated := transcript.repeated(conversation)) is None:
            await _hear(transcript, conversation)
        place = len(_said(conversation)) - 1 if repeated is None else repeated

    conversation.admit(transcript.said[-1])
    await conversation.take(opening)
    return place


async def go_on(worker: ServerWorker, transcript: ChatHistory) -> ServedConversation:
    """Take the transcript's turn in the conversation that it matches, or in a new one."""
    begun = (await worker.begin())[0] if len(transcript.said) == 1 else None
    # Twins can take each other's conversations during a search, so it is believed once it repeats itself.
    earlier = None
    for _search in range(_MOST_SEARCHES):
        candidates = [begun] if begun else await _lookalikes(worker, transcript)
        for conversation in candidates:
            await conversation.catch_up()
        if (found := [(each.id, len(each.events)) for each in candidates]) == earlier:
            break
        earlier = found
        for conversation in filter(transcript.is_next, candidates):
            if conversation.gate.question and any(map(transcript.is_repeat, candidates)):
                raise conflict("ambiguous", _AMBIGUOUS)
            with suppress(_Taken):
                await _take(worker, transcript, conversation)
                return conversation
    for conversation in filter(transcript.is_repeat, candidates):
        # The first request's worker may have died before it could index the conversation, or reply.
        await conversation.take(partial(_index, worker, transcript, conversation))
        return conversation
    raise Problem(
        404,
        "not_found",
        "no conversation has these messages; send them all, unedited, or start again with a single message",
    )


async def _lookalikes(worker: ServerWorker, transcript: ChatHistory) -> list[ServedConversation]:
    # In this order, a conversation that moves on between the two searches is still found.
    keys = [_key(worker, transcript.user, said) for said in (transcript.said[:-1], transcript.said)]
    found = [
        await worker.store.run(worker.store.conversations.tagged, _SAID, key, _MOST_TWINS) for key in keys
    ]
    return [await worker.find(id, tag=TOKEN) for id in dict.fromkeys(id for each in found for id in each)]


async def _take(worker: ServerWorker, transcript: ChatHistory, conversation: ServedConversation) -> None:
    async def opening() -> None:
        if not transcript.is_next(conversation):
            raise _Taken
        await _hear(transcript, conversation)
        await _index(worker, transcript, conversation)

    conversation.admit(transcript.said[-1])
    await conversation.take(opening)


async def _hear(transcript: ChatHistory, conversation: ServedConversation) -> None:
    gate = conversation.gate
    if gate.question and not (
        transcript.follows(conversation) and transcript.last_shown.endswith(gate.question.text.strip())
    ):
        await gate.say("")  # It lapses: the customer cannot be answering what they were not shown.
    await conversation.hear(transcript.said[-1], len(conversation.events))


async def _index(worker: ServerWorker, transcript: ChatHistory, conversation: ServedConversation) -> None:
    key = _key(worker, transcript.user, _said(conversation))
    await worker.store.run(worker.store.conversations.tag, conversation.id, _SAID, key)


def _key(worker: ServerWorker, user: str, said: list[str]) -> str:
    # The client's history still has the values and the codes that the trace left out.
    said = masked_as_an_answer(worker.domain.spec, said)
    if worker.domain.spec.passcodes:
        said = [without_codes(text) for text in said]
    return digest(exactjson.dumps([user, said]))


def _said(conversation: ServedConversation) -> list[str]:
    return conversation.gate.trace.index.customer_messages


def _replies(trace: Trace, heard: int) -> list[_Reply]:
    """What was said to the customer after so many of their messages, and before the next."""
    messages = trace.index.places(UserMessage)
    start = messages[heard - 1] + 1 if heard else 0
    end = messages[heard] if heard < len(messages) else len(trace.events)
    staff_from = start + _before_staff(trace.events[start:end])
    return [
        _Reply(item.text.strip(), item.id >= staff_from)
        for item in shown(trace, start, end)
        if not isinstance(item, OutcomeShown)
    ]


def _before_staff(events: Sequence[Event]) -> int:
    """How many of one turn's events come before an operator's first act."""
    refused = False
    for place, event in enumerate(events):
        refused |= isinstance(event, Answer) and event.verdict == "refusal"
        if isinstance(event, StaffMessage | StaffAction) or (isinstance(event, Resume) and not refused):
            return place
    return len(events)
