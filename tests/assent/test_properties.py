"""What holds for every reply, question and call."""

from hypothesis import given
from hypothesis import strategies as st

from charter.assent import Action, Judge, Verdict

JUDGE = Judge(tools=["cancel_order", "return_order"])
CANCEL = Action("Cancel order B-1001 for 31.50 in store credit?", [("cancel_order", {"order_id": "B-1001"})])

openings = st.sampled_from(["Yes", "I confirm", "Go ahead", "ok"])
harmless = st.sampled_from(
    ["please proceed", "thank you", "cancel B-1001", "that sounds good", "store credit is fine", "do it now"]
)
assents = st.builds(lambda first, rest: ", ".join([first, *rest]), openings, st.lists(harmless, max_size=4))
doubts = st.sampled_from(
    [
        "?",
        "not",
        "never",
        "don't",
        "if",
        "but",
        "unless",
        "later",
        "instead",
        "B-1002",
        "13.50",
        "return",
        "不",
    ]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.decimals(allow_nan=False) | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=6,
)
calls = st.tuples(st.text(min_size=1, max_size=12), st.dictionaries(st.text(max_size=8), values, max_size=3))
actions = st.builds(Action, st.text(max_size=60), st.lists(calls, min_size=1, max_size=2))


@given(assents, st.sampled_from([str, str.upper, "\u200b".join, lambda text: text.replace(" ", "\u00a0")]))
def test_assent_survives_courtesies_and_typography(reply, retype):
    assert JUDGE.read(retype(reply), CANCEL) == Verdict.ASSENT


@given(assents, doubts, st.integers(0, 20))
def test_one_doubt_anywhere_stops_the_call(reply, doubt, place):
    words = reply.split()
    words.insert(place, doubt)
    assert JUDGE.read(" ".join(words), CANCEL) != Verdict.ASSENT


@given(st.lists(harmless, max_size=5))
def test_nothing_runs_without_an_accepted_phrase(clauses):
    assert Judge(accept=["yes"]).read(", ".join(clauses), CANCEL) == Verdict.OTHER


@given(st.from_regex(r"B-[0-9]{3,5}|[0-9]{1,3}\.[0-9]{2}", fullmatch=True))
def test_only_the_calls_own_id_and_amount_are_accounted_for(value):
    assert (JUDGE.read(f"Yes, {value}", CANCEL) == Verdict.ASSENT) == (value in ("B-1001", "31.50"))


@given(actions, st.text(max_size=40))
def test_the_buttons_work_and_a_question_never_runs_whatever_is_pending(action, text):
    assert JUDGE.read(JUDGE.accepted[0], action) == Verdict.ASSENT
    assert JUDGE.read(JUDGE.declined[0], action) == Verdict.REFUSAL
    assert JUDGE.read(f"yes {text}?", action) != Verdict.ASSENT
