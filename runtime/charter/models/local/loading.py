"""From a model's name to a running engine."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils.hub import cached_file

from charter.models.local import quantised
from charter.models.local.answer import Vocabulary
from charter.models.local.engine import Engine
from charter.models.local.network import Network
from charter.models.local.prompt import Prompter
from charter.models.protocol import ModelError


def load(name: str, context: int, template_options: Mapping[str, Any]) -> Engine:
    print(f"Loading {name}", file=sys.stderr)
    try:
        return _load(name, context, template_options)
    except (ModelError, ImportError):
        raise
    except Exception as error:  # transformers and the hub client have no common base for theirs
        raise ModelError(f"cannot load the model {name}: {error}") from error


def _load(name: str, context: int, template_options: Mapping[str, Any]) -> Engine:
    if name.startswith((".", "/")) and not Path(name).is_dir():
        raise ModelError(f"cannot load the model {name}: there is no such folder")
    config = cached_file(name, "config.json")
    if config is None:
        raise ModelError(f"cannot load the model {name}: it has no config.json")
    # Nothing that comes with a model is run: no remote code, and no pickles.
    tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if not (tokenizer.chat_template or "chat_template" in template_options):
        raise ModelError(f"{name} has no chat template: choose an instruction-tuned model")
    model: Any = AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.bfloat16, use_safetensors=True, trust_remote_code=False
    )
    if gpu := torch.accelerator.current_accelerator(check_available=True):
        model.to(gpu)
    else:
        quantised.quantise_in_place(model, tokenizer, Path(config).parent, quantised.precisions(model))
        if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            _compute_in_float32(model)

    listed = model.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])} - {None}
    vocabulary = Vocabulary(tokenizer, model.config.vocab_size, sorted(ends))
    window = min(context, getattr(model.config, "max_position_embeddings", context))
    return Engine(Network(model), Prompter(tokenizer, template_options), vocabulary, window)


def _compute_in_float32(model: Any) -> None:
    """The table of embeddings stays in its file, since a copy of it can take a gigabyte and seconds."""
    embedding = model.get_input_embeddings()
    table = embedding.weight.data
    del embedding.weight
    model.float()
    embedding.weight = table
    embedding.register_forward_hook(lambda _layer, _tokens, rows: rows.float())
