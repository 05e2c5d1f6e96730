import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from charter.stores.memory import MemoryStore
from charter.stores.protocol import Superseded
from tests.support.specs import domain_of

CLUB = domain_of("""
    data balance: money = 100
    data on_call: map of bool = {"ann": true, "bo": true}
    data claims: map of {code: text} = {}
    data used: map of bool = {}
    data seats: map of {seat: text} = {}
    data tickets: map of {id: text, price: money} = {"t": {id: "t", price: 100}}
    data payouts: map of {ticket: text, amount: money} = {}

    tool withdraw "." { input who: text  require balance >= 60  set balance -= 60 }
    tool leave "." { input who: text  set on_call[who] = false }
    tool rest "." { input who: text  set on_call[who] = false }
    tool claim "." { input who: text  set claims[who] = {code: "GIFT"} }
    tool reserve "." { input who: text  set used[who] = true }
    tool sit "." { input who: text  set seats[who] = {seat: "1A"} }
    tool pay "." { input who: text  set payouts[who] = {ticket: "t", amount: 60} }
    tool settle "." { input who: text
      if who == "ann" { set tickets["t"].price = 50 } else { set payouts[who] = {ticket: "t", amount: 60} } }
    tool number "." { input who: text  set claims[next_id(claims, "C", 1)] = {code: who} }
    tool spend "." { set balance -= 1 }

    rule someone_stays "." { on leave  require on_call["ann"] and on_call["bo"] }
    rule once "." { on claim  require count(c for c in values(claims) if c.code == "GIFT") == 0 }
    rule alone "." { on reserve  require "ann" not in used and "bo" not in used }
    invariant covered "." { require any(each for each in values(on_call)) }
    invariant one_each "." { each s in seats  require count(o for o in values(seats) if o.seat == s.seat) == 1 }
    invariant within_price "." { each t in tickets
      require sum(p.amount for p in values(payouts) if p.ticket == t.id) <= t.price }
    confirm spend never
""")


def race(stores, tool):
    """Both conversations pass every rule, and only then does either commit."""
    passed = set()

    async def agree(store, who, both):
        async def review(prepared, events):
            passed.add(who)
            if len(passed) == 2:
                both.set()
            await both.wait()

        gate = CLUB.session(store=store).gate
        gate.review = review
        await gate.call([(tool, {"who": who})])
        [outcome] = await gate.user("yes")
        return outcome.status

    async def together():
        both = asyncio.Event()
        return await asyncio.gather(agree(stores[0], "ann", both), agree(stores[1], "bo", both))

    return sorted(asyncio.run(together()))


RACES = [
    pytest.param("withdraw", ["done", "failed"], id="one balance"),
    pytest.param("leave", ["denied", "done"], id="what a rule read"),
    pytest.param("rest", ["denied", "done"], id="what an invariant scanned"),
    pytest.param("claim", ["denied", "done"], id="a search that found nothing"),
    pytest.param("reserve", ["denied", "done"], id="a missing key"),
    pytest.param("sit", ["denied", "done"], id="a value that must be unique"),
    pytest.param("pay", ["denied", "done"], id="a total of new records"),
    pytest.param("settle", ["denied", "done"], id="a total and its limit"),
]


@pytest.mark.parametrize(("tool", "statuses"), RACES)
def test_two_conversations_cannot_both_pass(worker, tool, statuses):
    stores = [worker(CLUB), worker(CLUB)]
    for store in stores:
        CLUB.session(store=store).gate.preview(tool, {"who": "ann"})  # builds the index
    assert race(stores, tool) == statuses


@pytest.mark.parametrize(("tool", "statuses"), RACES)
def test_nor_on_shared_memory(tool, statuses):
    assert race([MemoryStore(CLUB.dataset().sources)] * 2, tool) == statuses


def test_two_conversations_never_get_one_id(worker):
    stores = [worker(CLUB), worker(CLUB)]
    assert race(stores, "number") == ["done", "done"]
    assert list(stores[0].export()["claims"]) == ["C1", "C2"]


def test_no_update_is_lost(worker):
    stores = [worker(CLUB), worker(CLUB)]

    async def crowd():
        gates = [CLUB.session(store=stores[number % 2]).gate for number in range(60)]
        return await asyncio.gather(*(gate.call([("spend", {})]) for gate in gates))

    assert {outcome.status for [outcome] in asyncio.run(crowd())} == {"done"}
    assert stores[0].export()["balance"] == 40


def test_of_many_workers_given_one_yes_at_once_one_commits(worker):
    session = CLUB.session(store=worker(CLUB))
    session.call("withdraw", {"who": "ann"})

    def agree(copy):
        try:
            return copy.user("yes").status
        except Superseded:
            return "superseded"

    copies = [CLUB.resume(worker(CLUB), session.trace.id) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(agree, copies)) == ["done", *["superseded"] * 3]
    assert session.data["balance"] == 40


def test_workers_that_start_together_fill_the_store_once(worker):
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(worker, [CLUB] * 4))
    assert [store.export()["on_call"] for store in stores] == [{"ann": True, "bo": True}] * 4
