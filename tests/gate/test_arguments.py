from decimal import Decimal

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.specs import domain_of

DOMAIN = domain_of("""
    tool t "T" {
      input n: int
      input price: money = 1
      input day: optional date
      input lines: list of {kind: one of ("a", "b"), ok: bool} = []
      return [{n: n, price: price, lines: lines, day: day}]
    }""")


def test_arguments_are_made_exact_and_undeclared_nested_keys_dropped():
    outcome = DOMAIN.session().call(
        "t", {"n": 2.0, "price": 0.1, "lines": [{"kind": "a", "ok": True, "x": 1}]}
    )
    assert outcome.result == [
        {"n": 2, "price": Decimal("0.1"), "lines": [{"kind": "a", "ok": True}], "day": None}
    ]


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "`n` is missing"),
        ({"n": "2"}, '`n` must be a whole number, not "2"'),
        ({"n": True}, "`n` must be a whole number, not true"),
        ({"n": 10**18}, "too large"),
        ({"n": 10**5000}, "too many digits"),
        ({"n": float("nan")}, "not a finite number"),
        ({"n": 1, "price": 0.001}, "at most 2 decimal places"),
        ({"n": 1, "day": "2026-02-30"}, "must be a date"),
        ({"n": 1, "prize": 1}, "did you mean `price`?"),
        ({"n": 1, "lines": [{"kind": "c", "ok": True}]}, "`lines[0].kind` must be one of"),
        ({"n": 1, "day": "x" * 200_000}, "longer than the limit"),
        ({"n": LOOP}, "longer than the limit"),
        ({"n": object()}, "not JSON"),
        ([1], "must be a JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_call_that_does_not_fit_is_invalid_and_can_still_be_saved(arguments, message, tmp_path):
    session = DOMAIN.session()
    outcome = session.call("t", arguments)
    assert outcome.status == "invalid"
    assert message in outcome.message
    session.trace.save(tmp_path / "trace.jsonl")


SCALARS = st.booleans() | st.integers(-9, 9) | st.sampled_from([0.5, 2.0, "a", "c"])
LINES = st.lists(st.dictionaries(st.sampled_from(["kind", "ok", "x"]), SCALARS), max_size=2)


@given(
    st.fixed_dictionaries({"n": SCALARS}, optional={"price": SCALARS, "lines": LINES | SCALARS, "x": SCALARS})
)
def test_the_gate_agrees_with_the_published_schema(arguments):
    validator = jsonschema.Draft202012Validator(DOMAIN.tool_schemas[0]["function"]["parameters"])
    assert (DOMAIN.session().call("t", arguments).status == "done") == validator.is_valid(arguments)
