"""Small charts in SVG, which prints, follows the theme and needs no inline style.

Each stands beside its figure in words, so it is hidden from screen readers.
"""

from collections.abc import Iterable

from charter.evaluation.estimates import Estimate
from charter.reporting.markup import Content, Html, tag

_TICKS = (0, 0.25, 0.5, 0.75, 1)
_COLOURS = 6


def series(place: int) -> str:
    """The class that colours the run in this place."""
    return f"series{place % _COLOURS}"


def interval(rate: Estimate, floor: float, place: int) -> Html:
    """A rate with its interval, and a dashed line at the rate that doing nothing gets."""
    return _chart(
        f"interval.{series(place)}",
        (_upright("grid", tick) for tick in _TICKS),
        _upright("floor", floor),
        tag("line.span", x1=_at(rate.low), x2=_at(rate.high), y1="50%", y2="50%"),
        tag("circle", cx=_at(rate.value), cy="50%", r=6),
    )


def axis() -> Html:
    return _chart("axis", (tag("text", f"{tick:.0%}", x=_at(tick), y="70%") for tick in _TICKS))


def bar(share: float, place: int) -> Html:
    return _chart(f"bar.{series(place)}", tag("rect", width=_at(share), height="100%", rx=2))


def marks(passes: Iterable[bool]) -> Html:
    """A filled square for each pass, and an empty one for each failure."""
    return tag("span.marks", (tag("i.passed" if each else "i.failed") for each in passes), aria_hidden="true")


def _chart(classes: str, *shapes: Content) -> Html:
    return tag(f"svg.{classes}", shapes, aria_hidden="true")


def _upright(kind: str, share: float) -> Html:
    return tag(f"line.{kind}", x1=_at(share), x2=_at(share), y1=0, y2="100%")


def _at(share: float) -> str:
    return f"{share:.2%}"
