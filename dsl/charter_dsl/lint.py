"""Warnings about a spec that compiles but probably does not say what its author meant."""

from charter_dsl import syntax as s
from charter_dsl.checker import Model


def lint(model: Model) -> None:
    warn = model.problems.warn
    used = {symbol for node, symbol in model.symbols.items() if node.span != symbol.span}
    for node, symbol in model.symbols.items():
        if symbol.kind in ("let", "define") and symbol not in used:
            warn(node.span, f"`{symbol.name}` is never used", "remove it")
    for rule, tools in model.covered.items():
        if not tools:
            warn(rule.coverage.span, f"`{rule.name.text}` is on no tool")
    guarded = {tool for tools in model.covered.values() for tool in tools}
    for tool in model.all(s.Tool):
        name = tool.name.text
        if model.tools[name].writes and name not in guarded:
            warn(
                tool.name.span, f"`{name}` changes data, and no rule is on it", "say who may use it, and when"
            )
    for confirm in model.all(s.Confirm):
        if not model.tools[confirm.name.text].writes:
            warn(
                confirm.name.span,
                f"`{confirm.name.text}` changes no data, so nothing is asked",
                "remove this line",
            )
