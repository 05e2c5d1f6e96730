"""Functions that ask what has been said."""

from charter_dsl import types as t
from charter_dsl.library.builtin import Builtin, Kind


def _is_spoken(type: t.Type) -> bool:
    if isinstance(type, t.ListOf):
        return _is_spoken(type.item)
    return t.is_text(type) or t.fits(type, t.NUMBER)


_SPOKEN = Kind("text, number or list", _is_spoken)


FUNCTIONS = [
    Builtin(
        "said",
        [_SPOKEN],
        t.BOOL,
        lambda context, value: context.conversation.said(value),
        "Whether the customer gave this value, whole, ignoring case and spacing.",
        "context",
    ),
    Builtin(
        "seen",
        [_SPOKEN],
        t.BOOL,
        lambda context, value: context.conversation.seen(value),
        "Whether the customer or a tool's result gave this value.",
        "context",
    ),
]
