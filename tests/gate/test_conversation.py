from decimal import Decimal

import pytest

import charter
from charter.sessions.mentions import Mentions
from tests.support.specs import domain_of


@pytest.mark.parametrize(
    ("text", "value", "given"),
    [
        ("I am Ben@X.com.", "ben@x.com", True),
        ("(ben @ x.com), thanks", "ben@x.com", True),
        ("mail:ben@x.com's the one", "ben@x.com", True),
        ("我的邮箱是ben@x.com。", "ben@x.com", True),
        ("ｂ－１００１,B‑1002", ["B-1001", "B-1002"], True),
        ("order W123", "#W123", True),
        ("I live at 12  Long\nAvenue of the Americas", "12 long avenue of the americas", True),
        ("card 1234 5678", "12345678", True),
        ("about $1,200.00 or so", 1200, True),
        *((f"{other} here", "ben@x.com", False) for other in ["reuben@x.com", "r.ben@x.com", "o'ben@x.com"]),
        *((f"{other} here", "ben@x.com", False) for other in ["a+ben@x.com", "a_ben@x.com", "a-ben@x.com"]),
        *(
            (f"{other} here", "ben@x.com", False)
            for other in ["ben@x.com.au", "ben@x.community", "a.-ben@x.com"]
        ),
        ("benedict.okafor@example.community", "benedict.okafor@example.com", False),
        ("B-10012", "B-1001", False),
        ("B-1001", "1001", False),
        ("pay 150 or 1,500 or 2.50", Decimal(50), False),
        ("anything", "", False),
    ],
)
def test_a_value_is_given_only_whole(text, value, given):
    mentions = Mentions()
    mentions.add(text)
    assert (value in mentions) == given


DOMAIN = domain_of("""
    tool look "L" { input id: text  input deep: bool = false  require id != "bad"  return {items: ["item-7"]} }
    tool ask "A" { input x: text  return [said(x), seen(x), called look(id: x), called look(id: x, deep: true)] }
""")


def test_rules_can_tell_who_gave_a_value_and_what_was_called():
    session = DOMAIN.session()
    session.user("It is mine")
    session.say("Is it guess?")
    session.call("look", {"id": "mine"})
    session.call("look", {"id": "bad"})
    assert {x: session.call("ask", {"x": x}).result for x in ("mine", "item-7", "bad", "guess")} == {
        "mine": [True, True, True, False],
        "item-7": [False, True, False, False],
        "bad": [False] * 4,
        "guess": [False] * 4,
    }


def test_only_text_is_recorded_as_the_agents_words(ada):
    with pytest.raises(charter.InputError, match="must be text"):
        ada.say(None)
