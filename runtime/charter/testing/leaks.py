"""Whether a text that a customer is shown holds a part of someone else's record.

The strangers' records are disguised, one field at a time, and the text is made again. If the disguise
shows, so did the field. A text that only depends on them, such as a list of free seats, does not show it.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from charter.stores.memory import overlaid
from charter.stores.protocol import ABSENT, Change, Sources
from charter.testing.analysis import SpecAnalysis
from charter.testing.owners import Owners
from charter.testing.places import ValuePlace, places, replaced
from charter.testing.script import GivenStep, entry_type
from charter.testing.simulation import WatchedSource
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.reads import reachable
from charter_dsl.values import FAULTS, Value

_LETTER, _YEAR = "ǂ", "2987"
_NUMBER, _DIGITS = 98_765_500_000, "98765"
"""The digits outlast whatever a call adds to the number or takes from it."""
_MOST_RECORDS = 40


class Observer(NamedTuple):
    customers: frozenset[str | None]
    """The customers whose records the observer may see."""
    values: Collection[Value]
    """The values that the observer has given."""
    fields: Collection[str]
    """The fields that the tool's question shows anyway, of a record that the observer names."""


class LeakDetector:
    def __init__(self, analysis: SpecAnalysis, owners: Owners) -> None:
        self._analysis, self._spec, self._owners = analysis, analysis.spec, owners

    def find(
        self, render: Callable[[Sources], str], sources: Sources, observer: Observer, line: s.Node
    ) -> str | None:
        """The part of another customer's data that a line shows, in words, if it shows any."""
        watched = {name: WatchedSource(sources[name]) for name in self._owners.collections}
        text = render({**sources, **watched})
        theirs, known = [], [*observer.values, *observer.customers]
        for name, source in watched.items():
            for key, record in dict(source.source.items() if source.scanned else source.handed_out).items():
                whose = self._owners.of(sources, name, key, record)
                if whose & observer.customers:
                    known += [each.value for each in self._leaves(GivenStep(name, key, record))]
                elif whose:
                    theirs.append(GivenStep(name, key, record))
        if len(theirs) > _MOST_RECORDS:
            theirs.sort(key=lambda each: _resemblance(each, text), reverse=True)
        for part, changes in self._disguises(theirs[:_MOST_RECORDS], observer, known, line):
            with suppress(*FAULTS):
                if _marks(render(overlaid(sources, changes))) > _marks(text):
                    return part
        return None

    def _disguises(
        self, theirs: list[GivenStep], observer: Observer, known: list[Value], line: s.Node
    ) -> Iterator[tuple[str, list[Change]]]:
        """The disguises to try. Fields that the line does not name cannot steer it, so they go together."""
        names = self._analysis.names_in(line)
        # A total, such as the seats that are left, is no one customer's.
        calls = (each for each in reachable(self._analysis.model, [line]) if isinstance(each, s.Call))
        summed = {
            name for each in calls if each.function.text == "sum" for name in self._analysis.names_in(each)
        }
        records: dict[str, dict[tuple[str, str], Value]] = {}
        renamed: dict[str, list[Change]] = {}
        for position, given in enumerate(theirs):
            name, key, is_known = given.collection, given.key, given.key in known
            if not is_known and not self._is_only_held(name):
                renamed.setdefault(f"the keys of `{name}`", []).extend(
                    [
                        Change(name, key, ABSENT, ABSENT),
                        Change(name, f"{_LETTER}{position}", ABSENT, given.record),
                    ]
                )
            for leaf in self._leaves(given):
                is_told = leaf.value in observer.values or (
                    is_known and (leaf.value == key or leaf.name in observer.fields)
                )
                is_summed = leaf.name in summed and not isinstance(leaf.value, str)
                if not (is_told or is_summed) and self._is_private(name, leaf):
                    part = f"`{leaf.name}` in `{name}`" if leaf.name in names else f"a record of `{name}`"
                    group = records.setdefault(part, {})
                    group[name, key] = replaced(
                        group.get((name, key), given.record), leaf.path, _disguised(leaf)
                    )
        for part, group in records.items():
            yield part, [Change(name, key, ABSENT, record) for (name, key), record in group.items()]
        yield from renamed.items()

    def _leaves(self, given: GivenStep) -> list[ValuePlace]:
        parts = places(given.record, entry_type(self._spec, given.collection), given.collection)
        return [each for each in parts if not isinstance(each.value, dict | list | bool | None)]

    def _is_only_held(self, collection: str) -> bool:
        """Whether a collection's records are public whoever holds them, as seats are."""
        links = self._owners.links.get(collection)
        return bool(links) and all(self._is_optional(collection, field) for field in links or ())

    def _is_private(self, collection: str, leaf: ValuePlace) -> bool:
        return not self._is_only_held(collection) or self._is_optional(collection, str(leaf.path[0]))

    def _is_optional(self, collection: str, field: str) -> bool:
        record = entry_type(self._spec, collection)
        return isinstance(record, t.Record) and isinstance(record.fields[field].type, t.Optional)


def _disguised(leaf: ValuePlace) -> Value:
    """The value in disguise. A text keeps its length, so that even its last four characters give it away."""
    if not isinstance(leaf.value, str):
        return _NUMBER
    if t.required(leaf.type) in (t.DATE, t.DATETIME):
        return _YEAR + leaf.value[4:]
    return "".join(_LETTER if each.isalnum() else each for each in leaf.value)


def _marks(text: str) -> int:
    digits = "".join(filter(str.isalnum, text))
    return text.count(_LETTER) + text.count(_YEAR) + digits.count(_DIGITS)


def _resemblance(given: GivenStep, text: str) -> int:
    values = [given.key, *(given.record.values() if isinstance(given.record, dict) else [given.record])]
    return sum(len(str(each)) for each in values if not isinstance(each, dict | list) and str(each) in text)
