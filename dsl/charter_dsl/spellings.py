"""Finds an id among a map's keys, which may have been stored before the id had a pattern."""

from collections.abc import Iterable
from dataclasses import dataclass

from charter_dsl.context import Table
from charter_dsl.indexes import BY_SPELLING
from charter_dsl.patterns import MAX_LENGTH, bare
from charter_dsl.types import Pattern
from charter_dsl.values import Value


@dataclass(frozen=True)
class Spelling:
    """Each method gives the key under which the entry is kept, or else the one to keep it under."""

    patterns: tuple[Pattern, ...]
    whole: bool
    """Whether the id is all of the key, rather than a part as in `"{id}/{year}"`."""

    def in_table(self, table: Table, key: str) -> str:
        return key if table.has(key) else self._among(table.find(BY_SPELLING, bare(key)), key)

    def in_map(self, entries: dict[str, Value], key: str) -> str:
        letters = bare(key)
        return key if key in entries else self._among((e for e in entries if bare(e) == letters), key)

    def _among(self, alike: Iterable[str], key: str) -> str:
        if self.whole:
            return next(iter(alike), key) if any(each.canonical(key) for each in self.patterns) else key
        return next((each for each in alike if self._differ_only_in_ids(key, each)), key)

    def _differ_only_in_ids(self, key: str, stored: str) -> bool:
        """Outside the ids, punctuation may be what tells two keys apart."""
        waiting, reached = [(0, 0)], set[tuple[int, int]]()
        while waiting:
            here, there = places = waiting.pop()
            if places in reached:
                continue
            reached.add(places)
            if key[here : here + 1] == stored[there : there + 1] != "":
                waiting.append((here + 1, there + 1))
            for pattern in self.patterns:
                for end in range(here + 1, min(len(key), here + MAX_LENGTH) + 1):
                    if pattern.canonical(id := key[here:end]) == id:
                        stops = range(there + 1, min(len(stored), there + 2 * MAX_LENGTH) + 1)
                        waiting += [(end, at) for at in stops if pattern.canonical(stored[there:at]) == id]
        return (len(key), len(stored)) in reached
