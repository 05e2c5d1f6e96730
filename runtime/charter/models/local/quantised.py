"""Swaps a model's linear layers for quantised ones, which are computed once and kept on disk.

A pass of a few tokens is limited by reading the weights, and uses a 4-bit copy. Longer passes are limited
by arithmetic, and use an 8-bit copy where the processor has instructions for it.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from filelock import FileLock
from torch import Tensor, nn
from tqdm import tqdm

from charter.base.files import cache_folder
from charter.models.local import int4, int8
from charter.models.local.kernels import GROUP, HAS_BYTE_PRODUCTS, TILE
from charter.models.local.transform import smoothing_for, transform

FORMAT = 4
# Smaller models are fast enough without it, and suffer most from 4.
FEWEST_PARAMETERS_FOR_INT4 = 10**9
_FEW_TOKENS = 4
_FILE_ERRORS = (OSError, RuntimeError, EOFError, UnpicklingError, ValueError)
_ROWS_AT_ONCE = 128  # few enough to stay in the processor's cache
# Layers that read the same input are joined into one matrix.
_JOINED_TO = {"k_proj": "q_proj", "v_proj": "q_proj", "up_proj": "gate_proj"}
# Only the typical size of each layer's inputs is taken from this text, so its subject hardly matters.
_CALIBRATION = (
    "What is the weather in Lisbon on 12 May, and should I pack a coat?\n\n"
    '{"name": "forecast", "arguments": {"city": "Lisbon", "date": "2025-05-12"}}\n\n'
    "It will be mild, about 21 degrees, with a light wind from the west. A thin jacket is enough for the "
    "evening. Would you like me to look at the rest of the week as well? 里斯本五月天气温和。"
)

Groups = Mapping[str, Mapping[str, nn.Linear]]
Product = Callable[[Tensor], Tensor]


def precisions(model: Any) -> tuple[int, ...]:
    """The numbers of bits that suit this model on this processor, fewest first."""
    if model.num_parameters() < FEWEST_PARAMETERS_FOR_INT4:
        return (8,)
    return (4, 8) if HAS_BYTE_PRODUCTS else (4,)


def quantise_in_place(model: Any, tokenizer: Any, source: Path, bits: Sequence[int]) -> None:
    """`source` is the folder of the model's own files: when they change, so does the cache entry."""
    groups = _groups(model)
    path = _cache_path(source, bits)
    make = partial(_quantise_all, model, tokenizer, groups, bits)
    try:
        stored = _cached(path, make)
    except _FILE_ERRORS as error:
        print(f"Cannot keep the quantised weights in {path.parent}: {error}", file=sys.stderr)
        stored = make()

    # The weights stay in their mapped file, and all processes that run the model share them.
    for group, layers in groups.items():
        smoothing = stored[f"{group}:smoothing"]
        copies: list[Product] = []
        if 4 in bits:
            copies.append(int4.Matrix(stored[f"{group}:int4"], smoothing))
        if 8 in bits:
            copies.append(int8.Matrix(stored[f"{group}:int8"], stored[f"{group}:scales"], smoothing))
        joined = _Joined(copies[0], copies[-1], [layer.out_features for layer in layers.values()])
        for index, (name, layer) in enumerate(layers.items()):
            model.set_submodule(name, _Part(joined, index, layer.bias))


class _Joined:
    """Several layers' products, computed together when the first is asked for."""

    def __init__(self, few: Product, many: Product, sizes: Sequence[int]) -> None:
        self._few, self._many, self._sizes = few, many, sizes
        self._inputs: Tensor | None = None
        self._outputs: dict[int, Tensor] = {}

    def take(self, index: int, inputs: Tensor) -> Tensor:
        if inputs is not self._inputs or index not in self._outputs:
            multiply = self._few if inputs.numel() <= _FEW_TOKENS * inputs.shape[-1] else self._many
            self._outputs = dict(enumerate(multiply(inputs).split_with_sizes(self._sizes, -1)))
        output = self._outputs.pop(index)
        self._inputs = inputs if self._outputs else None
        return output


