"""What earlier conversations have taught: which calls pass, and which steps lead somewhere new."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from random import Random

from charter.testing.playback import Problem
from charter.testing.script import Call, Script
from charter_dsl.spec import Condition, Tool

_CALLS_KEPT = 12
_LONGEST_OPENING = 30


@dataclass
class Memory:
    emphasis: Mapping[str, float] = field(default_factory=dict)
    """How much more often than usual to call some tools."""
    conversations: int = 0
    problems: dict[Problem, Script] = field(default_factory=dict)
    """Each with the shortest conversation that has shown it."""
    openings: list[Script] = field(default_factory=list)
    """Conversations that ended on something new, and are worth going on from."""
    passing: dict[tuple[str | None, str], list[Call]] = field(default_factory=lambda: defaultdict(list))
    """By customer and tool."""
    done: Counter[str] = field(default_factory=Counter)
    misses: Counter[Hashable] = field(default_factory=Counter)
    """For a comparison and a dial: how often turning the dial has made no difference."""
    swept: Counter[Hashable] = field(default_factory=Counter)
    """For a limit and a tool: how often the calls on either side of it have been tried."""
    shown: Counter[Condition] = field(default_factory=Counter)
    """How often a call has been made because it fails this condition."""
    _seen: set[Hashable] = field(default_factory=set)

    def weight(self, tool: Tool) -> float:
        """A tool that is seldom done gets more tries, but not all of them."""
        usual = 0.1 if tool.hands_off else 6 if tool.writes else 1 if tool.rules or tool.conditions else 0.3
        rarity = 1 + 2 / (1 + self.done[tool.name] / 5)
        return usual * rarity * self.emphasis.get(tool.name, 1)

    def keep_call(self, customer: str | None, call: Call, random: Random) -> None:
        self.done[call.tool] += 1
        calls = self.passing[customer, call.tool]
        if call not in calls:
            calls.append(call)
        if len(calls) > _CALLS_KEPT:
            del calls[random.randrange(len(calls))]

    def keep_opening(self, novelty: Hashable, script: Script) -> None:
        if novelty not in self._seen and len(script) <= _LONGEST_OPENING:
            self._seen.add(novelty)
            self.openings.append(script)

    def keep_problems(self, problems: Mapping[Problem, Script]) -> None:
        for problem, script in problems.items():
            if problem not in self.problems or len(script) < len(self.problems[problem]):
                self.problems[problem] = script
