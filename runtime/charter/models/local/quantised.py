"""Swaps a model's linear layers for quantised ones, which are computed once and kept on disk."""

import hashlib
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from charter.models.local.linear import GROUP, QuantisedLinear, int8_limit, quantise

FORMAT = 1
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


def supported() -> bool:
    return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def quantise_in_place(model: Any, tokenizer: Any, source: Path) -> None:
    """`source` is the folder of the model's own files: when they change, so does the cache entry."""
    groups = _groups(model)
    path = _cache_path(source)
    try:
        stored = _cached(path, model, tokenizer, groups)
    except (OSError, SafetensorError) as error:
        print(f"Cannot keep the quantised weights in {path.parent}: {error}", file=sys.stderr)
        stored = _quantise_all(model, tokenizer, groups)
    for group, layers in tqdm(groups.items(), "Preparing the model", leave=False, disable=None):
        own = {key.partition(":")[2]: stored.pop(key) for key in list(stored) if key.startswith(f"{group}:")}
        joined = _Joined(QuantisedLinear(own), [layer.out_features for layer in layers.values()])
        for index, (name, layer) in enumerate(layers.items()):
            model.set_submodule(name, _Part(joined, index, layer.bias))


class _Joined:
    """Several layers' products, computed together when the first is asked for."""

    def __init__(self, linear: QuantisedLinear, sizes: Sequence[int]) -> None:
        self._linear, self._sizes = linear, sizes
        self._inputs: Tensor | None = None
        self._outputs: dict[int, Tensor] = {}

    def take(self, index: int, inputs: Tensor) -> Tensor:
        if inputs is not self._inputs or index not in self._outputs:
            self._outputs = dict(enumerate(self._linear(inputs).split_with_sizes(self._sizes, -1)))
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
        if type(layer) is nn.Linear and layer.in_features % GROUP == 0 and layer.out_features % 16 == 0:
            parent, dot, child = name.rpartition(".")
            groups.setdefault(parent + dot + _JOINED_TO.get(child, child), {})[name] = layer
    return groups


def _cache_path(source: Path) -> Path:
    files = [
        (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in source.glob("*.safetensors")
    ]
    # The packed layout is private to torch, and depends on the processor.
    kernels = (torch.__version__, torch.backends.cpu.get_cpu_capability(), int8_limit())
    key = hashlib.sha256(repr((str(source.resolve()), sorted(files), kernels)).encode()).hexdigest()[:16]
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "charter" / "models" / f"{key}.v{FORMAT}.safetensors"


def _cached(path: Path, model: Any, tokenizer: Any, groups: Groups) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError):
        path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        try:
            return load_file(path)  # another process may have written it meanwhile
        except (OSError, SafetensorError):
            draft = path.with_suffix(".draft")
        try:
            save_file(_quantise_all(model, tokenizer, groups), draft, {"model": model.name_or_path})
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return load_file(path)


@torch.inference_mode()
def _quantise_all(model: Any, tokenizer: Any, groups: Groups) -> dict[str, Tensor]:
    print("Quantising the model for this processor. This is done once.", file=sys.stderr)
    input_sizes: dict[nn.Module, Tensor] = {}

    def measure(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        # The first token's activations are unlike all the others.
        input_sizes[layer] = inputs[0].flatten(0, -2)[1:].float().square().mean(0).sqrt()

    firsts = {group: next(iter(layers.values())) for group, layers in groups.items()}
    hooks = [layer.register_forward_pre_hook(measure) for layer in firsts.values()]
    tokens = torch.tensor([tokenizer.encode(_CALIBRATION)])
    model(input_ids=tokens, use_cache=False)
    for hook in hooks:
        hook.remove()

    stored = {}
    for group, layers in tqdm(groups.items(), "Quantising", leave=False, disable=None):
        weight = torch.cat([layer.weight for layer in layers.values()])
        for key, tensor in quantise(weight, input_sizes[firsts[group]]).items():
            stored[f"{group}:{key}"] = tensor
    return stored
