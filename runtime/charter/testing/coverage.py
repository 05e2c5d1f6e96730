"""How much of a spec the generated conversations reached."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from charter.testing.script import CallStep
from charter.testing.simulation import Transition
from charter.trace.events import Question, ToolResult
from charter_dsl import Spec
from charter_dsl.diagnostics import Span
from charter_dsl.spec import Condition

_COUNTS = {"allowed", "denied", "held", "calls", "committed", "outcomes"}
_ODD = re.compile(r"""[^\w\s.,:;?!#$£€%()/-]|[^\S\n]{2}| [.,?-]|_|[^\x00-\u024f]""")


@dataclass
class ConditionCoverage:
    """One `require` line: the calls in which it held, and those in which it did not."""

    text: str
    file: str
    line: int
    allowed: int = 0
    denied: int = 0


@dataclass
class RuleCoverage:
    """The coverage of a rule or an invariant."""

    name: str
    sentence: str
    file: str
    line: int
    conditions: list[ConditionCoverage]
    allowed: int = 0
    denied: int = 0
    held: int = 0
    """The allowed calls that the rule made wait for a code or for approval."""


@dataclass
class ToolCoverage:
    name: str
    writes: bool
    file: str
    line: int
    conditions: list[ConditionCoverage]
    calls: int = 0
    committed: int = 0
    """Calls that changed the data."""
    outcomes: Counter[str] = field(default_factory=Counter)
    """The number of calls with each status."""

    @property
    def reached(self) -> bool:
        return bool(self.committed if self.writes else self.outcomes["done"])


class Exchange(NamedTuple):
    """What a customer read about one call that was done. Either part may be empty."""

    question: str
    outcome: str

    @property
    def oddness(self) -> int:
        """The number of odd characters in the texts. Generated values are often awkward on purpose."""
        return len(_ODD.findall(self.question + self.outcome))


@dataclass
class SpecCoverage:
    tools: dict[str, ToolCoverage]
    rules: dict[str, RuleCoverage]
    invariants: dict[str, RuleCoverage]
    exchanges: dict[str, Exchange] = field(default_factory=dict, kw_only=True)
    """The plainest exchange of each tool."""

    @property
    def calls(self) -> int:
        return sum(tool.calls for tool in self.tools.values())

    @property
    def never_committed(self) -> list[str]:
        return [name for name, tool in self.tools.items() if tool.writes and not tool.committed]

    @property
    def never_denied(self) -> list[str]:
        return [name for name, rule in self.rules.items() if not (rule.denied or rule.held)]

    def keep_if_plainest(self, tool: str, exchange: Exchange) -> None:
        kept = self.exchanges.get(tool, exchange)
        self.exchanges[tool] = min(kept, exchange, key=lambda each: (not each.question, each.oddness))

    def add(self, other: "SpecCoverage") -> None:
        """Adds in what another shard of the same run covered."""
        for mine, theirs in zip(self._counted(), other._counted(), strict=True):
            for name in vars(mine).keys() & _COUNTS:
                setattr(mine, name, getattr(mine, name) + getattr(theirs, name))
        for tool, exchange in other.exchanges.items():
            self.keep_if_plainest(tool, exchange)

    def _counted(self) -> Iterator[ToolCoverage | RuleCoverage | ConditionCoverage]:
        for group in (self.tools, self.rules, self.invariants):
            for each in group.values():
                yield each
                yield from each.conditions

    def gaps(self) -> list[str]:
        """The tools and rules that a pass says nothing about."""
        tools = [
            f"`{name}` never {'committed' if tool.writes else 'succeeded'}"
            for name, tool in self.tools.items()
            if not tool.reached
        ]
        return [*tools, *(f"the rule `{name}` never denied" for name in self.never_denied)]

    def to_json(self) -> dict[str, Any]:
        return {
            "tools": [
                vars(tool) | {"conditions": [*map(asdict, tool.conditions)], "outcomes": dict(tool.outcomes)}
                for tool in self.tools.values()
            ],
            "rules": [*map(asdict, self.rules.values())],
            "invariants": [*map(asdict, self.invariants.values())],
            "never_committed": self.never_committed,
            "never_denied": self.never_denied,
        }


class CoverageCounter:
    """Counts each proposed call once, though the gate decides it again after assent."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.reset()

    def reset(self) -> None:
        """Starts on a new `coverage`, and leaves the last one as it is."""
        spec = self._spec
        self._conditions: dict[Span, ConditionCoverage] = {}
        self._probed: dict[Span, tuple[str, bool]] = {}
        self.coverage = SpecCoverage(
            {
                name: ToolCoverage(name, tool.writes, *self._place(tool.span), self._listed(tool.conditions))
                for name, tool in spec.tools.items()
            },
            *(
                {
                    each.name: RuleCoverage(
                        each.name, each.sentence, *self._place(each.span), self._listed(each.conditions)
                    )
                    for each in group
                }
                for group in (spec.rules, spec.invariants)
            ),
        )

    def probe(self, condition: Condition, holds: bool) -> None:
        if self._probed.get(condition.span, ("", True))[1]:
            self._probed[condition.span] = condition.owner, holds

    def count(self, transition: Transition) -> None:
        probed, self._probed = self._probed, {}
        tools = self.coverage.tools
        for result in transition.results:
            tools[result.tool].outcomes[result.status] += 1
            tools[result.tool].committed += bool(result.edits)
            self._keep_exchange(result, transition.answered)
        if not isinstance(transition.step, CallStep):
            return
        for call in transition.step.calls:
            tools[call.tool].calls += 1
        for span, (_, holds) in probed.items():
            _add(self._conditions[span], "allowed" if holds else "denied")
        for name in {need.rule for need in transition.needs}:
            self.coverage.rules[name].held += 1
        failed = {owner for owner, holds in probed.values() if not holds}
        for name in self.coverage.invariants.keys() & {owner for owner, _ in probed.values()}:
            _add(self.coverage.invariants[name], "denied" if name in failed else "allowed")
        if len(transition.step.calls) == 1:
            self._count_rules(transition, failed)

    def _keep_exchange(self, result: ToolResult, answered: Question | None) -> None:
        if result.status != "done":
            return
        is_its_own = answered and list(answered.call_ids) == [result.id] and not answered.passcode
        question = answered.text if answered and is_its_own else ""
        self.coverage.keep_if_plainest(result.tool, Exchange(question, result.told))

    def _count_rules(self, transition: Transition, failed: set[str]) -> None:
        assert isinstance(transition.step, CallStep)
        [call] = transition.step.calls
        result = next((each for each in transition.results if each.status in ("denied", "invalid")), None)
        if result and result.status == "invalid":
            return
        named = result.rule if result else None
        for rule in self._spec.tools[call.tool].rules:
            # For someone else's record the gate names the ownership rule, whichever rule failed first.
            if rule.name in failed or rule.name == named:
                _add(self.coverage.rules[named if named in self.coverage.rules else rule.name], "denied")
                return
            _add(self.coverage.rules[rule.name], "allowed")

    def _place(self, span: Span) -> tuple[str, int]:
        return self._spec.source.file_at(span.start).path, self._spec.source.position(span.start)[0]

    def _listed(self, conditions: Sequence[Condition]) -> list[ConditionCoverage]:
        for each in conditions:
            self._conditions[each.span] = ConditionCoverage(each.text, *self._place(each.span))
        return [self._conditions[each.span] for each in conditions]


def _add(counts: ConditionCoverage | RuleCoverage, verdict: Literal["allowed", "denied"]) -> None:
    setattr(counts, verdict, getattr(counts, verdict) + 1)
