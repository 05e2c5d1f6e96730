"""The run's side of a relay."""

import asyncio
import contextlib
from collections.abc import Iterator
from pathlib import Path

from charter.relay.folder import Folder, PlayerReply, RelayedConversation


class RelayHost:
    def __init__(self, folder: Path) -> None:
        self._folder = Folder(folder)
        self._changed = asyncio.Event()

    @contextlib.contextmanager
    def open(self, run: str) -> Iterator[None]:
        """`run` tells this run from others. Leaving without an error tells the players that it is over."""
        loop = asyncio.get_running_loop()
        with self._folder.hosted(run), self._folder.watched(lambda: loop.call_soon_threadsafe(self._wake)):
            yield
            self._folder.declare_over()

    async def ask(self, number: int, instruction: str, turn: int, heard: str) -> PlayerReply:
        """The answer to the agent's message number `turn`, counted from the empty one that opens.

        After a stop, the earlier answers stand for as long as the agent says what it said before.
        """
        self._post(number, instruction, turn, heard)
        while True:
            changed = self._changed
            conversation = self._folder.read(number)
            if conversation and turn < len(conversation.replies):
                return conversation.replies[turn]
            await changed.wait()

    def end(self, number: int, last_heard: str = "") -> None:
        """`last_heard` is the agent's last message, which the player is shown if it is new to them."""
        with self._folder.locked():
            if (conversation := self._folder.read(number)) and not conversation.ended:
                conversation.ended = True
                del conversation.heard[len(conversation.replies) :]
                if conversation.heard[-1:] != [last_heard]:
                    conversation.heard.append(last_heard)
                self._folder.write(conversation)

    def _post(self, number: int, instruction: str, turn: int, heard: str) -> None:
        with self._folder.locked():
            conversation = self._folder.read(number)
            if not conversation or conversation.ended:
                conversation = RelayedConversation(number, instruction)
            if conversation.heard[turn : turn + 1] == [heard]:
                return
            if turn < len(conversation.heard):
                del conversation.heard[turn:], conversation.replies[turn:]
                conversation.known = False
            conversation.heard.append(heard)
            conversation.shown = False
            self._folder.write(conversation)

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
