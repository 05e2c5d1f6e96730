"""A card's security code is masked, and reaches only the input that needs it."""

import pytest

from charter.replay import replay
from charter.sessions.masking import is_record_of
from charter.trace.masks import masked, masked_as_an_answer
from charter.trace.recordings import read_recordings
from tests.privacy.conftest import CARD, IDA, STAND_IN, TYPED, files_of
from tests.support.reader import GuidedChat, StandInReader
from tests.support.specs import confirmed, domain_of

PAYING = """
    data paid: int = 0
    tool pay "Pay by card." {
      input card: text unmasked card
      input digits: text unmasked cvv
      require digits == "737" otherwise "That is not the code."
      set paid += 1
      return {receipt: "R-737", total: "737.00", points: 737, echo: "Checked {digits}."}
    }
"""


@pytest.fixture(scope="module")
def spec():
    return domain_of(PAYING).spec


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("CVV {}", "737"),
        ("cvc: {}.", "7370"),
        ("cvv{}", "737"),
        ("CVC-{}", "737"),
        ("cv2 {}", "737"),
        ("my cvv is-{}", "737"),
        ("[cvv {}]", "737"),
        ("ccv {}", "737"),
        ("cid {}", "7373"),
        ("sec code {}", "737"),
        ("cvv {0}, sorry {0}", "737"),
        ("cvv {} 555 010 0123", "737"),
        ("cvv {} 1229", "737"),
        ("I found the CVV. I think it might be {}", "737"),
        ("last three digits on back {}", "737"),
        ("CVV2={}", "737"),
        ("my cvv's {}", "7 3 7"),
        ("cvv {} 12/29", "737"),
        ("cvv {}, 100 dollars", "737"),
        ("security code is {}", "737"),
        ("security code {} 12/29", "737"),
        ("the 3 digits on the back are {}", "737"),
        ("the code on the back of my credit card is {}", "737"),
        ("the CVV for my card ending in 4242 is {}", "737"),
        ("{} is my CVV", "737"),
        ("el código de seguridad es {}", "737"),
        ("los tres dígitos de atrás son {}", "737"),
        ("Die Kartenprüfnummer lautet {}", "737"),
        ("Sicherheitscode: {}", "737"),
        ("le cryptogramme visuel est {}", "737"),
        ("les 3 chiffres au dos sont {}", "737"),
        ("安全码是{}。", "\uff17\uff13\uff17"),
        ("卡背面的三位数是{}", "737"),
    ],
)
def test_a_code_that_is_named(spec, words, code):
    recorded = words.format("[cvv]")
    assert masked(spec, words.format(code)) == recorded == masked(spec, recorded)


@pytest.mark.parametrize(
    "rest",
    [
        " 12/29 {}",
        ", {}",
        " {} 12/29",
        " 1229 {}",
        "|12|2029|{}",
        "\n12/29\n{}\nIda Lund",
        ", exp. 12/2029, {} Ida Lund 94107",
        " {} thanks",
        " and the code is {}",
        " code{}",
        " ({})",
        " and {} on the back",
        " {} by the way",
        ", expires Dec 2029, {}",
        " Ana Moreno 12/29 {}",
        "\nAna Moreno\n12/29\n{}",
        " exp12/29,{}",
        " {} 1229",
        " 12 29 {} 94107",
        " 12/29 {} 100 dollars",
        " 12/29 {} 123 Main Street",
        ". Please take $100 for B-101. The other number is {}.",
    ],
)
@pytest.mark.parametrize(
    ("card", "stand_in", "code"),
    [(TYPED, STAND_IN, "737"), (CARD, STAND_IN, "737"), ("3782 822463 10005", "[card *0005]", "7370")],
)
def test_a_code_that_follows_a_card(spec, card, stand_in, code, rest):
    assert masked(spec, card + rest.format(code)) == stand_in + rest.format("[cvv]")


@pytest.mark.parametrize(
    "rest",
    [
        *(", 100 dollars", " 12/29 100 euros", ", 100.50", ", 100 €", ", $100", " for 100", ", 100元"),
        *(", 250 points", ", 123 Main Street", " 12/29 94107", ", 8001", " 12/2029", " 1229"),
        *(", 2026-04-15", ", B-1001", ", 555-0123", ", 555 010 0123"),
        *(", (555) 010-0123", ", +34 612 345 678", ", code 123 456", ", order 123", ", #123", ", EUR 100"),
        *(", 350 5th Ave, apt 101", ", Hauptstraße 123", ", 123 rue Lepic", ", 1,250", ", zip code 8001"),
    ],
)
def test_other_numbers_after_a_card_are_left(spec, rest):
    assert masked(spec, TYPED + rest) == STAND_IN + rest


