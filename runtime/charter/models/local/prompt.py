"""Turns messages and tools into the tokens that a model was trained to read."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import TemplateError
from tokenizers import AddedToken, normalizers

from charter.models.protocol import ContextOverflow, Message, ModelError

# Put inside a control token's spelling, this invisible character stops the tokenizer from recognising it.
# The tokenizer then drops the character, so the model reads the same spelling as ordinary text.
_BREAK = "\N{COMBINING GRAPHEME JOINER}"
_MOST_CHARACTERS_PER_TOKEN = 32
# The machine's date would spoil the reusable prefix at midnight, and may not be the domain's date.
_NO_CLOCK = "{% macro strftime_now(format) %}not given{% endmacro %}"
_TOOLS_PREAMBLE = (
    'To use one of the tools below, write <tool_call>{"name": ..., "arguments": {...}}</tool_call>.'
)
_PROBE = "probe_4711"


class Prompter:
    """Applies a chat template, and writes out by hand whatever that template would drop."""

    def __init__(self, tokenizer: Any, options: Mapping[str, Any]) -> None:
        self._tokenizer = tokenizer
        self._options = {"enable_thinking": False, **options}
        self._template = self._options.pop("chat_template", None)
        added = tokenizer.added_tokens_decoder.values()
        self._turn_tokens = _any_of([token.content for token in added if token.special])
        self._control_tokens = _any_of(
            [token.content for token in added if token.special or token.content[0] in "<["]
        )
        _drop_breaks(tokenizer.backend_tokenizer)

        asked = {"role": "user", "content": "?"}
        function = {"name": _PROBE, "description": "", "parameters": {"type": "object", "properties": {}}}
        call = {"id": "call00001", "type": "function", "function": {"name": _PROBE, "arguments": {}}}
        called = {"role": "assistant", "content": "", "tool_calls": [call]}
        self._shows_tools = _PROBE in self._probe([asked], [{"type": "function", "function": function}])
        self._shows_calls = _PROBE in self._probe([asked, called])

    def encode(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]], room: int) -> list[int]:
        """The prompt's tokens, of which there may be `room`."""
        text = self.render(messages, tools)
        if len(text) > room * _MOST_CHARACTERS_PER_TOKEN:
            raise ContextOverflow(
                f"the prompt has {len(text)} characters, and there is room for {room} tokens"
            )
        whole_characters = text.encode(errors="replace").decode()
        tokens: list[int] = self._tokenizer.encode(whole_characters, add_special_tokens=False, verbose=False)
        if len(tokens) > room:
            raise ContextOverflow(f"the prompt has {len(tokens)} tokens, and there is room for {room}")
        return tokens

    def render(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = ()) -> str:
        turns = [self._turn(message) for message in messages]
        offered = _as_text(tools, self._control_tokens)
        if offered and not self._shows_tools:
            system = [turns.pop(0)["content"]] if turns and turns[0]["role"] == "system" else []
            listing = "\n".join([_TOOLS_PREAMBLE, *(_json(tool) for tool in offered)])
            turns.insert(0, {"role": "system", "content": "\n\n".join([*system, listing])})
        try:
            return self._apply(turns, offered if self._shows_tools else ())
        except TemplateError as error:
            raise ModelError(f"the model's chat template refuses these messages: {error}") from error

    def _turn(self, message: Message) -> dict[str, Any]:
        role, content = message["role"], message.get("content") or ""
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content)
        # The agent's own words may use tags such as <tool_call>. Nobody's may open or close a turn.
        ours = role in ("system", "assistant")
        content = _as_text(content, self._turn_tokens if ours else self._control_tokens)
        calls = _as_text([_decoded(call) for call in message.get("tool_calls") or ()], self._control_tokens)
        if self._shows_calls:
            return {**message, "content": content, **({"tool_calls": calls} if calls else {})}
        if role == "tool":
            return {"role": "user", "content": f"<tool_response>\n{content}\n</tool_response>"}
        written = [f"<tool_call>\n{_json(call['function'])}\n</tool_call>" for call in calls]
        return {"role": role, "content": "\n".join(filter(None, [content, *written]))}

    def _apply(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]) -> str:
        template = _NO_CLOCK + self._tokenizer.get_chat_template(self._template, tools or None)
        text: str = self._tokenizer.apply_chat_template(
            messages,
            tools=tools or None,
            chat_template=template,
            add_generation_prompt=True,
            tokenize=False,
            **self._options,
        )
        return text

    def _probe(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = ()) -> str:
        try:
            return self._apply(messages, tools)
        except (TemplateError, TypeError):
            return ""


def _any_of(spellings: Sequence[str]) -> re.Pattern[str]:
    """Matches the first character of each spelling."""
    starts = [f"{re.escape(text[0])}(?={re.escape(text[1:])})" for text in spellings]
    return re.compile("|".join(starts) or "(?!)")


def _as_text(value: Any, tokens: re.Pattern[str]) -> Any:
    """A copy of a JSON value in which `tokens` will be read as text."""
    match value:
        case str():
            return tokens.sub(rf"\g<0>{_BREAK}", value)
        case Mapping():
            return {_as_text(key, tokens): _as_text(item, tokens) for key, item in value.items()}
        case list() | tuple():
            return [_as_text(item, tokens) for item in value]
    return value


def _drop_breaks(backend: Any) -> None:
    """Make a tokenizer remove `_BREAK`, after it has looked for control tokens."""
    for token in backend.get_added_tokens_decoder().values():
        if token.normalized:
            rules = {rule: getattr(token, rule) for rule in ("single_word", "lstrip", "rstrip", "special")}
            backend.add_tokens([AddedToken(token.content, normalized=False, **rules)])
    own = [backend.normalizer] if backend.normalizer is not None else []
    backend.normalizer = normalizers.Sequence([normalizers.Replace(_BREAK, ""), *own])


def _decoded(call: Mapping[str, Any]) -> dict[str, Any]:
    """Templates expect arguments as an object, where OpenAI's layout has JSON text."""
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    if isinstance(arguments, str):
        arguments = json.loads(arguments or "{}")
    return {**call, "function": {"name": name, "arguments": arguments}}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
