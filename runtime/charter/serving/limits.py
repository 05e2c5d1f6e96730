"""How much a server takes. Rates and counts of work in progress are for each worker."""

import dataclasses
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from charter.base.errors import InputError
from charter.serving.problems import Problem
from charter_dsl.diagnostics import suggest


@dataclass(frozen=True, kw_only=True)
class Limits:
    body_bytes: int = 1_000_000
    message_characters: int = 4_000
    messages: int = 200
    """From the customer, in one conversation."""
    messages_a_minute: int = 30
    """In one conversation."""
    conversations_a_minute: int = 6_000
    turns: int = 2_000
    """In progress at once."""
    streams: int = 8
    """Open at once on one conversation."""
    outage_seconds: int = 1_800
    """For which a turn waits for its model, before the conversation goes to the operators."""
    token_seconds: int = 86_400
    """For which a customer's token opens its conversation."""

    @classmethod
    def parse(cls, pairs: Iterable[str]) -> "Limits":
        names, values = [each.name for each in dataclasses.fields(cls)], {}
        for pair in pairs:
            name, _, value = map(str.strip, pair.partition("="))
            if name not in names:
                raise InputError(f"--limit {pair}: there is no such limit; {suggest(name, names)}")
            if not (value.isdecimal() and len(value) < 10 and int(value)):
                raise InputError(f"--limit {pair}: give a whole number above 0, such as {name}=100")
            values[name] = int(value)
        return cls(**values)


class TokenBucket:
    """A token bucket: a minute's worth can be spent at once, and it comes back steadily."""

    def __init__(self, a_minute: int, what: str) -> None:
        self._size = a_minute
        self._what = what
        self._left = float(a_minute)
        self._counted = time.monotonic()

    def spend(self) -> None:
        now, rate = time.monotonic(), self._size / 60
        self._left, self._counted = min(self._size, self._left + (now - self._counted) * rate), now
        if self._left < 1:
            wait = math.ceil((1 - self._left) / rate)
            message = f"too many {self._what}; try again in {wait} s"
            raise Problem(429, "rate_limited", message, {"Retry-After": str(wait)})
        self._left -= 1
