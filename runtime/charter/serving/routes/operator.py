"""The operators' side: conversations that wait for a person, and what a person can do about them."""

from typing import Annotated, Any

from fastapi import Depends, Query, Response
from pydantic import BaseModel, Field, StrictBool

from charter.serving import wire
from charter.serving.callers import Operator
from charter.serving.operating import Operating
from charter.serving.routes.conversations import Message
from charter.serving.routes.gate import Call
from charter.serving.views import Standing
from charter.serving.waiting import Waiting
from charter.serving.wire import After, Body, Seen, respond
from charter.sessions.approvals import is_same_person, objection_to
from charter.sessions.staff import Outlook
from charter.stores import conversations
from charter.trace.log import encode_event
from charter_dsl.schema import input_schema

router = wire.router("/v1/operator", "operator")


class Offer(BaseModel):
    name: str
    description: str
    writes: bool
    inputs: dict[str, Any] = Field(description="A JSON Schema.")


class Profile(BaseModel):
    name: str = Field(description="Empty for the holder of the shared token.")
    roles: list[str]
    tools: list[Offer] = Field(description="Those that an operator can call.")


class Listing(BaseModel):
    conversations: list[Waiting]


class Case(Standing):
    verified: dict[str, Any]
    unsettled: str | None = Field(description="The idempotency key of a write whose outcome is unknown.")
    role: str | None = Field(description="The role whose approval the held calls wait for.")
    may_decide: bool = Field(description="Whether it waits for a decision that this operator can give.")
    may_confirm: bool = Field(description="Whether a change of this operator's waits for their confirmation.")
    outlook: Outlook | None = Field(description="What approving or confirming would do, on the present data.")
    events: list[dict[str, Any]] = Field(description="As a trace stores them.")


class AsSeen(Body):
    seen: Seen


class Decision(AsSeen):
    approve: StrictBool


class Proposal(Call, AsSeen):
    pass


class Confirmation(AsSeen):
    confirm: StrictBool


class Closing(Body):
    seen: Seen | None = None


class Settlement(Body):
    made: StrictBool | None = Field(description="Null asks the service, by the spec's `outcome of` line.")


async def _operating(operator: Operator, id: str) -> Operating:
    return Operating(await operator.worker.find(id), operator.require_operator())


Acting = Annotated[Operating, Depends(_operating)]


@router.get("", response_model=Profile)
async def read_profile(operator: Operator) -> Response:
    """Who this operator is, and the tools that they can call."""
    member = operator.require_operator()
    tools = [
        Offer(name=name, description=tool.description, writes=tool.writes, inputs=input_schema(tool))
        for name, tool in operator.worker.domain.spec.tools.items()
        if tool.writes or not tool.hands_off
    ]
    return respond(Profile(name=member.name, roles=sorted(member.roles), tools=tools))


@router.get("/conversations", response_model=Listing)
async def list_conversations(
    operator: Operator,
    state: conversations.Standing = "paused",
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    after: Annotated[str, Query(max_length=40, description="The last `since` of the page before.")] = "",
) -> Response:
    """Longest waiting first."""
    worker = operator.worker
    return respond(Listing(conversations=await worker.store.run(worker.waiting.read, state, limit, after)))


@router.get("/conversations/{id}", response_model=Case)
async def read_case(acting: Acting, after: After = 0) -> Response:
    await acting.conversation.catch_up()
    return await _case(acting, after)


@router.post("/conversations/{id}/decision", response_model=Case)
async def decide(acting: Acting, decision: Decision) -> Response:
    """Approve or reject what a pause holds. It may need a role, and still has to pass the rules."""
    await acting.decide(decision.seen, approved=decision.approve)
    return await _case(acting)


@router.post("/conversations/{id}/settlement", response_model=Case)
async def settle(acting: Acting, settlement: Settlement) -> Response:
    """Say whether a write whose outcome is unknown was made. That lets go of what it holds."""
    await acting.settle(made=settlement.made)
    return await _case(acting)


@router.post("/conversations/{id}/questions", response_model=Case)
async def ask_customer(acting: Acting, message: Message) -> Response:
    """Write to the customer without taking over. The agent is paused, and whatever is held stays held."""
    await acting.ask(message.text, message.seen)
    return await _case(acting)


@router.post("/conversations/{id}/takeover", response_model=Case)
async def take_over(acting: Acting) -> Response:
    """End the agent's part. Whatever is held or waiting for an answer is dropped."""
    await acting.take_over()
    return await _case(acting)


@router.post("/conversations/{id}/handback", response_model=Case)
async def hand_back(acting: Acting, body: AsSeen) -> Response:
    """Give a paused or ended conversation back to the agent. Returns once the agent has spoken."""
    await acting.hand_back(body.seen)
    return await _case(acting)


@router.post("/conversations/{id}/messages", response_model=Case)
async def write_to_customer(acting: Acting, message: Message) -> Response:
    await acting.write(message.text, message.seen)
    return await _case(acting)


@router.post("/conversations/{id}/calls", response_model=Case)
async def call_tool(acting: Acting, proposal: Proposal) -> Response:
    """Through the gate, for this customer. A look-up runs at once, and a change is only previewed."""
    await acting.call(proposal.tool, proposal.arguments, proposal.seen)
    return await _case(acting)


@router.post("/conversations/{id}/confirmation", response_model=Case)
async def confirm_change(acting: Acting, confirmation: Confirmation) -> Response:
    """Make the change that was previewed, or discard it. It is safe to send again."""
    await (acting.confirm if confirmation.confirm else acting.discard)(confirmation.seen)
    return await _case(acting)


@router.post("/conversations/{id}/close", response_model=Case)
async def close(acting: Acting, closing: Closing | None = None) -> Response:
    """With `seen`, it is refused if the customer has written since."""
    await acting.close(closing.seen if closing else None)
    return await _case(acting)


@router.post("/conversations/{id}/reopening", response_model=Case)
async def reopen(acting: Acting) -> Response:
    await acting.reopen()
    return await _case(acting)


async def _case(acting: Operating, after: int = 0) -> Response:
    conversation, operator = acting.conversation, acting.operator
    gate, standing = conversation.gate, conversation.standing()
    pause, sending, previewed = gate.paused, gate.unsettled, gate.staff.previewed
    waits = conversation.fits_spec and bool(previewed or (pause and pause.call_ids))
    case = Case(
        **vars(standing),
        verified=dict(gate.trace.verified),
        unsettled=sending.key if sending else None,
        role=pause.role if pause and pause.role else None,
        may_decide=bool(pause and not objection_to(pause, gate.staff.waiting, operator.name, operator.roles)),
        may_confirm=any(is_same_person(call.by, operator.name) for call in previewed),
        events=[encode_event(event) for event in conversation.events[after : standing.seen]],
        outlook=await gate.store.run(gate.outlook) if waits else None,
    )
    return respond(case)
