"""The modules that read records, where a service keeps them."""

import pytest

from charter.models.scripted import calling
from tests.services.conftest import domain, shop, variant  # noqa: F401

MODULES = ["constraints"]


@pytest.fixture
def talk(chat, domain):  # noqa: F811
    answers = calling("list_orders"), "Which one?", *["Why?"] * 3
    return chat(MODULES, *answers, domain=domain, who="mia", live=True)


def test_the_service_is_asked_about_its_own_keys_and_never_the_customers_words(talk, shop):  # noqa: F811
    talk.say("My card is 4111111111111111 and my PIN 7391. What can I cancel?")
    assert "- T-1: open to cancel_order." in "\n".join(talk.notes)
    assert {target.partition("?")[0] for _, target, *_ in shop.requests} <= {
        "/customers/mia",
        "/orders",
        "/orders/T-1",
        "/orders/T-2",
    }


@pytest.mark.parametrize("status", [400, 503])
def test_a_failing_service_does_not_end_the_conversation(talk, shop, status):  # noqa: F811
    talk.say("What can I cancel?")
    shop.on["GET"] = lambda honest: (status, {}, {})
    assert talk.say("T-1, perhaps.") == "Why?"
