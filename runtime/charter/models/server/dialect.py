"""A request in the form that one server takes. That form is learnt from the server's refusals."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from charter.models.protocol import HANDED_BACK, Message, Request, object_schema
from charter.models.server.failures import ServerFailure
from charter.policy import ModelConfig

WRAPPER = "answer"
"""The one property of the object that is put around a schema whose root is something else."""

_UNASKED = ("logprobs", "reasoning_effort", "tool_choice")
"""What Charter adds by itself, and so gives up first when a server does not say what it objects to."""
_DISPENSABLE = (*_UNASKED, "max_tokens", "temperature", "seed", "stop", "chat_template_kwargs")
_BLANK_REASONING = "messages without reasoning_content"
_NOT_ABOUT_THE_BODY = {401, 402, 404, 405, 429}


@dataclass(frozen=True)
class Dialect:
    config: ModelConfig
    refused: frozenset[str] = frozenset()
    guess: str | None = None
    """The latest field to be left out, if the server did not name it."""
    doubtful: frozenset[str] = frozenset()
    """Guesses after which the server still refused."""

    def body(self, request: Request) -> dict[str, Any]:
        options = self.config.template_options
        fields = {
            "model": self.config.name,
            "messages": [*map(self._message, request.messages)] if self.refused else request.messages,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
            # Servers reject empty lists, and some reject any field that they do not know.
            "tools": request.tools or None,
            "tool_choice": request.must_call
            and {"type": "function", "function": {"name": request.must_call["name"]}},
            "stop": request.stop or None,
            "logprobs": request.logprobs or None,
            "response_format": None if request.schema is None else _format(request.schema),
            "chat_template_kwargs": options or None,
            # Ollama reads no template options, and has only this to turn thinking off.
            "reasoning_effort": "none" if options.get("enable_thinking") is False else None,
            "max_completion_tokens": request.max_tokens if "max_tokens" in self.refused else None,
        }
        fields = {name: value for name, value in fields.items() if name not in self.refused}
        fields |= self.config.parameters or {}
        return {name: value for name, value in fields.items() if value is not None}

    def without(self, *fields: str) -> "Dialect":
        return replace(self, refused=self.refused.union(fields))

    @property
    def learnt(self) -> frozenset[str]:
        return self.refused - self.doubtful

    def after(self, failure: ServerFailure, request: Request) -> "Dialect | None":
        """The next form to try, if there is one. What the policy's `parameters` set is never given up."""
        if failure.status in _NOT_ABOUT_THE_BODY or 300 <= failure.status < 400:
            return None
        body = self.body(request)
        sent = [name for name in _DISPENSABLE if name in body and name not in (self.config.parameters or {})]
        handed_back = [name for name in HANDED_BACK if any(name in each for each in body["messages"])]
        plainer = replace(self, guess=None, doubtful=self.doubtful.union(filter(None, [self.guess])))
        if "reasoning_content" in failure.text and _BLANK_REASONING not in self.refused:
            return plainer.without(_BLANK_REASONING)
        # An error may go on to quote the whole request, so the field that it names first is the one.
        names = "|".join([*sent, *handed_back]) or "(?!)"
        if named := re.search(rf"\b({names})\b", f"{failure.parameter} {failure.text}"):
            return plainer.without(named[1])
        return next((replace(plainer, guess=name).without(name) for name in _UNASKED if name in sent), None)

    def _message(self, message: Message) -> Message:
        if message["role"] != "assistant":
            return message
        # DeepSeek wants the field on every message, also on those that the runtime wrote.
        blank = {"reasoning_content": ""} if _BLANK_REASONING in self.refused else {}
        return {name: value for name, value in {**blank, **message}.items() if name not in self.refused}


def needs_wrapping(schema: Mapping[str, Any]) -> bool:
    return schema.get("type") != "object" or bool(schema.keys() & {"anyOf", "oneOf", "allOf", "enum"})


def _format(schema: Mapping[str, Any]) -> dict[str, Any]:
    if needs_wrapping(schema):
        schema = object_schema({WRAPPER: schema})
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
