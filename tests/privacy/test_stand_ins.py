"""A stand-in is never taken for the value, and no count gives the value away."""

import pytest

from charter.sessions import vault
from charter.sessions.attempts import key_for
from charter.stores.protocol import ATTEMPTS
from tests.privacy.conftest import CARD, IDA, STAND_IN, TYPED
from tests.support.reader import GuidedChat, StandInReader
from tests.support.specs import domain_of

UNAWARE = """
    data kept: list of anything = []
    session last: text = ""
    tool pay "." { input payment: text  add payment to kept }
    tool pay_all "." { input payments: list of {number: text}  add payments to kept }
    tool pay_split "." { input parts: list of text unmasked card  add parts to kept }
    tool pay_number "." { input number: int  add number to kept }
    tool remember "." { input parcel: text  set session.last = parcel }
    tool track "." { input parcel: text  return parcel }
    tool transfer "." { input summary: text  handoff }
"""


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("pay", {"payment": STAND_IN}),
        ("pay", {"payment": CARD}),
        ("pay", {"payment": f"Visa {TYPED}, expires 12/28"}),
        ("pay_all", {"payments": [{"number": STAND_IN}]}),
        ("pay_split", {"parts": [f"{STAND_IN} for half"]}),
        ("pay_number", {"number": STAND_IN}),
        ("remember", {"parcel": f"the parcel {STAND_IN}"}),
        ("track", {"parcel": f"#{STAND_IN}"}),
    ],
)
@pytest.mark.parametrize("guarded", [True, False])
def test_a_tool_that_cannot_have_the_value_refuses_its_stand_in(tool, arguments, guarded):
    session = domain_of(UNAWARE).session(guarded=guarded)
    session.user(TYPED)
    outcome = session.call(tool, arguments)
    assert outcome.status == "invalid" and "`unmasked card`" in outcome.message
    assert (session.data["kept"], session.gate.variables["last"]) == ([], "")


def test_a_search_or_a_summary_for_staff_may_quote_it():
    session = domain_of(UNAWARE).session()
    assert session.call("track", {"parcel": f"paid with {STAND_IN}"}).status == "done"
    assert session.call("transfer", {"summary": f"{STAND_IN} was declined"}).status == "done"


def test_guided_mode_tells_the_customer_and_asks_again(wallet):
    reader = StandInReader({"note": "Leave a note"}, {"Bill": {"note": f"Bill {STAND_IN}"}})
    chat = GuidedChat(wallet, reader, verified=IDA)
    chat.say("I want to leave a note.")
    assert f"{STAND_IN} is hidden for your safety" in chat.say(f"Bill {TYPED}")
    chat.say("Use my usual card", "yes")
    assert chat.session.data["travellers"]["ida"]["note"] == "Use my usual card"


@pytest.mark.parametrize(
    ("per", "subject", "is_secret"),
    [("card", CARD, True), ('"x{card}x"', f"x{CARD}x", True), ("saved", CARD, True), ("who", "ida", False)],
)
def test_a_count_per_a_masked_value_cannot_be_matched_without_the_key(
    tmp_path, monkeypatch, per, subject, is_secret
):
    domain = domain_of(f"""
        data saved: text = "{CARD}"
        tool pay "." {{ input card: text unmasked card  input who: text  require who == "" }}
        rule tries "Too many." {{ on pay  allow 1 failures in 1 hour per {per} }}
    """)
    with domain.open(tmp_path / "s.db") as store:

        def pay(key):
            monkeypatch.setenv(vault.KEY_VARIABLE, key * 32)
            return domain.session(store=store).call("pay", {"card": TYPED, "who": "ida"}).status

        assert [pay("a"), pay("a"), pay("b")] == ["failed", "denied", "failed" if is_secret else "denied"]
        assert (key_for("tries", 0, subject) in dict(store.sources[ATTEMPTS].items())) != is_secret
