"""The gate, for an agent that brings its own loop."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field

from charter.serving import wire
from charter.serving.callers import Beginning, Caller, Host
from charter.serving.conversation import OWN_LOOP, ServedConversation
from charter.serving.routes.conversations import Choice, Message, Thumb
from charter.serving.views import Shown, Standing, shown
from charter.serving.wire import After, Body, Seen, Text, respond
from charter.sessions.gate import Gate
from charter.sessions.outcome import Outcome

router = wire.router("/v1/gate", "gate")


class Description(BaseModel):
    domain: str
    policy: str = Field(description="The rules and the guidance, for a system prompt.")
    tools: list[dict[str, Any]] = Field(description="In OpenAI's layout.")


class Call(Body):
    tool: str
    arguments: Any = Field(default_factory=dict)


class Calls(Body):
    calls: list[Call] = Field(min_length=1, max_length=32)
    seen: Seen


class Words(Body):
    text: Text


class GateView(Standing):
    ask: str | None = Field(description="The open question. Show it to the customer as it is.")
    outcomes: list[Outcome] = Field(
        description="Of the calls made or settled since `seen`, in the order made."
    )
    events: list[Shown]


@router.get("", response_model=Description)
async def describe_domain(host: Host) -> Response:
    domain = host.worker.domain
    return respond(Description(domain=domain.name, policy=domain.policy_text, tools=domain.tool_schemas))


@router.post("/conversations", status_code=201, response_model=GateView)
async def begin_gate(host: Host, beginning: Beginning | None = None) -> Response:
    return respond(_view(await host.worker.begin_own_loop(host.identity(beginning)), 0), 201)


@router.get("/conversations/{id}", response_model=GateView)
async def read_gate(host: Host, id: str, after: After = 0) -> Response:
    conversation = await _find(host, id)
    await conversation.catch_up()
    return respond(_view(conversation, after))


@router.post("/conversations/{id}/messages", response_model=GateView)
async def pass_on_message(host: Host, id: str, message: Message) -> Response:
    """The customer's own words, never a model's. They settle the open question."""
    conversation = await _find(host, id)
    await conversation.tell(message.text, message.seen)
    return respond(_view(conversation, message.seen))


@router.post("/conversations/{id}/answers", response_model=GateView)
async def pass_on_answer(host: Host, id: str, choice: Choice) -> Response:
    conversation = await _find(host, id)
    await conversation.answer(choice.question, confirm=choice.confirm)
    return respond(_view(conversation, choice.question + 1))


@router.post("/conversations/{id}/rating", response_model=GateView)
async def pass_on_rating(host: Host, id: str, thumb: Thumb) -> Response:
    conversation = await _find(host, id)
    await conversation.rate(helpful=thumb.helpful)
    return respond(_view(conversation, 0))


@router.post("/conversations/{id}/calls", response_model=GateView)
async def propose_calls(host: Host, id: str, proposed: Calls) -> Response:
    """Writes among them are asked as one question, and committed all or none."""
    conversation = await _find(host, id)
    await conversation.call([(call.tool, call.arguments) for call in proposed.calls], proposed.seen)
    return respond(_view(conversation, proposed.seen))


@router.post("/conversations/{id}/replies", response_model=GateView)
async def record_reply(host: Host, id: str, reply: Words) -> Response:
    """What the agent told the customer. Unless it ends with the open question, that lapses."""
    conversation = await _find(host, id)
    start = len(conversation.events)
    await conversation.take(lambda: conversation.gate.say(reply.text))
    return respond(_view(conversation, start))


async def _find(host: Caller, id: str) -> ServedConversation:
    return await host.worker.find(id, tag=OWN_LOOP)


def _view(conversation: ServedConversation, after: int) -> GateView:
    standing, question = conversation.standing(), conversation.gate.question
    gate, ask = conversation.gate, question.text if question else None
    events = list(shown(gate.trace, after, standing.seen))
    return GateView(**vars(standing), ask=ask, outcomes=_outcomes(gate, after), events=events)


def _outcomes(gate: Gate, after: int) -> list[Outcome]:
    """The outcomes of the agent's calls that are waiting or were settled since `after`, in the order made."""
    index = gate.trace.index
    outcomes = {place: gate.outcome(call) for call, place in index.pairing.open_calls() if not call.by_staff}
    settled = (each for each in index.settled_since(after) if not each.call.by_staff)
    outcomes |= {each.call_index: Outcome.of(each.result) for each in settled}
    return [outcomes[place] for place in sorted(outcomes)]
