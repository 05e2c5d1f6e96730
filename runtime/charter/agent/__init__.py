"""The agent: a model that talks to the customer and proposes calls to the gate."""

from charter.agent.hooks import Context, Hook, SendBack, Stop, Verdict
from charter.agent.loop import Agent
from charter.agent.steps import Call, Step

__all__ = ["Agent", "Call", "Context", "Hook", "SendBack", "Step", "Stop", "Verdict"]
