"""Remembers the attention state of prompts, so that a prefix seen before is not computed again."""

import hashlib
from array import array
from collections import OrderedDict
from collections.abc import Iterator, Sequence

from torch import Tensor

BLOCK = 16


class PrefixCache:
    """Blocks of tokens, each known by a hash of everything up to its end. The least recently used go first.

    A `memory` is a sequence's keys and values, with positions on the last axis but one.
    """

    def __init__(self, most_tokens: int) -> None:
        self._most_blocks = most_tokens // BLOCK
        self._blocks: OrderedDict[bytes, Tensor] = OrderedDict()

    def restore(self, tokens: Sequence[int], memory: Tensor) -> int:
        """Fill `memory` with the longest known prefix of `tokens`, and return its length."""
        known = 0
        for key, span in _blocks(tokens):
            if key not in self._blocks:
                break
            memory[..., span, :] = self._blocks[key]
            known = span.stop
        return known

    def store(self, tokens: Sequence[int], memory: Tensor) -> None:
        # Last block first: a block is then always fresher than those that are useless without it.
        for key, span in reversed(list(_blocks(tokens))):
            if key not in self._blocks:
                self._blocks[key] = memory[..., span, :].clone()
            self._blocks.move_to_end(key)
        while len(self._blocks) > self._most_blocks:
            self._blocks.popitem(last=False)


def _blocks(tokens: Sequence[int]) -> Iterator[tuple[bytes, slice]]:
    so_far = hashlib.sha256()
    for end in range(BLOCK, len(tokens) + 1, BLOCK):
        so_far.update(array("i", tokens[end - BLOCK : end]))
        yield so_far.digest(), slice(end - BLOCK, end)
