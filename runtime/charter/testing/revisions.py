"""Versions of a spec, from files or from git."""

import io
import os
import re
import subprocess
from pathlib import Path

from charter.base.bundled import domain_paths
from charter.base.errors import InputError
from charter.domain import Domain
from charter.targets import resolve
from charter_dsl import compile_spec
from charter_dsl.includes import Files, Unreadable


def open_versions(old: str, new: str, scratch: Path) -> tuple[Domain, Domain]:
    """Opens two versions: targets, `REVISION:PATH`s or revisions. Data from git goes into `scratch`."""
    return _open(old, new, scratch / "old"), _open(new, old, scratch / "new")


def _is_target(text: str) -> bool:
    return text in domain_paths() or Path(text).is_file()


def _open(text: str, other: str, folder: Path) -> Domain:
    revision, colon, name = text.partition(":")
    if _is_target(text) or (not colon and Path(text).suffix in (".charter", ".yaml", ".yml")):
        return resolve(text).domain
    if colon:
        path = domain_paths().get(name, Path(name))
    elif _is_target(other):
        path = resolve(other).domain.path
    elif ":" in other:
        path = domain_paths().get(name := other.partition(":")[2], Path(name))
    else:
        raise InputError(f"`{text}` is not a file; for two revisions, write one of them as REVISION:PATH")
    files = _GitRevision(revision, path)
    if (source := files.content(path)) is None:
        raise InputError(f"`{text}` is not a file, and git has no {path} at `{revision}`")
    spec = compile_spec(files.decode(source, path), f"{revision}:{path}", files=files)
    for file in files.under("data"):
        if (content := files.content(path.parent / file)) is not None:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)
    domain = Domain(spec, folder / path.name)
    domain.help_path = Domain(spec, path).help_path  # Articles decide nothing, so today's serve both.
    return domain


class _GitRevision(Files):
    """The files of a spec's repository as they were. The spec's folder may be gone since."""

    def __init__(self, revision: str, spec: Path) -> None:
        self._revision = revision
        self._label = f"{revision}:"
        self._home = spec.absolute().parent
        self._folder = next(each for each in spec.absolute().parents if each.is_dir())

    def locate(self, including: str, name: str) -> str:
        return self._label + super().locate(including.removeprefix(self._label), name)

    def identity(self, path: str) -> str:
        return super().identity(path.removeprefix(self._label))

    def read(self, path: str) -> str:
        file = Path(path.removeprefix(self._label))
        if (content := self.content(file)) is None:
            raise Unreadable(f"git has no {file} at `{self._revision}`")
        return self.decode(content, file)

    def decode(self, content: bytes, file: Path) -> str:
        try:
            return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
        except UnicodeDecodeError:
            raise InputError(f"{self._label}{file}: this is not UTF-8 text") from None

    def content(self, file: Path) -> bytes | None:
        question = os.fsencode(f"{self._label}./{self._relative(file)}\n")
        header, _, rest = self._git("cat-file", "--batch", "--follow-symlinks", stdin=question).partition(
            b"\n"
        )
        return rest[:-1] if re.fullmatch(rb"[0-9a-f]+ blob \d+", header) else None

    def under(self, name: str) -> list[Path]:
        """The files in a folder beside the spec, by their paths from the spec."""
        folder = f"{self._relative(self._home / name)}/"
        listed = self._git("ls-tree", "-z", "--name-only", "--end-of-options", self._revision, folder)
        return [Path(name, Path(os.fsdecode(each)).name) for each in listed.split(b"\0") if each]

    def _relative(self, file: Path) -> str:
        return Path(
            os.path.relpath(os.path.realpath(file.parent), self._folder.resolve()), file.name
        ).as_posix()

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        command = ["git", *arguments]
        try:
            return subprocess.run(
                command, cwd=self._folder, input=stdin, capture_output=True, check=False
            ).stdout
        except FileNotFoundError:
            raise InputError("git is needed to read a revision, and it is not installed") from None
