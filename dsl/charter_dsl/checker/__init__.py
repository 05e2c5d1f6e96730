"""The type checker: resolves every name and reports every mistake that can be seen without data."""

from charter_dsl import syntax as s
from charter_dsl.checker.declarations import DeclarationChecker
from charter_dsl.checker.model import Model
from charter_dsl.diagnostics import Problems

__all__ = ["Model", "check"]


def check(declarations: list[s.Declaration], problems: Problems) -> Model:
    model = Model(problems, declarations)
    DeclarationChecker(model).check()
    return model
