"""The scorer's weights, and their file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from charter.audit.scorer.evidence import FEATURES
from charter.audit.settings import CHECKPOINT_FILE, SCORER_FORMAT
from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file

VERSION = 1

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Network:
    """One hidden layer, from the features of a contest to the log-odds that the rival was meant."""

    hidden: Array
    hidden_bias: Array
    output: Array
    output_bias: float

    def doubts(self, features: Sequence[Sequence[float]] | Array) -> Array:
        rows = np.reshape(features, (-1, len(FEATURES)))
        # Unlike `@`, this wakes no threads to compete with the agent's model.
        sums = np.einsum("cf,fh->ch", rows, self.hidden) + self.hidden_bias
        doubts: Array = np.einsum("ch,h->c", np.tanh(sums), self.output) + self.output_bias
        return doubts


def save(network: Network, threshold: float, folder: Path) -> None:
    weights = {name: np.round(value, 5).tolist() for name, value in vars(network).items()}
    header = {"format": SCORER_FORMAT, "version": VERSION, "threshold": threshold, "features": FEATURES}
    replace_file(folder / CHECKPOINT_FILE, exactjson.dumps(header | weights) + "\n")


def load(folder: Path) -> tuple[Network, float]:
    """The network and its threshold. Raises InputError."""
    values = exactjson.read(path := folder / CHECKPOINT_FILE)
    made_for = [values.get(name) for name in ("version", "features")] if isinstance(values, dict) else None
    if made_for != [VERSION, list(FEATURES)]:
        raise InputError(f"{path}: another release of Charter trained this scorer; train it again")
    try:
        arrays = [np.array(values[name], float) for name in ("hidden", "hidden_bias", "output")]
        bias, threshold = float(values["output_bias"]), float(values["threshold"])
        size = len(arrays[2])
        fits = [each.shape for each in arrays] == [(len(FEATURES), size), (size,), (size,)]
        # A weight that is no number would make every write look safe.
        if fits and np.isfinite(sum(each.sum() for each in arrays) + bias + threshold):
            return Network(arrays[0], arrays[1], arrays[2], bias), threshold
    except (KeyError, TypeError, ValueError):
        pass
    raise InputError(f"{path}: the file is damaged")
