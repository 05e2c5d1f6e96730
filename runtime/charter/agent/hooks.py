"""The two points at which checks, mitigation modules and the auditor join the agent's loop."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from charter.agent.steps import Step
from charter.guided.lookahead import Lookahead, NextMove
from charter.models.protocol import Completion, Model, Request
from charter.models.thinking import json_answer
from charter.policy import Lessons, ModelConfig
from charter.sessions.gate import Gate
from charter.trace.agenda import READER
from charter.trace.events import Advice, Event, ModelCall
from charter_dsl.values import Value


@dataclass
class Context:
    """One decision of the model. Hooks may replace any field but `gate`."""

    gate: Gate
    model: Model
    config: ModelConfig
    """Replace `model` and `config` together to switch the model for the rest of the conversation."""
    events: list[Event]
    """The history that the model will be shown. The whole of it is `gate.trace.events`."""
    withheld: set[str] = field(default_factory=set)
    """Tools, or `REPLY`, that constrained decoding will not offer for this step."""
    lessons: Lessons = field(default_factory=Lessons)
    plan: NextMove | None = None
    """What `look_ahead` found. It is kept for as long as nothing is called and the customer is silent."""
    follows_plan: bool = False
    """Whether the plan's question is put after the model's message, and its call follows any notes."""
    required: str | None = None
    """The tool that this step must call, as far as the model can be held to that."""
    allowed: dict[str, Sequence[Value]] = field(default_factory=dict)
    """By input, the values that the required call can have."""

    async def look_ahead(self) -> NextMove:
        """Read the conversation into the agenda, with the agent's model, and find what it calls for next."""
        if self.plan is None:
            self.plan = await Lookahead(self.gate, partial(self.read, role=READER), self.lessons).plan()
        return self.plan

    async def read(self, request: Request, *, role: str, defer: bool = False) -> Completion:
        """Put one of the reader's short questions to the agent's model."""
        request = replace(request, temperature=self.config.temperature, seed=self.config.seed)
        completion = await self.complete(request, role=role, defer=defer)
        return replace(completion, text=json_answer(completion.text))

    async def advise(self, source: str, text: str) -> None:
        """Add text at the end of the model's latest message, and keep it in the trace."""
        advice = Advice(source, text)
        await self.gate.record(advice)
        self.events.append(advice)

    async def complete(
        self, request: Request, *, role: str, model: Model | None = None, defer: bool = False
    ) -> Completion:
        """Call the agent's model, or a helper, and record what it cost: with `defer`, in the next step."""
        model = model or self.model
        began = time.perf_counter()
        completion = await model.complete(request)
        seconds = round(time.perf_counter() - began, 3)
        self.gate.defer(ModelCall(role, model.name, seconds, **vars(completion.usage)))
        if not defer:
            await self.gate.record()
        return completion


@dataclass(frozen=True)
class SendBack:
    """Drop the step, and have the model decide again with `feedback`, which must make sense by itself."""

    kind: str
    feedback: str
    withhold: Collection[str] = ()


@dataclass(frozen=True)
class Stop:
    """Drop the step and end the conversation. `message` replaces the policy's words to the customer."""

    reason: str
    detail: str = ""
    message: str | None = None


Verdict = SendBack | Stop


class Hook:
    """Override either method. Keep no state but the trace, so that a conversation can be resumed."""

    async def before(self, context: Context) -> None:
        """Runs before each call of the agent's model."""

    async def review(self, context: Context, step: Step) -> Verdict | None:
        """Runs before a step reaches the gate or the customer. The first verdict stands."""
        return None
