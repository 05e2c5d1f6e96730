"""The values that a spec and its data offer, by the names under which they are kept."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import islice

from charter.stores.protocol import ABSENT, Sources
from charter.testing.analysis import SpecAnalysis
from charter.testing.owners import Owners
from charter.testing.places import places
from charter.testing.script import entry_type
from charter_dsl import types as t
from charter_dsl.clock import is_date, is_datetime
from charter_dsl.context import WHOLE
from charter_dsl.values import Value

RecordAddress = tuple[str, str]
"""A collection and a key."""

Pools = dict[str, list[Value]]
"""Values by the name of their field. Under the empty name are all the plain values."""

_SAMPLED_RECORDS = 40


@cache
def singular(name: str) -> str:
    return name.removesuffix("ies") + "y" if name.endswith("ies") else name.removesuffix("s")


@cache
def likely_names(name: str) -> list[str]:
    """The fields that an input may mean, likeliest first: for `new_item_ids`, `new_item_id`, `item_id`..."""
    words = singular(name).split("_")
    runs = [
        words[start : start + size]
        for size in range(len(words), 0, -1)
        for start in range(len(words) - size, -1, -1)
    ]
    return ["_".join(run) for run in runs if run != ["id"] or len(words) == 1]


class ValueDictionary:
    def __init__(self, analysis: SpecAnalysis, owners: Owners, sources: Sources) -> None:
        self.analysis = analysis
        self.spec = analysis.spec
        self.owners = owners
        self.keys = {name: [key for key, _ in source.items()] for name, source in sources.items()}
        self.belongings: dict[str, list[RecordAddress]] = defaultdict(list)
        for name in owners.collections:
            for key, record in sources[name].items():
                for owner in owners.of(sources, name, key, record):
                    self.belongings[owner].append((name, key))
        self._pools: dict[RecordAddress, tuple[Value, Pools]] = {}
        sample = [(name, key) for name, keys in self.keys.items() for key in islice(keys, _SAMPLED_RECORDS)]
        self.everywhere = merged(self.pools(sources, each) for each in sample)
        self.start = self._start()

    def pools(self, sources: Sources, address: RecordAddress) -> Pools:
        collection, key = address
        record = sources[collection].get(key)
        if address not in self._pools or self._pools[address][0] is not record:
            self._pools[address] = record, {} if record is ABSENT else self._harvest(collection, key, record)
        return self._pools[address][1]

    def _harvest(self, collection: str, key: str, record: Value) -> Pools:
        pools: Pools = defaultdict(list)

        def add_keys(name: str, keys: Iterable[str]) -> None:
            for each in (singular(name), f"{singular(name)}_id", f"{name.partition('_')[0]}_id", ""):
                pools[each] += keys

        add_keys(collection, [key] if key != WHOLE else [])
        for _, name, value, type, _ in places(record, entry_type(self.spec, collection), collection):
            if value is not None:
                pools[singular(name)].append(value)
                if not isinstance(value, dict | list):
                    pools[""].append(value)
                elif isinstance(t.required(type), t.MapOf):
                    add_keys(name, value)
        return pools

    def _start(self) -> str:
        """The starting time: the spec's own, or just after the latest in the data, so that a seed repeats."""
        zone = self.spec.locale.zone
        if self.spec.now:
            return zone.stamp(zone.instant(self.spec.now))
        texts = [
            each for each in self.everywhere.get("", ()) if isinstance(each, str) and "1970" < each < "2200"
        ]
        times = [zone.instant(each) for each in texts if is_date(each) or is_datetime(each)]
        return zone.stamp(max(times, default=datetime(2026, 1, 5, tzinfo=UTC)) + timedelta(hours=12))


def merged(several: Iterable[Pools]) -> Pools:
    pools: Pools = defaultdict(list)
    for each in several:
        for name, values in each.items():
            pools[name] += values
    return pools
