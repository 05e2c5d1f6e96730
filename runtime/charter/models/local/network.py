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


@dataclass(frozen=True)
class Chunk:
    """The next tokens of one sequence."""

    tokens: Sequence[int]
    start: int
    memory: Tensor
    """Layer, key or value, head, position, feature. Filled up to `start`; the pass adds the rest."""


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

    def run(self, chunks: Sequence[Chunk]) -> Tensor:
        """For each chunk, the logits of the token that follows it."""
        tokens = [token for chunk in chunks for token in chunk.tokens]
        positions = [chunk.start + offset for chunk in chunks for offset in range(len(chunk.tokens))]
        ends = torch.tensor([len(chunk.tokens) for chunk in chunks], device=self._device).cumsum(0)
        logits: Tensor = self._model(
            input_ids=torch.tensor([tokens], device=self._device),
            position_ids=torch.tensor([positions], device=self._device),
            logits_to_keep=ends - 1,
            use_cache=False,
            chunks=chunks,
        ).logits
        return logits[0].float().cpu()


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: object,
    *,
    chunks: Sequence[Chunk],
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
        if size == 1:
            # Heads that share keys are asked together, so that those keys are read once.
            grouped = asking.reshape(1, keys.shape[1], -1, keys.shape[3])
            output = scaled_dot_product_attention(grouped, keys, values, scale=scaling).reshape(asking.shape)
        else:
            visible = query.new_ones(size, end - first, dtype=torch.bool).tril(chunk.start - first)
            if sliding_window:
                visible = visible.triu(chunk.start - first + 1 - sliding_window)
            output = scaled_dot_product_attention(
                asking, keys, values, visible, scale=scaling, enable_gqa=True
            )
        outputs.append(output.transpose(1, 2))
    return torch.cat(outputs, 1), None
