"""Rates and their 95% intervals. Tasks are the sample: trials of one task are not independent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

_Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def pass_k(successes: Sequence[int], trials: int, k: int) -> Estimate:
    """The chance that `k` trials of a task all pass, from each task's successes in `trials`.

    The interval is Wilson's over tasks. It is exact in form for one trial, and errs wide for more.
    """
    rate = fmean(math.comb(count, k) / math.comb(trials, k) for count in successes)
    weight = _Z**2 / len(successes)
    centre = (rate + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Estimate(rate, max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach)))


def paired_difference(differences: Sequence[float]) -> Estimate:
    """The mean of per-task differences, each from -1 to 1, with Agresti and Min's interval.

    Half a task is added to each of the four outcomes, so that a few equal differences prove little.
    """
    size = len(differences) + 2
    centre = sum(differences) / size
    variance = (sum(each**2 for each in differences) + 1) / size - centre**2
    mean, reach = fmean(differences), _Z * math.sqrt(variance / size)
    return Estimate(mean, max(-1.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach)))


def sign_test(better: int, worse: int) -> float:
    """The two-sided chance of so uneven a split between two agents that are equally good."""
    tail = sum(math.comb(better + worse, count) for count in range(min(better, worse) + 1))
    return min(1.0, 2 * tail / (1 << (better + worse)))
