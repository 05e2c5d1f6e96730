"""The agent as an OpenAI-compatible model."""

import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from charter.serving import transcripts, wire
from charter.serving.callers import Caller, Customer
from charter.serving.chores import answer_to_chore
from charter.serving.conversation import ServedConversation
from charter.serving.problems import Problem
from charter.serving.tokens import conversation_of
from charter.serving.transcripts import ChatHistory
from charter.serving.wire import respond
from charter.trace.events import Event, ModelCall, UserMessage
from charter.trace.masks import masked

router = wire.router("/v1", "openai")


class Part(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""

    @property
    def is_all_text(self) -> bool:
        return not isinstance(self.content, list) or all(part.type == "text" for part in self.content)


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
    tools: list[Any] | None = Field(None, description="Ignored: the agent has its own.")
    tool_choice: Any = Field(None, description="Refused if it demands a call of one of `tools`.")


@router.get("/models")
async def list_models(caller: Customer) -> Response:
    await _given_conversation(caller)
    model = {"id": caller.worker.domain.name, "object": "model", "created": 0, "owned_by": "charter"}
    return respond({"object": "list", "data": [model]})


@router.post("/chat/completions")
async def complete_chat(caller: Customer, request: ChatRequest) -> Response:
    """A reply is checked whole before the customer sees any of it, so a stream begins once it is ready."""
    text, usage = await _reply(caller, request)
    head = {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "created": int(time.time()),
        "model": caller.worker.domain.name,
    }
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


async def _given_conversation(caller: Caller) -> ServedConversation | None:
    """The API key is a conversation's token, or else the host's."""
    if id := conversation_of(caller.token):
        return await caller.own_conversation(id)
    caller.require_host()
    return None


async def _reply(caller: Caller, request: ChatRequest) -> tuple[str, dict[str, int] | None]:
    """Returns the reply and its usage."""
    worker, given = caller.worker, await _given_conversation(caller)
    if request.tools and request.tool_choice not in (None, "auto", "none"):
        raise Problem(400, "invalid", "this agent calls its own tools; for a loop of your own, use /v1/gate")
    messages = [each for each in request.messages if each.role in ("user", "assistant")]
    if not messages or messages[-1].role != "user" or not messages[-1].text.strip():
        raise Problem(400, "invalid", "the last message must be the user's, and have some text")
    instructions = "\n".join(each.text for each in request.messages if each.role in ("system", "developer"))
    said = masked(worker.domain.spec, [each.text for each in messages if each.role == "user"])
    if (answer := answer_to_chore(said, instructions)) is not None:
        return answer, _usage([])
    if not messages[-1].is_all_text:
        raise Problem(400, "invalid", "this agent reads only text; send the message without its attachment")
    transcript = _transcript(request.user or "", messages, worker.limits.message_characters)
    if given:
        conversation, place = given, await transcripts.go_on_in(given, transcript)
    else:
        conversation, place = await transcripts.go_on(worker, transcript), len(transcript.said) - 1
    words = worker.agents.policy.agent
    waiting = words.pause_message if conversation.gate.paused else words.handoff_message
    return transcript.reply(conversation, place) or waiting, _usage(conversation.events)


def _transcript(user: str, messages: Sequence[ChatMessage], longest: int) -> ChatHistory:
    """A front end keeps a refused message, with a blank or an error for its reply. Both are left out."""
    said: list[str] = []
    shown, answered, refused = "", True, False
    for message in messages:
        text = message.text
        if message.role == "assistant":
            if text.strip() and not refused:
                shown, answered = text.strip(), True
            continue
        refused = not (text.strip() and message.is_all_text and len(text) <= longest)
        if refused and message is not messages[-1]:
            continue
        if not answered:
            joined = f"{said.pop()}\n\n{text}"
            text = joined if len(joined) <= longest else text
        said.append(text)
        answered = False
    return ChatHistory(user, said, shown)


def _chunks(text: str, counted: bool, usage: dict[str, int] | None) -> Iterator[dict[str, Any]]:
    for delta, finish in (
        ({"role": "assistant", "content": ""}, None),
        ({"content": text}, None),
        ({}, "stop"),
    ):
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
    if counted:
        yield {"choices": [], "usage": usage}


def _usage(events: Sequence[Event]) -> dict[str, int] | None:
    """The tokens of every model call in the latest turn; None if one of them reported no counts."""
    prompt = completion = 0
    for event in reversed(events):
        if isinstance(event, UserMessage):
            break
        if isinstance(event, ModelCall):
            if event.prompt_tokens is None or event.completion_tokens is None:
                return None
            prompt, completion = prompt + event.prompt_tokens, completion + event.completion_tokens
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
