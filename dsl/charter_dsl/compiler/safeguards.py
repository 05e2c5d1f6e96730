"""Builds passcodes, and what a rule's `needs` and `allow` lines come to."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from charter_dsl import syntax as s
from charter_dsl.checker.reads import reads_of
from charter_dsl.checker.safeguards import counted
from charter_dsl.compiler.expressions import ExpressionCompiler
from charter_dsl.compiler.statements import BodyCompiler
from charter_dsl.diagnostics import Span
from charter_dsl.safeguards import Allowance, Need, Passcode
from charter_dsl.values import Value

MakeFunction = Callable[[BodyCompiler | None, list[s.Statement], str, Span], Any]


class _NeedsCompiler(BodyCompiler):
    """Adds one `needs` line to `found` if a call reaches it, in a rule whose conditions are known to hold."""

    def __init__(self, expressions: ExpressionCompiler, rule: str, line: s.Needs, found: str) -> None:
        super().__init__(expressions, rule, only=())
        self.line = line
        self.found = found

    def block(self, statements: list[s.Statement]) -> None:
        for each in statements:
            if each is self.line:
                is_code = isinstance(each, s.NeedsPasscode)
                need = Need("passcode" if is_code else "approval", self.line.name.text, self.owner)
                self.program.line(f"{self.found}.append({self.program.constant(need)})", each.span)
            else:
                super().block([each])


class SafeguardCompiler:
    def __init__(
        self,
        expressions: ExpressionCompiler,
        function: MakeFunction,
        evaluate: Callable[[s.Expression], Value],
    ) -> None:
        self._expressions = expressions
        self._function = function
        self._evaluate = evaluate

    def needs(self, rule: s.Rule) -> Any:
        """Each line is tried by itself, since an omitted input can lead to both sides of an `if`."""
        if not (lines := [node for node in rule.walk() if isinstance(node, s.Needs)]):
            return None
        expressions, program = self._expressions, self._expressions.program
        name, found = program.fresh("f"), program.fresh("n")
        with program.block(f"def {name}(cx, given)", rule.span):
            program.line(f"{found} = []", rule.span)
            for line in lines:
                with expressions.assuming(expressions.model.safeguarded[line]):
                    _NeedsCompiler(expressions, rule.name.text, line, found).block(rule.body)
            program.line(f"return {found}", rule.span)
        return program.load(name)

    def limits(self, rule: s.Rule) -> list[Allowance]:
        return [self._allowance(each) for each in rule.body if isinstance(each, s.Allow)]

    def passcode(self, passcode: s.Passcode) -> Passcode:
        name, settings = passcode.name.text, dict[str, Any]()
        for line in passcode.lines:
            if isinstance(line, s.Allow):
                settings[counted(line)] = self._allowance(line)
            elif isinstance(line, s.Lifetime):
                settings["expires" if isinstance(line, s.Expires) else "lasts"] = self._period(line.value)
        return Passcode(
            name,
            self._returning(self._expressions.outgoing(passcode.subject), passcode.subject.span),
            self._returning(self._expressions.spoken(passcode.question), passcode.question.span),
            self._function(BodyCompiler(self._expressions, name), passcode.body, "return", passcode.span),
            **settings,
        )

    def _allowance(self, allow: s.Allow) -> Allowance:
        per = self._returning(self._expressions.outgoing(allow.per), allow.per.span) if allow.per else None
        inputs = reads_of(self._expressions.model, allow.per).inputs if allow.per else frozenset()
        return Allowance(self._evaluate(allow.most), self._period(allow.window), per, inputs)

    def _period(self, period: s.Expression) -> timedelta:
        value: timedelta | None = self._evaluate(period)
        if value is not None and value <= timedelta():
            self._expressions.model.problems.error(period.span, "this period must be longer than nothing")
        return value or timedelta()

    def _returning(self, code: str, span: Span) -> Any:
        return self._function(None, [], f"return {code}", span)
