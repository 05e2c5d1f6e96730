"""The agent as an OpenAI-compatible model."""

import time
import uuid
from collections.abc import Iterator
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from charter.serving import transcripts, wire
from charter.serving.callers import Caller, Customer
from charter.serving.conversation import Conversation
from charter.serving.desk import conversation_of
from charter.serving.problems import Problem
from charter.serving.transcripts import Transcript
from charter.serving.wire import respond
from charter.trace.events import ModelCall, UserMessage

router = wire.router("/v1", "openai")


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ChatMessage(BaseModel):
    role: str
    content: str | list[TextPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content)
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool = False


class ChatRequest(BaseModel):
    """The policy decides the model, its sampling and its prompt, so other fields and roles are ignored."""

    messages: list[ChatMessage] = Field(min_length=1)
    user: str | None = Field(
        None, description="Keeps conversations with the same words apart. Not an identity."
    )
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = 1
    tools: list[Any] | None = Field(None, description="Refused: the agent has its own.")


@router.get("/models")
async def list_models(caller: Customer) -> Response:
    await _given_conversation(caller)
    model = {"id": caller.desk.domain.name, "object": "model", "created": 0, "owned_by": "charter"}
    return respond({"object": "list", "data": [model]})


@router.post("/chat/completions")
async def complete_chat(caller: Customer, request: ChatRequest) -> Response:
    """A reply is checked whole before the customer sees any of it, so a stream begins once it is ready."""
    given = await _given_conversation(caller)
    transcript = _transcript(request)
    conversation = await transcripts.go_on(caller.desk, transcript, given)
    words = caller.desk.agents.policy.agent
    text = transcript.reply(conversation) or (
        words.pause_message if conversation.gate.paused else words.handoff_message
    )
    head = {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "created": int(time.time()),
        "model": caller.desk.domain.name,
    }
    usage = _usage(conversation)
    if request.stream:
        counted = request.stream_options and request.stream_options.include_usage
        chunks = [
            head | {"object": "chat.completion.chunk"} | each for each in _chunks(text, bool(counted), usage)
        ]
        lines = [*map(wire.encode, chunks), "[DONE]"]
        body = "".join(f"data: {line}\n\n" for line in lines)
        return Response(body, headers={"Cache-Control": "no-store"}, media_type="text/event-stream")
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return respond(head | {"object": "chat.completion", "choices": [choice], "usage": usage})


async def _given_conversation(caller: Caller) -> Conversation | None:
    """The API key is a conversation's token, or else the host's."""
    if id := conversation_of(caller.token):
        return await caller.own_conversation(id)
    caller.require_host()
    return None


def _transcript(request: ChatRequest) -> Transcript:
    if request.tools:
        raise Problem(400, "invalid", "this agent calls its own tools; for a loop of your own, use /v1/gate")
    messages = [message for message in request.messages if message.role in ("user", "assistant")]
    if not messages or messages[-1].role != "user" or not messages[-1].text.strip():
        raise Problem(400, "invalid", "the last message must be the user's, and have some text")
    said: list[str] = []
    for place, message in enumerate(messages):
        if message.role == "user" and place and messages[place - 1].role == "user":
            said[-1] += f"\n\n{message.text}"
        elif message.role == "user":
            said.append(message.text)
    replies = [message.text.strip() for message in messages if message.role == "assistant"]
    return Transcript(request.user or "", said, replies[-1] if replies else "")


def _chunks(text: str, counted: bool, usage: dict[str, int] | None) -> Iterator[dict[str, Any]]:
    for delta, finish in (
        ({"role": "assistant", "content": ""}, None),
        ({"content": text}, None),
        ({}, "stop"),
    ):
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
    if counted:
        yield {"choices": [], "usage": usage}


def _usage(conversation: Conversation) -> dict[str, int] | None:
    """Of every call of a model in the latest turn; None if one of them reported no counts."""
    prompt = completion = 0
    for event in reversed(conversation.events):
        if isinstance(event, UserMessage):
            break
        if isinstance(event, ModelCall):
            if event.prompt_tokens is None or event.completion_tokens is None:
                return None
            prompt, completion = prompt + event.prompt_tokens, completion + event.completion_tokens
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