@pytest.mark.parametrize(
    "text",
    [
        "my security code is 123456",
        "my security code is 123 456",
        "security code 123-456",
        "security code 1 2 3 4 5 6",
        "安全码是123456",
        "the gate security code is 1234",
        "CVV error 402",
        "What is the CVV for the card ending in 4242?",
        "the CVV was refused for order 1001",
        "part CVC-1234",
        "[cvv], 100",
        "123",
    ],
)
def test_other_codes_are_left(wallet, text):
    assert masked(wallet.spec, text) == text


def test_a_number_after_an_id_is_left():
    session = domain_of('type Parcel = text like "4242{12 digits}"').session()
    session.user(f"{CARD}, 100")
    assert session.trace.events[0].text == f"{CARD}, 100"


@pytest.mark.parametrize("line", ["mask card never", "mask cvv never"])
def test_a_spec_can_leave_codes_alone(line):
    assert masked(domain_of(line).spec, "CVV 737") == "CVV 737"


@pytest.mark.parametrize(
    ("asked", "recorded"),
    [
        ("What is the CVV? It is on the back.", "It's [cvv]"),
        ("Please type the card's security code.", "It's [cvv]"),
        ("I never need your CVV. How much shall I add?", "It's 737"),
    ],
)
def test_a_bare_number_is_a_code_if_one_was_asked_for(wallet, asked, recorded):
    session = wallet.session(verified=IDA)
    session.say(asked)
    session.user("It's 737")
    session.user("100")
    assert session.trace.index.customer_messages == [recorded, "100"]
    assert is_record_of(wallet.spec, recorded, "It's 737")


@pytest.mark.parametrize(
    "answer",
    [
        *("I think it's {}", "oh sorry, it's {}", "um {}", "Here you go: {}", "hang on...{}", "#{}"),
        *("12/29 {}", "1229 {}", "Dec 2029, {}", "{0}, no wait {0}", "{} for the card ending in 4242"),
        *("{}, and take $100 for B-101", "{}, the text said 123 456", "{}. Call me on 555 010 0123"),
    ],
)
@pytest.mark.parametrize("code", ["737", "7373"])
def test_a_code_is_found_anywhere_in_the_answer(wallet, answer, code):
    session, typed, recorded = wallet.session(verified=IDA), answer.format(code), answer.format("[cvv]")
    session.say("What is the security code?")
    session.user(typed)
    assert session.trace.index.customer_messages == [recorded]
    assert is_record_of(wallet.spec, recorded, typed)
    assert masked_as_an_answer(wallet.spec, recorded) == masked_as_an_answer(wallet.spec, typed)


def test_a_code_before_a_card_is_told_from_an_amount(spec):
    assert masked(spec, f"Put 100 on it, code 737, {TYPED}") == f"Put 100 on it, code [cvv], {STAND_IN}"
    assert masked(spec, f"12/29 737 {TYPED}") == f"12/29 [cvv] {STAND_IN}"


def test_a_repeated_call_is_told_from_one_with_another_number(wallet):
    recorded = {"cvv": "[cvv]", "room": "101"}
    assert is_record_of(wallet.spec, recorded, {"cvv": "737", "room": "101"})
    assert not is_record_of(wallet.spec, recorded, {"cvv": "737", "room": "102"})


def test_what_agents_write_and_tools_return_is_masked():
    session = domain_of('tool a "." { return {cvv: "737", card_cvc: 737, count: 737} }').session()
    assert session.call("a", {}).result == {"cvv": "[cvv]", "card_cvc": "[cvv]", "count": 737}
    session.say("Your CVV is 737.")
    assert session.trace.events[-1].text == "Your CVV is [cvv]."


@pytest.mark.parametrize("given", ["[cvv]", "737"])
def test_the_input_gets_the_code_once(tmp_path, given):
    domain = domain_of(PAYING)
    with domain.open(path := tmp_path / "pay.db") as store:
        session = domain.session(store=store)
        session.user(f"{TYPED} 12/29 737")
        result = confirmed(session, "pay", card=STAND_IN, digits=given).result
        assert result == {"receipt": "R-737", "total": "737.00", "points": 737, "echo": "Checked [cvv]."}
        assert b"12/29 [cvv]" in files_of(path)
        assert b"12/29 737" not in files_of(path) and b'"737"' not in files_of(path)
        assert "type it again" in session.call("pay", {"card": CARD, "digits": "[cvv]"}).message


