"""One answer as it is being written: which token comes next, and when it is over."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer
from torch import Tensor

from charter.models.local.guesses import Phrases, guess, guess_within
from charter.models.protocol import ModelError, Request, call_schema

# One line, with no choice of whitespace. The spaces are forced, so they cost no passes; without them, models
# stumble at the start of a string and write such things as ",Ada".
_LAYOUT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Vocabulary:
    def __init__(self, tokenizer: Any, size: int, ends: Sequence[int]) -> None:
        self.ends = frozenset(ends)
        self._tokenizer = tokenizer
        self._size = size
        self.null: list[int] = tokenizer.encode(" null", add_special_tokens=False)

    @cached_property
    def _guide(self) -> LLTokenizer:
        # The library's own `from_tokenizer` takes twice as long, to drop the padding and truncation from a
        # copy. Encoding a text has dropped those already.
        described = self._tokenizer.backend_tokenizer.to_str()
        return LLTokenizer(described, max(self._size, len(self._tokenizer)), sorted(self.ends))

    def decode(self, tokens: Sequence[int]) -> str:
        text: str = self._tokenizer.backend_tokenizer.decode(tokens, skip_special_tokens=False)
        return text

    def matcher(self, schema: Mapping[str, Any]) -> LLMatcher:
        """A fresh judge of which tokens keep the answer inside `schema`."""
        grammar = LLMatcher.grammar_from_json_schema(json.dumps(dict(schema)), _LAYOUT)
        return LLMatcher(self._guide, grammar, log_level=0)


class Answer:
    def __init__(self, request: Request, vocabulary: Vocabulary) -> None:
        self.tokens: list[int] = []
        self._logprobs: dict[int, float] = {}
        """By position. A token that the schema forced has none, and is certain."""
        self._request = request
        self._vocabulary = vocabulary
        schema = call_schema(**request.must_call) if request.must_call else request.schema
        self._matcher = None if schema is None else vocabulary.matcher(schema)
        # A stop string inside a JSON string must not cut the JSON short.
        self._stops = [] if self._matcher else [stop for stop in request.stop if stop]
        self._random = torch.Generator()
        if request.seed is None:
            self._random.seed()
        else:
            self._random.manual_seed(request.seed % 2**64)
        self._ended = False
        self._add_forced()

    @property
    def done(self) -> bool:
        return self._ended or len(self.tokens) >= self._request.max_tokens

    @property
    def truncated(self) -> bool:
        return not self._ended

    @property
    def text(self) -> str:
        text = self._vocabulary.decode([token for token in self.tokens if token not in self._vocabulary.ends])
        return text[: min((text.index(stop) for stop in self._stops if stop in text), default=None)]

    @property
    def logprobs(self) -> list[tuple[str, float]] | None:
        if not self._request.logprobs:
            return None
        return [
            (self._vocabulary.decode([token]), self._logprobs.get(position, 0.0))
            for position, token in enumerate(self.tokens)
            if token not in self._vocabulary.ends
        ]

    def guess(self, tokens: Sequence[int], sources: Sequence[Phrases], most: int) -> list[int]:
        """Up to `most` tokens that may follow `tokens`, which are the prompt and this answer so far."""
        if self.done:
            return []
        most = min(most, self._request.max_tokens - len(self.tokens))
        if self._matcher is None:
            return guess(tokens, sources, most)
        return guess_within(self._matcher.deep_copy(), self._vocabulary.null, tokens, sources, most)

    def extend(self, logits: Tensor) -> None:
        """Choose the next token, and add those that the schema then leaves no choice about."""
        if self._matcher:
            allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
            logits = logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)
        token = self._sample(logits)
        if self._request.logprobs:
            self._logprobs[len(self.tokens)] = float(logits[token] - logits.logsumexp(-1))
        self.tokens.append(token)
        self._ended = token in self._vocabulary.ends or self._reached_stop()
        if self._matcher and not self._ended:
            self._matcher.consume_token(token)
        self._add_forced()

    def _sample(self, logits: Tensor) -> int:
        if self._request.temperature <= 0:
            return int(logits.numpy().argmax())
        chances = ((logits - logits.max()) / self._request.temperature).softmax(-1)
        return int(torch.multinomial(chances, 1, generator=self._random))

    def _reached_stop(self) -> bool:
        if not self._stops:
            return False
        text = self._vocabulary.decode(self.tokens)
        return any(stop in text for stop in self._stops)

    def _add_forced(self) -> None:
        if self._matcher is None:
            return
        if not self._ended:
            forced = self._matcher.compute_ff_tokens()[: self._request.max_tokens - len(self.tokens)]
            self._matcher.consume_tokens(forced)
            self.tokens += forced
            self._ended = self._matcher.is_stopped()
        if self._matcher.is_error():
            raise ModelError(f"the answer cannot be held to this schema: {self._matcher.get_error()}")
