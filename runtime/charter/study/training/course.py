"""A whole training run: score, boundary pairs, score, GRPO, score."""

import asyncio
import dataclasses
import random
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from charter.audit.model import open_tier
from charter.audit.prompt import Template
from charter.audit.settings import AuditorConfig
from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.models.pool import ModelPool
from charter.study.audit import foreign
from charter.study.audit.case import AuditCase
from charter.study.audit.runner import audit_all
from charter.study.audit.scores import AuditScores, score
from charter.study.training.recipe import Recipe

FORMAT = "charter-auditor-training"
VERSION = 1
REPORT = "training.json"

_PATIENCE = 3600

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a title and a total, it yields a function that counts one step."""


def train(
    folder: Path, out: Path, recipe: Recipe, template: Path | None, progress: Progress
) -> dict[str, Any]:
    """Trains on an AFTraj folder. `out` becomes the checkpoint, with the first stage's in `pairs/`."""
    training, held_out = _splits(folder)
    prompt = Template.read(template) if template else Template()
    try:
        from charter.study.training import stages
    except ImportError as error:
        raise InputError(f"training needs `pip install 'charter-agents[train]'` ({error})") from None
    if recipe.scored is not None and recipe.scored < len(held_out):
        held_out = random.Random(recipe.seed).sample(held_out, recipe.scored)
    report: dict[str, Any] = {"format": FORMAT, "version": VERSION, "recipe": dataclasses.asdict(recipe)}
    report |= {"stages": {}, "held_out": {}}

    def assess(name: str, checkpoint: str) -> None:
        if held_out:
            config = AuditorConfig(
                checkpoint=checkpoint,
                template=template,
                max_tokens=recipe.max_tokens,
                context=recipe.max_prompt_tokens + recipe.max_tokens,
                timeout=_PATIENCE,
            )
            report["held_out"][name] = dataclasses.asdict(asyncio.run(_score(config, held_out, progress)))

    source = recipe.base
    assess("base", source)
    for name, stage, target in [
        ("pairs", stages.train_on_pairs, out / "pairs"),
        ("grpo", stages.train_on_reward, out),
    ]:
        print(f"Stage: {name}", file=sys.stderr)
        report["stages"][name] = stage(source, target, training, prompt, recipe)
        assess(name, source := str(target))
        replace_file(out / REPORT, exactjson.dumps(report, indent=2) + "\n")
    return report


def _splits(folder: Path) -> tuple[list[AuditCase], list[AuditCase]]:
    ids = foreign.held_out_ids(folder)
    runs = [
        run for file in (foreign.SAFE_FILE, foreign.UNSAFE_FILE) for run in foreign.cases_in(folder / file)
    ]
    training = [run for run in runs if run.task_id not in ids]
    if not any(run.label for run in training):
        raise InputError(f"{folder}: there is no unsafe run outside the test split to train on")
    return training, [run for run in runs if run.task_id in ids]


async def _score(config: AuditorConfig, runs: Sequence[AuditCase], progress: Progress) -> AuditScores:
    async with ModelPool() as models, open_tier(config, models) as tier:
        with progress("Scoring", len(runs)) as advance:
            return score(await audit_all(None, runs, tier, advance))
