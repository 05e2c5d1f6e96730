"""Which stored conversation an OpenAI-style list of messages goes on with.

That protocol has no conversation ids. A list is matched on what the customer wrote and was last shown.
Nothing in it is believed: the agent and the rules read only the stored trace.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from charter import exactjson
from charter.serving.access import digest
from charter.serving.conversation import TOKEN, Conversation
from charter.serving.desk import Desk
from charter.serving.problems import Problem, conflict
from charter.serving.views import MessageShown, OutcomeShown, shown
from charter.trace.events import Event, UserMessage

_SAID = "said"
"""The tag that holds the digest of all that the customer has written."""
_MOST_TWINS = 64


class _Taken(Exception):
    """Another request has gone on with this conversation."""


@dataclass(frozen=True)
class Transcript:
    user: str
    said: list[str]
    """The customer's messages. The last is the new one."""
    last_shown: str

    def key(self, length: int) -> str:
        return digest(exactjson.dumps([self.user, self.said[:length]]))

    def is_next(self, conversation: Conversation) -> bool:
        return self._matches(conversation, self.said[:-1])

    def is_repeat(self, conversation: Conversation) -> bool:
        return self._matches(conversation, self.said)

    def reply(self, conversation: Conversation) -> str:
        """The answer to the new message, after anything that came since the last one, as from staff."""
        replies = _replies(conversation.events)
        missed = [text for text in replies[len(self.said) - 1] if text not in self.last_shown]
        return "\n\n".join([*missed, *replies[len(self.said)]])

    def _matches(self, conversation: Conversation, said: list[str]) -> bool:
        if [event.text for event in conversation.events if isinstance(event, UserMessage)] != said:
            return False
        if len(self.said) == 1:
            return True
        replies = _replies(conversation.events)[len(self.said) - 1]
        # With no reply yet, it is another customer's; with none to come, staff have it.
        return replies[0] in self.last_shown if replies else conversation.status != "working"


async def go_on(desk: Desk, transcript: Transcript, given: Conversation | None) -> Conversation:
    """Take the transcript's turn, in the conversation that is `given` or in the one that it matches."""
    if given:
        await given.catch_up()
        candidates = [given]
    elif len(transcript.said) == 1:
        candidates = [(await desk.begin())[0]]
    else:
        candidates = await _lookalikes(desk, transcript)
    for conversation in candidates:
        if not transcript.is_next(conversation):
            continue
        if conversation.gate.question and any(map(transcript.is_repeat, candidates)):
            raise conflict(
                "ambiguous",
                "a conversation with the very same messages has had this answer, and this may be a repeat "
                "of it; give each conversation its own `user`, or use a conversation's token as the API key",
            )
        try:
            await _take(desk, transcript, conversation, indexed=not given)
        except _Taken:
            continue
        return conversation
    for conversation in filter(transcript.is_repeat, candidates):
        await conversation.take(_nothing)
        return conversation
    raise Problem(
        404,
        "not_found",
        "no conversation has these messages; send them all, unedited, or start again with a single message",
    )


async def _lookalikes(desk: Desk, transcript: Transcript) -> list[Conversation]:
    # In this order, a conversation that moves on between the two searches is still found.
    keys = transcript.key(len(transcript.said) - 1), transcript.key(len(transcript.said))
    found = [await desk.store.run(desk.store.conversations.tagged, _SAID, key) for key in keys]
    ids = dict.fromkeys(id for each in found for id in each[-_MOST_TWINS:][::-1])
    conversations = [await desk.find(id, tag=TOKEN) for id in ids]
    for conversation in conversations:
        await conversation.catch_up()
    return conversations


async def _take(desk: Desk, transcript: Transcript, conversation: Conversation, *, indexed: bool) -> None:
    gate, text = conversation.gate, transcript.said[-1]

    async def opening() -> None:
        if not transcript.is_next(conversation):
            raise _Taken
        if gate.question and not transcript.last_shown.endswith(gate.question.text.strip()):
            await gate.say("")  # It lapses: the customer cannot be answering what they were not shown.
        await conversation.hear(text, len(conversation.events))
        if indexed:
            key = transcript.key(len(transcript.said))
            await desk.store.run(desk.store.conversations.tag, conversation.id, _SAID, key)

    conversation.admit(text)
    await conversation.take(opening)


async def _nothing() -> None:
    """A repeat adds nothing; it waits for the turn, or finishes it."""


def _replies(events: Sequence[Event]) -> list[list[str]]:
    """What was said to the customer before their first message, and after each one."""
    replies: list[list[str]] = [[]]
    for item in shown(events):
        if isinstance(item, MessageShown) and item.role == "customer":
            replies.append([])
        elif not isinstance(item, OutcomeShown):
            replies[-1].append(item.text.strip())
    return replies
