"""Products of quantised weights and 8-bit inputs, which Numba compiles for this processor and keeps on disk.

The weights are read as they lie in their file, so a start copies and rearranges nothing. Numba does not find
the processor's byte-product instructions by itself, so the innermost loops name their vector operations.
Numba renews its cache when this file changes, and no other: that is why all compiled code is here.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils, codegen
from numba.extending import intrinsic
from numpy.typing import NDArray

GROUP = 64
"""Channels that are rotated together, and that share a scale in 4 bits."""
TILE = 16
"""Outputs that a thread works on together. In 4 bits their weights lie in two strips."""

_SETTINGS: Any = numba.config
FEATURES = frozenset((_SETTINGS.CPU_FEATURES or codegen.get_host_cpu_features()).split(","))
_HAS_VNNI = bool(FEATURES & {"+avx512vnni", "+avxvnni"})
_HAS_SDOT = "+dotprod" in FEATURES
HAS_BYTE_PRODUCTS = _HAS_VNNI or _HAS_SDOT
"""Whether 8-bit weights multiply as fast as 4-bit ones."""
_VECTOR_BYTES = 64 if "+avx512vnni" in FEATURES else 32 if "+avx2" in FEATURES else 16
# VNNI takes one factor without a sign, so 8-bit weights are raised by this much.
_BIAS = 128 if _HAS_VNNI else 0
# The sums of this many tokens, in 8 bits by this many outputs, just fit the registers.
_INT4_TOKENS, _INT8_TOKENS, _INT8_OUTPUTS = 4, {64: 6, 32: 2, 16: 4}[_VECTOR_BYTES], 4
_CHANNELS_AT_ONCE = 4096  # a few tokens' inputs stay in the first-level cache
_CACHE_LINE, _LOOK_AHEAD = 64, 4096

_I8, _I16, _I32, _I64, _F32 = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
Array = NDArray[Any]
Value = Any
"""A number, vector or array of the code that is being compiled."""


class _Vectors:
    """Writes vector operations in LLVM's language. LLVM splits those that are too wide for the processor."""

    def __init__(self, builder: Any) -> None:
        self.ir = builder

    def when(self, number: Value, comparison: str, constant: int) -> Any:
        """A `with` block, whose operations run only if the comparison holds."""
        return self.ir.if_then(self.ir.icmp_signed(comparison, number, _I64(constant)))

    def run_of(self, first: Value, size: int) -> list[Value]:
        return [self.ir.add(first, _I64(offset)) for offset in range(size)]

    def address(self, array: Value, *indices: Value, skip: int = 0) -> Value:
        """The address `skip` bytes after an item."""
        address = self.ir.bitcast(array.data, _I8.as_pointer())
        for axis, index in enumerate(indices):
            address = self.ir.gep(address, [self.ir.mul(index, self.ir.extract_value(array.strides, axis))])
        return self.ir.gep(address, [_I64(skip)])

    def load(self, address: Value, kind: Any, lanes: int) -> Value:
        return self.ir.load(self.ir.bitcast(address, ir.VectorType(kind, lanes).as_pointer()), align=1)

    def spread(self, address: Value, kind: Any, lanes: int) -> Value:
        """One number in every lane."""
        return self.pick([0] * lanes, self.load(address, kind, 1))

    def store(self, address: Value, vector: Value) -> None:
        self.ir.store(vector, self.ir.bitcast(address, vector.type.as_pointer()), align=1)

    def prefetch(self, address: Value, cache_level: int) -> None:
        self.call("prefetch.p0", ir.VoidType(), address, _I32(0), _I32(4 - cache_level), _I32(1))

    def call(self, name: str, result: Any, *values: Value) -> Value:
        signature = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.ir.module, signature, f"llvm.{name}")
        return self.ir.call(function, values, fastmath=("nnan",) if result == _F32 else ())

    def pick(self, lanes: Sequence[int], first: Value, second: Value = None) -> Value:
        return self.ir.shuffle_vector(first, second or first, ir.VectorType(_I32, len(lanes))(list(lanes)))

    def join(self, vectors: Sequence[Value]) -> Value:
        while len(vectors) > 1:
            lanes = range(2 * vectors[0].type.count)
            vectors = [self.pick(lanes, *pair) for pair in zip(vectors[::2], vectors[1::2], strict=True)]
        return vectors[0]

    def view(self, vector: Value, kind: Any) -> Value:
        bits = vector.type.count * vector.type.element.width
        return self.ir.bitcast(vector, ir.VectorType(kind, bits // (32 if kind == _F32 else kind.width)))

    def add_pairs(self, vector: Value) -> Value:
        return self.ir.add(*(self.pick(range(first, vector.type.count, 2), vector) for first in (0, 1)))

    def dot(self, sums: Value, weights: Value, inputs: Value) -> Value:
        """`sums` plus the products of the bytes, four to a lane."""
        if _HAS_VNNI:
            words = [self.view(each, _I32) for each in (weights, inputs)]
            return self.call(f"x86.avx512.vpdpbusd.{8 * _VECTOR_BYTES}", sums.type, sums, *words)
        if _HAS_SDOT:
            return self.call("aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, weights, inputs)
        wide = ir.VectorType(_I32, _VECTOR_BYTES // 2)
        for shift in (8, 0):  # the even bytes, then the odd ones
            halves = [self.view(each, _I16) for each in (weights, inputs)]
            halves = [self.ir.ashr(self.ir.shl(each, each.type(shift)), each.type(8)) for each in halves]
            products = self.ir.mul(*(self.ir.sext(each, wide) for each in halves))
            sums = self.ir.add(sums, self.add_pairs(products))
        return sums

    def nibble_dots(self, weights: Iterable[Value], inputs: Sequence[Value]) -> list[Value]:
        """For the group of inputs at each address, its `dot` with a tile's weights, four channels a step."""
        words, halves = ir.VectorType(_I32, _VECTOR_BYTES // 4), ir.VectorType(_I16, _VECTOR_BYTES // 2)
        parts = range(0, 4 * TILE, _VECTOR_BYTES)
        sums = dict.fromkeys(product(range(len(inputs)), parts), words(0))
        short = dict.fromkeys(sums, halves(0))
        for step, nibbles in enumerate(weights):
            fours = [self.spread(self.ir.gep(each, [_I64(4 * step)]), _I32, words.count) for each in inputs]
            for place in sums:
                token, part = place
                factors = self.pick(range(part, part + _VECTOR_BYTES), nibbles), self.view(fours[token], _I8)
                if _HAS_VNNI or "+avx2" not in FEATURES:
                    sums[place] = self.dot(sums[place], *factors)
                    continue
                pairs = self.call("x86.avx2.pmadd.ub.sw", halves, *factors)
                short[place] = self.in_order(self.ir.add(short[place], pairs))
                if step % 8 == 7:  # 16 bits hold no more than 16 products of 15 and 127
                    widened = self.call("x86.avx2.pmadd.wd", words, short[place], halves(1))
                    sums[place], short[place] = self.ir.add(sums[place], widened), halves(0)
        return [self.join([sums[token, part] for part in parts]) for token in range(len(inputs))]

    def in_order(self, vector: Value) -> Value:
        """An empty x86 instruction, without which LLVM reorders the sums and runs out of registers."""
        return self.ir.asm(
            ir.FunctionType(vector.type, [vector.type]), "", "=x,0", [vector], side_effect=True
        )


def _inlined(result: Any = numba.void) -> Callable[[Callable[..., Value]], Any]:
    """Make a function that writes vector operations callable from a kernel, with a tuple of arguments."""

    def declare(write: Callable[..., Value]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Sequence[Value]) -> Value:
            values = zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True)
            opened = [
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, numba.types.Array)
                else value
                for kind, value in values
            ]
            return write(_Vectors(builder), *opened) or context.get_dummy_value()

        return intrinsic(lambda _, arguments: (result(arguments), generate))

    return declare


# Where there is no OpenMP, Numba's threads serve one caller at a time.
_ONE_AT_A_TIME = threading.Lock()


def _kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Compile a function of arrays, whose `prange` loops run on as many threads as torch's."""
    compiled = numba.njit(function, parallel=True, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # no folder can be written
        compiled.enable_caching()

    def run(*arrays: Array) -> None:
        threads = torch.get_num_threads()
        with _ONE_AT_A_TIME:
            numba.set_num_threads(min(threads, _SETTINGS.NUMBA_NUM_THREADS))
            compiled(*arrays)
        if torch.get_num_threads() != threads:  # Numba's first call resets the count in OpenMP
            torch.set_num_threads(threads)

    return run


@_inlined(numba.float32)
def _rotate(
    code: _Vectors, inputs: Value, smoothing: Value, rotated: Value, token: Value, at: Value
) -> Value:
    """Do what `transform` does to one group of inputs, and return the largest magnitude."""
    vector = code.load(code.address(inputs, token, at), _F32, GROUP)
    vector = code.ir.fmul(vector, code.load(code.address(smoothing, at), _F32, GROUP))
    vector = code.ir.fmul(vector, vector.type(GROUP**-0.5))
    for distance in (1 << bit for bit in range(GROUP.bit_length() - 1)):  # the fast Hadamard transform
        signs = vector.type([-1.0 if lane & distance else 1.0 for lane in range(GROUP)])
        partners = code.pick([lane ^ distance for lane in range(GROUP)], vector)
        vector = code.ir.fadd(partners, code.ir.fmul(vector, signs))
    code.store(code.address(rotated, at), vector)
    magnitudes = code.call(f"fabs.v{GROUP}f32", vector.type, vector)
    return code.call(f"vector.reduce.fmax.v{GROUP}f32", _F32, magnitudes)


@_inlined(numba.int32)
def _round(code: _Vectors, rotated: Value, factor: Value, codes: Value, token: Value, at: Value) -> Value:
    """Scale one group of inputs, store it as bytes, and return their sum."""
    vector = code.load(code.address(rotated, at), _F32, GROUP)
    factors = code.pick([0] * GROUP, code.ir.insert_element(vector, factor, _I32(0)))
    rounded = code.call(f"rint.v{GROUP}f32", vector.type, code.ir.fmul(vector, factors))
    integers = code.ir.fptosi(rounded, ir.VectorType(_I32, GROUP))
    code.store(code.address(codes, token, at), code.ir.trunc(integers, ir.VectorType(_I8, GROUP)))
    return code.call(f"vector.reduce.add.v{GROUP}i32", _I32, integers)


@_kernel
def quantise_inputs(inputs: Any, smoothing: Any, codes: Any, steps: Any, sums: Any) -> None:
    """Smooth, rotate and round inputs. Each column of `steps` and `sums` is for an equal span of channels."""
    span = inputs.shape[1] // steps.shape[1]
    for index in numba.prange(len(inputs)):
        token, rotated = np.int64(index), np.empty(inputs.shape[1], np.float32)
        for column in range(steps.shape[1]):
            largest, total = np.float32(1e-12), 0
            for at in range(column * span, (column + 1) * span, GROUP):
                largest = max(largest, _rotate((inputs, smoothing, rotated, token, at)))
            for at in range(column * span, (column + 1) * span, GROUP):
                total += _round((rotated, np.float32(127) / largest, codes, token, at))
            steps[token, column], sums[token, column] = largest / 127, total * largest / 127


def _add_int4_group(
    code: _Vectors,
    weights: Value,
    codes: Value,
    steps: Value,
    sums: Value,
    totals: Value,
    tile: Value,
    group: Value,
) -> None:
    """Add the products of one group of channels and one tile of outputs to every token's totals."""
    code_bytes, strip_bytes = GROUP * TILE // 4, (GROUP // 2 + 4) * TILE // 2

    def both_strips(skip: int, kind: Any, lanes: int) -> Value:
        places = (code.address(weights, tile, group, skip=strip * strip_bytes + skip) for strip in (0, 1))
        return code.join([code.load(place, kind, lanes // 2) for place in places])

    def bfloat16(skip: int) -> Value:
        words = code.ir.zext(both_strips(skip, _I16, TILE), ir.VectorType(_I32, TILE))
        return code.view(code.ir.shl(words, words.type(16)), _F32)

    def nibbles() -> Iterator[Value]:
        for skip in range(0, code_bytes, 2 * TILE):
            packed = both_strips(skip, _I8, 4 * TILE)
            yield code.ir.and_(packed, packed.type(15))
            yield code.ir.lshr(packed, packed.type(4))

    def add(first: Value, size: int, unpacked: Iterable[Value]) -> None:
        tokens, at = code.run_of(first, size), code.ir.mul(group, _I64(GROUP))
        dots = code.nibble_dots(unpacked, [code.address(codes, token, at) for token in tokens])
        scales, lows, multiply_add = bfloat16(code_bytes), bfloat16(code_bytes + TILE), f"fmuladd.v{TILE}f32"
        for token, dot in zip(tokens, dots, strict=True):
            step, inputs = (
                code.spread(code.address(each, token, group), _F32, TILE) for each in (steps, sums)
            )
            total = code.load(code.address(totals, token), _F32, TILE)
            for factors in (lows, inputs), (code.ir.sitofp(dot, total.type), code.ir.fmul(scales, step)):
                total = code.call(multiply_add, total.type, *factors, total)
            code.store(code.address(totals, token), total)

    for line in range(0, 2 * strip_bytes, _CACHE_LINE):
        code.prefetch(code.address(weights, tile, group, skip=_LOOK_AHEAD + line), cache_level=1)
    count = code.ir.extract_value(totals.shape, 0)
    left = code.ir.urem(count, _I64(_INT4_TOKENS))
    whole = code.ir.sub(count, left)
    with code.when(whole, ">", 0):
        unpacked = list(nibbles())  # once for all tokens
        with cgutils.for_range_slice(code.ir, _I64(0), whole, _I64(_INT4_TOKENS)) as (first, _):
            add(first, _INT4_TOKENS, unpacked)
    for size in range(1, _INT4_TOKENS):
        with code.when(left, "==", size):
            add(whole, size, nibbles())


@_inlined()
def _add_int4_tile(
    code: _Vectors, weights: Value, codes: Value, steps: Value, sums: Value, totals: Value, tile: Value
) -> None:
    """The loop is here because Numba counts references to arrays at each call, which outweighs a group."""
    with cgutils.for_range(code.ir, code.ir.extract_value(weights.shape, 1)) as loop:
        _add_int4_group(code, weights, codes, steps, sums, totals, tile, loop.index)


@_kernel
def multiply_int4(weights: Any, codes: Any, steps: Any, sums: Any, products: Any) -> None:
    for index in numba.prange(len(weights)):
        tile, totals = np.int64(index), np.zeros((len(codes), TILE), np.float32)
        _add_int4_tile((weights, codes, steps, sums, totals, tile))
        for token in range(len(codes)):
            for output in range(TILE):
                products[token, tile * TILE + output] = totals[token, output]


@_inlined()
def _add_int8_block(
    code: _Vectors,
    weights: Value,
    codes: Value,
    totals: Value,
    output: Value,
    column: Value,
    token: Value,
    start: Value,
    stop: Value,
    ahead: Value,
    pace: Value,
) -> None:
    """Add the products of a few tokens and outputs over some channels to a few columns of `totals`.

    For each vector of weights that it reads, it prefetches `pace` more bytes of those from `ahead` on.
    """
    words = ir.VectorType(_I32, _VECTOR_BYTES // 4)
    outputs = code.run_of(output, _INT8_OUTPUTS)

    def add(tokens: Sequence[Value]) -> None:
        slots = [[cgutils.alloca_once_value(code.ir, words(0)) for _ in outputs] for _ in tokens]
        fetched = cgutils.alloca_once_value(code.ir, code.address(weights, _I64(0), ahead))
        with cgutils.for_range_slice(code.ir, start, stop, _I64(_VECTOR_BYTES)) as (at, _):
            rows = [code.load(code.address(weights, each, at), _I8, _VECTOR_BYTES) for each in outputs]
            rows = [code.ir.xor(row, row.type(-_BIAS)) for row in rows]
            for _ in outputs:
                code.prefetch(code.ir.load(fetched), cache_level=2)
                code.ir.store(code.ir.gep(code.ir.load(fetched), [pace]), fetched)
            for each, its_slots in zip(tokens, slots, strict=True):
                inputs = code.load(code.address(codes, each, at), _I8, _VECTOR_BYTES)
                for row, slot in zip(rows, its_slots, strict=True):
                    code.ir.store(code.dot(code.ir.load(slot), row, inputs), slot)
        for each, its_slots in zip(tokens, slots, strict=True):
            dots, place = (
                code.join([code.ir.load(slot) for slot in its_slots]),
                code.address(totals, each, column),
            )
            while dots.type.count > _INT8_OUTPUTS:
                dots = code.add_pairs(dots)
            code.store(place, code.ir.add(dots, code.load(place, _I32, _INT8_OUTPUTS)))

    left = code.ir.sub(code.ir.extract_value(codes.shape, 0), token)
    for size in range(1, _INT8_TOKENS + 1):
        with code.when(left, ">=" if size == _INT8_TOKENS else "==", size):
            add(code.run_of(token, size))


@_kernel
def multiply_int8(weights: Any, scales: Any, codes: Any, steps: Any, sums: Any, products: Any) -> None:
    """The next tile's weights are fetched meanwhile, so that reading the memory and multiplying overlap."""
    tokens, channels = codes.shape
    turns = -(-tokens // _INT8_TOKENS)
    pace = -(-_VECTOR_BYTES // turns)
    for index in numba.prange(len(weights) // TILE):
        first, totals = np.int64(index) * TILE, np.zeros((tokens, TILE), np.int32)
        ahead = (first + TILE) * channels
        for start in range(0, channels, _CHANNELS_AT_ONCE):
            stop = min(start + _CHANNELS_AT_ONCE, channels)
            for token in range(0, tokens, _INT8_TOKENS):
                for column in range(0, TILE, _INT8_OUTPUTS):
                    _add_int8_block(
                        (weights, codes, totals, first + column, column, token, start, stop, ahead, pace)
                    )
                    ahead += _INT8_OUTPUTS * (stop - start) // turns
        for token in range(tokens):
            step, raised = steps[token, 0], np.float32(_BIAS) * sums[token, 0]
            row, its_scales = products[token, first:], scales[first:]
            for column in range(TILE):
                row[column] = (np.float32(totals[token, column]) * step - raised) * its_scales[column]
