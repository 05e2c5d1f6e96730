"""The relay's files: `relay.json`, and one for each conversation, under `open/` and then `ended/`."""

import contextlib
import dataclasses
import fcntl
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal, TypedDict

from watchdog.events import FileMovedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file

FORMAT = "charter-relay"
VERSION = 1
_MANIFEST = "relay.json"


class PlayerReply(TypedDict):
    say: str
    leave: bool


@dataclass
class RelayedConversation:
    number: int
    instruction: str
    heard: list[str] = field(default_factory=list)
    """The agent's messages. The first is empty, since the customer speaks first."""
    replies: list[PlayerReply] = field(default_factory=list)
    """The customer's answer to each."""
    ended: bool = False
    player: str | None = None
    shown: bool = False
    """Whether the player has been shown the agent's latest message."""
    known: bool = False
    """Whether the player has answered since they were given all of it."""

    @property
    def waiting(self) -> bool:
        return not self.ended and len(self.heard) > len(self.replies)


State = Literal["running", "stopped", "over"]


class Folder:
    """Hold `locked` from reading a conversation until it is written back."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        with self._open(".lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextlib.contextmanager
    def hosted(self, run: str) -> Iterator[None]:
        """Marks the folder as that of the `run`, and as running for as long as the process lives."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            used = any(not each.name.startswith(".") for each in self.path.iterdir())
        except OSError as error:
            raise InputError(f"{self.path}: cannot be used as a folder: {error.strerror}") from None
        if used and not ((self.path / _MANIFEST).exists() and self.manifest()["run"] == run):
            raise InputError(f"{self.path}: this folder holds other files, or another run's; use a new one")
        with self._open(".running") as running:
            with self.locked():
                if not _takes(running):
                    raise InputError(f"{self.path}: another process is working on this relay")
                self._write_manifest({"format": FORMAT, "version": VERSION, "run": run, "over": False})
                for name in ("open", "ended"):
                    (self.path / name).mkdir(exist_ok=True)
            yield

    def declare_over(self) -> None:
        self._write_manifest(self.manifest() | {"over": True})

    def state(self) -> State:
        if self.manifest()["over"]:
            return "over"
        with self._open(".running") as running:
            return "stopped" if _takes(running) else "running"

    def manifest(self) -> dict[str, Any]:
        path = self.path / _MANIFEST
        values = exactjson.read(path) if path.is_file() else None
        if not isinstance(values, dict) or values.get("format") != FORMAT or {"run", "over"} - set(values):
            raise InputError(
                f"{self.path}: this is not a relay's folder; `charter eval --user relay` makes one"
            )
        if values.get("version") != VERSION:
            raise InputError(f"{path}: the relay has another format version; upgrade Charter to read it")
        return values

    def conversations(self) -> list[RelayedConversation]:
        found = [_read(path) for path in (self.path / "open").glob("[0-9]*.json")]
        return sorted(found, key=lambda each: each.number)

    def read(self, number: int) -> RelayedConversation | None:
        path = self._file(number)
        return _read(path) if path.exists() else None

    def write(self, conversation: RelayedConversation) -> None:
        content = exactjson.dumps(dataclasses.asdict(conversation), indent=2)
        replace_file(self._file(conversation.number), content + "\n")

    def put_away(self, conversation: RelayedConversation) -> None:
        path = self._file(conversation.number)
        path.replace(self.path / "ended" / path.name)

    @contextlib.contextmanager
    def watched(self, on_change: Callable[[], object]) -> Iterator[None]:
        """The system calls `on_change`, from another thread, whenever a file is replaced."""
        observer = Observer()
        observer.schedule(
            _ChangeHandler(on_change), str(self.path), recursive=True, event_filter=[FileMovedEvent]
        )
        observer.start()
        try:
            yield
        finally:
            observer.stop()
            observer.join()

    def _file(self, number: int) -> Path:
        return self.path / "open" / f"{number}.json"

    def _write_manifest(self, values: dict[str, Any]) -> None:
        replace_file(self.path / _MANIFEST, exactjson.dumps(values, indent=2) + "\n")

    def _open(self, name: str) -> IO[str]:
        try:
            return (self.path / name).open("a")
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None


class _ChangeHandler(FileSystemEventHandler):
    def __init__(self, ring: Callable[[], object]) -> None:
        self._ring = ring

    def on_moved(self, event: FileSystemEvent) -> None:
        self._ring()


def _takes(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _read(path: Path) -> RelayedConversation:
    try:
        return RelayedConversation(**exactjson.read(path))
    except TypeError:
        raise InputError(f"{path}: the file is damaged; remove it, and resume the run") from None
