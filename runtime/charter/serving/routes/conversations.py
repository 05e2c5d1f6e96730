"""The conversation API: a customer and Charter's agent."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Response
from pydantic import Field, StrictBool
from sse_starlette import EventSourceResponse, ServerSentEvent

from charter.serving import wire
from charter.serving.callers import Beginning, Customer, Host
from charter.serving.views import View
from charter.serving.wire import After, Body, Seen, Text, respond

router = wire.router("/v1/conversations", "conversations")


class Begun(View):
    token: str = Field(
        description="For the customer. It opens this conversation only, and is not given again."
    )
    page: str = Field(description="The chat page for this conversation, relative to the server's address.")


class Message(Body):
    text: Text
    seen: Seen


class Choice(Body):
    question: int = Field(
        ge=0, strict=True, description="The id of the question that the customer was shown."
    )
    confirm: StrictBool


@router.post("", status_code=201, response_model=Begun)
async def begin_conversation(host: Host, beginning: Beginning | None = None) -> Response:
    conversation, token = await host.desk.begin(host.identity(beginning))
    return respond(Begun(**vars(conversation.view()), token=token, page=f"/#{token}"), 201)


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


@router.get("/{id}/events", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
async def stream_events(
    customer: Customer, id: str, after: After = 0, last_event_id: Annotated[int, Header(ge=0)] = 0
) -> Response:
    """Server-sent events. Each one's data is a view of what is new, and its id is that view's `seen`."""
    views = (await customer.own_conversation(id)).follow(max(after, last_event_id))

    async def events() -> AsyncIterator[ServerSentEvent]:
        async for view in views:
            yield ServerSentEvent(wire.encode(view), id=str(view.seen))

    return EventSourceResponse(events(), sep="\n")
