"""Functions on numbers and money."""

import math
import re
from decimal import Decimal

from charter_dsl import types as t
from charter_dsl.library.builtin import (
    Builtin,
    common_number,
)
from charter_dsl.library.calculator import calculate
from charter_dsl.values import Number, number_problem, round_to


def _round(number: Number, places: int) -> Number:
    return number if isinstance(number, int) and places >= 0 else round_to(number, places)


def _number(text: str) -> Decimal | None:
    if not re.fullmatch(r"\s*[-+]?[0-9]+(\.[0-9]+)?\s*", text):
        return None
    return None if number_problem(Decimal(text)) else Decimal(text)


FUNCTIONS = [
    Builtin(
        "round",
        [t.NUMBER],
        t.INT,
        lambda number: int(round_to(number, 0)),
        "The nearest whole number; a half goes away from zero.",
    ),
    Builtin(
        "round",
        [t.NUMBER, t.INT],
        lambda number, places: t.MONEY if number == t.MONEY else t.NUMBER,
        _round,
        "Rounded to so many decimal places.",
    ),
    Builtin("floor", [t.NUMBER], t.INT, math.floor, "Rounded down."),
    Builtin("ceiling", [t.NUMBER], t.INT, math.ceil, "Rounded up."),
    Builtin("abs", [t.NUMBER], common_number, abs, "Without its sign."),
    Builtin("min", [t.NUMBER, t.NUMBER], common_number, min, "The smaller of two."),
    Builtin("max", [t.NUMBER, t.NUMBER], common_number, max, "The larger of two."),
    Builtin("money", [t.NUMBER], t.MONEY, lambda number: number, "The same amount, shown as money."),
    Builtin(
        "number",
        [t.NUMBER],
        t.NUMBER,
        lambda number: number,
        "The same amount, shown without the currency.",
    ),
    Builtin("number", [t.TEXT], t.Optional(t.NUMBER), _number, "The number that a text spells, or none."),
    Builtin(
        "calculate",
        [t.TEXT],
        t.Optional(t.NUMBER),
        calculate,
        'The value of a sum such as "(3 + 4) * 2", or none if it has none.',
    ),
]
