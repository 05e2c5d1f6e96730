"""The rules that bear on this moment, with their present truth."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from charter.agent.history import this_turn
from charter.agent.hooks import Context
from charter.fama.causes import Symptom
from charter.fama.modules.module import Module
from charter.fama.modules.standing import Standing, standings, unmet_rules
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
        lines = {key: _verdicts(list(group)) for key, group in groupby(found, lambda each: each.key)}
        for rule in await gate.store.run(unmet_rules, gate):
            lines[rule.name] = rule.sentence
        lines |= {rule.name: rule.sentence for each in found for rule in each.undecided}
        told = dict(
            line[2:].partition(": ")[::2] for note in self.notes(context) for line in note.split("\n")[1:]
        )
        lines = {subject: " ".join(text.split()) for subject, text in lines.items()}
        news = [f"- {subject}: {text}" for subject, text in lines.items() if told.get(subject) != text]
        return "\n".join(["The rules as they stand now:", *news]) if news else ""


def _verdicts(record: Sequence[Standing]) -> str:
    tools = defaultdict(list)
    for each in record:
        tools[each.refusal].append(each.tool)
    allowed = tools.pop(None, None)
    parts = [f"open to {', '.join(allowed)}."] if allowed else []
    return " ".join(parts + [f"No {' or '.join(names)}: {why}" for why, names in tools.items()])
