"""Products of 4-bit weights and 8-bit inputs."""

import numpy as np
import torch
from torch import Tensor

from charter.models.local.kernels import GROUP, TILE, multiply_int4
from charter.models.local.transform import as_bytes, as_outputs

_STRIPS = 2
_LANES = TILE // _STRIPS
_RANGE_KEPT = 0.96  # clipping a group's extremes a little gives its other weights finer steps


def quantise(rows: Tensor) -> Tensor:
    """Bytes by tile of outputs, group of inputs and strip. A weight is code * scale + low.

    A strip is eight runs of 32 bytes, then its eight outputs' scales and their lows, in bfloat16. Byte
    4 * output + j of run i holds the codes for inputs 8i + j (low half) and 8i + 4 + j (high half).
    """
    groups = rows.view(len(rows) // _LANES, _LANES, -1, GROUP)
    low, high = groups.amin(3, keepdim=True), groups.amax(3, keepdim=True)
    scales = ((high - low) * _RANGE_KEPT / 15).clamp_min(1e-12).bfloat16()
    lows = ((high + low) / 2 - 7.5 * scales.float()).bfloat16()
    codes = (groups - lows.float()).div_(scales.float()).round_().clamp_(0, 15).to(torch.uint8)
    # Four codes move as one word.
    first, second = torch.unflatten(codes.view(torch.int32), 3, (-1, 2)).unbind(4)
    fields = [(first | second << 4).permute(0, 2, 3, 1), scales.transpose(1, 2), lows.transpose(1, 2)]
    strips = torch.cat([field.flatten(2).contiguous().view(torch.uint8) for field in fields], 2)
    return torch.unflatten(strips, 0, (-1, _STRIPS)).transpose(1, 2).contiguous()


class Matrix:
    def __init__(self, weights: Tensor, smoothing: Tensor) -> None:
        self._weights, self._smoothing = weights.numpy(), smoothing.numpy()

    def __call__(self, inputs: Tensor) -> Tensor:
        codes, steps, sums = as_bytes(inputs, self._smoothing, GROUP)
        products = np.empty((len(codes), len(self._weights) * TILE), np.float32)
        multiply_int4(self._weights, codes, steps, sums, products)
        return as_outputs(products, inputs)
