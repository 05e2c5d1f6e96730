"""What a spec enforces, line by line, with how often each condition held."""

from collections.abc import Iterator, Mapping, Sequence

from charter.domain import Domain
from charter.reporting.markup import Content, Html, table, tag
from charter.testing.analysis import SpecAnalysis
from charter.testing.coverage import ConditionCoverage
from charter_dsl import syntax as s
from charter_dsl.diagnostics import Span
from charter_dsl.spec import Invariant, Rule, Tool

_Row = list[Content]


class SourceListing:
    def __init__(self, domain: Domain) -> None:
        self._source = domain.spec.source
        self._declarations = SpecAnalysis(domain).model.declarations

    def of(self, part: Rule | Invariant | Tool, title: str, counts: Sequence[ConditionCoverage]) -> Html:
        """A condition means little without the `let`, `if` and `for` around it, so all lines are shown."""
        [written] = [
            each
            for each in self._declarations
            if isinstance(each, s.Rule | s.Invariant | s.Tool) and each.span == part.span
        ]
        tallies = {each.span: tally for each, tally in zip(part.conditions, counts, strict=True)}
        each = [self._row(written.each.span)] if isinstance(written, s.Invariant) and written.each else []
        rows = [*each, *self._rows(written.body, tallies, 0)]
        return table(title, [title, "Line", "Held", "Did not"], rows, "conditions")

    def definitions(self) -> Content:
        rows = [self._row(each.span)[:2] for each in self._declarations if isinstance(each, s.Define)]
        return rows and table("Definitions", ["Definitions", "Line"], rows, "conditions")

    def _rows(
        self, body: Sequence[s.Statement], tallies: Mapping[Span, ConditionCoverage], depth: int
    ) -> Iterator[_Row]:
        for statement in body:
            match statement:
                case s.Require():
                    tally = tallies[statement.span]
                    row = self._row(statement.span, depth, f"require {tally.text}")
                    yield [*row[:2], f"{tally.allowed:,}", f"{tally.denied:,}"]
                case s.If():
                    for place, branch in enumerate(statement.branches):
                        test = self._source.quote(branch.condition.span)
                        yield self._row(branch.span, depth, f"{'else if' if place else 'if'} {test}")
                        yield from self._rows(branch.body, tallies, depth + 1)
                    if statement.otherwise:
                        yield [tag("code", "  " * depth, "else"), None, None, None]
                        yield from self._rows(statement.otherwise, tallies, depth + 1)
                case s.For():
                    yield self._row(statement.loop.span, depth)
                    yield from self._rows(statement.body, tallies, depth + 1)
                case _:
                    yield self._row(statement.span, depth)

    def _row(self, span: Span, depth: int = 0, text: str | None = None) -> _Row:
        line = self._source.line(span)
        return [tag("code", "  " * depth, text or self._source.quote(span)), line, None, None]
