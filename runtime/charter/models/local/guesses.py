"""Guesses how a text goes on from how the same words went on before, and from what a schema leaves open.

Support agents repeat a lot: ids, titles, the shape of a tool call. Checking a few guessed tokens costs the
network little more than producing one, and a wrong guess is simply dropped.
"""

from collections import OrderedDict
from collections.abc import Iterator, Sequence

from llguidance import LLMatcher

# The longer the stretch that was seen before, the further it is trusted.
_REACH = {10: 8, 4: 3, 2: 1}
# Under a schema, text is mostly copied from the prompt, so that even one token is a clue.
_SCHEMA_REACH = _REACH | {2: 3, 1: 3}
_MOST_PHRASES = 200_000
# A pass of its own costs about as much as this many more tokens in another.
_MOST_UNDER_SCHEMA = 20


class Phrases:
    """The token that last followed each short run of tokens."""

    def __init__(self) -> None:
        self.following: OrderedDict[tuple[int, ...], int] = OrderedDict()

    def learn(self, tokens: Sequence[int], start: int) -> None:
        for length in _SCHEMA_REACH:
            for end in range(max(start, length), len(tokens)):
                self.following[tuple(tokens[end - length : end])] = tokens[end]
        while len(self.following) > _MOST_PHRASES:
            self.following.popitem(last=False)


def guess(tokens: Sequence[int], sources: Sequence[Phrases], most: int) -> list[int]:
    """Up to `most` next tokens."""
    recent = list(tokens[-max(_REACH) :])
    guessed: list[int] = []
    while len(guessed) < most and (match := next(_matches(recent + guessed, sources, _REACH), None)):
        token, reach = match
        most = min(most, len(guessed) + reach)
        guessed.append(token)
    return guessed


def guess_within(
    matcher: LLMatcher, null: Sequence[int], tokens: Sequence[int], sources: Sequence[Phrases], most: int
) -> list[int]:
    """Up to `most` next tokens that a schema allows, so that one pass settles several of its choices.

    Each guess brings along the tokens that it forces. A value that may be `null` is guessed to be so. Guesses
    end at the last choice, since what follows that needs no pass. This uses up `matcher`.
    """
    recent, most = list(tokens[-max(_REACH) :]), min(most, _MOST_UNDER_SCHEMA)
    guessed: list[int] = []
    choices = most
    while choices > 0:
        may_be_null = matcher.validate_tokens([*null, *null]) == len(null)  # a string would take both
        nothing = [(null[0], choices)] if may_be_null else []
        candidates = [*nothing, *_matches(recent + guessed, sources, _SCHEMA_REACH)]
        if not (allowed := [match for match in candidates if matcher.validate_tokens([match[0]])]):
            break
        token, reach = allowed[0]
        matcher.consume_token(token)
        forced = matcher.compute_ff_tokens()
        matcher.consume_tokens(forced)
        if matcher.is_stopped() or len(guessed) + 1 + len(forced) > most:
            break
        guessed += [token, *forced]
        choices = min(choices, reach) - 1
    return guessed


def _matches(
    tokens: Sequence[int], sources: Sequence[Phrases], reaches: dict[int, int]
) -> Iterator[tuple[int, int]]:
    """Next tokens with their reach: the longest match first, and of equal ones the earlier source's."""
    for length, reach in reaches.items():
        for source in sources:
            if len(tokens) >= length and (token := source.following.get(tuple(tokens[-length:]))) is not None:
                yield token, reach
