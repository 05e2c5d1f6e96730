"""Evens out a layer's inputs before they are rounded to integers.

A few input channels are hundreds of times larger than the rest, and would use up the integers' range. So
channels are rescaled (as in SmoothQuant), then mixed by a Hadamard rotation (as in QuaRot). The weights get
the inverse scales and the same rotation, which leaves the product as it was.
"""

from functools import cache, reduce

import torch
from torch import Tensor

GROUP = 64
"""Channels that are rotated together."""


def smoothing_for(input_sizes: Tensor) -> Tensor:
    """A factor for each input channel, given its typical size. Each is exact in bfloat16."""
    return (input_sizes + 0.1 * input_sizes.mean() + 1e-12).rsqrt().bfloat16().float()


def transform(rows: Tensor, factors: Tensor) -> Tensor:
    return ((rows * factors.to(rows.dtype)).reshape(-1, GROUP) @ _hadamard(rows.dtype)).view(rows.shape)


@cache
def _hadamard(dtype: torch.dtype) -> Tensor:
    seed = torch.tensor([[1.0, 1.0], [1.0, -1.0]])
    signs: Tensor = reduce(torch.kron, [seed] * (GROUP.bit_length() - 1))
    return signs.div(GROUP**0.5).to(dtype)
