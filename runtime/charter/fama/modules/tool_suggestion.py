"""The tools that the rules allow now."""

from collections.abc import Sequence

from charter.agent.hooks import Context
from charter.fama.causes import Symptom
from charter.fama.modules.module import Module
from charter.fama.modules.standing import Standing, standings, unmet_rules


class ToolSuggestion(Module):
    summary = "names the tools that fit now"
    treats = (Symptom.WRONG_TOOL, Symptom.FALSE_CLAIM, Symptom.WRONG_REFUSAL, Symptom.STALLED)
    task = "In one line, name the tool or two that fit the agent's next step, or say what it must ask first."

    async def compiled(self, context: Context) -> str:
        gate = context.gate
        closed = {tool for rule in await gate.store.run(unmet_rules, gate) for tool in rule.tools}
        found = await gate.store.run(standings, gate)
        # Naming a handoff is enough to make a small model give up.
        names = [name for name, tool in gate.spec.tools.items() if name not in closed and not tool.hands_off]
        told = [note.partition(": ")[2].removesuffix(".").split("; ") for note in self.notes(context)]
        latest = {offer.split()[0]: offer for note in told for offer in note if offer}
        offers = {name: _offer(name, [each for each in found if each.tool == name]) for name in names}
        news = [offer for name, offer in offers.items() if offer != latest.get(name)]
        heading = "Changes in the tools that the rules allow" if told else "Tools that the rules allow now"
        return f"{heading}: {'; '.join(news)}." if news else ""


def _offer(tool: str, judged: Sequence[Standing]) -> str:
    if keys := sorted(each.key for each in judged if not each.refusal):
        return f"{tool} on {', '.join(keys)}"
    return f"{tool} but not on {', '.join(sorted(each.key for each in judged))}" if judged else tool
