"""What is taken for a masked value, and what is not."""

import time
import timeit

import pytest

import charter
from charter.base import bundled
from charter.trace.masks import made_up, masked, stand_ins_in
from charter_dsl.formatter import format_spec
from tests.support.specs import domain_of, marked, mistakes_in

VISA = "[card *1111]"


@pytest.mark.parametrize(
    ("typed", "recorded"),
    [
        ("4111111111111111", VISA),
        ("It is 4111-1111-1111-1111.", f"It is {VISA}."),
        ("4111.1111.1111.1111", VISA),
        ("4111 \u2013 1111 \u2013 1111 \u2013 1111", VISA),
        ("4111\u00a01111\n1111\u200b1111", VISA),
        ("41111 111 11111111", VISA),
        ("4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1", VISA),
        (
            "卡号" + "4111 1111 1111 1111".translate({32: 0x3000, 49: 0xFF11, 52: 0xFF14}) + "谢谢",
            f"卡号{VISA}谢谢",
        ),
        ("4111111111111111".translate({49: 0x661, 52: 0x664}), VISA),
        ("4111 1111 1111 1111 12/28 003", f"{VISA} 12/28 [cvv]"),
        ("4111 1111 1111 1111 003", f"{VISA} [cvv]"),
        ("card#4111111111111111", f"card#{VISA}"),
        ("Visa4111111111111111", f"Visa{VISA}"),
        ("order B-1001 4111 1111 1111 1111", f"order B-1001 {VISA}"),
        ("pay 20 4111 1111 1111 1111", f"pay 20 {VISA}"),
        ("credit-4111-1111-1111-1111", f"credit-{VISA}"),
        ("numero4111 1111 1111 1111", f"numero{VISA}"),
        ("4111 1111 1111 1111 5555 5555 5555 4444", f"{VISA} [card *4444]"),
        ("4111 1121 1111 1111 12/28", f"{VISA} 12/28"),
        ("my card is 4111111111111112", "my card is [card *1112]"),
        ("Card no.: 41111 11111 111112 12/28 123", "Card no.: [card *1112] 12/28 [cvv]"),
        ("my visa is 411111111111112", "my visa is [card *1112]"),
        ("mi tarjeta de crédito es 4111111111111112", "mi tarjeta de crédito es [card *1112]"),
        ("Kreditkartennummer: 4111111111111112", "Kreditkartennummer: [card *1112]"),
        ("ma carte bancaire est 4111111111111112", "ma carte bancaire est [card *1112]"),
        ("我的卡号是4111111111111112", "我的卡号是[card *1112]"),
        ("4111111111111111exp12/29", f"{VISA}exp12/29"),
        ("4111111111111111thanks", f"{VISA}thanks"),
        ("cc:4111111111111111cvv737", f"cc:{VISA}cvv[cvv]"),
        ("creditcard4111111111111111", f"creditcard{VISA}"),
        ("4111, 1111, 1111, 1111", VISA),
        ("4111 1111, 1111 1111", VISA),
        ("4111/1111/1111/1111/12/29/737", f"{VISA}/12/29/[cvv]"),
        ("3782|822463|10005", "[card *0005]"),
        ("4111/1111/1111/1112", "[card *1112]"),
        ("my card is 4111, 1111, 1111, 1112", "my card is [card *1112]"),
        ("4111 1111 1111 111", VISA),
        ("4111 1111 1111 11111 12/29 737", f"{VISA} 12/29 [cvv]"),
        ("4111 111 1111 1111", VISA),
        ("41111 1111 1111 1111", VISA),
        ("12/29 737 4111 1111 1111 1111", f"12/[pension]{VISA}"),
        ("12/2029 4111 1111 1111 1111", f"12/2029 {VISA}"),
        ("3782 82246 10005", "[card *0005]"),
        ("pay 400 4111 1111 1111 1111", f"pay 400 {VISA}"),
        ("order 4002, 4111 1111 1111 1111", f"order 4002, {VISA}"),
        ("3782 822463 10005", "[card *0005]"),
        ("3782-822463-10006", "[card *0006]"),
        ("3056 930902 5904", "[card *5904]"),
        ("2223003122003222 or 6200000000000005", "[card *3222] or [card *0005]"),
        ("ab1234567, AB 1234567 or AB-123 4567", "[passport *67], [passport *67] or [passport *67]"),
        ("078-05-1120 or 078 05 1120 or 078051120", "[pension] or [pension] or [pension]"),
    ],
)
def test_values_are_found_as_people_type_them(wallet, typed, recorded):
    assert masked(wallet.spec, typed) == recorded == masked(wallet.spec, recorded)