class _Part(nn.Module):
    def __init__(self, joined: _Joined, index: int, bias: nn.Parameter | None) -> None:
        super().__init__()
        self._joined, self._index, self.bias = joined, index, bias

    def forward(self, inputs: Tensor) -> Tensor:
        output = self._joined.take(self._index, inputs)
        return output if self.bias is None else output + self.bias


def _groups(model: nn.Module) -> Groups:
    groups: dict[str, dict[str, nn.Linear]] = {}
    for name, layer in model.named_modules():
        if type(layer) is nn.Linear and layer.in_features % GROUP == 0 and layer.out_features % TILE == 0:
            parent, dot, child = name.rpartition(".")
            groups.setdefault(parent + dot + _JOINED_TO.get(child, child), {})[name] = layer
    return groups


def _cache_path(source: Path, bits: Sequence[int]) -> Path:
    files = [
        (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in source.glob("*.safetensors")
    ]
    key = hashlib.sha256(repr((str(source.resolve()), sorted(files), tuple(bits))).encode()).hexdigest()[:16]
    return cache_folder() / "models" / f"{key}.v{FORMAT}.pt"


def _cached(path: Path, make: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """In torch's own format, which aligns tensors to the processor's cache lines. safetensors does not."""
    read: Callable[[], dict[str, Tensor]] = partial(torch.load, path, weights_only=True, mmap=True)
    with suppress(*_FILE_ERRORS):
        return read()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        with suppress(*_FILE_ERRORS):
            return read()  # another process may have written it meanwhile
        draft = path.with_suffix(".draft")
        try:
            with draft.open("wb") as file:
                torch.save(make(), file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return read()


def _quantise_all(model: Any, tokenizer: Any, groups: Groups, bits: Sequence[int]) -> dict[str, Tensor]:
    print("Quantising the model for this processor. This is done once.", file=sys.stderr)
    input_sizes: dict[nn.Module, Tensor] = {}

    def measure(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        # The first token's activations are unlike all the others.
        input_sizes[layer] = inputs[0].flatten(0, -2)[1:].float().square().mean(0).sqrt()

    firsts = {group: next(iter(layers.values())) for group, layers in groups.items()}
    hooks = [layer.register_forward_pre_hook(measure) for layer in firsts.values()]
    with torch.no_grad():
        model(input_ids=torch.tensor([tokenizer.encode(_CALIBRATION)]), use_cache=False)
    for hook in hooks:
        hook.remove()

    def quantise(group: str) -> dict[str, Tensor]:
        smoothing = smoothing_for(input_sizes[firsts[group]])
        weights = [layer.weight.detach() for layer in groups[group].values()]
        slices = (rows for weight in weights for rows in torch.split(weight, _ROWS_AT_ONCE))
        pieces = [_round(transform(rows.float(), 1 / smoothing), bits) for rows in slices]
        made = {key: torch.cat([piece[key] for piece in pieces]) for key in pieces[0]} | {
            "smoothing": smoothing
        }
        return {f"{group}:{key}": tensor for key, tensor in made.items()}

    return {key: tensor for made in _each(quantise, groups) for key, tensor in made.items()}


def _round(rows: Tensor, bits: Sequence[int]) -> dict[str, Tensor]:
    four = {"int4": int4.quantise(rows)} if 4 in bits else {}
    return four | dict(zip(("int8", "scales"), int8.quantise(rows), strict=True)) if 8 in bits else four


def _each(work: Callable[[str], dict[str, Tensor]], groups: Groups) -> list[dict[str, Tensor]]:
    """Work on several groups at once, each with one thread, which suffers less from a busy machine."""
    threads = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(tqdm(pool.map(work, groups), "Quantising", len(groups), leave=False, disable=None))
    finally:
        torch.set_num_threads(threads)
