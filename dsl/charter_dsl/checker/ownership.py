"""Recognises the conditions that keep one customer's records from another."""

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.checker.reads import Reads, reachable, reads_of


def ownership_conditions(model: Model, rule: s.Rule) -> list[s.Require]:
    """The lines that test ownership, and each `require false` under an `if` that does."""
    refusals = {
        line
        for node in rule.walk()
        if isinstance(node, s.If) and any(_is_ownership_test(model, each.condition) for each in node.branches)
        for body in (*(each.body for each in node.branches), node.otherwise)
        for line in body
        if isinstance(line, s.Require) and isinstance(line.condition, s.Constant)
    }
    requires = (node for node in rule.walk() if isinstance(node, s.Require))
    return [each for each in requires if each in refusals or _is_ownership_test(model, each.condition)]


def _is_ownership_test(model: Model, condition: s.Expression) -> bool:
    """Whether a condition ties a record that the call names to the person whom the session serves."""
    nodes = list(reachable(model, [condition]))
    flow = _Flow(model, nodes)
    picks_theirs = picks_named = False  # as in `any(o.id == id for o in ... if o.owner == session.who)`
    for node in nodes:
        if not isinstance(node, s.Binary):
            continue
        if node.operator in ("==", "!=", "in", "not in"):
            for side, other in (node.left, node.right), (node.right, node.left):
                named = flow.reads(other)
                if flow.is_identity(side):
                    if named.inputs and (named.records or flow.is_key(other)):
                        return True
                    picks_theirs |= named.records
                elif node.operator == "==" and named.records and not named.inputs:
                    picks_named |= flow.is_key(side) and bool(flow.reads(side).inputs)
        if node.operator in ("in", "not in") and flow.is_key(node.left) and flow.reads(node.left).inputs:
            theirs = flow.reads(node.right)
            if theirs.variables and theirs.records and not theirs.inputs:
                return True
    return picks_theirs and picks_named


class _Flow:
    """Follows the parameters of definitions back to the arguments that one condition gives them."""

    def __init__(self, model: Model, nodes: list[s.Node]) -> None:
        self.model = model
        self.arguments: dict[Symbol, list[s.Expression]] = {}
        for call in (node for node in nodes if isinstance(node, s.Call) and node in model.symbols):
            for parameter, argument in zip(model.symbols[call].parameters, call.arguments, strict=True):
                self.arguments.setdefault(parameter, []).append(argument)

    def reads(self, expression: s.Expression) -> Reads:
        return reads_of(self.model, *self._origins(expression))

    def is_identity(self, expression: s.Expression) -> bool:
        """A session variable, or a text that is looked up by one alone."""
        type = t.required(self.model.types[expression])
        reads = self.reads(expression) if type == t.TEXT or isinstance(type, t.Key) else Reads()
        return bool(reads.variables) and not reads.inputs

    def is_key(self, expression: s.Expression) -> bool:
        symbol = self.model.symbols.get(expression)
        given = self.arguments.get(symbol, []) if symbol else []
        return isinstance(t.required(self.model.types[expression]), t.Key) or any(map(self.is_key, given))

    def _origins(self, expression: s.Expression) -> list[s.Expression]:
        origins, followed = [expression], set[Symbol]()
        for origin in origins:
            for node in origin.walk():
                symbol = self.model.symbols.get(node) if isinstance(node, s.Name) else None
                if symbol and symbol not in followed:
                    followed.add(symbol)
                    origins += self.arguments.get(symbol, [])
                    origins += [symbol.value] if symbol.value and symbol.kind != "define" else []
        return origins
