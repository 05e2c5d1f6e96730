"""Products of 8-bit weights and 8-bit inputs."""

import numpy as np
import torch
from torch import Tensor

from charter.models.local.kernels import FEATURES, multiply_int8
from charter.models.local.transform import as_bytes, as_outputs

# Intel's matrix unit takes 16 tokens at a time, and only torch's own product uses it.
_HAS_AMX, _AMX_TOKENS = "+amx-int8" in FEATURES, 16


def quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Integer weights, and a scale for each row."""
    scales = rows.abs().amax(1).clamp_min(1e-12) / 127
    return (rows / scales[:, None]).round_().to(torch.int8), scales


class Matrix:
    def __init__(self, weights: Tensor, scales: Tensor, smoothing: Tensor) -> None:
        self._weights, self._scales, self._smoothing = weights.numpy(), scales.numpy(), smoothing.numpy()

    def __call__(self, inputs: Tensor) -> Tensor:
        codes, steps, sums = as_bytes(inputs, self._smoothing, len(self._smoothing))
        products = np.empty((len(codes), len(self._weights)), np.float32)
        if _HAS_AMX and len(codes) >= _AMX_TOKENS:
            totals = torch._int_mm(torch.from_numpy(self._weights), torch.from_numpy(codes.T))
            outputs = torch.from_numpy(products).copy_(totals.T)
            outputs.mul_(torch.from_numpy(steps)).mul_(torch.from_numpy(self._scales))
        else:
            multiply_int8(self._weights, self._scales, codes, steps, sums, products)
        return as_outputs(products, inputs)
