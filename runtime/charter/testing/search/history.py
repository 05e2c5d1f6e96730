"""Where one conversation has got to: the steps that had an effect, and the records that they wrote."""

from collections.abc import Collection, Hashable, Iterator
from decimal import Decimal

from charter.stores.protocol import ABSENT
from charter.testing.script import CallStep, ClockStep, SayStep, Script, ScriptCall
from charter.testing.search.dictionary import RecordAddress
from charter.testing.simulation import Transition
from charter.trace.events import ToolResult
from charter_dsl.values import Value

_REMEMBERED = 3


class ConversationHistory:
    def __init__(self, states: Collection[str]) -> None:
        """`states` are the texts that the spec itself names, such as "cancelled"."""
        self._states = states
        self.script: Script = ()
        self.at_hand: list[RecordAddress] = []
        """The records that the latest write touched."""
        self.histories: dict[RecordAddress, tuple[str, ...]] = {}
        """The latest few tools that wrote each record."""
        self.proposed: tuple[ScriptCall, ...] = ()

    def follow(self, transition: Transition) -> None:
        step = transition.step
        done = [result for result in transition.results if result.status == "done"]
        if isinstance(step, CallStep):
            self.proposed = step.calls
            self.script += (step,) if done else ()
        elif isinstance(step, SayStep) and transition.answered:
            self.script += (CallStep(self.proposed), step) if done else (step,) * (not step.withholds_assent)
        elif isinstance(step, ClockStep) and self.script and isinstance(self.script[-1], ClockStep):
            self.script = (*self.script[:-1], step)
        else:
            self.script += (step,)
        for result in done:
            self.histories |= dict(self._histories_after(result))
        if transition.changes and done:
            self.at_hand = [(name, key) for name, key, _, after in transition.changes if after is not ABSENT]

    def effect(self, result: ToolResult) -> Hashable:
        """What a write did, without the particulars."""
        places = (("/".join(edit["path"][:3:2]), self._gist(edit.get("after"))) for edit in result.edits)
        return result.tool, frozenset(places)

    def features(self, result: ToolResult) -> list[Hashable]:
        """The features of a write still to be followed: its effect, with the history of each record."""
        return [(name, history, self.effect(result)) for (name, _), history in self._histories_after(result)]

    def _histories_after(self, result: ToolResult) -> Iterator[tuple[RecordAddress, tuple[str, ...]]]:
        for name, key in dict.fromkeys(tuple(edit["path"][:2]) for edit in result.edits):
            yield (name, key), (*self.histories.get((name, key), ()), result.tool)[-_REMEMBERED:]

    def _gist(self, value: Value) -> Hashable:
        if isinstance(value, bool) or (isinstance(value, str) and value in self._states):
            return value
        if isinstance(value, int | Decimal):
            return "negative" if value < 0 else "positive" if value else "zero"
        return "something" if value else "nothing"
