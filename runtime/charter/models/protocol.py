"""What the rest of Charter knows about a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from charter.base.errors import CharterError

Message = Mapping[str, Any]
"""One chat message in OpenAI's layout."""

HANDED_BACK = ("reasoning_content", "reasoning_details", "reasoning")
"""The fields in which servers give a model's thinking, and want it back with the message that it led to."""


@dataclass(frozen=True, kw_only=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[Mapping[str, Any]] = ()
    schema: Mapping[str, Any] | None = None
    """A JSON Schema that the whole answer must fit. Never given together with `tools`."""
    must_call: Mapping[str, Any] | None = None
    """The one of `tools` that the answer must call: its `name`, and `parameters` that may be narrower."""
    stop: Sequence[str] = ()
    max_tokens: int = 512
    temperature: float = 0.0
    seed: int | None = None
    logprobs: bool = False
    """Ask how likely each token of the answer was. A model that cannot tell answers all the same."""


@dataclass(frozen=True)
class RawCall:
    """A tool call as the model wrote it: the arguments may be in any shape, or broken."""

    name: str
    arguments: object


@dataclass(frozen=True)
class Usage:
    """Token counts; None where the model does not report them."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None


@dataclass(frozen=True)
class Completion:
    text: str = ""
    calls: Sequence[RawCall] = ()
    reasoning: str = ""
    truncated: bool = False
    usage: Usage = Usage()
    logprobs: Sequence[tuple[str, float]] | None = None
    """Each token of `text` with its log-probability, if they were asked for and given."""
    handback: Mapping[str, Any] = field(default_factory=dict)
    """What the server wants back when this answer is history: fields of its `message`, and of its `call`."""


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def call_schema(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    return object_schema({"name": {"type": "string", "enum": [name]}, "arguments": parameters})


class ModelError(CharterError):
    """The model gave no answer, and retrying has not helped."""


class ModelUnavailable(ModelError):
    """Its server is down, busy or slow, so the same request may succeed later."""

    retry_after: float = 0
    """The seconds that the server asked to be left alone for."""


class ContextOverflow(ModelError):
    """The request does not fit the model's window."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, request: Request) -> Completion:
        """Answer one request. Many may be in flight at once."""

    async def aclose(self) -> None: ...
