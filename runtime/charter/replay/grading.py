"""Did a conversation do its task? Its final data must be the gold calls', and it must say what was asked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from charter.domain import Data, Domain
from charter.sessions.observe import perform_as_asked
from charter.stores.edits import differences
from charter.stores.memory import MemoryStore
from charter.stores.protocol import Change
from charter.trace.events import AgentMessage, Event, Notice, Question
from charter.trace.gold import Gold


class Difference(TypedDict):
    """One place where the data is not as it should be. A side that lacks the place is left out."""

    path: list[str]
    expected: NotRequired[Any]
    actual: NotRequired[Any]


@dataclass(frozen=True)
class Grade:
    differences: Sequence[Difference]
    missing_outputs: Sequence[str]
    finished: bool = True

    @property
    def reward(self) -> float:
        return float(self.finished and not self.differences and not self.missing_outputs)


def gold_changes(
    domain: Domain,
    gold: Gold,
    data: Data = None,
    now: str | None = None,
    verified: Mapping[str, Any] | None = None,
) -> list[Change]:
    """What the gold calls do to fresh data, rules aside. One that a tool refuses does nothing."""
    store = MemoryStore(domain.dataset(data).sources)
    session = domain.session(now=now, verified=verified, guarded=False, store=store)
    for tool, arguments in gold.calls:
        perform_as_asked(session, tool, arguments)
    return store.changes()


def grade(
    expected: Iterable[Change],
    actual: Iterable[Change],
    outputs: Iterable[str],
    events: Iterable[Event],
    *,
    finished: bool = True,
) -> Grade:
    """`expected` and `actual` are changes to the same starting data, so nothing else needs comparing."""
    said = [
        event.text.lower().replace(",", "")
        for event in events
        if isinstance(event, AgentMessage | Notice | Question)
    ]
    missing = [output for output in outputs if not any(output.lower() in text for text in said)]
    return Grade(_differences(expected, actual), missing, finished)


def _differences(expected: Iterable[Change], actual: Iterable[Change]) -> list[Difference]:
    entries = {(each.collection, each.key): (each.after, each.before) for each in expected}
    for collection, key, before, after in actual:
        entries[collection, key] = entries.get((collection, key), (before,))[0], after
    found = []
    for place, (wanted, got) in entries.items():
        for edit in differences([*place], wanted, got):
            if edit.get("before") == edit.get("after"):
                continue  # An absent field equals one that is none.
            found.append(difference := Difference(path=edit["path"]))
            if "before" in edit:
                difference["expected"] = edit["before"]
            if "after" in edit:
                difference["actual"] = edit["after"]
    return found
