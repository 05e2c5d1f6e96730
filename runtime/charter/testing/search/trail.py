"""Where one conversation has got to: the steps that had an effect, and the records that they wrote."""

from collections.abc import Collection, Hashable, Iterator
from decimal import Decimal

from charter.stores.protocol import ABSENT
from charter.testing.playback import Turn
from charter.testing.script import Call, Clock, Propose, Say, Script
from charter.testing.search.facts import Address
from charter.trace.events import ToolResult
from charter_dsl.values import Value

_REMEMBERED = 3


class Trail:
    def __init__(self, states: Collection[str]) -> None:
        """`states` are the texts that the spec itself names, such as "cancelled"."""
        self._states = states
        self.script: Script = ()
        self.at_hand: list[Address] = []
        """What the latest write touched."""
        self.histories: dict[Address, tuple[str, ...]] = {}
        """The latest few tools that wrote each record."""
        self.proposed: tuple[Call, ...] = ()

    def follow(self, turn: Turn) -> None:
        step = turn.step
        done = [result for result in turn.results if result.status == "done"]
        if isinstance(step, Propose):
            self.proposed = step.calls
            self.script += (step,) if done else ()
        elif isinstance(step, Say) and turn.answered:
            self.script += (Propose(self.proposed), step) if done else (step,) * (not step.withholds_assent)
        elif isinstance(step, Clock) and self.script and isinstance(self.script[-1], Clock):
            self.script = (*self.script[:-1], step)
        else:
            self.script += (step,)
        for result in done:
            self.histories |= dict(self._histories_after(result))
        if turn.changes and done:
            self.at_hand = [(name, key) for name, key, _, after in turn.changes if after is not ABSENT]

    def effect(self, result: ToolResult) -> Hashable:
        """What a write did, without the particulars."""
        places = (("/".join(edit["path"][:3:2]), self._gist(edit.get("after"))) for edit in result.edits)
        return result.tool, frozenset(places)

    def novelties(self, result: ToolResult) -> list[Hashable]:
        """For a write still to be followed: its effect after what each of its records has been through."""
        return [(name, history, self.effect(result)) for (name, _), history in self._histories_after(result)]

    def _histories_after(self, result: ToolResult) -> Iterator[tuple[Address, tuple[str, ...]]]:
        for name, key in dict.fromkeys(tuple(edit["path"][:2]) for edit in result.edits):
            yield (name, key), (*self.histories.get((name, key), ()), result.tool)[-_REMEMBERED:]

    def _gist(self, value: Value) -> Hashable:
        if isinstance(value, bool) or (isinstance(value, str) and value in self._states):
            return value
        if isinstance(value, int | Decimal):
            return "negative" if value < 0 else "positive" if value else "zero"
        return "something" if value else "nothing"