def test_a_corrected_code_has_its_own_stand_in_and_replays(tmp_path):
    domain = domain_of('tool a "." { input cvv: text unmasked cvv  require said(cvv) }')
    session = domain.session()
    session.user("CVV 111, sorry, CVV 737")
    assert session.trace.events[0].text == "CVV [cvv], sorry, CVV [cvv #2]"
    assert session.call("a", {"cvv": "[cvv #2]"}).status == "done"
    session.trace.save(tmp_path / "trace.jsonl")
    [recording] = read_recordings(tmp_path / "trace.jsonl")
    replayed = replay(domain, recording)
    assert (replayed.calls, replayed.mismatches, replayed.denied) == (1, [], [])


def test_guided_mode_takes_bare_answers():
    chat = GuidedChat(domain_of(PAYING), StandInReader({"pay": "Pay"}, {}))
    chat.say("I want to pay.", "4242424242424241", CARD, "737", "yes")
    assert chat.session.trace.index.customer_messages[1:4] == ["[card *4241]", STAND_IN, "[cvv]"]
    assert chat.session.data["paid"] == 1
    assert "737" not in repr(chat.model.requests)


@pytest.mark.parametrize(
    "correction", ["no, the code is 737", "no, it's 737", "no, the code is 737, not 773"]
)
def test_guided_mode_takes_a_corrected_code(correction):
    chat = GuidedChat(domain_of(PAYING.replace("require", "# require")), StandInReader({"pay": "Pay"}, {}))
    chat.say("I want to pay.", CARD, "773", correction)
    assert chat.proposed["digits"] == "[cvv #2]"
    assert "737" not in repr([chat.session.trace.index.customer_messages, chat.model.requests])


@pytest.mark.parametrize(
    ("typed", "recorded"),
    [
        ("no, the code is 737", "no, the code is [cvv #2]"),
        ("no, el código es 737", "no, el código es [cvv #2]"),
        ("no, make it 150", "no, make it 150"),
        ("no, my zip code is 8001", "no, my zip code is 8001"),
    ],
)
def test_the_word_code_names_it_while_a_call_holds_one(typed, recorded):
    domain = domain_of("""
        data paid: int = 0
        tool pay "Pay." { input digits: text unmasked cvv  input amount: int  set paid += amount }
    """)
    session = domain.session()
    session.user("the code is 100")
    session.call("pay", {"digits": "773", "amount": 100})
    session.user(typed)
    assert session.trace.index.customer_messages == ["the code is 100", recorded]
    assert is_record_of(domain.spec, recorded, typed)


@pytest.mark.parametrize("typed", ["4242 4242 4242 4241", "4242 4242 4242 424"])
def test_guided_mode_says_that_a_card_seems_mistyped(typed):
    chat = GuidedChat(domain_of(PAYING), StandInReader({"pay": "Pay"}, {}))
    reply = chat.say("I want to pay.", typed)
    assert "seems to be mistyped" in reply and "did not catch" not in reply
    assert "mistyped" not in chat.say(CARD)
    assert "seems to be mistyped" in chat.say("737", f"no, use {typed}")


def test_guided_mode_leaves_the_answer_for_another_tools_input_of_that_name():
    domain = domain_of("""
        data used: list of text = []
        tool pay "Pay by card." { input code: text unmasked cvv  add "card" to used }
        tool redeem "Redeem a voucher." { input code: text  add code to used }
    """)
    chat = GuidedChat(domain, StandInReader({"voucher": "Redeem"}, {}))
    assert "code" in chat.say("I have a voucher.")
    chat.say("737")
    assert chat.session.trace.index.customer_messages[1] == "737"


@pytest.mark.parametrize(
    "line",
    [
        "cvv: text",
        "cvv: int",
        'cvc: text like "{3 digits}"',
        'code: text "The card\'s security code."',
        "payment: {cvv: text}",
    ],
)
def test_an_ordinary_input_that_seems_to_need_the_digits_is_warned_of(line):
    domain = domain_of(f'tool a "." {{ input {line} }}')
    [warning] = domain.spec.warnings
    assert "unmasked cvv" in warning.help
    (session := domain.session()).user(f"{TYPED}, CVV 737")
    assert session.trace.events[0].text == f"{STAND_IN}, CVV [cvv]"


def test_an_input_for_another_code_leaves_masking_on():
    spec = domain_of('tool a "." { input security_code: text like "{6 digits}"  input cvv_ok: bool }').spec
    assert (list(spec.warnings), masked(spec, "CVV 737")) == ([], "CVV [cvv]")
