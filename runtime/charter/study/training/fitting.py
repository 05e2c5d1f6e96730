"""Training the scorer, and setting its threshold on successes that it was not trained on."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from charter.audit.scorer import network
from charter.audit.scorer.evidence import DIRECTIONS, FEATURES
from charter.audit.scorer.network import Array, Network
from charter.base.errors import InputError
from charter.study.training.writes import RIGHT, Example

FOLDS = 5
FALSE_ALARMS = 0.02

_HIDDEN = 16
_STEPS = 400
_BATCH = 256
_RATE = 0.02
_DECAY = 3e-3
_LOWEST_THRESHOLD = -2.0
"""In log-odds. It holds where so few successes have a write that any threshold would meet the rate."""
_FEWEST_RECORDED = 40
"""With fewer recorded successes than this, made ones help to set the threshold."""


@dataclass(frozen=True)
class Fit:
    network: Network
    doubts: Array
    """For each example, from the part of the network that was not trained on its task."""


def train(
    examples: Sequence[Example], out: Path, false_alarms: float, seed: int, advance: Callable[[], None]
) -> dict[str, Any]:
    """Writes the checkpoint, and returns how it did on held-out tasks. `advance` counts the folds."""
    fitted = fit(examples, seed, advance)
    recorded = len({each.conversation for each in examples if each.recorded}) >= _FEWEST_RECORDED
    worst: dict[str, float] = defaultdict(lambda: -math.inf)
    for each, doubt in zip(examples, fitted.doubts, strict=True):
        if each.kind == RIGHT and (each.recorded or not recorded):
            worst[each.conversation] = max(worst[each.conversation], doubt)
    ranked = sorted(worst.values(), reverse=True)
    threshold = round(max(float(ranked[int(false_alarms * len(ranked))]) + 1e-4, _LOWEST_THRESHOLD), 4)
    network.save(fitted.network, threshold, out)
    caught: dict[str, dict[str, list[int]]] = {"recorded": {}, "made": {}}
    for each, doubt in zip(examples, fitted.doubts, strict=True):
        if each.is_wrong:
            counts = caught["recorded" if each.recorded else "made"].setdefault(each.kind, [0, 0])
            counts[:] = counts[0] + bool(doubt > threshold), counts[1] + 1
    alarmed = sum(bool(doubt > threshold) for doubt in ranked)
    return {"threshold": threshold, "successes": len(ranked), "false_alarms": alarmed, "caught": caught}


def fit(examples: Sequence[Example], seed: int, advance: Callable[[], None]) -> Fit:
    """One small network for each fold of the tasks. The scorer is their mean."""
    folds = np.array([zlib.crc32(f"{seed} {each.task}".encode()) % FOLDS for each in examples])
    contests = [np.array(each.contests, float).reshape(-1, len(FEATURES)) for each in examples]
    doubts, parts = np.full(len(examples), -math.inf), []
    for fold in range(FOLDS):
        kept = [n for n, each in enumerate(examples) if folds[n] != fold and each.contests]
        if len({examples[n].is_wrong for n in kept}) < 2:
            raise InputError("the data set has too few right and wrong writes to train on")
        chance = np.random.default_rng([seed, fold])
        parts.append(_descend([examples[n] for n in kept], [contests[n] for n in kept], chance))
        for n in np.flatnonzero(folds == fold):
            doubts[n] = parts[-1].doubts(contests[n]).max(initial=-math.inf)
        advance()
    mean = Network(
        np.hstack([each.hidden for each in parts]),
        np.hstack([each.hidden_bias for each in parts]),
        np.hstack([each.output for each in parts]) / FOLDS,
        sum(each.output_bias for each in parts) / FOLDS,
    )
    return Fit(mean, doubts)


def _descend(examples: Sequence[Example], contests: Sequence[Array], chance: np.random.Generator) -> Network:
    """Adam on the logistic loss of each example's most doubtful contest.

    Weights are held to the signs of `DIRECTIONS`, so that more support for a value never raises the doubt
    about it. That is what carries over to a domain that was not trained on.
    """
    signs = np.array(DIRECTIONS, float)[:, None]
    hidden = chance.normal(0, 0.1, (len(FEATURES), _HIDDEN))
    weights = [hidden, chance.normal(0, 0.5, _HIDDEN), np.full(_HIDDEN, 0.3), np.zeros(1)]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    wrong, shares = np.array([each.is_wrong for each in examples], float), _shares(examples)
    for step, batch in enumerate(chance.choice(len(examples), (_STEPS, _BATCH), p=shares), 1):
        hidden, bias, output, offset = weights
        hidden[hidden * signs < 0], output[output < 0] = 0, 0
        rows = np.vstack([contests[n] for n in batch])
        ends = np.cumsum([len(contests[n]) for n in batch])
        activity = np.tanh(rows @ hidden + bias)
        doubts = activity @ output + offset
        worst = np.lexsort((doubts, np.repeat(np.arange(_BATCH), np.diff(ends, prepend=0))))[ends - 1]
        error = (1 / (1 + np.exp(-doubts[worst])) - wrong[batch]) / _BATCH
        back = np.outer(error, output) * (1 - activity[worst] ** 2)
        slopes = [rows[worst].T @ back + _DECAY * hidden, back.sum(0), error @ activity[worst], error.sum()]
        for weight, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            weight -= _RATE * (1 - step / _STEPS) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    hidden, bias, output, offset = weights
    return Network(np.where(hidden * signs < 0, 0, hidden), bias, output.clip(0), float(offset[0]))


def _shares(examples: Sequence[Example]) -> Array:
    """Recorded examples weigh as much in all as made ones, and right ones twice as much as wrong ones.

    A rare kind of mistake counts for more.
    """
    groups = np.array([2 * each.recorded + each.is_wrong for each in examples])
    kinds = Counter((each.recorded, each.kind) for each in examples)
    sizes = np.array([kinds[each.recorded, each.kind] ** -0.5 if each.is_wrong else 1 for each in examples])
    shares: Array = np.where(groups % 2, 1, 2) * sizes / np.bincount(groups, sizes)[groups]
    return shares / float(shares.sum())
