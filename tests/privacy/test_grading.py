"""A task expects a real value, and the trace that is graded holds its stand-in."""

import pytest

from charter.evaluation.keys import answer_key
from charter.evaluation.results import mark
from charter.evaluation.tasks import Expectation, ExpectedCall, Task
from tests.privacy.conftest import CARD, STAND_IN
from tests.support.specs import confirmed, domain_of

SPEC = """
    data paid: int = 0
    tool pay "Pay by card." { input card: text unmasked card  input code: text unmasked cvv  set paid += 1 }
"""


@pytest.mark.parametrize(("expected", "wrong_writes"), [(CARD, 0), ("4111111111111111", 1)])
def test_a_payment_is_a_wrong_write_only_with_another_card(expected, wrong_writes):
    domain = domain_of(SPEC)
    call = ExpectedCall("pay", {"card": expected, "code": "737"})
    task = Task(id="pay", expect=Expectation(calls=[call]))
    key, session = answer_key(domain, domain.dataset(), task, "2026-04-15"), domain.session()
    session.user(f"{CARD}, CVV 737")
    confirmed(session, "pay", card=STAND_IN, code="[cvv]")
    assert len(mark(domain, key, key.changes, session.trace.events).wrong_writes) == wrong_writes
