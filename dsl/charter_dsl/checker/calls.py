"""Checks calls of built-in functions, of definitions and of tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Scope
from charter_dsl.library import BUILTINS, TOUCHED, Builtin, Kind

if TYPE_CHECKING:
    from charter_dsl.checker.expressions import ExpressionChecker


def check_call(checker: ExpressionChecker, call: s.Call, scope: Scope) -> t.Type:
    name, problems = call.function.text, checker.problems
    define = checker.model.globals.get(name)
    if define and define.kind == "define":
        checker.model.symbols[call] = define
        for argument, parameter in zip(call.arguments, define.parameters, strict=False):
            checker.expect(argument, parameter.type, scope)
        if len(call.arguments) != len(define.parameters):
            _wrong_count(checker, call, [f"{name}({', '.join(each.name for each in define.parameters)})"])
        return define.type
    types = [checker.infer(argument, scope) for argument in call.arguments]
    if name in BUILTINS:
        return _check_builtin(checker, call, types)
    if name in ("before", *TOUCHED):
        return _check_history(checker, call, types, scope)
    if name in checker.model.tools:
        problems.error(
            call.function.span, f"`{name}` is a tool, and only the agent calls tools", "use a `define`"
        )
    elif symbol := scope.names.get(name) or define:
        indexed = isinstance(symbol.type, t.MapOf | t.ListOf)
        fix = f"look an entry up with square brackets: `{name}[...]`" if indexed else f"write `{name}` alone"
        problems.error(call.function.span, f"`{name}` is not a function", fix)
    else:
        known = [
            *BUILTINS,
            *TOUCHED,
            "before",
            *(n for n, each in checker.model.globals.items() if each.parameters),
        ]
        fix = "did you mean `count`?" if name in ("len", "size") else "declare it with `define`"
        problems.unknown(call.function.span, name, f"there is no function `{name}`", known, fix)
    return t.UNKNOWN


def check_invocation(
    checker: ExpressionChecker, invocation: s.Invocation, scope: Scope, *, typed: bool = True
) -> None:
    """Without `typed`, the arguments are wrong on purpose."""
    name, tools = invocation.tool.text, checker.model.tools
    if name not in tools:
        checker.problems.unknown(invocation.tool.span, name, f"there is no tool `{name}`", tools)
    checker.no_repeats(entry.name for entry in invocation.arguments)
    for entry in invocation.arguments:
        wanted: t.Type = t.ANYTHING
        if typed and name in tools:
            inputs, given = tools[name].inputs, entry.name.text
            if given in inputs:
                wanted = inputs[given].type
            else:
                checker.problems.unknown(entry.name.span, given, f"`{name}` has no input `{given}`", inputs)
        checker.expect(entry.value, wanted, scope)


def _check_builtin(checker: ExpressionChecker, call: s.Call, types: list[t.Type]) -> t.Type:
    forms = BUILTINS[call.function.text]
    candidates = [each for each in forms if len(each.parameters) == len(types)]
    if not candidates:
        _wrong_count(checker, call, [each.signature for each in forms])
        return t.UNKNOWN
    if t.UNKNOWN in types:
        return t.UNKNOWN
    for builtin in candidates:
        if all(map(_accepts, builtin.parameters, types)):
            checker.model.builtins[call] = builtin
            return builtin.result if isinstance(builtin.result, t.Type) else builtin.result(*types)
    _report_arguments(checker, call, candidates, types)
    return t.UNKNOWN


def _accepts(parameter: t.Type | Kind, type: t.Type) -> bool:
    return parameter.accepts(type) if isinstance(parameter, Kind) else t.fits(type, parameter)


def _report_arguments(
    checker: ExpressionChecker, call: s.Call, forms: list[Builtin], types: list[t.Type]
) -> None:
    for position, (argument, type) in enumerate(zip(call.arguments, types, strict=True)):
        wanted = [form.parameters[position] for form in forms]
        if any(_accepts(each, type) for each in wanted):
            continue
        if any(_accepts(each, t.required(type)) for each in wanted):
            checker.may_be_none(argument)
            return
        fix = "write " + " or ".join(f"`{form.signature}`" for form in forms)
        if isinstance(type, t.MapOf):
            fix = f"write `values({checker.problems.source.quote(argument.span)})` for a map's records"
        message = f"`{call.function.text}` needs `{wanted[0]}` here, but this is `{type}`"
        checker.problems.error(argument.span, message, fix)
        return
    checker.problems.error(
        call.span, f"`{call.function.text}` cannot take these together", forms[0].signature
    )


def _check_history(checker: ExpressionChecker, call: s.Call, types: list[t.Type], scope: Scope) -> t.Type:
    name, model = call.function.text, checker.model
    if len(types) != 1:
        _wrong_count(checker, call, [f"{name}({'value' if name == 'before' else 'collection'})"])
        return t.UNKNOWN
    [argument], [type] = call.arguments, types
    if scope.place != "invariant":
        fix = "keep the old value with `let` before you change it"
        checker.problems.error(call.function.span, f"`{name}` can only be used in an invariant", fix)
    if name == "before":
        symbol = model.symbols.get(argument)
        if symbol and symbol.kind == "loop" and not t.is_container(type):
            fix = "look it up again inside `before`, as in `before(balances[id])`"
            checker.problems.error(
                argument.span, f"`{symbol.name}` is a plain value, which has no earlier state", fix
            )
        # A test of the present value says nothing about the earlier one.
        return checker.infer(argument, scope, narrow=False)
    if isinstance(type, t.MapOf) and model.collection(argument):
        return t.ListOf(type.item)
    if type != t.UNKNOWN:
        checker.problems.error(
            argument.span, f"`{name}` needs the name of a `data` map", f"write `{name}(orders)`"
        )
    return t.UNKNOWN


def _wrong_count(checker: ExpressionChecker, call: s.Call, signatures: list[str]) -> None:
    given = f"{len(call.arguments)} argument{'' if len(call.arguments) == 1 else 's'}"
    fix = "write " + " or ".join(f"`{each}`" for each in signatures)
    checker.problems.error(call.span, f"`{call.function.text}` does not take {given}", fix)
