"""Customers played from outside, through a relay."""

import contextlib
import hashlib
import random
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path

from charter.base.errors import InputError
from charter.base.files import read_text, replace_file
from charter.evaluation.tasks import Task
from charter.evaluation.users.played import Trait, leaving, manner, situation
from charter.evaluation.users.protocol import YES, UserTurn
from charter.relay.host import RelayHost


class RelayError(InputError):
    """The relay's files cannot be used. That stops the run, and fails no trial."""


class RelayedUser:
    def __init__(self, host: RelayHost, number: int, instruction: str, *, last_words: bool) -> None:
        self._host, self._number, self._instruction = host, number, instruction
        self._last_words = last_words
        self._turn = 0
        self._unread = ""

    async def reply(self, heard: str) -> UserTurn | None:
        try:
            reply = await self._host.ask(self._number, self._instruction, self._turn, self._unread + heard)
        except InputError as error:
            raise RelayError(str(error)) from None
        self._turn, self._unread = self._turn + 1, ""
        if not reply["leave"]:
            return UserTurn(reply["say"])
        return leaving(reply["say"], heard) if self._last_words else None

    def agree(self, heard: str) -> None:
        self._unread += f'{heard}\n\n[You answered "{YES}" without reading this.]\n\n'

    def recall(self, heard: str, said: str) -> None:
        self._unread += f'{heard}\n\n[You said "{said}"]\n\n'.lstrip()


class Relay:
    """Numbers the conversations in an order that only the run's folder knows, so that none names a task."""

    def __init__(self, folder: Path, run: Path, tasks: Sequence[Task]) -> None:
        if folder.resolve().is_relative_to(run.resolve()) or run.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{folder}: keep the relay apart from the run's folder, which holds the answers")
        if not (path := run / ".relay").exists():
            replace_file(path, secrets.token_hex(16))
        self._secret = read_text(path, limit=100)
        shuffled = random.Random(self._secret).sample(tasks, len(tasks))
        self._places = {task.id: place for place, task in enumerate(shuffled, 1)}
        self._host = RelayHost(folder)

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        with self._host.open(hashlib.sha256(self._secret.encode()).hexdigest()):
            yield

    def user(self, task: Task, trial: int, trait: Trait | None, last_words: bool) -> RelayedUser:
        instruction = f"{situation(task)}\n\n{manner(trait)}" if trait else situation(task)
        return RelayedUser(self._host, self._number(task, trial), instruction, last_words=last_words)

    def end(self, task: Task, trial: int, last_heard: str = "") -> None:
        self._host.end(self._number(task, trial), last_heard)

    def _number(self, task: Task, trial: int) -> int:
        return trial * len(self._places) + self._places[task.id]
