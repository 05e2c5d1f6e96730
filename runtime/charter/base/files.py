"""Reading and replacing users' files, with errors that name the file and the cause."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from charter.base.errors import InputError

MEGABYTE = 1_000_000
PIECE_LENGTH = 65_536


def read_text(path: Path, *, limit: int, exact: bool = False) -> str:
    """The text of a UTF-8 file of at most `limit` bytes.

    Unless `exact`, it comes without a byte-order mark or Windows line ends.
    """
    try:
        with _reading(path, limit):
            return path.read_bytes().decode() if exact else path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(path, error.object.count(b"\n", 0, error.start) + 1) from None


def read_pieces(path: Path, *, limit: int) -> Iterator[str]:
    """The same text as `read_text`, a piece at a time."""
    line = 1
    # Bad bytes are let through as surrogates, so that the line that holds them can be named.
    with _reading(path, limit), path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        while piece := file.read(PIECE_LENGTH):
            try:
                piece.encode()
            except UnicodeEncodeError as error:
                raise _not_utf8(path, line + piece.count("\n", 0, error.start)) from None
            line += piece.count("\n")
            yield piece


@contextmanager
def _reading(path: Path, limit: int) -> Iterator[None]:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path}: the file is larger than the limit of {limit / MEGABYTE:g} MB")
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _not_utf8(path: Path, line: int) -> InputError:
    return InputError(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8")


def replace_file(path: Path, content: str | Iterable[str]) -> None:
    """Write a text or its pieces byte for byte, so that a crash leaves the old file or the new one."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", newline="") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines([content] if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "charter"
