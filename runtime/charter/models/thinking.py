"""What a model meant to say, without the thinking and the markers that a server can leave around it."""

import json
import re
from collections.abc import Collection

_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|analysis|reflection|scratchpad)"
_OPENS = (
    rf"<{_TAG}>|\[THINK\]|◁think▷|<\|(?:think|start_thinking|begin_of_thought)\|>|<\|channel>|<unused94>"
    # Some models mark their thinking with plain words, and gpt-oss does once its markers are dropped.
    r"|\A\s*(?:Here is my thought process:|Here are my reasoning steps:|(?:assistant)?(?-i:analysis[A-Z]))"
)
_CLOSES = (
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|(?:/think|content|end_thinking|end_of_thought)\|>"
    r"|<channel\|>|<unused95>|\[BEGIN FINAL RESPONSE\]|assistantfinal"
)
_THOUGHT = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.S | re.I)
_THOUGHT_END = re.compile(_CLOSES, re.I)
_THOUGHT_IN_WORDS = re.compile(r"\A\s*Here is my thought process:.*?Here is my response:", re.S)
# The markers of a call stay, so that the reader of calls can tell a broken one from a message.
_MARKER = re.compile(
    r"<[|\uff5c](?![^>]{0,20}(?:tool|python|function|action))[\w▁/]{1,40}[|\uff5c]>"
    r"|</?(?:response|answer|final|final_answer)>|<end_of_turn>|<turn\|>|</s>\s*\Z|\[END FINAL RESPONSE\]",
    re.I,
)

_CHANNEL = re.compile(r"<\|channel\|>\s*(analysis|commentary|final)?")
_MESSAGE_END = re.compile(r"<\|(?:end|return|call|start)\|>")
_RECIPIENT = re.compile(r"\bto=(?:functions\.)?([\w.-]+)")

_AROUND_A_NAME = re.compile(r"\A(?:to=)?functions[./]|(?::\d+)?(?:[<\s].*)?\Z", re.S)
_CHANNEL_IN_A_NAME = re.compile(r"[._]?(?:commentary|analysis|final)?(?:json)?\Z")
_FENCED = re.compile(r"```(?:json)?\s*(.*)```", re.S)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def without_thinking(text: str) -> str:
    """The text without its thinking, even where a template opened that or the model never closed it."""
    if "<|channel|>" in text or "<|message|>" in text:
        text = _spoken_channels(text)
    text = _THOUGHT.sub("", _THOUGHT_IN_WORDS.sub("", text))
    return _MARKER.sub("", _THOUGHT_END.split(text)[-1]).strip()


def has_thinking(text: str) -> bool:
    return bool(_THOUGHT.search(text) or _THOUGHT_END.search(text) or _CHANNEL.search(text))


def json_answer(text: str) -> str:
    """The JSON that a schema asked for, with no thinking around it or in its strings."""
    if not is_json_object(text):
        text = without_thinking(text)
        text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    return _JSON_STRING.sub(_plain_string, text.strip()) if is_json_object(text) else text.strip()


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def tool_name(written: str, tools: Collection[str]) -> str:
    """The tool that is meant by a name with a namespace or a channel on it, or else the name as written."""
    bare = _AROUND_A_NAME.sub("", _THOUGHT.sub("", written[:500]).strip())
    readings = (written, bare, _CHANNEL_IN_A_NAME.sub("", bare))
    return next((name for name in readings if name in tools), written)


def _plain_string(literal: re.Match[str]) -> str:
    value: str = json.loads(literal[0])
    if not has_thinking(value) and "|>" not in value:
        return literal[0]
    return json.dumps(without_thinking(value), ensure_ascii=False)


def _spoken_channels(text: str) -> str:
    """The final message of gpt-oss, and its messages to tools in a form that the reader of calls knows."""
    unmarked, *messages = _CHANNEL.split(text)
    if not messages:  # The template named the channel.
        return _MESSAGE_END.split(text.rpartition("<|message|>")[2])[0]
    spoken = []
    for channel, message in zip(messages[::2], messages[1::2], strict=True):
        header, marked, body = message.partition("<|message|>")
        # A recipient is named either after the channel or before it.
        recipient = _RECIPIENT.search(f"{header} {unmarked}")
        body, *between = _MESSAGE_END.split(body if marked else header)
        unmarked = "".join(between)
        if channel == "final":
            spoken.append(body)
        elif channel == "commentary" and recipient:
            spoken.append(f"<function={recipient[1]}>{body}</function>")
    return "\n".join(spoken)
