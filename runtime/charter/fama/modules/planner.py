"""The customer's requests as ordered steps."""

from charter.agent.hooks import Context
from charter.fama.causes import Symptom
from charter.fama.modules.module import Module


class Planner(Module):
    summary = "turns the customer's requests into ordered steps, so that none is left undone"
    treats = (Symptom.DROPPED_REQUEST, Symptom.STALLED)
    needs_model = True
    task = (
        "Write the steps that are left to meet all the customer's requests, as a numbered list of four short "
        "lines at most. Name the tool for each. Leave out confirmations and what is already done."
    )

    def wants_helper(self, context: Context) -> bool:
        return self.opens_a_turn(context)
