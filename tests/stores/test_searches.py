"""Every store answers a search, an order and `next_id` as a scan would."""

import random

import pytest

from charter.stores.memory import Collection, Overlay
from charter.stores.protocol import ABSENT, Source
from charter_dsl.indexes import ITEMS, Index
from tests.support.specs import confirmed, domain_of

NOTES = domain_of("""
    data notes: map of { tags: list of text, size: int }
    data pins: map of { notes: list of key of notes }
    tool add "." { input prefix: text  let id = next_id(notes, prefix, 2)
      set notes[id] = {tags: [], size: 0}  return [id, next_id(keys(notes), prefix, 2)] }
    tool drop "." { input id: text  remove notes[id]  return next_id(notes, "N", 2) }
""")
KEYS = [
    "N",
    "N7",
    "N007",
    "N9",
    "N10",
    "N20261",
    "N2026003",
    "N٩٩",
    "M5",
    "12",
    "N-3",
    "N4x",
    "N" + "1" * 100,
]
PREFIXES = ["", "N", "N2", "N2026", "N0", "N-", "M", "Z"]
BY_TAG = Index(("tags", ITEMS))
BY_BOTH = Index.on([BY_TAG, Index(("size",))])


class Scanned(Source):
    def __init__(self, source):
        self.get, self.items = source.get, source.items


def note(pick):
    return {"tags": [pick("ab") for _ in range(pick(range(3)))], "size": pick(range(2))}


@pytest.mark.parametrize("in_memory", [True, False])
def test_indexes_give_what_a_scan_gives_under_any_writes(worker, in_memory):
    pick = random.Random(1).choice
    entries = {key: note(pick) for key in reversed(KEYS[2:])}
    base = Collection(entries) if in_memory else worker(NOTES, {"notes": entries}).sources["notes"]
    for _ in range(25):
        source = base
        for _ in range(2):
            source = Overlay(source, {pick(KEYS): pick([ABSENT, note(pick)]) for _ in range(3)})
            scan, prefix = Scanned(source), pick(PREFIXES)
            assert list(source.highest(prefix, 1)) == scan.highest(prefix, 1)
            for index, value in (BY_TAG, "a"), (BY_BOTH, ("b", 1)):
                assert list(source.find(index, value)) == scan.find(index, value)


def test_next_id_follows_what_is_added_and_removed(worker):
    empty = {"tags": [], "size": 0}
    data = {"notes": dict.fromkeys(["N9", "N098", "N2026003"], empty), "pins": {"p": {"notes": ["N9"]}}}
    session = NOTES.session(store=worker(NOTES, data))
    assert confirmed(session, "add", prefix="N2026").result == ["N202604", "N202605"]
    assert confirmed(session, "drop", id="N2026003").result == "N202605"
    assert confirmed(session, "drop", id="N202604").result == "N99"
    assert confirmed(session, "add", prefix="N").result == ["N99", "N100"]
    assert confirmed(session, "drop", id="N9").status == "failed"
