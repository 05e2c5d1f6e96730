"""The rules that bear on this moment, with their present truth."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from charter.agent.history import this_turn
from charter.agent.hooks import Context
from charter.fama.causes import Symptom
from charter.fama.modules.module import Module
from charter.fama.modules.standing import WriteEligibility, standings, unmet_rules
from charter.trace.events import ToolResult


class Constraints(Module):
    summary = "states the rules that bear on the next decision, and what they allow now"
    treats = (Symptom.BROKEN_RULE, Symptom.NO_ASSENT, Symptom.WRONG_TOOL, Symptom.WRONG_REFUSAL)
    task = (
        "List the rules, three at most, that bear on the agent's next step. "
        "One short line each, saying whether the conversation shows it to be met."
    )

    async def compiled(self, context: Context) -> str:
        gate = context.gate
        found = await gate.store.run(standings, gate)
        # Straight after a cancellation, "cannot be cancelled" would read as its failure.
        just_changed = {
            edit["path"][1]
            for event in this_turn(gate.trace.events)
            if isinstance(event, ToolResult)
            for edit in event.edits
        }
        found = [each for each in found if each.key not in just_changed]
        records = {key: _verdicts(key, list(group)) for key, group in groupby(found, lambda each: each.key)}
        rules = [*await gate.store.run(unmet_rules, gate), *(r for each in found for r in each.undecided)]
        told = [line for note in reversed(self.notes(context)) for line in note.split("\n")]
        latest = {key: next((line for line in told if line.startswith(f"- {key}: ")), "") for key in records}
        news = [line for key, line in records.items() if line != latest[key]]
        news += [line for rule in dict.fromkeys(rules) if (line := _line(rule.sentence)) not in told]
        return "\n".join(["By the rules now:", *news]) if news else ""


def _verdicts(key: str, record: Sequence[WriteEligibility]) -> str:
    tools = defaultdict(list)
    for each in record:
        tools[each.refusal].append(each.tool)
    allowed = tools.pop(None, None)
    parts = [f"open to {', '.join(allowed)}."] if allowed else []
    for why, names in tools.items():
        closed = f"{len(names)} other tools" if allowed and len(names) > 1 else ", ".join(names)
        parts.append(f"Closed to {closed}: {why}")
    return _line(f"{key}: {' '.join(parts)}")


def _line(text: str) -> str:
    return f"- {' '.join(text.split())}"
