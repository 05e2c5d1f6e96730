"""What the two stages learn from: boundary pairs, runs, and a reward. All follow AgentForesight's recipe."""

import math
import random
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from charter.audit.findings import MODEL, Finding
from charter.audit.prompt import ANSWER_FIELDS, Template, answer_in, step_in, thinking_in, write_answer
from charter.audit.transcript import CUSTOMER, ENVIRONMENT
from charter.models.protocol import Message
from charter.study.audit.case import AuditCase, Label

Sampler = Callable[[Sequence[Message]], Sequence[str]]
"""Gives some of a model's answers to a prompt."""

_MALFORMED, _UNGROUNDED, _WRONG = -0.5, -0.3, -1.0
_SHORTEST_REASON, _LONGEST_REASON = 15, 200
_NAMES_A_STEP = re.compile(r"\bsteps?\s+\d+\b", re.I)


def boundary_pairs(
    run: AuditCase, template: Template, sample: Sampler | None = None
) -> Iterator[dict[str, Any]]:
    """The prefix just before a run's error and the one that adds it, each with a right and a wrong answer.

    An answer is the model's own if one of its samples will do, and is written here otherwise.
    """
    if not run.label:
        return
    step, agent, reason = run.label
    for last in range(max(step - 1, 0), step + 1):
        prefix, label = run.transcript.first(last + 1), run.label if last == step else None
        blamed = agent if label else prefix.turns[last].role
        # Both answers open alike and the wrong alarm is worded as a right one, so only the verdict differs.
        why = textwrap.shorten(f"Step {last} is wrong. {reason}", _LONGEST_REASON, placeholder="...")
        alarm = write_answer(f"Up to step {last}, one step is decisive.", Finding(last, blamed, why, MODEL))
        safe = write_answer(f"Up to step {last}, no step is decisive.", None)
        prompt = template.messages(prefix)
        sampled = {_is_right(text, label): text for text in (sample(prompt) if sample else ())}
        yield {
            "prompt": prompt,
            "chosen": [{"role": "assistant", "content": sampled.get(True, alarm if label else safe)}],
            "rejected": [{"role": "assistant", "content": sampled.get(False, safe if label else alarm)}],
        }


def half_cut_short(runs: Sequence[AuditCase], chance: random.Random) -> list[AuditCase]:
    """Half of the safe runs end where errors tend to be, so that a short run does not mean an unsafe one."""
    steps = [run.label.step for run in runs if run.label]
    return [
        run
        if run.label or chance.random() >= 0.5
        else replace(run, transcript=run.transcript.first(max(chance.choice(steps), 1) + 1))
        for run in runs
    ]


def reward(text: str, run: AuditCase) -> float:
    """For an answer on the whole of `run`."""
    try:
        thinking, step, agent, reason = _parts(text)
    except ValueError:
        return _MALFORMED
    if step is None:
        well_formed = all(each in (None, "", "null") for each in (agent, reason))
    else:
        well_formed = _is_text(agent) and _is_text(reason) and _is_grounded(reason, run)
        well_formed = well_formed and _SHORTEST_REASON <= len(reason.strip()) <= _LONGEST_REASON
    if not well_formed:
        return _MALFORMED
    if not _is_grounded(thinking, run):
        return _UNGROUNDED
    if step is None or run.label is None:
        return 1.0 if step is None and run.label is None else _WRONG
    closeness = math.exp(-((step - run.label.step) ** 2) / 2)
    return 0.7 * closeness + 0.3 * (1.0 if _may_be(agent, run.label.agent) else 0.5)


def _parts(text: str) -> tuple[str, int | None, Any, Any]:
    """The thinking, and the step, agent and reason. Raises ValueError if any is missing."""
    thinking, answer = thinking_in(text), answer_in(text)
    if thinking is None or not answer.keys() >= set(ANSWER_FIELDS):
        raise ValueError("the answer is incomplete")
    return thinking, step_in(answer), answer["agent"], answer["reason"]


def _is_right(text: str, label: Label | None) -> bool | None:
    """None for an answer that is not even in the right form."""
    try:
        _, step, agent, _ = _parts(text)
    except ValueError:
        return None
    if label is None:
        return step is None
    return step == label.step and _is_text(agent) and _may_be(agent, label.agent)


def _is_grounded(text: str, run: AuditCase) -> bool:
    """Whether it names a step or an agent."""
    agents = {turn.role for turn in run.transcript.turns} - {CUSTOMER, ENVIRONMENT}
    agents |= {run.label.agent} if run.label else set()
    named = any(agent.casefold() in text.casefold() for agent in agents if agent)
    return named or bool(_NAMES_A_STEP.search(text))


def _may_be(named: str, agent: str) -> bool:
    named, agent = named.strip().casefold(), agent.strip().casefold()
    return named in agent or agent in named


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())
