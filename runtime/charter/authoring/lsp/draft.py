"""A spec as it stands in an editor, mistakes and all."""

import copy
import re
from functools import cached_property

from charter_dsl import Diagnostic, compile_model
from charter_dsl import syntax as s
from charter_dsl.checker import Model, check
from charter_dsl.diagnostics import Problems, Source, Span
from charter_dsl.includes import Files, gather
from charter_dsl.parser import Memory, parse
from charter_dsl.parser.unfinished import UnfinishedReader


def as_read(written: str) -> str:
    """Neither change moves anything to another line or column."""
    return re.sub(r"\r\n?", "\n", re.sub("^\ufeff", " ", written))


class EditedSpec:
    """One file. Its text comes first in the source, even if it is included by the spec at `main`."""

    def __init__(
        self,
        written: str,
        earlier: "EditedSpec | None" = None,
        *,
        path: str = "",
        files: Files | None = None,
        main: str | None = None,
    ) -> None:
        self.written = written
        self.text = as_read(written)
        self.path = path
        self._files = files or Files()
        self._main = main
        self.memory: Memory = copy.copy(earlier.memory) if earlier else Memory()

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        compile_model(self._as_written)
        return self._as_written.problems.in_order()

    @cached_property
    def model(self) -> Model:
        """What is known of the names, those in unfinished declarations included."""
        if not self._as_written.problems.failed:
            return self._as_written
        problems = Problems(Source(self.path, self.text))
        return self.checked(UnfinishedReader(problems).declarations(self.memory), problems)

    def checked(self, declarations: list[s.Declaration], problems: Problems) -> Model:
        """Declarations of this file, among those of the spec's other files."""
        return check(gather(problems, declarations, self._files, self._main), problems)

    @property
    def source(self) -> Source:
        return self._as_written.problems.source

    def includes(self) -> dict[Span, str]:
        """The names in this file's `include` lines, and the paths that they mean."""
        names = (each.path for each in self._parsed[0] if isinstance(each, s.Include))
        links = self.source.links
        return {name.span: path for name in names if (path := links.get((self.path, name.value)))}

    def shown_at(self, diagnostic: Diagnostic) -> Span | None:
        """An error in a file that this one includes, however indirectly, is shown on the `include` line."""
        if diagnostic.file == self.path:
            return diagnostic.span
        for span, path in self.includes().items() if diagnostic.severity == "error" else ():
            reached = [path]
            for each in reached:
                links = self.source.links.items()
                reached += {to for (by, _), to in links if by == each and to not in reached}
            if diagnostic.file in reached:
                return span
        return None

    @cached_property
    def _as_written(self) -> Model:
        return self.checked(*self._parsed)

    @cached_property
    def _parsed(self) -> tuple[list[s.Declaration], Problems]:
        problems = Problems(Source(self.path, self.text))
        return parse(problems, self.memory), problems


def nodes_around(model: Model, offset: int) -> list[s.Node]:
    """The nodes that touch an offset, from its declaration inwards."""
    path: list[s.Node] = []
    candidates: list[s.Node] = list(model.declarations)
    while touching := [node for node in candidates if node.span.start <= offset <= node.span.end]:
        # The plain parts of a text with values in it span the whole text.
        path.append(min(touching, key=lambda node: (isinstance(node, s.Plain), node.span.end == offset)))
        candidates = list(path[-1].children())
    return path
