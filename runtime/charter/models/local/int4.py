"""Products of 4-bit weights and 8-bit inputs, by the kernel in int4.c.

torch's own 4-bit kernel turns every weight into a float, and falls well short of the memory's speed.
"""

import ctypes
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor

from charter.models.local.transform import GROUP

_LANES, _STRIPS = 8, 2
_PREPARED_BYTES = GROUP + 12  # the size of the kernel's `Inputs`
_ROWS_AT_ONCE = 256  # their totals stay in the first-level cache
_RANGE_KEPT = 0.96  # clipping a group's extremes a little gives its other weights finer steps
_FLAGS = ("-O3", "-mavx2", "-mfma", "-fno-math-errno", "-fno-trapping-math", "-fopenmp", "-shared", "-fPIC")


def quantise(rows: Tensor) -> Tensor:
    """The bytes of the kernel's `Weights`, by tile of outputs, group of inputs and strip."""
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
        self._weights, self._smoothing = weights, smoothing
        self._outputs, self._groups = len(weights) * _STRIPS * _LANES, weights.shape[1]

    def __call__(self, inputs: Tensor) -> Tensor:
        if inputs.shape[-1] != self._groups * GROUP:
            raise ValueError(f"the 4-bit kernel cannot take inputs of shape {inputs.shape}")
        values = inputs.float().reshape(-1, inputs.shape[-1]).contiguous()
        products = values.new_empty(len(values), self._outputs)
        room = torch.empty(
            min(len(values), _ROWS_AT_ONCE) * self._groups * _PREPARED_BYTES, dtype=torch.uint8
        )
        for first in range(0, len(values), _ROWS_AT_ONCE):
            arrays = (values[first], self._smoothing, self._weights, room, products[first])
            rows = min(len(values) - first, _ROWS_AT_ONCE)
            _kernel()(*(array.data_ptr() for array in arrays), rows, self._groups, self._outputs)
        return products.view(*inputs.shape[:-1], -1).to(inputs.dtype)


def available() -> bool:
    try:
        _kernel()
    except (OSError, subprocess.CalledProcessError):
        print("No C compiler with OpenMP was found: answers will come more slowly.", file=sys.stderr)
        return False
    return True


@cache
def _kernel() -> Callable[..., None]:
    """Compiling takes a fraction of a second, so the result is not kept on disk."""
    compiler = shlex.split(os.environ.get("CC") or "cc")
    with TemporaryDirectory() as folder:
        library = Path(folder, "int4.so")
        source = Path(__file__).with_suffix(".c")
        subprocess.run([*compiler, *_FLAGS, source, "-o", library], check=True, capture_output=True)
        multiply = ctypes.CDLL(str(library)).multiply
    multiply.argtypes = [ctypes.c_void_p] * 5 + [ctypes.c_int] * 3
    multiply.restype = None
    return multiply
