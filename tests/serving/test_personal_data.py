"""Masking on each way in, and exporting, erasing and expiring while servers run."""

import asyncio
from datetime import timedelta

import pytest

from charter.serving.retention import keep_tidy
from tests.privacy.conftest import STAND_IN, TYPED, files_of, holds_the_card
from tests.stores.test_erasure import everything_in, long_ago, talk
from tests.support.served import OPERATOR_TOKEN, Operator, bearer, in_process, ok, refusal, until

ANA = "ana-token-0123456789"


@pytest.fixture(autouse=True)
def staff(monkeypatch):
    monkeypatch.setenv("CHARTER_OPERATORS", f"Ana:privacy:{ANA}")


def test_a_card_is_masked_on_each_way_in_and_a_repeat_is_still_one_message(shop):
    host, text = shop.serve(), f"A person, please: my card {TYPED} and a person"
    customer = host.begin(customer_id="ada")
    views = [ok(customer.post("messages", text=text, seen=0)) for _ in range(2)]
    ana = Operator(host, customer.id, ANA)
    seen = ana.seen
    cases = [ok(ana.post("messages", text=f"Is it {TYPED}?", seen=seen)) for _ in range(2)]
    assert (views[0], cases[0]) == (views[1], cases[1])
    assert cases[0]["events"][-1]["text"] == f"Is it {STAND_IN}?"

    messages = []
    for said in f"Say {TYPED}", "Say thanks":
        messages.append({"role": "user", "content": said})
        reply = ok(host.post("/v1/chat/completions", json={"messages": messages}))
        messages.append(reply["choices"][0]["message"])
    assert messages[-1]["content"] == "thanks"

    own = f"/v1/gate/conversations/{ok(host.post('/v1/gate/conversations', json={}))['id']}"
    calls = [{"tool": "find_customer", "arguments": {"email": TYPED}}]
    views.append(ok(host.post(f"{own}/calls", json={"calls": calls, "seen": 0})))
    views.append(ok(host.post(f"{own}/replies", json={"text": TYPED})))
    assert not holds_the_card([views, cases, shop.clerk.requests])
    assert not holds_the_card(files_of(shop.store))


def test_a_customer_is_exported_and_erased_for_every_worker(either_shop):
    shop = either_shop
    host, other = shop.serve(), shop.serve()
    ada, ben = other.begin(customer_id="ada"), other.begin(customer_id="ben")
    ada.say("zebra: cancel B-1")
    ada.say("yes")
    ben.say("walrus")

    def post(what, token=ANA):
        return host.post(
            f"/v1/operator/personal-data/{what}", json={"customer": "ada"}, headers=bearer(token)
        )

    for what in "export", "erasure":
        assert refusal(post(what, OPERATOR_TOKEN)) == (403, "forbidden")
        assert refusal(post(what, ada.token)) == (401, "unauthorized")
    [exported] = ok(post("export"))["conversations"]
    assert (exported["id"], exported["events"][0]["text"]) == (ada.id, "zebra: cancel B-1")
    assert ok(post("erasure"))["erased"] == 1

    assert refusal(other.get(ada.path)) == (404, "not_found")
    assert refusal(ada.post("messages", text="zebra again", seen=ada.view["seen"])) == (404, "not_found")
    assert b"zebra" not in everything_in(shop.store)
    assert (shop.refunds(), ben.say("Say hello")["events"][-1]["text"]) == (1, "hello")


def test_a_server_erases_old_conversations_and_names_those_that_wait(shop, monkeypatch, caplog):
    host = shop.serve()
    with long_ago():
        old, waiting = host.begin(), host.begin()
        old.say("zebra")
        waiting.say("I want a person")
    monkeypatch.setattr("charter.serving.app.keep_tidy", lambda store, _: keep_tidy(store, timedelta(30)))
    shop.serve()
    until(lambda: waiting.id in caplog.text)
    assert refusal(host.get(old.path)) == (404, "not_found")
    assert waiting.read()["status"] == "ended"


def test_a_server_rewrites_the_file_in_which_deleted_rows_can_leave_fragments(bookshop, tmp_path):
    async def until_rewritten(store):
        tidying = asyncio.create_task(keep_tidy(store, timedelta(30)))
        while path.stat().st_size >= full:
            await asyncio.sleep(0.01)
        tidying.cancel()

    with bookshop.open(path := tmp_path / "shop.db") as store, long_ago():
        talk(bookshop, store, "zebra " * 10_000)
    full = path.stat().st_size
    with bookshop.open(path) as store:
        asyncio.run(asyncio.wait_for(until_rewritten(store), 20))
    assert b"zebra" not in files_of(path)


@pytest.mark.slow
def test_the_retention_option_of_the_command(bookshop, tmp_path):
    with bookshop.open(path := tmp_path / "shop.db") as store:
        with long_ago():
            talk(bookshop, store, "zebra")
        talk(bookshop, store, "walrus")
        with in_process("bookshop", "--demo", "--store", path, "--retention-days", 30):
            until(lambda: len(store.conversations.in_state("open")) == 1)
    assert [word in everything_in(str(path)) for word in (b"zebra", b"walrus")] == [False, True]
