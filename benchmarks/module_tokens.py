"""What the modules that call no model add to the recorded retail conversations, by a real tokenizer.

    python benchmarks/module_tokens.py ../shared/benchmarks

Each conversation is played through the gate, and the modules run before each of the agent's steps.
"""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from transformers import AutoTokenizer

import charter
from charter.agent import Context, history
from charter.agent.modes import Native
from charter.agent.prompt import system_prompt
from charter.base import exactjson
from charter.fama.modules import modules_of
from charter.models.pool import ModelPool
from charter.models.scripted import ScriptedModel
from charter.policy import ModelConfig
from charter.sessions.gate import Gate
from charter.trace.events import AgentMessage, ToolCall, UserMessage
from charter.trace.recordings import Recording, read_recordings

SETS = (
    ["constraints", "memory"],
    ["constraints"],
    ["memory"],
    ["reformulator"],
    ["constraints", "reformulator", "memory"],
)


async def final_prompt(gate: Gate, recording: Recording, modules: Sequence[str]) -> list[str]:
    """The texts that the model is shown for the agent's last step: each part of the conversation once."""
    hooks, model = modules_of({"modules": modules, "memory_k": 6}, ModelPool()), ScriptedModel()
    context = Context(gate, model, ModelConfig(), [])
    for event in recording.events:
        if isinstance(event, UserMessage):
            await gate.user(event.text)
        elif isinstance(event, AgentMessage | ToolCall):
            context = Context(gate, model, ModelConfig(), list(gate.trace.events))
            for hook in hooks:
                await hook.before(context)
            await (
                gate.call([(event.tool, event.arguments)])
                if isinstance(event, ToolCall)
                else gate.say(event.text)
            )
    assert not model.requests, "a compiled module called a model"
    mode = Native(gate.spec)
    messages = history.render(context.events, mode)
    calls = [exactjson.dumps(call["function"]) for each in messages for call in each.get("tool_calls", ())]
    return [system_prompt(gate, mode, ""), *(each["content"] for each in messages), *calls]


def main(root: Path) -> None:
    domain, folder = charter.load("retail"), root / "retail"
    recordings = read_recordings(folder / "recorded")
    tokenizer: Any = AutoTokenizer.from_pretrained(ModelConfig.name)

    def count(texts: Sequence[str]) -> int:
        return sum(map(len, tokenizer(list(texts), add_special_tokens=False)["input_ids"]))

    def sizes(modules: Sequence[str]) -> list[int]:
        gates = (domain.session(folder / "data", guarded=False).gate for _ in recordings)
        played = (final_prompt(gate, each, modules) for gate, each in zip(gates, recordings, strict=True))
        return [count(asyncio.run(each)) for each in played]

    bare, tools = sizes([]), count([exactjson.dumps(domain.tool_schemas)])
    print(
        f"{len(bare)} conversations of {sum(bare) / len(bare):,.0f} tokens, and {tools:,} of tool schemas\n"
    )
    print("| Modules | Added | Median | Most | Over 15% | Added, not counting tool schemas |")
    for modules in SETS:
        added = [size - base for size, base in zip(sizes(modules), bare, strict=True)]
        shares = [extra / (base + tools) for extra, base in zip(added, bare, strict=True)]
        whole, over = sum(added) / (sum(bare) + tools * len(bare)), sum(share > 0.15 for share in shares)
        figures = f"{whole:+.1%} | {median(shares):+.1%} | {max(shares):+.1%} | {over}"
        print(f"| {', '.join(modules)} | {figures} | {sum(added) / sum(bare):+.1%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
