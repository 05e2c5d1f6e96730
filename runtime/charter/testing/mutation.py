"""Weakens each rule in turn, to see whether anything would notice its loss."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from charter.domain import Data, Domain
from charter.examples import run_example
from charter.testing import differences
from charter.testing.bench import Bench
from charter.testing.blueprint import Blueprint
from charter.testing.playback import Playback
from charter.testing.report import Report
from charter.testing.script import example
from charter.testing.search.machine import explore
from charter_dsl import SpecError, compile_spec
from charter_dsl import syntax as s
from charter_dsl.diagnostics import Span

_CONVERSATIONS = 25
_EMPHASIS = 8


@dataclass(frozen=True)
class Mutant:
    rule: str
    line: int
    change: str
    text: str
    """The whole spec, so changed."""
    noticed_by: str | None = None
    example: str | None = None
    """If nothing noticed: a block that would. None if no call was found that the change lets through."""

    def __str__(self) -> str:
        heading = f"line {self.line}, `{self.rule}`: {self.change}"
        if self.noticed_by:
            return f"{heading}; noticed by {self.noticed_by}"
        if self.example:
            return f"{heading}, and nothing notices. This example would:\n\n{self.example}"
        return f"{heading}, and nothing notices. No call was found that this lets through."

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "text"}


def mutants_of(domain: Domain) -> list[Mutant]:
    source, mutants = domain.spec.source, []
    for rule in Blueprint(domain).model.all(s.Rule):
        for span, change, edits in _weakenings(rule, source.quote):
            text = source.text
            for (start, end), replacement in sorted(edits, reverse=True):
                text = text[:start] + replacement + text[end:]
            mutants.append(Mutant(rule.name.text, source.position(span.start)[0], change, text))
    return mutants


class Trials:
    """Tries mutants of one spec. What `baseline` has found already does not count as noticing."""

    def __init__(self, domain: Domain, baseline: Report, data: Data = None) -> None:
        self._original = Bench(domain, data, generated=baseline.data == "generated", seed=baseline.seed)
        self._seed = baseline.seed
        self._known = {(each.kind, each.tool) for each in baseline.findings if each.kind == "fault"}
        self._known |= {(each.tool, each.cause) for each in baseline.findings}

    def verdict(self, mutant: Mutant) -> Mutant:
        original = self._original
        try:
            domain = Domain(compile_spec(mutant.text, original.spec.source.path), original.domain.path)
        except SpecError:
            return replace(mutant, noticed_by="the type checker")
        for each in domain.spec.examples:
            if ("", each.title) not in self._known and run_example(domain, each, original.example_data):
                return replace(mutant, noticed_by=f'the example "{each.title}"')
        bench = original.for_version(domain)
        [rule] = [each for each in domain.spec.rules if each.name == mutant.rule]
        emphasis = dict.fromkeys(rule.tools, _EMPHASIS)
        if noticed := self._search(bench, emphasis):
            return replace(mutant, noticed_by=noticed)
        # Seen from the mutant, the original refuses something.
        found = differences.search(
            bench, original, conversations=_CONVERSATIONS, seed=self._seed, emphasis=emphasis, until="refused"
        )
        for difference in found:
            turns = Playback(original.domain, original.sources).play(difference.script)
            result = turns[-1].results[-1]
            ending = f"expect denied by {result.rule}" if result.rule else f"expect {result.status}"
            title = f"{mutant.rule} stops {difference.tool}, line {mutant.line}: {mutant.change}"
            return replace(mutant, example=example(original.spec, title, difference.script, [ending]))
        return mutant

    def _search(self, bench: Bench, emphasis: dict[str, int]) -> str | None:
        memory = bench.memory(emphasis)

        def noticed() -> str | None:
            for each in memory.problems:
                if not self._known & {(each.kind, each.tool), (each.tool, each.cause)}:
                    return (
                        f"the invariant `{each.cause}`"
                        if each.kind == "invariant"
                        else f"the {each.kind} check"
                    )
            return None

        casts = [(bench.guide, bench.stage)]
        explore(casts, memory, conversations=_CONVERSATIONS, seed=self._seed, stop=lambda: bool(noticed()))
        return noticed()


def describe(mutants: Sequence[Mutant]) -> str:
    survivors = [each for each in mutants if not each.noticed_by]
    summary = f"{len(mutants) - len(survivors)} of {len(mutants)} weakened rules were noticed"
    return "\n\n".join([*map(str, survivors), summary])


def _weakenings(
    rule: s.Rule, quote: Callable[[Span], str]
) -> Iterator[tuple[Span, str, list[tuple[Span, str]]]]:
    """The place, the change in words, and the edits that make it."""
    conditions = [node.condition for node in rule.walk() if isinstance(node, s.Require)]
    yield rule.span, "the rule is dropped", [(each.span, "true") for each in conditions]
    for condition in conditions:
        parts = condition.operands if isinstance(condition, s.And) else [condition]
        for part in parts if len(conditions) > 1 or len(parts) > 1 else ():
            yield part.span, f"`{quote(part.span)}` is dropped", [(part.span, "true")]
        for part in parts:
            for each in part.operands if isinstance(part, s.Or) else [part]:
                if isinstance(each, s.Binary) and (looser := _looser(each, quote)):
                    yield each.span, f"`{quote(each.span)}` becomes `{looser}`", [(each.span, looser)]


def _looser(comparison: s.Binary, quote: Callable[[Span], str]) -> str | None:
    left, right, bound = quote(comparison.left.span), quote(comparison.right.span), comparison.right
    if comparison.operator in ("<", ">"):
        return f"{left} {comparison.operator}= {right}"
    amount, unit = (bound.amount, f" {bound.unit}") if isinstance(bound, s.Period) else (bound, "")
    if comparison.operator in ("<=", ">=") and isinstance(amount, s.Constant) and amount.value is not None:
        return (
            f"{left} {comparison.operator} {amount.value + (1 if comparison.operator == '<=' else -1)}{unit}"
        )
    return None
