"""What a spec would change in a store's conversations, counted and put in words for their owner."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from charter.replay.departures import TITLES, Departure, Kind
from charter.stores.history import StoredConversation


class ChangeImpact:
    def __init__(self) -> None:
        self.conversations = self.different = self.not_known = 0
        self._changes = Counter[tuple[Kind, str, str | None]]()

    def add(self, found: Sequence[Departure]) -> None:
        changes = dict.fromkeys(
            (each.kind, each.tool, each.rule) for each in found if each.kind != "not_known"
        )
        self._changes.update(changes.keys())
        self.conversations += 1
        self.different += bool(changes)
        self.not_known += bool(found) and not changes

    @property
    def same(self) -> int:
        return self.conversations - self.different - self.not_known

    def to_json(self) -> dict[str, Any]:
        changes = [
            {"kind": kind, "tool": tool, "rule": rule, "conversations": count}
            for (kind, tool, rule), count in self._changes.most_common()
        ]
        counts = {"same": self.same, "different": self.different, "not_known": self.not_known}
        return {"conversations": self.conversations, **counts, "changes": changes}

    def lines(self) -> Iterator[str]:
        yield f"{'Conversations':<32}{self.conversations:,}"
        yield f"{'Would go the same way':<32}{self.same:,}"
        yield f"{'Cannot be told':<32}{self.not_known:,}"
        yield f"{'Would go differently':<32}{self.different:,}"
        for (kind, tool, rule), count in self._changes.most_common():
            yield f"{count:>7,}  {tool} {TITLES[kind]}" + (f" ({rule})" if rule else "")


def describe(stored: StoredConversation, found: Sequence[Departure]) -> Iterator[str]:
    yield stored.title
    told = set()
    for each in found:
        # One gap in the data would otherwise be told of at every call.
        if each.kind != "not_known" or each.detail not in told:
            yield f"  step {each.step:<3} {each.tool} {TITLES[each.kind]}: {each.detail}"
        told.add(each.detail)
