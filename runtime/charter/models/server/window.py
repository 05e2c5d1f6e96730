"""Noticing that a server has dropped part of a prompt, as Ollama does when its window is full.

The only sign is the count of tokens that it reports, so that is held against the fewest that there can be.
"""

import re
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from charter.base import exactjson
from charter.models.protocol import HANDED_BACK, Message, Request, Usage

# Words, which may have a mark before them, digits and runs of marks: tokenizers part text at least there.
_PIECE = re.compile(r"[!-/:-@\[-`{-~]?[^\x00-@\[-`{-\x7f]+|[0-9]{1,3}|[!-/:-@\[-`{-~]+")
_TOKENS_A_PIECE = 0.75
_SMALLEST_WINDOW = 1024
_TOLERANCE = 0.95
"""A template may write a turn a little more briefly once it is history."""
_MOST_REMEMBERED = 4096


class TruncationDetector:
    def __init__(self) -> None:
        self._counts: OrderedDict[int, float] = OrderedDict()
        """By a prompt's hash. A conversation's prompt only grows, so a later one has these and more."""

    def was_cut(self, request: Request, usage: Usage) -> bool:
        if not (counted := usage.prompt_tokens):
            return False
        if (usage.cached_tokens or 0) > counted:  # This server counts them apart.
            counted += usage.cached_tokens or 0
        keys = list(_prefix_keys(request))
        least = self._fewest_tokens(request, keys)
        if least * _TOLERANCE > max(counted, _SMALLEST_WINDOW):
            return True
        # A template drops the thinking of earlier turns, so the next prompt may well be shorter.
        if set().union(*request.messages).isdisjoint(HANDED_BACK):
            self._counts[keys[-1]] = max(counted, least)
            if len(self._counts) > _MOST_REMEMBERED:
                self._counts.popitem(last=False)
        return False

    def _fewest_tokens(self, request: Request, keys: list[int]) -> float:
        pieces = 0
        for message, key in zip(reversed(request.messages), reversed(keys), strict=True):
            if key in self._counts:
                return self._counts[key] + pieces * _TOKENS_A_PIECE
            pieces += _pieces(_text(message))
        return (pieces + _pieces(" ".join(map(_described, request.tools)))) * _TOKENS_A_PIECE


@lru_cache(maxsize=256)
def _pieces(text: str) -> int:
    """Remembered, since instructions and worked examples come with every request."""
    return len(_PIECE.findall(text))


def _prefix_keys(request: Request) -> Iterator[int]:
    key = hash(exactjson.dumps([request.tools, request.schema]))
    for message in request.messages:
        key = hash((key, message["role"], _text(message)))
        yield key


def _text(message: Message) -> str:
    text = str(message.get("content") or "")
    for call in message.get("tool_calls") or ():
        text += f" {call['function']['name']}"
    return text


def _described(tool: Mapping[str, Mapping[str, str]]) -> str:
    """Templates lay a tool out in their own ways, but all have this much of it."""
    return f"{tool['function']['name']} {tool['function'].get('description', '')}"
