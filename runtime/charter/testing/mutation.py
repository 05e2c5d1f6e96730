"""Changes each rule in turn, to see whether anything would notice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from charter.checking.examples import run_example
from charter.domain import Data, Domain
from charter.testing import differences
from charter.testing.analysis import SpecAnalysis
from charter.testing.harness import Harness
from charter.testing.report import PropertyReport
from charter.testing.script import example
from charter.testing.search.loop import Shard, explore
from charter.testing.search.state import Focus
from charter_dsl import SpecError, compile_spec
from charter_dsl import syntax as s
from charter_dsl.checker.reads import reachable
from charter_dsl.diagnostics import Source, Span
from charter_dsl.includes import KeptFiles

_CONVERSATIONS = 25

_Mutation = tuple[Span, str, Mapping[Span, str]]
"""The place, the change in words, and the texts that make it."""


@dataclass(frozen=True)
class Mutant:
    rule: str
    file: str
    line: int
    change: str
    stricter: bool
    """Whether the rule got stricter. That breaks no invariant, so only an example can notice it."""
    text: str
    """The whole file, so changed."""
    included: bool
    noticed_by: str | None = None
    example: str | None = None
    """If nothing noticed: a block that would. None if no call was found that tells the two apart."""

    def __str__(self) -> str:
        heading = f"line {self.line}{f' of {self.file}' * self.included}, `{self.rule}`: {self.change}"
        if self.noticed_by:
            return f"{heading}; noticed by {self.noticed_by}"
        if self.example:
            return f"{heading}, and nothing notices. This example would:\n\n{self.example}"
        return f"{heading}, and nothing notices. No call was found that tells the two apart."

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("text", "included")}


def mutants_of(domain: Domain) -> list[Mutant]:
    source, model = domain.spec.source, SpecAnalysis(domain).model

    def mutant(rule: s.Rule, change: _Mutation, *, stricter: bool) -> Mutant:
        place, words, edits = change
        file, (line, _) = source.file_at(place.start), source.position(place.start)
        text = source.text[: file.end]
        for (start, end), replacement in sorted(edits.items(), reverse=True):
            text = text[:start] + replacement + text[end:]
        return Mutant(rule.name.text, file.path, line, words, stricter, text[file.start :], file.start > 0)

    rules = model.all(s.Rule)
    limits = {
        node: rule
        for rule in reversed(rules)
        for node in reachable(model, rule.body)
        if isinstance(node, s.Binary) and node.operator in ("<=", ">=")
    }
    return [
        *(mutant(rule, each, stricter=False) for rule in rules for each in _weakenings(rule, source)),
        *(
            mutant(limits[node], _becomes(source, node, node.operator[0]), stricter=True)
            for node in sorted(limits, key=lambda node: node.span)
        ),
    ]


class MutationTester:
    """Tries mutants of one spec. What `baseline` has found already does not count as noticing."""

    def __init__(self, domain: Domain, baseline: PropertyReport, data: Data = None) -> None:
        self._original = Harness(domain, data, generated=baseline.data == "generated", seed=baseline.seed)
        self._seed = baseline.seed
        self._known = {_gist(each.kind, each.tool, each.cause) for each in baseline.findings}

    def verdict(self, mutant: Mutant) -> Mutant:
        original = self._original
        files, path = KeptFiles(original.spec.source, {mutant.file: mutant.text}), original.spec.source.path
        try:
            domain = Domain(compile_spec(files.read(path), path, files=files), original.domain.path)
        except SpecError:
            return replace(mutant, noticed_by="the type checker")
        domain.help_centre = original.domain.help_centre
        for each in domain.spec.examples:
            if _gist("example", "", each.title) not in self._known and run_example(
                domain, each, original.example_data
            ):
                return replace(mutant, noticed_by=f'the example "{each.title}"')
        harness = original.for_version(domain)
        [rule] = [each for each in domain.spec.rules if each.name == mutant.rule]
        focus = Focus(dict.fromkeys(rule.tools, 1))
        if noticed := self._search(harness, focus):
            return replace(mutant, noticed_by=noticed)
        # The original is the new version here, so that the example expects what it does.
        until = "allowed" if mutant.stricter else "refused"
        for found in differences.search(
            harness, original, focus, conversations=_CONVERSATIONS, seed=self._seed, until=until
        ):
            verb = "decides on" if found.kind == "safeguard" else "allows" if mutant.stricter else "stops"
            title = f"{mutant.rule} {verb} {found.tool}, unless {mutant.change.replace('`', '')}"
            block = example(original.spec, title, original.as_example(found.script), [found.expectation])
            return replace(mutant, example=block)
        return mutant

    def _search(self, harness: Harness, focus: Focus) -> str | None:
        state = harness.state(focus)

        def noticed() -> str | None:
            for each in state.failures:
                if _gist(each.kind, each.tool, each.cause) not in self._known:
                    return (
                        f"the invariant `{each.cause}`"
                        if each.kind == "invariant"
                        else f"the {each.kind} check"
                    )
            return None

        shard = Shard(self._seed, _CONVERSATIONS)
        explore([(harness.instrumented, harness.simulate)], state, shard, lambda: bool(noticed()))
        return noticed()


def describe(mutants: Sequence[Mutant]) -> str:
    sections = []
    for stricter, what in (False, "Rules made weaker"), (True, "Limits made stricter"):
        if group := [each for each in mutants if each.stricter == stricter]:
            survivors = [each for each in group if not each.noticed_by]
            sections += [
                f"{what}: {len(group) - len(survivors)} of {len(group)} noticed",
                *map(str, survivors),
            ]
    return "\n\n".join(sections) or "The spec has no rules to weaken."


def _gist(kind: str, tool: str, cause: str) -> tuple[str, str, str]:
    """What identifies a failure across mutants. A fault's place moves when the text above it changes."""
    return kind, tool, "" if kind == "fault" else cause


