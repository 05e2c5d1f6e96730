"""A masked value reaches the input that needs it, and nothing else."""

import asyncio
import json
import re

import pytest

from charter import InputError
from charter.agent import Agent
from charter.cli import main
from charter.models.scripted import ScriptedModel, calling
from charter.policy import ModelConfig, Policy
from charter.replay import replay
from charter.sessions import vault
from charter.stores.protocol import ATTEMPTS
from charter.trace.recordings import read_recordings
from tests.privacy.conftest import CARD, IDA, STAND_IN, TYPED, files_of, holds_the_card
from tests.services.mock import Api
from tests.support.reader import GuidedChat, StandInReader
from tests.support.specs import confirmed, domain_of

TOP_UP = {"card": STAND_IN, "amount": 20}
TWIN = "4000000000024242"
PAYING = """
    data paid: int = 0
    define risk(number: text): int = 0
    service bank "." { http at BANK  ask risk with get "/risk" {number: number} under "risk" }
    tool pay "." { input card: text unmasked card  input amount: money
      require risk(card) == 0
      send post "/charges" {number: card, amount: amount} to bank returning {id: text}
      return {id: "ch_1"} }
    rule large "." { on pay  if amount > 100 { needs approval by manager } }
"""


def test_only_the_declared_input_gets_the_value(wallet):
    session = wallet.session(verified=IDA)
    session.user(f"Use {TYPED}")
    assert session.call("leave_note", {"note": f"Pays with {STAND_IN}, that is {CARD}"}).status == "invalid"
    assert session.call("top_up", TOP_UP).message == f"Charge $20.00 to {STAND_IN}?"
    assert session.user("yes").result["card"] == STAND_IN
    ida = session.data["travellers"]["ida"]
    assert (ida["card"], ida.get("note")) == (CARD, None)
    assert not holds_the_card(session.trace)
    assert "AB1234567" not in repr(session.trace)
    assert "type it again" in session.call("top_up", TOP_UP).message


def test_no_refusal_or_error_repeats_it(wallet):
    session = wallet.session(verified=IDA)
    outcomes = [
        session.call("top_up", {"card": "5555 5555 5555 4444", "amount": 1}),
        session.call("top_up", {"card": CARD, "amount": CARD}),
        session.call("top_up", {"card": int(CARD), "amount": 1, CARD: 1}),
        session.call("top_up", {"card": f"{CARD} please", "amount": 1}),
        session.call("top_up", {"card": "[card *0000]", "amount": 1}),
        session.call(CARD, {CARD: object()}),
    ]
    session.say(f"Is it {TYPED}?")
    assert [each.status for each in outcomes] == ["denied", *["invalid"] * 5]
    assert "[card *4444] is not one" in outcomes[0].message
    assert not holds_the_card([outcomes, session.trace])


def test_two_values_that_look_alike_are_kept_apart(wallet):
    session = wallet.session(verified=IDA)
    session.user(f"Not {CARD} but {TWIN}. I repeat: not {TYPED}.")
    assert session.trace.events[0].text == f"Not {STAND_IN} but [card #2 *4242]. I repeat: not {STAND_IN}."
    confirmed(session, "top_up", card="[card #2 *4242]", amount=1)
    assert session.data["travellers"]["ida"]["card"] == TWIN


def test_rules_on_what_was_said_hold_and_the_value_has_one_spelling(wallet):
    session = wallet.session()
    assert session.call("sign_in", {"number": "AB1234567"}).status == "failed"
    session.user("It is ab-1234567")
    assert session.call("sign_in", {"number": "[passport *67]"}).status == "done"


def test_it_lapses_unless_a_question_is_asked_and_a_new_value_gets_a_new_stand_in(wallet):
    session = wallet.session(verified=IDA)
    session.user(CARD)
    session.set_clock("2026-04-15T12:14:00")
    session.call("top_up", TOP_UP)
    session.set_clock("2026-04-15T12:28:00")
    assert session.user("yes").status == "done"
    session.user(TWIN)
    assert "has since typed [card #2 *4242]" in session.call("top_up", TOP_UP).message
    session.set_clock("2026-04-15T12:44:00")
    assert session.trace.index.customer_messages[-1] == "[card #2 *4242]"
    assert session.call("top_up", {**TOP_UP, "card": "[card #2 *4242]"}).status == "invalid"


