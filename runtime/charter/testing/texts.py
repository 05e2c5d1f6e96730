"""Text that the spec gives no list of values for."""

from random import Random

from charter_dsl import types as t
from charter_dsl.patterns import Run

_USUAL_RUN = 4


def is_free_text(type: t.Type | None) -> bool:
    return type == t.TEXT or isinstance(type, t.Pattern)


def text_like(pattern: t.Pattern, random: Random) -> str:
    """A random text that fits the pattern, in its canonical spelling."""
    parts = [
        part if isinstance(part, str) else "".join(random.choices(part.alphabet, k=_length(part, random)))
        for part in random.choice(pattern.forms).parts
    ]
    return pattern.canonical("".join(parts)) or pattern.sample


def _length(run: Run, random: Random) -> int:
    return random.randint(run.least, run.most or max(run.least, _USUAL_RUN))
