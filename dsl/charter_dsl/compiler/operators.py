"""Python for arithmetic and comparison, chosen by the types on each side."""

from datetime import date

from charter_dsl import clock, values
from charter_dsl import types as t
from charter_dsl.compiler.program import Program
from charter_dsl.display import Locale

Operand = tuple[str, t.Type]


class Operators:
    def __init__(self, program: Program, locale: Locale) -> None:
        self.program = program
        self.zone = locale.zone

    def call(self, function: object, *arguments: str) -> str:
        return f"{self.program.constant(function)}({', '.join(arguments)})"

    def arithmetic(self, left: Operand, operator: str, right: Operand) -> str:
        (a, a_type), (b, b_type) = left, right
        if a_type in (t.DATE, t.DATETIME) and b_type in (t.DURATION, t.MONTHS):
            add = clock.add_to_date if a_type == t.DATE else self.zone.add
            return self.call(add, a, b if operator == "+" else f"-{b}")
        if operator == "-" and t.is_text(a_type):
            parse = date.fromisoformat if t.DATE in (a_type, b_type) else self.zone.instant
            return f"({self.call(parse, a)} - {self.call(parse, b)})"
        if operator == "/" and b_type == t.DURATION:
            return self.call(
                values.divide, self.call(clock.microseconds, a), self.call(clock.microseconds, b)
            )
        if operator == "/" and a_type == t.DURATION:
            return self.call(clock.share, a, b)
        if operator == "*" and t.DURATION in (a_type, b_type):
            return self.call(clock.scale, *((a, b) if a_type == t.DURATION else (b, a)))
        return self.call(values.divide, a, b) if operator == "/" else f"({a} {operator} {b})"

    def comparison(self, left: Operand, operator: str, right: Operand) -> str:
        (a, a_type), (b, b_type) = left, right
        if operator in ("==", "!=") and t.NONE in (a_type, b_type):
            return f"({a} {'is' if operator == '==' else 'is not'} {b})"
        if t.is_container(a_type) and t.is_container(b_type):
            test = self.call(values.is_among if "in" in operator else values.equal, a, b)
            return test if operator in ("==", "in") else f"(not {test})"
        if _are_instants(a_type, b_type):
            a, b = self.sort_key(a, t.DATETIME), self.sort_key(b, t.DATETIME)
        elif "in" in operator and isinstance(b_type, t.ListOf) and _are_instants(a_type, b_type.item):
            a, b = self.sort_key(a, t.DATETIME), self.call(map, self.program.constant(self._instant), b)
        return f"({a} {operator} {b})"

    def sort_key(self, code: str, type: t.Type) -> str:
        return self.call(self._instant, code) if type == t.DATETIME else code

    def _instant(self, text: str | None) -> object:
        return text and self.zone.instant(text)


def _are_instants(one: t.Type, other: t.Type) -> bool:
    """Two spellings of one moment are equal, so date-times are not compared as text."""
    return t.unify(t.required(one), t.required(other)) == t.DATETIME
