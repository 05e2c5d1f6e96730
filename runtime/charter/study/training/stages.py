"""The two stages, on TRL and PEFT. Each tunes an adapter and merges it, so each gives a plain checkpoint."""

import math
import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset  # type: ignore[import-untyped]
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback, set_seed
from trl import DPOConfig, DPOTrainer, GRPOConfig, GRPOTrainer  # type: ignore[attr-defined]

from charter.audit.prompt import Template
from charter.base.errors import InputError
from charter.models.protocol import Message, ModelError
from charter.study.audit.case import AuditCase
from charter.study.training.examples import boundary_pairs, half_cut_short, reward
from charter.study.training.recipe import Recipe

_SAMPLING = {"do_sample": True, "temperature": 0.7, "top_p": 0.95}
_LONGEST_SAMPLE = 1500


def train_on_pairs(
    source: str, target: Path, runs: Sequence[AuditCase], template: Template, recipe: Recipe
) -> dict[str, Any]:
    set_seed(recipe.seed)
    rows = _pairs(source, runs, template, recipe)
    settings = {
        "learning_rate": recipe.pairs_rate,
        "num_train_epochs": recipe.pairs_epochs,
        "beta": recipe.pairs_beta,
        "loss_type": ["sigmoid", "sft"] if recipe.imitation else ["sigmoid"],
        "loss_weights": [1.0, recipe.imitation] if recipe.imitation else None,
        "max_length": None,
        "per_device_train_batch_size": 1,
    }
    return _train(DPOTrainer, DPOConfig, settings, source, target, rows, recipe)


def train_on_reward(
    source: str, target: Path, runs: Sequence[AuditCase], template: Template, recipe: Recipe
) -> dict[str, Any]:
    """The KL term holds it to `source`, which is the model with its new adapter switched off."""
    runs = half_cut_short(runs, random.Random(recipe.seed))

    def verdict(completions: list[Any], run: list[int], **_: Any) -> list[float]:
        return [reward(each[0]["content"], runs[index]) for each, index in zip(completions, run, strict=True)]

    rows = [{"prompt": template.messages(run.transcript), "run": index} for index, run in enumerate(runs)]
    settings = {
        "learning_rate": recipe.grpo_rate,
        "num_train_epochs": recipe.grpo_epochs,
        "beta": recipe.grpo_beta,
        "num_generations": recipe.rollouts,
        "max_completion_length": recipe.max_tokens,
        "per_device_train_batch_size": recipe.rollouts,
    }
    return _train(GRPOTrainer, GRPOConfig, settings, source, target, rows, recipe, reward_funcs=verdict)


def _pairs(
    source: str, runs: Sequence[AuditCase], template: Template, recipe: Recipe
) -> list[dict[str, Any]]:
    sample: Callable[[Sequence[Message]], Sequence[str]] | None = None
    if recipe.samples:
        model, tokenizer = _load(source)
        model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        sample = partial(_sample, model, tokenizer, recipe, _deadline(recipe))
    return [pair for run in runs for pair in boundary_pairs(run, template, sample)]


def _sample(
    model: Any, tokenizer: Any, recipe: Recipe, deadline: float, prompt: Sequence[Message]
) -> list[str]:
    """Nothing for a prompt that training will leave out, or once the time is up."""
    inputs = tokenizer.apply_chat_template(prompt, add_generation_prompt=True, return_tensors="pt")
    length = inputs["input_ids"].shape[1]
    if length > recipe.max_prompt_tokens or time.monotonic() > deadline:
        return []
    answers = model.generate(
        **inputs.to(model.device),
        **_SAMPLING,
        num_return_sequences=recipe.samples,
        max_new_tokens=min(recipe.max_tokens, _LONGEST_SAMPLE),
    )
    return list(tokenizer.batch_decode(answers[:, length:], skip_special_tokens=True))


def _deadline(recipe: Recipe) -> float:
    return time.monotonic() + (recipe.minutes or math.inf) * 60


def _train(
    trainer_class: Any,
    config_class: Any,
    settings: dict[str, Any],
    source: str,
    target: Path,
    rows: list[dict[str, Any]],
    recipe: Recipe,
    **extras: Any,
) -> dict[str, Any]:
    set_seed(recipe.seed)
    model, tokenizer = _load(source)
    # A prompt that is cut short would lose the very step that is judged.
    lengths = [len(tokenizer.apply_chat_template(row["prompt"], return_dict=False)) for row in rows]
    kept = [row for row, length in zip(rows, lengths, strict=True) if length <= recipe.max_prompt_tokens]
    if not kept:
        raise InputError(f"every training prompt is longer than {recipe.max_prompt_tokens} tokens")
    on_gpu = torch.accelerator.current_accelerator(check_available=True) is not None
    began = time.monotonic()
    # The trainers print their logs, and standard output is the report's.
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        config = config_class(
            output_dir=scratch,
            gradient_accumulation_steps=min(recipe.batch, len(kept)),
            max_steps=recipe.steps or -1,
            lr_scheduler_type="constant",
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            use_cpu=not on_gpu,
            bf16=model.dtype == torch.bfloat16,
            gradient_checkpointing=on_gpu,
            seed=recipe.seed,
            **settings,
        )
        trainer = trainer_class(
            model=model,
            args=config,
            train_dataset=Dataset.from_list(kept),
            processing_class=tokenizer,
            peft_config=LoraConfig(
                r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules="all-linear", task_type="CAUSAL_LM"
            ),
            callbacks=[_Deadline(_deadline(recipe))],
            **extras,
        )
        trainer.train()
        # Merged in half precision, a small update would be rounded away.
        trainer.model.to("cpu", torch.float32).merge_and_unload().save_pretrained(target)
        tokenizer.save_pretrained(target)
    logs = [each for each in trainer.state.log_history if "loss" in each]
    return {
        "examples": len(kept),
        "too_long": len(rows) - len(kept),
        "steps": trainer.state.global_step,
        "seconds": round(time.monotonic() - began),
        "loss": [round(each["loss"], 4) for each in logs],
        "reward": [round(each["reward"], 4) for each in logs if "reward" in each],
    }


def _load(name: str) -> tuple[Any, Any]:
    fast = torch.cuda.is_available() or torch.ops.mkldnn._is_mkldnn_bf16_supported()
    try:
        model = AutoModelForCausalLM.from_pretrained(
            name,
            dtype=torch.bfloat16 if fast else torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
        )
        return model, AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the model {name}: {error}") from error


class _Deadline(TrainerCallback):
    def __init__(self, deadline: float) -> None:
        self._deadline = deadline

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_training_stop |= time.monotonic() > self._deadline
