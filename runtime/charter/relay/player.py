"""The side of whoever plays the customers."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from charter.base.errors import InputError
from charter.relay.folder import Folder, PlayerReply, RelayedConversation, State

LONGEST_REPLY = 10_000


@dataclass(frozen=True)
class PlayerView:
    run: State
    waiting: Sequence[RelayedConversation]
    ended: Sequence[RelayedConversation]


class Player:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = Folder(folder), name
        self._folder.manifest()

    def send(self, replies: Mapping[int, PlayerReply]) -> None:
        """All of them, or none and an InputError."""
        with self._folder.locked():
            mine = {each.number: each for each in self._mine() if each.waiting and each.shown}
            for number in sorted(replies.keys() - mine.keys()):
                waiting = ", ".join(map(str, mine)) or "none"
                raise InputError(
                    f"conversation {number} is not waiting for a reply from `{self._name}` "
                    f"(waiting: {waiting}); nothing was sent"
                )
            for number, reply in replies.items():
                mine[number].replies.append(reply)
                mine[number].known = True
                self._folder.write(mine[number])

    def release(self) -> list[int]:
        """Give the conversations up, for other players to go on with."""
        with self._folder.locked():
            mine = [each for each in self._mine() if not each.ended]
            for each in mine:
                each.player, each.shown, each.known = None, False, False
                self._folder.write(each)
        return [each.number for each in mine]

    def wait(self, seconds: float, most: int | None = None) -> PlayerView:
        """Until a conversation needs a reply, the run is over or the time is up."""
        changed, deadline, ended = threading.Event(), time.monotonic() + seconds, list[RelayedConversation]()
        with self._folder.watched(changed.set):
            while True:
                changed.clear()
                view = self._look(most)
                ended += view.ended
                left = deadline - time.monotonic()
                if view.waiting or view.run == "over" or left <= 0:
                    return PlayerView(view.run, view.waiting, ended)
                changed.wait(left)

    def _look(self, most: int | None) -> PlayerView:
        folder = self._folder
        with folder.locked():
            found = folder.conversations()
            ended = [each for each in found if each.player == self._name and each.ended]
            mine = [each for each in found if each.player == self._name and not each.ended]
            free = [each for each in found if each.player is None and each.waiting]
            mine += free if most is None else free[: max(0, most - len(mine))]
            waiting = [each for each in mine if each.waiting]
            for each in waiting:
                if not each.shown:
                    each.player, each.shown = self._name, True
                    folder.write(each)
            for each in ended:
                folder.put_away(each)
            return PlayerView(folder.state(), waiting, ended)

    def _mine(self) -> list[RelayedConversation]:
        return [each for each in self._folder.conversations() if each.player == self._name]


def read_replies(values: Any) -> dict[int, PlayerReply]:
    """By conversation: the words, null to leave, or `{"say": ..., "leave": true}` for last words."""
    if not isinstance(values, Mapping):
        raise InputError('give the replies as one JSON object, such as {"7": "Yes, please.", "12": null}')
    replies = {}
    for number, value in values.items():
        if not (number.isdecimal() and len(number) < 10) or int(number) in replies:
            raise InputError(f"`{number[:20]}`: give each reply once, under its conversation's number")
        replies[int(number)] = _reply(number, value)
    return replies


def _reply(number: str, value: Any) -> PlayerReply:
    fields = value if isinstance(value, Mapping) else {"say": value, "leave": value is None}
    words, leave = "" if fields.get("say") is None else fields["say"], fields.get("leave", False)
    if not (isinstance(words, str) and isinstance(leave, bool)) or fields.keys() - {"say", "leave"}:
        raise InputError(f'conversation {number}: a reply is text, null, or {{"say": "...", "leave": true}}')
    if not (words.strip() or leave):
        raise InputError(f"conversation {number}: the reply is empty; say something, or leave")
    if len(words) > LONGEST_REPLY:
        raise InputError(f"conversation {number}: the reply is longer than {LONGEST_REPLY:,} characters")
    return PlayerReply(say=words.strip(), leave=leave)
