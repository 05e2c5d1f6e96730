"""A spec in several files. An `include` line stands for the declarations of the file that it names."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from charter_dsl import syntax as s
from charter_dsl.diagnostics import Problems, Source, Span
from charter_dsl.parser import MAX_SPEC_SIZE, parse
from charter_dsl.parser.memory import moved

MAX_FILES = 100
_TOO_LARGE = "the spec's files together are larger than the limit of 1 MB"


class Unreadable(Exception):
    """Says why a file cannot be included."""


class Files:
    """The files on disk. Subclasses take them from elsewhere."""

    def locate(self, including: str, name: str) -> str:
        """The path of the file that one file calls `name`."""
        path = str(Path(including).parent / name)
        short = os.path.normpath(path)
        # After a symbolic link, `..` does not lead back.
        return short if os.path.realpath(short) == os.path.realpath(path) else path

    def identity(self, path: str) -> str:
        """The same for all the paths of one file."""
        return os.path.realpath(path)

    def read(self, path: str) -> str:
        file = Path(path)
        try:
            if file.stat().st_size > MAX_SPEC_SIZE:
                raise Unreadable(_TOO_LARGE)
            if not file.is_file():
                raise Unreadable(f"{path} is not a file")
            return file.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            raise Unreadable(f"there is no file {path}") from None
        except OSError as error:
            raise Unreadable(f"{path} cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise Unreadable(f"{path} is not UTF-8 text; save it as UTF-8") from None


class KeptFiles(Files):
    """The files that a spec was compiled from, as they were then. `edited` replaces some."""

    def __init__(self, source: Source, edited: Mapping[str, str] | None = None) -> None:
        self._links = source.links
        self._texts = {file.path: source.text_of(file) for file in source.files} | dict(edited or {})

    def locate(self, including: str, name: str) -> str:
        return self._links[including, name]

    def identity(self, path: str) -> str:
        return path

    def read(self, path: str) -> str:
        return self._texts[path]


def gather(
    problems: Problems, declarations: Sequence[s.Declaration], files: Files, main: str | None = None
) -> list[s.Declaration]:
    """Every declaration of a spec, in order. `problems.source` grows by each file that is read.

    `declarations` are those of its first file. If that is itself included, `main` is the spec's own file.
    """
    gatherer = _Gatherer(problems, declarations, files)
    with contextlib.suppress(Unreadable):
        if main:
            return list(gatherer.expand(main, gatherer.read(main)))
    return list(gatherer.expand(problems.source.path, declarations))


class _Gatherer:
    def __init__(self, problems: Problems, declarations: Sequence[s.Declaration], files: Files) -> None:
        self.problems = problems
        self.files = files
        self._first = problems.source.path, declarations
        self._paths: dict[str, str] = {}
        """The files met so far, by identity."""
        self._open: list[str] = []

    def expand(self, path: str, declarations: Sequence[s.Declaration]) -> Iterator[s.Declaration]:
        self._paths[self.files.identity(path)] = path
        self._open.append(path)
        for each in declarations:
            if isinstance(each, s.Include):
                yield from self._include(each.path, path)
            elif isinstance(each, s.Domain) and len(self._open) > 1:
                fix = "move what the specs share to a file with no `domain` line, and include that"
                self.problems.error(each.span, "an included file cannot have a `domain` line", fix)
            elif isinstance(each, s.Help) and len(self._open) > 1:
                fix = "move it to the file that has the `domain` line"
                self.problems.error(each.span, "an included file cannot have a `help` line", fix)
            else:
                yield each
        self._open.pop()

    def read(self, path: str) -> Sequence[s.Declaration]:
        if self._is_first(path):
            return self._first[1]
        source, text = self.problems.source, self.files.read(path)
        if len(source.files) == MAX_FILES:
            raise Unreadable(f"a spec can have at most {MAX_FILES} files")
        if len(source.text) + len(text) > MAX_SPEC_SIZE:
            raise Unreadable(_TOO_LARGE)
        self.problems.source = source.adding(path, text)
        start = self.problems.source.files[-1].start
        declarations, found = _parsed(text)
        self.problems.excused |= found.excused
        for each in found.in_order():
            self.problems.error(moved(each.span, start), each.message, each.help)
        return [moved(each, start) for each in declarations]

    def _is_first(self, path: str) -> bool:
        return self.files.identity(path) == self.files.identity(self._first[0])

    def _include(self, name: s.Text, including: str) -> Iterator[s.Declaration]:
        if fix := _misspelling(name.value):
            self._fail(name.span, "this is not the path from here to a `.charter` file", fix)
            return
        path = self.files.locate(including, name.value)
        known = self._paths.get(self.files.identity(path))
        path = known or (self._first[0] if self._is_first(path) else path)
        self.problems.source = self.problems.source.linking(including, name.value, path)
        if path in self._open:
            route = " → ".join([*self._open[self._open.index(path) :], path])
            fix = "remove this line; every file of a spec can use what any other declares"
            self.problems.error(name.span, f"a file cannot include itself ({route})", fix)
        elif not known:
            try:
                yield from self.expand(path, self.read(path))
            except Unreadable as why:
                self._fail(name.span, str(why))

    def _fail(self, span: Span, message: str, help: str | None = None) -> None:
        self.problems.error(span, message, help)
        self.problems.incomplete = True


def _misspelling(name: str) -> str | None:
    """A spec must mean the same on every machine, and at every revision of its repository."""
    if "\\" in name:
        return "separate folders with `/`"
    if PureWindowsPath(name).anchor or "://" in name or name.startswith("~"):
        return 'start from this file\'s folder, as in "../shared/types.charter"'
    if "*" in name:
        return "give each file its own line, so that the order of the rules is written down"
    if not name.lower().endswith(".charter") or re.search("[\x00-\x1f]", name):
        return 'write it like this: `include "shared/types.charter"`'
    return None


@lru_cache(maxsize=MAX_FILES)
def _parsed(text: str) -> tuple[list[s.Declaration], Problems]:
    """Kept, since an editor asks again at each keystroke."""
    problems = Problems(Source("", text))
    return parse(problems), problems
