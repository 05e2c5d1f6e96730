"""Exact arithmetic on a sum written as text, for the built-in `calculate`."""

import re
from collections.abc import Callable
from decimal import Decimal

from charter_dsl.values import ARITHMETIC, Number, divide, number_problem

_MAX_LENGTH = 2_000
_MAX_DEPTH = 40
_OPERATORS: list[dict[str, Callable[[Number, Number], Decimal]]] = [
    {"+": ARITHMETIC.add, "-": ARITHMETIC.subtract},
    {"*": ARITHMETIC.multiply, "/": divide},
]


def calculate(text: str) -> Decimal | None:
    """The value of numbers joined by `+ - * /` and parentheses, or None if that is not what the text is."""
    if len(text) > _MAX_LENGTH:
        return None
    tokens = re.findall(r"[0-9]+\.?[0-9]*|\.[0-9]+|\S", text)[::-1]
    try:
        result = _chain(tokens, level=0, depth=0)
    except (IndexError, ValueError, ArithmeticError):
        return None
    return None if tokens or number_problem(result.to_integral_value()) else result


def _chain(tokens: list[str], level: int, depth: int) -> Decimal:
    if level == len(_OPERATORS):
        return _operand(tokens, depth)
    result = _chain(tokens, level + 1, depth)
    while tokens and tokens[-1] in _OPERATORS[level]:
        result = _OPERATORS[level][tokens.pop()](result, _chain(tokens, level + 1, depth))
    return result


def _operand(tokens: list[str], depth: int) -> Decimal:
    token = tokens.pop()
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    if token in ("+", "-"):
        return _OPERATORS[0][token](0, _operand(tokens, depth + 1))
    if token != "(":
        return ARITHMETIC.create_decimal(token)
    result = _chain(tokens, level=0, depth=depth + 1)
    if tokens.pop() != ")":
        raise ValueError("a parenthesis is not closed")
    return result
