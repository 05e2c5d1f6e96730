"""An invariant is checked only for the records that a write can affect, with the verdict of a full check."""

import random
from dataclasses import replace
from functools import cache

import pytest

from charter.sessions.contexts import InvariantContext, Moment, Reading
from charter.sessions.invariants import broken_invariants
from charter.stores.memory import Collection
from charter.stores.protocol import ABSENT, Change
from charter_dsl.compiler import declarations
from charter_dsl.values import FAULTS
from tests.support.specs import confirmed, domain_of, marked

WORLD = """
timezone "Europe/Paris"
type Code = text like "R-{1 digits}"
type Ticket = { id: text, price: int, seat: optional text, at: datetime, team: text, tags: list of text }
data tickets: map of Ticket
data payouts: map of { ticket: text, amount: int, team: text, code: Code }
data teams: map of { limit: int, parent: text, members: map of int }
data receipts: map of int
data slots: map of int
data cap: int = 3
session team: optional text

define paid(id: text): int = sum(p.amount for p in values(payouts) if p.amount > 0 and p.ticket == id)
tool pay "." { input id: text  input ticket: text  input amount: int
  set payouts[id] = {ticket: ticket, amount: amount, team: "a", code: "R-1"} }
tool move "." { input id: text  input seat: optional text  set tickets[id].seat = seat or none }
tool rest "." { input id: text  let team = teams[id]  set team.limit = 0  set cap = 0  set session.team = id }
"""
OTHERS = "for o in values(tickets)"
PAYOUTS = "each t in tickets  require paid(t.id) <= t.price"
SEATS = f"each t in tickets  require t.seat == none or count(o {OTHERS} if o.seat == t.seat) == 1"
BOUNDED = [
    PAYOUTS,
    SEATS,
    "each p in payouts  require p.ticket not in tickets or paid(p.ticket) <= tickets[p.ticket].price",
    f"each t in tickets  require count(o {OTHERS} if o.seat == t.seat) <= 2",
    f"each t in tickets  require not any(o.id != t.id and o.team == t.team and o.at == t.at {OTHERS})",
    f"each t in tickets  require all(o.id == t.id or o.seat == none or o.seat != t.seat {OTHERS})",
    f"""each t in tickets  if t.seat != none {{
        require count(o {OTHERS} if o.seat != none if lower(o.seat) == lower(t.seat)) == 1 }}""",
    f"each t in tickets  require first(o.id {OTHERS} if o.team == t.team) == t.id or t.price > 1",
    "each t in tickets  let team = teams[t.team]  require t.price <= teams[team.parent].limit",
    "each t in tickets  for tag in t.tags { require tag not in teams or teams[tag].limit > 0 }",
    "each t in teams  require all(id not in tickets or tickets[id].price >= n for id, n in t.members)",
    """each t in tickets  for id, p in payouts { if p.ticket == t.id {
        require p.amount <= teams[p.team].limit and (id not in teams or teams[id].limit > 0) } }""",
    "each p in payouts  require p.code not in receipts or receipts[p.code] >= p.amount",
    "each t in tickets  require t.at not in slots or slots[t.at] >= t.price",
    "each t in tickets  require paid(t.id) >= before(paid(t.id)) or t.price > 1",
    "each t in tickets  require t.team != session.team or t.price > 0",
    "each t in tickets  require t.seat != session.team or t.price > 1",
]
UNBOUNDED = [
    "each t in tickets  require t.price <= cap",
    "each t in tickets  require t.price <= teams[trim(t.team)].limit",
    f"each t in tickets  require count(o {OTHERS} if o.seat == first(t.tags)) <= 1",
    f"each t in tickets  require count(o {OTHERS} if teams[o.team].limit > 0 and o.seat == t.seat) <= 2",
    "each t in tickets  require session.team == none or t.price > 0",
    "each t in tickets  require count(created(payouts)) <= t.price",
]
NAMES, TIMES = list("abcd"), ["2026-01-05T10:00:00", "2026-01-05T09:00:00Z", "2026-01-05T11:00:00"]
KEYS = {"receipts": ["r 1", "R-2"], "slots": TIMES[1:], "cap": [""]}


def domain_with(invariant):
    return domain_of(f'{WORLD} invariant holds "It holds." {{ {invariant} }}')


def entry(pick, collection, key):
    number, name = pick(range(4)), pick(NAMES)
    if collection == "tickets":
        seat, tags = pick([None, "a", "A", "b", "c"]), [pick(NAMES) for _ in range(pick(range(3)))]
        return {"id": key, "price": number, "seat": seat, "at": pick(TIMES), "team": name, "tags": tags}
    if collection == "payouts":
        return {"ticket": name, "amount": number, "team": pick(NAMES), "code": pick(["R-1", "R-2"])}
    if collection == "teams":
        return {"limit": number, "parent": name, "members": {pick(NAMES): pick(range(3))}}
    return number


