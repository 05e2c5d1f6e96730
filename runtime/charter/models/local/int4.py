"""Products of 4-bit weights and a few rows of inputs, by the kernel in int4.c.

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

MOST_ROWS = 4
_LANES = 8
_RANGE_KEPT = 0.96  # clipping a group's extremes a little gives its other weights finer steps
_FLAGS = ("-O3", "-mavx2", "-mfma", "-fno-math-errno", "-fno-trapping-math", "-fopenmp", "-shared", "-fPIC")


def quantise(rows: Tensor) -> Tensor:
    """The bytes of the kernel's `Weights`, by strip of outputs and group of inputs."""
    groups = rows.view(len(rows) // _LANES, _LANES, -1, GROUP)
    low, high = groups.amin(3, keepdim=True), groups.amax(3, keepdim=True)
    scales = ((high - low) * _RANGE_KEPT / 15).clamp_min(1e-12).bfloat16()
    lows = ((high + low) / 2 - 7.5 * scales.float()).bfloat16()
    codes = (groups - lows.float()).div_(scales.float()).round_().clamp_(0, 15).to(torch.uint8)
    # Four codes move as one word.
    first, second = torch.unflatten(codes.view(torch.int32), 3, (-1, 2)).unbind(4)
    fields = [(first | second << 4).permute(0, 2, 3, 1), scales.transpose(1, 2), lows.transpose(1, 2)]
    return torch.cat([field.flatten(2).contiguous().view(torch.uint8) for field in fields], 2)


class Matrix:
    def __init__(self, weights: Tensor, smoothing: Tensor) -> None:
        self._weights, self._smoothing = weights, smoothing
        self._outputs, self._groups = len(weights) * _LANES, weights.shape[1]

    def __call__(self, inputs: Tensor) -> Tensor:
        values = inputs.float().contiguous()
        *shape, width = values.shape
        rows = values.numel() // width
        if rows > MOST_ROWS or width != self._groups * GROUP:
            raise ValueError(f"the 4-bit kernel cannot take inputs of shape {values.shape}")
        products = values.new_empty(*shape, self._outputs)
        arrays = (values, self._smoothing, self._weights, products)
        _kernel()(*(array.data_ptr() for array in arrays), rows, self._groups, self._outputs)
        return products.to(inputs.dtype)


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
    multiply.argtypes = [ctypes.c_void_p] * 4 + [ctypes.c_int] * 3
    multiply.restype = None
    return multiply
