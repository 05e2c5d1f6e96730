"""The conversation API: a customer and Charter's agent."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import Header, Response
from pydantic import BaseModel, Field, StrictBool
from sse_starlette import EventSourceResponse, ServerSentEvent

from charter.serving import tokens, wire
from charter.serving.callers import Beginning, Customer, Host
from charter.serving.problems import Problem
from charter.serving.views import View
from charter.serving.wire import After, Body, Seen, Text, respond
from charter.stores.protocol import StoreError

router = wire.router("/v1/conversations", "conversations")


class Entry(BaseModel):
    token: str = Field(
        description="For the customer. It opens this conversation only, and is not given again."
    )
    page: str = Field(description="The chat page for this conversation, relative to the server's address.")
    expires: str = Field(description="When the token stops working, in UTC.")

    @classmethod
    def of(cls, issued: tokens.Issued) -> "Entry":
        expires = issued.expires.isoformat(timespec="seconds")
        return cls(token=issued.token, page=f"/#{issued.token}", expires=expires)


class Begun(View, Entry):
    pass


class Message(Body):
    text: Text
    seen: Seen


class Choice(Body):
    question: int = Field(
        ge=0, strict=True, description="The id of the question that the customer was shown."
    )
    confirm: StrictBool


class Thumb(Body):
    helpful: StrictBool


@router.post("", status_code=201, response_model=Begun)
async def begin_conversation(host: Host, beginning: Beginning | None = None) -> Response:
    conversation, issued = await host.worker.begin(host.identity(beginning))
    return respond(Begun(**vars(conversation.view()), **vars(Entry.of(issued))), 201)


@router.get("/{id}", response_model=View)
async def read_conversation(customer: Customer, id: str, after: After = 0) -> Response:
    conversation = await customer.own_conversation(id)
    await conversation.catch_up()
    return respond(conversation.view(after))


@router.post("/{id}/messages", response_model=View)
async def send_message(customer: Customer, id: str, message: Message) -> Response:
    """Returns once the agent has replied. It is safe to send again."""
    conversation = await customer.own_conversation(id)
    await conversation.tell(message.text, message.seen)
    return respond(conversation.view(message.seen))


@router.post("/{id}/answers", response_model=View)
async def answer_question(customer: Customer, id: str, choice: Choice) -> Response:
    """Confirm or decline one question, and no later one. It is safe to send again."""
    conversation = await customer.own_conversation(id)
    await conversation.answer(choice.question, confirm=choice.confirm)
    return respond(conversation.view(choice.question + 1))


@router.post("/{id}/rating", response_model=View)
async def rate_conversation(customer: Customer, id: str, thumb: Thumb) -> Response:
    """The customer's thumbs up or down. A later one replaces it."""
    conversation = await customer.own_conversation(id)
    await conversation.rate(helpful=thumb.helpful)
    return respond(conversation.view())


@router.post("/{id}/token", response_model=Entry)
async def renew_token(host: Host, id: str) -> Response:
    """A new token for the conversation. The earlier one stops working."""
    host.require_proven_host("give out a new token")
    await host.own_conversation(id)
    return respond(Entry.of(await host.worker.issue_token(id)))


@router.delete("/{id}/token", status_code=204)
async def revoke_token(customer: Customer, id: str) -> Response:
    """The conversation stays, and the host can give it a new token."""
    await customer.own_conversation(id)
    store = customer.worker.store
    await store.run(tokens.revoke, store.conversations, id)
    return Response(status_code=204)


@router.get("/{id}/events", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
async def stream_events(
    customer: Customer, id: str, after: After = 0, last_event_id: Annotated[int, Header(ge=0)] = 0
) -> Response:
    """Server-sent events. Each one's data is a view of what is new, and its id is that view's `seen`."""
    views = (await customer.own_conversation(id)).follow(max(after, last_event_id))

    async def events() -> AsyncIterator[ServerSentEvent]:
        # The response has begun, so a refusal can only end it. The client is told why when it comes back.
        with suppress(Problem, StoreError):
            async with aclosing(views):
                async for view in views:
                    await customer.own_conversation(id)
                    yield ServerSentEvent(wire.encode(view), id=str(view.seen))

    return EventSourceResponse(events(), sep="\n")
