"""Products of 8-bit weights and 8-bit inputs, by oneDNN, on processors with AMX or VNNI."""

from functools import cache

import torch
from torch import Tensor

from charter.models.local.transform import GROUP, transform

# oneDNN packs weights for unsigned inputs. Signed ones are thousands of times slower without AMX.
_ZERO = 128


def quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Integer weights, and a scale for each row."""
    scales = rows.abs().amax(1).clamp_min(1e-12) / 127
    return (rows / scales[:, None]).round_().to(torch.int8), scales


class Matrix:
    def __init__(self, weights: Tensor, scales: Tensor, smoothing: Tensor) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(weights, None)
        self._scales, self._smoothing = scales, smoothing
        self._zero_points = torch.zeros(len(scales), dtype=torch.long)

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = transform(inputs, self._smoothing).float()
        # A scale for each token, so that no token's rounding depends on the others in the pass.
        steps = torch.maximum(rows.amax(-1, True), -rows.amin(-1, True)).clamp_min_(1e-12).div_(127)
        steps = steps.mul_(1.005).to(inputs.dtype)  # rounding the step down would overflow the largest input
        integers = rows.div_(steps.float()).round_().add_(_ZERO).to(torch.uint8)
        return self.multiply(integers, inputs.dtype).mul_(steps)

    def multiply(self, integers: Tensor, dtype: torch.dtype) -> Tensor:
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            integers,
            1.0,
            _ZERO,
            self._packed,
            self._scales,
            self._zero_points,
            None,
            1.0,
            0,
            dtype,
            "none",
            [],
            "",
        )
        return product


@cache
def available() -> bool:
    """Without VNNI, sums of 8-bit products overflow, and oneDNN rearranges the weights at every call."""
    full, ones = torch.full((GROUP, GROUP), 127, dtype=torch.int8), torch.ones(GROUP)
    product = Matrix(full, ones, ones).multiply(full.to(torch.uint8) + _ZERO, torch.float32)
    return bool((product == GROUP * 127 * 127).all())
