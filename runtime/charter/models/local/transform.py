"""Evens out a layer's inputs before they are rounded to integers.

A few input channels are hundreds of times larger than the rest, and would use up the integers' range. So
channels are rescaled (as in SmoothQuant), then mixed by a Hadamard rotation (as in QuaRot). The weights get
the inverse scales and the same rotation, which leaves the product as it was.
"""

from functools import cache, reduce

import numpy as np
import torch
from torch import Tensor

from charter.models.local.kernels import GROUP, Array, quantise_inputs


def smoothing_for(input_sizes: Tensor) -> Tensor:
    """A factor for each input channel, given its typical size. Each is exact in bfloat16."""
    return (input_sizes + 0.1 * input_sizes.mean() + 1e-12).rsqrt().bfloat16().float()


def transform(rows: Tensor, factors: Tensor) -> Tensor:
    return ((rows * factors).reshape(-1, GROUP) @ _hadamard()).view(rows.shape)


def as_bytes(inputs: Tensor, smoothing: Array, span: int) -> tuple[Array, Array, Array]:
    """Each token's inputs, transformed and rounded, then the step and the sum of each `span` of them.

    No token shares a step with another, so its rounding does not depend on what else is in the pass.
    """
    if inputs.shape[-1] != len(smoothing):
        raise ValueError(f"a layer of {len(smoothing)} channels cannot take inputs of shape {inputs.shape}")
    rows = np.ascontiguousarray(inputs.float().numpy()).reshape(-1, len(smoothing))
    codes = torch.empty(
        rows.shape, dtype=torch.int8
    ).numpy()  # torch aligns it to the processor's cache lines
    shape = len(rows), len(smoothing) // span
    steps, sums = np.empty(shape, np.float32), np.empty(shape, np.float32)
    quantise_inputs(rows, smoothing, codes, steps, sums)
    return codes, steps, sums


def as_outputs(products: Array, inputs: Tensor) -> Tensor:
    """A row for each token, in the shape and type of the inputs."""
    return torch.from_numpy(products.reshape(*inputs.shape[:-1], -1)).to(inputs.dtype)


@cache
def _hadamard() -> Tensor:
    seed = torch.tensor([[1.0, 1.0], [1.0, -1.0]])
    signs: Tensor = reduce(torch.kron, [seed] * (GROUP.bit_length() - 1))
    return signs.div(GROUP**0.5)