@pytest.mark.parametrize(
    "text",
    [
        "4111111111111112",
        "I paid by card for order 4111111111111112",
        "my gift card is 4111111111111112",
        "礼品卡号是4111111111111112",
        "discard 4111111111111112",
        "my card is 9111111111111112",
        "gift_card_4111111111111112",
        "1111 2222 3333 4445",
        "1234567812345670",  # The check digit is right, but no issuer begins like this.
        "4222222222222",  # As long as a bar code or a phone number.
        "+41 11 11 11 11 11 11 11",
        "490154203237518",  # An IMEI
        "305-6930902-5904",
        "9400 4111 1111 1111 1111 22",
        "ES91 4111 1111 1111 1111 1332",
        "1Z4111111111111111",
        "ORD-4111111111111111",
        "gift_4111111111111111",
        "4111111111111111ab",
        "4111111111111111abcdef0123456789",
        "4001, 4002, 4003, 4005",
        "41, 11, 11, 11, 11, 11, 11, 11",
        "card 4242, 12/29, 555-010-0123",
        "1111 2222 3333 444",
        "0.4111111111111111",
        "35.52999999999997",
        "4111.111111111111",
        "my zip is 1234567",
        "XAB1234567 and AB12345678",
        "555-078-05-1120",
    ],
)
def test_other_numbers_are_left(wallet, text):
    assert masked(wallet.spec, text) == text


@pytest.mark.slow
@pytest.mark.parametrize("name", bundled.domain_paths())
def test_nothing_in_a_bundled_domain_is_taken_for_a_card(name):
    domain = charter.load(name)
    data = domain.dataset().values()
    assert masked(domain.spec, data) == data


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece",
    ["4", "4242, ", "4111111111111111 737 ", "cvv 737 ", "12/29 ", "737 a ", "exp", "a1-", " ", "[cvv "],
)
def test_the_time_to_find_values_is_linear_in_the_length(wallet, piece):
    def seconds(length):
        text = "cvv 1 " + piece * (length // len(piece))
        return min(
            timeit.repeat(lambda: masked(wallet.spec, text), timer=time.process_time, number=1, repeat=2)
        )

    assert seconds(40_000) < 24 * seconds(5_000) + 0.02


def test_a_mask_in_another_script():
    spec = domain_of('mask 身份证 like "{17 digits}{1 character}" showing last 4').spec
    assert masked(spec, "号码是110105 19491231 002x。") == "号码是[身份证 *002X]。"


def test_a_made_up_value_has_the_stand_in_that_it_was_made_from(wallet):
    stand_ins = stand_ins_in(
        wallet.spec, "[card *0042] [card #2 *0042] [passport *07] [pension] [pension #2]"
    )
    values = list(map(made_up, stand_ins))
    assert len(set(values)) == 5
    assert masked(wallet.spec, values) == masked(wallet.spec, [each.text for each in stand_ins])


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('mask card like "{16 digits}"', "card", "masked already"),
        ("mask passport never", "passport", "only `card`"),
        ('mask name like "{6 letters}"', '"{6 letters}"', "ordinary words"),
        ('mask pin like "{digits}"', '"{digits}"', "ordinary numbers"),
        ('mask id like "{9 digit s}"', '"{9 digit s}"', "not a part of a pattern"),
        ('mask id like "{6 digits}" showing last 4', "4", "from 1 to 3"),
        ('tool a "." { input x: text unmasked crad }', "crad", "no mask `crad`"),
        ('mask card never  tool a "." { input x: text unmasked card }', "card", "no mask `card`"),
        ('tool a "." { input x: int unmasked card }', "int", "cannot hold"),
        ('tool a "." { input x: text unmasked card usually "1" }', 'usually "1"', "only the customer"),
        (
            'session s: text = ""  tool a "." { input x: text unmasked card  set session.s = x }',
            "x",
            "session",
        ),
        (
            'service s "." { http at S }  tool a "." { input x: text unmasked card  send post "/{x}" to s }',
            "x",
            "logs of every proxy",
        ),
    ],
)
def test_mistakes(text, place, message):
    [mistake] = mistakes_in(text)
    assert (marked(mistake), message in mistake.message) == (place, True)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('tool a "." { input card_number: text }', "input card_number: text unmasked card"),
        ('mask id like "A{6 digits}"  tool a "." { input x: text like "A{6 digits}" }', "unmasked id"),
        ('type Parcel = text like "{16 digits}"', "fixed digits"),
    ],
)
def test_warnings(text, advice):
    [warning] = domain_of(text).spec.warnings
    assert advice in warning.help


def test_the_formatter_knows_the_lines(wallet):
    text = wallet.spec.source.text
    assert (
        format_spec(text.replace(" showing last", "   showing  last").replace(" unmasked", "  unmasked"))
        == text
    )
