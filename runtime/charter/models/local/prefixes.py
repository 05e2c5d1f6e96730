"""Remembers the attention state of prompts, so that a prefix seen before is not computed again."""

import hashlib
from array import array
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from torch import Tensor

BLOCK = 16


class _Block(NamedTuple):
    after: bytes
    """The key of the block before it."""
    tokens: Sequence[int]
    state: Tensor


class PrefixCache:
    """Blocks of tokens, each known by a hash of everything up to its end. The least recently used go first.

    A `memory` is a sequence's keys and values, with positions on the last axis but one.
    """

    def __init__(self, most_tokens: int) -> None:
        self._most_blocks = most_tokens // BLOCK
        self._blocks: OrderedDict[bytes, _Block] = OrderedDict()

    def restore(self, tokens: Sequence[int], memory: Tensor) -> int:
        """Fill `memory` with the longest known prefix of `tokens`, and return its length."""
        known, last = 0, b""
        for _, key, span in _blocks(tokens):
            if key not in self._blocks:
                break
            memory[..., span, :] = self._blocks[key].state
            known, last = span.stop, key
        rest = tokens[known : known + BLOCK]
        if followers := [block for block in self._blocks.values() if block.after == last]:
            closest = max(followers, key=lambda block: _shared(block.tokens, rest))
            shared = _shared(closest.tokens, rest)
            memory[..., known : known + shared, :] = closest.state[..., :shared, :]
            known += shared
        return known

    def store(self, tokens: Sequence[int], memory: Tensor) -> None:
        # Last block first: a block is then always fresher than those that are useless without it.
        for after, key, span in reversed(list(_blocks(tokens))):
            if key not in self._blocks:
                self._blocks[key] = _Block(after, tokens[span], memory[..., span, :].clone())
            self._blocks.move_to_end(key)
        while len(self._blocks) > self._most_blocks:
            self._blocks.popitem(last=False)


def _blocks(tokens: Sequence[int]) -> Iterator[tuple[bytes, bytes, slice]]:
    """For each whole block, the key of the one before it, its own key and its positions."""
    key = b""
    for end in range(BLOCK, len(tokens) + 1, BLOCK):
        after, key = key, hashlib.sha256(key + array("i", tokens[end - BLOCK : end]).tobytes()).digest()
        yield after, key, slice(end - BLOCK, end)


def _shared(first: Sequence[int], second: Sequence[int]) -> int:
    """How many tokens the two begin with alike."""
    same = [one == other for one, other in zip(first, second, strict=False)]
    return [*same, False].index(False)