def random_write(spec, pick):
    """Data, which may be wrong already, and a write that changes, adds and removes some of it."""
    [invariant] = spec.invariants
    places = [(name, key) for name in spec.data for key in KEYS.get(name, NAMES)]
    data = {name: {} for name in spec.data}
    for name, key in places:
        if name == "cap" or pick(range(6)):
            data[name][key] = entry(pick, name, key)
    changes, read = [], [place for place in places if place[0] in invariant.sources]
    for name, key in dict.fromkeys(pick(read) for _ in range(pick([0, 1, 1, 1, 2]))):
        before = data[name].get(key, ABSENT)
        after = entry(pick, name, key) if name == "cap" or pick(range(4)) else ABSENT
        changes += [Change(name, key, before, after)] * (before != after)
    old, new = ({"team": pick([None, *NAMES])} for _ in range(2))
    sources = {name: Collection(entries) for name, entries in data.items()}
    return Reading(sources, old, None, Moment.at(TIMES[0])), changes, pick([old, new])


def holds(invariant, context, key):
    try:
        return invariant.check(context, key) is None
    except FAULTS:
        return False


@pytest.mark.parametrize("text", BOUNDED + UNBOUNDED)
def test_the_verdict_is_that_of_checking_every_record(text, monkeypatch):
    spec = domain_with(text).spec
    [invariant] = spec.invariants
    assert bool(invariant.unbounded) == (text in UNBOUNDED)
    everything = frozenset([*spec.data, "session.team"])
    full = replace(spec, invariants=[replace(invariant, unbounded=everything)])
    monkeypatch.setattr(declarations, "searches_of_invariants", lambda *_: {})
    [unindexed] = domain_with(text).spec.invariants
    pick, verdicts = random.Random(text).choice, set()
    for _ in range(120):
        start, changes, variables = random_write(spec, pick)
        is_denied = bool(list(broken_invariants(spec, start, changes, variables)))
        assert is_denied == bool(list(broken_invariants(full, start, changes, variables)))
        verdicts.add(is_denied)
        before, after = (
            InvariantContext(start, (), start.variables),
            InvariantContext(start, changes, variables),
        )
        for key in start.tables[invariant.each].whole().keys() & after.tables[invariant.each].whole().keys():
            assert (is_right := holds(unindexed, after, key)) == holds(invariant, after, key)
            assert is_right or is_denied or not holds(unindexed, before, key)
    assert verdicts == {True, False}


class Counting(Collection):
    reads = 0

    def get(self, key):
        self.reads += 1
        return super().get(key)

    def items(self):
        raise AssertionError("a scan")


@cache
def crowd():
    ticket = {"price": 5, "at": TIMES[0], "team": "a", "tags": []}
    payout = {"amount": 3, "team": "a", "code": "R-1"}
    return {
        "tickets": {
            f"T{n}": {**ticket, "id": f"T{n}", "seat": f"s{n}" if n % 2 else None} for n in range(200)
        },
        "payouts": {f"P{n}": {**payout, "ticket": f"T{n}"} for n in range(200)},
    }


@pytest.mark.parametrize(
    ("invariant", "tool", "arguments", "status"),
    [
        (PAYOUTS, "pay", {"id": "new", "ticket": "T7", "amount": 2}, "done"),
        (PAYOUTS, "pay", {"id": "P9", "ticket": "T7", "amount": 3}, "denied"),
        (SEATS, "move", {"id": "T1"}, "done"),
        (SEATS, "move", {"id": "T1", "seat": "s7"}, "denied"),
    ],
)
def test_a_write_reads_a_few_records_by_indexes_that_the_spec_lists(invariant, tool, arguments, status):
    domain = domain_with(invariant)
    data = domain.dataset(crowd())
    data.sources = {name: Counting(each.entries) for name, each in data.sources.items()}
    assert confirmed(domain.session(data), tool, **arguments).status == status
    assert sum(each.reads for each in data.sources.values()) < 40
    used = {(name, index) for name, each in data.sources.items() for index in each._indexes}
    assert used <= domain.spec.indexes


@pytest.mark.parametrize(
    ("invariant", "place", "advice"),
    [
        ("require all(paid(t.id) <= t.price for t in values(tickets))", "tickets", "each record in tickets"),
        (
            f"each t in tickets  require not any(o.price > t.price + 9 {OTHERS})",
            "tickets",
            "if other.field ==",
        ),
        (UNBOUNDED[0], "cap", "created(tickets) + changed(tickets)"),
        (UNBOUNDED[1], "teams", "by a field of the record"),
        (UNBOUNDED[4], "session.team", "compare it with one"),
        ("require count(tickets) <= 50000", "tickets", "a `data` value of its own"),
        ("require count(tickets) <= cap", None, None),
        (PAYOUTS, None, None),
        ('each t in tickets  require t.price <= slots["never written"]', None, None),
        ("require count(removed(tickets)) == 0", None, None),
    ],
)
def test_a_scan_is_pointed_out_with_what_to_write(invariant, place, advice):
    warnings = [each for each in domain_with(invariant).spec.warnings if "`holds`" in each.message]
    assert [(marked(each), advice in each.help) for each in warnings] == ([(place, True)] if place else [])


def test_definitions_of_any_depth_are_followed():
    nested = "".join(
        f"define d{n + 1}(id: text): int = {'-(' * 8}d{n}(id) + d{n}(id){')' * 8}\n" for n in range(38)
    )
    text = f"{WORLD} define d0(id: text): int = paid(id)\n{nested}"
    [invariant] = domain_of(
        f'{text} invariant i "." {{ each t in tickets  require d38(t.id) > 0 }}'
    ).spec.invariants
    assert "payouts" in invariant.sources