@pytest.mark.parametrize(("key", "status"), [("k" * 32, "done"), ("", "invalid")])
def test_a_restart_keeps_it_only_with_a_shared_key(wallet, tmp_path, monkeypatch, key, status):
    monkeypatch.setenv(vault.KEY_VARIABLE, key)
    with wallet.open(path := tmp_path / "wallet.db") as store:
        session = wallet.session(store=store, verified=IDA)
        session.user(TYPED)
        session.call("top_up", TOP_UP)
        assert not holds_the_card(files_of(path))
    monkeypatch.setattr(vault, "_THIS_PROCESS", "another process" * 3)
    with wallet.open(path) as store:
        assert wallet.resume(store, session.trace.id).user("yes").status == status
        assert store.export()["travellers"]["ida"].get("card") == (CARD if key else None)
        assert not key or list(store.sources[ATTEMPTS].items()) == []


def test_a_weak_key_is_refused(wallet, tmp_path, monkeypatch):
    monkeypatch.setenv(vault.KEY_VARIABLE, "short")
    with pytest.raises(InputError, match="at least 32"):
        wallet.open(tmp_path / "wallet.db")


def test_what_an_abandoned_conversation_left_is_swept_and_erased(tmp_path):
    spec = 'confirmations { lapse after %s }  tool a "." { input x: text unmasked card }'
    for lapse, left in ("0.000001 seconds", 0), ("1 hour", 1):
        with (domain := domain_of(spec % lapse)).open(tmp_path / f"{left}.db") as store:
            (session := domain.session(store=store)).user(CARD)
            store.personal.drop_lapsed_values()
            assert len(list(store.sources[ATTEMPTS].items())) == left
            store.personal.erase([session.trace.id])
            assert list(store.sources[ATTEMPTS].items()) == []


@pytest.mark.slow
@pytest.mark.parametrize("status", [200, 402, 500])
def test_a_service_gets_it_after_a_long_approval_and_cannot_echo_it_back(tmp_path, monkeypatch, status):
    domain = domain_of(PAYING)
    with Api(lambda got: (status, {"id": f"ch_{CARD}"}) if got.body else (200, {"risk": 0})) as api:
        monkeypatch.setenv("BANK", api.url)
        with domain.open(path := tmp_path / "bank.db") as store:
            session = domain.session(store=store, live=True, now="2026-04-15T12:00:00")
            confirmed(session, "pay", card=TYPED, amount=500)
            session.set_clock("2026-04-15T18:00:00")
            outcome = session.decide(approved=True, by="Ana", roles=["manager"])
            assert (outcome.status == "done") == (status == 200)
            assert [each.body["number"] for each in api.writes] == [CARD]
            assert not holds_the_card([outcome, session.trace])
            assert not holds_the_card(files_of(path))
    domain.disconnect()


def test_the_domains_own_numbers_are_spared():
    session = domain_of("""
        type Parcel = text like "5555{12 digits}"
        data orders: map of {tracking_number: text, remark: text} =
          {"4111111111111111": {tracking_number: "378282246310005", remark: "Paid with 4242424242424242"}}
        tool show "." { input id: key of orders  return orders[id] }
    """).session()
    session.user(ids := "4111111111111111 and 5555555555554444")
    assert session.trace.events[-1].text == ids
    shown = session.call("show", {"id": "4111111111111111"}).result
    assert shown == {"tracking_number": "378282246310005", "remark": f"Paid with {STAND_IN}"}
    session.user("378282246310005, and my card 5555 5555 5555 4444")
    assert session.trace.events[-1].text == "378282246310005, and my card [card *4444]"


def test_a_spec_can_leave_cards_alone():
    (session := domain_of("mask card never").session()).user(CARD)
    assert session.trace.events[0].text == CARD


def test_the_session_cannot_be_made_to_keep_it():
    session = domain_of("""
        session last: text = ""
        tool keep "." { input card: text unmasked card  set session.last = "x{card}" }
    """).session()
    assert session.call("keep", {"card": CARD}).status == "failed"
    assert not holds_the_card(session.trace)


def test_the_help_centre_is_not_asked_about_it():
    asked = []

    class Centre:
        async def search(self, question, *_):
            asked.append(question)
            return []

    domain = domain_of('help "articles"')
    domain.help_centre = Centre()
    domain.session().call("search_help", {"question": f"Why was {TYPED} declined?"})
    assert asked == [f"Why was {STAND_IN} declined?"]


