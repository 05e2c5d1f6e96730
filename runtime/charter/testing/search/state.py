"""What earlier conversations have taught: which calls pass, and which steps lead somewhere new."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from charter.testing.script import Script, ScriptCall
from charter.testing.simulation import PropertyFailure
from charter_dsl.spec import Condition, Tool
from charter_dsl.syntax import Node
from charter_dsl.values import Value

_CALLS_KEPT = 12
_LONGEST_PREFIX = 40
_EMPHASIS = 8


@dataclass(frozen=True)
class Focus:
    """Where two versions of a spec differ."""

    tools: Mapping[str, float] = field(default_factory=dict)
    """The tools that the changes reach, each with its share of them."""
    limits: Collection[Node] = ()
    """The changed comparisons, of both versions."""
    values: Sequence[tuple[Value, Collection[str]]] = ()
    """The constants that came or went, each with the names that stand beside it."""


@dataclass
class CorpusEntry:
    """Steps that ended on something new, and are worth going on from."""

    script: Script
    effect: Hashable
    uses: int = 0


@dataclass
class SearchState:
    """What one shard of the search carries from each conversation to the next."""

    focus: Focus = field(default_factory=Focus)
    conversations: int = 0
    failures: dict[PropertyFailure, Script] = field(default_factory=dict)
    """The failures so far, each with the shortest conversation that has shown it."""
    passing: dict[tuple[str | None, str], list[ScriptCall]] = field(default_factory=lambda: defaultdict(list))
    """Some of the calls that were done, by customer and tool."""
    done: Counter[str] = field(default_factory=Counter)
    effects: Counter[Hashable] = field(default_factory=Counter)
    misses: Counter[Hashable] = field(default_factory=Counter)
    """For a comparison, a tool and its input: how often changing the input has made no difference."""
    swept: Counter[Hashable] = field(default_factory=Counter)
    """For a limit and a tool: how often the calls on either side of it have been tried."""
    nudged: Counter[Hashable] = field(default_factory=Counter)
    """For a comparison and a tool: how often a call has been changed so as to turn it."""
    neared: Counter[Hashable] = field(default_factory=Counter)
    """For a limit and a tool: how often a call has been repeated so as to reach it."""
    tried: Counter[str] = field(default_factory=Counter)
    """How often each write has been tried as the next step of a script from the corpus."""
    collided: Counter[str] = field(default_factory=Counter)
    """How often each write has been a starting point for collisions."""
    trespassed: Counter[str] = field(default_factory=Counter)
    """How often each tool has been called on another customer's records at the end of a conversation."""
    shown: Counter[Condition] = field(default_factory=Counter)
    """How often a call has been made because it fails this condition."""
    _idle: dict[Tool, int] = field(default_factory=dict)
    """How many of each tool's conditions no call has been made to fail."""
    _corpus: dict[Hashable, CorpusEntry] = field(default_factory=dict)

    def weight(self, tool: Tool) -> float:
        """A tool that is seldom done gets more tries, but not all of them; so does one with an idle rule."""
        usual = 0.1 if tool.hands_off else 6 if tool.writes else 1 if tool.rules or tool.conditions else 0.3
        rarity = 1 + 1 / (1 + self.done[tool.name] / 5)
        if tool not in self._idle:
            self._idle[tool] = sum(not self.shown[each] for rule in tool.rules for each in rule.conditions)
        emphasis = _EMPHASIS if tool.name in self.focus.tools else 1
        return usual * rarity * (1 + min(self._idle[tool], 3) / 2) * emphasis

    def count_denial(self, condition: Condition) -> None:
        if not self.shown[condition]:
            self._idle.clear()
        self.shown[condition] += 1

    def keep_call(self, customer: str | None, call: ScriptCall, random: Random) -> None:
        self.done[call.tool] += 1
        calls = self.passing[customer, call.tool]
        if call not in calls:
            calls.append(call)
        if len(calls) > _CALLS_KEPT:
            del calls[random.randrange(len(calls))]

    def is_new(self, feature: Hashable) -> bool:
        return feature not in self._corpus

    def add_to_corpus(self, feature: Hashable, effect: Hashable, script: Script) -> None:
        known = self._corpus.setdefault(feature, CorpusEntry(script, effect))
        known.script = min(known.script, script, key=len)

    def prefix(self, random: Random) -> Script:
        """A script from the corpus, most likely a little-used one with a rare effect. It may be empty."""
        entries = [each for each in self._corpus.values() if len(each.script) <= _LONGEST_PREFIX]
        if not entries:
            return ()
        weights = [1 / ((1 + each.uses) * self.effects[each.effect] ** 2) for each in entries]
        [chosen] = random.choices(entries, weights)
        chosen.uses += 1
        return chosen.script

    def keep_failures(self, failures: Mapping[PropertyFailure, Script]) -> None:
        for failure, script in failures.items():
            if failure not in self.failures or len(script) < len(self.failures[failure]):
                self.failures[failure] = script
