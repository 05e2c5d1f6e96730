"""What the modules that stand on the agenda and the options share."""

from charter.agent.checks.evidence import corrections
from charter.agent.history import this_turn
from charter.agent.hooks import Context
from charter.fama.modules.module import Module
from charter.guided.lookahead import NextMove
from charter.trace.events import Advice, Correction


class AgendaModule(Module):
    """Its compiled form has the agent's model read the customer's words, as guided mode does."""

    def is_helped(self, context: Context) -> bool:
        """The options rest on the gate, so without it the agent's model does the module's work."""
        return super().is_helped(context) or not (context.gate.trace.guarded or self.has_failed(context))

    async def compiled(self, context: Context) -> str:
        if not context.gate.trace.guarded:
            return ""
        note = self.apply(context, await context.look_ahead())
        turn = this_turn(context.events)
        return "" if any(isinstance(each, Advice) and each.text.endswith(note) for each in turn) else note

    def apply(self, context: Context, plan: NextMove) -> str:
        """Constrain the next step, and give the note that goes with it."""
        return ""

    def objections(self, context: Context) -> list[Correction]:
        """The steps that this module has sent back since the customer last wrote."""
        return corrections(this_turn(context.gate.trace.events), self.name)
