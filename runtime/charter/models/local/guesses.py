"""Guesses how a text goes on from how the same words went on before.

Support agents repeat a lot: ids, titles, the shape of a tool call. Checking a few guessed tokens costs the
network little more than producing one, and a wrong guess is simply dropped.
"""

from collections import OrderedDict
from collections.abc import Sequence

# The longer the stretch that was seen before, the further it is trusted.
_REACH = {10: 8, 4: 3, 2: 1}
_MOST_PHRASES = 200_000


class Phrases:
    """The token that last followed each short run of tokens."""

    def __init__(self) -> None:
        self.following: OrderedDict[tuple[int, ...], int] = OrderedDict()

    def learn(self, tokens: Sequence[int], start: int) -> None:
        for length in _REACH:
            for end in range(max(start, length), len(tokens)):
                self.following[tuple(tokens[end - length : end])] = tokens[end]
        while len(self.following) > _MOST_PHRASES:
            self.following.popitem(last=False)


def guess(tokens: Sequence[int], sources: Sequence[Phrases], most: int) -> list[int]:
    """Up to `most` next tokens. Of equally good matches, the earlier source's wins."""
    recent = list(tokens[-max(_REACH) :])
    guessed: list[int] = []
    while len(guessed) < most and (match := _longest_match(recent + guessed, sources)):
        length, token = match
        guessed.append(token)
        most = min(most, len(guessed) - 1 + _REACH[length])
    return guessed


def _longest_match(tokens: Sequence[int], sources: Sequence[Phrases]) -> tuple[int, int] | None:
    for length in _REACH:
        for source in sources:
            if len(tokens) >= length and (token := source.following.get(tuple(tokens[-length:]))) is not None:
                return length, token
    return None
