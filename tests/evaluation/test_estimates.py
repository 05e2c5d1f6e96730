import pytest
from hypothesis import given
from hypothesis import strategies as st

from charter.evaluation.estimates import paired_difference, pass_k, sign_test


@pytest.mark.parametrize(
    ("k", "expected"),
    [
        (1, (1 + 3 / 4 + 2 / 4 + 0) / 4),
        (2, (1 + 3 / 6 + 1 / 6 + 0) / 4),
        (3, (1 + 1 / 4 + 0 + 0) / 4),
        (4, (1 + 0 + 0 + 0) / 4),
    ],
)
def test_pass_k_of_tasks_that_passed_four_three_two_and_none_of_four(k, expected):
    assert pass_k([4, 3, 2, 0], 4, k).value == pytest.approx(expected)


def test_one_trial_gives_wilsons_interval():
    rate = pass_k([1] * 8 + [0] * 2, 1, 1)
    assert (rate.low, rate.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert pass_k([1] * 10, 1, 1).low == pytest.approx(0.7225, abs=1e-4)


def test_a_paired_interval_adds_half_a_task_to_each_outcome():
    # 6 better and 1 worse of 20: (6.5 - 1.5) / 22 ± 1.96 * sqrt(8 - 25 / 22) / 22
    found = paired_difference([1] * 6 + [-1] + [0] * 13)
    assert (found.value, found.low, found.high) == pytest.approx((0.25, -0.0061, 0.4607), abs=1e-4)


def test_the_sign_test():
    assert (sign_test(6, 1), sign_test(0, 5), sign_test(0, 0), sign_test(3, 3)) == (16 / 128, 2 / 32, 1, 1)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=30))
def test_intervals_hold_their_estimates_and_pass_k_never_rises(successes):
    rates = [pass_k(successes, 4, k) for k in (1, 2, 3, 4)]
    assert all(0 <= each.low <= each.value <= each.high <= 1 for each in rates)
    assert [each.value for each in rates] == sorted((each.value for each in rates), reverse=True)
