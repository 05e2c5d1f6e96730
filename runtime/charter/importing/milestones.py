"""ACEBench's milestones: calls written as Python, such as `[delete_message(message_id=3)]`."""

import ast
import re
from typing import Any

from charter.evaluation.tasks import ExpectedCall
from charter.importing import literals

# A quote ends its text only before a closing bracket, a colon, or a comma that leads to another value.
_QUOTED = re.compile(r"""(['"])(.*?)(?<!\\)\1(?=\s*(?:[:)\]}]|,\s*(?:\w+\s*=|['"{\[\d)\]}])))""", re.DOTALL)
MAX_LENGTH = 10_000


def alternatives(milestones: list[Any]) -> list[list[ExpectedCall]]:
    """An answer gives one list of steps, or several such lists. Raises ValueError."""
    lists = milestones if all(isinstance(each, list) for each in milestones) else [milestones]
    return [[call for step in steps for call in parse_step(step)] for steps in lists]


def parse_step(step: str) -> list[ExpectedCall]:
    """The calls of one step. Quotes that were left unescaped inside a text are taken as part of it."""
    if len(step) > MAX_LENGTH:
        raise ValueError(f"a milestone is longer than the limit of {MAX_LENGTH:,} characters")
    try:
        try:
            return _calls(step)
        except SyntaxError:
            return _calls(_QUOTED.sub(_escape_inner_quotes, step))
    except (SyntaxError, literals.NotLiteral):
        raise ValueError(
            f"the milestone {step.strip()} is not a list of calls with named, plain values"
        ) from None


def _escape_inner_quotes(quoted: re.Match[str]) -> str:
    quote, text = quoted.groups()
    return quote + re.sub(rf"(?<!\\){quote}", rf"\\{quote}", text) + quote


def _calls(step: str) -> list[ExpectedCall]:
    match literals.parse(step.strip()).body:
        case [ast.Expr(ast.List(calls))]:
            return [_call(each) for each in calls]
    raise SyntaxError


def _call(node: ast.expr) -> ExpectedCall:
    match node:
        case ast.Call(ast.Name(tool)):
            return ExpectedCall(tool, literals.keywords_of(node))
    raise literals.NotLiteral(node)
