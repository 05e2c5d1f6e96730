"""The tools that the rules allow now."""

from charter.agent.hooks import Context
from charter.fama.causes import Symptom
from charter.fama.modules.module import Module
from charter.fama.modules.standing import standings, unmet_rules


class ToolSuggestion(Module):
    summary = "names the tools that fit now"
    treats = (Symptom.WRONG_TOOL, Symptom.FALSE_CLAIM, Symptom.WRONG_REFUSAL, Symptom.STALLED)
    task = "In one line, name the tool or two that fit the agent's next step, or say what it must ask first."

    async def compiled(self, context: Context) -> str:
        gate = context.gate
        closed = {tool for rule in await gate.store.run(unmet_rules, gate) for tool in rule.tools}
        found = await gate.store.run(standings, gate)
        offers = []
        for name, tool in gate.spec.tools.items():
            # Naming a handoff is enough to make a small model give up.
            if name in closed or tool.hands_off:
                continue
            judged = [each for each in found if each.tool == name]
            if keys := sorted(each.key for each in judged if not each.refusal):
                offers.append(f"{name} (on {', '.join(keys)})")
            elif not judged:
                offers.append(name)
        note = f"Tools that the rules allow now: {', '.join(offers)}." if offers else ""
        return "" if [note] == self.notes(context)[-1:] else note