def _weakenings(rule: s.Rule, source: Source) -> Iterator[_Mutation]:
    conditions = [node.condition for node in rule.walk() if isinstance(node, s.Require)]
    guards = [node.span for node in rule.walk() if isinstance(node, s.Needs | s.Allow)]
    dropped = {each.span: "true" for each in conditions} | dict.fromkeys(guards, "require true")
    yield rule.span, "the rule is dropped", dropped
    for guard in guards if len(dropped) > 1 else ():
        yield guard, f"`{source.quote(guard)}` is dropped", {guard: "require true"}
    for branch in (node for node in rule.walk() if isinstance(node, s.Branch)):
        if isinstance(branch.condition, s.Binary) and any(isinstance(line, s.Needs) for line in branch.body):
            yield from _moved(source, branch.condition, {">": 1, ">=": 1, "<": -1, "<=": -1})
    for condition in conditions:
        parts = condition.operands if isinstance(condition, s.And) else [condition]
        for part in parts if len(dropped) > 1 or len(parts) > 1 else ():
            yield part.span, f"`{source.quote(part.span)}` is dropped", {part.span: "true"}
        for part in parts:
            for each in part.operands if isinstance(part, s.Or) else [part]:
                if isinstance(each, s.Binary):
                    yield from _looser(source, each)


def _looser(source: Source, comparison: s.Binary) -> Iterator[_Mutation]:
    if comparison.operator in ("<", ">"):
        yield _becomes(source, comparison, f"{comparison.operator}=")
    yield from _moved(source, comparison, {"<=": 1, ">=": -1})


def _moved(source: Source, comparison: s.Binary, steps: Mapping[str, int]) -> Iterator[_Mutation]:
    """The mutation that moves a comparison's bound by the step for its operator."""
    operator, bound = comparison.operator, comparison.right
    amount, unit = (bound.amount, f" {bound.unit}") if isinstance(bound, s.Period) else (bound, "")
    if operator in steps and isinstance(amount, s.Constant) and amount.value is not None:
        moved = amount.value + steps[operator]
        yield _becomes(source, comparison, operator, f"{moved}{unit}{'s' if unit and moved != 1 else ''}")


def _becomes(source: Source, comparison: s.Binary, operator: str, right: str | None = None) -> _Mutation:
    left = comparison.left.span
    between = Span(left.end, comparison.right.span.start)
    edits = {between: source.text[between.start : between.end].replace(comparison.operator, operator, 1)}
    edits |= {comparison.right.span: right} if right else {}
    new = f"{source.quote(left)} {operator} {right or source.quote(comparison.right.span)}"
    return comparison.span, f"`{source.quote(comparison.span)}` becomes `{new}`", edits
