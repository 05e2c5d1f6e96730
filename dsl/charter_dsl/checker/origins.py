"""Where a value comes from, through names, parameters and the lines that change a `let`."""

from collections.abc import Iterator

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Symbol


class Origins:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.lines_changing: dict[Symbol, list[s.Set | s.Add]] = {}
        """The lines that put something into a `let` that is the tool's own."""
        self._arguments: dict[Symbol, list[s.Expression]] = {}
        self._prices = {
            each.value
            for each in model.symbols.values()
            if isinstance(each.value, s.Constant) and t.required(each.type) == t.MONEY
        }
        """Written out in the spec. Like those in the data, they keep their places."""
        for node in model.nodes():
            if isinstance(node, s.Call) and node in model.symbols:
                for parameter, argument in zip(model.symbols[node].parameters, node.arguments, strict=True):
                    self._arguments.setdefault(parameter, []).append(argument)
            elif isinstance(node, s.Set | s.Add) and (local := model.local_behind(node)):
                self.lines_changing.setdefault(local, []).append(node)

    def changes(self, symbol: Symbol) -> list[s.Expression]:
        return [line.value for line in self.lines_changing.get(symbol, ())]

    def given_to(self, symbol: Symbol) -> list[s.Expression]:
        """The value of a name, or the arguments of a parameter."""
        return [symbol.value] if symbol.value else self._arguments.get(symbol, [])

    def of(self, expression: s.Expression) -> Iterator[s.Expression]:
        """The expression and all that goes into its value. What only picks a value does not."""
        waiting, visited = [expression], set[s.Expression]()
        while waiting:
            if (node := waiting.pop()) not in visited:
                visited.add(node)
                yield node
                waiting += self._sources(node)

    def is_calculated(self, expression: s.Expression, wanted: t.Type) -> bool:
        """Whether it can give a `wanted` an amount with more places than the money that went into it."""
        return _turns_into_money(self.model.types[expression], wanted) or any(
            self.model.types.get(node) == t.NUMBER or (isinstance(node, s.Binary) and node.operator in "*/")
            for node in self.of(expression)
            if node not in self._prices
        )

    def _sources(self, node: s.Expression) -> list[s.Expression]:
        if symbol := self.model.symbols.get(node):
            return [*self.given_to(symbol), *self.changes(symbol)]
        match node:
            case s.Member(target=inner) | s.Lookup(target=inner) | s.Comprehension(element=inner):
                return [inner]
            case s.Conditional(then=then, otherwise=otherwise):
                return [then, otherwise]
            case s.Record(entries=entries):
                return [entry.value for entry in entries]
            case s.Call(arguments=arguments):
                return arguments
        return [child for child in node.children() if isinstance(child, s.Expression)]


def _turns_into_money(given: t.Type, wanted: t.Type) -> bool:
    match t.required(given):
        case t.Record(fields):
            return any(_turns_into_money(each.type, t.part(wanted, name)) for name, each in fields.items())
        case t.ListOf(item) | t.MapOf(item):
            return _turns_into_money(item, t.part(wanted))
    return (t.required(given), t.required(wanted)) == (t.NUMBER, t.MONEY)
