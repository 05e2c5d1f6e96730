"""A customer who says what they said in an earlier run, for as long as the agent does."""

from collections.abc import Sequence

from charter.evaluation.runs import Trial
from charter.evaluation.users.played import PlayedUser
from charter.evaluation.users.protocol import UserTurn
from charter.evaluation.users.relayed import RelayedUser
from charter.sessions.gate import Gate
from charter.trace.events import AgentMessage, End, Event, Question, UserMessage
from charter.trace.masks import stand_ins_in


class RepeatingUser:
    """From the first difference `user` plays on, knowing all that was said."""

    def __init__(self, user: PlayedUser | RelayedUser, earlier: Trial, gate: Gate) -> None:
        self._user, self._gate = user, gate
        self._talk = _talk(earlier.trace.events)
        self._had_last_words = bool(earlier.trace.labels.get("last_words"))
        self._left = not self._had_last_words and not any(isinstance(e, End) for e in earlier.trace.events)

    async def reply(self, heard: str) -> UserTurn | None:
        so_far = _talk(self._gate.trace.events)
        if so_far == self._talk[: len(so_far)]:
            match self._talk[len(so_far) :]:
                case [] if self._left:
                    return None
                # The trace has only the stand-in of a masked value, so the customer has to type it again.
                case [(True, said), *rest] if not stand_ins_in(self._gate.spec, said):
                    self._user.recall(heard, said)
                    return UserTurn(said, last=self._had_last_words and not any(own for own, _ in rest))
        return await self._user.reply(heard)

    def agree(self, heard: str) -> None:
        self._user.agree(heard)


def _talk(events: Sequence[Event]) -> list[tuple[bool, str]]:
    """Each message, and whether it is the customer's."""
    return [
        (isinstance(each, UserMessage), each.text)
        for each in events
        if isinstance(each, UserMessage | AgentMessage | Question)
    ]
