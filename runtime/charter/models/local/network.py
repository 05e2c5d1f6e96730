"""One pass through a transformers model for several sequences at once.

The new tokens of all sequences are laid end to end, without padding, so the weights are read once for all.
Only attention needs to tell them apart, and it is replaced here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from charter.models.protocol import ModelError

_MANY_SCORES = 6000
"""For one head. From here on, attention is worth a matrix product for each."""


@dataclass(frozen=True)
class Chunk:
    """The next tokens of one sequence."""

    tokens: Sequence[int]
    start: int
    memory: Tensor
    """Layer, key or value, head, position, feature. Filled up to `start`; the pass adds the rest."""
    outputs: int = 1
    """After how many of its last tokens the logits are wanted."""


class Network:
    def __init__(self, model: Any) -> None:
        config = model.config
        kinds = set(getattr(config, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}
        if kinds or not model.is_backend_compatible():
            raise ModelError(
                f"{config.model_type} models cannot run in-process: serve it, and set `base_url`"
            )
        AttentionInterface.register("charter", _attend)
        model.set_attn_implementation("charter")
        self._model = model
        self._dtype, self._device = model.dtype, model.device
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        self._planes = (config.num_hidden_layers, 2, heads)
        self._features = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads

    def memory(self, tokens: int) -> Tensor:
        """Room for the keys and values of a sequence."""
        return torch.empty(*self._planes, tokens, self._features, dtype=self._dtype, device=self._device)

    def run(self, chunks: Sequence[Chunk]) -> Sequence[Tensor]:
        """For each chunk, the rows of logits that it asks for."""
        tokens: list[int] = []
        positions: list[int] = []
        wanted: list[int] = []
        for chunk in chunks:
            tokens += chunk.tokens
            positions += range(chunk.start, chunk.start + len(chunk.tokens))
            wanted += range(len(tokens) - chunk.outputs, len(tokens))
        logits: Tensor = self._model(
            input_ids=torch.tensor([tokens], device=self._device),
            position_ids=torch.tensor([positions], device=self._device),
            logits_to_keep=torch.tensor(wanted, device=self._device),
            use_cache=False,
            chunks=chunks,
            masks={},
        ).logits
        return logits[0].float().cpu().split_with_sizes([chunk.outputs for chunk in chunks])


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: object,
    *,
    chunks: Sequence[Chunk],
    masks: dict[tuple[int, int, int | None], Tensor | None],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **options: object,
) -> tuple[Tensor, None]:
    if options.get("s_aux") is not None or options.get("softcap"):
        raise ModelError("this kind of attention cannot run in-process: serve the model, and set `base_url`")
    sizes = [len(chunk.tokens) for chunk in chunks]
    fresh = torch.cat([key, value]).split_with_sizes(sizes, 2)
    outputs = []
    for chunk, size, asking, new in zip(chunks, sizes, query.split_with_sizes(sizes, 2), fresh, strict=True):
        memory, end = chunk.memory[module.layer_idx], chunk.start + size
        memory[:, :, chunk.start : end] = new
        first = max(0, chunk.start + 1 - sliding_window) if sliding_window else 0
        keys, values = memory[:, :, first:end].chunk(2)
        # Heads that share keys are asked together, so that those keys are read once.
        grouped = asking.reshape(1, keys.shape[1], -1, keys.shape[3])
        if (shape := (size, end - first, sliding_window)) not in masks:
            masks[shape] = _causal_mask(*shape, query.shape[1] // key.shape[1], query)
        output = _weighted(grouped, keys, values, masks[shape], scaling or keys.shape[3] ** -0.5)
        outputs.append(output.reshape(asking.shape).transpose(1, 2))
    return torch.cat(outputs, 1), None


def _weighted(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scale: float) -> Tensor:
    is_large = queries.shape[2] * keys.shape[2] >= _MANY_SCORES
    if not (is_large and queries.is_cpu and queries.dtype == torch.bfloat16):
        return scaled_dot_product_attention(queries, keys, values, mask, scale=scale)
    # The fused kernel leaves the processor's bfloat16 instructions unused, and takes two or three times as
    # long. A batched product would copy the keys, which lie in a larger tensor.
    bias = queries.new_zeros(()) if mask is None else mask
    heads = zip(queries[0], keys[0], values[0], strict=True)
    return torch.stack(
        [torch.addmm(bias, query, key.T, alpha=scale).softmax(-1) @ value for query, key, value in heads]
    )


def _causal_mask(size: int, seen: int, window: int | None, repeats: int, like: Tensor) -> Tensor | None:
    """What to add to the scores of the last `size` of `seen` positions."""
    if size == 1:
        return None
    visible = like.new_ones(size, seen, dtype=torch.bool).tril(seen - size)
    if window:
        visible = visible.triu(seen - size + 1 - window)
    return like.new_zeros(size, seen).masked_fill(~visible, -torch.inf).repeat(repeats, 1)