def guided(wallet, **session):
    return GuidedChat(wallet, StandInReader({"top up": "Top up"}, {"20": {"amount": 20}}), **session)


def test_guided_mode_signs_in_and_pays_by_stand_ins(wallet):
    chat = guided(wallet)
    chat.say(f"Please top up from {TYPED}.", "AB 1234567")
    assert chat.say("20").endswith(f"Charge $20.00 to {STAND_IN}?")
    chat.say("yes")
    assert chat.session.data["travellers"]["ida"]["card"] == CARD
    assert not holds_the_card([chat.model.requests, chat.session.trace])


def test_guided_mode_asks_again_for_a_value_that_is_mistyped_or_gone(wallet):
    chat = guided(wallet, verified=IDA)
    assert "card" in chat.say("Please top up.")
    assert "card" in chat.say("It is 4242 4242")
    assert "amount" in chat.say(TYPED)
    chat.session.set_clock("2026-04-15T13:00:00")
    assert "I need it again" in chat.say("20")
    chat.say(TYPED, "yes")
    assert chat.session.data["travellers"]["ida"]["balance"] == 20


def test_a_mistyped_card_is_neither_recorded_nor_charged(wallet):
    chat = guided(wallet, verified=IDA)
    chat.say("Please top up.")
    assert "card" in chat.say("4242 4224 4242 4242")
    assert chat.session.call("top_up", {"card": "4242 4224 4242 4242", "amount": 20}).status == "invalid"
    assert not any("4224" in str(each) for each in [*chat.session.trace.events, *chat.model.requests])
    chat.say(TYPED, "20", "yes")
    assert chat.session.data["travellers"]["ida"]["card"] == CARD


def test_guided_mode_says_each_time_that_a_number_is_unknown(wallet):
    chat = guided(wallet)
    chat.say("Please top up.")
    for _ in range(4):
        reply = chat.say("AB7654321")
        assert "could not find you" in reply or "getting anywhere" in reply
        assert "did not catch" not in reply


def test_a_masked_trace_replays(wallet, tmp_path):
    session = wallet.session(verified=IDA)
    session.user(TYPED)
    confirmed(session, "top_up", **TOP_UP)
    session.trace.save(tmp_path / "trace.jsonl")
    [recording] = read_recordings(tmp_path / "trace.jsonl")
    replayed = replay(wallet, recording)
    assert (replayed.calls, replayed.mismatches, replayed.denied, replayed.unconfirmed) == (1, [], [], [])


@pytest.mark.slow
def test_property_tests_reach_a_tool_that_needs_a_masked_value(wallet, capsys):
    with pytest.raises(SystemExit) as exit:
        main(["test", str(wallet.path), "--conversations", "15"])
    assert exit.value.code == 0
    assert re.search(r"[1-9]\d*  top_up", capsys.readouterr().out)


def test_a_stored_conversation_replays_although_its_records_are_masked_too(wallet, tmp_path, capsys):
    with wallet.open(path := tmp_path / "wallet.db") as store:
        session = wallet.session(store=store)
        session.user(f"I am AB1234567, and my card is {TYPED}")
        session.call("sign_in", {"number": "[passport *67]"})
        assert confirmed(session, "top_up", **TOP_UP).status == "done"
    with pytest.raises(SystemExit) as exit:
        main(["replay", str(wallet.path), str(path), "--json"])
    departing = json.loads(capsys.readouterr().out)["conversations"]
    assert (exit.value.code, departing) == (0, [])


def test_a_model_that_leads_passes_and_repeats_the_stand_in(wallet):
    model = ScriptedModel(calling("top_up", **TOP_UP), f"I have charged {STAND_IN}.")
    session = wallet.session(verified=IDA)
    agent = Agent(session.gate, model, Policy(model=ModelConfig(mode="native")))
    assert asyncio.run(agent.reply(f"Top up 20 from {TYPED}")) == f"Charge $20.00 to {STAND_IN}?"
    assert asyncio.run(agent.reply("yes")) == f"I have charged {STAND_IN}."
    assert session.data["travellers"]["ida"]["card"] == CARD
    assert not holds_the_card(model.requests)
