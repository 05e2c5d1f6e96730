"""Quantised matrix products for x86 processors.

Each matrix is kept twice. A pass of one token is limited by reading the weights, so it uses the 4-bit copy.
Longer passes are limited by arithmetic, so they use 8-bit weights and inputs, which AMX and VNNI speed up.

Both copies are of a transformed matrix, and inputs get the inverse transform, which leaves the product as it
was. It evens out the few huge input channels that would otherwise use up the integers' range: channels are
rescaled (as in SmoothQuant), then mixed by a Hadamard rotation (as in QuaRot).
"""

from collections.abc import Mapping
from functools import cache, reduce

import torch
from torch import Tensor

GROUP = 64
"""Inputs that are rotated together, and that share a 4-bit scale."""
_ROWS_AT_ONCE = 128
_RANGE_KEPT = 0.96  # clipping a group's extremes a little gives its other weights finer steps


def quantise(weight: Tensor, input_sizes: Tensor) -> dict[str, Tensor]:
    """What `QuantisedLinear` needs. `input_sizes` is the typical magnitude of each input channel."""
    smoothing = (input_sizes + 0.1 * input_sizes.mean()).rsqrt().bfloat16()
    pieces = [_quantise_rows(_rotate(rows.float() / smoothing)) for rows in weight.split(_ROWS_AT_ONCE)]
    int8, int8_scales, int4, int4_scales = (torch.cat(piece) for piece in zip(*pieces, strict=True))
    return {
        "smoothing": smoothing,
        "int8": int8,
        "int8_scales": int8_scales,
        "int4": torch._convert_weight_to_int4pack_for_cpu(int4.int(), 1),
        "int4_scales": int4_scales.transpose(0, 1).contiguous(),
    }


class QuantisedLinear:
    def __init__(self, stored: Mapping[str, Tensor]) -> None:
        self._smoothing = stored["smoothing"]
        self._int4, self._int4_scales = stored["int4"], stored["int4_scales"]
        self._int8, self._int8_scales = _pack(stored["int8"]), stored["int8_scales"]
        self._zero_points = torch.zeros(len(self._int8_scales), dtype=torch.long)

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = _rotate(inputs * self._smoothing).view(-1, inputs.shape[-1])
        if len(rows) == 1:
            outputs = torch._weight_int4pack_mm_for_cpu(rows.bfloat16(), self._int4, GROUP, self._int4_scales)
        else:
            steps = rows.abs().amax(1, keepdim=True).float().clamp_min_(1e-12).div_(127)
            integers = (rows / steps).round_().to(torch.int8)
            outputs = _multiply(integers, self._int8, self._int8_scales, self._zero_points).mul_(steps)
        return outputs.to(inputs.dtype).view(*inputs.shape[:-1], -1)


@cache
def int8_limit() -> int:
    """The largest weight that multiplies exactly. Without VNNI, sums of 8-bit products overflow."""
    full = torch.full((GROUP, GROUP), 127, dtype=torch.int8)
    product = _multiply(full, _pack(full), torch.ones(GROUP), torch.zeros(GROUP, dtype=torch.long))
    return 127 if bool((product == GROUP * 127 * 127).all()) else 63


def _quantise_rows(rows: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    steps = rows.abs().amax(1, keepdim=True).clamp_min(1e-12) / int8_limit()
    int8 = (rows / steps).round_().to(torch.int8)

    groups = rows.view(len(rows), -1, GROUP)
    low, high = groups.amin(2, keepdim=True), groups.amax(2, keepdim=True)
    # The kernel reads a code as (code - 8) * scale + centre, with both in bfloat16.
    scales = ((high - low) * _RANGE_KEPT / 15).clamp_min(1e-12).bfloat16()
    centres = ((high + low + scales) / 2).bfloat16()
    int4 = groups.sub_(centres.float()).div_(scales.float()).round_().clamp_(-8, 7).add_(8).to(torch.int8)
    return int8, steps[:, 0], int4.view(rows.shape), torch.cat([scales, centres], 2)


def _rotate(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, GROUP) @ _hadamard(rows.dtype)).view(rows.shape)


@cache
def _hadamard(dtype: torch.dtype) -> Tensor:
    seed = torch.tensor([[1.0, 1.0], [1.0, -1.0]])
    signs: Tensor = reduce(torch.kron, [seed] * (GROUP.bit_length() - 1))
    return signs.div(GROUP**0.5).to(dtype)


def _pack(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.onednn.qlinear_prepack(weight, None)
    return packed


def _multiply(integers: Tensor, packed: Tensor, scales: Tensor, zero_points: Tensor) -> Tensor:
    product: Tensor = torch.ops.onednn.qlinear_pointwise(
        integers, 1.0, 0, packed, scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
    )
    return product
